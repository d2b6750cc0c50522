"""Each driver against its emulator, on a real pseudo-terminal or socket."""

import asyncio
import os
import sys

import pytest
from pydantic import ValidationError

from cyclorama_core.clock import NS, SiteClock
from cyclorama_proto.errors import SetupError
from cyclorama_tracker import tcp
from cyclorama_tracker.glove.emulator import CLOSED
from cyclorama_tracker.serial_line import driver as serial_driver
from cyclorama_tracker.serial_line import port as serial_port
from tests.support.devices import assert_pose, device, emulating
from tests.support.lab import free_port

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")
TRACKERS = ["fastrak", "isotrak", "liberty", "patriot", "flock", "motionstar", "logitech"]
PRECISION = 2e-3
FIRST_BUTTON = (True, False, False, False, False, False)


@pytest.fixture(autouse=True)
def no_waiting_for_hardware(monkeypatch):
    async def pause(port, seconds):
        await asyncio.sleep(0)
        port.check()

    monkeypatch.setattr(serial_port.SerialPort, "pause", pause)
    monkeypatch.setattr(serial_driver, "RETRY_S", 0.01)
    monkeypatch.setattr(tcp, "RETRY_S", 0.01)


async def assert_follows(rig, emulator, seconds):
    moment = emulator.step(seconds)
    for part, sensor in emulator.wears.items():
        pose = getattr(moment, part)
        await rig.until(
            lambda: rig[sensor].position == pytest.approx(pose[:3], abs=PRECISION),  # noqa: B023
            lambda: emulator.step(seconds),
        )
        assert_pose(rig[sensor], pose, PRECISION)


async def trouble(rig, words, doing=lambda: None):
    await rig.until(lambda: words in (rig.driver.trouble or ""), doing)
    assert rig.status()["state"] == "disconnected"


@pytest.mark.parametrize("driver", TRACKERS)
async def test_a_tracker_is_started_and_followed_through_loss_and_garbage(driver):
    async with emulating(driver, loss=0.2, garbage=0.3) as emulator:
        with device(driver, **emulator.device_settings()) as rig:
            for seconds in range(1, 20):
                await assert_follows(rig, emulator, seconds)
            assert rig.status()["state"] == "receiving"


@pytest.mark.parametrize("driver", ["fastrak", "isotrak", "liberty", "flock", "logitech"])
async def test_a_wands_button_is_its_trigger(driver):
    async with emulating(driver) as emulator:
        with device(driver, **emulator.device_settings()) as rig:
            emulator.performer.buttons = FIRST_BUTTON
            await rig.until(lambda: rig.events, emulator.step)
            assert rig[emulator.wears.get("wand", "receiver")].buttons["trigger"]
            assert rig.events == [(0, True)]


@pytest.mark.parametrize(
    ("driver", "options", "last"),
    [
        ("liberty", {"bodies": 16}, "station16"),
        ("flock", {"bodies": 13, "extended": True}, "bird14"),
        ("motionstar", {"bodies": 119}, "bird120"),
    ],
)
async def test_every_sensor_of_a_full_system_is_found(driver, options, last):
    async with emulating(driver, **options) as emulator:
        with device(driver, **emulator.device_settings()) as rig:
            moment = await rig.follow(emulator, last)
            assert_pose(rig[last], moment.bodies[-1], PRECISION)
            assert len(rig.status()["sensors"]) == options["bodies"]


@pytest.mark.parametrize("driver", ["fastrak", "patriot", "flock", "motionstar"])
async def test_the_wrong_hemisphere_mirrors_positions_through_the_transmitter(driver):
    async with emulating(driver) as emulator:
        settings = emulator.device_settings()
        with device(driver, hemisphere="Lower", **settings) as rig:
            moment = await rig.follow(emulator, head := emulator.wears["head"])
            mirrored = [
                2 * at - x for at, x in zip(settings["transform"]["position"], moment.head, strict=False)
            ]
            assert rig[head].position == pytest.approx(mirrored, abs=PRECISION)


async def test_a_bird_that_stands_alone_is_read_without_the_bus():
    async with emulating("flock") as emulator:
        del emulator.birds[2]
        with device("flock", **emulator.device_settings()) as rig:
            moment = await rig.follow(emulator, "bird1")
            assert_pose(rig["bird1"], moment.head, PRECISION)


async def test_a_gap_in_a_flocks_addresses_is_named():
    async with emulating("flock", bodies=3) as emulator:
        del emulator.birds[2]
        with device("flock", **emulator.device_settings()) as rig:
            await trouble(rig, "unit 2 does not run")


async def test_a_failed_self_test_names_the_part():
    async with emulating("logitech") as emulator:
        emulator.self_test = b"\x9f\x3f"
        with device("logitech", **emulator.device_settings()) as rig:
            await trouble(rig, "self-test failed for the receiver")


@pytest.mark.parametrize("polled", [False, True])
async def test_a_device_may_be_plugged_in_late_unplugged_and_plugged_in_again(polled, tmp_path, monkeypatch):
    monkeypatch.setattr(serial_port, "POLLED", polled)
    async with emulating("patriot", link=tmp_path / "tty") as emulator:
        settings = emulator.device_settings()
    with device("patriot", **settings) as rig:
        await trouble(rig, "there is no such port")
        for seconds in 1, 5:
            async with emulating("patriot", link=tmp_path / "tty") as emulator:
                await assert_follows(rig, emulator, seconds)
                assert rig.driver.trouble is None
            await trouble(rig, "there is no such port")


@pytest.mark.parametrize("polled", [False, True])
async def test_data_wakes_the_driver_between_frames(polled, monkeypatch):
    monkeypatch.setattr(serial_port, "POLLED", polled)
    async with emulating("5dt", wireless=True) as emulator:
        with device("5dt", **emulator.device_settings()) as rig:
            await rig.until(lambda: rig.bank.samples, emulator.step)
            rig.bank.on_sample = (sampled := asyncio.Event()).set
            emulator.step()
            await asyncio.wait_for(sampled.wait(), 20)


async def test_a_tracker_that_is_switched_off_and_on_is_set_up_again():
    async with emulating("fastrak") as emulator:
        with device("fastrak", **emulator.device_settings()) as rig:
            rig.driver.patience_s = 0.2
            await assert_follows(rig, emulator, 1)
            emulator.power_on()
            await trouble(rig, "nothing readable came", emulator.step)
            await assert_follows(rig, emulator, 5)


async def test_a_tracker_left_streaming_is_taken_over_and_stopped_at_the_end():
    async with emulating("fastrak") as emulator:
        emulator.streaming = True
        with device("fastrak", **emulator.device_settings()) as rig:
            await assert_follows(rig, emulator, 1)
        await rig.until(lambda: not emulator.streaming)


async def test_a_motionstar_that_goes_away_is_set_up_again():
    async with emulating("motionstar", port=free_port()) as emulator:
        settings = emulator.device_settings()
    with device("motionstar", **settings) as rig:
        for seconds in 1, 5:
            await trouble(rig, "cannot connect")
            async with emulating("motionstar", port=settings["port"]) as emulator:
                await assert_follows(rig, emulator, seconds)


async def test_what_is_wrong_with_a_port_is_said(tmp_path, monkeypatch):
    monkeypatch.setattr(serial_port, "_REPLY_S", 0.05)
    (tmp_path / "notes").write_text("kept")
    with device("fastrak", port=str(tmp_path / "notes")) as rig:
        await trouble(rig, "it is not a serial port")
    assert (tmp_path / "notes").read_text() == "kept"
    async with emulating("button-box") as emulator:
        with device("fastrak", port=emulator.path) as rig:
            await trouble(rig, "no answer; check its power")
        with device("button-box", port=emulator.path) as first:
            await first.until(lambda: not first.driver.trouble)
            with device("button-box", port=emulator.path) as second:
                await trouble(second, "another program has it open")


async def test_a_device_that_stops_reading_does_not_hold_up_the_loop():
    own_end, hosts_end = os.openpty()
    with os.fdopen(own_end), os.fdopen(hosts_end), device("button-box", port=os.ttyname(hosts_end)) as rig:
        await rig.until(lambda: not rig.driver.trouble)
        await trouble(
            rig, "it takes no commands", lambda: rig.driver.port and rig.driver.port.send(bytes(9999))
        )


async def test_samples_are_dated_from_their_first_byte_and_stay_in_order():
    now, stamps = [10 * NS], []
    async with emulating("5dt") as emulator:
        with device("5dt", clock=SiteClock(lambda: now[0]), **emulator.device_settings()) as rig:
            await rig.until(lambda: rig.bank.samples, emulator.step)
            rig.bank.on_sample = lambda: stamps.append(rig.bank.last_heard())
            now[0] += NS
            record = emulator.records(emulator.moment)[0]
            rig.driver.receive(record * 2)
            assert stamps == pytest.approx([now[0] - count * 10 * NS / 19200 for count in (18, 9)], abs=100)
            rig.driver.receive(record * 20)
            assert stamps == sorted(stamps)
            assert stamps[-1] <= now[0]


@pytest.mark.parametrize("wireless", [False, True])
async def test_a_gloves_fingers_run_from_open_to_closed(wireless):
    async with emulating("5dt", wireless=wireless) as emulator:
        with device("5dt", **emulator.device_settings()) as rig:
            for seconds, bend in (0, 0), (1.5708, 0.5), (3.1416, 1):
                wanted = pytest.approx([bend] * 5, abs=0.01)
                await rig.until(lambda: rig["glove"].axes[:5] == wanted, lambda: emulator.step(seconds))  # noqa: B023
            assert rig.status()["raw"] == list(CLOSED)


def test_a_finger_with_no_range_is_refused():
    with pytest.raises(ValidationError, match="both 9 for the index"):
        device("5dt", port="COM3", open=[0, 9, 0, 0, 0], closed=[9] * 5).__enter__()


async def test_a_spaceball_at_rest_is_still_heard_and_one_that_restarts_is_set_up_again():
    async with emulating("spaceball") as emulator:
        with device("spaceball", **emulator.device_settings()) as rig:
            emulator.performer.buttons, emulator.performer.axes = FIRST_BUTTON, (0.5, -1.0)
            await rig.until(lambda: rig.events and any(rig["ball"].axes), emulator.step)
            assert rig["ball"].axes == [0.5, -1, 0, 0.25, 0, -0.125]
            heard = rig.bank.samples
            await rig.until(lambda: rig.bank.samples > heard + 1)
            assert rig.events == [(0, True)]
            emulator.obey(b"@RESET\r")
            await trouble(rig, "it restarted")
            await rig.until(lambda: any(rig["ball"].axes), emulator.step)


async def test_a_box_that_speaks_only_of_changes_keeps_its_state_and_loses_no_press():
    async with emulating("button-box") as emulator:
        with device("button-box", buttons=["start", "Fire"], port=emulator.path) as rig:
            await rig.until(lambda: not rig.driver.trouble)
            emulator.reply(b"Hello\r\nstart 1\nstart 0\nFIRE down, a1 0.5\n")
            await rig.until(lambda: rig["box"].axes)
            heard = rig.bank.samples
            await rig.until(lambda: rig.bank.samples > heard + 1)
            assert rig.events == [(0, True), (0, False), (1, True)]
            assert (rig["box"].buttons, rig["box"].axes) == ({"start": False, "Fire": True}, [0, 0.5])
            assert rig.status()["not_understood"] == "hello"


async def test_a_box_that_repeats_itself_can_be_given_a_timeout():
    async with emulating("button-box", garbage=0.5) as emulator:
        with device("button-box", timeout=0.2, port=emulator.path) as rig:
            emulator.performer.axes = (0.25, -1.0)
            await rig.until(lambda: rig["box"].axes == [0.25, -1], emulator.step)
            await trouble(rig, "nothing readable came for 0.2 s")


async def test_an_emulator_refuses_what_its_device_cannot_do_and_replaces_no_file(tmp_path):
    with pytest.raises(SetupError, match="has 2 stations"):
        emulating("patriot", bodies=3)
    (tmp_path / "notes").write_text("kept")
    with pytest.raises(SetupError, match="cannot make the link"):
        await emulating("patriot", link=tmp_path / "notes").__aenter__()
    assert (tmp_path / "notes").read_text() == "kept"


async def test_an_emulator_replaces_the_link_of_one_that_was_killed(tmp_path):
    async with emulating("patriot") as other:
        (link := tmp_path / "tty").symlink_to(other.path)
        async with emulating("patriot", link=link):
            assert str(link.readlink()) != other.path


async def test_a_fastrak_fresh_from_the_factory_answers_in_47_characters():
    async with emulating("fastrak") as emulator:
        assert [len(record) for record in emulator.records(emulator.moment)] == [47, 47]
        assert len(emulator.status_record) == 55
