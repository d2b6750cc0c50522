"""Stands in for the cameras of two other rooms: one on a green screen, and one above a laptop."""

from collections.abc import Iterator

import numpy as np

from cyclorama import Movie
from cyclorama_examples.worlds.kit import Pixels, Sensor, rgb, smoothstep
from cyclorama_examples.worlds.teleport_parts import figure
from cyclorama_examples.worlds.teleport_parts.easel import Easel

CROWN, SOLES = 0.1, 0.95
"""Where the speaker is in the picture, from its top."""
WIDTH, HEIGHT = 400, 480
FACE = (0.325, 0.11, 0.35, 0.67)
"""The part of the webcam's picture that is head, from ear to ear and from crown to chin."""
_RATE, _FRAMES = 15, 60
_WEBCAM_WIDTH, _WEBCAM_HEIGHT = 256, 192
_SPEAKER = figure.Look("#e2ac88", "#c48c6a", "#3a2418", "#b3604f", "#b5523c")
_CALLER = figure.Look("#b9825c", "#9b6745", "#1f1814", "#8f4f43", "#3d5f8f")


def green_screen() -> Pixels:
    """With nobody before it. It has folds, a bright patch and a darker floor."""
    y, x = np.mgrid[:HEIGHT, :WIDTH] / HEIGHT
    floor = smoothstep(0.82, 0.88, y)
    folds = 0.05 * np.sin(45 * x + 2 * np.sin(11 * x + 3 * y)) * (1 - floor)
    light = 0.68 + 0.32 * np.exp(-5 * ((x - 0.25) ** 2 + (y - 0.3) ** 2)) + folds - 0.06 * floor
    return np.asarray(255 * light[..., None] * rgb("#22c04e")).astype(np.uint8)


def _pictures(
    backdrop: Pixels, floor: float, scale: float, look: figure.Look, lively: float
) -> Iterator[Pixels]:
    """The feet are `floor` pixels from the top, and a metre is `scale` pixels."""
    height, width, _ = backdrop.shape
    sensor = Sensor(width, height)
    for frame in range(_FRAMES):
        easel = Easel(backdrop, (width / 2, floor), scale)
        figure.paint(easel, look, frame / _FRAMES, lively)
        yield sensor.read(easel.pixels(), frame)


def speaker() -> Movie:
    scale = (SOLES - CROWN) * HEIGHT / figure.HEIGHT
    return Movie(_pictures(green_screen(), SOLES * HEIGHT, scale, _SPEAKER, 1), _RATE)


def caller() -> Movie:
    wall, scale = np.full((_WEBCAM_HEIGHT, _WEBCAM_WIDTH, 3), (168, 160, 150), np.uint8), 520
    return Movie(_pictures(wall, 0.45 * _WEBCAM_HEIGHT + scale * figure.EYES, scale, _CALLER, 0.15), _RATE)
