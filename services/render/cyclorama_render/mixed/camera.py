"""One eye of a see-through screen: the view that its camera has, and its lens as the shaders take it."""

import numpy as np

from cyclorama_core.clock import NS
from cyclorama_core.pose.algebra import nest, rotate
from cyclorama_proto.mixed_reality import DISTORTION_TERMS, SeeThrough
from cyclorama_proto.motion import Poses
from cyclorama_proto.screens import Screen
from cyclorama_render.mixed.mixing import hue_of
from cyclorama_render.scene.views import View, make_view, perspective

BLOCK_FLOATS = 16 + DISTORTION_TERMS
_RIGHT_UP_AHEAD = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, -1.0))


class Camera:
    def __init__(self, screen_name: str, screen: Screen, lens: SeeThrough) -> None:
        self.video, self.delay_ns, self.carrier = lens.video, round(lens.delay * NS), f"{screen_name}.camera"
        self._mounting, self._window = (*lens.position, *lens.rotation, 1.0), screen.window_through(lens)
        (width, height), (fx, fy), (cx, cy) = screen.pinhole_of(lens)
        self.block = np.array(
            [
                *self._window,
                *(fx / width, fy / height, (cx + 0.5) / width, (cy + 0.5) / height),
                *(*lens.distortion, *[0.0] * DISTORTION_TERMS)[:DISTORTION_TERMS],
                *(*hue_of(lens.backdrop), lens.fisheye),
                *(*lens.backdrop.edge, 1.0, 0.0),
            ],
            np.float32,
        )
        """The uniform block of `camera.glsl`."""

    def view(self, world: Poses, carrier: int) -> View:
        lens = nest(tuple(world[carrier].tolist()), self._mounting)
        axes = np.array([rotate(lens[3:7], axis) for axis in _RIGHT_UP_AHEAD]) / lens[7]
        return make_view(perspective(axes, eye := np.array(lens[:3]), self._window), eye)


def cameras_of(name: str, screen: Screen) -> list[Camera]:
    """For each of `screen.eyes`, or none."""
    return [Camera(name, screen, screen.cameras[eye]) for eye in screen.eyes] if screen.cameras else []
