"""Finds a camera's pose from points, and the directions in which it saw them."""

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from cyclorama_cli.calibration.fitting import BadSample
from cyclorama_proto.errors import SetupError
from cyclorama_proto.values import Pose

_STARTS_M = (0.3, 1.0, 3.0)


def _misses(guess: np.ndarray, points: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """From each ray to its point, in the camera's axes."""
    seen = Rotation.from_rotvec(guess[3:]).inv().apply(points - guess[:3])
    return np.asarray(seen - rays * np.linalg.norm(seen, axis=1, keepdims=True))


def _solve(points: np.ndarray, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """It starts from every side, since a sensor may be fixed to a camera in any way."""
    turns, middle = Rotation.create_group("T"), points.mean(axis=0)
    guesses = [
        np.append(middle + turns[index].apply((0, 0, distance)), turns[index].as_rotvec())
        for index in range(len(turns))
        for distance in _STARTS_M
    ]
    fits = [least_squares(lambda x: _misses(x, points, rays).ravel(), each, method="lm") for each in guesses]
    best = min(fits, key=lambda fit: fit.cost).x
    return best, np.linalg.norm(_misses(best, points, rays), axis=1)


def find_camera(points: np.ndarray, spots: np.ndarray, tolerance: float) -> tuple[Pose, np.ndarray]:
    """`spots` are to the right and up, at a distance of 1. Also returns each point's error in metres."""
    rays = np.column_stack([spots, -np.ones(len(spots))])
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    if np.linalg.svd(points - points.mean(axis=0), compute_uv=False)[1] < 5 * tolerance:
        raise SetupError("the tip hardly moved between the marks; check that it is the wand's sensor")
    best, errors = _solve(points, rays)
    if errors.max() > tolerance:
        worst = int(errors.argmax())
        if _solve(np.delete(points, worst, axis=0), np.delete(rays, worst, axis=0))[1].max() <= tolerance:
            raise BadSample(worst, "the tip was not behind the mark")
        raise SetupError(
            f"no pose of the camera fits to within {tolerance:g} m; "
            "check the lens's calibration and the wand's tip, or raise --tolerance"
        )
    return (*best[:3].tolist(), *Rotation.from_rotvec(best[3:]).as_quat().tolist()), errors
