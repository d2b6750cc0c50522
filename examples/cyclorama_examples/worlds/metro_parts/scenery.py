"""What stands on the land: woods, a village, boats and clouds, and the lookout where a visit begins."""

import numpy as np

from cyclorama import Mesh, World, rotation
from cyclorama_examples.worlds.kit import Array, Kit, Point, mix, rgb
from cyclorama_examples.worlds.metro_parts import land

_X, _Z = land.LOOKOUT_AT
LOOKOUT: tuple[Point, tuple[float, float, float, float]] = (
    (_X, float(land.height(_X, _Z)) + 3.0, _Z),
    rotation(yaw=10),
)
_VILLAGE = (-36.0, 30.0)
_TRUNK = "#6b4a32"


def add_to(world: World) -> None:
    random = np.random.default_rng(1993)
    spots = _wooded_spots(random)
    high = spots[:, 1] + random.normal(0, 4, len(spots)) > 8
    shade = mix((0.68, 0.74, 0.86), (1, 1, 1), land.sunlit(spots + np.array([0, 3, 0])))
    tints = shade * random.uniform((0.78, 0.85, 0.75), 1, spots.shape)
    for name, model, chosen in (("firs", _fir(), high), ("beeches", _beech(), ~high)):
        sizes = random.uniform(0.75, 1.35, chosen.sum()) * (1 + np.hypot(*spots[chosen, ::2].T) / 500)
        world.add_group(
            name,
            spots[chosen],
            model=model,
            sizes=sizes,
            colors=tints[chosen],
            rotations=_turns(random, len(sizes)),
        )

    x, z = (
        np.array([(0, 0), (-9, -5), (-3, -12), (-13, -15), (7, 8), (-8, 7), (-16, -4), (2, 16)]) + _VILLAGE
    ).T
    walls = np.array([rgb(color) for color in ("#ffffff", "#ffe9c9", "#f3d9d0", "#e4eef5")] * 2)
    world.add_group(
        "village", _on_ground(x, z), model=_house(), colors=walls, rotations=_turns(random, len(x))
    )
    world.add_model("lighthouse", _lighthouse(), position=_on_ground(np.array(-4.0), np.array(-8.0)))
    world.add_group(
        "boats", [(16, 0, 20), (-12, 0, 14), (24, 0, -8)], model=_boat(), rotations=_turns(random, 3)
    )

    angle, distance = np.linspace(0, 2 * np.pi, 14, endpoint=False), random.uniform(170, 380, 14)
    sky = np.stack(
        [distance * np.cos(angle), 60 + distance * random.uniform(0.25, 0.45, 14), distance * np.sin(angle)],
        1,
    )
    world.add_group(
        "clouds",
        sky,
        model=_cloud(),
        sizes=random.uniform(10, 19, 14),
        rotations=_turns(random, 14),
        unlit=True,
    )
    world.add_model("lookout", _lookout(), position=LOOKOUT[0], rotation=LOOKOUT[1])


def _on_ground(x: Array, z: Array) -> Array:
    return np.stack([x, land.height(x, z) - 0.3, z], axis=-1)


def _turns(random: np.random.Generator, count: int) -> Array:
    return np.array([rotation(yaw) for yaw in random.uniform(0, 360, count)])


def _wooded_spots(random: np.random.Generator) -> Array:
    angle, distance = random.uniform(0, 2 * np.pi, 1100), 25 + 175 * random.uniform(0, 1, 1100) ** 1.1
    x, z = distance * np.cos(angle), distance * np.sin(angle)
    spots = _on_ground(x, z)
    clear = (land.from_railway(x, z) > 8) & (np.hypot(x - _VILLAGE[0] + 4, z - _VILLAGE[1]) > 23)
    in_the_view = (np.abs(x - _X + 6) < 8 + 0.9 * (_Z - z)) & (z > 30) | (np.hypot(x - _X, z - _Z) < 11)
    wooded = land.ripple(x, z, 75, 9) + random.normal(0, 0.35, len(x)) > 0
    return np.asarray(spots[clear & ~in_the_view & wooded & (spots[:, 1] > 1.2) & (spots[:, 1] < 58)])


def _fir() -> Mesh:
    kit = Kit().turned((0, 0, 0), [(0.3, -1), (0.2, 1.5)], _TRUNK, sides=3)
    for base, radius, color in ((1.2, 2.0, "#2a6b3f"), (3.0, 1.55, "#317a46"), (4.7, 1.05, "#3b8a4e")):
        kit.turned((0, base, 0), [(radius, 0), (0, 1.5 + radius * 0.9)], color, sides=5)
    return kit.mesh()


def _beech() -> Mesh:
    kit = Kit().turned((0, 0, 0), [(0.32, -1), (0.2, 2.2)], _TRUNK, sides=3)
    return kit.turned((0, 1.7, 0), [(0, 0), (1.9, 0.9), (1.7, 2.7), (0, 3.8)], "#7fb548", sides=6).mesh()


def _house() -> Mesh:
    kit = (
        Kit()
        .box((0, 1, 0), (4.2, 5, 5.6), "#f7f1e3")
        .box((0, 4.5, 0), (4.9, 2.1, 6.2), "#b8503a", top=(0, 1))
    )
    kit.box((0.9, 5.2, 1.4), (0.6, 1.5, 0.6), "#8d867c").box((0, 1.2, 0), (0.9, 2, 5.66), "#5b4332")
    for z in (-1.4, 1.4):
        kit.box((0, 2.1, z), (4.26, 0.9, 0.9), "#31465c")
    return kit.mesh()


def _lighthouse() -> Mesh:
    kit = Kit()
    for band in range(4):
        profile = [(1.7 - 0.16 * (band + end), 2.3 * (band + end) - 1) for end in (0, 1)]
        kit.turned((0, 0, 0), profile, "#c8372d" if band % 2 else "#fbf8f0")
    kit.drum((0, 8.3, 0), 1.5, 0.25, "#2b2d33").drum((0, 9.0, 0), 0.75, 1.2, "#ffe9a8")
    return kit.turned((0, 9.6, 0), [(1.15, 0), (0, 1.1)], "#c8372d").mesh()


def _boat() -> Mesh:
    gunwale = np.array(
        [
            (0, 0.6, -2.4),
            (0.85, 0.5, -0.3),
            (0.65, 0.5, 1.8),
            (-0.65, 0.5, 1.8),
            (-0.85, 0.5, -0.3),
            (0, 0.6, -2.4),
        ]
    )
    kit = (
        Kit()
        .skin([gunwale * (0.6, -0.2, 0.8), gunwale], "#7a3f2a")
        .skin([gunwale, gunwale * (0, 1, 0)], "#d9b583")
    )
    kit.skin(np.array([[(0, 1, -0.4), (0.5, 1, 1.9)], [(0, 5.4, -0.4)] * 2]), "#ffffff")
    return kit.skin(np.array([[(0, 0.8, -2.3), (0.3, 0.9, -0.6)], [(0, 4.8, -0.5)] * 2]), "#ffd76a").mesh()


def _cloud() -> Mesh:
    kit = Kit()
    for x, z, size in ((0, 0, 1.0), (1.1, 0.2, 0.72), (-1.15, -0.1, 0.66), (0.3, 0.8, 0.6), (1.9, 0, 0.42)):
        kit.turned((x, 0, z), [(0, 0), (0.85 * size, 0), (size, 0.2 * size)], "#dde7f3", sides=8)
        kit.turned(
            (x, 0, z),
            [(size, 0.2 * size), (0.85 * size, 0.5 * size), (0.45 * size, 0.75 * size), (0, 0.8 * size)],
            "#ffffff",
            sides=8,
        )
    return kit.mesh()


def _lookout() -> Mesh:
    kit = Kit()
    for plank in range(12):
        kit.box((0, -0.04, 0.3 * plank - 1.65), (3.6, 0.06, 0.28), "#b98a55" if plank % 3 else "#ad7e4b")
    for x in (-1.7, 1.7):
        for z in (-1.7, 1.7):
            kit.box((x, -3.6, z), (0.14, 9.0, 0.14), _TRUNK)
        kit.box((x, 0.85, 0), (0.08, 0.08, 3.4), _TRUNK)
    return kit.box((0, 0.85, 1.7), (3.4, 0.08, 0.08), _TRUNK).mesh()


def pointer() -> Mesh:
    kit = Kit().drum((0, 0, 0), 0.011, 0.12, "#3a3f48", axis=2)
    return kit.turned((0, 0, -0.06), [(0, -0.05), (0.015, 0), (0, 0)], "#6fd39a", axis=2).mesh()
