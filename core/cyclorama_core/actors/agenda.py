"""Decides which skills should be running, from the signs and the goals. It knows nothing of the world."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from cyclorama_core.actors.mind import Mind
from cyclorama_core.actors.planner import Signs, Step, holds, plan


@dataclass
class Decision:
    run: dict[str, str] = field(default_factory=dict)
    """Each skill that should be running now, and its goal."""
    plans: dict[str, list[str]] = field(default_factory=dict)
    """For each goal that has one, the most pressing first. Running skills lead."""
    stuck: dict[str, str] = field(default_factory=dict)
    """Why each of the others has none."""
    reached: list[str] = field(default_factory=list)


def _contradict(some: Signs, others: Signs) -> bool:
    return any(others.get(name, value) != value for name, value in some.items())


class Agenda:
    def __init__(self, mind: Mind) -> None:
        self._goals = dict(sorted(mind.goals.items(), key=lambda each: -each[1].priority))
        self._steps = {name: Step(name, s.needs, s.gives, s.cost) for name, s in mind.skills.items()}
        self._parts = {name: skill.parts for name, skill in mind.skills.items()}

    def decide(
        self, signs: Signs, goals: Collection[str], running: Mapping[str, str], barred: Mapping[str, str]
    ) -> Decision:
        """A skill may run once nothing that is planned before it, for any goal, stands in its way."""
        decision, before = Decision(), list[Step]()
        for goal in filter(goals.__contains__, self._goals):
            own = [self._steps[name] for name in running if running[name] == goal]
            going = [step for step in own if self._may_go_on(step, signs) and self._is_clear(step, before)]
            expected = {**signs, **{name: value for step in going for name, value in step.gives.items()}}
            steps, why_not = plan(expected, self._goals[goal].wants, list(self._steps.values()), barred)
            if why_not:
                decision.stuck[goal] = why_not
            elif not going and not steps:
                decision.reached.append(goal)
            else:
                decision.plans[goal] = [step.name for step in going + steps]
                for index, step in enumerate(going + steps):
                    if index < len(going) or (holds(step.needs, signs) and self._is_clear(step, before)):
                        decision.run[step.name] = goal
                    before.append(step)
        return decision

    def _may_go_on(self, step: Step, signs: Signs) -> bool:
        """Its needs must last, except for those that it is itself changing."""
        return all(signs[name] == value or name in step.gives for name, value in step.needs.items())

    def _is_clear(self, step: Step, before: Sequence[Step]) -> bool:
        return not any(
            other.name == step.name
            or self._parts[other.name] & self._parts[step.name]
            or _contradict(step.gives, other.needs)
            or _contradict(step.gives, other.gives)
            or not other.gives.keys().isdisjoint(step.needs)
            for other in before
        )
