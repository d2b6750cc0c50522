"""Run these with `pytest`. They need no lab, and a simulated minute takes about a second."""

from pathlib import Path

from cyclorama.testing import Simulation

WORLD = Path(__file__).with_name("world.py")


def test_the_ball_falls_to_the_ground() -> None:
    with Simulation(WORLD) as lab:
        lab.point_at("ball")
        lab.press()
        lab.point_at((-3, 2, -2))
        lab.release()
        lab.step(2)
        assert abs(lab["ball"].position[1] - 0.125) < 0.01
