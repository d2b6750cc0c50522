"""Whatever a story does, or is, it is named and the rest goes on."""

import contextlib
import inspect
import random
import re

import msgspec
import pytest

from cyclorama import Agent, Refusal, story
from cyclorama_core.stories import program as p
from cyclorama_core.stories.attributes import STORY
from cyclorama_core.stories.program import call
from cyclorama_core.stories.vocabulary import FUNCTIONS
from cyclorama_proto.edits import Put
from cyclorama_proto.errors import suggest


class Unruly(Agent):
    count: int = 0
    word: str = "ab"
    heap: list = ()
    flag: bool = False

    def work(self):
        self.count += 1

    def divide(self):
        self.count = 1 // self.count  # divide

    def mistype(self):
        self.count = "one"  # mistype

    def miscolour(self):
        self.color = "reed"  # miscolour

    def misparent(self):
        self.text = "kept"
        self.parent = self  # misparent

    def stranger(self):
        "nobody".send("hello")  # stranger

    def lengthen(self):
        while True:
            self.word += self.word  # lengthen

    def square(self):
        size = 3
        while True:
            size *= size  # square

    def tower(self):
        self.count = 9**9 ** (self.count + 9)  # tower

    def pile(self):
        self.heap = [0] * 10**12  # pile

    def spin(self):
        while True:  # spin
            pass

    def recur(self):
        self.recur()  # recur

    def storm(self):
        for _ in range(2):
            self.send("storm")  # storm

    def echo(self):
        self.send("echo")  # echo

    def double(self):
        pair = [1]
        for _ in range(15):
            pair = [pair, pair, pair, pair]
        self.flag = pair == [pair]  # double

    def hoard(self):
        self.heap.append([0] * 9000)
        self.after(0, self.hoard)


def line_of(mark):
    lines, first = inspect.getsourcelines(Unruly)
    return first + next(at for at, line in enumerate(lines) if line.endswith(f"# {mark}\n"))


@pytest.mark.parametrize(
    ("action", "words", "is_stopped"),
    [
        ("divide", "ZeroDivisionError", False),
        ("mistype", "count is of the type int, and cannot be 'one'", False),
        ("miscolour", "did you mean 'red'", False),
        ("misparent", "that would make a cycle", False),
        ("stranger", "there is no entity 'nobody'", False),
        ("lengthen", "grown past 10,000 items", False),
        ("square", "a whole number has grown past", False),
        ("tower", "a whole number has grown past", False),
        ("pile", "grown past 10,000 items", False),
        ("spin", "an endless loop", True),
        ("recur", "endless recursion", True),
        ("storm", "a signal storm", True),
        ("echo", "a signal storm", True),
        ("double", "an endless loop", True),
    ],
)
def test_a_fault_has_file_line_and_agent_and_the_rest_goes_on(lab, action, words, is_stopped):
    bad, good = lab.world.add_agent("bad", Unruly), lab.world.add_agent("good", Unruly)
    bad.send(action)
    good.work()
    lab.step(0.2)
    bad.work()
    lab.step(0.2)
    (fault,) = lab.faults
    assert re.match(f"test_faults.py, line {line_of(action)}: agent bad: .*{words}", fault)
    assert (good.count, bad.count, "it was stopped" in fault) == (1, int(not is_stopped), is_stopped)
    assert bad.text == ("kept" if action == "misparent" else None)


def test_state_that_grows_without_end_stops_its_agent_until_it_is_restarted(lab):
    bad = lab.world.add_agent("bad", Unruly)
    bad.hoard()
    lab.step(1)
    assert "state that grows without end" in lab.faults[0] and len(bad.heap) <= 5
    bad._update({"state": None, "memory": None})
    bad.work()
    lab.step(0.2)
    assert (lab.faults, bad.heap, bad.count) == ([], [], 1)


def test_all_agents_together_have_a_limit_too(lab, monkeypatch):
    monkeypatch.setattr("cyclorama_core.stories.company.STEPS_OF_ALL_STATES", 20_000)
    bad, good = lab.world.add_agent("bad", Unruly), lab.world.add_agent("good", Unruly)
    bad.hoard(), good.work()
    lab.step(1)
    assert "all agents together" in lab.faults[0] and len(bad.heap) <= 2 and good.count == 1


def test_reflexes_that_undo_each_other_are_stopped(lab):
    class Seesaw(Agent):
        up: bool = False

        @story.on_change("up")
        def flip(self):
            self.up = not self.up

    lab.world.add_agent("seesaw", Seesaw)
    lab.step(0.2)
    assert "agent seesaw: it was stopped, for an endless loop" in lab.faults[0]


def test_a_storm_does_not_keep_another_agent_waiting(lab):
    bad, good = lab.world.add_agent("bad", Unruly), lab.world.add_agent("good", Unruly)
    lab.step(0.1)

    async def during_the_storm():
        bad.storm()
        await lab.world.flush()
        good.work()
        good.color = "red"
        await lab.world.flush()
        return lab._services["world"]._stories.stage.agents["good"].state["count"], list(lab.faults)

    assert lab.run(during_the_storm()) == (1, [])


def program(*statements):
    return p.Program(
        {"k": p.Kind(actions={"go": p.Action([p.Case(list(statements))], file="a.xml", line=4)})}
    )


def nested(depth):
    data = {"is": "value", "value": 1}
    for _ in range(depth):
        data = {"is": "call", "function": "neg", "arguments": [data]}
    return {"kinds": {"k": {"actions": {"go": {"cases": [{"guards": [data]}]}}}}}


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (
            program(p.Do(call("__import__", "os"), line=9)),
            "a.xml, line 9: k: there is no function '__import__'",
        ),
        (program(p.Do(call("len"))), "a.xml, line 4: k: len: missing a required argument"),
        (program(p.Break()), "break is not within a loop"),
        (program(p.Do(p.Value(b"pickle"))), "cannot hold a bytes"),
        (p.Program({"a": p.Kind(["b"]), "b": p.Kind(["a"])}), "go round in a circle"),
        (p.Program({"a": p.Kind(["missing"])}), "there is no kind 'missing'"),
        (p.Program({"a": p.Kind(triggers=[p.Trigger("x", "y")])}), "a has no action 'y'"),
        ({"format": 2}, "of format 2"),
        ({"kinds": {"k": {"python": "import os"}}}, "unknown field `python`"),
        (nested(5000), "nested too deeply"),
        ("print(1)", "this is not a story"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_no_sound_program_is_refused(data, words):
    with pytest.raises(Refusal, match=words):
        STORY.check(msgspec.to_builtins(data, builtin_types=[bytes]) if isinstance(data, p.Program) else data)


def test_a_program_has_a_limit_to_its_parts(monkeypatch):
    monkeypatch.setattr("cyclorama_core.stories.compiler.MOST_NODES", 2000)
    STORY.check(msgspec.to_builtins(program(*[p.Do(p.Value(1))] * 990)))
    with pytest.raises(Refusal, match="at most 2,000 parts"):
        STORY.check(msgspec.to_builtins(program(*[p.Do(p.Value(1))] * 1010)))


def test_any_function_with_any_arguments_yields_only_plain_values_or_a_fault(lab):
    draw, long = random.Random(1), "a" * 10_000
    values = [None, True, 0, -1, 7, 2**53, 0.5, -1e300, "", "box", "a0", "go", "__class__", "{0.__class__}"]
    values += ["%9999999999d", "9999999999", long, [], [1, 2, 3], [[long]], {}, {"color": "red"}, {"a": [1]}]
    actions = {}
    for name, function in FUNCTIONS.items():
        for attempt in range(25):
            arguments = draw.choices(values, k=draw.randint(0, 4))
            with contextlib.suppress(TypeError):
                function.signature.bind(None, *arguments)
                step = p.Set("last", call(name, *arguments))
                actions[f"{len(actions)}-{attempt}"] = p.Action([p.Case([step])])
    kind = p.Kind(state={"last": p.Variable()}, actions=actions)
    lab.world.add("box", shape="box")
    lab.world.add_story("fuzz", p.Program({"k": kind}, {f"a{n}": p.Role("k") for n in range(40)}))
    lab.step(0.1)
    stage = lab._services["world"]._stories.stage
    for at, action in enumerate(actions):
        stage.hear(f"a{at % 40}", action, None, None)
    lab.world.cue("wake")
    lab.step(0.5)
    assert stage.mail.delivered > len(actions) > 1000 and not stage.mail.waiting
    assert not [fault for fault in lab.faults if "MemoryError" in fault or "AttributeError" in fault]
    assert all(msgspec.json.encode(agent.state) for agent in stage.agents.values())


def test_an_agent_without_its_story_waits_for_it(lab):
    lab.world.add("early").attach("agent", story="late", kind="k")
    lab.step(0.1)
    assert lab.faults == ["agent early: there is no story 'late'"]
    late = p.Program({"k": p.Kind(state={"n": p.Variable("int", 4)})})
    lab.world._session.change(Put("story.late", {"story": msgspec.to_builtins(late)}))
    lab.step(0.1)
    assert (lab.faults, lab.world.agent("early").state) == ([], {"n": 4})


@pytest.mark.parametrize("length, compared", [(20, 2000), (10_000, 30)])
def test_a_long_wrong_name_is_compared_with_few_others(length, compared):
    names = iter(["ab"] * 5000)
    suggest("a" * length, names)
    assert 5000 - len(list(names)) == compared
