import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama import Mesh, Refusal
from cyclorama_core.bodies.person import person_model
from cyclorama_core.models.builder import ModelBuilder
from cyclorama_core.models.materials import Material
from cyclorama_core.models.packed import pack_model
from cyclorama_core.models.posing import Rig
from cyclorama_core.models.primitives import primitive
from cyclorama_core.rays import every_hit, trees
from cyclorama_proto.queries import Rays, pack_rays
from cyclorama_proto.values import from_angles
from tests.support.queries import Stage, block
from tests.support.tracker import matrix_of

AHEAD = (0, 0, -1)


@settings(max_examples=15, deadline=None)
@given(st.integers(0, 10_000), st.integers(1, 30), st.sampled_from([1, 40]))
def test_rays_find_what_trying_every_triangle_finds(seed, things, rays):
    random, stage, placed = np.random.default_rng(seed), Stage(), []
    corners = (random.uniform(-1, 1, (40, 1, 3)) + random.normal(0, 0.4, (40, 3, 3))).astype(np.float32)
    for number in range(things):
        size, position = random.uniform(0.3, 2, 3), random.uniform(-4, 4, 3)
        turn, model = from_angles(*random.uniform(-180, 180, 3)), Mesh(corners.reshape(-1, 3))
        values = {"size": size.tolist(), "position": position.tolist(), "rotation": turn, "scale": 1.5}
        stage.put(**{f"e{number}": {"model": model, **values}})
        placed.append((corners * size * 1.5) @ matrix_of(turn).T + position)
    triangles = np.concatenate(placed)
    origins = random.uniform(-6, 6, (rays, 3))
    directions = random.choice(triangles, rays).mean(axis=1) - origins
    hits, names = stage.cast(origins, directions, range=9.0)

    a, b, c = triangles.transpose(1, 0, 2)
    for ray, (origin, direction) in enumerate(zip(origins, directions, strict=True)):
        direction = direction / np.linalg.norm(direction)
        axes = np.stack([b - a, c - a, np.broadcast_to(-direction, a.shape)], axis=-1)
        u, v, t = np.linalg.solve(axes, (origin - a)[..., None])[..., 0].T
        met = np.flatnonzero((u >= 0) & (v >= 0) & (u + v <= 1) & (t >= 0) & (t <= 9))
        met, own = met[t[met].argsort()], hits[hits["ray"] == ray]
        fronts = np.cross(b - a, c - a)[met]
        backs = -np.sign(fronts @ direction)[:, None] * fronts / np.linalg.norm(fronts, axis=1, keepdims=True)
        assert own["distance"] == pytest.approx(t[met], abs=1e-3)
        assert own["point"] == pytest.approx(origin + np.outer(t[met], direction), abs=1e-3)
        assert own["normal"] == pytest.approx(backs, abs=1e-3)
        assert own["entering"].tolist() == (fronts @ direction < 0).tolist()
        assert np.array(names)[hits["ray"] == ray].tolist() == [f"e{index // 40}" for index in met]


@pytest.mark.parametrize("shape", ["box", "sphere", "cylinder", "cone"])
@pytest.mark.parametrize("size", [0.01, 1, 300])
def test_a_shared_edge_or_corner_counts_once(shape, size):
    stage = Stage(thing={"shape": shape, "size": size})
    points = trees.tree_of_shape(shape).triangles.reshape(-1, 3, 3).astype(float)
    targets = np.concatenate([points[:, 0], (points[:, 0] + points[:, 1]) / 2]) * size
    hits, _ = stage.cast(3 * targets, -targets)
    assert hits["entering"].tolist() == [True, False] * len(targets)


def test_a_mirrored_part_is_entered_from_outside_too():
    builder, stage = ModelBuilder("pair"), Stage()
    box, material = builder.add_geometry(primitive("box")), builder.add_material(Material())
    for z, width in ((-2, 1), (-4, -1)):
        builder.add_part(builder.add_node(f"at{z}", -1, (0, 0, z, 0, 0, 0, 1, width, 1, 1)), box, material)
    stage.put(pair={"model": stage.lab.assets.put(pack_model(builder.finish()))})
    assert stage.cast((0, 0, 0), AHEAD)[0]["entering"].tolist() == [True, False] * 2


def test_a_range_and_what_is_ignored_hidden_or_not_solid():
    row = {f"at{z}": {"shape": "panel", "position": (0, 0, -z)} for z in range(1, 7)}
    stage = Stage(**row, child={"shape": "panel", "parent": "at2", "position": (0, 0, -0.5)})
    stage.put(at3=row["at3"] | {"visible": False}, at4=row["at4"] | {"solid": False})
    assert stage.cast((0, 0, 0), AHEAD)[1] == ["at1", "at2", "child", "at5", "at6"]
    assert stage.cast((0, 0, 0), AHEAD, range=5.5, ignoring=["at2"])[1] == ["at1", "at5"]
    with pytest.raises(Refusal, match="no entity 'at7'"):
        stage.cast((0, 0, 0), AHEAD, ignoring=["at7"])


def test_an_echo_is_named_for_what_shows_it_and_a_billboard_faces_the_ray():
    stage = Stage(
        crate=block((9, 10), (0, 1), (0, 1)),
        copy={"shows": "crate", "position": (-9.5, -0.5, -3)},
        sign={"shape": "panel", "billboard": True, "position": (3, 0, 0)},
    )
    assert stage.cast((0, 0, 0), AHEAD)[1] == ["copy", "copy"]
    assert stage.cast((0, 0, 0), AHEAD, ignoring=["copy"])[1] == []
    assert stage.cast((0, 0, 0), [(3, 0, 0.4)] * 20, range=5.0)[1] == ["sign"] * 20


def test_a_body_is_met_with_its_arms_down_and_at_its_height(monkeypatch):
    monkeypatch.setattr(trees, "shape_model", None)  # the real mesh is too slow to build in a frame
    stage = Stage(actor={"shape": "person", "body": True}, statue={"shape": "person", "position": (0, 0, -2)})
    assert stage.cast((0.6, 1.43, 2), AHEAD)[1] == ["statue"] * 2
    assert stage.cast((0.23, 1.0, 2), AHEAD)[1] == ["actor"] * 2
    stage.put(actor={"shape": "person", "body": {"height": 1.2}})
    hits, _ = stage.cast((0, 3, 0), (0, -1, 0))
    assert (hits["point"][0, 1], hits["entering"].tolist()) == (pytest.approx(1.2), [True, False])


def test_the_mannequin_is_near_the_person():
    stage, model = Stage(statue={"shape": "person"}), person_model()
    stage.lab.frame()
    points = Rig(model).triangles(model.parts_under(()), 2)[:, :3].tolist()
    gaps = [stage.lab.pipeline.rays.touch(tuple(point), 1.0).distance for point in points]
    assert np.median(gaps) < 0.02 and max(gaps) < 0.08


@pytest.mark.parametrize(
    ("origins", "directions", "why"),
    [
        ((0, 0), AHEAD, "origins: expected three numbers"),
        ((0, 0, 0), "up", "directions: expected three numbers"),
        ([(0, 0, 0)] * 2, [AHEAD] * 3, "2 origins and 3 directions"),
        ((0, 0, 0), [AHEAD, (0, 0, 0)], "ray 1: a direction cannot be all zeros"),
        ((0, np.nan, 0), AHEAD, "ray 0: numbers must be finite"),
        (np.zeros((100_001, 3)), AHEAD, "100,001 rays are too many"),
    ],
)
def test_bad_rays_are_refused(origins, directions, why):
    with pytest.raises(Refusal, match=why):
        pack_rays(origins, directions)


def test_a_bad_message_and_too_many_hits_are_refused(monkeypatch):
    for message in (Rays(b"short"), Rays(bytes(48)), Rays(pack_rays(AHEAD, AHEAD), -1.0)):
        with pytest.raises(Refusal):
            message.unpack()
    monkeypatch.setattr(every_hit, "MOST_HITS", 5)
    with pytest.raises(Refusal, match="over 5 hits"):
        Stage(crate={"shape": "box"}).cast([(0.1, 0.2, 2)] * 3, AHEAD)


def test_no_rays_and_an_empty_scene():
    assert Stage().cast((0, 0, 0), AHEAD)[1] == Stage(crate={"shape": "box"}).cast([], AHEAD)[1] == []
