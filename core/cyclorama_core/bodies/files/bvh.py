"""Reads Biovision's BVH."""

import re
from dataclasses import dataclass, field

import numpy as np

from cyclorama_core.bodies.files import tables
from cyclorama_core.bodies.files.tables import Floats, number
from cyclorama_core.bodies.files.take import Take, bridge_bones, from_euler, in_world
from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import UNROTATED

_CHANNEL = re.compile(r"[xyz](position|rotation|scale)")
_STATEMENT = re.compile(r"[{}]|[^{}]+")
_SETTING = re.compile(r"\s*(frames|frame\s*time)\s*:?\s*(\S*)\s*", re.IGNORECASE)
_MOST_STATEMENTS = 20 * tables.MOST_TRACKS


@dataclass
class _Bone:
    name: str
    parent: int
    offset: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    channels: list[tuple[str, int]] = field(default_factory=list)
    """Each with its column."""


def read_bvh(content: bytes) -> Take:
    lines = tables.lines_of(content)
    if not lines[0].strip().lower().startswith(("hierarchy", "root")):
        raise Refusal("it is no BVH file: it does not begin with HIERARCHY")
    starts = (at for at, line in enumerate(lines[:_MOST_STATEMENTS]) if line.strip().lower() == "motion")
    start = next(starts, min(len(lines), _MOST_STATEMENTS))
    bones = _read_hierarchy(lines[:start])
    columns = sum(len(bone.channels) for bone in bones)
    if start == len(lines):
        raise Refusal("it is cut short before its MOTION begins")
    if not columns:
        raise Refusal("none of its bones has CHANNELS")
    settings = [match for line in lines[start + 1 : start + 3] if (match := _SETTING.fullmatch(line[:200]))]
    stated = {"".join(match[1].lower().split()): number(match[2]) for match in settings}
    period = stated.get("frametime", np.nan)
    tables.check_rate(1 / period if period else 0, "Frame Time")
    frames = stated.get("frames", 0)
    rows = _whole_rows(lines[start + 1 + len(settings) :], columns, frames)
    tables.check_size(len(rows), len(bones), "bones")
    table = tables.numbers_in(rows, columns)
    if np.isnan(table).all():
        raise Refusal(f"it has no whole frame: a line of {columns} numbers, one for each of its CHANNELS")
    base = np.array([[*bone.offset, *UNROTATED] for bone in bones])
    poses = np.empty((len(bones), 7, len(table)))
    for bone, pose in zip(bones, poses, strict=True):
        _pose(bone, table, pose)
    notes = tables.cut_short(len(table), frames) + bridge_bones(poses, base, period)
    names, parents = [bone.name for bone in bones], [bone.parent for bone in bones]
    return Take("BVH", names, parents, in_world(base, parents), in_world(poses, parents), period, notes)


def _read_hierarchy(lines: list[str]) -> list[_Bone]:
    bones: list[_Bone] = []
    inside: list[int | None] = []  # None is an end site
    opening: int | None = None
    columns = 0
    for statement in (each for line in lines for each in _STATEMENT.findall(line[:2000]) if each.strip()):
        keyword, *rest = statement.split()
        keyword, current = keyword.lower(), inside[-1] if inside else None
        if keyword in ("root", "joint"):
            opening = len(bones)
            bones.append(_Bone(" ".join(rest), -1 if current is None else current))
            tables.check_size(0, len(bones), "bones")
        elif keyword == "{":
            inside, opening = [*inside[-tables.MOST_TRACKS :], opening], None
        elif keyword == "}":
            del inside[-1:]
        elif keyword == "offset" and current is not None:
            offset = tables.numbers_in([" ".join(rest[:3]) or "none"], 3)[0]
            if np.isnan(offset).any():
                raise Refusal(f"the OFFSET of {bones[current].name[:60]!r} is not three numbers")
            bones[current].offset = offset.tolist()
        elif keyword == "channels" and current is not None:
            channels = [word.lower() for word in rest[1:]]
            if rest[:1] != [str(len(channels))] or not all(map(_CHANNEL.fullmatch, channels)):
                raise Refusal(
                    f"the CHANNELS of {bones[current].name[:60]!r} are not a count and then so many "
                    "names such as Xposition or Zrotation"
                )
            bones[current].channels += [(channel, columns + at) for at, channel in enumerate(channels)]
            columns += len(channels)
            if len(bones[current].channels) > 9:
                raise Refusal(f"{bones[current].name[:60]!r} has more than nine CHANNELS")
    return bones


def _whole_rows(lines: list[str], columns: int, stated: float) -> list[str]:
    """A last line that has no end may stop in the middle of a number, unless it is the last that is due."""
    *rows, last = lines or [""]
    return [*rows, last] if len(last.split()) == columns and not len(rows) + 1 < stated else rows


def _pose(bone: _Bone, table: Floats, pose: Floats) -> None:
    """Position channels replace the offset, as in Blender."""
    pose[:3] = np.array(bone.offset)[:, None]
    for channel, column in bone.channels:
        if channel.endswith("position"):
            pose["xyz".index(channel[0])] = table[:, column]
    turns = [(channel, column) for channel, column in bone.channels if channel.endswith("rotation")]
    axes = ["xyz".index(channel[0]) for channel, _ in turns]
    pose[3:] = from_euler(axes, table[:, [column for _, column in turns]].T)
