"""A site as shapes in space, ready to be seen from any side."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from cyclorama_cli.room.geometry import Room, Wall, axes_of
from cyclorama_cli.room.wording import counted
from cyclorama_core.display import shapes
from cyclorama_core.display.calibration import Calibration

_MOST_NAMED_TILES = 3

Labelled = tuple[np.ndarray, str]


@dataclass
class Sketch:
    faces: list[np.ndarray] = field(default_factory=list)
    """Outlines, anticlockwise as their picture is seen."""
    wires: list[np.ndarray] = field(default_factory=list)
    dots: list[np.ndarray] = field(default_factory=list)
    arrows: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    """A start and a direction."""
    names: list[Labelled] = field(default_factory=list)
    viewers: list[Labelled] = field(default_factory=list)
    loudspeakers: list[Labelled] = field(default_factory=list)

    @property
    def points(self) -> np.ndarray:
        spots = [place[None] for place, _ in self.viewers + self.loudspeakers]
        return np.concatenate([np.zeros((1, 3)), *self.faces, *self.wires, *self.dots, *spots])

    def add_face(self, corners: np.ndarray, name: str) -> None:
        self.faces.append(shapes.outline(corners))
        self.arrows.append((centre := corners[1:].mean(axis=0), axes_of(corners)[2]))
        self.names.append((centre, name))


def sketch_of(room: Room, calibrations: Mapping[str, Calibration]) -> Sketch:
    site, sketch = room.site, Sketch()
    sketch.viewers = [(np.array(person.head_at_rest), name) for name, person in site.participants.items()]
    sketch.loudspeakers = [(np.array(each.position), name) for name, each in site.loudspeakers.items()]
    for wall in room.walls:
        _add_wall(sketch, wall)
    in_walls = {panel.name for panel in room.solid}
    for name, screen in site.screens.items():
        head = np.array(site.participants[site.viewer_of(name)].head_at_rest)
        mount = head * (screen.mounted_on == "head")
        if screen.projection == "flat" and name not in in_walls:
            sketch.add_face(mount + screen.corners, name)
        elif screen.projection == "camera" and screen.mounted_on == "room":
            sketch.wires += [shapes.placed(screen, line) for line in shapes.camera_lines(screen)]
            sketch.names.append((np.array(screen.position), name))
        elif screen.projection in ("fisheye", "equirectangular"):
            sketch.wires += (lines := [mount + line for line in shapes.dome_lines(screen)])
            sketch.names.append((lines[0][0], name))
        elif screen.projection == "surface":
            points = mount + shapes.surface_points(calibrations[name])
            sketch.dots.append(shapes.thinned(points))
            sketch.names.append((points.mean(axis=0), name))
    return sketch


def _add_wall(sketch: Sketch, wall: Wall) -> None:
    places = {panel.outline.round(3).tobytes(): panel for panel in reversed(wall.panels)}
    sketch.faces += [panel.outline for panel in places.values()]
    sketch.arrows.append((wall.centre, wall.normal))
    if len(wall.panels) <= _MOST_NAMED_TILES or not wall.family_name:
        sketch.names += [(panel.centre, panel.name) for panel in places.values()]
    else:
        sketch.names.append((wall.centre, f"{wall.family_name} ({counted(len(wall.panels), 'screen')})"))
    for panel in places.values():
        sketch.wires += shapes.tile_lines(panel.screen)
