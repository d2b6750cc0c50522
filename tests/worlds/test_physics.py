import asyncio
import math

import numpy as np
import pytest

from cyclorama import Mesh, Refusal, rotation
from cyclorama_proto.values import Transform

KINDS = [{"shape": "sphere", "rigid": True}, {"shape": "torus", "soft": True}]
either = pytest.mark.parametrize("kind", KINDS, ids=["rigid", "soft"])


def shown(lab, entity):
    """Where the participant has it."""
    pipeline = lab._services["participant"]._pipeline
    return pipeline.world_poses[pipeline.scene.find(entity.name).slot, :3].copy()


def skins(lab):
    return lab._services["participant"]._pipeline.streams.shown


def swing(lab, position, buttons=None):
    """Move the wand for one frame."""
    lab._services["participant"]._sensors.hosts["main-gear"].driver.set(
        wand=Transform(position=position), buttons=buttons
    )
    lab.step()


def hits_of(entity):
    heard = []
    entity.on("hit")(lambda signal: heard.append(signal.value))
    return heard


@either
def test_a_body_falls_lands_with_a_hit_and_rests(lab, world, kind):
    world.set_nature(air=0)
    body = world.add("body", size=0.4, position=(1, 5, 0), **kind)
    hits = hits_of(body)
    lab.step(0.3)
    before = lab.run(body.movement())
    lab.step(0.5)
    after = lab.run(body.movement())
    assert (after.velocity[1] - before.velocity[1]) / (after.time - before.time) == pytest.approx(
        -9.81, rel=0.02
    )
    lab.step_until(lambda: lab.run(body.movement()).resting, timeout=20)
    assert 0.03 < body.position[1] < 0.21 and shown(lab, body) == pytest.approx(body.position, abs=1e-4)
    assert hits[0]["other"] is None and hits[0]["speed"] == pytest.approx(
        math.sqrt(2 * 9.81 * 4.85), rel=0.05
    )
    assert hits[0]["impulse"] > 0 and not lab.faults


@either
def test_it_is_shown_in_the_frame_that_it_was_stepped_for(lab, world, kind):
    world.set_nature(gravity=(0, 0, 0), air=0)
    body = world.add("body", position=(0, 2, 0), **kind)
    body.launch((6, 0, 0))
    lab.step(0.3)
    places = []
    for _ in range(90):
        lab.step()
        places.append(shown(lab, body)[0])
    assert np.diff(places) == pytest.approx(0.1, abs=1e-3)


@either
def test_placing_stops_it_and_a_push_gives_it_momentum(lab, world, kind):
    world.set_nature(gravity=(0, 0, 0), air=0)
    turned = world.add("turned", position=(3, 1, 0), rotation=rotation(yaw=90), scale=2)
    body = world.add("body", parent=turned, size=0.3, **kind)
    body.launch((0, 1, 0))
    lab.step(1.1)
    assert body.world_position == pytest.approx((3, 2.05, 0), abs=0.08)
    body.position = (0, 1, 0)
    lab.step(0.5)
    assert body.world_position == pytest.approx((3, 3, 0), abs=1e-3)
    body.push((2 * lab.run(body.movement()).mass, 0, 0))
    lab.step(0.5)
    assert lab.run(body.movement()).velocity == pytest.approx((2, 0, 0), abs=0.02)


def test_pausing_the_world_holds_it(lab, world):
    ball = world.add("ball", shape="sphere", position=(0, 50, 0), rigid=True)
    lab.step(0.5)
    world.pause()
    lab.step(0.2)
    held = ball.position
    lab.step(2)
    assert ball.position == held
    world.resume()
    lab.step(0.2)
    assert held[1] - 2 < ball.position[1] < held[1] - 0.5


@either
def test_it_lies_on_a_fixed_model_until_that_goes(lab, world, kind):
    sheet = Mesh([(-2, 0, -2), (-2, 0, 2), (2, 0, 2), (2, 0, -2)], [(0, 1, 2), (0, 2, 3)])
    table = world.add_model("table", sheet, position=(0, 1, 0), rigid="fixed")
    body, told = world.add("body", size=0.4, position=(0.3, 1.5, 0.1), **kind), hits_of(table)
    lab.step(4)
    assert 1.02 < body.position[1] < 1.25 and told[0]["other"] == "body"
    table.delete()
    lab.step(3)
    assert body.position[1] < 0.3


@either
@pytest.mark.parametrize("mover", ["tween", "move", "wand"])
def test_a_moving_collider_passes_on_its_velocity_however_it_is_moved(lab, world, kind, mover):
    world.set_nature(gravity=(0, 0, 0), air=0)
    body = world.add("body", size=0.4, position=(0, 1, -1), **kind)
    lab.move_wand((-1, 1, -1))
    held = {"parent": world.participant().wand} if mover == "wand" else {"position": (-1, 1, -1)}
    bat = world.add("bat", shape="box", size=(0.1, 1, 1), rigid="fixed", **held)
    lab.step(0.3)
    if mover == "tween":
        lab.run(bat.tween(1, position=(1, 1, -1), ease="linear"))
    for tick in range(1, 21) if mover == "move" else ():
        bat.move((-1 + tick / 10, 1, -1))
        lab.step(0.05)
    for frame in range(1, 61) if mover == "wand" else ():
        swing(lab, (-1 + frame / 30, 1, -1))
    lab.step(0.3)
    assert 1.9 < lab.run(body.movement()).velocity[0] < 4.1


@either
def test_a_limb_strikes_it_but_a_glitch_launches_nothing(lab, world, kind):
    world.set_nature(gravity=(0, 0, 0))
    lab.move_wand((0.25, 1.0, -0.1))
    world.participant().embody()
    body = world.add("body", size=0.4, position=(0.05, 1.5, -0.68), **kind)
    hits = hits_of(body)
    lab.step(1)
    for place in ((0.05, 1.5, -0.5), (0.25, 1.0, -0.1)):
        lab.move_wand(place)
    lab.step(0.3)
    assert math.hypot(*lab.run(body.movement()).velocity) < 0.6

    actor = world.add_body("actor", position=(3, 0, 0))
    body.position = (3, 1.2, -1.5)
    hits.clear()
    lab.run(actor.walk_to((3, 0, -2.5)))
    assert hits[0]["other"] == "actor" and hits[0]["part"] and math.dist(body.position, (3, 1.2, -1.5)) > 0.5


@either
def test_it_is_thrown_with_the_hands_velocity(lab, world, kind):
    world.set_nature(gravity=(0, 0, 0), air=0)
    body = world.add("body", size=0.4, position=(0, 1.2, -1), grab=True, **kind)
    lab.move_wand((0.17, 1.2, -0.5))
    lab.step(0.2)
    lab.press()
    for frame in range(1, 31):
        swing(lab, (0.17 + frame * 0.05, 1.2, -0.5), buttons=[0] * (frame < 30))
    lab.step(0.3)
    assert lab.run(body.movement()).velocity == pytest.approx((3, 0, 0), abs=0.5)
    assert body.position[0] == pytest.approx(2.4, abs=0.25)


def test_a_glitch_just_before_letting_go_throws_nothing(lab, world):
    world.set_nature(gravity=(0, 0, 0), air=0)
    ball = world.add("ball", shape="sphere", size=0.4, position=(0, 1.2, -1), grab=True, rigid=True)
    lab.move_wand((0, 1.2, -0.5))
    lab.step(0.2)
    lab.press()
    lab.step(0.3)
    for buttons in ([0], [0], []):
        swing(lab, (1.7, 1.2, -0.5), buttons)
    lab.step(0.3)
    assert math.hypot(*lab.run(ball.movement()).velocity) < 0.1 and ball.position[0] > 1.6


def test_pins_follow_their_entity_and_the_skin_goes_with_the_attribute(lab, world):
    world.set_nature(wind=(6, 0, 2))
    flag = world.add("flag", shape="panel", size=(1, 0.6, 1), position=(0, 2, 0), soft={"pins": "left"})
    lab.run(flag.tween(1, position=(0, 3, 0)))
    lab.step(1)
    points = skins(lab)["flag"].vertices["position"]
    assert flag.position == (0, 3, 0) and np.abs(points[:, 2]).max() > 0.05
    assert np.linalg.norm(points - (-0.5, 0.5, 0), axis=1).min() < 1e-3
    flag.soft = False
    lab.step(0.3)
    assert not skins(lab)


def test_a_soft_body_and_a_rigid_one_exchange_momentum(lab, world):
    world.set_nature(gravity=(0, 0, 0), air=0)
    cushion = world.add("cushion", shape="sphere", size=0.6, position=(0, 2, 0), soft={"mass": 1})
    ball = world.add("ball", shape="sphere", size=0.3, position=(-1, 2, 0), rigid={"mass": 1})
    ball.launch((2, 0, 0))
    lab.step(1.5)
    speeds = [lab.run(each.movement()).velocity[0] for each in (ball, cushion)]
    assert sum(speeds) == pytest.approx(2, abs=0.05) and speeds[1] >= 0.95


def test_an_arm_follows_a_target_and_says_when_it_has_lost_its_shoulder(lab, world):
    target, above = world.add("target", position=(0, 2.3, -0.6)), None
    for number in range(2):
        joint = {"kind": "ball", "at": (0, 0.25, 0)} | ({"to": above} if above else {})
        reaching = {"follows": target, "tip": (0, -0.25, 0)} if above else {}
        above = world.add(
            f"bone {number}", shape="box", size=(0.06, 0.5, 0.06), position=(0, 1.75 - 0.5 * number, 0),
            rigid={"joint": joint, **reaching},
        )  # fmt: skip
    tip = world.add("tip", parent=above, position=(0, -0.25, 0))
    lab.step(4)
    assert tip.world_position == pytest.approx(target.position, abs=0.03)
    world.entity("bone 0").delete()
    lab.step(0.3)
    assert "bone 1: there is no rigid entity 'bone 0'" in lab.faults[0]
    lab.step(2)
    assert above.position[1] < 0.3


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"shape": "box", "rigid": {"mass": 0}}, "mass"),
        ({"shape": "box", "soft": {"mass": 0}}, "mass"),
        ({"rigid": True}, "it has neither"),
        ({"shape": "box", "rigid": True, "soft": True}, "both"),
        ({"shape": "box", "body": True, "rigid": True}, "having a `body`"),
        ({"shape": "person", "rigid": True}, "having a `body`"),
        ({"shape": "box", "rigid": {"joint": {"to": "nobody"}}}, "there is no entity 'nobody'"),
        ({"shape": "box", "rigid": {"joint": {"to": "main.wand"}}}, "which is not rigid"),
        ({"shape": "box", "rigid": {"joint": {"to": "thing"}}}, "close a loop"),
        ({"nature": {"wind": (300, 0, 0)}}, "over the limit of 100"),
        ({"nature": {"gravity": (0, -1e6, 0)}}, "over the limit of 1000"),
        ({"shape": "torus", "soft": {"stiffness": 1e9}}, "stiff"),
        ({"model": Mesh([(0, 0, 0), (1, 0, 0), (2, 0, 0)]), "soft": True}, "thing: "),
        ({"model": Mesh([(0, 0, 0), (1, 0, 0), (2, 0, 0)]), "rigid": True}, "thing: "),
    ],
)
def test_what_cannot_be_simulated_is_refused(lab, world, values, message):
    with pytest.raises(Refusal, match=message):
        world.add("thing", **values)
        lab.step(0.2)
    assert "thing" not in world._session.scene.by_name


def test_after_a_restart_bodies_go_on_as_they_were(lab, world):
    world.add("post", shape="box", size=(0.6, 1.6, 0.6), position=(0, 0.8, 0), rigid="fixed")
    cloth = world.add("cloth", shape="plane", size=1.6, position=(0, 1.7, 0), soft={"resolution": 14})
    ball = world.add("ball", shape="sphere", size=0.3, position=(2, 0.15, 0), rigid=True)
    ball.launch((2, 0, 0), (0, 0, -2 / 0.15))
    lab.step(6)
    before, draped = lab.run(ball.movement()), skins(lab)["cloth"].vertices["position"] + cloth.position

    async def restart():
        lab._tasks["physics"].cancel()
        lab._tasks["physics"] = asyncio.create_task(lab._serve("physics"))

    lab.run(restart())
    lab.step(0.5)
    after = lab.run(ball.movement())
    assert after.velocity == pytest.approx(before.velocity, abs=0.3) and before.velocity[0] > 0.5
    assert after.position[0] == pytest.approx(before.position[0] + 0.5 * before.velocity[0], abs=0.25)
    assert skins(lab)["cloth"].vertices["position"] + cloth.position == pytest.approx(draped, abs=0.03)
