"""The messages here are written by python-osc, which shares nothing with the drivers."""

import math
import socket
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder

from cyclorama_core.clock import NS
from cyclorama_proto.sensors import MAX_BUTTONS
from cyclorama_proto.skeleton import JOINTS
from cyclorama_tracker.osc.parser import COUNT, NUMBERS, ROUTE, Parser
from tests.support.axes import ASKEW, assert_same_pose
from tests.support.devices import Rig, assert_pose, device, emulating
from tests.support.lab import free_port

STANDING, STILL, HALF = (0.5, 1.75, -0.25, 0.0, 0.6, 0.0, 0.8), (0.0, 0.0, 0.0, 1.0), math.sqrt(0.5)
WAND = {"position": "/p", "rotation": "/r", "tracked": "/t", "buttons": ["/a", "/more"], "axes": "/xy"}
SENSORS = {"head": "/head", "wand": WAND, "prop": "/tracker prop"}
BONE, ROOT = "/VMC/Ext/Bone/Pos", "/VMC/Ext/Root/Pos"


def message(address, *arguments, types=None):
    builder = OscMessageBuilder(address)
    for argument, kind in zip(arguments, types or [None] * len(arguments), strict=True):
        builder.add_arg(argument, kind)
    return builder.build()


def bundle(*contents):
    builder = OscBundleBuilder(IMMEDIATELY)
    for each in contents:
        builder.add_content(each)
    return builder.build()


@contextmanager
def listening(driver, **settings):
    """Its `give` hands the driver a datagram as if it had just arrived, and returns whether it was sound."""
    with device(driver, port=free_port(socket.SOCK_DGRAM), interface="127.0.0.1", **settings) as rig:

        def give(content):
            data = content if isinstance(content, bytes) else content.dgram
            rig.driver.udp.buffer.data[: len(data)] = data
            return rig.driver.take(len(data), rig.clock.now(), ("127.0.0.1", 0))

        rig.give = give
        yield rig


_ARGUMENTS = st.one_of(
    st.tuples(st.floats(width=32, allow_nan=False), st.just("f")),
    st.tuples(st.floats(allow_nan=False), st.just("d")),
    st.tuples(st.integers(-(2**31), 2**31 - 1), st.just("i")),
    st.tuples(st.integers(-(2**63), 2**63 - 1), st.just("h")),
    st.tuples(st.text("aé ", max_size=9), st.just("s")),
    st.tuples(st.binary(min_size=1, max_size=9), st.just("b")),
    st.sampled_from([(True, "T"), (False, "F"), (None, "N"), ((1, 2, 3, 4), "m"), (255, "r")]),
)
_ADDRESSES = ["/a", "/ab", "/abc", "/abcd", "/abcd/efg", "/a a", "/ab é a"]
_PARSER = Parser(_ADDRESSES)


@settings(max_examples=50)
@given(
    st.lists(
        st.tuples(st.sampled_from(_ADDRESSES[:5] + ["/b"]), st.lists(_ARGUMENTS, max_size=40)), max_size=4
    )
)
def test_the_parser_agrees_with_another_implementation(sent):
    messages = [message(to, *(a for a, _ in given), types=[kind for _, kind in given]) for to, given in sent]
    data = np.frombuffer(
        bytearray(bundle(*messages[:1], bundle(*messages[1:3]), *messages[3:]).dgram), np.uint8
    )
    assert _PARSER.split(data, len(data)) == len(sent)
    for found, (address, arguments) in zip(_PARSER.messages, sent, strict=False):
        address += f" {arguments[0][0]}" if arguments and arguments[0][1] == "s" else ""
        assert found[ROUTE] == (_ADDRESSES.index(address) if address in _ADDRESSES else -1)
        numbers = [float(value) for value, kind in arguments if kind in "fdihTF"][:MAX_BUTTONS]
        assert found[NUMBERS:][: int(found[COUNT])].tolist() == numbers


GOOD = {
    "osc": (
        bundle(message("/head", *STANDING), message("/more", 1, True, 0.7), message("/xy", 0.5, b"12345")),
        {"sensors": SENSORS},
        "head",
    ),
    "vmc": (
        bundle(
            message("/VMC/Ext/OK", 1, 3, 0, 1),
            message(ROOT, "root", 0, 0, 0, *STILL),
            message("/VMC/Ext/Tra/Pos", "LHR-1", *STANDING),
            message(BONE, "Hips", 0.5, 1.75, 0.25, 0, -0.6, 0, 0.8),
        ),
        {},
        "skeleton0_hips",
    ),
}


@pytest.mark.parametrize("driver", GOOD)
async def test_random_damaged_and_cut_off_datagrams_are_survived(driver):
    good, settings, sensor = GOOD[driver]
    with listening(driver, **settings) as rig:

        @given(st.integers(0, good.size), st.integers(0, 8) | st.just(good.size), st.binary(max_size=60))
        def damage(start, length, filler):
            for data in (
                filler,
                good.dgram[:start],
                good.dgram[:start] + filler + good.dgram[start + length :],
            ):
                rig.give(data)
                assert np.isfinite(rig.bank.readings).all()
            assert rig.give(good)
            assert_pose(rig[sensor], STANDING)

        damage()
        assert not rig.give(good.dgram[:-1])


async def test_a_sensor_is_put_together_from_its_addresses():
    with listening("osc", sensors=SENSORS) as rig:
        for each in (("/p", 1, 2, 3), ("/r", *STANDING[3:]), ("/more", 0.0, 1.0), ("/xy", 0.5, -1.0)):
            rig.give(message(*each))
        assert_pose(rig["wand"], (1, 2, 3, *STANDING[3:]))
        assert (list(rig["wand"].buttons.values()), rig["wand"].axes) == ([False, False, True], [0.5, -1])
        rig.give(bundle(message("/t", False), message("/p", 0, 0, 0)))
        assert (rig["wand"].tracked, rig["wand"].position) == (False, (1, 2, 3))
        rig.give(bundle(message("/t", 1), message("/tracker", "prop", *STANDING)))
        assert rig["wand"].tracked and rig.bank.heard() == ["wand", "prop"]


async def test_a_press_and_its_release_in_one_bundle_are_both_seen():
    with listening("osc", sensors=SENSORS) as rig:
        rig.give(bundle(message("/a", 1), message("/a", 0)))
        assert rig.events == [(0, True), (0, False)]


async def test_controls_are_held_through_silence_and_then_let_go():
    with listening("osc", sensors=SENSORS, hold=5) as rig:
        rig.clock.local = lambda: NS
        rig.give(message("/a", 1))
        for tenths in range(60):
            assert rig["wand"].buttons["trigger"] == (tenths < 50)
            rig.clock.offset += NS // 10
            rig.driver.read()
            rig.bank.expire(rig.clock.now())


@pytest.mark.parametrize(
    ("settings", "per_metre", "axes"),
    [
        ({"up": "z", "units": "mm"}, 1000, "right forward up"),
        ({"left_handed": True}, 1, "right up forward"),
        ({"left_handed": True, "up": "z", "units": "cm"}, 100, "forward right up"),
    ],
)
async def test_axes_and_units(settings, per_metre, axes):
    with listening("osc", sensors=SENSORS, **settings) as rig:
        rig.give(message("/head", per_metre, 2 * per_metre, 3 * per_metre, *ASKEW))
        assert_same_pose(rig["head"].position + rig["head"].rotation, (1, 2, 3, *ASKEW), axes)


@pytest.mark.parametrize(
    ("sent", "named"),
    [(("/hed", *STANDING), "/hed"), (("/head", 1, 2), "/head"), (("/tracker", "x", 1), "/tracker x")],
)
async def test_a_message_that_fits_nothing_is_named_in_the_status(sent, named):
    with listening("osc", sensors=SENSORS) as rig:
        rig.give(message(*sent))
        status = rig.status()
        assert (status["state"], status["unused"]) == ("no data", named)
        assert str(status["port"]) in status["source"] and repr(named) in status["source"]


async def test_an_avatar_is_posed_from_its_root_through_the_bones_that_it_has():
    with listening("vmc") as rig:
        root = message(ROOT, "root", 1, 0, 2, 0, HALF, 0, HALF)  # in Unity, a turn to the right
        rig.give(bundle(root, message(BONE, "Hips", 0, 1, 0, *STILL), message("/VMC/Ext/Blend/Apply")))
        rig.give(message(BONE, "Head", 0, 0.5, 0.25, *STILL))
        rig.give(message(BONE, "LeftThumbProximal", -0.75, 0, 0, *STILL))
        assert rig.bank.heard() == ["skeleton0_hips", "skeleton0_head", "skeleton0_left_thumb_metacarpal"]
        assert_pose(rig["skeleton0_head"], (1.25, 1.5, -2, 0, -HALF, 0, HALF))
        assert rig["skeleton0_left_thumb_metacarpal"].position == pytest.approx((1, 1, -2.75))


async def test_a_frame_that_spans_datagrams_is_one_sample_and_a_later_frame_is_another():
    with listening("vmc") as rig:
        waiting, heights = [(0, "Head", 0.5), (1, "UpperChest", 1.0), (16, "Head", 0.75)], []

        def receive():
            if not waiting:
                return None
            milliseconds, bone, height = waiting.pop(0)
            data = message(BONE, bone, 0, height, 0, *STILL).dgram
            rig.driver.udp.buffer.data[: len(data)] = data
            return len(data), NS + milliseconds * NS // 1000, ("127.0.0.1", 0)

        rig.driver.udp.receive = receive
        rig.bank.watchers.append(lambda: heights.append(rig["skeleton0_head"].position[1]))
        rig.driver.read()
        assert heights == [1.5, 1.75]


async def test_a_bad_bone_spoils_no_other_and_a_sender_can_say_that_it_is_lost():
    with listening("vmc") as rig:
        head = message(BONE, "Head", 0, 0.5, 0, *STILL)
        rig.give(message(BONE, "Hips", 0, 1, 0, *STILL))
        rig.give(bundle(message(BONE, "Hips", math.nan, 1, 0, *STILL), head))
        assert not rig["skeleton0_hips"].tracked
        assert_pose(rig["skeleton0_head"], (0, 1.5, 0, *STILL))
        for tracking in (0, 1):
            rig.give(bundle(message("/VMC/Ext/OK", 1, 3, 0, tracking), head))
            assert rig["skeleton0_head"].tracked == tracking


async def test_devices_are_numbered_as_they_come_unless_their_serials_are_given():
    with listening("vmc", serials={"tracker0": "B"}) as rig:
        sent = [("Tra", "A"), ("Tra", "B"), ("Hmd", "Büro 1"), ("Con", "A"), ("Con", "")]
        poses = [
            message(f"/VMC/Ext/{kind}/Pos", name, x, 0, 0, *STILL) for x, (kind, name) in enumerate(sent)
        ]
        rig.give(bundle(*poses, message("/VMC/Ext/Tra/Pos/Local", "C", *STANDING)))
        found = {sensor: rig[sensor].position[0] for sensor in rig.bank.heard()}
        assert found == {"tracker1": 0, "tracker0": 1, "headset0": 2, "controller0": 3}
        assert rig.status()["serials"]["headset0"] == "Büro 1"


async def test_the_osc_emulator_is_read_despite_loss_and_garbage():
    async with emulating(
        "osc", port=free_port(socket.SOCK_DGRAM), bodies=40, loss=0.2, garbage=0.3
    ) as emulator:
        with device("osc", interface="127.0.0.1", **emulator.device_settings()) as rig:
            emulator.performer.buttons, emulator.performer.axes = (False, True), (0.5, -1)
            await rig.until(lambda: rig.events and rig.status()["garbled"], lambda: emulator.step(1.0))
            moment = await rig.follow(emulator, "prop37")
            assert_pose(rig["prop37"], moment.bodies[-1])
            assert (rig["wand"].axes, rig.events) == ([0.5, -1], [(1, True)])


async def test_the_vmc_emulator_gives_every_joint_and_device():
    async with emulating("vmc", port=free_port(socket.SOCK_DGRAM), bodies=3) as emulator:
        with device("vmc", interface="127.0.0.1", **emulator.device_settings()) as rig:
            moment = await rig.follow(emulator, "tracker0")
            for joint in JOINTS:
                assert_pose(rig[f"skeleton0_{joint}"], moment.skeleton[joint])
            for sensor, pose in zip(("headset0", "controller0", "tracker0"), moment.bodies, strict=True):
                assert_pose(rig[sensor], pose)


@pytest.mark.parametrize(
    ("driver", "settings", "why"),
    [
        ("osc", {}, "name the addresses to read"),
        ("osc", {"sensors": {"a": "head"}}, "start with / and use no wildcards"),
        ("osc", {"sensors": {"a": "/body/*"}}, "start with / and use no wildcards"),
        ("osc", {"sensors": {"a": "/x", "b": "/x"}}, "/x is given twice"),
        ("osc", {"sensors": {"a": {}}}, "sensors.a has no address"),
        ("vmc", {"serials": {"traker0": "A"}}, "did you mean 'tracker0'"),
    ],
)
def test_mistaken_settings_say_what_to_do(driver, settings, why):
    with pytest.raises(ValueError, match=why):
        Rig(driver, **settings)
