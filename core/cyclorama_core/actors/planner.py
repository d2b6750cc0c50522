"""Finds the cheapest chain of skills that makes some signs as they are wanted, or says why there is none."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

Signs = Mapping[str, bool]
MOST_TRIALS = 30_000
"""Of a skill on a set of signs, in one search. That is a few hundredths of a second at most."""


class Step(NamedTuple):
    """A skill, as the planner sees it."""

    name: str
    needs: Signs
    gives: Signs
    cost: float = 1.0


class Plan(NamedTuple):
    steps: list[Step]
    why_not: str | None = None


def holds(wanted: Signs, signs: Signs) -> bool:
    return all(signs[name] == value for name, value in wanted.items())


def spelt(name: str, value: bool) -> str:
    return repr(name if value else f"not {name}")


def plan(signs: Signs, wanted: Signs, skills: Sequence[Step], barred: Mapping[str, str]) -> Plan:
    """`barred` says of some skills why they cannot be used now."""
    usable = _relevant([each for each in skills if each.name not in barred], wanted)
    possible = _ever_possible(signs, usable)
    for fact in wanted.items():
        if fact not in possible:
            return Plan([], _obstacle(fact, possible, skills, barred))
    return _search(signs, wanted, usable)


def _relevant(skills: Sequence[Step], wanted: Signs) -> list[Step]:
    """Those that give something wanted, or something that another of them needs."""
    useful, chosen = set(wanted.items()), set[str]()
    while fresh := [s for s in skills if s.name not in chosen and not useful.isdisjoint(s.gives.items())]:
        chosen.update(each.name for each in fresh)
        useful.update(fact for each in fresh for fact in each.needs.items())
    return [each for each in skills if each.name in chosen]


def _ever_possible(signs: Signs, skills: Sequence[Step]) -> set[tuple[str, bool]]:
    """What could be brought about if no skill undid anything."""
    possible = set(signs.items())
    while fresh := {f for s in skills if s.needs.items() <= possible for f in s.gives.items()} - possible:
        possible |= fresh
    return possible


def _obstacle(
    fact: tuple[str, bool], possible: set[tuple[str, bool]], skills: Sequence[Step], barred: Mapping[str, str]
) -> str:
    """Follows one chain of unmet needs to its end."""
    chain, seen = list[str](), set[tuple[str, bool]]()
    while fact not in seen:
        seen.add(fact)
        givers = [each for each in skills if fact in each.gives.items()]
        if not givers:
            return ", and ".join([*chain, f"no skill gives {spelt(*fact)}"])
        if resting := next((each.name for each in givers if each.name in barred), None):
            return ", and ".join([*chain, f"{spelt(*fact)} takes {resting}, which {barred[resting]}"])
        lacking = next(need for need in givers[0].needs.items() if need not in possible)
        chain.append(f"{spelt(*fact)} takes {givers[0].name}, which needs {spelt(*lacking)}")
        fact = lacking
    return ", and ".join(chain) + ": these needs go round in a circle"


def _search(signs: Signs, wanted: Signs, skills: Sequence[Step]) -> Plan:
    """A*, over sets of facts as bits. A sign has one bit for being true, and one for being false."""
    place = {name: 2 * index for index, name in enumerate(signs)}

    def bits(facts: Iterable[tuple[str, bool]], flipped: bool = False) -> int:
        return sum(1 << place[name] + (value != flipped) for name, value in facts)

    goal = bits(wanted.items())
    moves = [(bits(s.needs.items()), bits(s.gives.items()), bits(s.gives.items(), True), s) for s in skills]
    # A skill's cost is shared among the wanted facts that it gives, so the estimate is never too high.
    least = {
        bit: min((s.cost / (gives & goal).bit_count() for _, gives, _, s in moves if gives & bit), default=0)
        for bit in (bits([fact]) for fact in wanted.items())
    }
    start, trials = bits(signs.items()), 0
    waiting, best = [(0.0, 0.0, 0, start)], {start: (0.0, list[Step]())}
    while waiting:
        _, deeper_first, _, state = heapq.heappop(waiting)
        cost, steps = best[state]
        if state & goal == goal:
            return Plan(steps)
        for needs, gives, undoes, skill in moves if -deeper_first <= cost else ():
            if (trials := trials + 1) > MOST_TRIALS:
                return Plan([], f"no plan was found in {MOST_TRIALS:,} trials; split it into smaller goals")
            after, total = state & ~undoes | gives, cost + skill.cost
            if state & needs == needs and (after not in best or total < best[after][0]):
                best[after] = total, [*steps, skill]
                estimate = total + sum(share for bit, share in least.items() if not after & bit)
                heapq.heappush(waiting, (round(estimate, 9), -total, trials, after))
    facts = " and ".join(spelt(*fact) for fact in wanted.items())
    return Plan([], f"each way to {facts} undoes something that is wanted or needed")
