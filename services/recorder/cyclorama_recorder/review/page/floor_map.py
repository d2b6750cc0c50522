"""Floor maps. All those of one report show the same piece of the world, so they share a scale."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element

import numpy as np

from cyclorama_recorder.review.dwell import Footprint
from cyclorama_recorder.review.extent import Extent
from cyclorama_recorder.review.movement import Movement
from cyclorama_recorder.review.outlines import simplified
from cyclorama_recorder.review.page.lettering import Lettering
from cyclorama_recorder.review.page.markup import Content, diamond, picture, round_number, tag
from cyclorama_recorder.review.plan import Plan
from cyclorama_recorder.review.spans import Floats, runs
from cyclorama_recorder.review.trial import Trial

WIDTH, SHADES = 600, 5
_FOOT = 22
_DENSE = 15
"""A path that is so many times as long as the map is wide is drawn thin."""
_MOST_POINTS, _MOST_GLANCES, _MOST_MARKS = 2000, 120, 500


def extent_of(trials: Sequence[Trial]) -> Extent:
    """Everywhere that anybody compared has been, with enough around it to show the walls of a room."""
    seen = np.concatenate([each.person.track.place[:-1][each.person.counted, ::2] for each in trials])
    extent = Extent.around(seen if len(seen) else trials[0].person.track.place[0, ::2])
    scale = trials[0].person.track.scale
    extent = extent.grown(max(1.5 * scale, extent.longest / 12)).at_least(5 * scale, 4 * scale)
    return extent.at_least(extent.depth, extent.width / 2)


def glance_interval(trials: Sequence[Trial]) -> float:
    return round_number(max(1, max(trial.length for trial in trials) / _MOST_GLANCES))


class Atlas:
    def __init__(self, extent: Extent, glance_s: float) -> None:
        self._extent, self._glance_s, self._pixels = extent, glance_s, WIDTH / extent.width
        self._height = extent.depth * self._pixels
        self._plans: dict[tuple[tuple[str, bool], ...], str] = {}

    def definitions(self) -> Element:
        """Call last. A plan that several maps have is in the file once."""
        groups = (
            tag(
                "g",
                (tag("path.tall" if is_tall else "path.low", d=outline) for outline, is_tall in pieces),
                id=name,
            )
            for pieces, name in self._plans.items()
        )
        return tag("svg.definitions", tag("defs", groups), aria_hidden="true")

    def draw(self, trial: Trial, plan: Plan, is_small: bool = False) -> Element:
        lettering, enlarged = Lettering(Extent(0, 0, WIDTH, self._height)), 2.4 if is_small else 1
        regions = [(each.name, part) for each in trial.regions for part in _first_places(each.parts)]
        errors = sorted(self._errors(trial, lettering, is_small), key=lambda each: each.tag != "path")
        layers: list[Content] = [
            [] if is_small else [self._region(part) for _, part in regions],
            tag("use", href=f"#{self._name_of(plan)}"),
            [] if is_small else [tag("path.other", d=self._path(other)) for other in trial.others],
            self._glances(trial.person, 1.6 if is_small else 1),
            self._route(trial.person, enlarged),
            [] if is_small else self._labels(trial, plan, regions, lettering),
            errors,
            self._scale_bar(enlarged),
        ]
        about = f"Floor map of {trial.name}, with the path, head direction and errors"
        height = self._height + _FOOT * enlarged
        is_dense = trial.person.walked + trial.person.flown > _DENSE * self._extent.width
        return picture("map" + ".small" * is_small + ".dense" * is_dense, WIDTH, height, about, layers)

    def _on_sheet(self, places: Floats | Sequence[float]) -> Floats:
        return np.asarray((np.asarray(places) - self._extent[:2]) * self._pixels)

    def _name_of(self, plan: Plan) -> str:
        pieces = [
            ("".join(_line(self._on_sheet(loop)) + "z" for loop in each.loops), each.is_tall)
            for each in plan.pieces
        ]
        return self._plans.setdefault(tuple(pieces), f"plan-{len(self._plans)}")

    def _region(self, part: Footprint) -> Element:
        (x, y), width, depth = (
            self._on_sheet((part.x, part.z)),
            part.width * self._pixels,
            part.depth * self._pixels,
        )
        rounding = {"rx": width / 2, "ry": depth / 2} if part.is_round else {}
        turned = f"translate({x:.1f} {y:.1f}) rotate({-math.degrees(part.heading):.1f})"
        return tag(
            "rect.region", x=-width / 2, y=-depth / 2, width=width, height=depth, transform=turned, **rounding
        )

    def _labels(
        self, trial: Trial, plan: Plan, regions: list[tuple[str, Footprint]], lettering: Lettering
    ) -> Iterator[Content]:
        for text, extent in plan.labels:
            yield lettering.label("landmark", text, Extent.around(self._on_sheet(np.reshape(extent, (2, 2)))))
        for name, part in regions:
            cos, sin = abs(math.cos(part.heading)), abs(math.sin(part.heading))
            half = np.array([cos * part.width + sin * part.depth, sin * part.width + cos * part.depth]) / 2
            room = Extent.around(self._on_sheet((part.x, part.z) + np.array([-half, half])))
            yield lettering.label("region-name", name, room, at_foot=not part.is_round)
        for other in trial.others:
            place = self._on_sheet(other.track.place[-1, ::2])
            yield tag("circle.other-end", cx=place[0], cy=place[1], r=4)
            yield lettering.label("other-name", other.track.name, Extent.around(place + (0, 13)))

    def _path(self, movement: Movement, start: float = 0, end: float = math.inf) -> str:
        """Broken wherever something is left out, and at teleports."""
        track, tolerance = movement.track, 0.5
        is_drawn = (
            movement.counted
            & ~movement.teleported
            & (track.seconds[:-1] >= start)
            & (track.seconds[:-1] < end)
        )
        points = self._on_sheet(track.place[:, ::2])
        lines = [points[first : last + 1] for first, last in runs(is_drawn)]
        while True:
            lines = [simplified(line, tolerance) for line in lines]
            if sum(len(line) - 2 for line in lines) <= _MOST_POINTS:
                return "".join(map(_line, lines))
            tolerance *= 2

    def _route(self, movement: Movement, enlarged: float) -> Iterator[Content]:
        points, times = self._on_sheet(movement.track.place[:, ::2]), movement.track.seconds
        for shade, (start, end) in enumerate(pairwise(np.linspace(0, times[-1], SHADES + 1).tolist())):
            yield tag(f"path.route.shade-{shade}", d=self._path(movement, start, end))
        jumps = np.flatnonzero(movement.teleported)[:_MOST_MARKS]
        yield tag("path.teleport", d="".join(_line(points[step : step + 2]) for step in jumps))
        if len(steps := np.flatnonzero(movement.counted)):
            (x, y), reach = points[steps[-1] + 1], 4.5 * enlarged
            yield tag("rect.finish", x=x - reach, y=y - reach, width=2 * reach, height=2 * reach)
            yield tag("circle.start", cx=points[steps[0], 0], cy=points[steps[0], 1], r=1.2 * reach)

    def _glances(self, movement: Movement, enlarged: float) -> Element:
        track, wedges = movement.track, []
        steps = np.searchsorted(track.seconds, np.arange(0, track.seconds[-1], self._glance_s), "right") - 1
        for step in steps[movement.counted[steps]]:
            eye, angles = self._on_sheet(track.place[step, ::2]), track.heading[step] + np.array([-0.2, 0.2])
            tips = eye - 27 * enlarged * np.stack([np.sin(angles), np.cos(angles)], axis=1)
            wedges.append(tag("path", d=_line(np.array([eye, *tips])) + "z"))
        return tag("g.glances", wedges)

    def _errors(self, trial: Trial, lettering: Lettering, is_small: bool) -> Iterator[Element]:
        """One that falls on another is put beside it, on a lead, which is a path."""
        reach = 19 if is_small else 11
        for number, error in enumerate(trial.log.errors[:_MOST_MARKS], 1):
            place = trial.person.place_at(error.seconds) if error.position is None else error.position
            if place is None:
                continue
            x, y = spot = np.clip(self._on_sheet(place[::2]), reach, (WIDTH - reach, self._height - reach))
            for turn in range(19):
                away = reach * 1.8 * math.ceil(math.sqrt(turn / 5))
                free = spot + away * np.array([math.cos(turn), math.sin(turn)])
                if lettering.reserve(free[0], free[1], 1.6 * reach, 1.6 * reach):
                    x, y = free
                    break
            yield tag("path.lead", d=_line(np.array([spot, (x, y)])))
            yield diamond(x, y, reach, f"{number}. {error.text}", None if is_small else number)

    def _scale_bar(self, enlarged: float) -> Element:
        """On a strip of its own, which covers whatever reaches past the map's edge."""
        metres, margin = round_number(self._extent.width / 8), 10 * enlarged
        length, y, tick = metres * self._pixels, self._height + (_FOOT - 7) * enlarged, 6 * enlarged
        strip = tag("rect", y=self._height, width=WIDTH, height=_FOOT * enlarged)
        bar = tag("path", d=f"M{margin:.1f} {y - tick:.1f}V{y:.1f}h{length:.1f}v{-tick:.1f}")
        return tag("g.scale", strip, bar, tag("text", f"{metres:g} m", x=length + 1.6 * margin, y=y))


def _first_places(parts: list[list[Footprint]]) -> Iterator[Footprint]:
    for history in parts:
        yield from [each for each in history if each.width][:1]


def _line(points: Floats) -> str:
    return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist())
