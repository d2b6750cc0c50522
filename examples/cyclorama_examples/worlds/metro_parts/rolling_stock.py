"""The train. Each car's origin is on the rails, and it runs towards -Z."""

from cyclorama import Mesh
from cyclorama_examples.worlds.kit import Kit

FLOOR_HEIGHT = 1.05
LIVERIES = ("#1f5fa8", "#2c7a57")
_IRON, _BRASS, _CREAM, _GLASS, _RED, _WOOD = "#2b2d33", "#e6b84c", "#f4ead2", "#31465c", "#c8372d", "#b98a55"


def _chassis(axles: tuple[float, ...], wheel_radius: float = 0.45) -> Kit:
    kit = Kit().box((0, 0.9, 0), (2.3, 0.28, 6.6), _IRON).box((0, 0.85, 0), (0.3, 0.14, 7.7), _IRON)
    for z in axles:
        for x in (-0.78, 0.78):
            kit.drum((x, wheel_radius, z), wheel_radius, 0.16, _RED if wheel_radius > 0.5 else _IRON, axis=0)
    return kit


def engine() -> Mesh:
    kit = _chassis((-1.6, -0.1, 1.4), 0.62)
    kit.drum((0, 1.95, -1.0), 0.88, 4.0, _RED, axis=2, sides=14).drum(
        (0, 1.95, -3.0), 0.92, 0.5, _IRON, 2, 14
    )
    for z in (-2.0, -0.4):
        kit.drum((0, 1.95, z), 0.9, 0.12, _BRASS, axis=2, sides=14)
    kit.turned((0, 2.7, -2.5), [(0.22, 0), (0.24, 0.7), (0.42, 1.05), (0.36, 1.2), (0, 1.2)], _IRON)
    kit.turned((0, 2.75, -1.1), [(0.36, 0), (0.34, 0.35), (0.2, 0.52), (0, 0.56)], _BRASS)
    kit.drum((0, 2.0, -3.3), 0.24, 0.2, "#fff3c4", axis=2).box(
        (0, 0.5, -3.3), (2.1, 0.6, 0.9), _RED, top=(0.9, 0.2)
    )
    kit.box((0, 2.2, 2.0), (2.3, 2.3, 2.3), _RED).box((0, 2.75, 2.0), (2.34, 0.7, 1.3), _GLASS)
    kit.box((0, 2.95, 2.0), (1.7, 0.45, 2.34), _GLASS).box(
        (0, 3.5, 2.0), (2.6, 0.3, 2.8), _IRON, top=(0.6, 1)
    )
    return kit.mesh()


def coach(paint: str) -> Mesh:
    kit = _chassis((-2.2, 2.2))
    kit.box((0, 1.55, 0), (2.4, 1.0, 6.6), paint).box((0, 2.6, 0), (2.4, 1.1, 6.6), _CREAM)
    for z in (-2.4, -1.2, 0, 1.2, 2.4):
        kit.box((0, 2.58, z), (2.44, 0.72, 0.85), _GLASS)
    kit.box((0, 2.58, 0), (1.5, 0.72, 6.64), _GLASS)
    return kit.box((0, 3.33, 0), (2.6, 0.36, 6.9), "#6f747c", top=(0.55, 0.97)).mesh()


def open_car() -> Mesh:
    """The one to ride in."""
    kit = _chassis((-2.2, 2.2))
    for plank in range(8):
        kit.box((0.3 * plank - 1.05, FLOOR_HEIGHT - 0.02, 0), (0.28, 0.05, 6.6), _WOOD)
    for side in (-1, 1):
        kit.box((1.17 * side, 1.3, 0), (0.06, 0.5, 6.6), "#e9a63a").box(
            (0, 1.3, 3.27 * side), (2.4, 0.5, 0.06), "#e9a63a"
        )
        kit.box((1.17 * side, 2.0, 0), (0.06, 0.06, 6.6), _BRASS).box(
            (0, 2.0, 3.27 * side), (2.4, 0.06, 0.06), _BRASS
        )
        for z in (-3.27, -1.09, 1.09, 3.27):
            kit.box((1.17 * side, 1.75, z), (0.05, 0.5, 0.05), _IRON)
    return kit.mesh()
