"""A world's own options, from `cyclorama up --set KEY=VALUE`."""

import shlex
from typing import TypeVar, cast

from pydantic import TypeAdapter

from cyclorama_proto.errors import Refusal, checked, suggest

T = TypeVar("T")


class Options:
    def __init__(self, text: str) -> None:
        self._given: dict[str, str] = {}
        self._asked: set[str] = set()
        for option in checked(shlex.split, text, "CYCLORAMA_OPTIONS"):
            key, equals, value = option.partition("=")
            if not equals:
                raise Refusal(f"--set {option[:60]}: write it as KEY=VALUE")
            self._given[_tidy(key)] = value

    def value(self, name: str, default: T) -> T:
        self._asked.add(key := _tidy(name))
        if key not in self._given:
            return default
        kind = TypeAdapter(str if default is None else type(default))
        return cast(T, checked(kind.validate_python, self._given[key], f"--set {key}"))

    def refuse_unknown(self) -> None:
        for key in self._given.keys() - self._asked:
            hint = suggest(key, self._asked) if self._asked else "it takes none"
            raise Refusal(f"--set {key[:60]}: this world has no such option; {hint}")


def _tidy(key: str) -> str:
    return key.strip().lower().replace("-", "_")
