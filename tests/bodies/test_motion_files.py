from contextlib import suppress

import bvhio
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from cyclorama_cli.check import describe_file
from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.files.htr import read_htr
from cyclorama_core.bodies.files.markers import read_markers, sensor_names
from cyclorama_core.bodies.files.overrides import Overrides, SkeletonOverrides, raising
from cyclorama_core.bodies.files.reading import read_capture
from cyclorama_proto.errors import Refusal
from cyclorama_proto.skeleton import JOINT_ROWS
from tests.support.motions import markers_trc, waving, waving_htr

BVH = "cmu_02_01_walk cmu_05_20_dance cmu_102_01_run_turn cmu_12_01_walk fair_zombie makehuman_walk1"
BVH = [*BVH.split(), "pybvh_test2", "pymo_walk_figure8", "rokoko_jesse_dance"]


def read(text, name="take.bvh", **overrides):
    content = text.encode() if isinstance(text, str) else text
    return read_capture(content, name, SkeletonOverrides(**overrides))


@pytest.mark.parametrize("name", BVH)
def test_joints_are_within_a_millimetre_of_an_independent_readers(shared_data, tmp_path, name):
    """The other reader is slow, so it is given only the frames that are compared."""
    content = (shared_data / "motion" / "bvh" / f"{name}.bvh").read_bytes()
    capture, (hierarchy, motion) = read(content), content.decode().split("MOTION")
    _, period, *lines = filter(str.strip, motion.splitlines())
    frames = np.linspace(0, capture.poses.shape[2] - 1, 8).astype(int).tolist()
    chosen = [lines[frame + capture.first_frame] for frame in frames]
    (tmp_path / "few.bvh").write_text("\n".join([f"{hierarchy}MOTION", "Frames: 8", period, *chosen]))
    root = bvhio.readAsHierarchy(str(tmp_path / "few.bvh"))
    bones = {bone.Name: bone for bone, _, _ in root.layout()}
    turn = Rotation.from_euler("y", capture.heading, degrees=True) * Rotation.from_quat(
        raising(capture.vertical)
    )
    for place, frame in enumerate(frames):
        root.loadPose(place)
        theirs = np.array([list(bones[bone].PositionWorld) for bone in capture.bones.values()])
        ours = capture.poses[[JOINT_ROWS[joint] for joint in capture.bones], :3, frame]
        errors = turn.apply(theirs * capture.metres_per_unit) + capture.shift - ours
        assert np.linalg.norm(errors, axis=1).max() < 0.001


@pytest.mark.parametrize("name", [*(f"bvh/{name}.bvh" for name in BVH), "htr/egnaro_skel_anim.htr"])
def test_a_real_skeleton_is_upright_on_the_floor_at_a_persons_size(shared_data, name):
    capture = read((shared_data / "motion" / name).read_bytes(), name)
    poses = capture.poses
    assert 1.4 < capture.height < 1.9
    assert 1.1 < np.median(poses[s.HEAD, 1]) < 1.9
    assert -0.06 < poses[[s.TOES, s.TOES + s.RIGHT], 1].min() < 0.04
    assert poses[s.UPPER_LEG, 0, 0] < 0 < poses[s.UPPER_LEG + s.RIGHT, 0, 0]
    assert np.median(Rotation.from_quat(poses[s.HIPS, 3:].T).apply([0, 1, 0])[:, 1]) > 0.9
    assert capture.first_frame == any(take in name for take in ("cmu_02", "cmu_05", "cmu_12"))


def test_every_real_file_passes_the_check(shared_data):
    said = {path.stem: "\n".join(describe_file(str(path))) for path in (shared_data / "motion").glob("*/*")}
    assert all(" motion: " in text for text in said.values())
    assert "cut short: 93 of its 652 frames" in said["pyomeca_markers"]
    assert "unit: dm; vertical: z" in said["makehuman_walk1"]
    assert "not mm as it says" in said["egnaro_skel_anim"]
    assert "806 frames at 250 Hz, 40 markers" in said["vicon_walking"]


@pytest.mark.parametrize(
    ("name", "upper", "lower"),
    [
        ("c3d/qualisys.c3d", "cv7", "l_ias"),
        ("c3d/vicon_walking.c3d", "c7", "lasi"),
        ("trc/pyomeca_markers.trc", "t1", "asisl"),
        ("trc/subject01_walk1.trc", "top_head", "l_asis"),
    ],
)
def test_real_markers_are_upright_in_metres(shared_data, name, upper, lower):
    found = read_markers((shared_data / "motion" / name).read_bytes(), name[-4:], Overrides())
    heights = dict(zip(sensor_names(found.labels), np.median(found.places[:, 1], axis=1), strict=True))
    assert 0.35 < heights[upper] - heights[lower] < 0.85


def test_rotations_are_those_of_a_figure():
    poses = read(waving()).poses
    assert np.abs(poses[[s.HIPS, s.HEAD, s.HAND, s.FOOT], 6, 0]) == pytest.approx(1)
    assert poses[s.HAND, :3, 0] == pytest.approx([-0.72, 1.43, 0], abs=0.005)
    assert Rotation.from_quat(poses[s.UPPER_ARM, 3:, 20]).as_rotvec(degrees=True) == pytest.approx(
        [0, 0, 40], abs=1e-4
    )


@pytest.mark.parametrize(
    "content",
    [
        waving(scale=0.01),
        waving(scale=10),
        waving(scale=1 / 2.54),
        waving().replace("\n", "\r"),
        waving().lower().replace("\n{", " {").rstrip(),
        waving().replace(".", ",").encode("utf-16"),
        waving().replace("\n", " \r\n\r\n").encode("utf-8-sig"),
        waving_htr(),
        waving_htr().replace(" ", "\t").replace("\n", " # said\r\n"),
    ],
    ids=range(9),
)
def test_the_same_motion_in_other_words(content):
    assert read(content).poses == pytest.approx(read(waving()).poses, abs=1e-4)


def test_a_motion_may_stand_along_another_axis_than_its_rest_and_may_lie_down():
    assert read(waving(root=(0, 90, 0))).vertical == "z"
    lying = read(waving(root=(0, 90, 0), height=16))
    assert lying.vertical == "y"
    assert 0 < lying.poses[s.HEAD, 1, 0] < 0.2


def test_overrides():
    assert read(waving(), height=1.2).height == pytest.approx(1.2)
    assert read(waving(), rest=10).rest == "frame 10"
    as_it_is = read(waving(), metres_per_unit=0.011, heading=0, floor=0.5, centre=False, vertical="Y")
    assert as_it_is.poses[s.HIPS, :3, 10] == pytest.approx([0, 0.545, 0.11])
    foreign = waving().replace("LeftFoot", "Fuss")
    with pytest.raises(Refusal, match='names = { left_foot = "Fuss" }'):
        read(foreign)
    assert read(foreign, names={"left_foot": "Fuss"}).poses == pytest.approx(read(waving()).poses)
    with pytest.raises(Refusal, match="in that unit it is 1.. m tall"):
        read(waving(), unit="m")


def test_gaps_are_bridged():
    lines = waving().splitlines()
    lines[-10], lines[-11], lines[-12] = "nan " * 57, "9999999 " * 57, "0 0 garbled"
    capture = read("\n".join(lines) + "\n")
    assert capture.poses == pytest.approx(read(waving()).poses, abs=1e-3)
    assert capture.notes == ["gaps were bridged: 18 in 18 of its bones, the longest of 0.3 s"]
    found = read_markers(markers_trc().encode(), ".trc", Overrides())
    assert found.places[1, :, 6] == pytest.approx([0.12, 0.0405, 0.1])
    assert found.is_seen.all()


def test_a_file_that_is_cut_short_plays_what_it_has(shared_data):
    assert read(waving()[:-200]).notes == ["it is cut short: 28 of its 30 frames are there"]
    assert "cut short: 2 of its bones" in read(waving_htr()[:-900]).notes[0]
    content = (shared_data / "motion" / "c3d" / "vicon_walking.c3d").read_bytes()
    assert "384 of its 806 frames" in read_markers(content[:400_000], ".c3d", Overrides()).notes[0]


def test_an_htr_frames_shift_is_not_turned_by_the_base_pose():
    take = read_htr(waving_htr().replace("Hips 0 95 0 0 0 0", "Hips 0 95 0 90 90 0").encode())
    assert take.poses[0, :3, 10] == pytest.approx([0, 95, 10])
    assert take.base[take.names.index("Spine"), :3] == pytest.approx([20, 95, 0])  # Ry Rx takes Y to X


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ("", "does not begin with HIERARCHY"),
        (waving()[:500], "before its MOTION"),
        (waving().replace("Time: 0.1", "Time: 0"), "Frame Time"),
        (waving().replace("CHANNELS 6", "CHANNELS 7"), "CHANNELS of 'Hips'"),
        (waving(1) + "0\n" * 100_000, "100001 frames"),
        ("HIERARCHY\n" + "ROOT a {\n" * 1001, "more than 1000 bones"),
        (waving_htr().replace("FileType htr", "FileVersion 2"), "HTR2"),
        (waving_htr().replace("Hips GLOBAL", "Hips Head"), "does not lead to GLOBAL"),
    ],
    ids=range(8),
)
def test_what_cannot_be_played_is_refused_with_its_cause(content, why):
    with pytest.raises(Refusal, match=why):
        read(content)


def test_labels_become_sensors_names():
    assert sensor_names(["Ann:R.Heel", "Ann:Côte 2", "*12", "", "r heel"]) == [
        *("r_heel", "cote_2", "marker12", "marker3", "r_heel_2")
    ]
    assert sensor_names(["Ann:C7", "Bo:C7"]) == ["ann_c7", "bo_c7"]


WORDS = [b"", b"\n", b" ", b"\t", b"{", b"}", b"[", b"nan", b"-", b"1e308", b"0", b"99999", b"\xff", b"\0"]
DAMAGE = st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 40), st.sampled_from(WORDS)), max_size=4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", [waving(5), waving_htr(3), markers_trc(9)], ids=["bvh", "htr", "trc"])
@settings(max_examples=50, derandomize=True, deadline=None)
@given(damage=DAMAGE, end=st.none() | st.integers(0, 3000))
def test_damaged_text_is_refused_or_gives_finite_poses(text, damage, end):
    content = bytearray(text.encode())
    for at, length, word in damage:
        content[at % len(text) : at % len(text) + length] = word
    with suppress(Refusal):
        if text.startswith("Path"):
            assert np.isfinite(read_markers(bytes(content[:end]), ".trc", Overrides()).places).all()
        else:
            assert np.linalg.norm(read(bytes(content[:end])).poses[:, 3:], axis=1) == pytest.approx(1)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    damage=st.lists(st.tuples(st.integers(0, 24) | st.integers(512, 9000), st.integers(0, 255)), max_size=6)
)
def test_a_damaged_c3d_is_refused_or_gives_finite_places(shared_data, damage):
    content = bytearray((shared_data / "motion" / "c3d" / "vicon_walking.c3d").read_bytes()[:30_000])
    for at, byte in damage:
        content[at] = byte
    with suppress(Refusal):
        assert np.isfinite(read_markers(bytes(content), ".c3d", Overrides()).places).all()
