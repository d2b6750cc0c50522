"""What is done to bodies while they move, and to the worlds that hold them."""

import asyncio
import math
import traceback

import numpy as np
import pytest

from cyclorama import Mesh, Refusal
from cyclorama_core.scene.save_file import changes_for, describe
from cyclorama_physics.arena.arena import Arena
from cyclorama_physics.arena.stock import MOST_IN_A_STEP
from cyclorama_physics.solver import Shell
from cyclorama_proto import subjects
from cyclorama_proto.edits import Edit
from cyclorama_proto.values import Transform
from tests.support.rigid import terrain
from tests.worlds.test_physics import either, skins

WEDGE = Mesh([(0, 0, 0), (0.4, 0, 0), (0, 0.4, 0), (0, 0, 0.4)], [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)])
SHEET = Mesh([(-2, 0, -2), (-2, 0, 2), (2, 0, 2), (2, 0, -2)], [(0, 1, 2), (0, 2, 3)])


def velocity(lab, body):
    return lab.run(body.movement()).velocity


def drifting(lab, **values):
    lab.world.set_nature(gravity=(0, 0, 0), air=0)
    body = lab.world.add("body", position=(0, 2, 0), **values)
    body.launch((1, 0, 0))
    lab.step(0.3)
    return body


@pytest.fixture
def slow_models(lab, monkeypatch):
    library = lab._services["physics"]._assets

    async def content(digest, fetch=library._content):
        await asyncio.sleep(1)
        return await fetch(digest)

    monkeypatch.setattr(library, "_content", content)


@either
def test_it_goes_on_through_changes_of_form_and_a_fresh_snapshot(lab, world, kind):
    body = drifting(lab, size=0.4, **kind)
    swapped = {"rigid": "soft" in kind, "soft": "rigid" in kind}
    for values in ({"scale": 1.5}, {"size": 0.5}, {"visible": False}, swapped, {"model": WEDGE}, {}):
        body.set(**values) if values else lab._services["physics"]._replica.stale.set()
        lab.step(0.2)
        assert velocity(lab, body) == pytest.approx((1, 0, 0), abs=0.02), values
    assert list(skins(lab)) == ["body"] * swapped["soft"]


def test_a_launch_and_a_question_wait_for_its_model(lab, world, slow_models):
    assert velocity(lab, drifting(lab, model=WEDGE, rigid=True)) == pytest.approx((1, 0, 0))


def test_new_bodies_wait_for_a_floor_that_is_loading_and_older_ones_do_not(lab, world, slow_models):
    older = world.add("older", shape="sphere", size=0.2, position=(5, 50, 0), rigid=True)
    lab.step(0.2)
    world.add_model("table", SHEET, position=(0, 1, 0), rigid="fixed")
    ball = world.add("ball", shape="sphere", size=0.2, position=(0, 1.2, 0), rigid=True)
    lab.step(0.9)
    assert older.position[1] < 46
    lab.step(2)
    assert ball.position[1] == pytest.approx(1.1, abs=0.01)


def test_a_large_floor_s_trees_are_built_once_for_each_size_and_outside_the_steps(lab, world, monkeypatch):
    in_a_step, tree = [], Shell.tree

    def noted(shell, build):
        if build not in shell._trees:
            in_a_step.append(any(each.name == Arena.advance.__name__ for each in traceback.extract_stack()))
        return tree(shell, build)

    monkeypatch.setattr(Shell, "tree", noted)
    corners = terrain(lambda x, z: 1 + 0 * x, 2, 101).reshape(-1, 3)
    assert len(corners) > 3 * MOST_IN_A_STEP
    land = Mesh(corners, np.arange(len(corners)).reshape(-1, 3))
    ball = world.add("ball", shape="sphere", size=0.2, position=(5, 1.11, 0), rigid=True)
    ring = world.add("ring", shape="torus", position=(10, 1.3, 0), soft=True)
    floors = [world.add_model(f"land{x}", land, position=(x, 0, 0), rigid="fixed") for x in (5, 10, 15)]
    lab.step(1)
    assert ball.position[1] == pytest.approx(1.1, abs=0.01) and ring.position[1] > 1
    floors[0].size = 0.5
    lab.step(1.5)
    assert ball.position[1] == pytest.approx(0.6, abs=0.01)
    assert in_a_step == [False] * 4


def test_a_launch_from_before_it_was_a_body_is_forgotten(lab, world):
    body = drifting(lab, shape="sphere")
    body.rigid = True
    lab.step(0.3)
    assert velocity(lab, body) == (0, 0, 0)


def test_a_joint_keeps_its_zero_and_a_cloth_its_folds_when_their_settings_change(lab, world):
    joint = {"kind": "slide", "axis": "y", "limits": (-0.5, 0)}
    lift = world.add("lift", shape="box", size=0.2, position=(3, 2, 0), rigid={"joint": joint})
    cloth = world.add("cloth", shape="plane", position=(0, 2, 0), soft={"pins": "left", "damping": 8})
    lab.step(3)
    lift.rigid, cloth.soft = {"joint": joint | {"damping": 1}}, {"pins": "left", "friction": 1}
    lab.step(0.1)
    assert skins(lab)["cloth"].vertices["position"][:, 1].min() < -0.8
    lab.step(1)
    assert lift.position[1] == pytest.approx(1.5, abs=0.02)


def test_one_that_was_scaled_out_of_bounds_comes_back_with_its_parents_scale(lab, world):
    parent = world.add("parent")
    body = drifting(lab, shape="torus", soft=True, parent=parent)
    parent.scale = 0.001
    lab.step(0.2)
    assert "body: a soft body is from" in lab.faults[0]
    parent.scale = 1
    lab.step(0.2)
    assert not lab.faults and lab.run(body.movement()).mass > 0


@pytest.mark.parametrize("rate", [0.5, 4, 30])
def test_bodies_keep_to_world_time_at_any_rate(lab, world, rate):
    body = drifting(lab, shape="sphere", rigid=True)
    world.resume(rate)
    lab.step(0.1)
    before = lab.run(body.movement())
    lab.step(0.5)
    assert lab.run(body.movement()).position[0] - before.position[0] == pytest.approx(rate / 2, rel=0.1)


def test_limbs_keep_their_velocity_while_a_height_is_learnt(lab, world):
    world.add("ball", shape="sphere", position=(5, 1, 0), rigid=True)
    world.participant().embody()
    lab.step(0.2)
    driver = lab._services["participant"]._sensors.hosts["main-gear"].driver
    scenery, builds, still = lab._services["physics"]._arena.roster.scenery, set(), 0
    for frame in range(300):
        driver.set(head=Transform(position=(frame / 500, 1.8 + 0.01 * math.sin(frame / 20), 0)))
        lab.step()
        builds.add(scenery.colliders["id"][0])
        still += np.array_equal(scenery.colliders["before"], scenery.colliders["after"])
    assert len(builds) > 20 and still < 5


@pytest.mark.parametrize(
    ("look", "most", "message"),
    [
        ({"shape": "sphere", "rigid": True}, 512, "at most 512 rigid bodies that move"),
        ({"shape": "box", "rigid": {"joint": {}}}, 100, "at most 100 joints"),
        ({"shape": "plane", "soft": {"resolution": 2}}, 256, "at most 256 soft bodies"),
        ({"shape": "plane", "soft": {"resolution": 128}}, 4, "at most 65,536 masses"),
    ],
)
def test_one_too_many_is_refused_at_the_edit(lab, world, look, most, message):
    world.pause()
    group = world.add_group("many", [(2 * number, 1, 0) for number in range(most)], look=look)
    lab.step(0.1)
    with pytest.raises(Refusal, match=message):
        world.add("more", **look)
        lab.step(0.1)
    group.member(0).delete()
    more = world.add("more", **look)
    assert lab.run(more.movement()).mass > 0 and not lab.faults


def test_a_body_whose_joint_has_lost_its_other_side_can_be_changed_saved_and_loaded(lab, world):
    post = world.add("post", shape="box", position=(0, 3, 0), rigid="fixed")
    sign = world.add("sign", shape="box", size=0.3, position=(0, 2, 0), rigid={"joint": {"to": post}})
    lab.step(0.2)
    post.delete()
    sign.size = 0.4
    lab.step(0.2)
    saved = describe(lab._services["world"]._scene)
    lab.run(world._session.connected().bus.ask(subjects.EDIT, Edit(list(changes_for(saved)))))
    lab.step(2)
    assert lab["sign"].position[1] == pytest.approx(0.2, abs=0.01) and "falls free" in lab.faults[0]


@either
def test_a_body_that_is_placed_as_it_is_let_go_goes_there(lab, world, kind):
    world.set_nature(gravity=(0, 0, 0), air=0)
    body = world.add("body", size=0.4, position=(0, 1.2, -1), grab=True, **kind)
    body.on("release")(lambda: body.set(position=(3, 2, 1)))
    lab.move_wand((0.17, 1.2, -0.5))
    lab.step(0.2)
    lab.press()
    lab.step(0.2)
    assert body.holder == "main"
    lab.release()
    lab.step(0.3)
    assert body.position == pytest.approx((3, 2, 1), abs=0.05)
