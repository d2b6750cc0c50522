"""A thousand agents pass signals round a ring, in a running lab. The peer is the `transitions` package."""

import asyncio
import tempfile
import time
from collections import deque

import uvloop
from transitions import Machine

from bench.rows import Row
from cyclorama import Agent, World, story
from tests.support.lab import NULL_DRIVER, running_lab

_AGENTS, _HOPS = 1000, 300


class Judge(Agent):
    finished: int = 0

    def finish(self):
        self.finished += 1
        if self.finished % _AGENTS == 0:
            self.send("all-finished")


class Runner(Agent):
    count: int = 0
    is_awake: bool = True
    onward: str = ""

    def _pass_on(self, left):
        self.count += 1
        if left > 1:
            self.onward.send("baton", left - 1)
        else:
            "judge".send("finish")


class Guarded(Runner):
    def baton(self, left):
        if self.is_awake:
            self.count += 1
            if left > 1:
                self.onward.send("baton", left - 1)
            else:
                "judge".send("finish")


class Switching(Runner):
    mode: str = "even"

    @story.transition("even", "odd", on="baton", when=lambda self: self.is_awake)
    @story.transition("odd", "even", on="baton", when=lambda self: self.is_awake)
    def step(self, left):
        self._pass_on(left)


def run():
    with (
        tempfile.TemporaryDirectory() as folder,
        running_lab(folder, "desktop", environment=NULL_DRIVER) as lab,
    ):
        for name, kind in (("signals", Guarded), ("signals_through_machines", Switching)):
            ours = uvloop.run(_ours(lab, kind))
            note = "target 100000; " * (kind is Guarded) + "the peer stores nothing, and has no limits"
            yield Row(name, "1/s", ours, _peer(kind is Switching), note, more_is_better=True)


async def _ours(lab, kind):
    """From the script's first signal until it hears that the last has been handled."""
    async with World().connect(*lab.broker) as world:
        judge = world.add_agent("judge", Judge)
        ring = [
            world.add_agent(f"a{n}", kind, state={"onward": f"a{(n + 1) % _AGENTS}"}) for n in range(_AGENTS)
        ]
        finished = asyncio.Event()
        judge.on("all-finished")(finished.set)
        await world.flush()
        await asyncio.sleep(2)
        started = time.perf_counter()
        for agent in ring:
            agent.send("baton", _HOPS)
        await finished.wait()
        seconds = time.perf_counter() - started
    counts = [agent["state"].get("count") for agent in lab.get("/agents").values()]
    assert counts.count(_HOPS) == _AGENTS and not lab.status()["faults"]
    return _AGENTS * _HOPS / seconds


def _peer(switches):
    """One machine for all the models, and a plain queue between them."""
    queue = deque()

    class Model:
        count, is_awake = 0, True

        def pass_on(self, left):
            self.count += 1
            if left > 1:
                queue.append((self.onward, left - 1))

    ring = [Model() for _ in range(_AGENTS)]
    steps = [("even", "odd"), ("odd", "even")] if switches else [("even", None)]
    table = [["baton", source, target, "is_awake", None, "pass_on"] for source, target in steps]
    Machine(ring, ["even", "odd"], "even", table, auto_transitions=False)
    for index, model in enumerate(ring):
        model.onward = ring[(index + 1) % _AGENTS]
        queue.append((model, _HOPS))
    started = time.perf_counter()
    while queue:
        model, left = queue.popleft()
        model.baton(left)
    assert all(model.count == _HOPS for model in ring)
    return _AGENTS * _HOPS / (time.perf_counter() - started)
