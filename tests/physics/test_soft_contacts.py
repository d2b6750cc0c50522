"""Soft bodies against colliders and each other."""

import math

import numpy as np
import pytest

from cyclorama_core.physics.lattices.nets import volume_of
from cyclorama_physics.solver import BOX, CYLINDER, SPHERE
from tests.physics.soft_stage import ON_EDGE, SPACE, UPRIGHT, Stage, form

TORUS, BALL = form("torus", 0.8), form("sphere", 0.5)
HAND = (0.09, 0.03, 0.18)


@pytest.mark.parametrize("rate", [60, 120])
@pytest.mark.parametrize("rotation", [UPRIGHT, ON_EDGE], ids=["palm", "fingertips"])
@pytest.mark.parametrize("made", [TORUS, BALL], ids=["torus", "ball"])
def test_a_hand_at_ten_metres_a_second_does_not_tunnel(made, rotation, rate):
    for angle in np.linspace(0, 2 * math.pi / 14, 7):
        stage = Stage(rate, **SPACE)
        slot, radius = stage.add(made, (0, 0, 0)), 0.28 if made is TORUS else angle / 5
        volume = volume_of(*stage.skin(slot))
        hand = stage.collider(
            HAND, (radius * math.sin(angle), -0.5 - angle / 3, radius * math.cos(angle)), BOX, rotation
        )
        stage.run(0.1, {hand: (0, 10, 0)})
        # Struck at its rim, a ring takes 0.38 of the speed even without a bounce, and spins.
        assert stage.velocity(slot)[1] > (3.5 if made is TORUS else 9)
        stage.colliders = stage.colliders[:0]
        stage.run(0.5)
        assert volume_of(*stage.skin(slot)) == pytest.approx(volume, rel=0.1)
        assert stage.contacts[0][:3] == (slot, 1000, 1)
        assert stage.contacts[0].speed == pytest.approx(10, rel=0.25)
        assert not stage.solver.faults()


def test_a_hand_does_not_slip_between_the_masses_of_coarse_cloth():
    stage = Stage(**SPACE)
    slot = stage.add(form("plane", 2), (0, 0, 0), resolution=6)
    hand = stage.collider(HAND, (0.05, -0.3, -0.03))
    stage.run(0.3, {hand: (0, 10, 0)})
    assert stage.position(slot)[1] > 1.7


def test_a_moving_limb_passes_on_its_velocity():
    stage = Stage(**SPACE)
    slot = stage.add(BALL, (0, 0, 0), bounce=0.5)
    limb = stage.collider((0.1, 0.6, 0.6), (-0.5, 0, 0))
    stage.run(0.5, {limb: (3, 0, 0)})
    assert stage.velocity(slot) == pytest.approx((4.5, 0, 0), abs=0.15)


def test_an_arm_goes_through_the_hole_and_carries_the_torus():
    stage = Stage(gravity=(0, 0, 0))
    slot = stage.add(TORUS, (0, 1, 0), ON_EDGE)
    arm = stage.collider((0.1, 0.1, 0.7), (0, 1, -1))
    stage.run(1, {arm: (0, 0, 1)})
    assert stage.position(slot) == pytest.approx((0, 1, 0), abs=1e-4)
    stage.nature = Stage().nature
    stage.run(1)
    stage.run(2, {arm: (1, 0.5, 0)})
    stage.run(3)
    assert stage.position(slot) == pytest.approx((2, 1.89, 0), abs=0.08)


@pytest.mark.parametrize("kind", [BOX, SPHERE, CYLINDER])
def test_it_rests_on_each_kind_and_falls_when_that_goes(kind):
    stage = Stage()
    slot = stage.add(TORUS, (0, 1.5, 0))
    stage.collider((0.8, 0.8, 0.8), (0, 0.6, 0), kind)
    stage.run(6)
    assert stage.position(slot)[1] == pytest.approx(1.04 if kind == SPHERE else 1.125, abs=0.015)
    assert stage.solver.drift(slot).resting
    stage.contacts.clear()
    stage.run(1)
    assert not stage.contacts
    stage.colliders = stage.colliders[:0]
    stage.run(3)
    assert stage.position(slot)[1] < 0.2


@pytest.mark.parametrize(("friction", "slides"), [(0.2, True), (0.6, False)])
def test_friction_holds_it_on_a_slope_or_lets_it_slide(friction, slides):
    slope = math.radians(20)
    stage = Stage(air=0, gravity=(9.81 * math.sin(slope), -9.81 * math.cos(slope), 0), ground=False)
    slot = stage.add(TORUS, (0, 0.125, 0), friction=friction)
    stage.collider((20, 1, 20), (0, -0.5, 0))
    stage.run(1)
    expected = 9.81 * (math.sin(slope) - friction * math.cos(slope)) * slides
    assert stage.velocity(slot)[0] == pytest.approx(expected, abs=0.05)


def test_a_concave_mesh_holds_a_ball_and_a_spike_does_not_pass_through_the_skin():
    stage = Stage()
    ball, box = (
        stage.add(form("sphere", 0.3), (0.3, 2, 0)),
        stage.add(form("plane", 1), (5, 1.7, 0), resolution=6),
    )
    bowl = form("sphere", 1).triangles
    stage.collider((2, 1, 2), (0, 1.5, 0), triangles=2 * bowl[bowl[:, :, 1].max(1) < 0.01])
    stage.collider((0.5, 1, 0.5), (5.01, 1, 0.02), triangles=form("cone", 1).triangles * (0.5, 1, 0.5))
    stage.run(15)
    assert stage.position(ball) == pytest.approx((0, 0.66, 0), abs=0.15)
    assert stage.skin(box)[0][:, 1].max() > 1.35


@pytest.mark.parametrize("is_mesh", [False, True])
def test_a_fast_body_does_not_pass_a_thin_wall(is_mesh):
    stage = Stage(**SPACE)
    slot = stage.add(BALL, (0, 0, 1))
    stage.collider((4, 4, 0.002), (0, 0, 0), triangles=form("panel", 1).triangles * 4 if is_mesh else None)
    stage.solver.launch(slot, (0, 0, -30), None)
    stage.run(0.5)
    assert stage.skin(slot)[0][:, 2].min() > 0


@pytest.mark.parametrize("size", [HAND, (0.35, 0.5, 0.25), (2, 0.4, 2)])
def test_a_limb_that_teleports_into_it_launches_nothing(size):
    for x in (0.1, 0.28, 0.4):
        stage = Stage(**SPACE)
        slot, limb = stage.add(TORUS, (0, 0, 0)), stage.collider(size, (9, 0, 0))
        stage.run(1)
        stage.colliders["after"][limb, :3] = x, -0.08, 0
        for _ in range(120):
            stage.step()
            assert np.linalg.norm(stage.velocity(slot)) < 0.5


@pytest.mark.parametrize("made", [TORUS, BALL, form("sphere", 0.1), form("box", 0.4)])
def test_a_body_that_is_trodden_flat_gets_its_shape_back(made):
    stage = Stage()
    slot, press = stage.add(made, (0, 0.3, 0)), stage.collider((3, 0.1, 3), (0, 1.05, 0))
    before = stage.state(slot)[0]
    for speed in (-2, 0, 2):
        stage.run(0.5, {press: (0, speed, 0)})
    stage.colliders = stage.colliders[:0]  # with no gap left, the box is forced into the press and clings
    stage.run(3)
    assert stage.state(slot)[0] == pytest.approx(before, abs=0.06 * made.size[0])
    assert not stage.solver.faults()


@pytest.mark.parametrize("stiffness", [3, 10, 30])
@pytest.mark.parametrize("made", [TORUS, BALL])
def test_a_body_that_slumps_under_its_own_weight_is_left_so(made, stiffness):
    stage = Stage()
    slot = stage.add(made, (0, 0.3, 0), stiffness=stiffness)
    stage.run(3)
    heights = []
    for _ in range(120):
        stage.step()
        heights.append(stage.position(slot)[1])
    assert np.ptp(heights) < 0.01


def test_a_body_placed_in_the_ground_rises_gently():
    stage = Stage()
    slot = stage.add(BALL, (0, -0.1, 0))
    for _ in range(180):
        stage.step()
        assert stage.velocity(slot)[1] < 0.5
    assert stage.position(slot)[1] == pytest.approx(0.25, abs=0.01)


def test_two_bodies_keep_their_momentum():
    stage = Stage(**SPACE)
    light, heavy = stage.add(BALL, (-1, 0.05, 0), mass=1), stage.add(TORUS, (0, 0, 0), ON_EDGE, mass=3)
    stage.solver.launch(light, (5, 0, 0), None)
    stage.run(1)
    assert stage.velocity(light) + 3 * stage.velocity(heavy) == pytest.approx((5, 0, 0), abs=0.01)
    assert 1.2 < stage.velocity(heavy)[0] < 2.5
    assert [contact[:2] for contact in stage.contacts] == [(light, heavy)]


def test_bodies_placed_in_each_other_part_gently():
    stage = Stage(**SPACE)
    slots = stage.add(BALL, (0, 0, 0)), stage.add(BALL, (0.2, 0.02, 0))
    for _ in range(240):
        stage.step()
        assert max(np.linalg.norm(stage.velocity(slot)) for slot in slots) < 0.5
    assert np.linalg.norm(stage.position(slots[0]) - stage.position(slots[1])) > 0.48


def test_tori_stack_and_the_upper_falls_when_the_lower_goes():
    stage = Stage()
    lower, upper = stage.add(TORUS, (0, 0.13, 0)), stage.add(TORUS, (0.02, 0.5, 0))
    stage.run(6)
    assert stage.position(upper)[1] == pytest.approx(0.37, abs=0.02)
    assert stage.solver.drift(upper).resting
    stage.solver.remove(lower)
    stage.run(2)
    assert stage.position(upper)[1] < 0.14


def test_cloth_catches_a_soft_ball():
    stage = Stage()
    stage.add(form("plane", 2), (0, 1, 0), pins="corners")
    ball = stage.add(BALL, (0.1, 2.5, 0))
    stage.run(4)
    assert 0.8 < stage.position(ball)[1] < 1.6


def fly_rigid(stage, number, mass, velocity, seconds, gravity=0.0):
    for _ in range(round(seconds * 60)):
        velocity = velocity + np.array([0, gravity / 60, 0])
        stage.step({number: velocity})
        velocity = velocity + stage.colliders["impulse"][number] / mass
    return velocity


@pytest.mark.parametrize("mass", [0.003, 0.5, 20])
def test_a_rigid_body_and_a_soft_one_share_momentum_and_gain_no_energy(mass):
    stage = Stage(**SPACE)
    slot, ball = stage.add(BALL, (0, 0, 0), mass=1), stage.collider((0.1,) * 3, (-1, 0, 0), SPHERE, mass=mass)
    velocity = fly_rigid(stage, ball, mass, (5, 0, 0), 1)
    assert mass * velocity + stage.velocity(slot) == pytest.approx((5 * mass, 0, 0), abs=0.01 * mass)
    assert velocity[0] < stage.velocity(slot)[0] + 0.01
    assert mass * velocity @ velocity + (stage.velocity(slot) ** 2).sum() < 25 * mass


@pytest.mark.parametrize("mass", [0.05, 1, 10])
def test_a_rigid_ball_comes_to_lie_in_a_sheet(mass):
    stage = Stage(air=0, ground=False)
    stage.add(form("plane", 2), (0, 1, 0), pins="left, right, front, back")
    ball = stage.collider((0.2,) * 3, (0, 2, 0), SPHERE, mass=mass)
    fly_rigid(stage, ball, mass, (0, 0, 0), 6, -9.81)
    assert 0.4 < stage.colliders["after"][ball, 1] < 1.1
    assert stage.colliders["impulse"][ball, 1] == pytest.approx(mass * 9.81 / 60, rel=0.2)


@pytest.mark.parametrize("mass", [0.003, 1])
def test_a_rigid_ball_does_not_sink_into_a_soft_box(mass):
    stage = Stage()
    stage.add(form("box", 1), (0, 0.5, 0))
    ball = stage.collider((0.04,) * 3, (0.05, 2, 0.02), SPHERE, mass=mass)
    fly_rigid(stage, ball, mass, (0, 0, 0), 6, -9.81)
    assert stage.colliders["after"][ball, 1] == pytest.approx(1.025, abs=0.015)


def test_the_same_input_gives_the_same_result():
    def play():
        stage = Stage(wind=(2, 0, 0))
        for number in range(4):
            stage.add(TORUS, (0.1 * number, 0.5 + 0.8 * number, 0), ON_EDGE if number % 2 else UPRIGHT)
        stage.add(form("plane", 2), (0, 4, 0), resolution=12)
        stage.run(2, {stage.collider((0.2, 1, 0.2), (-2, 0.5, 0)): (2, 0, 0)})
        return stage.solver.skins(every=True), stage.contacts

    assert play() == play()
