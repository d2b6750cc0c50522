import numpy as np
import pytest

from cyclorama_core.bodies import skeleton as s
from tests.pictures.mixing import clutter, middle_of, noisy, sitter
from tests.pictures.test_avatars import KINDS
from tests.support.avatars import posture
from tests.support.screens import drawn_room, image

SITE = """
[screens.close]
projection = "camera"
position = [0, 1.63, -1]
rotation = {yaw = 180}
field_of_view = 24
resolution = [200, 200]
"""
SIZE, EMPTY = (320, 240), clutter((320, 240))
CROP = (130 / 320, 58 / 240, 60 / 320, 84 / 240)
PIXELS_A_METRE = 510
"""At the face."""


@pytest.fixture(scope="module")
def studio():
    with drawn_room(SITE) as room:
        yield room


def dress(room, kind=None, picture=None, **values):
    form = {"model": room.model(KINDS[kind]()), "color": "#202020"} if kind else {"shape": "person"}
    picture = sitter(EMPTY, (160, 100), 60) if picture is None else picture
    room.put("ann", **{"body": True, "live_face": True, **form, "image": image(room, picture), **values})
    room.pose(ann=posture())


def features(room):
    """Where the mouth, the green eye and the blue eye are, or None."""
    picture = room.image()
    marks = [(picture[..., c] > 200) & (np.delete(picture, c, 2).max(axis=2) < 60) for c in range(3)]
    return np.array([middle_of(mark) for mark in marks]) if all(mark.any() for mark in marks) else None


def test_the_pictures_eyes_lie_on_the_persons_own_and_only_the_face_takes_it(studio):
    studio.put("ann", shape="person", body=True)
    studio.pose(ann=posture())
    plain = studio.image()
    dress(studio, crop=CROP)
    mouth, green, blue = features(studio)
    eye = posture()[s.EYE, :3]
    wanted = 100 + PIXELS_A_METRE * np.array([abs(eye[0]), 1.63 - eye[1]])
    assert np.abs(green - wanted).max() < 7
    assert np.abs(blue - (200 - wanted[0], wanted[1])).max() < 7
    assert abs(mouth[0] - 100) < 1
    assert mouth[1] > green[1] + 20
    assert (studio.image()[175:] == plain[175:]).all()


@pytest.mark.parametrize("kind", [None, "skinned", "rigid", "z up, in centimetres", "VRM 0"])
def test_a_face_turns_with_the_head_and_is_not_on_its_back(studio, kind):
    dress(studio, kind, crop=CROP)
    mouth, green, blue = features(studio)
    assert blue[0] < mouth[0] < green[0]
    assert mouth[1] > green[1]
    studio.pose(ann=posture(head=(0, 25, 0)))
    assert (features(studio)[:, 0] - (mouth[0], green[0], blue[0]) > 5).all()
    studio.patch("ann", rotation={"yaw": 180})
    assert features(studio) is None
    assert not studio.driver().faults()


def test_a_face_is_found_wherever_it_is_before_the_background(studio):
    dress(studio, crop=CROP)
    cropped, background = features(studio), image(studio, noisy(EMPTY, 1))
    for centre, width in (((160, 100), 60), ((70, 150), 44), ((230, 80), 90)):
        dress(studio, picture=noisy(sitter(EMPTY, centre, width), 2), background=background)
        assert np.abs(features(studio) - cropped).max() < 4
    dress(studio, picture=noisy(EMPTY, 3), background=background)
    empty_chair = studio.image()
    studio.patch("ann", image=None)
    assert np.abs(studio.image() - empty_chair).max() <= 1


def test_a_feature_that_is_like_the_background_leaves_no_hole(studio):
    picture, background = sitter(EMPTY, (160, 100), 60), EMPTY.copy()
    background[:, 145:151] = picture[:, 145:151]  # through the blue eye
    dress(studio, crop=CROP)
    cropped = features(studio)
    dress(studio, picture=picture, background=image(studio, background))
    assert np.abs(features(studio) - cropped).max() < 4


def test_a_figure_without_a_body_has_a_face_and_a_box_has_a_fault(studio):
    dress(studio, crop=CROP, body=None)
    assert features(studio) is not None
    studio.patch("ann", shape="box")
    studio.image()
    assert "cannot be an avatar" in studio.driver().faults()[0]
    studio.patch("ann", shape="person")
