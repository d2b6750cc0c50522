"""Off-axis projection: for each screen and eye, the matrix that makes the screen a window on the world."""

import numpy as np
from numpy.typing import NDArray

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
from cyclorama_participant.attributes import EYE_SEPARATION, VIEWPOINT
from cyclorama_proto.frames import VIEW_FLOATS
from cyclorama_proto.motion import Poses
from cyclorama_proto.site import Screen, Site
from cyclorama_proto.values import UNROTATED, Placement, Vec3

NEAR, FAR = 0.05, 10_000.0
_CLOSEST_TO_SCREEN = 0.001
# A screen's row in the rig. ACROSS and UP, dotted with a step along the screen, give the share of it crossed.
_CORNER, _ACROSS, _UP, _NORMAL = 0, 3, 6, 9
_ON_HEAD, _HALF_SEPARATION, _ROOM, _HEAD, _VIEWPOINT, _CARRIED = range(12, 18)
_Rig = NDArray[np.float64]
_Views = NDArray[np.float32]


class Viewer:
    """Computes `views`: by screen in the site's order, then left and right eye."""

    def __init__(self, site: Site, scene: Scene, world: Poses) -> None:
        self.views: _Views = np.zeros((len(site.screens), 2, VIEW_FLOATS), np.float32)
        self._site, self._scene, self._world = site, scene, world
        self._rig: _Rig = np.zeros((len(site.screens), _CARRIED + 1))
        for row, screen in zip(self._rig, site.screens.values(), strict=True):
            row[: _ON_HEAD + 1] = _geometry(screen)

    def find_viewers(self) -> None:
        """Call when the scene has changed."""
        scene = self._scene
        for row, (name, screen) in zip(self._rig, self._site.screens.items(), strict=True):
            person = self._site.viewer_of(name)
            room, head = scene.by_name.get(f"{person}.room"), scene.by_name.get(f"{person}.head")
            if room and head:
                viewpoint = scene.by_name.get(VIEWPOINT.of(room.values), head)
                usual = self._site.participants[person].eye_separation
                separation = 0 if screen.stereo == "mono" else room.values.get(EYE_SEPARATION.name, usual)
                carried = viewpoint is not head and all(each is not room for each in scene.lineage(viewpoint))
                row[_HALF_SEPARATION:] = separation / 2, room.slot, head.slot, viewpoint.slot, carried

    def update(self) -> None:
        _update(self._rig, self._world, self.views)


def _geometry(screen: Screen) -> list[float]:
    across, up = np.subtract([screen.lower_right, screen.upper_left], screen.lower_left)
    normal = np.cross(across, up) / np.linalg.norm(np.cross(across, up))
    # The inverse keeps all three corners exact, even where measurement has left them a little skew.
    shares = np.linalg.inv(np.column_stack([across, up, normal]))
    return [*screen.lower_left, *shares[0], *shares[1], *normal, screen.mounted_on == "head"]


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
    view[16], view[17], view[18] = eye
    view[19] = 1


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
            _project(rig, screen, mount, eye, views[screen, side])
