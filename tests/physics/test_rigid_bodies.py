import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.spatial.transform import Rotation

from cyclorama_core.physics.checking import check_rigid
from cyclorama_core.physics.forms import shape_form
from cyclorama_physics.rigid import stepping
from cyclorama_physics.rigid.engine import Engine
from cyclorama_physics.rigid.shapes import solid_of
from cyclorama_physics.rigid.things import MOST_BODIES
from cyclorama_physics.solver import BOX, CYLINDER, MESH, SPHERE
from cyclorama_proto.errors import Refusal
from cyclorama_proto.physics import Nature
from cyclorama_proto.rigid import Rigid
from cyclorama_proto.values import UNROTATED, from_angles
from tests.support.rigid import Yard, model_of, terrain

G = 9.81
SPACE = {"gravity": (0, 0, 0), "ground": False}
CUBE = shape_form("box").triangles
SHAPES = ["box", "sphere", "cylinder", "cone", "torus", "panel"]


@pytest.fixture(params=["by sweeps", "by the engine"])
def either_way(request, monkeypatch):
    """A lone body is as a rule moved by sweeps, but must do the same as part of a heap."""
    if request.param == "by the engine":
        monkeypatch.setattr(stepping, "move_clusters", lambda *_: None)


def scatter(yard, count, seed, **rigid):
    random = np.random.default_rng(seed)
    return [
        yard.add(
            SHAPES[index % len(SHAPES)],
            tuple(random.uniform(0.1, 0.25, 3)) if index % 4 else 0.2,
            (random.uniform(-0.2, 0.2), 0.5 + 0.4 * index, random.uniform(-0.2, 0.2)),
            Rotation.random(rng=random).as_quat(),
            **rigid,
        )
        for index in range(count)
    ]


def test_a_hull_has_its_true_centre_and_inertia():
    turned = Rotation.from_euler("xyz", (10, 40, 70), degrees=True).apply(CUBE.reshape(-1, 3) * (1, 2, 3))
    solid = solid_of(model_of((turned + (5, 6, 7)).reshape(-1, 3, 3)))
    assert (solid.volume, *solid.frame[:3]) == approx((6, 5, 6, 7), rel=1e-5)
    assert solid.squares == approx(np.array([1, 4, 9]) / 12, rel=1e-5)


@pytest.mark.parametrize("shape", ["cone", "cylinder", "sphere"])
def test_a_primitive_is_like_the_hull_of_its_triangles(shape):
    form = shape_form(shape)._replace(size=(1, 3, 2))
    exact, hull = solid_of(form), solid_of(form._replace(shape=None))
    assert hull.frame[:3] == approx(exact.frame[:3], abs=0.03)
    assert (hull.volume, *hull.squares) == approx((exact.volume, *sorted(exact.squares)), rel=0.12)


def test_a_large_model_keeps_its_outline():
    top = terrain(lambda x, z: 0.5 + 0 * x, 0.5, 150)
    assert solid_of(model_of(np.concatenate([top, top - (0, 1, 0)]))).volume == approx(1, rel=0.01)


def test_a_body_turns_about_its_centre_of_mass():
    yard = Yard(**SPACE)
    body = yard.add(CUBE + (1, 0, 0), 1, (0, 0, 0), spin=(0, math.pi, 0))
    yard.run(1)
    assert yard.position(body) == approx([2, 0, 0], abs=1e-3)


def test_an_impulse_off_centre_also_turns_it():
    yard = Yard(**SPACE)
    body = yard.add("box", (1, 2, 3), (0, 0, 0), mass=12)
    yard.solver.push(body, (6, 0, 0), (0, 1, 0))
    yard.run(0.1)
    assert (*yard.velocity(body), *yard.spin(body)) == approx((0.5, 0, 0, 0, 0, -6 / 5), abs=1e-6)


def test_tumbling_gains_no_energy():
    yard, inertia = Yard(**SPACE), np.array([13, 10, 5])
    body = yard.add("box", (0.1, 0.2, 0.3), (0, 0, 0), spin=(0.3, 6, 0.3))
    energy = yard.run(
        5, lambda: inertia @ Rotation.from_quat(yard.poses[body][3:]).inv().apply(yard.spin(body)) ** 2
    )
    assert energy.max() <= energy[0] * 1.001 and energy[-1] > 0.85 * energy[0]


@pytest.mark.parametrize("bounce", [0, 0.5, 1])
def test_bouncing_boxes_gain_no_energy(bounce, either_way):
    yard, random = Yard(), np.random.default_rng(1)
    turns = Rotation.random(8, rng=random).as_quat()
    boxes = [
        yard.add("box", 0.2, (0.02 * i, 0.3 + 0.4 * i, 0), turns[i], mass=1, bounce=bounce) for i in range(8)
    ]

    def energy(box):
        return G * yard.position(box)[1] + sum(yard.velocity(box) ** 2 + yard.spin(box) ** 2 * 0.04 / 6) / 2

    energies = yard.run(4, lambda: sum(map(energy, boxes)))
    assert energies.max() < 1.01 * energies[0] and energies[-30:].max() < 0.9 * energies[0]


@pytest.mark.parametrize("height", [0.2, 1, 5])
@pytest.mark.parametrize("bounce", [0, 0.4, 0.8])
def test_a_box_rebounds_by_its_bounce(bounce, height, either_way):
    yard = Yard(120)
    box = yard.add("box", 0.2, (0, height + 0.1, 0), bounce=bounce, mass=2)
    yard.run(math.sqrt(2 * height / G) + 0.025)
    rise = yard.position(box)[1] - 0.1 + yard.velocity(box)[1] ** 2 / (2 * G)
    assert math.sqrt(abs(rise) / height) == approx(bounce, abs=0.025)
    assert [each.impulse for each in yard.contacts] == approx(
        [2 * (1 + bounce) * math.sqrt(2 * G * height)], rel=0.05
    )


@pytest.mark.parametrize("floor", ["ground", "mesh", "tiles"])
def test_a_box_slides_as_far_as_friction_lets_it(floor, either_way):
    yard = Yard(ground=floor == "ground")
    if floor == "mesh":
        yard.fix(1, (0, 0, 0), triangles=terrain(lambda x, z: 0 * x, 3, 50))
    for index in range(10 * (floor == "tiles")):
        yard.fix((0.3, 0.2, 1), (0.3 * index, -0.1, 0))
    box = yard.add("box", 0.2, (0, 0.1, 0), velocity=(4, 0, 0), friction=0.4)
    heights = yard.run(2, lambda: yard.position(box)[1])
    assert yard.position(box) == approx([16 / (2 * 0.4 * G), 0.1, 0], abs=0.03)
    assert heights == approx(0.1, abs=0.002) and yard.rests(box)


@pytest.mark.parametrize(("slope", "slides"), [(29, False), (33, True)])
def test_friction_holds_up_to_its_angle(slope, slides, either_way):
    yard, turn = Yard(ground=False), from_angles(roll=slope)
    yard.fix((9, 0.2, 9), (0, 0, 0), turn)
    box = yard.add("box", (0.4, 0.2, 0.4), Rotation.from_quat(turn).apply((0, 0.2, 0)), turn)
    yard.run(1)
    speed = G * (math.sin(math.radians(slope)) - 0.6 * math.cos(math.radians(slope)))
    assert np.linalg.norm(yard.velocity(box)) == approx(speed * slides, abs=0.02)


def test_a_cylinder_rolls_down_at_two_thirds(either_way):
    yard = Yard(gravity=(1, -G, 0))
    roller = yard.add("cylinder", (0.2, 0.4, 0.2), (0, 0.1, 0), from_angles(pitch=90), rolling=0)
    yard.run(3)
    assert yard.velocity(roller) == approx([2, 0, 0], abs=0.02)


@pytest.mark.parametrize("shape", ["box", "cylinder", CUBE], ids=["box", "cylinder", "hull"])
def test_a_stack_stands_sleeps_and_falls_when_its_foot_goes(shape):
    yard = Yard()
    stack = [
        yard.add(shape, 0.2, (0.01 * (i % 2), 0.1 + 0.2 * i, 0), from_angles(yaw=17 * i)) for i in range(10)
    ]
    yard.run(3)
    assert all(map(yard.rests, stack)) and yard.position(stack[-1]) == approx([0.01, 1.9, 0], abs=0.003)
    yard.solver.remove(stack[0])
    yard.run(0.15)
    assert yard.velocity(stack[-1])[1] < -1


def test_the_engine_gets_only_the_clusters_that_sweeps_do_not_solve(monkeypatch):
    yard, seated, seat = Yard(), set(), Engine.seat

    def note(engine, things, scene, rows):
        seated.update(things["slot"][rows].tolist())
        seat(engine, things, scene, rows)

    monkeypatch.setattr(Engine, "seat", note)
    yard.add("box", 0.2, (0, 0.1, 1), velocity=(2, 0, 0), spin=(0, 3, 0))
    yard.add("sphere", 0.2, (0, 0.1, 2), velocity=(2, 0, 0))
    pair = {yard.add("box", 0.2, (0, 0.1, 0), mass=0.1), yard.add("box", 0.2, (0, 0.3, 0), mass=100)}
    yard.run(0.4)
    assert seated == pair


def test_a_light_box_bears_a_heavy_one():
    yard = Yard()
    yard.add("box", 0.2, (0, 0.1, 0), mass=0.1)
    heavy = yard.add("box", 0.2, (0, 0.3, 0), mass=100)
    yard.run(2)
    assert yard.position(heavy) == approx([0, 0.3, 0], abs=0.003)


def test_a_heap_of_every_shape_settles_alike_each_time():
    ends = []
    for _ in range(2):
        yard = Yard()
        yard.fix(1, (0, 0.1, 0), triangles=terrain(lambda x, z: 0.5 * (x * x + z * z), 1.5, 12))
        bodies = scatter(yard, 12, seed=2, rolling=0.1)
        yard.run(9)
        ends.append(np.array([yard.poses[body] for body in bodies]))
    assert (ends[0] == ends[1]).all() and (ends[0][:, 1] > 0.1).all()
    assert max(np.linalg.norm(yard.velocity(body)) for body in bodies) < 0.05


def test_a_deep_heap_stays_in_its_bin():
    yard, turns = Yard(), Rotation.random(112, rng=np.random.default_rng(0)).as_quat()
    for side in (-0.75, 0.75):
        yard.fix((0.1, 6, 1.6), (side, 3, 0)), yard.fix((1.6, 6, 0.1), (0, 3, side))
    spots = [(0.3 * (i % 4) - 0.45, 0.3 + 0.35 * (i // 16), 0.3 * (i // 4 % 4) - 0.45) for i in range(112)]
    boxes = [yard.add("box", 0.2, spot, turn) for spot, turn in zip(spots, turns, strict=True)]
    assert yard.run(2, lambda: [np.linalg.norm(yard.velocity(box)) for box in boxes])[60:].max() < 3
    assert max(np.abs(yard.position(box)[::2]).max() for box in boxes) < 0.61


def test_a_plank_lies_on_the_edges_of_stairs():
    yard = Yard()
    steps = [CUBE * (0.4, 0.1 * i, 2) + (0.4 * i, 0.05 * i, 0) for i in range(1, 7)]
    yard.fix(1, (0, 0, 0), triangles=np.concatenate(steps))
    plank = yard.add("box", (1.2, 0.04, 0.2), (1.2, 0.5, 0))
    yard.run(3)
    assert yard.rests(plank)
    assert Rotation.from_quat(yard.poses[plank][3:]).magnitude() == approx(math.atan(0.25), abs=0.005)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("is_mesh", [False, True])
def test_nothing_fast_goes_through_a_thin_wall(shape, is_mesh):
    yard = Yard(**SPACE)
    yard.fix((40, 0.01, 40), (0, 0, 0), triangles=terrain(lambda x, z: 0 * x, 20, 9) if is_mesh else None)
    turns = Rotation.random(8, rng=np.random.default_rng(3)).as_quat()
    bodies = [
        yard.add(shape, 0.05, (i, 1 + 0.03 * i, 0), turns[i], velocity=(3, -60, 0), spin=(i, 9, 0))
        for i in range(8)
    ]
    assert yard.run(0.2, lambda: [yard.position(body)[1] for body in bodies]).min() > -0.02
    assert min(yard.position(body)[1] for body in bodies) > 0


def test_a_moving_table_carries_and_lifts_what_sleeps_on_it():
    yard = Yard()
    table, box = yard.fix((2, 0.1, 2), (0, 1, 0)), yard.add("box", 0.2, (0, 1.15, 0), bounce=0)
    yard.run(1)
    assert yard.rests(box)
    yard.move(table, (0.5, 0.2, 0))
    yard.run(1)
    assert yard.velocity(box) == approx([0.5, 0.2, 0], abs=0.005)
    yard.paces, yard.colliders = {}, yard.colliders[:0]
    yard.run(2)
    assert yard.position(box)[1] == approx(0.1, abs=0.001)


@pytest.mark.parametrize("shape", ["box", "sphere"])
def test_a_shove_along_the_floor_lifts_nothing(shape):
    yard = Yard()
    body = yard.add(shape, 0.2, (0, 0.1, 0), bounce=0.5)
    yard.move(yard.fix((0.05, 0.3, 0.3), (-0.5, 0.16, 0), friction=0), (3, 0, 0))
    assert yard.run(0.2, lambda: yard.position(body)[1]).max() < 0.11
    assert yard.velocity(body)[0] == approx(4.5 - 0.6 * G * 0.07, abs=0.25)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("offset", [(0, 0, 0), (0.05, 0.1, 0), (0.13, 0, 0.02)])
def test_a_teleport_launches_nothing(shape, offset):
    yard = Yard()
    body, limb = yard.add(shape, 0.2, (0, 0.1, 0), from_angles(pitch=90)), yard.fix(0.15, (5, 5, 5))
    yard.run(1)
    yard.collider(limb)["after"][:3] = yard.position(body) + offset
    assert yard.run(1, lambda: np.linalg.norm(yard.velocity(body))).max() < 1.2
    assert yard.position(body)[1] > -0.01


def test_bodies_made_in_one_place_part_gently():
    yard = Yard()
    bodies = [yard.add(shape, 0.2, (0, 0.05, 0)) for shape in SHAPES]
    assert yard.run(2, lambda: [np.linalg.norm(yard.velocity(body)) for body in bodies]).max() < 2.5


def test_a_held_body_shoves_others_and_is_thrown():
    yard = Yard()
    held, box = yard.add("box", 0.2, (0, 0.11, 0), mass=0.01), yard.add("box", 0.2, (0.4, 0.1, 0), mass=50)
    for step in range(1, 61):
        yard.solver.hold(held, (step / 60, 0.11, 0, *UNROTATED), (step / 60, 0.11, 0))
        yard.run(yard.seconds)
    assert yard.position(held) == approx([1, 0.11, 0]) and yard.position(box)[0] == approx(1.2, abs=0.01)
    yard.solver.launch(held, (-2, 4, 0), None)
    yard.run(0.5)
    assert yard.position(held) == approx([0, 2.11 - G / 8, 0], abs=0.02)


def test_adding_and_removing_leaves_the_others_as_they_were():
    ends = []
    for is_busy in (False, True):
        yard = Yard()
        box = yard.add("box", 0.2, (0, 1, 0), from_angles(20, 30, 40))
        for index in range(40):
            yard.run(1 / 30)
            if is_busy:
                other = yard.add("torus", 0.3, (5 + index, 3, 0), joint={} if index == 9 else None)
                yard.solver.remove(other - 2 if index % 3 == 2 else 0)
        ends.append(yard.poses[box])
    assert ends[0] == approx(ends[1], abs=1e-3)


def test_a_change_of_nature_or_a_placing_wakes_it():
    yard = Yard()
    box = yard.add("box", 0.2, (0, 0.1, 0))
    yard.run(1)
    yard.solver.place(box, (3, 1, 0, *UNROTATED))
    yard.run(2)
    assert yard.rests(box) and yard.position(box) == approx([3, 0.1, 0], abs=1e-3)
    yard.nature = Nature(ground=False)
    yard.run(1)
    assert yard.position(box)[1] < -4


def test_bodies_serve_as_colliders():
    yard = Yard()
    slots = [yard.add(shape, 0.2, (i, 1, 0), mass=4) for i, shape in enumerate(SHAPES[:5])]
    yard.run(0.1)
    colliders, meshes = yard.solver.as_colliders()
    before = colliders["after"].copy()
    yard.run(yard.seconds)
    assert yard.solver.as_colliders()[0] is colliders and colliders["before"] == approx(before)
    assert colliders["kind"].tolist() == [BOX, SPHERE, CYLINDER, MESH, MESH] and set(meshes) == set(
        colliders["mesh"][3:]
    )
    assert colliders["after"] == approx(np.array([yard.poses[slot] for slot in slots]))
    assert colliders["inverse_mass"] == approx(0.25)


def test_one_that_goes_astray_is_put_back_and_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yard = Yard(ground=False)
    lost, other = yard.add("box", 0.2, (0, -1e7 + 0.5, 0)), yard.add("box", 0.2, (0, 0, 0))
    yard.solver.push(other, (math.nan, 0, 0), None)
    yard.run(1)
    assert list(yard.solver.faults()) == [lost] and np.isfinite(list(yard.poses.values())).all()
    assert not list(tmp_path.iterdir())


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.binary(max_size=120) | st.binary(min_size=48, max_size=48) | st.binary(min_size=112, max_size=112))
def test_any_saved_bytes_are_safe(saved):
    yard = Yard()
    body = yard.add("box", 0.2, (0, 1, 0), joint={"kind": "ball", "at": (0, 1, 0)})
    yard.solver.restore(body, saved)
    yard.run(0.05)
    assert np.isfinite(yard.poses[body]).all()


@pytest.mark.parametrize(
    ("form", "rigid", "reason"),
    [
        (model_of(CUBE[:0]), {}, "needs triangles"),
        (model_of(CUBE * np.nan), {"fixed": True}, "not finite"),
        (model_of(terrain(lambda x, z: x + z, 1, 60)), {}, "it is flat"),
        (model_of(CUBE * 0), {}, "m long, not 0"),
        (shape_form("box")._replace(size=(1, 1, 500)), {}, "m long, not 500"),
        (shape_form("box"), {"mass": 1e8}, "mass is from"),
        (shape_form("box"), {"friction": 60}, "friction is at most"),
        (shape_form("box"), {"follows": "x"}, "give it a `joint`"),
        (shape_form("box"), {"fixed": True, "joint": {}}, "no `joint`"),
    ],
)
def test_refusals(form, rigid, reason):
    with pytest.raises(Refusal, match=reason):
        check_rigid(form, Rigid(**rigid))


def test_the_count_is_limited():
    yard = Yard()
    for index in range(MOST_BODIES):
        yard.add("box", 0.2, (index, 0.1, 0))
    with pytest.raises(Refusal, match="at most 512"):
        yard.add("box", 0.2, (0, 3, 0))
    yard.run(0.05)
    assert yard.position(MOST_BODIES)[1] == approx(0.1, abs=1e-3)
