"""Reads Motion Analysis's HTR."""

import numpy as np

from cyclorama_core.bodies.files import tables
from cyclorama_core.bodies.files.tables import Floats, number
from cyclorama_core.bodies.files.take import Take, bridge_bones, from_euler, in_world, multiply
from cyclorama_proto.errors import Refusal

_HEADER, _HIERARCHY, _BASE = "header", "segmentnames&hierarchy", "baseposition"


def read_htr(content: bytes) -> Take:
    """One that has only its base pose gives that as its one frame."""
    sections = _sections(tables.lines_of(content))
    if _HEADER not in sections:
        raise Refusal("it is no HTR file: it has no [Header]")
    header = {words[0].lower(): words[-1] for words in map(str.split, sections[_HEADER])}
    if number(header.get("fileversion", "1")) >= 2 or header.get("filetype", "").lower() == "htr2":
        raise Refusal("HTR2, which stores one frame after another, is not supported; export HTR version 1")
    order = header.get("eulerrotationorder", "zyx").lower()
    if sorted(order) != ["x", "y", "z"]:
        raise Refusal(f"its EulerRotationOrder, {order[:20]!r}, is not X, Y and Z in some order")
    scale = number(header.get("scalefactor", "1"))
    if not 1e-6 <= scale <= 1e6:
        raise Refusal("its ScaleFactor is not a number above zero")
    tables.check_rate(rate := number(header.get("dataframerate", "")), "DataFrameRate")
    to_degrees = np.degrees(1) if header.get("rotationunits", "").lower().startswith("rad") else 1
    axes = ["xyz".index(axis) for axis in order]

    def poses_in(table: Floats) -> Floats:
        return np.concatenate([table.T[:3] * scale, from_euler(axes, table.T[3:6][axes] * to_degrees)])

    names, parents = _hierarchy(sections.get(_HIERARCHY, []))
    base = poses_in(_base_rows(sections.get(_BASE, []), names)).T.copy()
    rows = [sections.get(name.lower(), []) for name in names]
    frames = max(map(len, rows))
    tables.check_size(frames, len(names), "bones")
    poses = np.full((len(names), 7, max(1, frames)), np.nan)
    for pose, at_rest, lines in zip(poses, base, rows, strict=True):
        moved = poses_in(tables.numbers_in(lines, 8)[:, 1:]) if lines else poses_in(np.zeros((1, 7)))
        count = moved.shape[1]  # the shifts add in the parent's axes: the base does not turn them
        pose[:3, :count], pose[3:, :count] = at_rest[:3, None] + moved[:3], multiply(at_rest[3:], moved[3:])
        pose[:, count:] = pose[:, count - 1, None]
    notes = tables.cut_short(frames, number(header.get("numframes", "0")))
    if short := [name for name, lines in zip(names, rows, strict=True) if len(lines) < frames]:
        notes.append(f"it is cut short: {len(short)} of its bones, such as {short[0][:60]}, stop early")
    notes += bridge_bones(poses, base, 1 / rate)
    up = header.get("globalaxisofgravity", "").lower()
    return Take(
        "HTR", names, parents, in_world(base, parents), in_world(poses, parents), 1 / rate, notes,
        tables.unit_called(header.get("calibrationunits", "")), up if up in ("x", "y", "z") else None,
    )  # fmt: skip


def _sections(lines: list[str]) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        line = line.partition("#")[0].strip()
        if line.startswith("["):
            current = sections.setdefault(line.strip("[] \t").lower(), [])
        elif line:
            current.append(line)
    if lines[-1] and current and len(current[-1].split()) < 8:  # the file stops within this line
        current.pop()
    return sections


def _hierarchy(lines: list[str]) -> tuple[list[str], list[int]]:
    """With parents first, which they need not be in the file."""
    tables.check_size(0, len(lines), "bones")
    children: dict[str, list[str]] = {}
    for line in lines:
        fields = [each.strip() for each in line.split("\t" if "\t" in line else None) if each.strip()]
        if len(fields) != 2:
            raise Refusal(f"{line[:60]!r} in [SegmentNames&Hierarchy] is not a segment and its parent")
        children.setdefault(fields[1].lower(), []).append(fields[0])
    names: list[str] = []
    parents: list[int] = []
    waiting = [(name, -1) for name in reversed(children.pop("global", []))]
    while waiting:
        name, parent = waiting.pop()
        waiting += [(child, len(names)) for child in reversed(children.pop(name.lower(), []))]
        names.append(name)
        parents.append(parent)
    for parent_name, orphans in children.items():
        raise Refusal(f"the parent of {orphans[0][:60]!r}, {parent_name[:60]!r}, does not lead to GLOBAL")
    if not names:
        raise Refusal("it has no segments under [SegmentNames&Hierarchy]")
    return names, parents


def _base_rows(lines: list[str], names: list[str]) -> Floats:
    given = {words[0].lower(): " ".join(words[1:]) for words in (line.rsplit(None, 7) for line in lines)}
    table = tables.numbers_in([given.get(name.lower()) or "none" for name in names], 7)
    for name, row in zip(names, table, strict=True):
        if np.isnan(row[:6]).any():
            raise Refusal(f"[BasePosition] does not give seven numbers for {name[:60]!r}")
    return table
