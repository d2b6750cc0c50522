import math

import numpy as np
import pytest

from cyclorama import Exhibit

POST, VISITOR, GONE = (0, 0, -7), (0, 1.6, -2), (0, 1.6, 4)
LINES = ["Hello!", "A vase.", "A bust.", "Goodbye."]


@pytest.fixture
def guide(world):
    world.add("floor", shape="box", size=(10, 0.1, 20), position=(0, -0.05, 0), walkable=True)
    vase = world.add("vase", shape="sphere", size=0.3, position=(3, 1.2, -3))
    bust = world.add("bust", shape="sphere", size=0.3, position=(-3, 1.8, -2))
    guide = world.add_body("guide", position=POST, rotation={"yaw": 180})
    guide.guide([Exhibit(vase, "A vase."), Exhibit(bust, "A bust.", expression="surprise")], notice=5.5)
    return guide


@pytest.fixture
def heard(guide):
    signals = {name: [] for name in ("speech.done", "skill.failed", "skill.interrupted", "goal.dropped")}
    for name, values in signals.items():
        guide.on(name)(lambda signal, values=values: values.append(signal.value))
    return signals


def is_saying(guide, text):
    return bool((guide["voicing"] or {}).get("seconds")) and (guide["speech"] or {}).get("text") == text


def is_at_rest(guide):
    return (
        math.dist(guide.position, POST) < 0.05 and guide["state"]["settled"] and not guide["state"]["doing"]
    )


def wall(world, width, z):
    world.add("wall", shape="box", size=(width, 1, 0.4), position=(0, 0.5, z))


def test_it_walks_round_an_obstacle_shows_each_exhibit_and_goes_back(world, guide, heard, start):
    wall(world, 2, -5)
    lab, trail = start(), []
    lab.step(1)
    assert is_at_rest(guide)
    lab.move_head(VISITOR)
    lab.step_until(lambda: guide.expression == "surprise", 1)
    assert guide["state"]["plan"] == ["notice", "approach", "greet", "show-1", "show-2", "part"]
    lab.step_until(lambda: trail.append(guide.position) or is_saying(guide, "Hello!"))
    x, _, z = np.transpose(trail)
    assert np.hypot(np.maximum(abs(x) - 1, 0), np.maximum(abs(z + 5) - 0.2, 0)).min() > 0.18
    assert np.hypot(np.diff(x), np.diff(z)).max() < 0.08
    assert math.hypot(x[-1], z[-1] + 2) == pytest.approx(1.2, abs=0.16)
    assert (guide.expression, guide["body"]) == ("smile", {"look_at": "main.head"})

    for name, side, expression in (("vase", "left", "smile"), ("bust", "right", "surprise")):
        lab.step_until(lambda name=name: is_saying(guide, f"A {name}."))
        joints = lab.run(guide.joints())
        knuckle, tip = (np.array(joints[f"{side}_index_{bone}"]) for bone in ("proximal", "distal"))
        finger, way = tip - knuckle, lab[name].position - knuckle
        assert finger @ way / np.linalg.norm(finger) / np.linalg.norm(way) > math.cos(math.radians(3))
        assert math.dist(joints[f"{side}_hand"], joints[f"{side}_upper_arm"]) > 0.48
        assert (guide.expression, lab["guide.caption"].text) == (expression, f"A {name}.")

    lab.step_until(lambda: is_at_rest(guide))
    lab.step(3)
    assert heard == {"speech.done": LINES, "skill.failed": [], "skill.interrupted": [], "goal.dropped": []}
    assert (abs(guide.rotation[1]), guide["body"], lab.faults) == (pytest.approx(1, abs=1e-3), {}, [])
    revision = world._session.scene.revision
    lab.step(2)
    assert world._session.scene.revision == revision


def test_it_loses_interest_in_one_who_walks_off_and_starts_over_for_the_next(world, guide, heard, start):
    lab = start()
    lab.move_head(VISITOR)
    lab.step_until(lambda: is_saying(guide, "A vase."))
    lab.move_head(GONE)
    lab.step(0.5)
    assert (guide["speech"], guide["body"], world.entity("guide.caption").exists) == (None, {}, False)
    assert (heard["skill.interrupted"], heard["goal.dropped"]) == (["show-1"], ["host"])
    lab.step_until(lambda: is_at_rest(guide))
    lab.move_head((1, 1.6, -6))
    lab.step_until(lambda: len(heard["speech.done"]) == 2)
    assert heard["speech.done"] == ["Hello!", "Hello!"]


def test_it_heads_for_where_the_visitor_has_moved_to(guide, start):
    lab = start()
    lab.move_head(VISITOR)
    lab.step_until(lambda: guide.position[2] > -6)
    lab.move_head((-3, 1.6, -4))
    lab.step_until(lambda: is_saying(guide, "Hello!"), 8)
    assert math.dist(guide.position, (-3, 0, -4)) == pytest.approx(1.2, abs=0.2)


def test_when_the_way_is_closed_in_mid_walk_it_says_why_and_speaks_from_there(world, guide, heard, start):
    lab = start()
    lab.move_head(VISITOR)
    lab.step_until(lambda: guide.position[2] > -6.7)
    wall(world, 12, -4.5)
    lab.step_until(lambda: is_saying(guide, "Hello!"))
    assert heard["skill.failed"] == ["approach"] and guide.position[2] < -5
    assert guide["state"]["why"].startswith("approach has failed: ")


def test_after_a_restart_it_goes_on_without_repeating_what_it_has_said(guide, heard, start, restart):
    lab = start()
    lab.move_head(VISITOR)
    lab.step_until(lambda: guide.position[2] > -6)
    restart(lab)
    lab.step_until(lambda: is_saying(guide, "A bust."))
    restart(lab)
    lab.step_until(lambda: is_at_rest(guide))
    assert (heard["speech.done"], guide["body"]) == (LINES, {})


def test_one_who_stays_when_another_leaves_gets_a_tour_of_their_own(guide, heard, start):
    lab = start(participants=("ann", "bob"))
    lab.move_head(VISITOR, by="ann")
    lab.step_until(lambda: is_saying(guide, "A vase."))
    lab.move_head((0.5, 1.6, -4), by="bob")
    lab.step(0.5)
    assert guide["state"]["visitor"] == "ann.head"
    lab.move_head(GONE, by="ann")
    lab.step_until(lambda: is_saying(guide, "Hello!"))
    assert guide["body"] == {"look_at": "bob.head"}


def test_the_longest_tour_is_planned(world, start):
    guide = world.add_body("guide", position=(0, 0, -3))
    guide.guide([Exhibit(world.add(f"thing{number}"), "A thing.") for number in range(57)])
    start().step(0.3)
    assert guide["state"]["plan"][-2:] == ["show-57", "part"]
