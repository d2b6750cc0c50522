"""Finds room on a map for labels. One that would lie on another is moved a little, or left out."""

from textwrap import wrap
from xml.etree.ElementTree import Element

from cyclorama_recorder.review.extent import Extent
from cyclorama_recorder.review.page.markup import tag

_LETTER, _LINE = 6.8, 13
"""About how wide and high the labels' letters are."""


class Lettering:
    def __init__(self, sheet: Extent) -> None:
        self._sheet, self._taken = sheet, list[Extent]()

    def reserve(self, x: float, y: float, width: float, height: float) -> bool:
        """Around that middle, if it is free."""
        box = Extent(x, y, x, y).at_least(width, height)
        is_free = box.within(self._sheet) == box and not any(
            box.left < other.right
            and other.left < box.right
            and box.back < other.front
            and other.back < box.front
            for other in self._taken
        )
        if is_free:
            self._taken.append(box)
        return is_free

    def label(self, kind: str, text: str, room: Extent, at_foot: bool = False) -> Element | None:
        """In the middle of the thing that takes up this room, or along its foot."""
        lines = wrap(
            text, max(9, int(room.width / _LETTER) - 1), max_lines=3, placeholder="\N{HORIZONTAL ELLIPSIS}"
        )
        width, height = _LETTER * max(map(len, lines), default=0), _LINE * len(lines)
        x, middle = room.centre
        wanted = max(middle, room.front - height / 2 - 3) if at_foot else middle
        for y in (wanted + shift * _LINE for shift in (0, -1, 1, -2, 2)):
            if self.reserve(x, y, width, height):
                top = y - height / 2 + _LINE - 3
                return tag(
                    f"text.{kind}",
                    (tag("tspan", line, x=x, y=top + _LINE * at) for at, line in enumerate(lines)),
                )
        return None
