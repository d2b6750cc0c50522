"""Markers from C3D and TRC files: upright, in metres, and with their gaps bridged."""

import io
import itertools
import re
import unicodedata
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies.files import tables
from cyclorama_core.bodies.files.overrides import Overrides, raising
from cyclorama_core.bodies.files.tables import UNITS_M, Floats, number
from cyclorama_core.bodies.files.take import from_euler, multiply, rotate
from cyclorama_proto.errors import Refusal

_USUAL_UP = {"C3D": "z", "TRC": "y"}
_C3D_KEY = b"P"


@dataclass
class MarkerTake:
    """As the file has it."""

    kind: str
    labels: list[str]
    places: Floats
    """(markers, 3, frames), with NaN where one was not seen."""
    rate: float
    unit: str | None
    stated_frames: float


@dataclass(frozen=True)
class Markers:
    kind: str
    labels: list[str]
    places: Floats
    """(markers, 3, frames)."""
    is_seen: NDArray[np.bool_]
    """(markers, frames): from when each is first seen until it is last seen."""
    seconds_per_frame: float
    metres_per_unit: float
    vertical: str
    notes: list[str]


def read_c3d(content: bytes) -> MarkerTake:
    import c3d

    tables.check_bytes(len(content))
    if content[1:2] != _C3D_KEY:
        raise Refusal("it is no C3D file: it does not begin as one does")
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return _from_c3d(c3d.Reader(io.BytesIO(content)), len(content))
    except Refusal:
        raise
    except Exception as error:  # the library raises whatever the damage leads it to
        raise Refusal(f"its header or its parameters are cut off or damaged: {str(error)[:120]}") from None


def _from_c3d(reader: Any, size: int) -> MarkerTake:
    count, stated = int(reader.point_used), int(reader.last_frame) - int(reader.first_frame) + 1
    if not count:
        raise Refusal("it has no markers")
    tables.check_size(min(stated, size // (8 * count)), count, "markers")
    tables.check_rate(rate := float(reader.point_rate), "POINT:RATE")
    frames = [points[:, :4] for _, points, _ in reader.read_frames(analog_transform=False)]
    points = np.array(frames, float).reshape(-1, count, 4).transpose(1, 2, 0)
    is_there = (points[:, 3:] >= 0) & (np.abs(points[:, :3]) < tables.LOST)
    lists = (reader.get(f"POINT:LABELS{more}") for more in ("", 2, 3, 4))  # each holds up to 255
    labels = [str(label).strip(" \0") for each in lists if each for label in each.string_array.ravel()]
    unit = (
        tables.unit_called(units.string_value.strip("\0")) if (units := reader.get("POINT:UNITS")) else None
    )
    places = np.where(is_there, points[:, :3], np.nan)
    return MarkerTake("C3D", (labels + [""] * count)[:count], places, rate, unit, stated)


def read_trc(content: bytes) -> MarkerTake:
    lines = tables.lines_of(content)
    starts = [line.lstrip('" ').lower()[:8] for line in lines[:10]]
    if "datarate" not in starts or len(lines) < (at := starts.index("datarate")) + 4:
        raise Refusal("it is no TRC file, or is cut short: it lacks the header that has DataRate and Frame#")
    separator = next((each for each in "\t;," if each in lines[at]), None)
    keys, values, heading = ([f.strip('" ') for f in line.split(separator)] for line in lines[at : at + 3])
    header = dict(zip(map(str.lower, filter(None, keys)), filter(None, values), strict=False))
    tables.check_rate(rate := number(header.get("datarate", "")), "DataRate")
    labels = [label for label in heading[2:] if label]
    if not labels or not heading[0].lower().startswith("frame"):
        raise Refusal("its header has no line of Frame#, Time and the markers' names")
    if separator and not any(heading[3::3] + heading[4::3]):  # so a marker may have no name
        labels = heading[2 : 3 + max(at for at, label in enumerate(heading[2:]) if label) : 3]
    stated, columns = number(header.get("numframes", "0")), 2 + 3 * len(labels)
    rows = [line.replace('"', "") for line in lines[at + 3 :] if line.lstrip('" ')[:1].isdigit()]
    if rows and lines[-1] and len(rows) < stated:  # the file stops within its last line
        rows.pop()
    tables.check_size(len(rows), len(labels), "markers")
    places = tables.numbers_in(rows, columns, separator)[:, 2:].T.reshape(len(labels), 3, len(rows))
    return MarkerTake("TRC", labels, places, rate, tables.unit_called(header.get("units", "")), stated)


READERS = {".c3d": read_c3d, ".trc": read_trc}


def read_markers(content: bytes, suffix: str, given: Overrides) -> Markers:
    take = READERS[suffix](content)
    places, notes = take.places, tables.cut_short(take.places.shape[2], take.stated_frames)
    is_lost = np.asarray(np.isnan(places).any(axis=1) | ~places.any(axis=1))  # some write zeros for a gap
    if is_lost.all():
        raise Refusal("it has no frame in which a marker is seen")
    places[np.broadcast_to(is_lost[:, None], places.shape)] = np.nan
    scale = given.metres_per_unit or UNITS_M.get(given.unit) or UNITS_M.get(take.unit or "")
    if not scale:
        unit = "mm" if np.nanmax(np.abs(places)) > 30 else "m"
        scale = UNITS_M[unit]
        notes.append(f"it does not name its unit, which is taken to be {unit}")
    places *= scale
    vertical: str = given.vertical
    if vertical == "auto":
        vertical = _find_up(places[:, :, ~is_lost.all(axis=0)], _USUAL_UP[take.kind])
    is_seen = np.logical_or.accumulate(~is_lost, axis=1)
    is_seen &= np.logical_or.accumulate(~is_lost[:, ::-1], axis=1)[:, ::-1]
    notes += tables.describe_gaps(is_lost & is_seen, "markers", 1 / take.rate)
    if absent := [label[:40] for label, lost in zip(take.labels, is_lost, strict=True) if lost.all()]:
        notes.append(f"markers that are never seen: {', '.join(absent[:10])}{', ...' * (len(absent) > 10)}")
    turn = multiply(from_euler([1], np.array([given.heading or 0.0])), raising(vertical))
    for place in places:
        tables.bridge(place)
        place[:] = rotate(turn, np.nan_to_num(place))
    places[:, 1] -= given.floor or 0.0
    return Markers(take.kind, take.labels, places, is_seen, 1 / take.rate, scale, vertical, notes)


def _find_up(places: Floats, usual: str) -> str:
    """A person is taller than wide, and is not under the floor. Short of that, it is the format's usual."""
    lowest = np.nanmin(places, axis=0)
    spans = dict(zip("xyz", np.median(np.nanmax(places, axis=0) - lowest, axis=1), strict=True))
    other = "y" if usual == "z" else "z"
    for axis in (usual, other):
        if all(spans[axis] > 1.3 * spans[each] for each in spans if each != axis):
            return axis
    is_sunken = dict(zip("xyz", np.quantile(lowest, 0.1, axis=1) < -0.1, strict=True))
    return other if is_sunken[usual] and not is_sunken[other] else usual


def sensor_names(labels: Sequence[str]) -> list[str]:
    """`R.ASIS` gives `r_asis`. A subject's prefix, as in `Ann:LASI`, stays only if there are several."""
    if len({label.rpartition(":")[0] for label in labels if ":" in label}) == 1:
        labels = [label.rpartition(":")[2] for label in labels]
    names: dict[str, None] = {}
    for place, label in enumerate(labels):
        plain = unicodedata.normalize("NFKD", label[:48]).encode("ascii", "ignore").decode().lower()
        name = "_".join(re.findall("[a-z0-9]+", plain))[:48]
        name = name if name[:1].isalpha() else f"marker{name or place}"
        repeats = (f"{name}_{count}" for count in itertools.count(2))
        names[next(each for each in itertools.chain([name], repeats) if each not in names)] = None
    return list(names)
