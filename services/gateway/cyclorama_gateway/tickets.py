"""Lets in one request without the token, for a browser's links and sockets, which cannot carry a header."""

import secrets
import time
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, unquote

from cyclorama_proto.errors import Refusal

LIFE_S = 30
MOST_TICKETS = 1000


class _Ticket(NamedTuple):
    path: str
    query: bytes
    expires: float


class Tickets:
    def __init__(self, seconds: Callable[[], float] = time.monotonic) -> None:
        self._seconds = seconds
        self._unused: dict[str, _Ticket] = {}

    def issue(self, address: str) -> str:
        """The URL to use in place of that path and query."""
        now = self._seconds()
        self._unused = {key: ticket for key, ticket in self._unused.items() if ticket.expires > now}
        if len(self._unused) >= MOST_TICKETS:
            raise Refusal(f"{MOST_TICKETS} tickets are waiting to be used already", "too_large")
        key, (path, _, query) = secrets.token_urlsafe(24), address.partition("?")
        self._unused[key] = _Ticket(unquote(path), query.encode(), now + LIFE_S)
        return f"{quote(unquote(path))}?ticket={key}"

    def redeem(self, key: str, path: str) -> bytes | None:
        """The query that it was issued for, if it is good for this path. Either way it is used up."""
        ticket = self._unused.pop(key, None)
        return ticket.query if ticket and ticket.path == path and ticket.expires > self._seconds() else None
