"""What the story's agents look and sound like, and the place that they are in."""

from collections.abc import Iterable

import numpy as np

from cyclorama import Entity, Mesh, World
from cyclorama_examples.worlds.courtyard_parts import plan
from cyclorama_examples.worlds.kit import Array, Kit

TARGET_HEIGHT, SAMPLE_RATE, SLATE = 1.3, 24_000, "#26323a"
_ROOM_DEPTH, _ROOM_HEIGHT = 2.6, 2.9


def _mesh(boxes: Iterable[plan.Box]) -> Mesh:
    kit = Kit()
    for box in boxes:
        kit.box(*box)
    return kit.mesh()


def add_set(world: World) -> None:
    """A camera shows the real things. A screen that has none draws these models of them."""
    world.set_sky(zenith=plan.ZENITH, horizon=plan.HORIZON, sun=plan.SUN)
    world.add_model("paving", _mesh(plan.paving()), occluder="stand-in", solid=False, casts_shadow=False)
    ground = world.add("ground", shape="box", color="#6b6154", occluder="stand-in", walkable=True)
    ground.set(size=(2 * plan.HALF_WIDTH, 0.1, 8), position=(0, -0.055, plan.FRONT + 4))
    world.add_model("houses", _mesh(plan.houses()), occluder="stand-in")
    world.add_model("crates", _mesh(plan.crates()), occluder="stand-in")


def add_rooms(world: World) -> Entity:
    """The houses have no real insides: these show in place of the blue screens."""
    kit, back = Kit(), plan.FRONT - _ROOM_DEPTH
    middle = (back + plan.FRONT - plan.THICKNESS) / 2
    depth, width = _ROOM_DEPTH - plan.THICKNESS, 2 * plan.HALF_WIDTH
    kit.box((0, -0.02, plan.FRONT - _ROOM_DEPTH / 2), (width, 0.05, _ROOM_DEPTH), "#8a5a3c")
    kit.box((0, _ROOM_HEIGHT, middle), (width, 0.05, depth), "#5a4630")
    for x in (-plan.HALF_WIDTH, plan.HALF_WIDTH):
        kit.box((x, _ROOM_HEIGHT / 2, middle), (0.05, _ROOM_HEIGHT, depth), "#6e2a33")
    for fold, x in enumerate(np.arange(-plan.HALF_WIDTH + 0.1, plan.HALF_WIDTH, 0.2)):
        kit.drum((x, _ROOM_HEIGHT / 2, back), 0.13, _ROOM_HEIGHT, ("#1f5c55", "#2a7268")[fold % 2], sides=6)
    return world.add_model("rooms", kit.mesh(), mask=True, glow="#1a140c")


def target(color: str) -> Mesh:
    """A painted board on a trolley, with its origin at the bull."""
    kit = Kit().box((0, -0.7, -0.04), (0.06, 1.0, 0.04), "#e8dcc0")
    kit.box((0, 0.13 - TARGET_HEIGHT, 0), (0.5, 0.08, 0.26), color)
    for x in (-0.18, 0.18):
        kit.drum((x, 0.08 - TARGET_HEIGHT, 0), 0.08, 0.3, SLATE, axis=2)
    for ring in range(5):
        kit.drum((0, 0, 0), 0.38 - 0.075 * ring, 0.04 + 0.006 * ring, (color, "#fff6e0")[ring % 2], 2, 32)
    return kit.mesh()


def popgun() -> Mesh:
    barrel = [(0, -0.26), (0.036, -0.26), (0.02, -0.2), (0.02, -0.02), (0, -0.02)]
    kit = Kit().turned((0, 0, 0), barrel, "#e0b040", 16, axis=2)
    kit.box((0, 0, 0), (0.05, 0.055, 0.13), "#d9483b")
    return kit.box((0, -0.07, 0.04), (0.034, 0.1, 0.045), "#7a5431").mesh()


def add_cloud(world: World, puff: Entity) -> None:
    for number, place in enumerate(np.random.default_rng(3).normal(0, 0.15, (9, 3))):
        ball = world.add(f"{puff.name}.{number}", parent=puff, shape="sphere", position=place, size=0.4)
        ball.set(opacity=0.35, glow="#777777")


def tinkle() -> Array:
    """Small pieces of glass, each of which rings as it lands."""
    chance, seconds = np.random.default_rng(2), np.arange(SAMPLE_RATE) / SAMPLE_RATE
    starts, pitches = 0.7 * np.linspace(0, 1, 24)[:, None] ** 2, chance.uniform(2200, 8000, (24, 1))
    ages = (seconds - starts).clip(0)
    return np.asarray(0.12 * (np.sin(2 * np.pi * pitches * ages) * np.exp(-35 * ages - 2 * starts)).sum(0))
