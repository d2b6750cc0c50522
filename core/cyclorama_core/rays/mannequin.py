"""What rays meet in place of a person: a trunk with a head and four limbs, which are quick to make."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies.skeleton import HEIGHT

_SIDES = 12
_Rings = list[tuple[float, float, float, float]]
"""From the bottom up: the height, the middle's z, and half the width and the depth."""
_TRUNK: _Rings = [
    (0.80, 0.0, 0.165, 0.10),
    (0.93, 0.0, 0.175, 0.125),
    (1.08, 0.0, 0.155, 0.11),
    (1.30, 0.0, 0.17, 0.125),
    (1.44, 0.0, 0.18, 0.08),
    (1.49, 0.0, 0.06, 0.06),
    (1.53, -0.02, 0.06, 0.075),
    (1.65, -0.01, 0.08, 0.10),
    (1.72, -0.01, 0.06, 0.08),
    (HEIGHT, -0.01, 0.02, 0.03),
]
_LEG: _Rings = [(0, -0.06, 0.05, 0.135), (0.1, 0, 0.045, 0.055), (0.48, 0, 0.06, 0.065), (0.8, 0, 0.08, 0.09)]
_ARM: _Rings = [
    (-0.73, 0, 0.015, 0.04),
    (-0.54, 0, 0.025, 0.035),
    (-0.29, 0, 0.04, 0.045),
    (0, 0, 0.05, 0.06),
]
_HIP, _SHOULDER, _BESIDE_THE_TRUNK = (0.09, 0, 0), (0.18, 1.43, 0), (0.225, 1.44, 0)


class Mannequin(NamedTuple):
    """It stands on its origin and faces -Z."""

    height: float = HEIGHT
    arms_out: bool = False

    def triangles(self) -> NDArray[np.float32]:
        """Three corners a row."""
        arm = _tube(_ARM)
        arm = arm[..., [1, 0, 2]] * (-1, 1, 1) + _SHOULDER if self.arms_out else arm + _BESIDE_THE_TRUNK
        right = np.concatenate([_tube(_LEG) + _HIP, arm])
        whole = np.concatenate([_tube(_TRUNK), right, right[:, ::-1] * (-1, 1, 1)])
        return np.array(whole.reshape(-1, 9) * self.height / HEIGHT, np.float32, order="C")


def _tube(rings: _Rings) -> NDArray[np.float64]:
    """Closed at both ends."""
    y, z, across, deep = np.array([(*rings[0][:2], 0, 0), *rings, (*rings[-1][:2], 0, 0)]).T[:, :, None]
    angles = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
    here = np.stack([across * np.sin(angles), y.repeat(_SIDES, axis=1), z + deep * np.cos(angles)], axis=-1)
    beside = np.roll(here, -1, axis=1)
    halves = (here[1:-1], beside[1:-1], beside[2:]), (here[:-2], beside[1:-1], here[1:-1])
    return np.concatenate([np.stack(corners, axis=2).reshape(-1, 3, 3) for corners in halves])
