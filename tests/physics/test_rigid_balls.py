import math
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

from cyclorama_core.physics.flight import predict, rebound
from cyclorama_physics.solver import BOX, CYLINDER, GROUND, SPHERE
from cyclorama_proto.physics import Nature
from cyclorama_proto.rigid import Rigid
from cyclorama_proto.values import from_angles
from tests.support.rigid import Yard, terrain

G = 9.81
PING = {"mass": 0.0027, "hollow": True, "bounce": 0.9}
SPACE = {"gravity": (0, 0, 0), "ground": False}


@pytest.mark.parametrize("rate", [60, 90, 120])
@pytest.mark.parametrize("shape", ["sphere", "box", "torus"])
def test_free_fall(shape, rate):
    yard = Yard(rate)
    body = yard.add(shape, 0.2, (0, 10, 0))
    yard.run(1)
    assert yard.position(body) == approx([0, 10 - G / 2, 0], abs=1e-4)
    assert yard.velocity(body) == approx([0, -G, 0], abs=1e-4)


@pytest.mark.parametrize("height", [0.05, 0.3, 2, 20])
@pytest.mark.parametrize("bounce", [0.3, 0.6, 0.9, 1])
def test_a_ball_rises_to_the_square_of_its_bounce(bounce, height):
    yard = Yard(120)
    ball = yard.add("sphere", 0.1, (0, height + 0.05, 0), bounce=bounce, mass=2)
    yard.run(math.sqrt(2 * height / G) + 0.012)
    rise = yard.position(ball)[1] - 0.05 + yard.velocity(ball)[1] ** 2 / (2 * G)
    assert math.sqrt(rise / height) == approx(bounce, rel=0.005)
    (contact,), speed = yard.contacts, math.sqrt(2 * G * height)
    assert contact[:3] == (ball, GROUND, 0)
    assert (contact.speed, contact.impulse) == approx((speed, 2 * (1 + bounce) * speed), rel=0.005)


def test_terminal_velocity_is_relative_to_the_wind():
    yard = Yard(air=1.2, ground=False, wind=(3, 0, 0))
    ball = yard.add("sphere", 0.04, (0, 0, 0), **PING)
    yard.run(8)
    terminal = math.sqrt(2 * 0.0027 * G / (1.2 * 0.47 * math.pi * 0.02**2))
    assert yard.velocity(ball) == approx([3, -terminal, 0], rel=0.004, abs=1e-6)


def test_spin_bends_the_flight_into_a_circle():
    yard = Yard(air=1.2, **SPACE)
    ball = yard.add("sphere", 0.04, (0, 0, 0), velocity=(10, 0, 0), spin=(0, 200, 0), drag=0, **PING)
    yard.run(0.5)
    lift = 0.4 / (1 + 2 * 0.4)
    radius = 0.0027 / (0.5 * 1.2 * math.pi * 0.02**2 * lift)
    angle = 5 / radius
    assert yard.position(ball) == approx(
        [radius * math.sin(angle), 0, radius * (math.cos(angle) - 1)], abs=1e-3
    )


@pytest.mark.parametrize("rate", [60, 90, 144])
def test_a_prediction_holds_through_a_rebound(rate):
    yard, rigid = Yard(rate, air=1.2), Rigid(**PING)
    yard.fix((3, 0.02, 9), (0, 0.75, 0), bounce=1)
    position, velocity, spin = (0, 1.1, 1.5), (0.5, -1, -12), (-150, 60, 0)
    ball = yard.add("sphere", 0.04, position, velocity=velocity, spin=spin, **PING)
    yard.run(0.5)
    path = predict(position, velocity, spin, 0.02, 0.0027, rigid, yard.nature, 0.5, 1e-4)
    time, position, velocity = path[np.argmax(path["position"][:, 1] < 0.78)]
    velocity, spin = rebound(tuple(velocity), spin, 0.02, rigid, (0, 1, 0), Rigid(bounce=1))
    end = predict(tuple(position), velocity, spin, 0.02, 0.0027, rigid, yard.nature, 0.5 - time, 0.5 - time)[
        -1
    ]
    assert yard.position(ball) == approx(end["position"], abs=0.003)
    assert yard.spin(ball) == approx(spin, abs=1)


def test_predicting_needs_no_compiler():
    code = "import sys, cyclorama_core.physics.flight, cyclorama_core.physics.checking; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numba", "mujoco"} & set(loaded.split())
    with pytest.raises(ValueError, match="every"):
        predict((0, 0, 0), (0, 0, 0), (0, 0, 0), 0.1, 1, Rigid(), Nature(), 1, 0)


def test_a_rebound_keeps_angular_momentum_about_its_point():
    velocity, spin = rebound((2, -5, 0), (0, 0, 0), 0.1, Rigid(bounce=0.8), (0, 1, 0), Nature())
    assert (*velocity, spin[2]) == approx((2 * 5 / 7, 4, 0, -20 * 5 / 7))
    velocity, _ = rebound((9, -1, 0), (0, 0, 0), 0.1, Rigid(bounce=0.8), (0, 1, 0), Nature())
    assert velocity[0] == approx(9 - 0.6 * 1.8)


@pytest.mark.parametrize("kind", [BOX, CYLINDER, SPHERE, "mesh"])
def test_a_fast_paddle_returns_a_fast_ball_whenever_they_meet(kind):
    for start in np.linspace(0.5, 0.92, 9):
        yard, upright = Yard(**SPACE), from_angles(pitch=90)
        if kind == "mesh":
            paddle = yard.fix(1, (0, 0, 0), upright, triangles=terrain(lambda x, z: 0 * x, 0.08, 3))
        else:
            paddle = yard.fix(0.1 if kind == SPHERE else (0.16, 0.01, 0.16), (0, 0, 0), upright, kind)
        yard.move(paddle, (0, 0, 10))
        ball = yard.add("sphere", 0.04, (0, 0, start), velocity=(0, 0, -15), **PING)
        yard.run(0.1)
        assert yard.velocity(ball) == approx([0, 0, 10 + 0.9 * 25], abs=0.01)
        assert [contact[:3] for contact in yard.contacts] == [(ball, paddle, paddle)]


def test_a_swung_paddle_strikes_with_the_speed_at_that_point():
    yard = Yard(**SPACE)
    yard.move(yard.fix((1.2, 0.2, 0.01), (0, 0, 0), from_angles(yaw=-30)), (0, 0, 0), spin=(0, 20, 0))
    ball = yard.add("sphere", 0.04, (0.5, 0, -0.025), **PING | {"friction": 0})
    yard.run(0.1)
    assert yard.velocity(ball) == approx([0, 0, -1.9 * 10], abs=0.1)


@pytest.mark.parametrize(("hollow", "kept"), [(False, 5 / 7), (True, 3 / 5)])
def test_sliding_turns_into_rolling(hollow, kept):
    yard = Yard()
    ball = yard.add("sphere", 0.2, (0, 0.1, 0), velocity=(5, 0, 0), rolling=0, friction=0.3, hollow=hollow)
    heights = yard.run(0.2, lambda: yard.position(ball)[1])
    assert yard.velocity(ball)[0] == approx(5 - 0.3 * G * 0.2, rel=0.01)
    assert heights == approx(0.1, abs=0.001)
    yard.run(1)
    assert (yard.velocity(ball)[0], yard.spin(ball)[2]) == approx((5 * kept, -50 * kept), rel=0.005)
    assert not yard.contacts


def test_a_thrown_ball_comes_to_rest():
    yard = Yard(air=1.2)
    ball = yard.add("sphere", 0.04, (0, 0.3, 0), velocity=(1, 0, 0), spin=(0, 9, 0), **PING)
    yard.run(12)
    assert yard.rests(ball) and yard.position(ball)[1] == approx(0.02, abs=2e-4)
    assert len(yard.solver.poses()[0]) == 0


@pytest.mark.parametrize("speed", [0.5, 4, 40])
def test_two_balls_keep_their_momentum(speed):
    yard = Yard(**SPACE)
    light = yard.add("sphere", 0.05, (0, 0, 0), velocity=(speed, 0, 0), mass=1, bounce=0.9)
    heavy = yard.add("sphere", 0.05, (0.213, 0, 0), mass=3, bounce=0.9)
    yard.run(0.5)
    assert yard.velocity(light) + 3 * yard.velocity(heavy) == approx([speed, 0, 0], abs=1e-4 * speed)
    assert (yard.velocity(heavy) - yard.velocity(light))[0] == approx(0.81 * speed, rel=0.01)
    assert [contact.impulse for contact in yard.contacts] == approx([0.75 * 1.81 * speed], rel=0.02)


def test_a_ball_settles_in_a_bowl():
    yard = Yard()
    yard.fix(1, (0, 1, 0), triangles=terrain(lambda x, z: x * x + z * z, 1, 30))
    ball = yard.add("sphere", 0.1, (0.6, 2, 0.2), rolling=0.08)
    yard.run(10)
    assert yard.rests(ball) and yard.position(ball) == approx([0, 1.05, 0], abs=0.07)
