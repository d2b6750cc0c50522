"""Off-axis projection: for each screen and eye, the matrix that makes the screen a window on the world."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.display.attributes import EYE_SEPARATION, VIEWPOINT
from cyclorama_core.pose.algebra import (
    add,
    carry,
    dot,
    nest,
    read_placement,
    read_vector,
    rotate,
    scale,
    subtract,
    unnest,
)
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_core.scene.store import Scene
from cyclorama_proto.frames import FAR, NEAR, VIEW_FLOATS
from cyclorama_proto.motion import Poses
from cyclorama_proto.scene import Entity
from cyclorama_proto.site import Participant, Screen, Site
from cyclorama_proto.values import IDENTITY, UNROTATED, Placement, Vec3

_CLOSEST_TO_SCREEN = 0.001
# A screen's row in the rig. ACROSS and UP, dotted with a step along the screen, give the share of it crossed.
_CORNER, _ACROSS, _UP, _NORMAL = 0, 3, 6, 9
# A screen that is not planar has its own pose there instead.
_ON_HEAD, _PLANAR, _HALF_SEPARATION, _ROOM, _HEAD, _VIEWPOINT, _CARRIED = range(12, 19)
_Rig = NDArray[np.float64]
_Views = NDArray[np.float32]


class Projector:
    """Computes `views`, by screen and then left and right eye, from a table of world poses."""

    def __init__(self, screens: Collection[Screen], world: Poses) -> None:
        self.views: _Views = np.zeros((len(screens), 2, VIEW_FLOATS), np.float32)
        self._world = world
        self._rig: _Rig = np.zeros((len(screens), _CARRIED + 1))
        for row, screen in zip(self._rig, screens, strict=True):
            on_head = screen.mounted_on == "head" or screen.projection in ("camera", "headset")
            row[:_HALF_SEPARATION] = *_geometry(screen), on_head, screen.is_planar

    def aim(
        self, screen: int, separation: float, room: int, head: int, eyes: int, is_carried: bool = False
    ) -> None:
        """`room`, `head` and `eyes` are rows of the table. Only a carried room depends on the head."""
        self._rig[screen, _HALF_SEPARATION:] = separation / 2, room, head, eyes, is_carried

    def update(self) -> None:
        _update(self._rig, self._world, self.views)


class Viewer(Projector):
    """For a site's screens, as its people see them."""

    def __init__(self, site: Site, scene: Scene, world: Poses) -> None:
        super().__init__(site.screens.values(), world)
        self._site, self._scene = site, scene

    def take_site(self, site: Site) -> None:
        """The same screens, with other eye separations."""
        self._site = site
        self.find_viewers()

    def find_viewers(self) -> None:
        """Call when the scene has changed."""
        scene = self._scene
        for index, (name, screen) in enumerate(self._site.screens.items()):
            person = self._site.viewer_of(name)
            room, head = scene.by_name.get(f"{person}.room"), scene.by_name.get(f"{person}.head")
            if room and head:
                viewpoint = scene.by_name.get(VIEWPOINT.of(room.values), head)
                if screen.projection == "camera":
                    viewpoint = scene.by_name.get(f"{name}.camera", viewpoint)
                separation = separation_on(screen, self._site.participants[person], room)
                carried = carries_room(scene, viewpoint, room, head)
                self.aim(index, separation, room.slot, head.slot, viewpoint.slot, carried)


def separation_on(screen: Screen, person: Participant, room: Entity) -> float:
    return 0.0 if screen.stereo == "mono" else room.values.get(EYE_SEPARATION.name, person.eye_separation)


def carries_room(scene: Scene, viewpoint: Entity, room: Entity, head: Entity) -> bool:
    """A viewpoint outside the room takes the screens and the loudspeakers with it."""
    return viewpoint is not head and all(each is not room for each in scene.lineage(viewpoint))


def _geometry(screen: Screen) -> list[float]:
    if not screen.is_planar:
        is_dome = screen.projection in ("fisheye", "equirectangular")
        return [*(screen.position + screen.rotation if is_dome else IDENTITY), 1.0, *[0.0] * 4]
    across, up = np.subtract(screen.corners[1:], screen.corners[0])
    normal = np.cross(across, up) / np.linalg.norm(np.cross(across, up))
    # The inverse keeps all three corners exact, even where measurement has left them a little skew.
    shares = np.linalg.inv(np.column_stack([across, up, normal]))
    return [*screen.corners[0], *shares[0], *shares[1], *normal]


@inside_kernels
def _set_row(view: _Views, row: int, direction: Vec3, eye: Vec3, constant: float) -> None:
    view[row], view[4 + row], view[8 + row] = direction
    view[12 + row] = constant - dot(direction, eye)


@inside_kernels
def _project(rig: _Rig, screen: int, mount: Placement, eye: Vec3, view: _Views) -> None:
    """`mount` is the world pose of what the corners are relative to."""
    offset = subtract(carry(unnest(mount), eye), read_vector(rig, screen, _CORNER))
    normal = read_vector(rig, screen, _NORMAL)
    distance = max(dot(offset, normal), _CLOSEST_TO_SCREEN)
    depth = rotate(mount[3:7], scale(normal, -1 / mount[7]))  # in the room's own metres
    for row in range(2):
        share = read_vector(rig, screen, _UP if row else _ACROSS)
        sideways = scale(rotate(mount[3:7], share), 2 * distance / mount[7])
        _set_row(view, row, add(sideways, scale(depth, 2 * dot(share, offset) - 1)), eye, 0.0)
    _set_row(view, 2, scale(depth, (FAR + NEAR) / (FAR - NEAR)), eye, -2 * FAR * NEAR / (FAR - NEAR))
    _set_row(view, 3, depth, eye, 0.0)


@inside_kernels
def _enter(frame: Placement, view: _Views) -> None:
    """The matrix from the world into a frame that is placed so."""
    for row in range(3):
        axis = rotate(frame[3:7], (1.0 * (row == 0), 1.0 * (row == 1), 1.0 * (row == 2)))
        _set_row(view, row, scale(axis, 1 / frame[7]), frame[:3], 0.0)
    _set_row(view, 3, (0.0, 0.0, 0.0), frame[:3], 1.0)


@kernel("void(f8[:, ::1], f4[:, ::1], f4[:, :, ::1])")
def _update(rig: _Rig, world: Poses, views: _Views) -> None:
    for screen in range(len(rig)):
        mount, eyes = (
            read_placement(world, int(rig[screen, _ROOM])),
            read_placement(world, int(rig[screen, _VIEWPOINT])),
        )
        if rig[screen, _ON_HEAD]:
            mount = eyes
        elif rig[screen, _CARRIED]:  # the viewpoint is outside the room, so the screens go to it
            head = nest(unnest(mount), read_placement(world, int(rig[screen, _HEAD])))
            mount = nest(eyes, scale(head[:3], -1.0) + UNROTATED + (1.0,))
            eyes = nest(mount, head)
        for side in range(2):
            eye = carry(eyes, ((2 * side - 1) * rig[screen, _HALF_SEPARATION], 0.0, 0.0))
            view = views[screen, side]
            if rig[screen, _PLANAR]:
                _project(rig, screen, mount, eye, view)
            else:
                _enter(nest(mount, read_placement(rig, screen)), view)
            view[16], view[17], view[18], view[19] = eye + (1.0,)
