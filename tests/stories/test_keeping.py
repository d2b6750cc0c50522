"""State and timers outlive the world service and the script, and are in saved worlds."""

import asyncio

import pytest

from cyclorama import Agent, World, story
from cyclorama.testing import Simulation
from cyclorama_core.scene import save_file
from cyclorama_proto import subjects
from cyclorama_proto.edits import Edit
from cyclorama_proto.scene import SCRIPT


class Kettle(Agent):
    starts: int = 0
    cups: int = 2
    beats: int = 0
    boiled_at: float = 0

    def start(self):
        self.starts += 1

    def boil(self):
        self.cups += 1
        self.after(5, self.whistle)

    def whistle(self):
        self.boiled_at = self.beats

    @story.every(1)
    def beat(self):
        self.beats += 1


@pytest.fixture
def lab():
    (world := World()).add_agent("kettle", Kettle)
    with Simulation(world, frame_rate=20) as simulation:
        world.agent("kettle").boil()
        simulation.step(2.4)
        yield simulation


def goes_on_where_it_was(lab):
    kettle = lab.world.agent("kettle")
    lab.step(1.2)
    assert kettle.state == {"starts": 1, "cups": 3, "beats": 3, "boiled_at": 0}
    lab.step(2)
    assert kettle.state["boiled_at"] == 5 and lab.faults == []


def test_a_restart_of_the_world_service(lab):
    async def restart():
        lab._tasks["world"].cancel()
        await asyncio.wait([lab._tasks["world"]])
        lab._tasks["world"] = asyncio.create_task(lab._serve("world"))

    lab.run(restart())
    goes_on_where_it_was(lab)


def test_a_saved_world_goes_on_in_another_lab_without_the_script(lab):
    scene = lab.world._session.scene
    scene.seconds = lab.world.time
    saved = save_file.describe(scene)
    with Simulation(World(), frame_rate=20) as other:
        other.world._session.change(*save_file.changes_for(saved))
        goes_on_where_it_was(other)


def declare(lab, kind, **options):
    """As another run of the script would."""
    (world := World()).add_agent("kettle", kind, **options)
    world._playbook.declare()
    changes = [change for batch in world._session.outbox._waiting for change in batch]
    lab.run(lab.world._session.connected().bus.ask(subjects.EDIT, Edit(changes, SCRIPT, declares=True)))
    lab.step(0.1)
    return lab.world.entity("kettle")["state"]


def test_a_changed_declaration_wins_and_an_unchanged_one_keeps_its_value(lab):
    class Larger(Kettle):
        cups = 9
        spoons: int = 1

    class Restarted(Kettle):
        def start(self):
            self.starts += 10

    before = {"starts": 1, "cups": 3, "beats": 2, "boiled_at": 0}
    assert declare(lab, Kettle) == before
    assert declare(lab, Larger) == before | {"cups": 9, "spoons": 1}
    assert declare(lab, Kettle, state={"cups": 4}) == before | {"cups": 4}
    assert declare(lab, Restarted) == before | {"cups": 2, "starts": 11}
    lab.step(2.5)
    assert lab.world.entity("kettle")["state"]["boiled_at"] == 5
