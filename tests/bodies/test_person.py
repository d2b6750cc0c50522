import subprocess
import sys
from typing import get_args

import numpy as np
import pytest
from pydantic import ValidationError
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from cyclorama import Mesh
from cyclorama_core.bodies import skeleton
from cyclorama_core.bodies.figure import new_figure
from cyclorama_core.bodies.person import Person, person_model
from cyclorama_core.bodies.person.look import HairStyle, Physique
from cyclorama_core.models.mesh import TRIANGLES, face_normals
from cyclorama_core.models.model import NODE_FLOATS
from cyclorama_core.models.packed import pack_model, unpack_model
from cyclorama_core.models.posing import Rig
from cyclorama_core.models.primitives import shape_model
from cyclorama_proto.edits import Put
from cyclorama_proto.skeleton import JOINT_ROWS, JOINTS
from tests.support.pipeline import Offline
from tests.support.sites import cave

STYLES = get_args(HairStyle)
LOOKS = [Person(figure=each, hair_style=STYLES[n % 4]) for n, each in enumerate(get_args(Physique))]
every_look = pytest.mark.parametrize("look", LOOKS, ids=lambda look: f"{look.figure}-{look.hair_style}")
every_level = pytest.mark.parametrize("level", range(3))


def states_of(model):
    return model.rest[: skeleton.COUNT * NODE_FLOATS].reshape(-1, NODE_FLOATS)


def surface(look=None, level=0, **turns):
    """Points, triangles and vertices, with both sides turned as the right is, in degrees."""
    model = person_model(look)
    states = states_of(model)
    for joint, row in JOINT_ROWS.items():
        x, y, z = turns.get(joint.removeprefix("left_").removeprefix("right_"), (0, 0, 0))
        side = skeleton.OUTWARD[row]
        states[row, 3:7] = Rotation.from_rotvec((x, side * y, side * z), degrees=True).as_quat()
    (body, of_body), (face, of_face) = (Rig(model).points(part, level) for part in range(2))
    used, triangles = np.unique(np.concatenate([of_body, of_face + len(body)]), return_inverse=True)
    vertices = np.concatenate([model.level(part)[0] for part in range(2)])
    return np.vstack([body, face])[used].astype(float), triangles.reshape(-1, 3), vertices[used]


def volumes(points, triangles):
    """Each triangle's share."""
    return (face_normals(points, triangles) * points[triangles[:, 0]]).sum(axis=1) / 6


def test_its_nodes_are_the_standard_skeleton():
    model = person_model()
    assert (model.node_names, model.parents.tolist()) == (list(JOINTS), skeleton.PARENTS.tolist())
    places = states_of(model)[:, :3].copy()
    for joint in range(1, skeleton.COUNT):
        places[joint] += places[model.parents[joint]]
    assert places == pytest.approx(new_figure()[:, skeleton.REST : skeleton.POSED], abs=1e-6)


@every_look
def test_it_is_a_body_and_a_face_with_three_levels(look):
    model = unpack_model(pack_model(person_model(look)))
    assert (len(model.parts), len(model.materials), model.faults) == (2, 1, [])
    counts = [model.primitives(TRIANGLES, level) for level in range(3)]
    assert counts == pytest.approx([26_000, 7_000, 1_700], rel=0.12)


@every_look
@every_level
def test_every_piece_is_closed_and_faces_outwards(look, level):
    points, triangles, vertices = surface(look, level)
    welded = np.unique(points, axis=0, return_inverse=True)[1].ravel()[triangles]
    starts, ends = welded.ravel(), np.roll(welded, -1, axis=1).ravel()
    edges = coo_array((np.ones(len(starts)), (starts, ends)), shape=(welded.max() + 1,) * 2).tocsr()
    assert (edges != edges.T).nnz == 0
    pieces = connected_components(edges)[1][welded[:, 0]]
    assert (np.bincount(pieces, volumes(points, triangles)) > 0).all()
    faces = face_normals(vertices["position"], triangles)
    agrees = (faces * vertices["normal"][triangles].sum(axis=1)).sum(axis=1) > 0
    assert np.average(agrees, weights=np.linalg.norm(faces, axis=1)) > 0.99


@every_look
@every_level
def test_it_stands_on_the_floor_at_the_standard_height(look, level):
    heights = surface(look, level)[0][:, 1]
    assert heights.min() == pytest.approx(0, abs=1e-4)
    assert heights.max() == pytest.approx(skeleton.HEIGHT - 0.01 * (look.hair_style == "bald"), abs=0.002)


@every_level
def test_weights_sum_to_one_and_both_sides_bend_alike(level):
    bent = {
        "upper_arm": (20, 30, -60),
        "upper_leg": (80, 0, 20),
        "index_proximal": (0, 0, -70),
        "jaw": (-20, 0, 0),
    }
    points, _, vertices = surface(level=level, **bent)
    assert (vertices["weights"].sum(axis=1) == 65535).all()
    assert KDTree(points).query(points * (-1, 1, 1))[0].max() < 5e-4


def test_every_joint_carries_the_skin_near_it():
    points, _, vertices = surface()
    for joint, place in enumerate(new_figure()[:, skeleton.REST : skeleton.POSED]):
        held = points[((vertices["joints"] == joint) & (vertices["weights"] > 65535 / 3)).any(axis=1)]
        is_small = list(JOINTS)[joint].endswith(("eye", "metacarpal", "proximal", "intermediate", "distal"))
        assert np.linalg.norm(held - place, axis=1).min() < (0.025 if is_small else 0.12), list(JOINTS)[joint]


@pytest.mark.parametrize(
    "turns",
    [
        {"upper_arm": (0, 0, -80)},
        {"upper_arm": (0, 0, 60), "shoulder": (0, 0, 25)},
        {"lower_arm": (0, 140, 0)},
        {"upper_leg": (115, 0, 0), "lower_leg": (-140, 0, 0), "spine": (-20, 0, 0)},
    ],
    ids=["arms down", "overhead", "elbows", "crouch"],
)
def test_it_keeps_its_volume_when_bent(turns):
    assert volumes(*surface(**turns)[:2]).sum() == pytest.approx(volumes(*surface()[:2]).sum(), rel=0.03)


@pytest.mark.parametrize(
    ("joint", "turn"), [("lower_leg", (-130, 0, 0)), ("lower_arm", (0, 120, 0))], ids=["knee", "elbow"]
)
def test_a_folded_limb_stays_thick_at_its_joint(joint, turn):
    row = JOINT_ROWS[f"right_{joint}"]
    place, (straight, _, vertices) = new_figure()[row, :3], surface()
    halfway = ((vertices["joints"] == row) & (abs(vertices["weights"] / 65535 - 0.5) < 0.2)).any(axis=1)
    folded = surface(**{joint: turn})[0]
    before, after = (np.linalg.norm(points[halfway] - place, axis=1) for points in (straight, folded))
    assert (after / before).min() > 0.8


def test_the_jaw_parts_the_lips_and_the_eyes_turn_alone():
    rest = surface()[0]
    lips = (abs(rest[:, 0]) < 0.002) & (abs(rest[:, 1] - 1.577) < 0.001) & (rest[:, 2] < -0.1)
    assert np.ptp(surface(jaw=(-20, 0, 0))[0][lips, 1]) > 0.02
    turned = rest[np.linalg.norm(surface(eye=(0, 30, 0))[0] - rest, axis=1) > 1e-4]
    assert (
        KDTree(new_figure()[[skeleton.EYE, skeleton.EYE + skeleton.RIGHT], :3]).query(turned)[0].max() < 0.015
    )


def rays_at(**values):
    lab = Offline(cave(1))
    if mesh := values.pop("mesh", None):
        values["model"] = lab.assets.put(pack_model(mesh))
    lab.edit(Put("someone", values))
    lab.frame()
    return lab.pipeline.rays


@every_look
def test_each_level_is_as_near_to_the_full_one_as_it_says(look):
    """Where it can be seen: inside the mouth and under the clothes, the levels differ by more."""
    surfaces = [surface(look, level)[:2] for level in range(3)]
    casters = [rays_at(mesh=Mesh(*each)) for each in surfaces]
    random = np.random.default_rng(7)
    directions = Rotation.random(700, random).apply((0, 0, 1))
    origins = random.choice(surfaces[0][0], len(directions)) - 3 * directions
    rays = list(zip(map(tuple, origins), map(tuple, directions), strict=True))
    for level in (1, 2):
        gaps = [
            casters[other].touch(hit.point, 1.0).distance
            for seen, other in ((0, level), (level, 0))
            for ray in rays
            if (hit := casters[seen].cast(*ray))
        ]
        error = person_model(look).errors[0, level]
        assert error / 3 < max(gaps) <= error


def test_colours_change_nothing_else():
    plain, red = (person_model(look).level(0)[0] for look in (None, Person(shirt="red")))
    assert (plain["position"] == red["position"]).all()
    changed = red["color"][(plain["color"] != red["color"]).any(axis=1)]
    assert len(changed) > 1000
    assert (changed[:, 0] > 100).all()
    assert not changed[:, 1:3].any()


@pytest.mark.parametrize(
    ("wrong", "message"),
    [({"shirt": "bleu"}, "blue"), ({"figure": "tall"}, "slim"), ({"hairstyle": "bob"}, "hair_style")],
)
def test_a_wrong_look_is_refused_with_its_mend(wrong, message):
    with pytest.raises(ValidationError, match=message):
        Person(**wrong)


def test_another_process_makes_the_same_bytes_without_numba():
    script = (
        "import sys; from cyclorama_core.bodies.person import person_model; model = person_model();"
        "assert 'numba' not in sys.modules;"
        "sys.stdout.buffer.write(model.pools[-1].tobytes() + model.indices.tobytes())"
    )
    made = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True, timeout=60).stdout
    model = shape_model("person")
    assert made == model.pools[-1].tobytes() + model.indices.tobytes()
