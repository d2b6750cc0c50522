"""Fixtures as a world's author meets them, on the real services and a virtual clock."""

import asyncio

import pytest
from pytest import approx

from cyclorama import Refusal, World
from cyclorama.testing import Simulation
from cyclorama_core.scene import save_file
from cyclorama_effects.duty import Duty
from cyclorama_proto.control import Show

SITE = {
    "lamp": {"type": "rgb"},
    "house": {"type": "dimmer", "safe": 0.5},
    "smoke": {"type": "smoke", "max_on": 2, "rest": 5},
    "vest": {"type": "vest"},
}


@pytest.fixture
def lab():
    with Simulation(World(), frame_rate=20, fixtures=SITE) as lab:
        yield lab


def fixtures(lab, *names):
    return [lab.world.fixture(name) for name in names]


def level(lab, name):
    return max(lab.levels(name).values())


def restart(lab, kind, after=0.0):
    lab._tasks[kind].cancel()
    lab.step(after + 0.2)
    lab._tasks[kind] = lab._loop.create_task(lab._serve(kind))
    lab.step(1.5)


def test_a_fade_goes_from_where_each_channel_is_and_gives_way(lab):
    (lamp,) = fixtures(lab, "lamp")
    lamp.set(color="blue")
    lamp.fade(2, color="red")
    lab.step(0.5)
    assert lab.levels("lamp") == approx({"red": 0.25, "green": 0, "blue": 0.75}, abs=0.01)
    lab.run(lamp.fade(1, {0: 0}, dimmer=0.5))
    assert lab.levels("lamp") == approx({"red": 0, "green": 0, "blue": 0.125}, abs=0.01)


def test_a_fixture_that_the_site_lacks_is_simulated(lab):
    lab.world.fixture("spot", "rgbw").set(color=(1, 0.5, 0), dimmer=0.5)
    lab.world.fixture("fan").set(speed=0.3)
    assert lab.levels("spot") == {"red": 0.5, "green": 0.25, "blue": 0, "white": 0}
    assert lab.levels("fan") == {"speed": 0.3} and lab.faults == []


def test_mistakes_are_named(lab):
    typed, (lamp,) = lab.world.fixture("spot", "rgb"), fixtures(lab, "lamp")
    for levels, cause in [
        ({"dimmer": 255}, "divide by 255"),
        ({"gren": 1}, "did you mean 'green'"),
        ({3: 1}, "numbers are 0 to 2"),
        ({"color": "purpel"}, "did you mean 'purple'"),
        ({"red": float("nan")}, "finite"),
    ]:
        with pytest.raises(Refusal, match=cause):
            typed.set(levels)
    lamp.set(pan=1, red=1)
    assert level(lab, "lamp") == 1 and "fixture lamp has no channel 'pan'" in lab.faults[0]


def test_a_bound_lamp_agrees_with_the_motors_of_the_one_on_the_wall(lab):
    (lamp,), bulb = fixtures(lab, "lamp"), lab.world.add("bulb", color="black", lamps=0.0)
    lamp.bind("color", bulb.source("color"))
    bulb.tween(2, color="red", ease="linear")
    lab.step(1)
    assert 0.3 < lab.levels("lamp")["red"] == approx(bulb.color[0], abs=0.01)
    lab.step(2)
    lamp.bind("dimmer", bulb.source("lamps"))
    bulb.attach("flash", lamps=1, interval=1, decay=0.5)
    seen = [(lab.step(0.1), level(lab, "lamp"), bulb.lamps)[1:] for _ in range(20)]
    assert all(real == approx(drawn, abs=0.01) for real, drawn in seen)
    assert min(seen)[0] == 0 and max(seen)[0] > 0.6


def test_a_channel_has_one_writer(lab):
    (vest,) = fixtures(lab, "vest")
    vest.bind(2, "main.wand.trigger")
    lab.step(0.2)
    lab.press()
    lab.step(0.1)
    assert lab.levels("vest")["buzzer2"] == 1
    vest.set(buzzer2=0)
    with pytest.raises(Refusal, match="buzzer2 is written by main.wand.trigger"):
        lab.step()
    vest.unbind(2)
    assert level(lab, "vest") == 0


def test_a_cue_script_is_started_by_its_cue_loops_and_stops(lab):
    (lamp,) = fixtures(lab, "lamp")
    steps = [lamp.step(0.5, red=0, fade=1), lamp.step(0, red=1)]
    script = lab.world.add_cue_script("storm", steps, loop=True, length=2, on="thunder")
    lab.step(1)
    assert level(lab, "lamp") == 0 and not script.is_running
    lab.world.cue("thunder")
    seen = [(lab.step(wait), level(lab, "lamp"))[1] for wait in (0.2, 0.8, 0.8, 0.4, 20.8)]
    assert seen == approx([1, 0.5, 0, 1, 0.5], abs=0.02) and script.is_running
    restart(lab, "world")
    lab.step_until(lambda: level(lab, "lamp") == 0, 3)
    lab.step_until(lambda: level(lab, "lamp") == 1, 3)
    lab.world.cue("storm.stop")
    lab.step(5)
    assert level(lab, "lamp") == 1 and not script.is_running and lab.faults == []


def test_a_crash_does_not_play_a_finished_cue_script_again(lab, monkeypatch):
    async def nothing(*_, **__):
        """As after `kill -9`, the scene comes back from the log alone."""

    monkeypatch.setattr("cyclorama_world.authority.Authority.checkpoint", nothing)
    (lamp,) = fixtures(lab, "lamp")
    lab.run(lab.world.add_cue_script("storm", [lamp.step(0, red=1), lamp.step(0.2, red=0.5)]).start())
    lamp.set(red=0.25)
    lab.step(0.2)
    restart(lab, "world")
    lab.step(4)
    assert level(lab, "lamp") == 0.25


def test_a_cue_script_can_be_awaited_and_leaves_bound_channels_alone(lab):
    (lamp,) = fixtures(lab, "lamp")
    lamp.bind("green", lab.world.add_dataset("mood", calm=0.25)["calm"])
    script = lab.world.add_cue_script("dawn", [lamp.step(1, color="white", fade=2)])
    began = lab.world.time
    lab.run(script.start())
    assert lab.world.time - began == approx(3, abs=0.1)
    assert lab.levels("lamp") == {"red": 1, "green": 0.25, "blue": 1}


def test_a_saved_world_brings_back_its_lights_and_scripts_but_no_smoke(lab):
    lamp, smoke = fixtures(lab, "lamp", "smoke")
    lamp.set(red=1)
    smoke.set(smoke=1)
    lab.world.add_cue_script("dawn", [lamp.step(1, blue=1)]).start()
    lab.step(0.2)
    session = lab.world._session
    session.scene.seconds = lab.world.time
    saved, _ = save_file.unpack(save_file.pack(save_file.describe(session.scene), {}))
    smoke.set(smoke=0)
    lamp.set(red=0)
    lab.step(0.2)
    session.change(*save_file.changes_for(saved))
    lab.step(1)
    assert lab.levels("lamp") == {"red": 1, "green": 0, "blue": 1}
    assert lab["fixture.smoke"]["levels"]["smoke"][0] == 1 and level(lab, "smoke") == 0


@pytest.mark.parametrize("cause", ["blackout", "world", "effects"])
def test_lights_come_back_but_smoke_and_the_vest_wait_to_be_set_again(lab, cause):
    names = ("lamp", "house", "smoke", "vest")
    for fixture in fixtures(lab, *names):
        fixture.set({0: 1})
    assert [level(lab, name) for name in names] == [1, 1, 1, 1]
    if cause == "blackout":
        lab._services["effects"].lab.take_show(Show(blackout=True))
        lab.world.fixture("vest").set({1: 1})
        assert [level(lab, name) for name in names] == [0, 0.5, 0, 0]
        lab._services["effects"].lab.take_show(Show())
    else:
        restart(lab, cause)
    assert [level(lab, name) for name in names] == [1, 1, 0, 0]
    lab.world.fixture("vest").fade(1, {0: 0, 3: 1})
    lab.step(0.5)
    assert list(lab.levels("vest").values())[:4] == approx([0, 0, 0, 0.5], abs=0.02)


def test_smoke_stops_rests_and_does_not_start_again_by_itself(lab):
    (smoke,) = fixtures(lab, "smoke")
    smoke.set(smoke=1)
    lab.world.pause()
    assert lab.step_until(lambda: not level(lab, "smoke")) == approx(2, abs=0.05)
    smoke.set(smoke=1)
    assert not any(lab.run(asyncio.sleep(0.5)) or level(lab, "smoke") for _ in range(14))
    smoke.set(smoke=1)
    assert level(lab, "smoke") == 1


@pytest.mark.parametrize("period", [2, 7, 50, 399])
def test_no_toggling_gets_more_smoke_than_its_limit_between_rests(period):
    duty, used, off_for = Duty(2, 5), 0, 0
    for tick in range(5000):
        is_on = duty.allows(tick % period < period - 1, 1000 + tick / 100)
        used, off_for = (used + 1, 0) if is_on else (used if off_for < 499 else 0, off_for + 1)
        assert used <= 201
