"""Prototypes, machines, reflexes, timers, regions and the rest, through the SDK."""

import random
from collections import Counter

import pytest

from cyclorama import Agent, World, story
from cyclorama.testing import Simulation


class Diary(Agent):
    lines: list = ()

    def _write(self, line):
        self.lines.append(line)


class Greeter(Diary):
    WORD = "hello"

    def greet(self, whom="you"):
        self._write(f"{self.WORD} {whom}")


class Loud(Greeter):
    def greet(self, whom="you"):
        super().greet(whom.upper())


class Polite(Greeter):
    def greet(self, whom="you"):
        super().greet(whom + ", please")


def test_prototypes_combine_as_pythons_classes_do(lab):
    class Both(Loud, Polite):
        WORD = "hail"

    both, plain = lab.world.add_agent("both", Both), lab.world.add_agent("plain", Greeter)
    both.greet("all")
    plain.greet()
    plain.send("greet", "them")
    plain.send("_write", "private")
    lab.step(0.1)
    assert (both.lines, plain.lines) == (["hail ALL, please"], ["hello you", "hello them"])


def test_a_delegate_takes_what_an_agent_has_no_action_for(lab):
    class Clerk(Diary, delegate="chief"):
        def file(self):
            self._write("filed")

    chief, clerk = lab.world.add_agent("chief", Greeter), lab.world.add_agent("clerk", Clerk)
    clerk.send("greet", whom="visitor")
    clerk.file()
    lab.step(0.1)
    assert (chief.lines, clerk.lines) == (["hello visitor"], ["filed"])


class Die(Agent, seed=7):
    mode: str = "rest"
    faces: list = ()

    @story.transition(None, "low", on="roll")
    def _low(self):
        pass

    @story.transition(None, "high", on="roll", weight=3)
    def _high(self):
        pass

    @story.transition(None, "never", on="roll", when=lambda self: self.mode == "", weight=lambda self: 99)
    def _never(self):
        pass

    def enter_low(self):
        self.faces.append("low")

    def enter_high(self):
        self.faces.append("high")


def rolled(name, kind=Die):
    with Simulation(World(), frame_rate=20) as lab:
        die = lab.world.add_agent(name, kind)
        for _ in range(600):
            die.send("roll")
        lab.step(0.2)
        return die.faces


def test_transitions_are_drawn_by_weight_and_seed():
    class Other(Die, seed=8):
        pass

    faces = rolled("die")
    assert len(faces) == 600 and Counter(faces)["high"] == pytest.approx(450, abs=40)
    assert rolled("die") == faces != rolled("die", Other)


def test_a_machine_waits_leaves_and_enters_however_its_state_is_set(lab):
    class Hatch(Diary):
        mode: str = "shut"

        @story.transition("ajar", "shut", after=lambda self: random.uniform(2, 2.2))
        def swing(self):
            self._write("swing")

        def leave_ajar(self):
            self._write("leave")

        def enter_shut(self):
            self._write("shut")

    hatch = lab.world.add_agent("hatch", Hatch)
    lab.step(3)
    hatch.mode = "ajar"
    lab.step(1.9)
    assert hatch.mode == "ajar"
    lab.step(3)
    assert hatch.lines == ["shut", "swing", "leave", "shut"]


def test_timers_run_on_world_time_and_cost_no_edits(lab):
    class Clock(Diary):
        @story.every(0.1)
        def idle(self):
            pass

        def wind(self):
            self.after(5, self.ring, "replaced")
            self.after(1, self.ring, note="rung")
            self.every(0.4, self.beat)

        def beat(self):
            self._write("beat")

        def ring(self, note):
            self._write(note)
            self.cancel(self.beat)

    clock = lab.world.add_agent("clock", Clock)
    clock.wind()
    lab.world.pause()
    lab.step(3)
    assert clock.lines == []
    lab.world.resume(2)
    lab.step(0.6)
    revision = lab.world._session.scene.revision
    lab.step(3)
    assert (clock.lines, lab.world._session.scene.revision) == (["beat", "beat", "rung"], revision)


def test_reflexes_act_on_their_own_state_and_on_the_scene(lab):
    head = lab.world.participant().head

    class Shy(Diary):
        count: int = 0

        @story.when(lambda self: self.count >= 2)
        def enough(self):
            self._write("enough")

        @story.on_change("count")
        def _show(self, new, old):
            self.text = f"{old} to {new}"

        @story.when(lambda self: self.distance_to(head) < 1)
        def startle(self):
            self._write("eek")

        def poke(self):
            self.count += 1

    shy = lab.world.add_agent("shy", Shy, position=(0, 1.5, -5))
    for _ in range(3):
        shy.poke()
    lab.move_head((0, 1.5, -4.5))
    lab.step(0.3)
    assert (shy.lines, shy.text) == (["enough", "eek"], "2 to 3")


def test_regions_notice_heads_agents_and_watched_entities(lab):
    class Yard(Diary):
        def enter(self, who):
            self._write(f"+{who}")
            if who == "ghost":
                who.send("greet", self.name)

        def exit(self):
            self._write(f"-{self.sender}")

    world = lab.world
    yard = world.add_agent(world.add_region("yard", (0, 0, -5), 2, 2), Yard)
    cart = world.add("cart", rotation={"yaw": 90})
    ghost, box = world.add_agent("ghost", Greeter, parent=cart), world.add("box", position=(0, 0, -5))
    for place in (-4.5, -4.02, -3.98, -4.5, -3):
        lab.move_head((0, 1.6, place))
        lab.step(0.15)
    ghost.position = (5, 0, 0)
    lab.step(0.1)
    world.entity(yard.name).attach("lookout", watch=[box])
    lab.step(0.1)
    ghost_lines = ghost.lines
    ghost.delete()
    lab.step(0.1)
    assert yard.lines == ["+main.head", "-main.head", "+ghost", "+box", "-ghost"]
    assert ghost_lines == ["hello region.yard"]


def test_a_handler_of_the_script_hears_a_region(lab):
    seen = []
    lab.world.add_region("pit", (3, 0, 0), 1, 1).on("enter")(lambda signal: seen.append(signal.value))
    lab.move_head((3, 1.6, 0))
    lab.step(0.2)
    assert seen == ["main.head"]


def test_an_agent_makes_moves_and_deletes_entities_and_agents(lab):
    world = lab.world
    bell = world.add("bell", shape="sphere", position=(0, 1.5, -2))

    class Maker(Agent):
        seen = None

        @story.on("press", of=bell)
        def build(self):
            block = world.add("block", shape="box", color="red")
            self.seen = block.color
            block.tween(0.2, position=(1, 2, 3))
            block.bind("color", bell.source("color"))
            world.add_agent("child", Greeter, state={"lines": ["born"]}).send("greet", "maker")

        @story.on_cue("tidy")
        def clear(self):
            world.entity("child").delete()
            self.delete()

    maker = world.add_agent("maker", Maker)
    lab.step(0.2)
    lab.click(bell)
    lab.step(0.4)
    assert (maker.seen, lab["block"].position) == ("red", (1, 2, 3))
    assert world._session.source_of("block", "color") == "bell.color"
    assert world.agent("child").state == {"lines": ["born", "hello maker"]}
    world.cue("tidy")
    lab.step(0.1)
    assert not (maker.exists or world.entity("child").exists or lab.faults)


class Relay(Agent):
    count: int = 0
    onward: str = ""

    def ping(self, left):
        self.count += 1
        if left:
            self.onward.send("ping", left - 1)


def test_signals_between_agents_are_not_commits_and_reach_a_script_that_listens(lab):
    world, heard = lab.world, []
    ring = [world.add_agent(f"r{n}", Relay, state={"onward": f"r{(n + 1) % 10}"}) for n in range(10)]
    lab.step(0.2)
    revision = world._session.scene.revision
    ring[0].ping(4999)
    lab.step(0.2)
    assert [each.count for each in ring] == [500] * 10 and world._session.scene.revision - revision < 5
    ring[3].on("ping")(lambda signal: heard.append(signal.value))
    ring[0].ping(20)
    lab.step(0.2)
    assert heard == [17, 7] and sum(each.count for each in ring) == 5021
