"""Reads an actor's condition, which is text, with the translator of agents' Python. It is never run."""

import ast
import builtins
from itertools import count
from types import SimpleNamespace
from typing import Any, cast

import msgspec

from cyclorama._translation.calls import Calls
from cyclorama._translation.expressions import Expressions, Unknown
from cyclorama_core.stories import program as p
from cyclorama_proto.errors import Refusal

_LONGEST = 500


class _Condition(Expressions):
    """It is in no class or function, so a name that is not called is a receptor or a sign."""

    def __init__(self) -> None:
        self.translation = cast(Any, SimpleNamespace(world=None, module=None))
        self._calls, self._self, self._renamed, self._numbers = Calls(self), None, {}, count()

    def known(self, node: ast.expr) -> Any:
        return getattr(builtins, node.id, Unknown) if isinstance(node, ast.Name) else Unknown

    def of(self, node: ast.expr, key: str = "") -> p.Expression:
        return p.Value(node.value) if isinstance(node, ast.Constant) else self._computed(node)


def condition_of(text: str) -> Any:
    if not isinstance(text, str) or len(text) > _LONGEST:
        raise Refusal(f'a condition is a text of up to {_LONGEST} characters, such as "gap < 2"')
    try:
        return msgspec.to_builtins(_Condition().of(ast.parse(text.strip(), mode="eval").body))
    except (SyntaxError, ValueError, TypeError, RecursionError) as error:
        raise Refusal(f"the condition {text[:80]!r} cannot be read: {error}") from None
