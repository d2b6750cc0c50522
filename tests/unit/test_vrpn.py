import math
import struct
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama_core.clock import NS
from cyclorama_tracker.emulation.streams import serve_tcp
from cyclorama_tracker.states import SensorStates
from cyclorama_tracker.vrpn.parser import Parser
from cyclorama_tracker.vrpn.wire import NotVrpn
from tests.support.axes import ASKEW, assert_same_pose
from tests.support.devices import Rig, assert_pose, device, emulating
from tests.support.lab import free_port
from tests.support.vrpn import ANALOG, COOKIE, PING, PONG, POSE, STATES, Speaker, packed, understood

STANDING = (0.5, 1.7, -0.25, 0.0, 0.6, 0.0, 0.8)
SENSORS = {"head": "T", "wand": {"tracker": "T", "sensor": 1, "buttons": "W", "analog": "W"}}
MS = NS // 1000


class Fed(Rig, Speaker):
    """A parser and its bank, without a connection."""

    def __init__(self, sensors=SENSORS, greeting=COOKIE):
        Rig.__init__(self, "vrpn", sensors=sensors)
        Speaker.__init__(self)
        self.parser = Parser(list(self.bank.kind.settings.parts().values()), SensorStates(self.bank))
        self.feed(greeting)

    def feed(self, data, arrival=NS):
        self.parser.feed(data, arrival)


def conversation():
    server = Speaker()
    return (
        COOKIE
        + server.pose("T", 0, STANDING)
        + server.say("T", "vrpn_Tracker Velocity", bytes(72))
        + server.pose("Caf\xe9", 0, (9, 9, 9, 0, 0, 0, 1))
        + server.buttons("W", 0, 1, 0)
        + server.say("W", "vrpn_Dial update", bytes(12))
        + server.pose("T", 7, (9, 9, 9, 0, 0, 0, 1))
        + server.analog("W", 0.25, -1)
        + server.button("W", 0, 1)
        + server.button("W", 0, 0)
        + server.pose("T", 1, (1, 2, 3, 0, 0, 0, 1))
    )


@settings(max_examples=50)
@given(st.lists(st.integers(0, len(conversation())), max_size=8))
def test_a_stream_means_the_same_however_it_is_cut(cuts):
    rig, stream, cuts = Fed(greeting=b""), conversation(), sorted(cuts)
    for start, end in zip([0, *cuts], [*cuts, None], strict=True):
        rig.feed(stream[start:end])
    assert_pose(rig["head"], STANDING)
    assert (rig["wand"].position, rig["wand"].axes) == ((1, 2, 3), [0.25, -1])
    assert rig.events == [(1, True), (0, True), (0, False)]
    assert rig.parser.garbled == 0


@settings(max_examples=50)
@given(st.integers(0, len(conversation())), st.integers(0, 40), st.binary(max_size=100))
def test_damage_is_survived_and_the_next_connection_is_read(start, length, filler):
    rig, stream = Fed(greeting=b""), conversation()
    with suppress(NotVrpn):
        rig.feed(stream[:start] + filler + stream[start + length :])
    assert np.isfinite(rig.bank.readings).all()
    rig.parser.start_again()
    rig.feed(stream)
    assert_pose(rig["head"], STANDING)


_IDS = st.integers(35, 41) | st.integers(-5, 1) | st.integers(-(2**31), 2**31 - 1)


@settings(max_examples=50)
@given(st.lists(st.tuples(_IDS, _IDS, st.binary(max_size=70) | st.binary(min_size=64, max_size=64))))
def test_whole_messages_with_any_ids_and_contents_are_survived(messages):
    rig = Fed(greeting=conversation())
    with suppress(NotVrpn):
        rig.feed(b"".join(packed(*each) for each in messages))
    assert np.isfinite(rig.bank.readings).all()


@pytest.mark.parametrize(
    ("kind", "payload"),
    [
        (POSE, bytes(60)),
        (STATES, struct.pack(">ii", 500, 1)),
        (ANALOG, struct.pack(">dd", math.nan, 1)),
        (ANALOG, b""),
    ],
)
def test_a_message_of_the_wrong_size_is_counted_and_passed_over(kind, payload):
    rig = Fed()
    rig.feed(rig.say("W", kind, payload) + rig.pose("T", 0, STANDING))
    assert rig.parser.garbled == 1 and rig.bank.heard() == ["head"]


@pytest.mark.parametrize("lost", [(0,) * 7, (math.nan, *STANDING[1:])])
def test_a_lost_body_holds_its_pose_while_the_others_go_on(lost):
    rig = Fed()
    rig.feed(rig.pose("T", 0, STANDING))
    rig.feed(rig.pose("T", 0, lost) + rig.pose("T", 1, STANDING))
    assert (rig["head"].tracked, rig["head"].position, rig["wand"].tracked) == (False, STANDING[:3], True)
    rig.feed(rig.pose("T", 0, STANDING))
    assert rig["head"].tracked


def test_a_wand_whose_poses_stop_is_lost_although_its_stick_goes_on():
    rig = Fed()
    rig.feed(rig.pose("T", 1, STANDING))
    rig.feed(rig.analog("W", 0.5), 2 * NS)
    assert (rig["wand"].tracked, rig["wand"].axes) == (False, [0.5])


def test_one_device_can_be_shared_out_among_sensors():
    second = {"buttons": "D", "first_button": 8, "analog": "D", "first_channel": 2}
    rig = Fed({"first": {"analog": "D"}, "second": second})
    rig.feed(rig.analog("D", *range(12)) + rig.button("D", 1, 1) + rig.button("D", 9, 1))
    assert (rig["first"].axes, rig["second"].axes) == (list(range(8)), list(range(2, 10)))
    assert rig["second"].buttons == {"trigger": False, "button1": True}


def timestamps(pieces):
    """Each piece is an arrival in milliseconds, and the server's times of the poses in it."""
    rig, found = Fed(), []
    rig.bank.watchers.append(lambda: found.append((rig["head"].timestamp - NS) / MS))
    for arrival, sent in pieces:
        rig.feed(b"".join(rig.pose("T", 0, STANDING, 100 + each / 1000) for each in sent), NS + arrival * MS)
    return found


def test_poses_that_arrive_together_keep_their_spacing():
    assert timestamps([(0, [0]), (30, [10, 20, 30]), (44, [40])]) == [0, 10, 20, 30, 40]


def test_a_server_whose_clock_is_ahead_and_then_stepped_back_gives_no_leap():
    assert timestamps([(0, [2000]), (10, [2010]), (20, [20]), (30, [30]), (40, [90])]) == [0, 10, 20, 30, 40]


def test_a_server_whose_clock_barely_runs_is_not_believed_for_long():
    arrivals = range(0, 3000, 10)
    found = timestamps([(each, [each / 1000]) for each in arrivals])
    assert all(0 <= arrival - each <= 250 for arrival, each in zip(arrivals, found, strict=True))


@pytest.mark.parametrize(
    ("posed", "sent", "arrival", "expected"),
    [
        (1, 14, 30, 14),
        (0, 14, 30, 14),  # by the head's poses, as for a box on the same server
        (None, 14, 30, 30),
        (1, 40, 30, 30),  # in the future
        (1, -5000, 30, 30),  # on another clock
        (1, 4990, 5000, 5000),  # the offset may have drifted since the last pose
    ],
)
def test_a_press_that_is_read_late_has_its_own_time_while_poses_tell_the_servers_clock(
    posed, sent, arrival, expected
):
    rig, times = Fed(), []
    rig.bank.on_button = lambda event: times.append((event.timestamp - NS) / MS)
    for each in () if posed is None else (0, 10):
        rig.feed(rig.pose("T", posed, STANDING, 100 + each / 1000), NS + each * MS)
    rig.feed(rig.button("W", 0, 1, 100 + sent / 1000), NS + arrival * MS)
    assert times == [pytest.approx(expected, abs=0.01)]


@pytest.mark.parametrize("driver", ["vrpn", "vicon", "motion-analysis", "intersense"])
async def test_each_emulator_is_read_with_its_controls(driver):
    async with emulating(driver, bodies=5, clock_error=2) as emulator:
        with device(driver, **emulator.device_settings()) as rig:
            emulator.performer.buttons, emulator.performer.axes = (False, True), (0.5, -1)
            moment = await rig.follow(emulator, "prop2")
            for name, pose in zip(rig.bank.heard(), moment.bodies, strict=True):
                assert_pose(rig[name], pose)
            assert (rig["wand"].axes, rig.events) == ([0.5, -1], [(1, True)])
            assert rig["head"].timestamp <= rig.clock.now()
            assert (rig.status()["state"], rig.status()["warnings"]) == ("receiving", [])


async def test_loss_and_garbage_do_not_break_the_stream():
    async with emulating("vrpn", loss=0.3, garbage=0.5) as emulator:
        with device("vrpn", **emulator.device_settings()) as rig:
            await rig.until(lambda: rig.status()["garbled"] > 20, emulator.step)
            assert rig["head"].tracked and emulator.server.departed == 0


@asynccontextmanager
async def reading(greeting, driver="vrpn", **settings):
    """A driver whose server says this and no more. Its `heard` is what the server was sent."""
    heard = bytearray()

    async def converse(reader, writer):
        writer.write(greeting)
        while data := await reader.read(4096):
            heard.extend(data)

    async with AsyncExitStack() as stack:
        port = await serve_tcp(stack, "127.0.0.1", 0, converse)
        with device(driver, port=port, **settings) as rig:
            rig.heard = heard
            yield rig


def hurry(rig):
    before = rig.clock.local
    rig.clock.local = lambda: before() + NS // 4


@pytest.mark.parametrize(
    ("driver", "settings", "per_metre", "axes"),
    [
        ("vrpn", {}, 1, "right up back"),
        ("vrpn", {"up": "z", "units": "MM"}, 1000, "right forward up"),
        ("vicon", {}, 1, "right forward up"),
        ("intersense", {}, 1, "forward right down"),
    ],
)
async def test_axes_and_units(driver, settings, per_metre, axes):
    greeting = COOKIE + Speaker().pose("T", 0, (per_metre, 2 * per_metre, 3 * per_metre, *ASKEW))
    async with reading(greeting, driver, sensors={"head": "T"}, **settings) as rig:
        await rig.until(rig.bank.heard)
        assert_same_pose(rig["head"].position + rig["head"].rotation, (1, 2, 3, *ASKEW), axes)


@pytest.mark.parametrize(
    ("greeting", "why"),
    [
        (b"HTTP/1.1 400 Bad Request\r\n\r\n", "it does not speak VRPN"),
        (COOKIE.replace(b"07.38", b"06.04"), "it speaks VRPN '06.04'"),
        (COOKIE + b"\xff" * 24, "a message of 4294967295 bytes"),
        (b"", "it does not answer"),
    ],
)
async def test_a_server_that_makes_no_sense_is_named_as_such(greeting, why):
    async with reading(greeting) as rig:
        await rig.until(lambda: why in (rig.status()["trouble"] or ""), lambda: hurry(rig))
        assert rig.status()["state"] == "disconnected"


async def test_a_misspelt_device_gets_a_hint_and_is_never_named_to_the_server():
    server = Speaker()
    greeting = COOKIE + server.pose("Tracker0", 0, STANDING) + server.buttons("Wand0", 0)
    async with reading(greeting, sensors={"wand": {"tracker": "Traker0", "buttons": "Wand0"}}) as rig:
        await rig.until(lambda: understood(rig.heard), lambda: hurry(rig))
        (warning,) = rig.status()["warnings"]
        assert warning.endswith("has no device 'Traker0'; did you mean 'Tracker0'?")
        assert understood(rig.heard) == [("Wand0", PING, b"")] and b"Traker0" not in rig.heard


async def test_a_server_that_stops_answering_is_dropped_and_its_buttons_are_let_go():
    server = Speaker()
    async with reading(COOKIE + server.button("W", 0, 1) + server.say("W", PONG), sensors=SENSORS) as rig:
        await rig.until(lambda: rig.events)
        await rig.until(lambda: rig.status()["trouble"], lambda: hurry(rig))
        assert "it does not answer" in rig.status()["trouble"] and rig.events == [(0, True), (0, False)]


async def test_a_held_button_outlasts_a_silent_server():
    async with reading(COOKIE + Speaker().button("W", 0, 1), sensors=SENSORS) as rig:
        await rig.until(lambda: rig.events)
        later = rig.clock.now() + 20 * NS
        await rig.until(
            lambda: rig.bank.expire(rig.clock.now()) or rig.clock.now() > later, lambda: hurry(rig)
        )
        assert rig.events == [(0, True)] and rig.status()["state"] == "receiving"


async def test_a_server_that_goes_away_is_shown_so_and_is_read_again_when_it_is_back():
    async with AsyncExitStack() as stack:
        async with emulating("vrpn", port=free_port()) as emulator:
            rig = stack.enter_context(device("vrpn", **emulator.device_settings()))
            emulator.performer.buttons = (True,)
            await rig.follow(emulator, "head")
        await rig.until(lambda: "connection refused" in (rig.status()["trouble"] or ""))
        assert rig.status()["state"] == "disconnected" and rig.events == [(0, True), (0, False)]
        async with emulating("vrpn", port=emulator.port) as emulator:
            moment = await rig.follow(emulator, "head", 2.0)
            assert_pose(rig["head"], moment.head)
            assert rig.status()["state"] == "receiving"


@pytest.mark.parametrize(
    ("driver", "settings", "message"),
    [
        ("vrpn", {"tracker": "Tracker0@lab"}, "give only the name 'Tracker0' here, and put 'lab' in `host`"),
        ("vrpn", {"host": "lab:3884"}, "host is only a name or an IPv4 address"),
        ("vrpn", {"tracker": "T", "sensors": SENSORS}, "remove `tracker`"),
        ("vrpn", {"sensors": {"a": "T", "b": "T"}}, "a and b are both sensor 0 of T"),
        ("vrpn", {"sensors": {"a": {"sensor": 1}}}, "name the server's device"),
        ("vicon", {}, "name the objects to read"),
    ],
)
def test_mistaken_settings_say_what_to_do(driver, settings, message):
    with pytest.raises(ValueError, match=message):
        Rig(driver, **settings)


async def test_a_wand_stays_lost_while_its_server_is_away():
    with device("vrpn", port=free_port(), sensors=SENSORS) as rig:
        server = Speaker()
        rig.driver.take(COOKIE + server.pose("T", 1, STANDING) + server.buttons("W", 1))
        await rig.until(lambda: "cannot connect" in (rig.driver.trouble or ""))
        assert rig.events == [(0, True), (0, False)]
        rig.bank.expire(rig.clock.now() + NS)
        rounds, rig.driver.trouble = rig.bank.pace.rounds, None
        await rig.until(lambda: rig.driver.trouble)  # the next try
        assert not rig["wand"].tracked and rig.bank.pace.rounds == rounds


def test_controls_that_are_only_held_add_nothing_to_the_rate():
    rig = Rig("vrpn", sensors=SENSORS)
    server, states = Speaker(), SensorStates(rig.bank)
    Parser(list(rig.bank.kind.settings.parts().values()), states).feed(COOKIE + server.buttons("W", 1), NS)
    rounds = rig.bank.pace.rounds
    for second in range(2, 6):
        states.hold_controls(second * NS)
        rig.bank.expire(second * NS)
    assert rig["wand"].buttons["trigger"] and rig.bank.pace.rounds == rounds
