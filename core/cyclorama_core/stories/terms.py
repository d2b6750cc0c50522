"""The closures that expressions are made of."""

from collections.abc import Callable
from typing import Any

from cyclorama_core.stories.frame import Code, Frame
from cyclorama_core.stories.values import CONTAINERS, copied
from cyclorama_proto.errors import Refusal, suggest


def constant(value: Any) -> Code:
    return (lambda frame: copied(frame, value)) if type(value) in CONTAINERS else lambda _: value


def local(name: str) -> Code:
    def read(frame: Frame) -> Any:
        try:
            return frame.locals[name]
        except KeyError:
            raise Refusal(
                f"{name[:60]!r} has not been given a value; {suggest(name, frame.locals)}"
            ) from None

    return read


def state(name: str) -> Code:
    def read(frame: Frame) -> Any:
        try:
            return frame.agent.state[name]
        except KeyError:
            raise frame.agent.lacks(name) from None

    return read


def applied(run: Callable[..., Any], arguments: list[Code]) -> Code:
    match arguments:
        case []:
            return run
        case [a]:
            return lambda frame: run(frame, a(frame))
        case [a, b]:
            return lambda frame: run(frame, a(frame), b(frame))
        case [a, b, c]:
            return lambda frame: run(frame, a(frame), b(frame), c(frame))
    return lambda frame: run(frame, *[argument(frame) for argument in arguments])


def _until(decisive: bool) -> Callable[[list[Code]], Code]:
    def join(terms: list[Code]) -> Code:
        def run(frame: Frame) -> Any:
            value: Any = not decisive
            for term in terms:
                if bool(value := term(frame)) is decisive:
                    break
            return value

        if len(terms) == 2:
            a, b = terms
            return (lambda frame: a(frame) or b(frame)) if decisive else lambda frame: a(frame) and b(frame)
        return terms[0] if len(terms) == 1 else run

    return join


def _either(terms: list[Code]) -> Code:
    if len(terms) != 3:
        raise Refusal("if: it takes a test and two values")
    test, then, otherwise = terms
    return lambda frame: then(frame) if test(frame) else otherwise(frame)


LAZY = {"and": _until(False), "or": _until(True), "if": _either}
"""Functions that do not always need all their arguments."""
