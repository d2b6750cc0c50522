import json
import math

import numpy as np
import pytest

from cyclorama import Avatar, Mesh, Motion, Person, Posture, Refusal, World, rotation
from cyclorama.testing import Simulation


def joints(lab, body):
    return {joint: np.array(place) for joint, place in lab.run(body.joints()).items()}


def bowing(seconds):
    return Posture({"spine": {"pitch": -30 * seconds}}, {"hips": (seconds, 0.9, 0)})


def test_an_actor_walks_to_a_place_on_feet_that_do_not_slide(lab, world):
    actor = world.add_body("actor", position=(0, 0, -1), height=1.6)
    lab.step(0.5)
    assert joints(lab, actor)["left_eye"][1] == pytest.approx(1.6 * 0.94, abs=0.03)
    actor.walk_to((4, 0, -1))
    toes = []
    while actor.position[0] < 3.99:
        lab.step()
        now = joints(lab, actor)
        toes.append([now["left_toes"], now["right_toes"]])
        assert len(toes) < 600
    slowest = np.linalg.norm(np.diff(toes, axis=0), axis=2).min(axis=1)
    assert np.median(slowest) < 0.003 and np.array(toes)[..., 1].max() > 0.05
    lab.step(1.5)
    assert joints(lab, actor)["left_toes"][0] > joints(lab, actor)["left_foot"][0] + 0.08 and not lab.faults


def test_walking_can_be_awaited_again_and_again(lab, world):
    actor, post = world.add_body("actor"), world.add("post", position=(-2, 5, 1))
    for place, end in (((1, 0, 0), (1, 0, 0)), (post, (-2, 0, 1)), (post, (-2, 0, 1))):
        lab.run(actor.walk_to(place))
        assert actor.position == pytest.approx(end, abs=1e-3)


def test_facing_its_own_place_turns_nobody(lab, world):
    actor = world.add_body("actor", rotation=rotation(yaw=90))
    lab.run(actor.face(actor))
    assert actor.rotation == pytest.approx(rotation(yaw=90))


def test_a_turn_after_a_walk_does_not_set_that_walk_off_again(lab, world):
    actor = world.add_body("actor")
    lab.run(actor.walk_to((2, 0, 0)))
    lab.run(actor.face((2, 0, -1)))
    lab.step(0.5)
    assert actor.position == pytest.approx((2, 0, 0))


def test_a_relaxed_thumb_lies_beside_the_fingers(lab, world):
    actor = world.add_body("actor")
    lab.step(0.5)
    now = joints(lab, actor)
    for side in ("left", "right"):
        assert abs(now[f"{side}_thumb_distal"] - now[f"{side}_index_proximal"])[2] < 0.025


def test_an_actor_reaches_for_what_moves_and_carries_it(lab, world):
    actor = world.add_body("actor", position=(2, 0, 0), rotation=rotation(yaw=90))
    cup = world.add("cup", position=(1.6, 1.2, -0.2))
    actor.reach(cup)
    actor.grasp()
    for place in ((1.6, 1.2, -0.2), (1.7, 1.7, 0)):
        cup.position = place
        lab.step(1)
        assert math.dist(joints(lab, actor)["right_hand"], place) < 0.11
    cup.position = (-1e6, 1, 0)
    lab.step(1)
    now = joints(lab, actor)
    assert math.dist(now["right_hand"], now["right_upper_arm"]) > 0.53

    actor.carry(cup)
    lab.step(2)
    assert cup.world_position == pytest.approx(joints(lab, actor)["right_hand"], abs=0.01)
    assert cup.world_position[1] < 1


def test_a_body_does_without_a_target_that_is_deleted_and_says_so(lab, world):
    actor, cup = world.add_body("actor"), world.add("cup", position=(0.2, 1.6, -0.4))
    actor.reach(cup)
    lab.step(1)
    cup.delete()
    lab.step(1)
    assert joints(lab, actor)["right_hand"][1] < 1 and "body actor: right_hand" in lab.faults[0]
    world.add("other")
    world.add("cup", position=(0.2, 1.6, -0.4))
    lab.step(1)
    assert joints(lab, actor)["right_hand"][1] > 1.4 and not lab.faults


def test_emotion_and_crouching_change_the_posture_but_not_the_feet(lab, world):
    actor = world.add_body("actor")
    lab.step(1)
    before = joints(lab, actor)
    actor.emotion = "tired"
    lab.step(2)
    tired = joints(lab, actor)
    actor.crouch = 1
    lab.step(2)
    assert tired["left_eye"][1] < before["left_eye"][1] - 0.02 and joints(lab, actor)["hips"][1] < 0.6
    assert tired["left_toes"] == pytest.approx(before["left_toes"], abs=0.002)


def test_a_participants_body_follows_head_and_wand_wherever_the_room_is(lab, world):
    visitor = world.participant()
    body = visitor.embody()
    visitor.place((10, 2, 0), rotation(yaw=90))
    lab.move_head((0.5, 1.7, 0))
    lab.move_wand((0.7, 1.2, -0.35))
    lab.step(2)
    now = joints(lab, body)
    assert (now["left_eye"] + now["right_eye"]) / 2 == pytest.approx(visitor.head.world_position, abs=0.02)
    assert math.dist(now["right_hand"], visitor.wand.world_position) < 0.11
    assert now["left_toes"][1] == pytest.approx(2.02, abs=0.02)
    lab.press()
    lab.step(0.5)
    reach = [math.dist(each["right_index_distal"], each["right_hand"]) for each in (now, joints(lab, body))]
    assert reach[1] < reach[0] - 0.02


def test_short_and_tall_players_can_be_given_one_height(lab, world):
    for name, eyes in (("main", 1.2), ("guest", 1.85)):
        lab.move_head((0, eyes, 0), by=name)
        body = world.participant(name).embody(height=1.7)
        lab.step(0.5)
        lab.run(body.measure())
        lab.step(1)
        assert body.measures["height"] == pytest.approx(eyes / 0.94, rel=0.03)
        assert world.participant(name).head.world_position[1] == pytest.approx(1.6, abs=0.03)
        assert joints(lab, body)["left_eye"][1] == pytest.approx(1.6, abs=0.03)


def test_one_body_can_copy_another_at_another_height(lab, world):
    actor = world.add_body("actor")
    child = world.add_body("child", skeleton="actor.posture", height=1.0)
    actor.crouch = 1
    lab.step(2)
    assert joints(lab, child)["hips"] == pytest.approx(joints(lab, actor)["hips"] / 1.75, abs=0.01)


def test_a_motion_plays_by_world_time(lab, world):
    actor = world.add_body("actor")
    actor.perform(Motion(bowing, 2), loop=False, speed=0.5)
    lab.step(2)
    assert joints(lab, actor)["hips"][0] == pytest.approx(1, abs=0.05)
    actor.playback = {"speed": 0, "loop": False}
    lab.step(2)
    assert joints(lab, actor)["hips"][0] == pytest.approx(1, abs=0.06)
    actor.perform(Motion(bowing, 1.5), loop=False)
    lab.step(0.6)
    assert joints(lab, actor)["hips"][0] == pytest.approx(0.6, abs=0.06)
    lab.step(2)
    assert joints(lab, actor)["hips"][0] == pytest.approx(1.5, abs=0.01)
    actor.follow(None)
    lab.step(1)
    assert joints(lab, actor)["hips"][0] == pytest.approx(0, abs=0.05) and not lab.faults


def test_postures_that_are_sent_now_and_then_are_shown_smoothly(lab, world):
    actor, places = world.add_body("actor"), []
    for frame in range(240):
        if frame % 6 == 0:
            actor.pose(bowing(frame / 240))
        lab.step()
        places.append(joints(lab, actor)["hips"][0])
    assert np.diff(places[120:]) == pytest.approx(1 / 240, rel=0.15)


def test_a_posture_that_is_declared_holds():
    world = World()
    statue = world.add_body("statue")
    statue.pose(Posture(places={"left_hand": (-0.3, 1.8, -0.1), "right_foot": (0.1, 0.4, -0.2)}))
    with Simulation(world) as lab:
        for seconds in (0.8, 10):
            lab.step(seconds)
            now = joints(lab, statue)
            assert now["left_hand"] == pytest.approx((-0.3, 1.8, -0.1), abs=0.005)
            assert now["right_foot"] == pytest.approx((0.1, 0.4, -0.2), abs=0.005)


def test_avatars_and_fits_are_taken(lab, world, tmp_path):
    saved = {"format": 1, "bones": {"Head": {"pre": {"scale": 2}}}, "measures": {"height": 1.2}}
    (tmp_path / "fit.json").write_text(json.dumps(saved), "utf-16")
    actor = world.add_body("actor", Person(shirt="red"), fit=tmp_path / "fit.json")
    lab.step(0.5)
    first = actor.avatar
    actor.avatar = Avatar({"head": Mesh(np.eye(3) + Avatar.joint("head"))})
    lab.step(0.5)
    assert actor.avatar != first and actor.fit == {"bones": {"head": {"pre": {"scale": 2}}}}
    assert joints(lab, actor)["head"][1] < 1.15


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (
            lambda w: w.add_body("a", skeleton="main-gear.skeleton0"),
            "body: skeleton: main-gear has no sensor",
        ),
        (lambda w: w.add_body("a", skeleton="main.head"), "is a pose, but a skeleton or a body is needed"),
        (lambda w: w.add_body("a", height=175), "is in metres"),
        (lambda w: w.add_body("a", emotion="tierd"), "tired"),
        (lambda w: w.add_body("a", Mesh(np.eye(3))), "hips"),
        (lambda w: w.add_body("a", fit={"bones": {"left_elbow": {}}}), "there is no joint 'left_elbow'"),
        (lambda w: w.add_body("a", fit="absent.json"), "absent.json: No such file"),
        (lambda w: w.add_body("a").perform("absent.bvh"), "absent.bvh: No such file"),
        (lambda w: w.add_body("a"), "nobody to measure"),
        (lambda w: Posture(places={"head": (0, 1, 0)}), "'head' cannot be placed"),
    ],
)
def test_mistakes_are_named(lab, world, mistake, message):
    with pytest.raises(Refusal, match=message):
        mistake(world)
        lab.step(0.2)
        lab.run(world.body("a").measure())


def test_a_world_takes_options(monkeypatch):
    monkeypatch.setenv("CYCLORAMA_OPTIONS", "Speed=2.5 'title=a b' loud=yes cuont=3")
    world = World()
    asked = [world.option("speed", 1.0), world.option("title", None), world.option("loud", False)]
    assert asked == [2.5, "a b", True] and world.option("count", 7) == 7 and not world.file_option("file")
    with pytest.raises(Refusal, match="--set title: .*number"):
        world.option("title", 1.0)
    with pytest.raises(Refusal, match="did you mean 'count'"):
        world.run()
