"""The workshop's room, models and pictures, all generated."""

import math

from PIL import Image, ImageDraw, ImageFont

from cyclorama import Mesh, World
from cyclorama_examples.worlds.kit import Kit

_WALL, _WOOD, _DARK, _BRASS = "#ece4d4", "#c2955f", "#2b2d33", "#e6b84c"


def add_room(world: World) -> None:
    world.add("garden", shape="plane", size=400, position=(0, -0.06, 0), color="#6fa552")
    room = Kit()
    for plank in range(20):
        room.box(
            (0.4 * plank - 3.8, -0.025, -0.5), (0.396, 0.05, 6), ("#a87c4f", "#b3875a", "#9f7448")[plank % 3]
        )
    room.box((0, -0.03, -0.5), (8, 0.05, 6), "#5b4332")
    room.box((-1, 1.5, -3.5), (6, 3, 0.1), _WALL).box((3.5, 1.5, -3.5), (1, 3, 0.1), _WALL)
    room.box((2.5, 2.55, -3.5), (1, 0.9, 0.1), _WALL).box((-1, 0.06, -3.44), (6, 0.12, 0.03), "#8d867c")
    for side in (-4, 4):
        room.box((side, 1.5, -0.5), (0.1, 3, 6), _WALL)
    room.box((0.1, 2.05, -3.455), (2.0, 1.16, 0.02), _DARK).box((-1.77, 0.5, -1.94), (0.05, 1.0, 0.05), _DARK)
    world.add_model("room", room.mesh())

    bench = Kit().box((0, 0.87, 0), (2.1, 0.06, 0.9), _WOOD).box((0, 0.74, 0.39), (1.9, 0.2, 0.04), "#6b4a32")
    for x in (-0.95, 0.95):
        for z in (-0.37, 0.37):
            bench.box((x, 0.42, z), (0.08, 0.84, 0.08), "#6b4a32")
    world.add_model("bench", bench.mesh(), position=(0, 0, -1.9))
    tree = (
        Kit()
        .turned((0, 0, 0), [(0.15, 0), (0.12, 1.2)], "#6b4a32")
        .turned((0, 0.9, 0), [(0, 0), (1.1, 0), (0, 2.8)], "#317a46")
    )
    world.add_group(
        "trees",
        [(3.2, 0, -9), (6.5, 0, -11), (0.5, 0, -13), (-5, 0, -12)],
        model=tree.mesh(),
        sizes=[1.2, 1.6, 2, 1.8],
    )


def magnifier() -> Mesh:
    ring = [(0.06, -0.012), (0.075, -0.012), (0.075, 0.012), (0.06, 0.012), (0.06, -0.012)]
    kit = (
        Kit()
        .turned((0, 0, -0.06), ring, _BRASS, sides=20)
        .drum((0, 0, -0.06), 0.06, 0.006, "#bfe3f5", sides=20)
    )
    return kit.drum((0, 0, 0.08), 0.013, 0.14, _DARK, axis=2).mesh()


def pendulum() -> Mesh:
    return (
        Kit()
        .box((0, -0.25, 0), (0.015, 0.5, 0.01), _BRASS)
        .drum((0, -0.55, 0), 0.08, 0.02, _BRASS, 2, 20)
        .mesh()
    )


def hand(unit: str) -> Mesh:
    length, width, z = {
        "hours": (0.14, 0.022, 0),
        "minutes": (0.2, 0.014, 0.004),
        "seconds": (0.22, 0.005, 0.008),
    }[unit]
    return (
        Kit()
        .box(
            (0, length / 2 - 0.02, z),
            (width, length + 0.04, 0.003),
            "#c8372d" if unit == "seconds" else _DARK,
        )
        .mesh()
    )


def clock_face() -> Image.Image:
    face = Image.new("RGB", (512, 512), "#6b4a32")
    pen, font = ImageDraw.Draw(face), ImageFont.load_default(62)
    pen.ellipse((4, 4, 508, 508), "#fbf6e8")
    for hour in range(1, 13):
        angle = hour * math.pi / 6
        pen.text(
            (256 + 205 * math.sin(angle), 256 - 205 * math.cos(angle)), str(hour), _DARK, font, anchor="mm"
        )
    return face


def slides() -> list[Image.Image]:
    pages = [
        ("The workshop", "Press this screen for the next slide.", "#1f5fa8"),
        ("The lid", "Let it go near the pot, and a magnet takes it.", "#2c7a57"),
        ("The magnifier", "Pick it up. Hold the trigger on a toy, and lift.", "#a8501f"),
        ("The door", "Walk up to it.", "#5b4a8f"),
    ]
    images = []
    for number, (title, line, color) in enumerate(pages):
        images.append(image := Image.new("RGB", (960, 540), color))
        pen = ImageDraw.Draw(image)
        pen.text((480, 205), title, "white", ImageFont.load_default(104), anchor="mm")
        pen.text((480, 335), line, "#ffe9a8", ImageFont.load_default(42), anchor="mm")
        for dot in range(len(pages)):
            pen.circle((420 + 40 * dot, 470), 10, "white" if dot == number else None, "white", 2)
    return images
