"""Reads and writes OSC 1.0 messages, for what is too slow a trickle to need the tracker's kernels."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.osc_message_builder import OscMessageBuilder

Argument = bool | int | float | str | None
_BUNDLE, _BUNDLE_HEADER = b"#bundle\0", 16
_LONGEST_MESSAGE = 1024
_WELL_FORMED = re.compile(rb"/[ -~]{0,200}\0{1,4}(?:\Z|,[ifhdsTFN]{0,16}\0)")
"""python-osc would log each type that it does not know."""


class Message(NamedTuple):
    address: str
    values: tuple[Argument, ...]


def read(datagram: bytes) -> Iterator[Message | None]:
    """Its messages in order, with None for any part that is garbled.

    Bundles are split here, since python-osc never returns from one that has a negative size.
    """
    waiting = [(0, len(datagram), False)]
    while waiting:
        start, end, is_list = waiting.pop()
        if is_list and start < end:
            following = start + 4 + int.from_bytes(datagram[start : start + 4])
            if following > end:
                yield None
            else:
                waiting += [(following, end, True), (start + 4, following, False)]
        elif not is_list and datagram.startswith(_BUNDLE, start, end):
            waiting.append((start + _BUNDLE_HEADER, end, True))
        elif not is_list:
            yield _message(datagram[start:end]) if end - start <= _LONGEST_MESSAGE else None


def _message(content: bytes) -> Message | None:
    found = _WELL_FORMED.match(content)
    if not found or len(content) % 4 or (b"\0," in found[0] and (found[0].index(b"\0,") + 1) % 4):
        return None
    try:
        message = OscMessage(content)
    except (ParseError, UnicodeDecodeError):
        return None
    values = tuple(message.params)
    is_whole = len(content) >= found.end() + 4 * found[0].partition(b"\0")[2].count(b"f")  # or it pads them
    is_finite = all(math.isfinite(each) for each in values if isinstance(each, float))
    return Message(message.address, values) if is_whole and is_finite else None


def write(address: str, values: Iterable[int | float | str]) -> bytes:
    builder = OscMessageBuilder(address)
    for value in values:
        builder.add_arg(value)
    return builder.build().dgram
