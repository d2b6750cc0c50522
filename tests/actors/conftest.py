import asyncio
from contextlib import ExitStack

import pytest

from cyclorama import World
from cyclorama.testing import Simulation


@pytest.fixture
def world():
    return World("test")


@pytest.fixture
def start(world):
    """Runs the world as it has been declared."""
    with ExitStack() as stack:
        yield lambda **site: stack.enter_context(Simulation(world, frame_rate=20, **site))


@pytest.fixture
def restart():
    def restart_world(lab):
        async def again():
            lab._tasks["world"].cancel()
            await asyncio.wait([lab._tasks["world"]])
            lab._tasks["world"] = asyncio.create_task(lab._serve("world"))

        lab.run(again())

    return restart_world
