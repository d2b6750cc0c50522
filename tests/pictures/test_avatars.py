from pathlib import Path

import numpy as np
import pytest

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.avatars.assembly import assemble
from cyclorama_core.models.reading import read_model
from cyclorama_proto.edits import Delete
from cyclorama_world.fitting import Fitter
from tests.support.avatars import gltf_avatar, meshes, posture, segmented_files, vrm_avatar, zipped
from tests.support.geometry import pixel_of
from tests.support.lab import wait_for
from tests.support.screens import HEAD
from tests.support.sites import CAVE

SAMPLES = Path(__file__).parents[3] / "shared/data/models/gltf"
THERE = np.array([0, 0.5, -2])
HEAD_RED, RIGHT_GREEN, LEFT_BLUE = range(3)
WAVING = posture(right_upper_arm=(0, 0, 60), left_upper_arm=(0, 0, 70))
KINDS = {
    "skinned": lambda: gltf_avatar().model(),
    "z up, in centimetres": lambda: gltf_avatar(turn=(90, 0, 0), unit=0.01).model(),
    "saved in mid-stride": lambda: gltf_avatar(
        saved_as={"left_upper_leg": (30, 0, 0), "head": (0, 0, 80)}
    ).model(),
    "saved in an A pose": lambda: gltf_avatar(
        saved_as={"left_upper_arm": (0, 0, 45), "right_upper_arm": (0, 0, -45)}
    ).model(),
    "rigid": lambda: gltf_avatar(skinned=False).model(),
    "VRM 0": lambda: read_model(vrm_avatar(0).glb(), "a.vrm"),
    "VRM 1": lambda: read_model(vrm_avatar(1).glb(), "a.vrm"),
    "segmented": lambda: zipped(**dict(zip(("a_obj", "base_htr"), segmented_files(), strict=True))),
    "assembled": lambda: assemble(meshes()),
    "assembled smoothly": lambda: assemble(meshes(), smooth=True),
}
skinned_and_rigid = pytest.mark.parametrize("kind", ["skinned", "rigid"])


def dress(room, kind="skinned", figure=WAVING, position=THERE, **values):
    model = room.model(KINDS[kind]())
    room.put("dancer", model=model, body=True, position=tuple(map(float, position)), **values)
    room.pose(dancer=figure)


def marked(picture, channel):
    return (picture[..., channel] > 20) & (picture[..., channel] > 4 * np.delete(picture, channel, 2).max(2))


def is_at(picture, channel, point):
    """Within about 5 cm."""
    rows, columns = np.nonzero(marked(picture, channel))
    wanted = pixel_of(THERE + point, HEAD, CAVE["front"], (200, 200))
    return len(rows) and np.hypot(*(wanted - np.mean([columns, rows], axis=1) - 0.5)) < 2.5


def palm(figure, side=s.RIGHT):
    wrist, elbow = figure[s.HAND + side, :3], figure[s.LOWER_ARM + side, :3]
    return wrist + (wrist - elbow) * 0.06 / 0.255


def is_posed_as(picture, figure):
    points = figure[s.HEAD, :3] + (0, 0.045, 0), palm(figure), palm(figure, 0)
    return all(is_at(picture, channel, point) for channel, point in enumerate(points))


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_avatar_takes_its_bodys_posture(room, kind):
    dress(room, kind)
    assert is_posed_as(room.image(), WAVING)
    assert not room.driver().faults()


def test_an_avatar_has_its_bodys_height_unless_it_keeps_its_size(room):
    dress(room, figure=(child := posture(0.625)))
    assert is_posed_as(room.image(), child)
    room.patch("dancer", fit={"keep_size": True})
    assert is_posed_as(room.image(), posture())


def test_a_body_is_shown_only_while_it_has_a_posture(room):
    dress(room)
    room.pose()
    assert not room.image().any()
    room.pose(dancer=WAVING)
    assert room.image().any()
    room.pose()
    assert not room.image().any()
    room.patch("dancer", body=None)
    assert is_at(room.image(), RIGHT_GREEN, palm(posture(), 0))  # the file faces +Z


def test_every_frame_of_a_swap_is_posed(room):
    dress(room)
    room.image()
    frames = []

    def next_frame():
        figure = posture(right_upper_arm=(0, 0, len(frames) * 37 % 80))
        room.pose(dancer=figure)
        is_whole = room.draw()
        frames.append(is_posed_as(room.last_image(), figure))
        return is_whole

    for kind in ("rigid", "VRM 1"):
        room.patch("dancer", model=room.model(KINDS[kind]()))
        wait_for(next_frame)
    assert len(frames) > 2
    assert all(frames)


@skinned_and_rigid
def test_one_that_has_walked_far_from_its_entity_is_not_culled(room, kind):
    dress(room, kind, posture(at=(-40, 0, 0)), THERE + np.array([40, 0, 0]))
    assert is_posed_as(room.image(), posture())
    room.pose(dancer=posture())
    assert not room.image().any()
    assert room.driver().status()["in_sight"] == 0


def test_rows_are_used_again_without_mixing_up_bodies(room):
    dress(room, "rigid")
    room.put("other", model=room.model(KINDS["skinned"]()), body=True)
    room.image()
    room.edit(Delete("dancer"))
    dress(room, "skinned")
    assert is_posed_as(room.image(), WAVING)


@skinned_and_rigid
def test_morphs_move_a_posed_avatar(room, kind):
    dress(room, kind, posture(right_upper_arm=(0, 0, 90)), morphs={"lift": 1})
    assert is_at(room.image(), RIGHT_GREEN, palm(posture(right_upper_arm=(0, 0, 90))) - (0.3, 0, 0))


@skinned_and_rigid
@pytest.mark.parametrize(
    ("bone", "hand"),
    [
        ({"post": {"position": (0, -0.2, 0)}}, (0.18, 1.28 + 0.605, 0)),
        ({"pre": {"position": (0, -0.2, 0)}}, (0.38, 1.48 + 0.605, 0)),
        ({"pre": {"scale": (0.5, 1, 1)}}, (0.18, 1.48 + 0.3, 0)),
        ({"post": {"rotation": (0, 0.7071, 0, 0.7071)}}, (0.18, 1.48 + 0.605, 0)),
        ({"pre": {"rotation": (0, 0, -0.7071, 0.7071)}}, (0.18 + 0.605, 1.48, 0)),
        ({"local": {"scale": 0.5, "position": (0, 0.3, 0)}}, (0.18, 1.48 + 0.605, 0)),
    ],
)
def test_a_fit_changes_a_raised_arm_while_it_is_shown(room, kind, bone, hand):
    dress(room, kind, raised := posture(right_upper_arm=(0, 0, 90)))
    before = room.image()
    room.patch("dancer", fit={"bones": {"right_upper_arm": bone}})
    assert room.draw()
    assert is_at(room.last_image(), RIGHT_GREEN, np.subtract(hand, (0, 0.05, 0)))
    assert is_at(room.last_image(), LEFT_BLUE, palm(raised, 0))
    room.patch("dancer", fit=None)
    assert (room.image() == before).all()


def test_longer_legs_lift_the_body_and_leave_the_feet_on_the_floor(room):
    dress(room, figure=posture())
    soles = np.nonzero(room.image().any(axis=2))[0].max()
    longer = {"pre": {"scale": (1, 1.3, 1)}}
    room.patch("dancer", fit={"bones": {"left_upper_leg": longer, "right_upper_leg": longer}})
    assert np.nonzero(room.image().any(axis=2))[0].max() == pytest.approx(soles, abs=1)
    assert is_at(room.image(), RIGHT_GREEN, palm(posture()) + (0, 0.28, 0))


def test_a_tracked_hand_is_reached_by_shorter_and_longer_arms(room):
    bent = posture(right_upper_arm=(0, 0, -60), right_lower_arm=(0, 100, 0), right_shoulder=(90, 0, 0))
    dress(room, figure=bent, fit={"bones": {"right_upper_arm": {"pre": {"scale": (1.5, 1, 1)}}}})
    loose = np.argwhere(marked(room.image(), RIGHT_GREEN)).mean(axis=0)[::-1]
    room.patch("dancer", body={"right_hand": "main.wand"})
    pinned = np.argwhere(marked(room.image(), RIGHT_GREEN)).mean(axis=0)[::-1]
    wrist = pixel_of(THERE + bent[s.HAND + s.RIGHT, :3], HEAD, CAVE["front"], (200, 200))
    assert np.hypot(*(pinned - wrist)) < 6 < np.hypot(*(loose - wrist))


@skinned_and_rigid
def test_a_viewer_sees_their_own_hand_and_their_head_only_in_a_mirror(room, kind):
    reaching = posture(right_upper_arm=(0, 90, 0))
    behind_the_head = HEAD - (0, 1.64, 0.13)  # as when the viewer leans back before the body does
    dress(room, kind, reaching, behind_the_head)
    assert marked(room.image(), RIGHT_GREEN).any()
    assert not marked(room.image(), HEAD_RED).any()
    room.put("mirror", shape="panel", size=2, position=(0, 1.5, -1.4), mirror=1)
    assert 10 < marked(room.image(), HEAD_RED).sum() < 500
    room.edit(Delete("mirror"))
    room.edit_head(HEAD + np.array([0, 0, 0.3]))
    assert marked(room.image(), HEAD_RED).sum() > 1000


def test_an_unknown_skeleton_is_shown_at_rest_until_its_bones_are_named(room, monkeypatch):
    monkeypatch.setattr(Fitter, "check_body", lambda *_: None)  # the world would refuse it
    names = {}
    model = gltf_avatar(name_of=lambda bone: names.setdefault(bone, f"n{len(names)}"), turn=(0, 0, 0))
    room.put("dancer", model=room.model(model.model()), body=True, position=tuple(THERE.tolist()))
    room.pose(dancer=WAVING)
    assert is_posed_as(room.image(), posture())
    (fault,) = room.driver().faults()
    assert "shown at rest" in fault
    assert "names" in fault
    room.patch("dancer", fit={"names": names})
    assert is_posed_as(room.image(), WAVING)
    assert not room.driver().faults()


def test_damaged_postures_are_named_and_leave_the_last_pose(room):
    dress(room)
    room.image()
    room.postures = room.postures[:-8]
    assert is_posed_as(room.image(), WAVING)
    assert "damaged" in room.driver().faults()[0]


@pytest.mark.parametrize("name", ["person", "CesiumMan", "RiggedFigure"])
def test_real_avatars_stand_as_tall_as_their_body_and_raise_the_right_arm(room, name):
    if name != "person" and not SAMPLES.is_dir():
        pytest.skip("the Khronos samples are not in ../shared/data")
    look = {"shape": name} if name == "person" else {"model": room.model(SAMPLES / name / f"{name}.glb")}
    room.put("dancer", body=True, position=tuple(THERE.tolist()), **look)
    room.pose(dancer=posture(right_upper_arm=(0, 0, 20), left_upper_arm=(0, 0, 85)))
    rows, columns = np.nonzero(room.image().any(axis=2))
    assert (rows.min(), rows.max()) == pytest.approx((100 - 0.75 * 50, 100 + 50), abs=6)
    assert columns.max() > 125
    assert columns.min() > 80
