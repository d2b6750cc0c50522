"""Says what was understood of a motion file."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cyclorama_cli.room.wording import counted
from cyclorama_core.bodies.files import markers
from cyclorama_core.bodies.files.overrides import Overrides, SkeletonOverrides
from cyclorama_core.bodies.files.tables import UNITS_M, read_content
from cyclorama_proto.errors import checked
from cyclorama_proto.skeleton import FINGERS, JOINTS

SUFFIXES = (".bvh", ".htr", *markers.READERS)
_MOST_LISTED = 80


def describe_motion(path: Path) -> list[str]:
    describe = _markers if path.suffix.lower() in markers.READERS else _skeleton
    return checked(lambda at: list(describe(read_content(at), at)), path, str(path))


def _length(frames: int, seconds_per_frame: float) -> str:
    return f"{frames * seconds_per_frame:.4g} s, {counted(frames, 'frame')} at {1 / seconds_per_frame:.4g} Hz"


def _axes(metres_per_unit: float, vertical: str) -> str:
    named = (name for name, metres in UNITS_M.items() if math.isclose(metres, metres_per_unit))
    return f"unit: {next(named, f'{metres_per_unit:.4g} m')}; vertical: {vertical}"


def _listed(label: str, items: list[str]) -> Iterator[str]:
    if items:
        more = f" and {len(items) - _MOST_LISTED} more" if len(items) > _MOST_LISTED else ""
        yield f"{label}: {', '.join(item[:80] for item in items[:_MOST_LISTED])}{more}"


def _skeleton(content: bytes, path: Path) -> Iterator[str]:
    from cyclorama_core.bodies.files.reading import read_capture

    capture = read_capture(content, path.name, SkeletonOverrides())
    length = _length(capture.poses.shape[2], capture.seconds_per_frame)
    across, _, along = np.ptp(capture.poses[0, :3], axis=1)
    yield f"{capture.kind} motion: {length}, {capture.height:.2f} m tall, over {across:.1f} x {along:.1f} m"
    floor = round(-capture.shift[1], 2) + 0.0
    yield f"{_axes(capture.metres_per_unit, capture.vertical)}; floor: {floor:g} m; " + (
        f"heading: {round(capture.heading)} degrees; rest: {capture.rest}"
    )
    yield from _listed("joints", [f"{joint} = {bone}" for joint, bone in capture.bones.items()])
    lacking = [joint for joint in JOINTS if joint not in capture.bones]
    fingers = [joint for joint in lacking if FINGERS.keys() & joint.split("_")]
    others = [joint for joint in lacking if joint not in fingers]
    yield from _listed("joints without a bone", others + [f"{len(fingers)} of the fingers'"] * bool(fingers))
    yield from _listed("bones that are no joint", capture.other_bones)
    yield from (f"note: {note}" for note in capture.notes)


def _markers(content: bytes, path: Path) -> Iterator[str]:
    found = markers.read_markers(content, path.suffix.lower(), Overrides())
    heights, count = found.places[:, 1][found.is_seen], counted(len(found.labels), "marker")
    length = _length(found.places.shape[2], found.seconds_per_frame)
    yield f"{found.kind} motion: {length}, {count}, from {heights.min():.2f} to {heights.max():.2f} m high"
    yield _axes(found.metres_per_unit, found.vertical)
    yield from _listed("sensors", markers.sensor_names(found.labels))
    yield from (f"note: {note}" for note in found.notes)
