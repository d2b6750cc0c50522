"""DIS without a lab, against Open-DIS and against numerical integration."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad_vec
from scipy.spatial.transform import Rotation

from cyclorama_effects.dis import pdu
from cyclorama_effects.dis.geodesy import Anchor
from cyclorama_effects.dis.publisher import Publisher
from cyclorama_effects.dis.reckoning import Course
from cyclorama_effects.dis.remotes import Remotes
from cyclorama_proto.dis import Dis
from cyclorama_proto.edits import Delete, Put
from cyclorama_proto.values import IDENTITY, UNROTATED, from_angles
from tests.support.pipeline import Offline
from tests.support.show import HOME, gps, their_pdu, their_state, xyz

ANCHOR = Anchor(*HOME, 0)
angles = st.floats(-180, 180)
places = st.tuples(st.floats(-90, 90), angles, st.floats(-100, 9000), angles)
vectors = st.tuples(*[st.floats(-1e4, 1e4, width=32)] * 3)


def settings(**given):
    return Dis(latitude=HOME[0], longitude=HOME[1], altitude=HOME[2], port=3000, **given)


def state(number=1, **changes):
    return next(pdu.read(their_pdu(number)))._replace(**changes)


def apart(a, b):
    return (Rotation.from_quat(a).inv() * Rotation.from_quat(b)).magnitude()


@given(places, vectors, angles, st.floats(-90, 90), angles)
def test_poses_come_back_from_the_earths_axes(place, position, yaw, pitch, roll):
    anchor, rotation = Anchor(*place), from_angles(yaw, pitch, roll)
    assert anchor.from_location(anchor.to_location(position)) == pytest.approx(position, abs=1e-6)
    assert apart(anchor.from_orientation(anchor.to_orientation(rotation)), rotation) < 1e-7


@given(places, st.floats(-179, 179), st.floats(-80, 80), st.floats(-179, 179))
def test_places_and_attitudes_agree_with_their_definitions(place, yaw, pitch, roll):
    latitude, longitude, altitude, heading = place
    anchor, earth = Anchor(*place), gps()
    ahead = (10 * math.cos(math.radians(heading)), 10 * math.sin(math.radians(heading)), -2)
    level = Rotation.from_euler("ZY", [longitude, -90 - latitude], degrees=True)  # north, east and down
    there = np.array(earth.lla2ecef((latitude, longitude, altitude))) + level.apply(ahead)
    assert anchor.to_location((0, 2, -10)) == pytest.approx(there, abs=1e-3)
    attitude = level * Rotation.from_euler("ZYX", [heading - yaw, pitch, -roll], degrees=True)
    ours = Rotation.from_euler("ZYX", anchor.to_orientation(from_angles(yaw, pitch, roll)))
    assert apart(ours.as_quat(), attitude.as_quat()) < 1e-7


def test_open_dis_is_understood():
    (read,) = pdu.read(their_pdu(5, (100, 20, -3), bearing=90, speed=2, kind=(1, 2)))
    assert (read.id, read.force, read.type[:2], read.marking) == ((7, 8, 5), 2, (1, 2), "Tank 5")
    pose = Course.of(read, ANCHOR).after(4)
    assert pose[:3] == pytest.approx((28, 3, -100), abs=0.01) and apart(pose[3:], from_angles(-90)) < 1e-5


def test_open_dis_understands():
    tank = {"type": "1.1.225.1.2.3.4", "force": "neutral"}
    site = settings(
        peers="127.0.0.1", publish={"a rather long name": tank}, site=4, application=5, exercise=9
    )
    ours = Publisher("a rather long name", 6, site, ANCHOR).see((0, 0, 0, *from_angles(-30, 10, -20)), 1800)
    theirs = their_state(pdu.write(ours, 7))
    assert (theirs.exerciseID, theirs.length, theirs.timestamp, theirs.forceId) == (9, 144, 1 << 31, 3)
    assert list(vars(theirs.entityID).values()) == [4, 5, 6]
    assert list(vars(theirs.entityType).values()) == [1, 1, 225, 1, 2, 3, 4]
    assert theirs.marking.charactersString() == "a rather lo"
    turned = theirs.entityOrientation
    found = gps().ecef2llarpy(*xyz(theirs.entityLocation), turned.psi, turned.theta, turned.phi)
    assert np.degrees([*found[:2], *found[3:]]) == pytest.approx([*HOME[:2], 20, 10, 30], abs=1e-3)


@given(vectors, vectors, st.sampled_from([6, 7]), st.integers(1, 3))
def test_what_is_written_is_read_even_in_a_bundle(velocity, location, version, count):
    written = state(velocity=velocity, location=location, orientation=(1, 0.5, -2), spin=velocity)
    assert list(pdu.read(pdu.write(written, version) * count)) == [written] * count


@given(st.dictionaries(st.integers(0, 287), st.integers(0, 255), max_size=12), st.integers(0, 400))
def test_a_damaged_datagram_gives_sound_poses_or_none(damage, length):
    whole = pdu.write(state(velocity=(1, 2, 3), spin=(0, 0, 1)), 7) * 2
    remotes = Remotes(settings(), ANCHOR)
    for read in pdu.read(bytes(damage.get(at, byte) for at, byte in enumerate(whole))[:length]):
        remotes.take(read, 0)
    assert all(np.isfinite(np.float32(each.course.after(3600))).all() for each in remotes.by_name.values())


@pytest.mark.parametrize("algorithm", range(1, 10))
def test_dead_reckoning_integrates_what_each_algorithm_names(algorithm):
    velocity, push, spin, seconds = np.array([9, 1, -2]), np.array([1, -3, 2]), np.array([0.2, -0.1, 0.5]), 3
    given = state(algorithm=algorithm, velocity=tuple(velocity), acceleration=tuple(push), spin=tuple(spin))
    start = Rotation.from_euler("ZYX", given.orientation)

    def speed(time):
        now = velocity * (algorithm > 1) + push * time * (algorithm in (4, 5, 8, 9))
        return (start * Rotation.from_rotvec(spin * time)).apply(now) if algorithm > 5 else now

    pose = Course.of(given, ANCHOR).after(seconds)
    assert ANCHOR.to_location(pose[:3]) == pytest.approx(given.location + quad_vec(speed, 0, 3)[0], abs=1e-5)
    end = start * Rotation.from_rotvec(spin * seconds * (algorithm in (3, 4, 7, 8)))
    assert apart(Rotation.from_euler("ZYX", ANCHOR.to_orientation(pose[3:])).as_quat(), end.as_quat()) < 1e-7
    assert Course.of(given._replace(appearance=pdu.FROZEN), ANCHOR).is_still


def published(path):
    """The PDUs of a minute, and how far a receiver ever was from the truth."""
    publisher = Publisher("car", 1, settings(peers="127.0.0.1", publish={"car": "1.1"}), ANCHOR)
    sent, worst = [], 0
    for now in np.arange(0, 60, 1 / 16):
        if told := publisher.see(path(now), now):
            sent.append((now, Course.of(next(pdu.read(pdu.write(told, 7))), ANCHOR)))
        worst = max(worst, math.dist(sent[-1][1].after(now - sent[-1][0])[:3], path(now)[:3]))
    return len(sent), worst


def test_only_surprises_and_heartbeats_are_published():
    assert published(lambda _: IDENTITY)[0] == 12
    assert published(lambda time: (3 * time, 0, 0, *UNROTATED))[0] == 13
    assert published(lambda time: (0, 0, 0, *from_angles(40 * time)))[0] == 13
    count, worst = published(lambda time: (2 * math.sin(time), 0, 2 * math.cos(time), *UNROTATED))
    assert 50 < count < 300 and worst < 0.101


def test_what_is_foreign_late_far_or_too_many_is_left_out():
    remotes = Remotes(settings(limit=2, range=500), ANCHOR)
    for each in [
        state(1, timestamp=5),
        state(1, timestamp=pdu.HOUR - 5, marking="overtaken"),
        state(2, exercise=2),
        state(id=(1, 1, 3)),
        state(4, location=(0, 0, 0)),
        state(5),
        state(6),
    ]:
        remotes.take(each, 0)
    assert [each.state.marking for each in remotes.by_name.values()] == ["Tank 1", "Tank 5"]
    assert remotes.counts == {"taken": 2, "ignored": 3, "out_of_range": 1, "over_limit": 1}


def test_the_scene_follows_arrivals_looks_and_time_outs():
    looks = {"1": "cone", "1.2": {"shows": "jet", "shape": "sphere"}}
    lab, remotes = Offline('name = "test"'), Remotes(settings(looks=looks), ANCHOR)

    def shown(remotes=remotes):
        lab.edit(*remotes.changes(lab.editor.scene))
        assert not list(remotes.changes(lab.editor.scene))
        found = (each.values for each in lab.editor.scene.by_name.values() if "dis" in each.values)
        return sorted(values.get("shape") or values["shows"] for values in found)

    for number, kind in enumerate([(1, 1), (1, 2), (3, 1)]):
        remotes.take(state(number, type=(*kind, 0, 0, 0, 0, 0)), now=number)
    assert shown() == ["box", "cone", "sphere"]
    lab.edit(Put("jet", {"shape": "torus"}), Delete("dis.7.8.0"))
    assert shown() == ["box", "cone", "jet"]
    remotes.expire(12.5)
    remotes.take(state(2, appearance=pdu.DEACTIVATED), 13)
    assert shown() == ["jet"]
    lab.edit(Delete("jet"))
    assert shown() == ["sphere"]
    assert shown(Remotes(settings(), ANCHOR)) == []
