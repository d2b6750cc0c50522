import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cyclorama_core.clock import NS
from cyclorama_core.models.mesh import Points
from cyclorama_proto.edits import Delete
from tests.pictures.mixing import BLUE_SCREEN, SKIN, ball, green_dot, is_near, middle_of, project
from tests.support.screens import RED, drawn_room, every_quality
from tests.support.video import Feed

SIZE, FOCAL, CENTRE = (320, 240), (300, 280), (171.5, 108.25)
PLACE, GREY = np.array([0, 1.5, 0]), (120, 130, 110)
LENS = f"size = {[*SIZE]}\nfocal = {[*FOCAL]}\ncentre = {[*CENTRE]}\n"


def site(lens="", screen="", resolution=SIZE):
    return f"""
[screens.view]
projection = "camera"
position = {PLACE.tolist()}
resolution = {[*resolution]}
antialiasing = 0
{screen}
[screens.view.see_through]
video = "cam"
{LENS}{lens}
"""


def plain(color):
    return np.full((SIZE[1], SIZE[0], 3), color)


def at(picture, point):
    x, y = np.round(project(np.subtract(point, PLACE), FOCAL, CENTRE)).astype(int)
    return picture[y, x]


def marks(room, eye="left"):
    """Where the virtual red one and the real green one are. The first is translucent, so both show."""
    picture = room.image(eye=eye)
    return middle_of(picture[..., 0] > 0), middle_of((picture[..., 1] / 255) ** 2.2)


def mark(room, point, name="mark"):
    ball(room, name, tuple(map(float, point)), 0.2, opacity=0.1)


@pytest.fixture
def view(request):
    with drawn_room(site(screen=f'quality = "{getattr(request, "param", "high")}"')) as room:
        room.feed = Feed(room.stage)
        room.feed.show("cam", plain(GREY))
        yield room


@pytest.mark.parametrize("view", ["low", "high"], indirect=True)
def test_a_real_crate_hides_what_is_behind_it_and_not_what_is_before_it(view):
    view.put("sky", sky={})
    ball(view, "foe", (0, 1.5, -4), 1.6)
    ball(view, "ghost", (-0.6, 1.9, -3.5), 0.3, "blue", opacity=0.5)
    ball(view, "friend", (-0.15, 1.5, -1.5), 0.1, "yellow")
    view.put("crate", shape="box", size=(1, 1, 0.2), position=(-0.5, 1.5, -2), color="lime", occluder=True)
    picture = view.image()
    assert is_near(at(picture, (0.4, 1.5, -4)), RED)
    assert is_near(at(picture, (-0.15, 1.5, -1.5)), (255, 255, 0))
    for hidden_or_empty in ((-0.3, 1.1, -4), (-0.6, 1.9, -3.5), (1.6, 1.5, -4)):
        assert is_near(at(picture, hidden_or_empty), GREY, 1)
    view.patch("crate", occluder="stand-in")
    assert is_near(view.image(), picture, 1)
    view.patch("crate", occluder=False, unlit=True)
    assert is_near(at(view.image(), (-0.3, 1.1, -4)), (0, 255, 0))


@every_quality
def test_without_a_camera_an_occluder_shows_the_sky_and_a_stand_in_itself(room):
    room.put("sky", sky={})
    sky = room.image()
    ball(room, "foe", (0, 1.5, -4), 1, mask=True)
    assert is_near(room.at((0, 1.5, -4)), RED)
    room.put("crate", shape="box", position=(0, 1.5, -2), color="lime", unlit=True, occluder=True)
    assert is_near(room.image(), sky, 2)
    room.patch("crate", occluder="stand-in")
    assert is_near(room.at((0, 1.5, -4)), (0, 255, 0))


def test_the_real_floor_catches_a_virtual_shadow(view):
    view.put("sky", sky={"sun": (0, 1, 0)})
    view.put("floor", shape="plane", size=20, occluder=True)
    view.put("drone", shape="box", position=(0, 1.5, -5))
    view.put("crate", shape="box", position=(1.5, 1.5, -5), occluder=True)
    picture = view.image()
    assert (at(picture, (0, 0, -5)) < 0.75 * np.array(GREY)).all()
    assert is_near(at(picture, (1.5, 0, -5)), GREY, 1)  # a real thing's shadow is in the picture already


def test_a_masked_entity_shows_only_before_the_blue_screen(view):
    doorway = plain(GREY)
    doorway[40:200, 130:230], doorway[100:120, 150:210] = BLUE_SCREEN, SKIN
    doorway[160:200, 130:230] = np.multiply(BLUE_SCREEN, 0.5)
    view.feed.show("cam", doorway)
    ball(view, "foe", (0, 1.5, -3), 3.5, mask=True)
    is_blue = doorway[..., 2] > 2 * doorway[..., 0]
    assert is_near(view.image(), np.where(is_blue[..., None], RED, doorway), 2)
    view.patch("foe", mask=False)
    assert is_near(view.image()[110, 180], RED)


@pytest.mark.parametrize(
    ("terms", "fisheye", "screen"),
    [
        ((), False, ""),
        ((-0.3, 0.12, 0.02, -0.015, 0.05), False, ""),
        ((0.2, 0.1, -0.01, 0.02, 0.1, 0.5, 0.2, 0.3, 0.02, 0.03, -0.03, 0.02), False, ""),
        ((0.1, -0.2, 0.3, 0.1), True, "render_resolution = [640, 480]"),
    ],
)
def test_a_point_and_its_picture_coincide_through_the_lens(terms, fisheye, screen):
    offset, turn = np.array([0.1, -0.05, 0.2]), Rotation.from_euler("YXZ", (20, -10, 5), degrees=True)
    lens = f"distortion = {[*terms]}\nfisheye = {str(fisheye).lower()}\nposition = {offset.tolist()}\n"
    with drawn_room(site(lens + "rotation = {yaw = 20, pitch = -10, roll = 5}", screen)) as room:
        feed = Feed(room.stage)
        for seen in np.array([(0.1, 0.1, -4), (-2, 1.2, -4), (1.6, -1.5, -4), (-1.9, -1.5, -4)]):
            feed.show("cam", green_dot(SIZE, project(seen, FOCAL, CENTRE, terms, fisheye)))
            mark(room, PLACE + offset + turn.apply(seen))
            for found in marks(room):
                assert np.abs(found - 0.5 - project(seen, FOCAL, CENTRE)).max() < 0.5


def test_each_eye_has_its_own_camera_and_a_narrower_screen_cuts_the_picture():
    right = f'position = [-0.03, 0, 0]\n[screens.view.see_through_right]\nvideo = "other"\n{LENS}'
    with drawn_room(site(right + "position = [0.3, 0, 0]", 'stereo = "side-by-side"', (240, 240))) as room:
        feed, point = Feed(room.stage), np.array([0.3, 0.2, -3])
        mark(room, PLACE + point)
        for eye, source, across in (("left", "cam", -0.03), ("right", "other", 0.3)):
            feed.show(source, green_dot(SIZE, pixel := project(point - (across, 0, 0), FOCAL, CENTRE)))
            for found in marks(room, eye):
                assert np.abs(found - 0.5 + (40, 0) - pixel).max() < 0.5


@pytest.mark.parametrize(("delay", "coincides"), [(0.05, True), (0, False)])
def test_the_world_is_drawn_as_it_was_when_the_picture_was_taken(delay, coincides):
    def yaw(seconds):
        return 40 * seconds - 12

    def prop(seconds):
        return np.array([0, 2 * seconds - 0.5, -4])

    with drawn_room(site(f"delay = {delay}")) as room:
        feed = Feed(room.stage)
        room.wait(100)
        mark(room, PLACE)
        room.image()
        for frame in range(1, 16):
            room.wait(1 / 30)
            room.patch("view.camera", rotation={"yaw": yaw(frame / 30)})
            room.patch("mark", position=tuple((PLACE + prop(frame / 30)).tolist()))
            room.draw()
            if frame in (8, 15):  # a picture arrives 70 ms after its stamp, which is 50 ms after the light
                taken = frame / 30 - 0.12
                seen = Rotation.from_euler("y", yaw(taken), degrees=True).inv().apply(prop(taken))
                stamp = room.clock.now() - int(0.07 * NS)
                feed.show("cam", green_dot(SIZE, project(seen, FOCAL, CENTRE)), stamp)
                virtual, real = marks(room)
                assert (
                    (np.abs(virtual - real).max() < 0.5) if coincides else (np.abs(virtual - real).min() > 5)
                )


def test_what_is_new_has_no_past_and_a_stopped_camera_does_not_stop_the_world(view):
    view.wait(100)
    mark(view, (-1, 1.5, -4))
    view.feed.show("cam", plain(0), view.clock.now())
    view.image()
    view.wait(0.1)
    view.edit(Delete("mark"))
    mark(view, (1, 1.5, -4), "next")
    assert at(view.image(), (1, 1.5, -4))[0]
    view.wait(0.1)
    view.patch("next", position=(0, 1.5, -4))
    assert at(view.image(), (1, 1.5, -4))[0]
    view.wait(1)
    assert at(view.image(), (0, 1.5, -4))[0]


def test_points_can_occlude_and_be_masked(view):
    ball(view, "foe", (0, 1.5, -4), 1.6)
    scan = view.model(Points([(0, 0, 0)]))
    view.put("scan", model=scan, position=(0, 1.5, -2), thickness=0.2, occluder=True)
    assert is_near(at(view.image(), (0, 1.5, -2)), GREY)
    view.patch("scan", occluder=False, mask=True)
    assert is_near(at(view.image(), (0, 1.5, -2)), RED)
