"""A regulation table in a sports hall. The table's middle is over the origin, and its near end is at +Z."""

import math

import numpy as np

from cyclorama import Entity, Lines, World
from cyclorama_examples.worlds.kit import Kit

LENGTH, WIDTH, HEIGHT = 2.74, 1.525, 0.76
NET_HEIGHT, NET_WIDTH = 0.1525, 1.83
DIAMETER, BLADE, THICKNESS = 0.04, 0.16, 0.012
BALL = {"mass": 0.0027, "bounce": 0.9, "friction": 1.0, "hollow": True}
TOP = {"fixed": True, "bounce": 1.0, "friction": 0.25}
RUBBER = {"fixed": True, "bounce": 0.85, "friction": 1.0}
TO_FIST, _GRIP_ANGLE = 0.125, 50
"""From the blade's centre; and degrees that the handle leans forward in the fist."""
COLORS = ("#f08a3c", "#35c2c9")
_WHITE, _STEEL = "#f4f4f0", "#23262d"


def is_over_table(x: float, z: float, margin: float = 0.0) -> bool:
    return abs(x) < WIDTH / 2 + margin and abs(z) < LENGTH / 2 + margin


def add_hall(world: World) -> None:
    world.set_sky(zenith="#aab4cc", horizon="#8d8f9c", sun=(0.2, 1, 0.12), sunlight=0.9)
    world.add("floor", shape="plane", size=(16, 1, 20), position=(0, -0.004, 0), color="#3a3f4d")
    world.add("court", shape="plane", size=(10, 1, 12), color="#9c3f3c", roughness=0.7)
    hall, lamps = Kit(), Kit()
    for side in (-1, 1):
        hall.box((8 * side, 3, 0), (0.1, 6, 20), "#56648a").box((0, 3, 10 * side), (16, 6, 0.1), "#56648a")
        for z in np.linspace(-5, 5, 6):
            hall.box((5 * side, 0.37, z), (0.04, 0.66, 1.92), "#1d3f8f")
            lamps.box((5 * side, 0.71, z), (0.05, 0.02, 1.92), "#b9c8ee")
        for x in np.linspace(-4, 4, 5):
            hall.box((x, 0.37, 6 * side), (1.92, 0.66, 0.04), "#1d3f8f")
            lamps.box((x, 0.71, 6 * side), (1.92, 0.02, 0.05), "#b9c8ee")
        for row in range(4):
            x, y = (5.7 + 0.6 * row) * side, 0.42 * (row + 1)
            hall.box((x, y / 2, 0), (0.6, y, 14), "#4a5266")
            for z in np.linspace(-6.6, 6.6, 25):
                hall.box((x + 0.2 * side, y + 0.14, z), (0.08, 0.28, 0.44), "#c9a15a")
        for z in np.linspace(-8, 8, 5):
            lamps.box((2.5 * side, 5.9, z), (0.4, 0.05, 2.4), "#fffaf0")
            lamps.box((7.9 * side, 4.7, z), (0.05, 1.2, 3.2), "#7f9fd6")
    hall.box((0, 6, 0), (16, 0.1, 20), "#56648a")
    world.add_model("hall", hall.mesh(), casts_shadow=False)
    world.add_model("lamps", lamps.mesh(), unlit=True, casts_shadow=False)
    world.add("air", position=(0, 3, 0), size=(16, 6, 20), acoustics={"decay": 1.1})


def add_table(world: World) -> None:
    size, middle = (WIDTH, 0.03, LENGTH), (0, HEIGHT - 0.015, 0)
    table = world.add("table", shape="box", size=size, position=middle, color="#1f56a8", rigid=TOP)
    table.add_sound(synth="wood", settings={"frequency": 520, "decay": 0.07}, on="hit", near=2, volume=0.5)
    trim = Kit().box((0, HEIGHT, 0), (0.006, 0.002, LENGTH), _WHITE)
    trim.box((0, HEIGHT - 0.06, 0), (WIDTH - 0.1, 0.06, LENGTH - 0.1), _STEEL)
    trim.box((0, HEIGHT + NET_HEIGHT - 0.007, 0), (NET_WIDTH, 0.014, 0.004), _WHITE)
    for side in (-1, 1):
        trim.box((side * (WIDTH / 2 - 0.009), HEIGHT, 0), (0.02, 0.002, LENGTH), _WHITE)
        trim.box((0, HEIGHT, side * (LENGTH / 2 - 0.009)), (WIDTH, 0.002, 0.02), _WHITE)
        trim.box((side * NET_WIDTH / 2, HEIGHT + 0.065, 0), (0.018, 0.18, 0.018), _STEEL)
        trim.box((side * (NET_WIDTH / 2 - 0.1), HEIGHT - 0.02, 0), (0.2, 0.03, 0.03), _STEEL)
        for z in (0.25 * side, 1.05 * side):
            trim.box((0, 0.22, z), (1.2, 0.03, 0.03), _STEEL)
            for x in (-0.6, 0.6):
                trim.box((x, 0.35, z), (0.05, 0.7, 0.05), _STEEL)
    world.add_model("trim", trim.mesh(), roughness=0.6, metallic=0)

    size, middle = (NET_WIDTH, NET_HEIGHT, 0.003), (0, HEIGHT + NET_HEIGHT / 2, 0)
    slack = {"fixed": True, "bounce": 0.15}
    net = world.add("net", shape="box", size=size, position=middle, color="#10131a", opacity=0.3, rigid=slack)
    upright = [[(x, -0.5, 0), (x, 0.5, 0)] for x in np.linspace(-0.5, 0.5, 49)]
    level = [[(-0.5, y, 0), (0.5, y, 0)] for y in np.linspace(-0.5, 0.5, 5)]
    ends = np.reshape(upright + level, (-1, 3)) * size
    cords = Lines(ends, np.arange(len(ends)).reshape(-1, 2))
    world.add_model("net.cords", cords, parent=net, color="#39425a", thickness=0.002)


def add_ball(world: World) -> Entity:
    ball = world.add(
        "ball", shape="sphere", size=DIAMETER, position=(0.3, 0.78, 0.4), rigid=BALL, glow="gray"
    )
    ball.add_sound(synth="wood", settings={"frequency": 2100, "decay": 0.04}, on="hit", near=2, tone=0.9)
    return ball


def add_paddle(world: World, name: str, parent: Entity) -> Entity:
    """Its origin is the blade's centre, its tip is up, and its red forehand side faces -Z."""
    paddle = world.add(name, parent=parent)
    look = Kit().drum((0, 0, -0.005), BLADE / 2 + 0.001, 0.005, "#d3202a", axis=2, sides=28)
    look.drum((0, 0, 0.005), BLADE / 2 + 0.001, 0.005, "#17171a", axis=2, sides=28)
    look.turned(
        (0, 0, 0), [(0, -0.18), (0.017, -0.18), (0.013, -0.12), (0.015, -0.07), (0, -0.06)], "#c99a5b"
    )
    world.add_model(f"{name}.look", look.mesh(), parent=paddle)
    size, upright = (BLADE, THICKNESS, BLADE), {"pitch": 90}
    blade = world.add(
        f"{name}.blade",
        parent=paddle,
        shape="cylinder",
        size=size,
        rotation=upright,
        color="tan",
        rigid=RUBBER,
    )
    blade.add_sound(synth="wood", settings={"frequency": 900, "decay": 0.05}, on="hit", near=2, volume=0.7)
    world.add(
        f"{name}.grip", parent=paddle, position=(0, -TO_FIST, 0), rotation={"yaw": -90, "pitch": _GRIP_ANGLE}
    )
    return paddle


def put_in_hand(paddle: Entity) -> None:
    """Its parent is a wand, which then lies where its grip is."""
    lean = math.radians(_GRIP_ANGLE)
    tip = TO_FIST * np.array([0, math.cos(lean), -math.sin(lean)])
    paddle.set(position=tip, rotation={"yaw": 90, "roll": -_GRIP_ANGLE})


class Scoreboard:
    def __init__(self, world: World) -> None:
        self._board = board = world.add("score")
        world.add("score.case", parent=board, shape="box", size=(2.1, 1.3, 0.1), color="#11141b")

        def plate(name: str, x: float, y: float, width: float, height: float, color: str) -> Entity:
            return world.widgets.text(
                f"score.{name}", " ", width, height, parent=board, position=(x, y, 0.06), text_color=color
            )

        self._names = [plate(f"name{end}", end - 0.5, 0.48, 0.96, 0.22, COLORS[end]) for end in (0, 1)]
        self._points = [plate(f"points{end}", end - 0.5, 0.02, 0.96, 0.64, COLORS[end]) for end in (0, 1)]
        self._call = plate("call", 0, -0.46, 1.96, 0.26, "white")

    def hang(self, is_at_the_end: bool) -> None:
        """Where it faces whoever plays, or else whoever watches."""
        place, yaw = ((-2.4, 2.1, -5.5), 15) if is_at_the_end else ((-4.6, 2.5, -0.6), 90)
        self._board.set(position=place, rotation={"yaw": yaw})

    def show(self, names: list[str], points: list[int], server: int, call: str) -> None:
        for end in (0, 1):
            self._names[end].text = f"• {names[end]}" if end == server else names[end]
            self._points[end].text = str(points[end])
        self._call.text = call
