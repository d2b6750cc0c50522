import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama_core.clock import NS, SiteClock
from cyclorama_core.site_file import parse_site
from cyclorama_participant.sensors import SensorDatabase
from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import from_angles
from cyclorama_tracker.dtrack.parser import GARBLED, Parser
from cyclorama_tracker.dtrack.writer import Flystick, write_frame
from tests.support.pipeline import Offline
from tests.support.sites import cave
from tests.support.tracker import about, body, datagram, flystick, matrix_of

FULL = datagram(body(0, (0, 1.7, 0)), body(3, (1, 1, 1)), more=[flystick(buttons=5, stick=(0.5, -1))])


class Listener:
    """The parser and the sensor database, without the socket."""

    def __init__(self, settings=""):
        self.now = 10 * NS
        self.sensors = SensorDatabase(parse_site(cave(1, art=settings), None), SiteClock(lambda: self.now))
        self.bank, self.parser, self.events = self.sensors.banks["art"], Parser(), []
        self.bank.on_button = lambda event: self.events.append((event.button, event.pressed))

    def hear(self, data):
        self.now += NS // 100
        count = self.parser.parse(np.frombuffer(bytearray(data + b"9]"), np.uint8), len(data), self.now)
        if count != GARBLED:
            self.bank.absorb(self.parser.samples, count)
        return count != GARBLED

    def __getitem__(self, sensor):
        return self.sensors.view(f"art.{sensor}")


def test_the_matrix_is_read_column_by_column():
    art = Listener('up = "y"')
    matrix = about("x", 135.5743) @ about("y", 5.7618) @ about("z", -3.3069)
    art.hear(datagram(body(0, (0.1, -0.2, 1.5), matrix, z_up=False)))
    assert art["body0"].position == pytest.approx((0.1, -0.2, 1.5))
    assert art["body0"].rotation == pytest.approx((0.92368, 0.04567, 0.03562, 0.37876), abs=1e-5)


def test_with_z_up_the_devices_y_is_the_sites_minus_z():
    art = Listener()
    art.hear(b"6d 1 [0 1][100 200 1700 0 0 0][1 0 0 0 1 0 0 0 1]")
    assert art["body0"].position + art["body0"].rotation == pytest.approx((0.1, 1.7, -0.2, 0, 0, 0, 1))


@pytest.mark.parametrize("axis", "xyz")
@pytest.mark.parametrize("up", "yz")
@pytest.mark.parametrize("degrees", [90, 180])
def test_either_up_axis_gives_the_same_site_pose(axis, up, degrees):
    art = Listener(f'up = "{up}"')
    art.hear(datagram(body(0, (0.3, 1.6, -0.7), about(axis, degrees), z_up=up == "z")))
    assert art["body0"].position == pytest.approx((0.3, 1.6, -0.7))
    assert matrix_of(art["body0"].rotation) == pytest.approx(about(axis, degrees), abs=1e-5)


def test_pitch_passes_the_vertical_without_a_jump():
    art = Listener()
    for pitch in np.arange(80, 100.5, 0.5):
        matrix = about("x", pitch) @ about("z", 25)
        art.hear(datagram(body(0, (0, 1, 0), matrix)))
        assert matrix_of(art["body0"].rotation) == pytest.approx(matrix, abs=1e-5)


def test_the_transform_and_calibration_place_the_device():
    art = Listener("transform = {position = [1, 0, 0], rotation = {yaw = 90}}")
    art.hear(frame := datagram(body(0, (0, 1, -2))))
    assert art["body0"].position == pytest.approx((-1, 1, 0))
    art.bank.align("body0", (0, 1.5, 0, *from_angles(30)))
    art.hear(frame)
    assert art["body0"].position + art["body0"].rotation == pytest.approx((0, 1.5, 0, *from_angles(30)))
    with pytest.raises(Refusal, match="not tracked"):
        art.bank.align("body1", (0, 0, 0, 0, 0, 0, 1))


@pytest.mark.parametrize(
    "spelling",
    [
        FULL.replace(b"\r\n", b"\n"),
        FULL.replace(b"\r\n", b"\r"),
        FULL.rstrip() + b"\0",
        FULL.replace(b"][", b"] [").replace(b"[0 1", b"[ 0\t1"),
        FULL.replace(b"] [", b"][").replace(b"1700.000", b"+1.7E3"),
        FULL.replace(b" 0 0 0]", b" 0 0 0 7 7]"),
        b"6dcal 4\r\n6dcov 1 [0 1 2 3][1]\r\n6dfuture \xff\xfe [\r\n3d 1 [1 1][1 2 3]\r\n" + FULL,
    ],
)
def test_spellings_that_controllers_use(spelling):
    plain, other = Listener(), Listener()
    assert plain.hear(FULL) and other.hear(spelling)
    assert other.sensors.views() == plain.sensors.views()
    assert plain.bank.heard() == ["body0", "body3", "flystick0"]


@pytest.mark.parametrize(
    "garbled",
    [
        b"",
        b"hello",
        FULL[:70],
        FULL.replace(b"1700.000", b"nan"),
        FULL.replace(b"1700.000", b"1e999"),
        FULL.replace(b"1700.000", b"17,00"),
        FULL.replace(b"6d 2", b"6d 3"),
        FULL.replace(b"6d 2", b"6d 99999999999999999999"),
        FULL.replace(b"[3 1", b"[-3 1"),
        FULL.replace(b"1.000000", b"5.000000", 1),
        FULL.replace(b"1.000000", b"-1.000000", 1),
        FULL.replace(b"6 2]", b"6 9]"),
    ],
)
def test_a_garbled_datagram_changes_nothing(garbled):
    art = Listener()
    art.hear(datagram(body(0, (1, 2, 3))))
    before = art.bank.readings.copy()
    assert not art.hear(garbled)
    assert (art.bank.readings == before).all()


@settings(max_examples=50)
@given(st.integers(0, len(FULL)), st.integers(0, len(FULL)), st.binary(max_size=12))
def test_no_damage_gives_a_pose_that_is_not_one(start, length, filler):
    art = Listener()
    art.hear(FULL[:start] + filler + FULL[start + length :])
    assert np.isfinite(art.bank.readings).all()
    assert np.linalg.norm(art.bank.readings[:, 3:7], axis=1) == pytest.approx(1)


angles, metres = st.floats(-180, 180), st.floats(-20, 20)
poses = st.builds(lambda *n: (*n[:3], *from_angles(*n[3:])), metres, metres, metres, angles, angles, angles)


@settings(max_examples=50)
@given(st.dictionaries(st.integers(0, 255), poses, max_size=8), poses, st.integers(0, 63), st.booleans())
def test_what_the_simulator_writes_is_read_back(bodies, wand, buttons, z_up):
    art = Listener("" if z_up else 'up = "y"')
    assert art.hear(write_frame(1, bodies, [Flystick(wand, buttons, (0.25, -1))], z_up))
    for name, pose in [*((f"body{id}", pose) for id, pose in bodies.items()), ("flystick0", wand)]:
        assert art[name].position == pytest.approx(pose[:3], abs=1e-6)
        assert matrix_of(art[name].rotation) == pytest.approx(matrix_of(pose[3:]), abs=1e-5)
    assert list(art["flystick0"].buttons.values()) == [bool(buttons >> bit & 1) for bit in range(6)]


@pytest.mark.parametrize(
    "absence", ["", "[0 -1][0 0 0 0 0 0][0 0 0 0 0 0 0 0 0]", "[0 1][0 0 0][0 0 0 0 0 0 0 0 0]"]
)
def test_a_lost_body_holds_its_pose_and_resumes(absence):
    art = Listener()
    art.hear(FULL)
    art.hear(datagram(*filter(None, [absence, body(3, (2, 2, 2))])))
    assert (art["body0"].tracked, art["body0"].position) == (False, pytest.approx((0, 1.7, 0)))
    assert (art["body3"].tracked, art["body3"].position) == (True, pytest.approx((2, 2, 2)))
    art.hear(FULL)
    assert art["body0"].tracked


def test_a_datagram_without_a_body_line_loses_nobody():
    art = Listener()
    art.hear(FULL)
    art.hear(b"fr 2\r\n")
    assert art["body0"].tracked


def test_a_hidden_flystick_keeps_its_buttons_and_stick():
    art = Listener('buttons = ["fire", "blue"]')
    art.hear(FULL)
    art.hear(b"6df2 1 1 [0 -1.000 3 2][0 0 0][0 0 0 0 0 0 0 0 0][2 0.25 1.00]")
    wand = art["flystick0"]
    assert (wand.tracked, wand.position, wand.axes) == (False, pytest.approx((0, 1, 0)), [0.25, 1])
    assert wand.buttons == {"fire": False, "blue": True, "button2": False}
    assert art.events == [(0, True), (2, True), (0, False), (1, True), (2, False)]


def test_axes_come_after_every_word_of_buttons():
    art = Listener()
    art.hear(b"6df2 1 1 [0 1 40 1][0 0 0][1 0 0 0 1 0 0 0 1][-2147483648 3 -0.5]")
    assert (art["flystick0"].axes, art.events) == ([-0.5], [(31, True)])


def test_silence_lets_go_of_the_controls():
    art = Listener()
    art.hear(FULL)
    art.now += NS
    art.sensors.expire()
    wand = art["flystick0"]
    assert (wand.tracked, wand.axes, any(wand.buttons.values()), wand.age) == (False, [0, 0], False, 1)


def test_only_the_controllers_latency_is_taken_from_its_clock():
    art = Listener()
    for seconds in (2_000_000_002, 5):
        art.hear(f"ts2 {seconds} 0 4000\r\n".encode() + FULL)
        assert art["body0"].age == pytest.approx(0.004)


def test_a_disabled_sensor_is_ignored():
    art = Listener()
    art.hear(FULL)
    art.bank.set_enabled("body0", False)
    art.hear(datagram(body(0, (5, 5, 5)), body(3, (5, 5, 5))))
    assert (art["body0"].tracked, art["body0"].position[0], art["body3"].position[0]) == (False, 0, 5)


def test_prediction_and_the_eyes_carry_on_after_one_nan():
    now = [NS]
    lab = Offline(cave(1, prediction="0.02"), SiteClock(lambda: now[0]))
    for frame in range(120):
        now[0] += NS // 100
        height = np.nan if frame == 30 else 1700 if frame < 30 else 1500
        lab.sensors.banks["art"].report("body0", now[0], (0, 0, height, 0, 0, 0, 1))
        lab.frame()
        assert np.isfinite(lab.pipeline.viewer.views).all()
    assert lab.world_pose("main.head")[1] == pytest.approx(1.5, abs=0.001)
