"""The behaviour `actor`. What must outlast the world service is in its entity's `state`."""

from collections.abc import Generator
from typing import Any, NamedTuple

from cyclorama_core.actors.agenda import Agenda, Decision
from cyclorama_core.actors.conditions import Test
from cyclorama_core.actors.deeds import MOST_RATE
from cyclorama_core.actors.doing import Doer
from cyclorama_core.actors.legs import Failure
from cyclorama_core.actors.mind import Mind, Nearest, View
from cyclorama_core.actors.planner import spelt
from cyclorama_core.actors.senses import Senses
from cyclorama_core.behaviours.behaviour import Behaviour
from cyclorama_core.stories.attributes import STATE
from cyclorama_core.stories.casting import AGENT
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import Signal

_MOST_ROUNDS = 4
"""Of deciding and doing, in one tick. Skills that take no time could otherwise follow each other for ever."""


class _Running(NamedTuple):
    goal: str
    started: float
    deeds: Generator[None, None, None]


def _typed(value: object, kind: type) -> Any:
    """Anybody may have written to the state."""
    return value if isinstance(value, kind) else kind()


class Actor(Behaviour):
    """Senses the world, plans how to reach its goals, and moves its body to do so."""

    settings_type = Mind
    settings: Mind

    def start(self, signal: Signal | None) -> None:
        if AGENT in self.entity.behaviours:
            raise Refusal("an agent cannot be an actor too; give the agent an entity of its own")
        mind, state = self.settings, self._stored
        self._senses, self._agenda = Senses(mind.receptors, self.world, self.slot), Agenda(mind)
        self._doer = Doer(self, self._senses, self._attend)
        self._sensors = {name: Test(f"sensor {name}", each) for name, each in mind.sensors.items()}
        self._wishes = {n: Test(f"goal {n}", g.when) if g.when else None for n, g in mind.goals.items()}
        self._people = [name for name, each in mind.receptors.items() if isinstance(each, Nearest)]
        self._senses.readings |= {name: _typed(state.get(name), str) for name in self._people}
        self._signs = {name: bool(state.get(name)) for name in mind.sensors}
        self._remembered = mind.remembered
        self._running: dict[str, _Running] = {}
        self._failed: dict[str, tuple[float, str]] = {}
        self._decision = Decision()
        self._seen: dict[str, Any] | None = None
        self._goals, self._reached, self._faults = list[str](), list[str](), list[str]()
        self._chosen: dict[str, str] = {}
        if any(isinstance(each, View) for each in mind.receptors.values()):
            self.world.rays()  # now, rather than when somebody first comes into view
        if _typed(state.get("doing"), list):  # it was cut off, perhaps as another mind
            self._doer.give_back(("legs", "gaze", "arm", "face", "voice"))

    @property
    def _stored(self) -> dict[str, Any]:
        state: dict[str, Any] = STATE.of(self.entity.values) or {}
        return state

    def hear(self, signal: Signal) -> None:
        self._senses.hear(signal.name)

    def tick(self) -> None:
        if is_stale := self._stored is not self._seen:
            is_stale = self._recall()
        is_stale |= self._senses.sample(self._rates) and self._assess()
        for name in [name for name, (until, _) in self._failed.items() if until <= self.seconds]:
            is_stale = bool(self._failed.pop(name))
        if not (is_stale or self._running or self._decision.run):
            return
        fresh = list(self._running)
        for _ in range(_MOST_ROUNDS):
            if is_stale or self._decision.run.keys() != self._running.keys():
                fresh = [*fresh, *self._decide()]
            ended = [name for name in dict.fromkeys(fresh) if name in self._running and self._advance(name)]
            is_stale, fresh = bool(ended), []
            if not ended:
                break
        self._publish()

    def _recall(self) -> bool:
        """Takes up what it remembers, which others may have changed. Returns whether they have."""
        state, is_first = self._stored, self._seen is None
        signs = self._signs | {name: bool(state.get(name)) for name in self._remembered}
        reached = _typed(state.get("reached"), list)
        is_changed = is_first or not state or signs != self._signs or reached != self._reached
        self._seen, self._signs, self._reached = state, signs, reached
        rates = _typed(state.get("rates"), dict).items()
        self._rates = {name: min(MOST_RATE, max(0, r)) for name, r in rates if isinstance(r, int | float)}
        if is_changed:
            self._senses.sample(self._rates)
            self._assess()
        return is_changed

    def _attend(self, receptor: str, rate: float) -> None:
        self._rates = self._rates | {receptor: rate}

    def _assess(self) -> bool:
        """Runs the sensor agents, and finds which goals are in force. Returns whether anything changed."""
        before = self._signs, self._goals, self._chosen, self._faults
        known = self._senses.readings | self._signs
        for name, test in self._sensors.items():
            known[name] = test(known)
        self._signs = {name: known[name] for name in self._signs}
        self._goals = [
            n for n, test in self._wishes.items() if n not in self._reached and (not test or test(known))
        ]
        self._chosen = {name: self._senses.readings[name] for name in self._people}
        tests = [*self._sensors.values(), *self._wishes.values()]
        self._faults = [test.fault for test in tests if test and test.fault]
        return before != (self._signs, self._goals, self._chosen, self._faults)

    def _decide(self) -> list[str]:
        """Returns the skills that it starts."""
        running = {name: each.goal for name, each in self._running.items()}
        barred = {name: f"has failed: {why}" for name, (_, why) in self._failed.items()}
        before, decision = self._decision, self._agenda.decide(self._signs, self._goals, running, barred)
        self._decision = decision
        for name in [name for name, goal in running.items() if decision.run.get(name) != goal]:
            self._end(name, "interrupted")
        for goal in [*before.plans, *before.stuck]:
            if goal not in decision.plans and goal not in decision.stuck:
                wants = self.settings.goals[goal].wants
                is_reached = all(self._signs[name] == value for name, value in wants.items())
                self.send("goal.reached" if is_reached else "goal.dropped", goal)
        for goal in [goal for goal in decision.stuck if goal not in before.stuck]:
            self.send("goal.stuck", goal)
        if over := [goal for goal in decision.reached if not self.settings.goals[goal].persistent]:
            self._reached, self._goals = self._reached + over, [g for g in self._goals if g not in over]
        fresh = [name for name in decision.run if name not in self._running]
        for name in fresh:
            deeds = self._doer.perform(self.settings.skills[name].deeds)
            self._running[name] = _Running(decision.run[name], self.seconds, deeds)
            self.send("skill.started", name)
        return fresh

    def _advance(self, name: str) -> bool:
        """Returns whether the skill has ended."""
        skill, running = self.settings.skills[name], self._running[name]
        try:
            if skill.timeout and self.seconds - running.started > skill.timeout:
                raise Failure(f"it took over {skill.timeout:g} s")
            if next(running.deeds, True) is None:
                return False
            self._take_effect(name)
            self._end(name, "done")
        except Failure as failure:
            self._failed[name] = self.seconds + skill.retry, str(failure)
            self._end(name, "failed")
        return True

    def _take_effect(self, name: str) -> None:
        """What it gives is remembered, unless a sensor finds that it has not come about."""
        gives, before = self.settings.skills[name].gives, self._signs
        self._signs = before | {sign: value for sign, value in gives.items() if sign not in self._sensors}
        if not gives.keys().isdisjoint(self._sensors):
            self._senses.look_afresh()
            self._senses.sample(self._rates)
        self._assess()
        for fact in sorted(gives.items() - self._signs.items()):
            self._signs = before
            self._assess()
            raise Failure(f"it did not bring about {spelt(*fact)}")

    def _end(self, name: str, how: str) -> None:
        self._running.pop(name).deeds.close()
        self._doer.give_back({deed.part for deed in self.settings.skills[name].deeds if deed.part})
        self.send(f"skill.{how}", name)

    def _publish(self) -> None:
        decision = self._decision
        goal, steps = next(iter(decision.plans.items()), ("", []))
        why = [f"{name} has no plan: {reason}" for name, reason in decision.stuck.items()]
        why = why or [f"{name} has failed: {reason}" for name, (_, reason) in self._failed.items()]
        state: dict[str, Any] = {
            "goal": goal,
            "plan": steps,
            "doing": list(self._running),
            "why": "; ".join(self._faults + why)[:1000],
        }
        state |= {"reached": self._reached, "rates": self._rates, **self._signs, **self._chosen}
        changed = {name: value for name, value in state.items() if self._stored.get(name) != value}
        if values := self._doer.settle() | ({STATE.name: changed} if changed else {}):
            self.set(**values)
