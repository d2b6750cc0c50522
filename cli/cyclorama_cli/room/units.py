"""Finds lengths that were not typed in metres."""

import math
from collections.abc import Iterator

import numpy as np

from cyclorama_cli.room.fault import Fault, merged
from cyclorama_cli.room.geometry import Panel, Room
from cyclorama_cli.room.wording import point
from cyclorama_core.display.shapes import outline

_UNITS = {"millimetres": 0.001, "centimetres": 0.01, "inches": 0.0254, "feet": 0.3048}
_LARGEST_SCREEN_M = 40.0
_SMALLEST_SCREEN_M = 0.04
_TALLEST_ROOM_M = 7.0
_HIGHEST_EYE_M = 4.0
_FARTHEST_M = 50.0
_USUAL_SCREEN_M, _USUAL_EYE_M, _USUAL_DOME_M = 3.0, 1.6, 4.0
_SAME_CORNER_M = 0.03


def _likeliest(typed: float, usual_m: float) -> tuple[str, float]:
    return min(_UNITS.items(), key=lambda each: abs(math.log(typed * each[1] / usual_m)))


def _is_huge(panel: Panel) -> bool:
    return max(panel.screen.size) > _LARGEST_SCREEN_M and not panel.is_far


def shared_corners(corners: np.ndarray, others: list[Panel]) -> int:
    """How many of a screen's four corners are also corners of other panels."""
    if not others:
        return 0
    theirs = np.concatenate([other.outline for other in others])
    distances = np.linalg.norm(outline(corners)[:, None] - theirs, axis=-1)
    return int((distances.min(axis=1) < _SAME_CORNER_M).sum())


def screen_units(room: Room) -> Iterator[Fault]:
    """A screen, or one of its numbers, in other units than the rest."""
    panels = [panel for panel in room.panels if not panel.is_far]
    for panel in panels:
        others = [other for other in panels if other is not panel and not _is_huge(other)]
        width, height = panel.screen.size
        said = f"{panel.name} is {width:.4g} x {height:.4g} m"
        if max(width, height) < _SMALLEST_SCREEN_M:
            mends = [panel.placed(panel.corners * factor) for factor in (100, 1000)]
            yield Fault((panel.name,), f"{said}; lengths are in metres", panel.outline, mends)
        elif found := _other_unit(panel, others):
            message = f"{said}, so it seems to have lengths in {found[0]}"
            yield Fault((panel.name,), message, panel.outline, [panel.placed(found[1])])


def _other_unit(panel: Panel, others: list[Panel]) -> tuple[str, np.ndarray] | None:
    is_mixed = _is_huge(panel) and max(panel.screen.size) > 20 * min(panel.screen.size)
    if not is_mixed and (not others or (not _is_huge(panel) and shared_corners(panel.corners, others))):
        return None
    wrong = np.abs(panel.corners) > (_LARGEST_SCREEN_M / 2 if is_mixed else 0)
    tried = {name: np.where(wrong, panel.corners * metres, panel.corners) for name, metres in _UNITS.items()}
    fitting = max(tried, key=lambda name: shared_corners(tried[name], others))
    if shared_corners(tried[fitting], others) >= 2:
        return fitting, tried[fitting]
    name, _ = _likeliest(max(panel.screen.size), _USUAL_SCREEN_M)
    return (name, tried[name]) if _is_huge(panel) else None


def room_units(room: Room) -> Iterator[Fault]:
    if not (panels := [panel for panel in room.panels if not panel.is_far]):
        return
    points = np.concatenate([panel.outline for panel in panels])
    extent = np.ptp(points, axis=0)
    # A view that is centred on the eye may be tall too, but it reaches below the floor.
    stands_too_tall = points[:, 1].min() > -0.5 and extent[1] >= _TALLEST_ROOM_M and bool(room.solid)
    if stands_too_tall or all(map(_is_huge, panels)):
        name, metres = _likeliest(max(extent[1], extent.max() / 2), _USUAL_SCREEN_M)
        size = " x ".join(f"{side:.4g}" for side in extent[[0, 2, 1]] if side > 1e-3)
        mend = merged(panel.placed(panel.corners * metres) for panel in panels)
        for speaker_name, speaker in room.site.loudspeakers.items():
            if np.abs(speaker.position).max() > 2 * extent.max() * metres:
                mend["loudspeakers", speaker_name] = {"position": np.multiply(speaker.position, metres)}
        for viewer, person in room.site.participants.items():
            if np.abs(person.head_at_rest).max() > _HIGHEST_EYE_M:
                mend["participants", viewer] = {"head_at_rest": np.multiply(person.head_at_rest, metres)}
        message = f"the room is {size} m, so its lengths seem to be in {name}"
        yield Fault(("room",), message, points.mean(axis=0)[None], [mend])


def other_units(room: Room) -> Iterator[Fault]:
    site = room.site
    for name, person in site.participants.items():
        if (head := np.array(person.head_at_rest))[1] > _HIGHEST_EYE_M:
            unit, metres = _likeliest(head[1], _USUAL_EYE_M)
            message = f"the eyes of {name} rest at {point(head)}, which seems to be in {unit}"
            mend = {("participants", name): {"head_at_rest": head * metres}}
            yield Fault(("head", name), message, head[None], [mend])
    for name, screen in site.screens.items():
        if screen.radius and screen.radius > _FARTHEST_M:
            unit, metres = _likeliest(screen.radius, _USUAL_DOME_M)
            message = f"the dome {name} has a radius of {screen.radius:g} m, which seems to be in {unit}"
            mend = {("screens", name): {"radius": np.float64(screen.radius * metres)}}
            yield Fault(("dome", name), message, np.array([screen.position]), [mend])
    places = {name: np.array(speaker.position) for name, speaker in site.loudspeakers.items()}
    if far := {name: place for name, place in places.items() if np.abs(place).max() > _FARTHEST_M}:
        unit, metres = _likeliest(float(np.median(np.abs(list(far.values())).max(axis=1))), _USUAL_SCREEN_M)
        name, place = next(iter(far.items()))
        message = f"the loudspeaker {name} is at {point(place)}, which seems to be in {unit}"
        mend = {("loudspeakers", name): {"position": place * metres} for name, place in far.items()}
        yield Fault(("loudspeakers",), message, place[None], [mend])
