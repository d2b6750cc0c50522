"""Which voices one playing of a sound takes: for each group, for each channel, and for each reflection."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from cyclorama_audio.space.space import Space
from cyclorama_proto.values import ORIGIN, Vec3

_AZIMUTHS: dict[int, list[float | None]] = {
    1: [None],
    2: [-30, 30],
    3: [-30, 30, 0],
    4: [-45, 45, -135, 135],
    5: [-30, 30, 0, -110, 110],
    6: [-30, 30, 0, None, -110, 110],
    7: [-30, 30, 0, None, 180, -90, 90],
    8: [-30, 30, 0, None, -150, 150, -90, 90],
}
"""Of an ambient sound's channels, to the right, in the order of WAV files. None is all around."""
_SIDES = 6


def _direction(azimuth: float | None) -> Vec3:
    return ORIGIN if azimuth is None else (math.sin(angle := math.radians(azimuth)), 0.0, -math.cos(angle))


def ways(
    sound: dict[str, Any], channels: int, space: Space, first_feed: int, stand_ins: Mapping[str, Vec3 | None]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each voice's channel, and the fields that set it apart."""
    if speakers := sound["speakers"]:
        for index in range(max(channels, len(speakers))):
            if (name := speakers[index % len(speakers)]) in space.names:
                yield index % channels, {"bus": first_feed + space.names.index(name)}
            elif direction := stand_ins.get(name):
                yield index % channels, {"direction": direction}
    elif sound["tier"] == "ambient" and space.turns_with_head and channels == 2:  # as it was mixed
        yield from ((channel, {"bus": first_feed + channel}) for channel in range(2))
    elif sound["tier"] == "ambient":
        yield from enumerate({"direction": _direction(each)} for each in _AZIMUTHS[channels])
    else:
        for channel in range(channels):
            aside = sound["width"] * (channel / (channels - 1) - 0.5) if channels > 1 else 0.0
            for wall in range(1 + _SIDES * (sound["tier"] == "full")):
                yield channel, {"aside": aside, "wall": wall}
