"""Queries as authors use them: through the SDK."""

import math
import re
from pathlib import Path

import numpy as np
import pytest

from cyclorama import Mesh, Refusal, World
from cyclorama.testing import Simulation
from tests.support.queries import block, floor


@pytest.fixture
def room():
    world = World()
    world.add("floor", **floor())
    world.add("wall", **block((-0.1, 0.1), (0, 2.5), (-5, 2)))
    with Simulation(world) as simulation:
        yield simulation


def test_a_cast_sees_what_was_changed_just_before_and_waits_for_its_model(room):
    world = room.world
    gun = world.add("gun", shape="box", size=0.2, position=(-3, 1, 0))
    sail = world.add_model("sail", Mesh([(0, -1, -1), (0, -1, 1), (0, 1, 0)]), position=(2, 1, 0))
    hits = room.run(world.cast(gun, (5, 0, 0)))
    assert [(hit.entity, hit.entering) for hit in hits] == [
        (room["wall"], True),
        (room["wall"], False),
        (sail, True),
    ]
    assert [hit.distance for hit in hits] == pytest.approx([2.9, 3.1, 5])
    assert (hits[2].point, hits[2].normal) == ((2, 1, 0), (-1, 0, 0))
    assert room.run(world.cast(gun, (1, 0, 0), range=4, ignoring=room["wall"])) == []


def test_a_cast_sees_motors_and_groups_where_they_are_now(room):
    world = room.world
    balls = world.add_group("balls", [(3, 1, 0), (3, 1, 2)], shape="sphere")
    room["wall"].tween(position=(0, 11.25, -1.5), duration=10, ease="linear")
    room.step(2)
    balls.move_members([(3, 2, 0), (3, 1, 2)])
    hits = room.run(world.cast_many([(0, 20, 0), (3, 20, 0), (9, 20, 0)], (0, -1, 0)))
    assert hits.nearest == pytest.approx([15.5, 17.5, math.inf], abs=0.05)
    assert [len(each) for each in hits] == [4, 4, 0] and hits[-2][0].entity.parent is balls
    assert len(room.run(world.cast_many([], (0, -1, 0))).nearest) == 0


def test_a_route_is_false_when_there_is_no_way(room):
    route = room.run(room.world.find_path((-2, 0, 0), (2, 0, 0), radius=0.4))
    assert route and 6.5 < route.length < 6.9
    room["floor"].walkable = False
    route = room.run(room.world.find_path((-2, 0, 0), (2, 0, 0)))
    assert not route and "nothing is walkable" in route.why
    with pytest.raises(Refusal, match="did you mean 'radius'"):
        room.world.find_path((0, 0, 0), (1, 0, 0), raduis=1)


def test_an_actor_walks_around_without_cutting_corners(room):
    stand = room.world.add("stand", position=(1, 0, 0), rotation={"yaw": 90})
    actor = room.world.add_body("actor", parent=stand, position=(4, 0, -2))
    goal = room.world.add("goal", position=(1, 0, -4))
    actor.walk_to(goal, around={"radius": 0.3})
    places = []
    while not places or math.dist(places[-1], (1, 0, -4)) > 0.01:
        room.step(0.04)
        places.append(actor.world_position)
        assert len(places) < 500
    x, y, z = np.array(places).T
    assert np.hypot(np.maximum(np.abs(x) - 0.1, 0), np.maximum(z - 2, 0)).min() > 0.28
    assert np.abs(y).max() < 1e-3 and z.max() < 3


def test_an_actor_stays_if_there_is_no_way_and_obeys_the_last_order(room):
    actor = room.world.add_body("actor", position=(-2, 0, 0))
    with pytest.raises(Refusal, match="actor cannot walk there: .* too narrow"):
        room.run(actor.walk_to((2, 0, 0), around={"radius": 1.6}))
    actor.walk_to((2, 0, 0), around={"radius": 1.6})
    with pytest.raises(Refusal, match="too narrow"):  # nobody awaits it, so it is reported
        room.step(0.5)
    actor.walk_to((2, 0, 0), around=True)
    room.run(actor.walk_to((-2, 0, -1)))
    assert actor.position == pytest.approx((-2, 0, -1))
    room.run(actor.walk_to((-1, 0, 3), (2, 0, 0), around=True))
    assert actor.position == pytest.approx((2, 0, 0), abs=1e-3)


def test_the_example_in_the_docs(tmp_path, capsys):
    page = (Path(__file__).parents[2] / "docs" / "queries.md").read_text()
    (script := tmp_path / "yard.py").write_text(re.findall("```python\n(.*?)```", page, re.DOTALL)[0])
    with Simulation(script) as simulation:
        simulation.step_until(lambda: math.dist(simulation["guard"].position, (3, 0, -3)) < 0.01, 10)
    assert capsys.readouterr().out == "crate 2.25 True\ncrate 3.75 False\n"
