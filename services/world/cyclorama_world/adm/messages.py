"""Reads OSC datagrams and their address patterns, and writes replies."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import product
from typing import NamedTuple

from cyclorama_core import osc

_MOST_ALTERNATIVES = 64
_ADDRESS = re.compile(r"/adm/obj/([^/]+)/([^/]+)")
_BRACES, _WILD = re.compile(r"\{([^{}]*)\}"), re.compile(r"[*?\[{]")


class Message(NamedTuple):
    objects: str
    parameters: str
    """Both may be patterns."""
    values: tuple[float, ...]
    """With none, it is a query."""


def read(datagram: bytes) -> Iterator[Message | None]:
    """Its messages in order, with None for any part that is garbled, or is not numbers for an object."""
    return (_for_object(message) if message else None for message in osc.read(datagram))


def _for_object(message: osc.Message) -> Message | None:
    numbers = tuple(float(each) for each in message.values if isinstance(each, int | float))
    address = _ADDRESS.fullmatch(message.address)
    if address and len(numbers) == len(message.values):
        return Message(address[1], address[2].lower(), numbers)
    return None


def matching(pattern: str, names: Collection[str]) -> Iterator[str | None]:
    """The names that fit an OSC pattern, and None for each that does not, so that a caller can pause."""
    if not _WILD.search(pattern):
        yield pattern if pattern in names else None
        return
    choices = [part.split(",") if index % 2 else [part] for index, part in enumerate(_BRACES.split(pattern))]
    if math.prod(map(len, choices)) <= _MOST_ALTERNATIVES:
        globs = ["".join(parts) for parts in product(*choices)]
        for name in list(names):
            yield name if any(fnmatchcase(name, glob) for glob in globs) else None


def reply(number: str, parameter: str, values: Sequence[float | str]) -> bytes:
    return osc.write(f"/adm/obj/{number}/{parameter}", values)
