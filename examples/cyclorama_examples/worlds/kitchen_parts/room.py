"""What stands still in the kitchen. Its free floor is three metres wide, as a CAVE's is."""

from typing import Any

import numpy as np

from cyclorama import Entity, World
from cyclorama_examples.worlds.kit import Kit

FRONT, DEPTH, TOP = 1.55, 0.6, 0.9
"""How far the units' fronts are from the middle of the floor; how deep they are; and how high."""
WALL, HEIGHT, DOORWAY = FRONT + DEPTH, 2.6, 2.3
MAT = (FRONT + 0.24, TOP + 0.004, -0.55)
GREEN, CREAM, OAK, STEEL, DARK = "#6f9484", "#f3eee2", "#c99d66", "#c3c9cf", "#2b2f33"
_PLASTER, _WHITE = "#f4e9d6", "#fbfaf6"
_REGIONS = {
    "By the fridge": (-1.05, 0.55, 1.0, 1.1),
    "By the cooker": (-1.05, -0.3, 1.0, 0.6),
    "Left units": (-0.95, -1.075, 1.2, 0.95),
    "By the sink": (0, -1.075, 0.7, 0.95),
    "Right units": (0.95, -1.175, 1.2, 0.75),
    "At the counter": (1.05, -0.4, 1.0, 0.8),
    "By the pantry": (1.05, 0.55, 1.0, 1.1),
    "Middle": (0, 0.25, 1.1, 1.7),
}


def along(wall: str, at: float, height: float = 0.0, back: float = 0.0) -> dict[str, Any]:
    """The placement of a unit that faces +Z, with its origin at the middle of its front's foot."""
    out = FRONT + back
    places = {
        "back": ((at, height, -out), 0),
        "left": ((-out, height, at), 90),
        "right": ((out, height, at), -90),
    }
    return {"position": places[wall][0], "rotation": {"yaw": places[wall][1]}}


def add_room(world: World) -> Entity:
    """Returns the counter, on which breakfast is laid."""
    world.set_sky(sun=(-0.35, 0.75, 0.6), sunlight=0.45, zenith="#bcd6f2", horizon="#eef3f6", exposure=1.1)
    _add_shell(world)
    _add_garden(world)
    for name, (x, z, width, depth) in _REGIONS.items():
        world.add_region(name, (x, 0, z), width, depth)
    world.add_model("worktop", _worktop().mesh())
    world.add_model("cooker", _cooker().mesh(), landmark="Cooker", **along("left", -0.55))
    world.add_model("hood", _hood().mesh(), **along("left", -0.55, 1.65))
    for number, (wall, at) in enumerate([("back", -1.225), ("back", 1.225), ("left", -1.2)]):
        world.add_model(
            f"shelves {number}", _shelves(0.7 if wall == "left" else 0.65).mesh(), **along(wall, at)
        )
    world.add_model("kettle", _kettle().mesh(), position=(-1.75, TOP, -1.75))
    world.add_model("plant", _plant().mesh(), position=(1.8, TOP, -1.8))
    counter = (
        Kit().box((0, 0.48, -0.31), (1.6, 0.76, 0.58), GREEN).box((0, 0.05, -0.34), (1.6, 0.1, 0.5), DARK)
    )
    for slat in np.linspace(-0.75, 0.75, 16):
        counter.box((slat, 0.48, -0.015), (0.085, 0.74, 0.014), GREEN)
    counter.box((0, TOP - 0.02, -0.29), (1.6, 0.04, 0.62), OAK).box(
        (0.2, TOP, -0.28), (0.8, 0.006, 0.46), "#33608c"
    )
    return world.add_model("counter", counter.mesh(), landmark="Counter", **along("right", -0.75))


def _add_shell(world: World) -> None:
    floor, middle, length = Kit(), (DOORWAY - WALL) / 2, DOORWAY + WALL
    for row in range(11):
        for column in range(10):
            place = (0.43 * column - 1.935, -0.01, 0.43 * row - 1.935)
            floor.box(place, (0.424, 0.02, 0.424), ("#e3d5bd", "#c9b594")[(row + column) % 2])
    world.add_model("floor", floor.box((0, -0.014, 0.2), (4.3, 0.02, 4.8), "#a39680").mesh())

    walls = Kit().box((0, 0.55, -WALL - 0.05), (1.3, 1.1, 0.1), _PLASTER)
    walls.box((0, 2.3, -WALL - 0.05), (1.3, 0.6, 0.1), _PLASTER)
    for side in (-1, 1):
        walls.box((side * (WALL + 0.05), HEIGHT / 2, middle), (0.1, HEIGHT, length + 0.2), _PLASTER)
        walls.box((side * 1.4, HEIGHT / 2, -WALL - 0.05), (1.5, HEIGHT, 0.1), _PLASTER)
        walls.box((side * 1.3, HEIGHT / 2, DOORWAY + 0.05), (1.7, HEIGHT, 0.1), _PLASTER)
        walls.box((side * (WALL - 0.008), 0.05, 1.65), (0.016, 0.1, 1.3), _WHITE)
    walls.box((0, 2.35, DOORWAY + 0.05), (0.9, 0.5, 0.1), _PLASTER)
    for x in (-0.63, 0, 0.63):
        walls.box((x, 1.55, -WALL - 0.02), (0.045, 0.9, 0.06), _WHITE)
    walls.box((0, 1.98, -WALL - 0.02), (1.3, 0.045, 0.07), _WHITE).box(
        (0, 1.11, -WALL), (1.4, 0.04, 0.14), _WHITE
    )
    world.add_model("walls", walls.mesh(), casts_shadow=False)
    door = Kit().box((0, 1.05, 0), (0.9, 2.1, 0.04), OAK).box((0.33, 1.02, -0.05), (0.12, 0.02, 0.02), STEEL)
    world.add_model("door", door.mesh(), position=(0, 0, DOORWAY + 0.05), casts_shadow=False)
    overhead: dict[str, Any] = {"unlit": True, "casts_shadow": False, "solid": False}
    size, place = (2 * WALL, 0.02, length), (0, HEIGHT, middle)
    world.add("ceiling", shape="box", size=size, position=place, color="#e9e4da", **overhead)
    lamp = {"kind": "point", "intensity": 3.5, "color": "#fff1dc"}
    world.add("lamp", shape="sphere", size=(0.4, 0.16, 0.4), position=(0, HEIGHT, -0.2), **overhead)
    world.add("lamplight", position=(0, 2.1, -0.1), light=lamp)

    tiles = Kit()
    for row in range(6):
        for column in range(21):
            x, y = 0.2 * column - 2.05 + 0.1 * (row % 2), TOP + 0.05 + 0.1 * row
            shade = ("#dfeceb", "#d3e4e4", "#e8f1ef")[(row * 2 + column * column) % 3]
            if row < 2 or abs(x) > 0.7:
                tiles.box((x, y, -WALL), (0.194, 0.094, 0.012), shade)
            for side in (-1, 1) if x < -0.05 else ():
                tiles.box((side * WALL, y, x), (0.012, 0.094, 0.194), shade)
    world.add_model("tiles", tiles.mesh(), casts_shadow=False, solid=False)


def _add_garden(world: World) -> None:
    world.add("lawn", shape="plane", size=400, position=(0, -0.05, 0), color="#8db56b")
    crown = [(0, 1.1), (0.9, 1.5), (1.15, 2.2), (0.8, 2.9), (0, 3.2)]
    tree = Kit().drum((0, 0.7, 0), 0.11, 1.4, "#7a5a3c").turned((0, 0, 0), crown, "#5b9450", 7)
    places = [(-2.2, 0, -11), (2.6, 0, -14), (-7, 0, -13), (8, 0, -11), (0.3, 0, -24)]
    world.add_group("trees", places, model=tree.mesh(), sizes=[1, 1.3, 1.4, 1.1, 1.2])


def _worktop() -> Kit:
    kit, behind = Kit(), -FRONT - DEPTH / 2
    for side in (-1, 1):
        kit.box((side * 1.2, TOP - 0.02, behind + 0.01), (1.9, 0.04, DEPTH + 0.02), OAK)
        kit.box((side * 1.85, 0.43, behind), (DEPTH, 0.86, DEPTH), GREEN)
    kit.box((-FRONT - 0.29, TOP - 0.02, -1.19), (DEPTH + 0.02, 0.04, 0.68), OAK)
    kit.box((0, TOP - 0.02, -FRONT - 0.03), (0.5, 0.04, 0.1), OAK).box(
        (0, TOP - 0.02, -2.08), (0.5, 0.04, 0.14), OAK
    )
    kit.box((0, TOP - 0.035, -1.82), (0.5, 0.01, 0.38), "#8d969e")
    for x, z, width, depth in (
        (-0.25, -1.82, 0.02, 0.4),
        (0.25, -1.82, 0.02, 0.4),
        (0, -1.63, 0.52, 0.02),
        (0, -2.01, 0.52, 0.02),
    ):
        kit.box((x, TOP - 0.014, z), (width, 0.036, depth), STEEL)
    kit.drum((0, TOP + 0.13, -2.06), 0.014, 0.26, STEEL).drum(
        (0, TOP + 0.25, -1.97), 0.012, 0.2, STEEL, axis=2
    )
    return kit.drum((0, TOP + 0.23, -1.88), 0.013, 0.05, STEEL)


def carcass(width: float, low: float, high: float, depth: float, shelves: list[float], color: str) -> Kit:
    """An open box, with shelves whose tops are at these heights."""
    kit, middle, height = Kit(), (low + high) / 2, high - low
    for side in (-1, 1):
        kit.box((side * (width / 2 - 0.01), middle, -depth / 2), (0.02, height, depth), color)
    kit.box((0, middle, 0.015 - depth), (width - 0.04, height, 0.02), "#b9b4a6")
    for level in (low + 0.02, *shelves, high):
        kit.box((0, level - 0.01, -depth / 2), (width - 0.04, 0.02, depth), CREAM if level < high else color)
    return kit.box((0, low / 2, -depth / 2 - 0.03), (width, low, depth - 0.06), DARK) if low else kit


def with_baskets(kit: Kit, width: float, levels: list[float]) -> Kit:
    for level in levels:
        kit.box((0, level + 0.09, -0.25), (width - 0.2, 0.18, 0.4), "#b98d58", top=(1.12, 1.08))
        kit.box((0, level + 0.13, -0.038), (0.1, 0.025, 0.01), "#6b4a32")
    return kit


def _shelves(width: float) -> Kit:
    kit = with_baskets(carcass(width, 0.1, TOP - 0.04, DEPTH, [0.48], GREEN), width, [0.12])
    pan = [(0, 0), (0.11, 0), (0.11, 0.14), (0.115, 0.145), (0.02, 0.165), (0.02, 0.19), (0, 0.19)]
    return kit.turned((-0.13, 0.48, -0.18), pan, "#c4553b", 16).drum(
        (0.15, 0.53, -0.18), 0.09, 0.1, STEEL, sides=16
    )


def _cooker() -> Kit:
    kit = Kit().box((0, TOP / 2, -0.3), (0.6, TOP, 0.6), STEEL).box((0, TOP, -0.3), (0.58, 0.012, 0.56), DARK)
    kit.box((0, 0.42, 0), (0.48, 0.4, 0.012), DARK).drum((0, 0.69, 0.035), 0.011, 0.48, _WHITE, axis=0)
    for number in range(4):
        kit.drum((0.13 * number - 0.195, 0.81, 0.01), 0.022, 0.03, DARK, axis=2)
        ring = (0.28 * (number % 2) - 0.14, TOP + 0.008, -0.16 - 0.27 * (number // 2))
        kit.drum(ring, 0.09, 0.006, "#555b61", sides=18)
    return kit


def _hood() -> Kit:
    kit = Kit().box((0, 0.02, -0.35), (0.62, 0.04, 0.5), STEEL)
    kit.box((0, 0.14, -0.38), (0.6, 0.2, 0.44), STEEL, top=(0.45, 0.6))
    return kit.box((0, 0.58, -0.42), (0.26, 0.74, 0.34), STEEL)


def _kettle() -> Kit:
    body = [(0, 0), (0.09, 0), (0.095, 0.04), (0.07, 0.18), (0.015, 0.2), (0.015, 0.225), (0, 0.225)]
    kit = Kit().turned((0, 0, 0), body, "#c4553b", 16).box((0.095, 0.15, 0), (0.06, 0.025, 0.025), "#c4553b")
    return kit.box((-0.125, 0.11, 0), (0.018, 0.13, 0.025), DARK).box(
        (-0.1, 0.17, 0), (0.065, 0.018, 0.025), DARK
    )


def _plant() -> Kit:
    kit = Kit().turned((0, 0, 0), [(0, 0), (0.07, 0), (0.1, 0.16), (0, 0.15)], "#c47a52", 12)
    for leaf in range(9):
        foot, height = (0.055 * np.cos(2.4 * leaf), 0.14, 0.055 * np.sin(2.4 * leaf)), 0.2 + 0.025 * leaf
        kit.turned(foot, [(0.008, 0), (0.035, height / 2), (0, height)], ("#4f8a4b", "#6aa35a")[leaf % 2], 4)
    return kit
