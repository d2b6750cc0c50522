"""Test a world without a lab: step it on a virtual clock, with a scripted head and wand.

def test_the_bell_turns_gold():
    with Simulation("world.py") as lab:
        lab.click("bell")
        lab.step(1.0)
        assert lab["bell"].color == "gold"
"""

from cyclorama.testing._simulation import Simulation

__all__ = ["Simulation"]
