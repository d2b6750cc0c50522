"""Reads a camera's calibration as OpenCV's FileStorage or ROS saves it: YAML, JSON or XML."""

import re
from pathlib import Path
from typing import Any

import yaml

from cyclorama_core.xml import parse_xml
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.mixed_reality import DISTORTION_TERMS, SeeThrough

LARGEST_FILE = 1_000_000
_NAMES = {
    "camera_matrix": ("camera_matrix", "cameramatrix", "k", "mtx"),
    "distortion_coefficients": ("distortion_coefficients", "dist_coeffs", "distcoeffs", "d", "dist"),
    "image_width": ("image_width", "width"),
    "image_height": ("image_height", "height"),
}
_IS_FISHEYE = {"plumb_bob": False, "rational_polynomial": False, "equidistant": True, "fisheye": True}
_OPENCV_DIRECTIVE = re.compile(r"\A\s*%YAML:.*")


def read_lens(path: Path, size: tuple[int, int] | None = None, fisheye: bool = False) -> dict[str, Any]:
    """The keys of a `see_through` table. `size` and `fisheye` are for a file that does not say."""
    try:
        with path.open("rb") as file:
            return _lens(_entries(file.read(LARGEST_FILE + 1)), size, fisheye)
    except OSError as error:
        raise Refusal(f"{path}: {error.strerror}") from None
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}", refusal.reason) from None


def _entries(content: bytes) -> dict[str, Any]:
    if len(content) > LARGEST_FILE:
        raise Refusal(f"it is over the limit of {LARGEST_FILE // 10**6} MB", "too_large")
    try:
        text = content.decode("utf-8-sig")
        if text.lstrip().startswith("<"):
            root = parse_xml(content)
            return {each.name: (each.value("data") or each.text).split() for each in root.children()}
        # This loader makes only text, lists and tables, whatever the tags. ROS ends a message with "---".
        documents = yaml.load_all(_OPENCV_DIRECTIVE.sub("", text).expandtabs(), yaml.BaseLoader)
        table = next(documents, None)
    except (UnicodeDecodeError, yaml.YAMLError, RecursionError) as error:
        raise Refusal(f"it is not YAML, JSON or XML in UTF-8: {' '.join(str(error).split())[:200]}") from None
    return {key.lower(): value for key, value in table.items()} if isinstance(table, dict) else {}


def _numbers(entries: dict[str, Any], name: str, counts: tuple[int, ...]) -> list[float]:
    value = next((entries[each] for each in _NAMES[name] if each in entries), None)
    if value is None:
        hint = "give --size" if name.startswith("image") else "it is no calibration of OpenCV's or ROS's"
        raise Refusal(f"it has no {name}; {hint}")
    value = value.get("data") if isinstance(value, dict) else value
    rows: list[Any] = value[: max(counts) + 1] if isinstance(value, list) else [value]
    words = [word for row in rows for word in (row if isinstance(row, list) else [row])]
    if len(words) not in counts:
        raise Refusal(f"{name} must have {' or '.join(map(str, counts))} numbers")
    try:
        return [float(word) for word in words]
    except (TypeError, ValueError):
        raise Refusal(f"{name} holds something that is not a number such as 1.5") from None


def _lens(entries: dict[str, Any], size: tuple[int, int] | None, fisheye: bool) -> dict[str, Any]:
    fx, skew, cx, zero, fy, cy, *last_row = _numbers(entries, "camera_matrix", (9,))
    if [zero, *last_row] != [0, 0, 0, 1] or abs(skew) > 1e-3 * abs(fx):
        raise Refusal("camera_matrix must be fx 0 cx, 0 fy cy, 0 0 1, row by row and without skew")
    distortion = _numbers(entries, "distortion_coefficients", (0, 4, 5, 8, 12, 14))
    if any(distortion[DISTORTION_TERMS:]):
        raise Refusal("a tilted sensor is not supported; calibrate without CALIB_TILTED_MODEL")
    model = entries.get("distortion_model", "plumb_bob")
    if not isinstance(model, str) or model.lower() not in _IS_FISHEYE:
        raise Refusal(f"distortion_model must be one of {', '.join(_IS_FISHEYE)}")
    lens = {
        "size": size or [_numbers(entries, name, (1,))[0] for name in ("image_width", "image_height")],
        "focal": (fx, fy),
        "centre": (cx, cy),
        "distortion": distortion[:DISTORTION_TERMS],
        "fisheye": fisheye or _IS_FISHEYE[model.lower()] or entries.get("fisheye_model") in ("1", ["1"]),
    }
    return checked(SeeThrough.model_validate, lens | {"video": "any"}).model_dump(include=set(lens))
