"""A fairy ring at dusk, among toadstools and grass that are taller than the players, and their wands."""

from typing import Any

import numpy as np

from cyclorama import Attributes, Entity, Mesh, Participant, World, rotation
from cyclorama_examples.worlds.hummingbird_parts.shapes import Piece, ball, leaf, limb, turned
from cyclorama_examples.worlds.kit import Kit

CENTRE, RADIUS = (0.0, 0.0, -4.6), 3.6
_CHALK = "#ffe9a8"


def _joined(pieces: list[Piece]) -> Mesh:
    meshes = [piece.mesh() for piece in pieces]
    corners = np.concatenate([mesh.vertices[mesh.indices] for mesh in meshes])
    return Mesh(corners["position"], normals=corners["normal"], colors=corners["color"][:, :3])


def _toadstool(cap: str) -> Mesh:
    """It is a metre tall."""
    chance, slope = np.random.default_rng(5), np.linspace(np.pi / 2, 0, 9)
    heights, radii = [0.7, 0.66, *0.68 + 0.32 * np.cos(slope)], [0, 0.5, *0.55 * np.sin(slope)]
    dome = turned((0, 0, 0), (0, 1, 0), np.array(heights), np.array(radii), 24)
    up, about = chance.uniform(0.35, 1.3, 13), np.arange(13) * 2.4
    spots = np.stack(
        [0.535 * np.sin(up) * np.cos(about), 0.68 + 0.31 * np.cos(up), 0.535 * np.sin(up) * np.sin(about)], 1
    )
    pieces = [
        limb((0, 0, 0), (0, 0.72, 0), [0.14, 0.11, 0.085, 0.09], "#cdbb9a #fff3dc"),
        Piece(dome, "#ffe3b8 " * 2 + f"{cap} " * 8),
        *(Piece(ball(spot, (0.05, 0.035, 0.05), "").rows[::3, ::2], "#fff8ea") for spot in spots),
    ]
    return _joined(pieces)


def _tuft() -> Mesh:
    ways = [np.array([np.sin(angle), 0, np.cos(angle)]) for angle in np.arange(7) * 2.4]
    return _joined(
        [
            Piece(
                leaf(0.03 * way, lean * way + (0, 1.15 - lean, 0), 0.075, "", way).rows[::2, ::2],
                "#123c2c #2f8a4a #9fdc6a",
            )
            for way, lean in zip(ways, np.linspace(0.1, 0.5, 7), strict=True)
        ]
    )


def _round(
    angles: np.ndarray, distances: np.ndarray | float, heights: np.ndarray | float = 0.0
) -> np.ndarray:
    return np.stack([distances * np.sin(angles), heights + 0 * angles, distances * np.cos(angles)], 1)


def _lawn() -> Mesh:
    lawn = Kit()
    for ring, color in enumerate(["#4f9f52", "#459349"] * 3):
        lawn.turned((0, 0.004, 0), [((ring + 1) * RADIUS / 6, 0), (ring * RADIUS / 6, 0)], color, sides=64)
    lawn.turned((0, 0.004, 0), [(RADIUS + 0.07, 0), (RADIUS, 0)], _CHALK, sides=64)
    return lawn.box((0, 0.004, 0), (0.06, 0.006, 2 * RADIUS), _CHALK).mesh()


def add_glade(world: World) -> Entity:
    """Returns the court. The players stand along its X axis."""
    world.set_sky(zenith="#27307e", horizon="#f0a0a0", sun=(0.15, 1, 0.3), daylight=0.8, visibility=45)
    world.add("ground", shape="plane", size=400, color="#1f5238")
    glade, chance = world.add("glade", position=CENTRE), np.random.default_rng(2003)

    def plant(name: str, model: Mesh, places: np.ndarray, low: float, high: float) -> None:
        turns = [
            rotation(yaw=yaw, roll=tilt) for yaw, tilt in chance.uniform((0, -7), (360, 7), (len(places), 2))
        ]
        sizes = chance.uniform(low, high, len(places))
        world.add_group(name, places, model=model, rotations=turns, sizes=sizes, parent=glade)

    red, blue = _toadstool("#e0342c"), _toadstool("#7a5cf0")
    plant("ring", red, _round(np.linspace(0.45, 2 * np.pi - 0.45, 30), RADIUS + 0.3), 0.18, 0.36)
    for name, model, count, heights in (
        ("red", red, 11, (2.5, 6)),
        ("blue", blue, 9, (1.5, 4)),
        ("grass", _tuft(), 90, (1.5, 4.5)),
    ):
        angles = (np.arange(count) + chance.uniform(0, 0.7, count)) * 2 * np.pi / count
        plant(name, model, _round(angles, chance.uniform(10, 16, count)), *heights)
    places = _round(*chance.uniform((0, 5.5, 0.4), (2 * np.pi, 10, 4.5), (90, 3)).T)
    look: Attributes = {"size": 0.05, "color": "#fff2a0", "casts_shadow": False, "solid": False}
    flies = world.add_group("fireflies", places, shape="sphere", parent=glade, unlit=True, look=look)
    flies.attach_members("swarm", radius=0.7, speed=0.3)
    return world.add_model("court", _lawn(), parent=glade)


def spot(x: float) -> dict[str, Any]:
    """The placing of someone who faces the middle from there, or with 0 from beside the court."""
    return {"position": (x, 0, 0 if x else -CENTRE[2]), "rotation": {"yaw": 90 * float(np.sign(x))}}


def add_bat(world: World, person: Participant) -> None:
    """A fairy's wand on the person's own, which the torus bounces off."""
    stick = world.add(f"{person.name}.bat", shape="cylinder", size=(0.012, 0.5, 0.012))
    stick.set(parent=person.wand, position=(0, 0, -0.25), rotation={"pitch": -90})
    tip = world.add(f"{person.name}.bat.tip", parent=stick, shape="sphere", size=0.05, position=(0, 0.25, 0))
    for part in (stick, tip):
        part.set(rigid="fixed", color=_CHALK, glow="#b08a30")
