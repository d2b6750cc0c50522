"""The small charts: a figure from trial to trial, and where a head pointed."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np

from cyclorama_recorder.review.movement import DIRECTIONS
from cyclorama_recorder.review.page.markup import DASH, picture, tag
from cyclorama_recorder.review.spans import Floats

_WIDTH, _HEIGHT, _ROOM_FOR_TEXT = 280, 132, 20


def columns(title: str, values: Sequence[float | None], complete: Sequence[bool], decimals: int) -> Element:
    """One for each trial, from zero. Those of trials that were not completed are hollow."""
    tallest, pitch = max(filter(None, values), default=1), _WIDTH / len(values)
    foot, width, parts = _HEIGHT - _ROOM_FOR_TEXT, min(34, 0.66 * pitch), []
    for place, (value, is_complete) in enumerate(zip(values, complete, strict=True)):
        x, height = pitch * (place + 0.5), (value or 0) / tallest * (foot - _ROOM_FOR_TEXT)
        kind = "rect.task" if is_complete else "rect.task.undone"
        parts.append(tag(kind, x=x - width / 2, y=foot - height, width=width, height=height))
        if len(values) <= 8:
            parts.append(
                tag(
                    "text.value",
                    DASH if value is None else f"{value:,.{decimals}f}",
                    x=x,
                    y=foot - height - 5,
                )
            )
        if len(values) <= 12 or place % 2 == 0:
            parts.append(tag("text.tick", str(place + 1), x=x, y=foot + 15))
    return picture(
        "columns", _WIDTH, _HEIGHT, f"{title}, by trial", parts, tag("path.axis", d=f"M0 {foot}H{_WIDTH}")
    )


def rose(facing: Floats) -> Element:
    """It lies as the map does. A petal's area is the time spent facing that way."""
    middle, radius, petals = 60, 56, []
    for direction, share in enumerate((facing / (facing.max() or 1)).tolist()):
        angles = 2 * np.pi * (direction + np.array([-0.5, 0.5])) / DIRECTIONS
        reach = radius * share**0.5
        (x0, x1), (y0, y1) = middle - reach * np.array([np.sin(angles), np.cos(angles)])
        outline = f"M{middle} {middle}L{x0:.1f} {y0:.1f}A{reach:.1f} {reach:.1f} 0 0 0 {x1:.1f} {y1:.1f}z"
        petals.append(tag("path.petal", d=outline) if share else None)
    rings = [tag("circle.grid", cx=middle, cy=middle, r=radius * share) for share in (0.5, 1)]
    cross = tag("path.grid", d=f"M{middle} 0V{2 * middle}M0 {middle}H{2 * middle}")
    return picture("rose", 2 * middle, 2 * middle, "Time by head direction", rings, cross, petals)
