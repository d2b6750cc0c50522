"""What is written is read back by our reader and by bvhio."""

import math

import bvhio
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.files.bvh import read_bvh
from cyclorama_core.bodies.files.bvh_writing import BONES
from cyclorama_core.bodies.files.overrides import SkeletonOverrides
from cyclorama_core.bodies.files.reading import read_capture
from cyclorama_core.clock import NS
from cyclorama_proto.errors import Refusal
from cyclorama_proto.skeleton import JOINTS
from tests.support.exports import dancing, export
from tests.support.recordings import making

SITE = {"name": "made-up", "frame_rate": 20, "participants": {"main": {}}}
TURN = Rotation.from_euler("y", 40, degrees=True)


def record(path, frames=60, build=lambda index: 0.9, vigour=1.0):
    """Returns the joints' places in the world, frame by frame."""
    places = []
    with making(path, site=SITE, frame_rate=20) as author:
        author.move("main.room", (3, 0, -2), TURN.as_quat())
        author.put("main.body", parent="main.room")
        for index in range(frames):
            posture, figure = dancing(author.slot("main.body"), index / 20, build(index), vigour)
            author.frame(postures=posture)
            places.append(TURN.apply(figure[:, :3]) + (3, 0, -2))
    return np.array(places)


def as_we_read(path):
    take = read_bvh(path.read_bytes())
    return take.poses[[take.names.index(bone) for bone in BONES], :3].transpose(2, 0, 1) / 100


def as_bvhio_reads(path, frames):
    root = bvhio.readAsHierarchy(str(path))
    bones = {bone.Name: bone for bone, _, _ in root.layout()}
    places = [[list(bones[bone].PositionWorld) for bone in BONES] for frame in frames if root.loadPose(frame)]
    return np.array(places) / 100


def furthest(these, those):
    assert these.shape == those.shape
    return np.linalg.norm(these - those, axis=-1).max()


@pytest.mark.parametrize(
    ("settings", "channels"),
    [
        ({}, 6 + 54 * 3),
        ({"vigour": 8}, 6 + 54 * 3),
        ({"build": lambda index: 0.9 + 0.2 * (index > 30)}, 55 * 6),
    ],
    ids=["plain", "contorted", "measured again midway"],
)
def test_both_readers_find_the_joints_where_they_were(tmp_path, settings, channels):
    places = record(tmp_path / "dance.mcap", **settings)
    path = export("bvh", tmp_path / "dance.mcap")
    assert furthest(as_we_read(path), places) < 1e-4
    assert furthest(as_bvhio_reads(path, range(0, 60, 7)), places[::7]) < 1e-4
    assert len(path.read_text().splitlines()[-1].split()) == channels


def test_the_lab_plays_its_own_export_and_the_spin_does_not_leap(tmp_path):
    places = record(tmp_path / "dance.mcap")
    content = export("bvh", tmp_path / "dance.mcap").read_bytes()
    capture = read_capture(content, "dance.bvh", SkeletonOverrides(centre=False, floor=0, heading=0))
    assert (list(capture.bones), capture.metres_per_unit) == (list(JOINTS), 0.01)
    assert (capture.seconds_per_frame, capture.rest, capture.notes) == (0.05, "its base pose", [])
    assert furthest(capture.figures()[:, :, :3], places) < 1e-4
    take = read_bvh(content)
    assert take.base[take.names.index("LeftHand"), 0] > 0 < take.base[take.names.index("LeftToes"), 2]
    yaws = np.loadtxt(content.decode().splitlines()[-60:])[:, 5]
    assert np.diff(yaws) == pytest.approx(math.degrees(3 / 20), abs=0.5)


def test_uneven_and_lost_frames_come_out_evenly(tmp_path):
    """The hips go at half a metre a second. There are more frames than one block holds."""
    random, times = np.random.default_rng(1), []
    with making(tmp_path / "uneven.mcap", site=SITE, frame_rate=100) as author:
        author.put("walker", (0, 0, 0))
        posture = dancing(author.slot("walker"), 0)[0]
        for index in range(1200):
            author.now += int(random.integers(NS // 100)) + NS * (index == 700)
            times.append(author.now)
            author.move("walker", (0.5 * (times[-1] - times[0]) / NS, 0, 0))
            author.frame(postures=posture)
    hips = as_we_read(export("bvh", tmp_path / "uneven.mcap", start=1.234, end=17.234, frame_rate=125))[
        :, s.HIPS
    ]
    assert hips[:, 0] == pytest.approx(0.5 * (1.234 + np.arange(16 * 125 + 1) / 125), abs=1e-4)


def test_a_body_is_chosen_by_name_and_stands_still_while_it_is_away(tmp_path):
    path = tmp_path / "two.mcap"
    with making(path, site=SITE, frame_rate=20) as author:
        for name in ("host", "guest"):
            author.put(name)
        for index in range(12):
            guest = dancing(author.slot("guest"), index)[0] * (4 <= index < 8)
            author.frame(postures=dancing(author.slot("host"), 0)[0] * (index < 10) + guest)
    hips = as_we_read(export("bvh", path, body="guest"))[:, s.HIPS]
    assert hips[:, 0] == pytest.approx(0.5 * np.arange(12).clip(4, 7))
    for options, message in [
        ({}, "several; choose from host, guest"),
        ({"body": "gest"}, "no body 'gest'; did you mean 'guest'"),
        ({"start": 0.5}, "has no body"),
    ]:
        with pytest.raises(Refusal, match=message):
            export("bvh", path, **options)


def test_a_single_frame(tmp_path):
    places = record(tmp_path / "still.mcap", frames=1)
    assert furthest(as_we_read(export("bvh", tmp_path / "still.mcap")), places) < 1e-4
