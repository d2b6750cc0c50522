"""A meeting room, which is real up to the wall that is a screen, and virtual beyond it."""

import numpy as np

from cyclorama import World
from cyclorama_examples.worlds.kit import Kit, rgb

WALL, FAR, NEAR, HALF_WIDTH, CEILING = -1.5, -4.7, 3.4, 2.9, 2.8
SLIDES_AT, SLIDES_SIZE = (0.35, 1.68, FAR + 0.08), (2.56, 1.44, 1)
_OAK, _STEEL, _PLASTER = "#b98d5c", "#3b4046", "#e4ded2"


def _shell(kit: Kit, far: float, near: float) -> Kit:
    """Both halves have the same floor, walls and ceiling, which run on across the screen."""
    middle, depth, chance = (far + near) / 2, near - far, np.random.default_rng(1)
    for x in np.arange(-HALF_WIDTH + 0.1, HALF_WIDTH, 0.2):
        kit.box((x, -0.02, middle), (0.196, 0.04, depth), rgb("#a98259") * chance.uniform(0.88, 1))
    kit.box((0, -0.04, middle), (2 * HALF_WIDTH, 0.04, depth), "#4a3826")
    kit.box((0, CEILING + 0.02, middle), (2 * HALF_WIDTH, 0.04, depth), "#f4f1ea")
    for side in (-1, 1):
        kit.box((side * (HALF_WIDTH + 0.02), CEILING / 2, middle), (0.04, CEILING, depth), _PLASTER)
        kit.box((side * HALF_WIDTH, 0.06, middle), (0.04, 0.12, depth), "#f4f1ea")
    return kit


def _far_wall(kit: Kit) -> None:
    kit.box((0, CEILING / 2, FAR - 0.02), (2 * HALF_WIDTH, CEILING, 0.04), "#35505a")
    for x in np.arange(-HALF_WIDTH + 0.06, -1.2, 0.11):
        kit.box((x, CEILING / 2, FAR + 0.02), (0.07, CEILING, 0.04), _OAK)
    x, y, z = SLIDES_AT
    kit.box((x, y, z - 0.04), (SLIDES_SIZE[0] + 0.08, SLIDES_SIZE[1] + 0.08, 0.06), "#15181b")
    for door in (-1.5, -0.5, 0.5, 1.5):
        kit.box((x + 0.64 * door, 0.36, FAR + 0.22), (0.625, 0.44, 0.4), _PLASTER)
    kit.box((x, 0.6, FAR + 0.22), (2.62, 0.04, 0.44), _OAK)
    kit.box((x, 0.07, FAR + 0.2), (2.4, 0.14, 0.3), _STEEL)


def _table(kit: Kit, x: float, z: float) -> None:
    kit.drum((x, 0.73, z), 0.6, 0.04, "#b9b2a4", sides=40)
    kit.turned((x, 0, z), [(0.32, 0), (0.3, 0.03), (0.04, 0.06), (0.04, 0.71)], _STEEL, 20)
    kit.drum((x - 0.25, 0.8, z + 0.1), 0.04, 0.1, "#d9683b", sides=14)
    kit.box((x + 0.1, 0.757, z + 0.15), (0.3, 0.014, 0.21), "#35505a")


def _plant(kit: Kit, x: float, z: float) -> None:
    kit.turned((x, 0, z), [(0, 0), (0.16, 0), (0.22, 0.45), (0, 0.43)], "#d8d2c4", 18)
    for leaf, (dx, dz) in enumerate(np.random.default_rng(4).uniform(-0.12, 0.12, (14, 2))):
        tall = 0.6 + 0.06 * leaf
        blade = [(0.01, 0), (0.05, 0.5 * tall), (0, tall)]
        kit.turned((x + dx, 0.42, z + dz), blade, ("#3f7a45", "#5a9452")[leaf % 2], 4)


def add_room(world: World) -> None:
    world.set_sky(zenith="#f4f0e8", horizon="#e8e2d6", sun=(-0.35, 0.8, 0.5), sunlight=0.55)
    extension = _shell(Kit(), FAR, WALL)
    _far_wall(extension)
    # The ceiling's lights are the sun, which the walls must not shade.
    world.add_model("extension", extension.mesh(), casts_shadow=False)
    real = _shell(Kit(), WALL, NEAR).box((0, CEILING / 2, NEAR), (2 * HALF_WIDTH, CEILING, 0.04), _PLASTER)
    world.add_model("real-room", real.mesh(), casts_shadow=False, occluder="stand-in")
    furniture = Kit()
    _table(furniture, 0.5, -3.5)
    _plant(furniture, -2.55, FAR + 0.9)
    world.add_model("furniture", furniture.mesh())
    for number, x in enumerate((-1.4, 1.4)):
        strip = world.add(f"light-{number}", shape="box", unlit=True, casts_shadow=False)
        strip.set(position=(x, CEILING - 0.02, (FAR + NEAR) / 2), size=(0.16, 0.03, NEAR - FAR - 0.8))
    glow = {"kind": "point", "color": "#fff0d8", "intensity": 3.5}
    world.add("lamplight", position=(0, 1.7, -2.4), light=glow)
