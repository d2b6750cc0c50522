"""Where the room is put, and what its screens then see. The recording is of a pipeline without a lab."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama_core.pose.algebra import rotate
from cyclorama_core.recording.ghosts import ghosts_in
from cyclorama_participant.replay.seating import level
from cyclorama_participant.replay.showing import Showing
from cyclorama_proto.edits import Put, Update
from cyclorama_proto.motion import PoseRows
from cyclorama_proto.recording import Shown
from cyclorama_proto.replay import RoomOrder
from cyclorama_proto.values import UNROTATED, from_angles
from cyclorama_proto.viewpoint import Viewpoint
from tests.support.pipeline import Offline
from tests.support.sites import cave

CAMERA = '[screens.spectator]\nprojection = "camera"\nposition = [1, 2, 3]\n'
SITE = (
    cave(1, ("front", "floor"), main='wand = "art.flystick0"')
    + CAMERA
    + '[screens.dome]\nprojection = "fisheye"\n'
)
places = st.tuples(st.floats(-1.3, 1.3), st.floats(0.2, 2.5), st.floats(-1.3, 1.3))
rotations = st.builds(from_angles, *[st.floats(-180, 180)] * 3)


def staged(*changes, site=SITE, **placed):
    """`head=(position, rotation)`, and so for the room."""
    lab, person = Offline(site), "main" if "participants.main" in site else "ada"
    for part, (position, rotation) in placed.items():
        lab.edit(Update(f"{person}.{part}", {"position": position, "rotation": rotation}))
    for change in changes:
        lab.edit(change)
    lab.frame()
    return lab


class Room:
    def __init__(self, then, now, viewpoint=None, steady=True):
        self.showing, scene = Showing(now.site, now.pipeline.scene, None), then.pipeline.scene
        snapshot = scene.snapshot()
        snapshot.entities += ghosts_in(scene, then.site).values()
        self.showing.follower.replica.receive(snapshot)
        frame = Shown(1, 1, scene.id, scene.revision, scene.time, 0, 0, [], True, PoseRows(b"", b""))
        self.showing.follower.receive(frame)
        viewpoint = viewpoint and Viewpoint(**viewpoint).model_dump()
        self.order = RoomOrder(True, list(then.site.participants), viewpoint, steady)

    def seat(self):
        self.showing.prepare(self.order)
        self.showing.latch()
        return self.showing.seats["main"]


@settings(max_examples=25)
@given(places, rotations, places, rotations, st.sampled_from([None, "cart", "main.wand", "hat"]))
def test_by_default_the_screens_see_what_the_live_head_would_have_seen_then(head, look, room, turn, eyes):
    world = [Put("cart", {"position": (5, 1, 0), "rotation": {"pitch": 20}})]
    world += [Put("hat", {"parent": "main.head", "position": (0, 0.3, 0)})]
    world += [Update("main.room", {"viewpoint": eyes, "scale": 2})]
    then, now = staged(*world, room=(room, turn)), staged(head=(head, look), room=((70, 0, 9), look))
    (replay := Room(then, now)).seat()
    expected = staged(*world, room=(room, turn), head=(head, look)).pipeline.viewer.views
    assert replay.showing.sight.views == pytest.approx(expected, abs=1e-4, rel=1e-4)


@settings(max_examples=25)
@given(places, rotations, places, rotations)
def test_from_the_participants_eyes_the_room_does_not_turn_with_their_head(theirs, their_look, mine, look):
    then = staged(head=(theirs, their_look), room=((9, 0, 0), from_angles(30)))
    seat = Room(then, staged(head=(mine, look)), {"follow": "main.head"}).seat()
    assert seat.eyes[:3] == pytest.approx(then.world_pose("main.head")[:3], abs=1e-5)
    assert seat.room[3:7] == pytest.approx(from_angles(30))


def test_on_another_entity_the_room_takes_its_heading_but_stays_level():
    then = staged(Put("plane", {"position": (0, 50, 0), "rotation": {"yaw": 90, "pitch": 40}}))
    seat = Room(then, staged(), {"follow": "plane", "position": (0, 0, 2)}).seat()
    assert seat.eyes[:3] == pytest.approx((2, 50, 0), abs=1e-5)
    assert seat.room[3:7] == pytest.approx(from_angles(90))


def test_unsteadied_it_looks_exactly_where_the_participant_did():
    then = staged(head=((0, 1, 1), from_angles(70, -30, 10)))
    seat = Room(then, staged(head=((1, 2, 0), from_angles(5))), {"follow": "main.head"}, steady=False).seat()
    assert seat.eyes[:7] == pytest.approx(then.world_pose("main.head"))
    assert seat.room[3:7] == pytest.approx(from_angles(70, -30, 10))


def test_from_a_fixed_place_one_can_walk_about():
    now = staged(head=((1, 1.5, 0), UNROTATED))
    room = Room(staged(), now, {"position": (10, 3, 0), "rotation": {"yaw": 90, "pitch": -60}})
    assert room.seat().eyes[:7] == pytest.approx((10, 3, 0, *from_angles(90)))
    now.edit(Update("main.head", {"position": (1, 1.5, -1)}))
    assert room.seat().eyes[:3] == pytest.approx((9, 3, 0))


def test_while_what_is_followed_is_not_there_the_room_is_where_it_stood():
    seat = Room(staged(room=((4, 0, 0), UNROTATED)), staged(), {"follow": "ball"}).seat()
    assert seat.room[:3] == (4, 0, 0)


def test_a_recording_from_another_site_is_seen_from_its_first_participants_room():
    then = staged(site='name = "far"\n[participants.ada]\n', room=((4, 0, 0), UNROTATED))
    room = Room(then, staged(room=((-30, 0, 0), from_angles(45))))
    assert room.seat().eyes[:3] == pytest.approx((4, 1.6, 0))
    assert room.showing.sight.views[2, 0, 16:19] == pytest.approx((5, 2, 3))  # the camera is in this room


def test_a_heads_ghost_is_hidden_only_while_the_viewer_is_in_it():
    now = staged()
    room = Room(staged(head=((0, 1.6, -0.2), UNROTATED)), now)
    skull, grip = (room.showing.scene.by_name[name].slot for name in ("main.head:skull", "main.wand:grip"))
    for head, size in (((0, 1.6, 1), 1), ((0, 1.6, 0), 0), ((1, 1.6, 0), 1)):
        now.edit(Update("main.head", {"position": head}))
        moved, _ = room.showing.prepare(room.order)
        assert room.showing.world_poses[[skull, grip], 7] == pytest.approx([size, 1], abs=1e-6)
        assert skull in moved


@given(st.floats(-179, 179), st.floats(-90, 90))
def test_levelling_keeps_the_heading_even_straight_up_or_down(yaw, pitch):
    ahead = np.array(rotate(level(from_angles(yaw, pitch)), (0, 0, -1)))
    assert ahead == pytest.approx(rotate(from_angles(yaw), (0, 0, -1)), abs=1e-6)
