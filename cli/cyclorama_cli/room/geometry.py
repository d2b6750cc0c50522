"""A site's flat screens as panels, and the walls that they form."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import pairwise, takewhile

import numpy as np

from cyclorama_cli.room.toml_lines import Tables
from cyclorama_core.display.shapes import outline
from cyclorama_proto.screens import HEAD_AT_REST
from cyclorama_proto.site import Site

CORNERS = ("lower_left", "lower_right", "upper_left")
TOLERANCE_M = 0.003
"""As well as a room is measured."""
WIDEST_BEZEL_M = 0.08
VIEW_DISTANCE_M = 10.0
"""Where a screen is put that another system gives only as angles."""
_SAME_PLANE_M = 0.02
_LARGEST_MONITOR_M = 2.5
_LEAST_EYE_DISTANCE_M = 0.05

Rectangle = tuple[float, float, float, float]
"""Left, bottom, right and top."""


def unit(vector: np.ndarray) -> np.ndarray:
    return np.asarray(vector / np.linalg.norm(vector))


def axes_of(corners: np.ndarray) -> np.ndarray:
    """Rows of unit vectors: to the right, up, and toward whoever sees the picture the right way round."""
    right, up = unit(corners[1] - corners[0]), corners[2] - corners[0]
    up = unit(up - right * (up @ right))
    return np.array([right, up, np.cross(right, up)])


class Panel:
    """A flat screen that is fixed in the room."""

    def __init__(self, site: Site, name: str) -> None:
        self.name, self.screen, self.viewer = name, site.screens[name], site.viewer_of(name)
        self.corners = np.array(self.screen.corners)
        self.outline, self.axes = outline(self.corners), axes_of(self.corners)
        self.centre, self.normal = self.outline.mean(axis=0), self.axes[2]
        self.eye_distance = self.distance(np.array(site.participants[self.viewer].head_at_rest))
        self.is_far = 0.8 * VIEW_DISTANCE_M <= self.eye_distance <= 2 * VIEW_DISTANCE_M
        """Whether it is where views are put. Its room may know better."""
        self.audience = self.viewer, None if self.screen.stereo == "mono" else frozenset(self.screen.eyes)
        """Screens blend, or leave gaps, only among those that the same eyes see."""

    def distance(self, point: np.ndarray) -> float:
        """From its plane. Behind it is negative."""
        return float((point - self.centre) @ self.normal)

    def faces(self, point: np.ndarray) -> bool:
        return self.distance(point) > _LEAST_EYE_DISTANCE_M

    @property
    def is_edge_on(self) -> bool:
        return abs(self.eye_distance) <= _LEAST_EYE_DISTANCE_M

    @property
    def is_view(self) -> bool:
        """Whether its corners only say what is drawn, as for a dome's projector, and no wall stands there."""
        return self.is_far or self.screen.warp is not None

    @property
    def may_have_a_bezel(self) -> bool:
        return self.screen.gives("tiles") or max(self.screen.size) <= _LARGEST_MONITOR_M

    def placed(self, corners: Iterable[np.ndarray]) -> Tables:
        """The lines that give it these corners."""
        changed = {
            key: new.round(4)
            for key, old, new in zip(CORNERS, self.corners, corners, strict=True)
            if np.abs(new - old).max() > 1e-4
        }
        return {("screens", self.name): changed} if changed else {}


class Wall:
    """Panels in one plane that face one way. A floor is a wall too."""

    def __init__(self, panels: list[Panel]) -> None:
        self.panels, self.axes, self.normal = panels, panels[0].axes, panels[0].normal
        self.origin = panels[0].corners[0]
        flat = self.flatten(np.array([panel.outline for panel in panels]))
        low, high = flat.min(axis=1), flat.max(axis=1)
        self.rectangles: list[Rectangle] = [tuple(row) for row in np.hstack([low, high]).tolist()]
        (left, bottom), (right, top) = low.min(axis=0), high.max(axis=0)
        self.bounds: Rectangle = left, bottom, right, top
        self.outline = self.lift([(left, bottom), (right, bottom), (right, top), (left, top)])
        self.centre = self.outline.mean(axis=0)

    def flatten(self, points: np.ndarray) -> np.ndarray:
        return np.asarray((points - self.origin) @ self.axes[:2].T)

    def lift(self, places: Iterable[tuple[float, float]]) -> np.ndarray:
        return np.asarray(self.origin + np.array(list(places)) @ self.axes[:2])

    @property
    def names(self) -> list[str]:
        return [panel.name for panel in self.panels]

    @property
    def family_name(self) -> str:
        """Such as "front", for front_1 and front_2."""
        columns = zip(*(name.replace("-", "_").split("_") for name in self.names), strict=False)
        return "_".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns))

    @property
    def label(self) -> str:
        return self.names[0] if len(self.panels) == 1 else f"the wall of {self.names[0]}"

    @property
    def is_upright(self) -> bool:
        return bool(abs(self.normal[1]) < 0.5)

    @property
    def is_whole(self) -> bool:
        """Whether its panels leave no hole that is wider than a bezel."""
        boxes = np.array(self.rectangles)
        covered = []
        for spans in (boxes[:, 0::2], boxes[:, 1::2]):
            middles = [(a + b) / 2 for a, b in pairwise(np.unique(spans)) if b - a > WIDEST_BEZEL_M]
            covered.append((spans[:, :1] < middles) & (spans[:, 1:] > middles))
        return bool((covered[0].T @ covered[1]).all())

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> Tables:
        """The lines that take each corner of each panel to `move(corner)`."""
        return {key: keys for p in self.panels for key, keys in p.placed(map(move, p.corners)).items()}

    def shifted(self, shift: np.ndarray) -> Tables:
        return self.moved(lambda corner: corner + shift)


class Room:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.panels = [
            Panel(site, name)
            for name, screen in site.screens.items()
            if (screen.projection, screen.mounted_on) == ("flat", "room")
        ]
        # A view is as large as it is far. What is no larger than the near walls is one of them.
        largest = max((max(panel.screen.size) for panel in self.panels if not panel.is_view), default=0)
        for panel in self.panels:
            panel.is_far &= max(panel.screen.size) > 1.5 * largest
        self.solid = [panel for panel in self.panels if not panel.is_view]

    @cached_property
    def walls(self) -> list[Wall]:
        return walls_of(self.solid)

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and the highest corner of the box around the walls, if there are any."""
        points = np.concatenate([panel.outline for panel in self.solid])
        return points.min(axis=0), points.max(axis=0)


def walls_of(panels: list[Panel]) -> list[Wall]:
    groups: list[list[Panel]] = []
    for panel in panels:
        for group in groups:
            if group[0].normal @ panel.normal > 0.999 and _in_plane(panel, group[0]):
                group.append(panel)
                break
        else:
            groups.append([panel])
    return [Wall(group) for group in groups]


def _in_plane(panel: Panel, other: Panel) -> bool:
    return bool(np.abs((panel.outline - other.centre) @ other.normal).max() < _SAME_PLANE_M)


def viewpoint(panels: list[Panel]) -> np.ndarray | None:
    """A natural place for the eyes that every one of these panels faces."""
    points = np.concatenate([panel.outline for panel in panels])
    low, high = points.min(axis=0), points.max(axis=0)
    middle, facing = (low + high) / 2, np.mean([panel.normal for panel in panels], axis=0)
    for back in (0.0, 0.75 * (high - low).max()):
        eye = middle + back * facing
        standing = np.array([eye[0], max(low[1], 0) + HEAD_AT_REST[1], eye[2]])
        for place in (standing, eye) if high[1] > standing[1] else (eye,):
            if all(panel.faces(place.round(2)) for panel in panels):
                return np.asarray(place.round(2))
    return None
