"""NATS caps a message at 1 MB, so longer ones travel as numbered pieces."""

import secrets
from collections.abc import Iterator, Mapping

from cyclorama_proto.errors import Refusal

PIECE_BYTES = 1_000_000
MOST_PIECES = 200
_HEADER = "Piece"
_MOST_UNFINISHED = 16


def split(payload: bytes) -> Iterator[tuple[bytes, dict[str, str] | None]]:
    """Each piece with its headers. Send them one after another, with nothing else between."""
    if len(payload) <= PIECE_BYTES:
        yield payload, None
        return
    count = -(-len(payload) // PIECE_BYTES)
    if count > MOST_PIECES:
        raise Refusal(f"a message of {count} MB is over the limit of {MOST_PIECES} MB", "too_large")
    message = secrets.token_hex(4)
    for index in range(count):
        yield (
            payload[index * PIECE_BYTES : (index + 1) * PIECE_BYTES],
            {_HEADER: f"{index}/{count}@{message}"},
        )


class Joiner:
    """Puts pieces together again. A message that lacks one is dropped whole."""

    def __init__(self) -> None:
        self._unfinished: dict[str, tuple[str, list[bytes]]] = {}

    def add(self, subject: str, data: bytes, headers: Mapping[str, str] | None) -> bytes | None:
        if not headers or _HEADER not in headers:
            return data
        place, _, message = headers[_HEADER].partition("@")
        index, _, count = place.partition("/")
        begun, pieces = self._unfinished.pop(subject, ("", []))
        if message != begun:
            pieces = []
        if index != str(len(pieces)) or len(pieces) >= MOST_PIECES:
            return None
        pieces.append(data)
        if count == str(len(pieces)):
            return b"".join(pieces)
        if len(self._unfinished) >= _MOST_UNFINISHED:
            del self._unfinished[next(iter(self._unfinished))]
        self._unfinished[subject] = (message, pieces)
        return None
