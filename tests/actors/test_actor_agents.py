import math

import pytest

from cyclorama import Agent, Refusal, deeds


@pytest.fixture
def body(world):
    return world.add_body("ann", position=(0, 0, -3), rotation={"yaw": 180})


@pytest.fixture
def actor(body):
    return body.add_actor()


@pytest.fixture
def story(body):
    """What became of each skill, in order."""
    events = []
    for how in ("started", "done", "failed", "interrupted"):
        body.on(f"skill.{how}")(lambda signal, how=how: events.append(f"{signal.value} {how}"))
    return events


def test_a_receptor_reports_at_its_rate_and_only_beyond_its_epsilon(world, body, actor, start):
    dial = world.add("dial", value=0.9)
    actor.receptor("level", "attribute", of=dial, name="value", rate=0.5, epsilon=0.3)
    actor.sensor("high", "1 < abs(level) < 9")
    actor.skill("wake", deeds.attend("level", 20), gives="awake")
    actor.goal("alert", "awake", when="high", persistent=False)
    lab = start()
    dial.value = 1.1
    lab.step(2.2)
    assert not body["state"]["high"]
    dial.value = 1.25  # small steps add up
    assert 1.5 < lab.step_until(lambda: body["state"]["high"]) < 2
    dial.value = 0
    assert lab.step_until(lambda: not body["state"]["high"]) < 0.2
    body["state"] = {"rates": {"level": 0}}
    lab.step(0.1)
    dial.value = 5
    lab.step(3)
    assert not body["state"]["high"]


def test_sight_has_a_field_a_range_and_obstacles(world, body, actor, start):
    actor.receptor("seen", "in_sight", within=5, angle=90)
    actor.receptor("watchers", "watched")
    actor.sensor("sees", "'main.head' in seen")
    actor.sensor("is_watched", "len(watchers) > 0")
    lab = start()

    def from_(place, yaw=0):
        lab.move_head(place, {"yaw": yaw})
        lab.step(0.5)
        return body["state"]["sees"], body["state"]["is_watched"]

    assert from_((0, 1.6, 0)) == (True, True)
    assert from_((0, 1.6, 0), yaw=40) == (True, False)
    assert from_((0, 1.6, 3)) == (False, True)
    assert from_((3, 1.6, -3), yaw=90) == (False, True)
    world.add("screen", shape="box", size=(2, 3, 0.1), position=(0, 1.5, -1.5))
    assert from_((0, 1.6, 0)) == (False, False)


def test_skills_run_together_only_if_they_use_different_parts(body, actor, story, start):
    actor.skill("stroll", deeds.go_to((0, 0, 0)), gives="strolled")
    actor.skill("hum", deeds.say("La la"), gives="hummed")
    actor.skill("sing", deeds.say("Do re"), gives="sung")
    actor.goal("enjoy", ["strolled", "hummed", "sung"], persistent=False)
    lab = start()
    assert len(body["state"]["doing"]) == 2 and "stroll" in body["state"]["doing"]
    lab.step_until(lambda: body["state"]["reached"] == ["enjoy"])
    lab.step(0.1)
    assert [each.split()[1] for each in story if "stroll" not in each][-3:] == ["done", "started", "done"]
    body["state"] = {"sung": False}
    lab.step(0.5)
    assert body["state"]["doing"] == []


def test_a_more_pressing_goal_takes_the_legs_and_gives_them_back(body, actor, story, start):
    actor.receptor("alarm", "signal", name="bang", lasts=2)
    actor.skill("stroll", deeds.go_to((0, 0, 3)), gives="strolled")
    actor.skill("freeze", deeds.express("surprise"), deeds.wait(1), uses=["legs"], gives="startled")
    actor.goal("walk", "strolled")
    actor.goal("survive", "startled", when="alarm", priority=5)
    lab = start()
    lab.step(1)
    story.clear()
    body.send("bang")
    lab.step(0.2)
    stopped = body.position
    lab.step(0.6)
    assert (body.position, body.expression, body["state"]["goal"]) == (stopped, "surprise", "survive")
    lab.step_until(lambda: body["state"]["strolled"])
    lab.step(0.1)
    assert story == ["stroll interrupted", "freeze started", "freeze done", "stroll started", "stroll done"]
    assert math.dist(body.position, (0, 0, 3)) < 0.01 and body.expression == "neutral"


def test_it_says_why_it_is_stuck_and_tries_again(world, body, actor, start):
    door = world.add("door", state={"open": False})
    actor.receptor("ajar", "state", of=door, name="open")
    actor.sensor("passable", "ajar")
    actor.skill("enter", deeds.go_to("hall", distance=0), needs="passable", gives="inside", retry=1)
    actor.goal("shelter", "inside")
    lab = start()
    assert lab.run(actor.state())["why"] == (
        "shelter has no plan: 'inside' takes enter, which needs 'passable', and no skill gives 'passable'"
    )
    door["state"] = {"open": True}
    lab.step(0.5)
    assert body["state"]["why"].endswith("takes enter, which has failed: there is no entity 'hall'")
    world.add("hall", position=(1, 0, -3))
    lab.step_until(lambda: body["state"]["inside"], 5)
    assert (body["state"]["why"], lab.faults) == ("", [])


@pytest.mark.parametrize(
    ("skill", "why"),
    [
        ({"gives": "lit"}, "it did not bring about 'lit'"),
        ({"gives": "lit", "timeout": 0.1}, "it took over 0.1 s"),
    ],
)
def test_a_skill_fails(body, actor, start, skill, why):
    actor.sensor("lit", "False")
    actor.skill("strike", deeds.wait(0.3), **skill)
    actor.goal("see", "lit")
    start().step(1)
    assert body["state"]["why"].endswith(why)


def test_a_sensor_that_cannot_be_worked_out_is_false_and_named(body, actor, start):
    actor.receptor("level", "attribute", of="nothing", name="value")
    actor.sensor("high", "level > 1")
    lab = start()
    assert not body["state"]["high"] and body["state"]["why"].startswith("sensor high cannot be worked out")
    assert lab.faults == []


def test_goals_that_undo_each_other_leave_the_world_running(world, actor, start):
    actor.skill("raise", gives="up")
    actor.skill("lower", gives="not up")
    actor.goal("high", "up")
    actor.goal("low", "not up")
    lab = start()
    revision = world._session.scene.revision
    lab.step(1)
    assert world._session.scene.revision - revision <= 32


@pytest.mark.parametrize(
    ("declare", "why"),
    [
        (lambda a: a.sensor("near", "gapp < 2"), "sensor near: there is no receptor or sign 'gapp'.*gap"),
        (lambda a: a.sensor("near", "gap <"), "gap <"),
        (lambda a: a.sensor("near", "__import__('os')"), "__import__"),
        (lambda a: a.sensor("gap", "True"), "both a receptor and a sign"),
        (lambda a: a.sensor("plan", "True"), "part of every actor's state"),
        (lambda a: a.receptor("x", "smell"), "smell"),
        (lambda a: a.receptor("x", "attribute", name="colour"), "color"),
        (lambda a: a.receptor("x", "nearest", rate=1000), "30"),
        (lambda a: a.skill("s", deeds.go_to("@who"), gives="x"), "no receptor 'who'"),
        (lambda a: a.skill("s", deeds.say(""), gives="x"), "give a `text`"),
        (lambda a: a.skill("s", gives=["x", "not x"]), "both true and false"),
        (lambda a: a.skill("s", deeds.nod, gives="x"), "made of deeds"),
        (lambda a: a.goal("g", "rich"), "goal g: there is no sign 'rich'"),
        (
            lambda a: a.body.attach("actor", sensors={"x": {"is": "call", "function": "time"}}),
            "only calculate",
        ),
    ],
)
def test_a_mistake_is_refused_at_its_line(actor, declare, why):
    actor.receptor("gap", "distance", to="main.head")
    with pytest.raises(Refusal, match=why):
        declare(actor)


def test_it_heeds_a_storys_agent_and_signals_it(world, body, actor, start):
    class Gate(Agent):
        is_open: bool = False

        def knock(self):
            self.is_open = True

    gate = world.add_agent("gate", Gate)
    actor.receptor("ajar", "state", of=gate, name="is_open", default=False)
    actor.sensor("passable", "ajar")
    actor.skill("knock", deeds.send("knock", to=gate), deeds.wait(0.3), gives="passable")
    actor.skill("enter", deeds.go_to((0, 0, -2)), needs="passable", gives="inside")
    actor.goal("shelter", "inside")
    lab = start()
    lab.step_until(lambda: body["state"]["inside"], 5)
    assert (gate.is_open, body["state"]["why"], lab.faults) == (True, "", [])


def test_one_that_is_stopped_gives_its_body_back(body, actor, start):
    actor.skill("rant", deeds.point_at("main.head"), deeds.go_to((0, 0, 30)), gives="heard")
    actor.goal("complain", "heard")
    lab = start()
    lab.step(1)
    assert body["body"] == {"point_at": "main.head"}
    actor.stop()
    lab.step(0.2)
    stopped = body.position
    lab.step(1)
    assert (body["body"], body.position, body["state"]["doing"]) == ({}, stopped, [])
