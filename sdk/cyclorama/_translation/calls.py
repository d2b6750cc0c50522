"""Python's calls as a story's."""

import ast
import builtins
import inspect
import math
import random
from collections.abc import Callable
from types import FunctionType
from typing import TYPE_CHECKING, Any

from cyclorama._fixtures import CueScript
from cyclorama_core.effects import levels
from cyclorama_core.stories import program as p
from cyclorama_core.stories.functions.arithmetic import OF_MATH
from cyclorama_core.stories.functions.sensing import RAY_FUNCTIONS
from cyclorama_core.stories.functions.texts import OF_STR
from cyclorama_core.stories.program import call
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.values import from_angles

if TYPE_CHECKING:
    from cyclorama._translation.expressions import Expressions

_Form = Callable[..., p.Expression]
"""Takes a call's arguments, translated, as the Python function would."""


def _same(name: str) -> _Form:
    return lambda *arguments: call(name, *arguments)


def table(values: dict[str, Any]) -> p.Expression:
    return call("table", *(part for pair in values.items() for part in pair))


def _one_of(values: Any, named: dict[str, Any]) -> Any:
    if named and values is not None:
        raise Refusal("give one value or named ones, and not both")
    return table(named) if named else values


def _timer(name: str) -> _Form:
    return lambda seconds, action, value=None, **named: call(name, seconds, action, _one_of(value, named))


def _ray(name: str) -> _Form:
    return lambda it, reach=None: call(name, it, reach) if reach else call(name, it)


_BUILT_IN = "abs all any bool float int len max min range reversed round str sum zip"
_FUNCTIONS: dict[Any, _Form] = {
    **{getattr(builtins, name): _same(name) for name in _BUILT_IN.split()},
    **{getattr(math, name): _same(name) for name in (*OF_MATH, "atan2", "hypot")},
    **{getattr(random, name): _same(name) for name in ("random", "uniform", "randint", "choice")},
    **dict.fromkeys((list, tuple), lambda items=(): call("as_list", items)),
    dict: lambda **named: table(named),
    enumerate: lambda items, start=0: call("enumerate", items, start),
    sorted: lambda items, *, reverse=False: call("sorted", items, reverse),
    print: _same("note"),
    math.dist: _same("distance"),
    random.choices: lambda items, weights: call("list", call("weighted", items, weights)),
    from_angles: lambda yaw=0, pitch=0, roll=0: table({"yaw": yaw, "pitch": pitch, "roll": roll}),
}
_OF_VALUES = "append extend insert pop remove clear index count keys values items join replace"
_OF_ENTITIES = "bind unbind detach delete stop"
_METHODS: dict[str, _Form] = {
    **{name: _same(name) for name in (*_OF_VALUES.split(), *OF_STR, *_OF_ENTITIES.split())},
    **{name: _ray(name) for name in RAY_FUNCTIONS},
    "get": _same("find"),
    "distance_to": _same("distance"),
    "source": lambda it, attribute: call("text", it, ".", attribute),
    "send": lambda it, signal, value=None, /, **named: call("send", it, signal, _one_of(value, named)),
    "set": lambda it, values=None, /, **named: call("set", it, _one_of(values, named)),
    "fade": lambda it, seconds, values=None, /, **named: call("fixture", it, _one_of(values, named), seconds),
    "tween": lambda it, /, duration=1.0, **goals: call("tween", it, duration, table(goals)),
    "attach": lambda it, behaviour, /, name=None, **settings: call(
        "attach", it, behaviour, table(settings), name
    ),
    "play": lambda it, /, strength=None, clip=None, **options: call(
        "play", it, strength or clip, table(options)
    ),
}
_TIMERS: dict[str, _Form] = {"after": _timer("after"), "every": _timer("every"), "cancel": _same("cancel")}
_OF_WORLD: dict[str, _Form] = {
    **dict.fromkeys(("entity", "agent", "sound", "body"), lambda name: name),
    "fixture": lambda name: call("text", levels.PREFIX, name),
    "cue": lambda name, value=None: call("cue", name, value),
    "add": lambda name, **values: call("make", name, table(values)),
    "add_model": lambda name, model, **values: call("make", name, table({"model": model, **values})),
    "add_agent": lambda name, kind, state=None, **values: call("spawn", name, kind, table(values), state),
}


class Calls:
    def __init__(self, expressions: "Expressions") -> None:
        self._expressions = expressions

    def of(self, node: ast.Call) -> p.Expression:
        form, first = self._form(node.func)
        if any(each.arg is None for each in node.keywords):
            raise Refusal("`**` is not in the Python of agents; give a table, or name each value")
        is_model = form is _OF_WORLD["add_model"]
        positional = [
            self._argument(each, "model" * (is_model and at == 1)) for at, each in enumerate(node.args)
        ]
        named = {each.arg: self._argument(each.value, each.arg) for each in node.keywords if each.arg}
        try:
            inspect.signature(form).bind(*first, *positional, **named)
        except TypeError as error:
            raise Refusal(f"{ast.unparse(node.func)[:60]}: {error}") from None
        return form(*first, *positional, **named)

    def _argument(self, node: ast.expr, key: str) -> p.Expression:
        """One of the agent's methods stands for its name, as a timer needs it."""
        terms = self._expressions
        if (
            isinstance(node, ast.Attribute)
            and terms.is_self(node.value)
            and terms.translation.method(node.attr)
        ):
            return p.Value(node.attr)
        return terms.of(node, key)

    def _form(self, called: ast.expr) -> tuple[_Form, list[p.Expression]]:
        """And what goes before its arguments."""
        terms, translation = self._expressions, self._expressions.translation
        known = terms.known(called)
        if callable(known) and known in _FUNCTIONS:
            return _FUNCTIONS[known], []
        if isinstance(known, FunctionType) and known.__globals__.get("__name__") == translation.module:
            return _running(translation.helper(known), known, 0), []
        if not isinstance(called, ast.Attribute) or inspect.ismodule(terms.known(called.value)):
            raise Refusal(
                f"an agent cannot call {ast.unparse(called)[:60]}; do that in a handler of the script"
            )
        whole, name = called.value, called.attr
        owner = terms.known(whole)
        if ast.unparse(whole) == "super()":
            return (lambda *given, **named: call("inherited", name, call("list", *given), table(named))), []
        if terms.is_self(whole) and (method := translation.method(name)):
            return _running(name, method, 1), []
        if terms.is_self(whole) and name in _TIMERS:
            return _TIMERS[name], []
        if owner is translation.world:
            return _among(name, _OF_WORLD, "the world's"), []
        if isinstance(owner, CueScript):
            cues = {"start": owner._on or owner.name, "stop": f"{owner.name}.stop"}
            return _among(
                name, {key: lambda cue=cue: call("cue", cue) for key, cue in cues.items()}, "its"
            ), []
        own = [*_TIMERS, *translation.methods()] if terms.is_self(whole) else []
        if name not in _METHODS:
            hint = suggest(name, [*own, *_METHODS])
            raise Refusal(
                f"an agent cannot call {name}(); {hint} Another agent's action takes send({name!r})"
            )
        return _METHODS[name], [terms.of(whole)]


def _among(name: str, forms: dict[str, Any], whose: str) -> _Form:
    if name not in forms:
        raise Refusal(f"an agent cannot call {whose} {name}(); {suggest(name, forms)}")
    form: _Form = forms[name]
    return form


def _running(action: str, function: FunctionType, skipped: int) -> _Form:
    def form(*positional: p.Expression, **named: p.Expression) -> p.Expression:
        try:
            inspect.signature(function).bind(*[None] * skipped, *positional, **named)
        except TypeError as error:
            raise Refusal(f"{function.__name__}: {error}") from None
        return call(
            "run", action, call("list", *positional) if positional else None, table(named) if named else None
        )

    return form
