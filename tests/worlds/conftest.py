import pytest

from cyclorama import World
from cyclorama.testing import Simulation


@pytest.fixture
def lab():
    with Simulation(World(), participants=("main", "guest")) as simulation:
        yield simulation


@pytest.fixture
def world(lab):
    return lab.world
