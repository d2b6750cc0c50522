"""From what is typed to what is sent."""

import json
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from cyclorama_proto.errors import SetupError


def value_of(typed: str) -> Any:
    """JSON if it is that, and otherwise the text itself, so that words need no quotes."""
    try:
        value = json.loads(typed)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        return typed
    return value


def pairs_of(typed: Iterable[str] | None) -> dict[str, Any]:
    pairs = {}
    for pair in typed or ():
        key, equals, value = pair.partition("=")
        if not (key and equals):
            raise SetupError(f"{pair[:60]!r}: write it as KEY=VALUE")
        pairs[key] = value_of(value)
    return pairs


def path_of(*parts: str) -> str:
    """A slash would lead to another route, even if it were escaped."""
    for part in parts:
        if not part.strip(".") or "/" in part:
            raise SetupError(f"{part[:60]!r} cannot be the name of anything in a lab")
    return "".join(f"/{quote(part, safe='', errors='replace')}" for part in parts)
