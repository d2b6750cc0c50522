"""The real set, measured as boxes. Its occlusion models and its generated video are both made from them."""

from collections.abc import Iterator
from itertools import pairwise, product
from random import Random
from typing import NamedTuple

from cyclorama_examples.worlds.kit import Array, Point, rgb

FRONT, HALF_WIDTH = -5.0, 4.6
"""The façade's Z, and the side walls' X."""
DOORWAYS = {"left": -2.7, "middle": 0.0, "right": 2.7}
DOOR_WIDTH, DOOR_HEIGHT, THICKNESS = 1.3, 2.2, 0.24
LAMP, LAMP_COLOR = (1.35, 2.3, FRONT + 0.3), "#ffc46b"
SUN, ZENITH, HORIZON = (-0.55, 0.62, 0.56), "#7f9cc4", "#f0cfae"
_HOUSES = (("#dba66a", 3.3), ("#e6d8bd", 3.8), ("#c98266", 3.1))
_CRATES = (((-2.15, 0, -3.5), 0.9), ((0.5, 0, -3.7), 0.8), ((2.45, 0, -3.6), 0.95), ((3.4, 0, -3.4), 0.7))
_STONE, _TIMBER, _IRON, _TILE = "#b5a893", "#7a5431", "#2d2a28", 0.46


class Box(NamedTuple):
    centre: Point
    size: Point
    color: Array


def _box(centre: Point, size: Point, color: str, shade: float = 1.0) -> Box:
    return Box(centre, size, rgb(color) * shade)


def paving() -> Iterator[Box]:
    chance = Random(1)
    yield _box((0, -0.03, FRONT + 4), (2 * HALF_WIDTH, 0.04, 8.6), "#6b6154")
    for row, column in product(range(17), range(20)):
        x, z = (column + 0.5) * _TILE - HALF_WIDTH, FRONT + (row + 0.5) * _TILE
        color = chance.choice(("#b3a48c", "#ab9c88", "#b59e84"))
        yield _box((x, -0.01, z), (_TILE - 0.02, 0.02, _TILE - 0.02), color, chance.uniform(0.9, 1))


def houses() -> Iterator[Box]:
    edges, z = pairwise((-HALF_WIDTH, -1.6, 1.75, HALF_WIDTH)), FRONT - THICKNESS / 2
    for x, (left, right), (plaster, top) in zip(DOORWAYS.values(), edges, _HOUSES, strict=True):
        for side, edge in ((-1, left), (1, right)):
            jamb = x + side * DOOR_WIDTH / 2
            middle, width = (edge + jamb) / 2, abs(edge - jamb)
            yield _box((middle, top / 2, z), (width, top, THICKNESS), plaster)
            yield _box((middle, 0.2, FRONT), (width, 0.4, 0.05), _STONE, 0.85)
            yield _box((jamb + side * 0.05, DOOR_HEIGHT / 2, z), (0.14, DOOR_HEIGHT, 0.34), _STONE)
        yield _box((x, (top + DOOR_HEIGHT) / 2, z), (DOOR_WIDTH, top - DOOR_HEIGHT, THICKNESS), plaster)
        yield _box((x, DOOR_HEIGHT + 0.08, z), (DOOR_WIDTH + 0.44, 0.18, 0.4), _TIMBER)
        yield _box(((left + right) / 2, top - 0.06, z), (right - left, 0.12, 0.44), _STONE)
        for tile in range(count := round((right - left) / 0.2)):
            along = left + (tile + 0.5) * (right - left) / count
            yield _box((along, top + 0.04, z), (0.17, 0.08, 0.66), "#b0553a", 1 - 0.12 * (tile % 2))
    for side in (-1, 1):
        yield _box((side * (HALF_WIDTH + 0.1), 0.9, FRONT + 3.9), (0.2, 1.8, 8.2), "#d9c7a8")
        yield _box((side * (HALF_WIDTH + 0.1), 1.84, FRONT + 3.9), (0.32, 0.08, 8.2), "#b0553a")
        yield from _window(side * 4.02)
    x, y, z = LAMP
    yield _box((x, y + 0.24, z - 0.12), (0.04, 0.04, 0.4), _IRON)
    yield _box((x, y + 0.18, z), (0.26, 0.08, 0.26), _IRON)


def _window(x: float) -> Iterator[Box]:
    yield _box((x, 1.7, FRONT), (0.62, 0.86, 0.04), "#24443a")
    for slat, side in product(range(8), (-1, 1)):
        yield _box((x + 0.15 * side, 1.35 + 0.1 * slat, FRONT), (0.26, 0.075, 0.08), "#4f8a72")
    yield _box((x, 1.22, FRONT), (0.76, 0.08, 0.22), _STONE)


def crates() -> Iterator[Box]:
    for (x, bottom, z), edge in _CRATES:
        y, reach = bottom + edge / 2, edge / 2 - 0.04
        yield _box((x, y, z), (edge - 0.06, edge - 0.02, edge - 0.06), "#4a331c")
        for plank in range(5):
            size = (edge - 0.04, edge / 5 - 0.012, edge - 0.04)
            yield _box((x, y + (plank - 2) * edge / 5, z), size, "#c99a5b", 1 - 0.06 * (plank * 2 % 3))
        for a, b in product((-reach, reach), repeat=2):
            yield _box((x + a, y, z + b), (0.09, edge + 0.014, 0.09), "#a87a42")
            yield _box((x, y + a, z + b), (edge, 0.085, 0.085), "#a87a42")
            yield _box((x + a, y + b, z), (0.085, 0.085, edge), "#a87a42")


def unmodelled() -> Iterator[Box]:
    """Only the camera knows of the blue screens, and of the ribbons that hang before them."""
    for x in DOORWAYS.values():
        yield _box((x, DOOR_HEIGHT / 2, FRONT - 0.3), (DOOR_WIDTH + 0.2, DOOR_HEIGHT + 0.1, 0.02), "#1746e0")
        for ribbon in range(9):
            length, color = 0.25 + 0.025 * (ribbon - 4) ** 2, ("#d9483b", "#f2c14e", "#f3ead8")[ribbon % 3]
            place = (x + (ribbon - 4) * 0.135, DOOR_HEIGHT - length / 2, FRONT)
            yield _box(place, (0.07, length, 0.01), color)
