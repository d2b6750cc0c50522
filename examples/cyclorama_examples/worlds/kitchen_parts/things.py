"""What is kept in the kitchen. Each stands on its origin, and faces +Z."""

from typing import NamedTuple

from cyclorama import Entity, World
from cyclorama_examples.worlds.kit import Kit, Point
from cyclorama_examples.worlds.kitchen_parts.room import STEEL


class Packet(NamedTuple):
    size: Point
    color: str
    ink: str = "white"


_PACKETS = {
    "cereal": Packet((0.2, 0.28, 0.07), "#f2b134", "#7a2a12"),
    "biscuits": Packet((0.19, 0.24, 0.07), "#d9722e"),
    "flour": Packet((0.14, 0.2, 0.09), "#efe6d2", "#33608c"),
    "rice": Packet((0.14, 0.18, 0.07), "#4f8a4b"),
    "milk": Packet((0.1, 0.21, 0.1), "#fbfaf6", "#1f5fa8"),
    "juice": Packet((0.1, 0.21, 0.1), "#f08c1e"),
    "butter": Packet((0.15, 0.06, 0.08), "#f5dd7a", "#7a2a12"),
    "soap": Packet((0.17, 0.24, 0.1), "#3b8ad9"),
}
_CROCKERY = {
    "bowl": (
        [(0, 0), (0.045, 0), (0.08, 0.035), (0.095, 0.085), (0.088, 0.085), (0.04, 0.012), (0, 0.012)],
        "#e2574c",
    ),
    "plate": ([(0, 0), (0.07, 0), (0.115, 0.03), (0.11, 0.034), (0.068, 0.01), (0, 0.01)], "#5b93c7"),
    "mug": ([(0, 0), (0.045, 0), (0.048, 0.11), (0.041, 0.11), (0.04, 0.01), (0, 0.01)], "#f2b134"),
    "jug": (
        [(0, 0), (0.06, 0), (0.075, 0.07), (0.045, 0.16), (0.055, 0.2), (0.04, 0.16), (0, 0.15)],
        "#5b93c7",
    ),
}


def add_thing(world: World, name: str, parent: Entity, position: Point) -> Entity:
    if name not in _PACKETS:
        return world.add_model(name, _shape_of(name).mesh(), parent=parent, position=position, roughness=0.4)
    (width, height, depth), color, ink = _PACKETS[name]
    kit = Kit().box((0, height / 2, 0), (width, height, depth), color)
    if name in ("milk", "juice"):
        kit.box(
            (0, height + 0.025, 0),
            (width, 0.05, depth),
            "#1f5fa8" if name == "milk" else "#4f8a4b",
            (1, 0.05),
        )
    thing = world.add_model(name, kit.mesh(), parent=parent, position=position)
    size, place = (width * 0.96, min(height * 0.9, width / 2), 1), (0, height * 0.55, depth / 2 + 0.002)
    world.add(
        f"{name}.label",
        parent=thing,
        shape="panel",
        size=size,
        position=place,
        color=color,
        text=name.upper(),
        text_color=ink,
    )
    return thing


def _shape_of(name: str) -> Kit:
    kit = Kit()
    if name in _CROCKERY:
        kit.turned((0, 0, 0), *_CROCKERY[name], sides=24)
        return kit.box((0.065, 0.06, 0), (0.035, 0.06, 0.012), _CROCKERY[name][1]) if name == "mug" else kit
    if name == "rolling pin":
        kit.drum((0, 0.028, 0), 0.028, 0.2, "#d9b37c", axis=2)
        return kit.drum((0, 0.028, 0), 0.012, 0.34, "#8a5f36", axis=2)
    kit.box((0, 0.008, 0.035), (0.03, 0.016, 0.15), "#e2574c" if name != "spatula" else "#8a5f36")
    if name == "spoon":
        return kit.turned((0, 0, -0.075), [(0, 0), (0.025, 0.003), (0.04, 0.018), (0, 0.008)], STEEL, 14)
    if name == "fork":
        for tine in (-0.021, -0.007, 0.007, 0.021):
            kit.box((tine, 0.008, -0.095), (0.007, 0.006, 0.06), STEEL)
        return kit.box((0, 0.008, -0.053), (0.049, 0.006, 0.026), STEEL)
    return kit.box((0, 0.008, -0.09), (0.075 if name == "spatula" else 0.028, 0.005, 0.1), STEEL)
