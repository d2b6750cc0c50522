import itertools
import math
import random

import pytest

from cyclorama_core.actors.planner import Step, holds, plan


def cheapest(signs, wanted, skills):
    """Relaxes every skill on every set of signs until nothing improves."""
    costs = dict.fromkeys(itertools.product((False, True), repeat=len(signs)), math.inf)
    costs[tuple(signs.values())], has_improved = 0, True
    while has_improved:
        has_improved = False
        for values, skill in itertools.product(costs, skills):
            state = dict(zip(signs, values, strict=True))
            after = tuple((state | skill.gives).values())
            if holds(skill.needs, state) and costs[values] + skill.cost < costs[after]:
                costs[after], has_improved = costs[values] + skill.cost, True
    return min(cost for values, cost in costs.items() if holds(wanted, dict(zip(signs, values, strict=True))))


def test_it_agrees_with_brute_force():
    chance, lengths = random.Random(10), []

    def facts(least, most):
        return {name: chance.random() < 0.5 for name in chance.sample("abcde", chance.randint(least, most))}

    for _ in range(400):
        signs, wanted = facts(5, 5), facts(1, 4)
        skills = [Step(f"s{n}", facts(0, 2), facts(1, 3), chance.randint(1, 8) / 2) for n in range(9)]
        barred = {each.name: "has failed" for each in skills if chance.random() < 0.15}
        steps, why_not = plan(signs, wanted, skills, barred)
        best = cheapest(signs, wanted, [each for each in skills if each.name not in barred])
        assert bool(why_not) == math.isinf(best)
        if not why_not:
            for step in steps:
                assert holds(step.needs, signs) and step.name not in barred
                signs = signs | step.gives
            assert holds(wanted, signs) and sum(step.cost for step in steps) == best
        lengths.append(len(steps) if not why_not else -1)
    assert set(lengths) >= {-1, 0, 1, 2, 3, 4}


ENTER, UNLOCK = Step("enter", {"open": True}, {"inside": True}), Step("unlock", {"key": True}, {"open": True})


@pytest.mark.parametrize(
    ("skills", "barred", "why"),
    [
        ([], {}, "no skill gives 'inside'"),
        ([ENTER], {}, "'inside' takes enter, which needs 'open', and no skill gives 'open'"),
        (
            [ENTER, UNLOCK],
            {"unlock": "has failed: it is stiff"},
            "takes unlock, which has failed: it is stiff",
        ),
        ([ENTER, UNLOCK, Step("fetch", {"inside": True}, {"key": True})], {}, "go round in a circle"),
        ([Step("climb", {}, {"inside": True, "clean": False})], {}, "undoes something"),
    ],
)
def test_it_says_why_there_is_no_plan(skills, barred, why):
    signs = {"inside": False, "open": False, "key": False, "clean": True}
    assert why in plan(signs, {"inside": True, "clean": True}, skills, barred).why_not


def test_many_independent_chores_are_planned_and_a_maze_is_given_up():
    names = [f"done{n}" for n in range(60)]
    signs, wanted = dict.fromkeys(names, False), dict.fromkeys(names, True)
    assert len(plan(signs, wanted, [Step(name, {}, {name: True}) for name in names], {}).steps) == 60
    undoing = [Step(a, {}, {a: True, b: False}) for a, b in zip(names, names[1:] + names[:1], strict=True)]
    assert "30,000 trials" in plan(signs, wanted, undoing, {}).why_not
