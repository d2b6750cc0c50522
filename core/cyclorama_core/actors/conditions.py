"""Sensors and goals are conditions: stories' expressions, whose local names are receptors and signs."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import msgspec
from pydantic import PlainValidator, WithJsonSchema

from cyclorama_core.stories import program as p
from cyclorama_core.stories.compiler import Compiler
from cyclorama_core.stories.frame import Code, Frame
from cyclorama_core.stories.functions import arithmetic, containers, texts
from cyclorama_core.stories.limits import Meter
from cyclorama_core.stories.values import copied
from cyclorama_core.stories.vocabulary import FUNCTIONS
from cyclorama_proto.errors import Refusal

_PURE = {arithmetic.__name__, containers.__name__, texts.__name__}
_KEEP, _KEPT = "keep", "#"
"""How `a < b < c` holds on to b, and what the name that it gives it starts with."""
_MOST_NODES, _MOST_STEPS = 200, 2000


def _nodes(node: p.Expression) -> Iterator[p.Expression]:
    yield node
    for argument in node.arguments if isinstance(node, p.Call) else ():
        yield from _nodes(argument)


def _tree(condition: object) -> p.Expression:
    tree: p.Expression = msgspec.convert(condition, p.Expression)
    return tree


def _to_condition(given: object) -> Any:
    try:
        tree = p.Local(given) if isinstance(given, str) else _tree(given)
    except (msgspec.ValidationError, RecursionError) as error:
        raise ValueError(f"give a name or an expression's tree: {str(error)[:200]}") from None
    for count, node in enumerate(_nodes(tree)):
        if count == _MOST_NODES:
            raise ValueError(f"a condition has at most {_MOST_NODES} parts; divide it among sensors")
        function = (
            FUNCTIONS.get(node.function) if isinstance(node, p.Call) and node.function != _KEEP else None
        )
        if isinstance(node, p.State | p.Each) or (function and function.run.__module__ not in _PURE):
            raise ValueError("a condition can only calculate with receptors and signs")
    Compiler().expression(tree)
    return msgspec.to_builtins(tree)


Condition = Annotated[Any, PlainValidator(_to_condition), WithJsonSchema({"type": ["string", "object"]})]


def names_in(condition: object) -> list[str]:
    nodes = _nodes(_tree(condition)) if condition else ()
    return [node.name for node in nodes if isinstance(node, p.Local) and not node.name.startswith(_KEPT)]


class _Frame(Frame):
    def exhausted(self) -> Refusal:
        return Refusal(f"it takes over {_MOST_STEPS:,} steps")


class Test:
    """One that cannot be worked out, as when a receptor has found nothing, is false, and has a `fault`."""

    def __init__(self, label: str, condition: object) -> None:
        self.fault: str | None = None
        self._label, self._names, self._frame = label, names_in(condition), _Frame()
        self._code: Code = Compiler().expression(_tree(condition))

    def __call__(self, known: Mapping[str, Any]) -> bool:
        frame, self.fault = self._frame, None
        try:
            frame.steps, frame.locals = _MOST_STEPS, {n: copied(Meter(), known[n]) for n in self._names}
            return bool(self._code(frame))
        except (Refusal, TypeError, ValueError, LookupError, ArithmeticError) as error:
            self.fault = f"{self._label} cannot be worked out: {error}"
            return False
