"""The cupboards, the drawers and the fridge, and what each of them holds."""

import math
from typing import Any, NamedTuple

from cyclorama import Entity, World
from cyclorama_examples.worlds.kit import Kit, Point
from cyclorama_examples.worlds.kitchen_parts.room import (
    CREAM,
    DEPTH,
    GREEN,
    STEEL,
    TOP,
    along,
    carcass,
    with_baskets,
)
from cyclorama_examples.worlds.kitchen_parts.things import add_thing

OPENING_S = 0.6
_BRASS, _HINT, _PANEL = "#c9a24a", "#8a7410", "#618474"


class Design(NamedTuple):
    kind: str
    placement: dict[str, Any]
    width: float
    low: float
    high: float
    rows: dict[float, tuple[str, ...]]
    """What stands at each height."""
    hinge: int = -1
    """Its side, along X."""
    depth: float = DEPTH
    color: str = GREEN


_BASE = TOP - 0.04
DESIGNS = {
    "fridge": Design(
        "fridge",
        along("left", 0.2),
        0.72,
        0.06,
        1.85,
        {0.55: (), 1.0: ("juice", "milk"), 1.42: ("butter",)},
        1,
        color="#e9edf0",
    ),
    "pantry": Design(
        "pantry",
        along("right", 0.42),
        0.72,
        0.1,
        2.15,
        {0.55: (), 1.0: ("biscuits", "cereal"), 1.45: ("flour", "rice")},
        1,
    ),
    "left cupboard": Design(
        "cupboard", along("back", -1.2, 1.4, 0.26), 0.7, 0, 0.75, {0.02: ("mug", "jug"), 0.4: ()}, -1, 0.34
    ),
    "right cupboard": Design(
        "cupboard", along("back", 1.2, 1.4, 0.26), 0.7, 0, 0.75, {0.02: ("bowl", "plate"), 0.4: ()}, 1, 0.34
    ),
    "sink cupboard": Design("cupboard", along("back", 0), 0.6, 0.1, _BASE, {0.42: ("soap",)}),
    "left drawer": Design("drawer", along("back", -0.6), 0.6, 0.1, _BASE, {0.7: ("fork", "knife", "spoon")}),
    "right drawer": Design("drawer", along("back", 0.6), 0.6, 0.1, _BASE, {0.7: ("spatula", "rolling pin")}),
}


class Store:
    def __init__(self, world: World, name: str, design: Design) -> None:
        self.name, self.kind, self.is_open, self._design = name, design.kind, False, design
        width, is_drawer = design.width, design.kind == "drawer"
        shelves = [0.4, 0.68] if is_drawer else [level for level in design.rows if level > design.low + 0.05]
        kit = carcass(width, design.low, design.high, design.depth, shelves, design.color)
        kit = with_baskets(kit, width, [0.12, 0.4]) if is_drawer else kit
        label = "Sink" if name == "sink cupboard" else name.capitalize()
        unit = world.add_model(name, kit.mesh(), landmark=label, **design.placement)
        self._shut: Point = (0, 0, 0) if is_drawer else (design.hinge * width / 2, 0, 0)
        front = (self._drawer() if is_drawer else self._door()).mesh()
        self.front = world.add_model(f"{name}.front", front, parent=unit, position=self._shut)
        self.handle = self._in_world(self._handle_at())
        x, _, z = self._in_world((-design.hinge * 0.1 * (not is_drawer), 0, 0.62 + DEPTH - design.depth))
        self.stand: Point = (x, 0, z)
        """Where somebody stands to use it."""
        self._knock = unit.add_sound(synth="wood", settings={"frequency": 220, "decay": 0.08}, volume=0.4)
        self._holder, self._places = self.front if is_drawer else unit, dict[str, Point]()
        for level, row in design.rows.items():
            for number, thing in enumerate(row):
                across = (width - 0.1) * ((number + 0.5) / len(row) - 0.5)
                self._places[thing] = (across, level, -0.2 if is_drawer else -0.14)
        self.things = {each: add_thing(world, each, self._holder, at) for each, at in self._places.items()}

    def swing(self, is_open: bool) -> None:
        if is_open != self.is_open:
            self._knock.play()
        self.is_open = is_open
        if self.kind == "drawer":
            self.front.tween(OPENING_S, position=(0, 0, 0.4 * is_open))
        else:
            self.front.tween(OPENING_S, rotation={"yaw": self._design.hinge * 100 * is_open})

    def hint(self, is_on: bool) -> None:
        self.front.glow = _HINT if is_on else None

    def take_back(self, thing: Entity) -> None:
        thing.set(parent=self._holder, position=self._places[thing.name], rotation={"yaw": 0}, solid=True)

    def _in_world(self, point: Point) -> Point:
        (x, y, z), placement = point, self._design.placement
        (left, up, back), yaw = placement["position"], math.radians(placement["rotation"]["yaw"])
        return (
            left + x * math.cos(yaw) + z * math.sin(yaw),
            up + y,
            back - x * math.sin(yaw) + z * math.cos(yaw),
        )

    def _handle_at(self) -> Point:
        design = self._design
        if self.kind == "drawer":
            return 0, 0.77, 0.045
        height = 1.15 if design.high > 1 else 0.72 if design.low else 0.14
        return -design.hinge * (design.width / 2 - 0.045), height, 0.045

    def _door(self) -> Kit:
        design, (x, y, z) = self._design, self._handle_at()
        width, height, middle = (
            design.width - 0.008,
            design.high - design.low - 0.008,
            (design.low + design.high) / 2,
        )
        across, is_fridge = -self._shut[0], self.kind == "fridge"
        kit = Kit().box(
            (across, middle, 0.008), (width, height, 0.016), design.color if is_fridge else _PANEL
        )
        for side in () if is_fridge else (-1, 1):
            kit.box((across + side * (width / 2 - 0.035), middle, 0.02), (0.07, height, 0.012), design.color)
            kit.box(
                (across, middle + side * (height / 2 - 0.035), 0.02),
                (width - 0.14, 0.07, 0.012),
                design.color,
            )
        if is_fridge:
            kit.box((across, 1.5, 0.018), (0.15, 0.2, 0.002), "#f5dd7a").drum(
                (across, 1.58, 0.022), 0.014, 0.008, "#e2574c", 2
            )
        length, metal = 0.5 if is_fridge else 0.14, STEEL if is_fridge else _BRASS
        for end in (-0.4, 0.4):
            kit.drum((across + x, y + end * length, 0.03), 0.006, 0.03, metal, axis=2)
        return kit.drum((across + x, y, z), 0.01, length, metal)

    def _drawer(self) -> Kit:
        width = self._design.width
        kit = Kit().box((0, 0.77, 0.012), (width - 0.008, 0.172, 0.024), GREEN)
        kit.box((0, 0.695, -0.25), (width - 0.06, 0.01, 0.5), "#4a4f57").box(
            (0, 0.74, -0.5), (width - 0.06, 0.1, 0.012), CREAM
        )
        for side in (-1, 1):
            kit.box((side * (width / 2 - 0.03), 0.74, -0.25), (0.012, 0.1, 0.5), CREAM)
            kit.drum((side * 0.06, 0.77, 0.03), 0.006, 0.03, _BRASS, axis=2)
        return kit.drum(self._handle_at(), 0.01, 0.16, _BRASS, axis=0)


def add_stores(world: World) -> list[Store]:
    return [Store(world, name, design) for name, design in DESIGNS.items()]
