"""One closure in place of several, for the commonest calls. Each means what its function does."""

from collections.abc import Callable
from typing import Any

from cyclorama_core.stories import program as p
from cyclorama_core.stories.frame import FUNCTIONS, Code, Frame
from cyclorama_core.stories.functions.arithmetic import COMPARISONS


def shortcut(node: p.Call, arguments: list[Code]) -> Code | None:
    match node.function, node.arguments:
        case sign, [p.State(name), p.Value(str() | int() | float() as value)] if sign in COMPARISONS:
            return _compared(name, COMPARISONS[sign], value)
        case sign, [_, p.Value(str() | int() | float() as value)] if sign in COMPARISONS:
            holds, first = COMPARISONS[sign], arguments[0]
            return lambda frame: holds(first(frame), value)
        case "run", [p.Value(str(action)), _, p.Value(None)]:
            return _running(action, arguments[1])
        case "list", [_]:
            return _listed(arguments[0])
        case "handle", [p.Value(str(action))]:
            return lambda frame: (own := frame.agent.kind.actions.get(action)) and own.handle(frame)
        case function, [_, p.Value(str() | int() | float() as last)]:
            run, first = FUNCTIONS[function].run, arguments[0]
            return lambda frame: run(frame, first(frame), last)
        case function, [_, p.Value(str(middle)), _]:
            run, (first, _, third) = FUNCTIONS[function].run, arguments
            return lambda frame: run(frame, first(frame), middle, third(frame))
    return None


def _compared(name: str, holds: Callable[[Any, Any], Any], value: Any) -> Code:
    def compare(frame: Frame) -> Any:
        try:
            return holds(frame.agent.state[name], value)
        except KeyError:
            raise frame.agent.lacks(name) from None

    return compare


def _listed(item: Code) -> Code:
    def make(frame: Frame) -> list[Any]:
        frame.steps -= 2
        return [item(frame)]

    return make


def _running(action: str, positional: Code) -> Code:
    def run(frame: Frame) -> Any:
        given, kind = positional(frame), frame.agent.kind
        return (kind.actions.get(action) or kind.action(action)).call(frame, given or [], None)

    return run
