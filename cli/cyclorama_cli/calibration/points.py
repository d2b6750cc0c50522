"""Known points in the room: from a file that a person typed, or the screens' corners."""

import csv
import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cyclorama_cli.room import wording
from cyclorama_core.pose.algebra import add, dot, scale, subtract
from cyclorama_proto.coordinates import METRES
from cyclorama_proto.distortion import Grid
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.site import Screen, Site
from cyclorama_proto.values import ORIGIN, Pose, Vec3, from_angles, to_vector

_LARGEST_FILE, MOST_POINTS = 1 << 16, 64
_FURTHEST_M, _REACH_M, _MOST_CORNERS, _SAME_PLACE_M = 100, 2.3, 8, 0.02
_HEADING = re.compile(r"([xyz])(?:[\s_/]*[(\[]?(m|cm|mm|in)[)\]]?)?")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_METRES: dict[str | None, float] = {None: 1.0, **{str(unit): size for unit, size in METRES.items()}}


class Landmark(NamedTuple):
    name: str
    position: Vec3


def screen_corners(site: Site) -> list[Landmark]:
    """Those within reach, spread as widely as can be. Too few are made up with the floor's centre."""
    flat = {
        name: screen
        for name, screen in site.screens.items()
        if screen.projection == "flat" and screen.mounted_on == "room"
    }
    corners = [
        Landmark(f"the {corner} corner of screen {name}", place)
        for name, screen in flat.items()
        for corner, place in _corners(screen).items()
        if place[1] <= _REACH_M
        and not (screen.soft_edges and any(_fades_into(place, other) for other in flat.values()))
    ]
    chosen = corners[:1]

    def clearance(corner: Landmark) -> float:
        return min(math.dist(corner.position, other.position) for other in chosen)

    while (
        chosen
        and len(chosen) < _MOST_CORNERS
        and clearance(far := max(corners, key=clearance)) > _SAME_PLACE_M
    ):
        chosen.append(far)
    return sorted(chosen, key=corners.index) + [Landmark("the centre of the floor", ORIGIN)] * (
        len(chosen) < 4
    )


def _corners(screen: Screen) -> dict[str, Vec3]:
    lower_left, lower_right, upper_left = screen.corners
    return {
        "lower left": lower_left,
        "lower right": lower_right,
        "upper right": add(lower_right, subtract(upper_left, lower_left)),
        "upper left": upper_left,
    }


def _fades_into(place: Vec3, screen: Screen) -> bool:
    """Whether it is on that screen, away from its corners. Where projectors blend, nothing marks it."""
    origin, *ends = screen.corners
    nearest = origin
    for side in (subtract(end, origin) for end in ends):
        share = dot(subtract(place, origin), side) / dot(side, side)
        nearest = add(nearest, scale(side, min(1.0, max(0.0, share))))
    to_a_corner = min(math.dist(place, corner) for corner in _corners(screen).values())
    return math.dist(place, nearest) < _SAME_PLACE_M < to_a_corner


def parse_grid(low: str, high: str, counts: str) -> Grid:
    def numbers(text: str) -> Vec3:
        return to_vector(_numbers(text))

    table = {key: checked(numbers, text, f"--{key}") for key, text in (("low", low), ("high", high))}
    whole = [int(count) if count.is_integer() else count for count in checked(numbers, counts, "--counts")]
    return checked(Grid.model_validate, {**table, "counts": whole})


def parse_pose(text: str) -> Pose:
    """A place, and optionally yaw, pitch and roll."""
    if len(numbers := _numbers(text)) not in (3, 6):
        raise ValueError(f"expected X Y Z, or X Y Z YAW PITCH ROLL, not {len(numbers)} numbers")
    return to_vector(numbers[:3]) + from_angles(*to_vector(numbers[3:] or ORIGIN))


def read_points(path: Path) -> list[Landmark]:
    with path.open("rb") as file:
        content = file.read(_LARGEST_FILE + 1)
    if len(content) > _LARGEST_FILE:
        raise Refusal(f"{path}: is over 64 kB, which no list of points to touch is")
    return checked(parse_points, content.decode(json.detect_encoding(content), "replace"), str(path))


def parse_points(text: str) -> list[Landmark]:
    """A table with headings x, y and z, or else lines of an optional name and three numbers."""
    rows = list(_rows(text))
    headed = next((index for index, (_, cells) in enumerate(rows) if _columns(cells)), None)
    columns = _columns(rows[headed][1]) if headed is not None else None
    points: list[Landmark] = []
    for line, cells in rows[0 if headed is None else headed + 1 :]:
        is_title = not points and not any(_NUMBER.search(cell) for cell in cells[1:])
        if not (is_title or _columns(cells)):
            if headed is not None and any(cells[len(rows[headed][1]) :]):
                raise Refusal(f"line {line}: has more cells than there are headings; write 1.5 for 1,5")
            name, position = checked(lambda row: _point(row, columns), cells, f"line {line}")
            points.append(Landmark(name or f"point {len(points) + 1}", position))
    if not 0 < len(points) <= MOST_POINTS:
        raise Refusal(f"has {len(points)} points; give 3 to {MOST_POINTS}, each on a line as name,x,y,z")
    return points


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    lines = ["" if line.lstrip().startswith(("#", "```")) else line for line in text.splitlines()]
    half = sum(bool(line.strip()) for line in lines) / 2
    # Commas come last, since with any other separator they are decimal ones.
    separator = next((each for each in "\t;|," if sum(line.count(each) > 1 for line in lines) >= half), " ")
    lines = [(" ".join(line.split()) if separator == " " else line) + "\n" for line in lines]
    for row in (reader := csv.reader(lines, delimiter=separator, skipinitialspace=True)):
        if any(cells := [" ".join(cell.split()) for cell in row]):
            yield reader.line_num, cells


def _columns(headings: list[str]) -> list[tuple[int, float]] | None:
    """Where x, y and z are, and the metres in each one's unit."""
    matches = [_HEADING.fullmatch(heading.lower()) for heading in headings]
    found = {match[1]: (index, _METRES[match[2]]) for index, match in enumerate(matches) if match}
    return [found[axis] for axis in "xyz"] if len(found) == 3 else None


def _point(cells: list[str], columns: list[tuple[int, float]] | None) -> Landmark:
    is_bare = columns is None
    if columns is None:
        cells = list(filter(None, cells))
        if len(cells) < 3 or (len(cells) > 4 and _NUMBER.fullmatch(cells[-4])):
            raise ValueError(
                f"expected a name and three numbers, not {' '.join(cells)[:60]!r}; or add headings"
            )
        columns = [(index, 1.0) for index in range(len(cells) - 3, len(cells))]
    numbered = dict(enumerate(cells))
    position = to_vector([_number(numbered.pop(index, "")) * metres for index, metres in columns])
    if math.hypot(*position) > _FURTHEST_M:
        raise ValueError(
            f"{wording.point(position)} is far outside a room; give metres, or headings like x (mm)"
        )
    words = list(filter(None, numbered.values()))
    name = " ".join(words if is_bare else words[:1])
    return Landmark("".join(filter(str.isprintable, name))[:80], position)


def _numbers(text: str) -> list[float]:
    return [_number(word) for word in re.split(r"\s*[,;x]\s*|\s+", text.strip("[]() ").removesuffix(")."))]


def _number(word: str) -> float:
    if not _NUMBER.fullmatch(word := word.replace("\N{MINUS SIGN}", "-")):
        raise ValueError(f"expected a number such as -1.5, not {word[:60]!r}")
    return float(word.replace(",", "."))
