import pytest

from cyclorama import World
from cyclorama.testing import Simulation


@pytest.fixture
def lab():
    with Simulation(World(), frame_rate=20) as simulation:
        yield simulation
