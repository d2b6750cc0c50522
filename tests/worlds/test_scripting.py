import asyncio

import pytest

from cyclorama import Refusal, World
from cyclorama.testing import Simulation
from cyclorama_core.scene.replica import Replica


def test_a_batch_with_one_bad_change_applies_none_and_spares_other_changes(lab, world):
    a = world.add("a")
    b = world.add("b", parent=a)
    lab.step()
    b.color = "red"
    with world.batch():
        a.color = "blue"
        a.parent = b
    b.size = 2
    with pytest.raises(Refusal, match="cycle"):
        lab.step()
    assert (a.color, b.color, b.size) == ("white", "red", 2)


def test_a_batch_that_raises_applies_nothing(lab, world):
    a = world.add("a")
    with pytest.raises(Refusal, match="above zero"), world.batch():
        a.color = "blue"
        assert a.color == "blue"
        a.size = -1
    lab.step()
    assert a.color == "white"


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda ball: ball.attach("pendulm"), "did you mean 'pendulum'"),
        (lambda ball: ball.attach("pendulum", perod=1), "did you mean 'period'"),
        (lambda ball: ball.attach("linear"), "velocity: is missing"),
        (lambda ball: ball.attach("wave").tune(period=-1), "period: input should be greater than 0"),
        (lambda ball: ball.tween(1), "give at least one of position"),
        (lambda ball: ball.set(visible="yes"), "visible: input should be a valid boolean"),
        (lambda ball: ball.set(grab="lines"), "grab.mode: input should be"),
        (lambda ball: ball.set(image="absent.png"), "absent.png: No such file"),
        (lambda ball: ball.bind("colour", "x"), "did you mean 'color'"),
        (lambda ball: ball._world.entity("bal").set(color="red"), "did you mean 'ball'"),
    ],
)
def test_mistakes_raise_at_their_line(lab, world, mistake, message):
    ball = world.add("ball")
    lab.step()
    with pytest.raises(Refusal, match=message):
        mistake(ball)


def test_timers_and_async_handlers(lab, world):
    log, start = [], world.time
    repeating = world.every(1)(lambda: log.append("tick"))

    @world.after(2.5)
    async def stop():
        repeating.cancel()
        await world.sleep(60)
        log.append(world.time)

    lab.step(100)
    assert log == ["tick", "tick", pytest.approx(start + 62.5, abs=0.01)]


def test_a_timeline_gives_its_cues_in_order_and_can_start_late_or_stop(lab, world):
    show, log, start = world.timeline(), [], world.time
    show.cue(3, "finale")
    show.at(1)(lambda: log.append("lights"))
    world.on_cue("finale")(lambda cue: log.append(cue.name))
    lab.run(show.play())
    assert world.time == pytest.approx(start + 3, abs=0.02)
    show.play(start=2)
    lab.run(world.next_cue("finale"))
    show.play()
    lab.step(2)
    show.stop()
    lab.step(5)
    assert log == ["lights", "finale", "finale", "lights"]


def test_changes_are_heard_whoever_makes_them(lab, world):
    lamp, copy, heard = world.add("lamp"), world.add("copy"), []
    copy.on_change("color")(heard.append)
    copy.bind("color", lamp.source("color"))
    for color in ("red", "red", "blue"):
        lab.step(0.1)
        lamp.color = color
    lab.step(0.1)
    assert heard == ["red", "blue"]


def test_an_error_in_a_handler_fails_the_test():
    world = World()
    world.after(1)(lambda: 1 / 0)
    with Simulation(world) as lab, pytest.raises(ZeroDivisionError):
        lab.step(2)


def test_the_gallery_lights_its_lamps_at_night():
    with Simulation("gallery") as lab:
        lab.click("night")
        lab.step_until(lambda: lab["spot"].light and lab["sky"]["sky"]["daylight"] < 0.1)
        lab.click("night")
        lab.step_until(lambda: lab["spot"].light is None and lab["lantern"].light is None)
        assert not lab.faults


def test_the_workshop_does_what_its_slides_say():
    with Simulation("workshop", frame_rate=30) as lab:
        lab.world.participant().place()
        lab.step(1)
        slide, block, lid = lab["slides"].image, lab["block"], lab["lid"]
        lab.point_at(block)
        lab.press()
        lab.move_wand((1.5, 1.2, -0.1))
        lab.step(0.2)
        lab.release()
        lab.step(6)
        assert block.position[1] < 0.3 and block.position[2] > -1.3, "it has slid down the ramp"
        lab.click("tidy")
        lab.click("slides")
        lab.step(1.5)
        assert block.position == pytest.approx((-0.75, 1, -1.8)) and lab["slides"].image != slide

        lab.move_wand(lid.position)
        lab.press()
        lab.move_wand((0.7, 1.25, -1.95))
        lab.release()
        lab.step(0.5)
        assert lid.parent is lab["pot"]

        lab.move_wand((2.5, 1.2, -1))  # clear of the ramp, which one could also teleport on to
        lab.click((2.5, 0, -2.4), button=2)
        lab.step(1.5)
        assert lab["door"].position[0] == pytest.approx(3.55)
        lab.move_wand((0, 1, 0))
        lab.push_stick(forward=1)
        lab.step(3)
        assert lab["main.head"].world_position[2] < -5 and lab.faults == []


def test_packets_wait_for_a_participant_that_has_no_scene_yet(lab, world, monkeypatch):
    world.add("brush", position=(1, 2, 3))
    lab._tasks["participant"].cancel()
    lab.step(0.1)
    monkeypatch.setattr(Replica, "follow", late(Replica.follow))
    lab._tasks["participant"] = lab._loop.create_task(lab._serve("participant"))
    packet = lab.run(anext(world.packets("brush.world_pose")))
    assert packet["brush.world_pose"].position == (1, 2, 3)


def late(method):
    async def delayed(*arguments):
        await asyncio.sleep(1)
        await method(*arguments)

    return delayed
