"""Soft bodies by themselves, against analytic values."""

import math

import numpy as np
import pytest

from cyclorama_core.models.mesh import LAYOUTS, MAPPED
from cyclorama_core.physics.lattices.building import build_lattice
from cyclorama_core.physics.lattices.nets import lengths_of, volume_of
from cyclorama_physics.soft import solver as solving
from cyclorama_physics.solver import GROUND
from cyclorama_proto.errors import Refusal
from cyclorama_proto.soft import Soft
from tests.physics.soft_stage import ON_EDGE, SPACE, UPRIGHT, VACUUM, Stage, form, model

TORUS, BALL, ROPE = form("torus", 0.8), form("sphere", 0.5), form("cylinder", (0.02, 2, 0.02))


def energy(stage, slot, lattice):
    (places, velocities), masses = stage.state(slot), lattice.masses
    stretches = lengths_of(places, lattice.net.springs) - lattice.lengths
    stored = lattice.stiffness * lattice.net.shares @ stretches**2 / 2
    return stored + masses @ (velocities**2).sum(1) / 2 + 9.81 * masses.sum() * stage.position(slot)[1]


@pytest.mark.parametrize("rate", [60, 90, 120])
@pytest.mark.parametrize("far", [0, 5000])
def test_free_fall(rate, far):
    stage = Stage(rate, **VACUUM)
    slot = stage.add(TORUS, (far, 10, 0))
    stage.run(1)
    assert stage.velocity(slot) == pytest.approx((0, -9.81, 0), abs=0.002)
    assert stage.position(slot) == pytest.approx((far, 10 - 9.81 / 2, 0), abs=0.006)


def test_a_light_ball_reaches_its_terminal_speed():
    stage = Stage(120)
    slot = stage.add(BALL, (0, 50, 0), mass=0.2)
    stage.run(4)
    area = 2 / 3 * math.pi * 0.25**2  # each part of the skin meets the air at its own angle
    assert -stage.velocity(slot)[1] == pytest.approx(math.sqrt(2 * 0.2 * 9.81 / 1.2 / area), rel=0.04)


@pytest.mark.parametrize(
    ("stiffness", "pins", "mass"), [(40, "top", 1.0), (200, "top", 1.0), (40, None, 0.5)]
)
def test_a_springs_period(stiffness, pins, mass):
    stage = Stage(120, **SPACE)
    slot = stage.add(
        model(lines=[(0, 0, 0), (0, -1, 0)]), (0, 0, 0), mass=2, stiffness=stiffness, damping=0, pins=pins
    )
    stage.solver.push(slot, (0, -0.3, 0), (0, -1, 0))
    stretches = []
    for _ in range(600):
        stage.step()
        stretches.append(np.ptp(stage.state(slot)[0, :, 1]) - 1)
    stretches = np.array(stretches)
    rising = np.flatnonzero((stretches[:-1] < 0) & (stretches[1:] >= 0))
    times = (rising + stretches[rising] / (stretches[rising] - stretches[rising + 1])) / 120
    assert np.diff(times).mean() == pytest.approx(2 * math.pi * math.sqrt(mass / stiffness), rel=0.002)
    assert stretches[-130:].max() == pytest.approx(0.3 * math.sqrt(mass / stiffness), rel=0.01)


@pytest.mark.parametrize("made", [TORUS, BALL])
@pytest.mark.parametrize(("bounce", "floor"), [(0.2, 1), (0.6, 1), (0.8, 0.5)])
def test_restitution_and_the_blow_that_it_reports(made, bounce, floor):
    stage = Stage(air=0, gravity=(0, 0, 0), bounce=floor)
    slot = stage.add(made, (0, 0.5, 0), mass=2, bounce=bounce)
    stage.solver.launch(slot, (0, -4, 0), None)
    stage.run(0.5)
    assert stage.velocity(slot)[1] == pytest.approx(4 * bounce * floor, rel=0.03)
    (contact,) = stage.contacts
    assert contact[:3] == (slot, GROUND, 0)
    assert (contact.speed, contact.impulse) == pytest.approx((4, 8 * (1 + bounce * floor)), rel=0.05)
    assert contact.point == pytest.approx((0, 0, 0), abs=0.06)


def test_wobbling_keeps_momentum_and_spin_and_the_pose_follows():
    stage = Stage(**SPACE)
    slot = stage.add(TORUS, (0, 0, 0), mass=2)
    stage.solver.push(slot, (2, 0, 0), None)
    stage.solver.launch(slot, None, (0, 3, 0))
    stage.run(1)
    assert stage.velocity(slot) == pytest.approx((1, 0, 0), abs=1e-3)
    assert stage.solver.drift(slot).spin == pytest.approx((0, 3, 0), abs=0.02)
    assert stage.poses[slot] == pytest.approx((1, 0, 0, 0, math.sin(1.5), 0, math.cos(1.5)), abs=0.01)


@pytest.mark.parametrize("damping", [0, None])
@pytest.mark.parametrize("ground", [True, False])
@pytest.mark.parametrize("made", [TORUS, BALL, form("box", 0.4)])
def test_no_energy_is_gained(made, ground, damping):
    stage, settings = Stage(air=0, ground=ground), {"damping": damping, "bounce": 1}
    if not ground:
        stage.collider((90, 1, 90), (0, -0.5, 0))
        stage.collider((0.2, 0.3, 0.2), (0.25, 0, 0))
    slot, lattice = (
        stage.add(made, (0, 1.5, 0), (0.3, 0, 0.1, 0.9**0.5), **settings),
        build_lattice(made, Soft(**settings)),
    )
    energies = [energy(stage, slot, lattice)]
    for _ in range(100):
        stage.run(0.1)
        energies.append(energy(stage, slot, lattice))
    assert (energies - np.minimum.accumulate(energies)).max() < 0.02 * energies[0]
    assert energies[-1] < energies[0]


@pytest.mark.parametrize("size", [0.05, 0.8, 10])
@pytest.mark.parametrize("shape", ["torus", "sphere", "box", "cylinder", "cone"])
def test_the_defaults_keep_any_size_in_shape_until_it_sleeps(shape, size):
    stage = Stage()
    slot = stage.add(form(shape, size), (0, size, 0))
    volume = volume_of(*stage.skin(slot))
    for _ in range(40):
        stage.run(1)
    assert volume_of(*stage.skin(slot)) == pytest.approx(volume, rel=0.05)
    assert stage.skin(slot)[0][:, 1].min() == pytest.approx(0, abs=0.011)
    assert stage.solver.drift(slot).resting
    assert not (stage.solver.faults() or stage.solver.skins() or len(stage.solver.poses()[0]))


@pytest.mark.parametrize("stiffness", [1, 1e3, 1e5])
def test_any_stiffness_survives_any_throw(stiffness):
    stage = Stage()
    slot = stage.add(TORUS, (0, 1, 0), ON_EDGE, stiffness=stiffness)
    stage.solver.launch(slot, (0, -1e6, 0), (1e3, 0, 0))
    stage.run(1)
    assert np.abs(stage.state(slot)[1]).max() < 200
    assert np.abs(stage.state(slot)[0]).max() < 10


def test_a_body_that_is_not_finite_is_put_back_and_named():
    stage = Stage()
    slot, other = stage.add(TORUS, (0, 2, 0)), stage.add(TORUS, (3, 2, 0))
    stage.solver.push(slot, (math.nan, 0, 0), None)
    stage.step()
    assert list(stage.solver.faults()) == [slot]
    stage.run(4)
    assert (stage.position(slot)[1], stage.position(other)[1]) == pytest.approx((0.125, 0.125), abs=0.01)


def test_a_flag_flies_from_its_pins_and_flutters():
    stage = Stage(wind=(8, 0, 0))
    slot = stage.add(form("panel", (1.5, 1, 1)), (0, 3, 0), pins="left")
    tips = []
    for step in range(240):
        stage.solver.hold(slot, (0, 3, min(step / 60, 1), *UPRIGHT), (0, 0, 0))
        stage.step()
        tips.append(stage.skin(slot)[0][-1])
    assert stage.skin(slot)[0][0] == pytest.approx((-0.75, 3.5, 1), abs=1e-4)
    assert np.mean(tips[120:], 0)[0] > 0
    assert np.ptp(tips[120:], axis=0)[2] > 0.1
    (_, vertices, indices, layout), (again,) = *stage.solver.skins(), stage.solver.skins()
    assert layout == MAPPED
    assert again[2] is indices
    assert np.frombuffer(vertices, LAYOUTS[layout])["uv"][[0, -1], :2].tolist() == [[0, 0], [1, 1]]


def test_a_rope_stretches_by_hookes_law_and_is_a_tube():
    stage = Stage()
    slot = stage.add(
        ROPE, (0, 3, 0), form="rope", pins="top", mass=1, stiffness=100, damping=10, resolution=20
    )
    stage.run(10)
    assert np.ptp(stage.state(slot)[0, :, 1]) == pytest.approx(2 + 9.81 / 2 / 100, abs=0.003)
    assert volume_of(*stage.skin(slot)) == pytest.approx(0.9 * math.pi * 0.01**2 * 2.05, rel=0.03)


@pytest.mark.parametrize(("made", "soft"), [(ROPE, {"form": "rope"}), (form("panel", 1), {})])
def test_what_is_limp_does_not_stand_on_end(made, soft):
    stage = Stage()
    slot = stage.add(made, (0, 1.1, 0), **soft)
    stage.run(4)
    assert stage.skin(slot)[0][:, 1].max() < 0.15


def test_a_held_body_dangles_and_is_thrown():
    stage = Stage(**VACUUM)
    slot = stage.add(ROPE, (0, 3, 0), (0, 0, 0.5**0.5, 0.5**0.5), form="rope", damping=2)
    for step in range(45):
        stage.solver.hold(slot, (0, 3, step / 30, 0, 0, 0.5**0.5, 0.5**0.5), (1, 3, step / 30))
        stage.step()
    places = stage.skin(slot)[0]
    assert places[-1] == pytest.approx((1, 3, 44 / 30), abs=0.02)
    assert places[0, 1] < 1.8
    stage.run(2)
    assert stage.position(slot)[1] < 0.3
    assert stage.position(slot)[2] > 2.5


def test_pins_that_jump_take_the_body_along():
    stage = Stage()
    slot = stage.add(form("panel", 1), (0, 2, 0), pins="top corners")
    stage.run(0.5)
    stage.solver.hold(slot, (20, 2, 0, *UPRIGHT), (0, 0, 0))
    stage.step()
    assert np.abs(stage.skin(slot)[0] - (20, 2, 0)).max() < 0.6
    assert np.abs(stage.state(slot)[1]).max() < 0.5


def test_a_saved_body_resumes_and_what_does_not_fit_is_ignored():
    first, second = Stage(), Stage()
    slot = first.add(TORUS, (0, 2, 0), (0.6, 0, 0, 0.8))
    first.solver.push(slot, (0, 5, 1), (0.4, 2, 0))
    first.run(0.05)
    second.add(TORUS, first.poses[slot][:3], first.poses[slot][3:])
    saved = first.solver.save(slot)
    for each in (saved, b"", saved[4:], b"\xff" * len(saved)):
        second.solver.restore(slot, each)
    for stage in (first, second):
        stage.run(0.1)
    assert second.skin(slot)[0] == pytest.approx(first.skin(slot)[0], abs=0.002)


def test_limits_are_refused_and_room_is_given_back(monkeypatch):
    monkeypatch.setattr(solving, "MOST_BODIES", 2)
    monkeypatch.setattr(solving, "MOST_MASSES", 1000)
    stage = Stage()
    stage.add(TORUS, (0, 1, 0))
    with pytest.raises(Refusal, match="at most 1000 masses"):
        stage.add(form("plane", 1), (0, 1, 0))
    stage.add(TORUS, (0, 2, 0))
    with pytest.raises(Refusal, match="at most 2 soft bodies"):
        stage.add(TORUS, (0, 3, 0))
    stage.solver.add(2, BALL, Soft(), (0, 3, 0, *UPRIGHT))
    stage.solver.remove(1)
    slot = stage.add(TORUS, (0, 1, 0))
    stage.step()
    assert sorted(stage.solver.poses()[0]) == [2, slot]
