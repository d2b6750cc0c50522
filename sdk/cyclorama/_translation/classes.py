"""An agent's class as a story's program. Its bases become prototypes."""

import ast
import inspect
from collections.abc import Mapping
from functools import partial
from types import FunctionType
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from cyclorama._agent import Agent
from cyclorama._assets import plain
from cyclorama._fixtures import Fixture
from cyclorama._participant import Participant
from cyclorama._translation.expressions import Expressions
from cyclorama._translation.hooks import hooks_of
from cyclorama._translation.source import Source
from cyclorama._translation.statements import Statements
from cyclorama_core.effects.levels import entity_name
from cyclorama_core.stories import program as p
from cyclorama_core.stories.limits import Meter
from cyclorama_core.stories.values import copied
from cyclorama_proto.errors import Refusal

if TYPE_CHECKING:
    from cyclorama._world import World

_SORTS = {p.Trigger: "triggers", p.Reflex: "reflexes", p.Timer: "timers", p.Transition: "transitions"}


def program_of(world: "World", kind: type[Agent]) -> p.Program:
    """With the kinds of the agents that it makes."""
    kinds: dict[str, p.Kind] = {}
    wanted = [kind]
    for each in wanted:  # which grows
        kinds |= Translation(world, each, wanted).kinds()
    return p.Program(kinds, seed=kind._seed)


class Translation:
    """Of one class. Its bases are translated for it alone, so that they see its constants."""

    def __init__(self, world: "World", kind: type[Agent], wanted: list[type[Agent]]) -> None:
        self.world, self.kind, self.variables, self._wanted = world, kind, kind._variables(), wanted
        self.module = ""
        """That of the function which is being read."""
        self._lineage = kind._lineage()
        self._helpers: dict[FunctionType, str] = {}

    def methods(self) -> dict[str, FunctionType]:
        return {name: each for base in reversed(self._lineage) for name, each in base._own.methods.items()}

    def method(self, name: str) -> FunctionType | None:
        return self.methods().get(name)

    def constant_of_class(self, name: str, default: Any) -> Any:
        is_constant = any(name in base._own.constants for base in self._lineage)
        return getattr(self.kind, name) if is_constant else default

    def helper(self, function: FunctionType) -> str:
        """The name of the action that a plain function becomes."""
        return self._helpers.setdefault(function, f"{function.__name__}() {len(self._helpers)}")

    def constant(self, value: Any, key: str = "") -> Any:
        return copied(Meter(), plain(self.world._session, self._named(value), key))

    def _named(self, value: Any) -> Any:
        if isinstance(value, type) and issubclass(value, Agent):
            self._wanted += [value] * (value not in self._wanted)
            return value.__name__
        if isinstance(value, Fixture | Participant):
            return entity_name(value.name) if isinstance(value, Fixture) else value.name
        if isinstance(value, Mapping):
            return {self._named(name): self._named(item) for name, item in value.items()}
        return [self._named(item) for item in value] if isinstance(value, list | tuple | range) else value

    def kinds(self) -> dict[str, p.Kind]:
        name = self.kind.__name__
        names = [name, *(f"{name}/{at}/{base.__name__}" for at, base in enumerate(self._lineage[1:]))]
        kinds = dict(zip(names, map(self._own_part, self._lineage), strict=True))
        own = kinds[name]
        own.prototypes, own.delegate = names[1:], self.constant(self.kind._delegate)
        while waiting := [each for each, action in self._helpers.items() if action not in own.actions]:
            own.actions[self._helpers[waiting[0]]] = replace(self._action(waiting[0], False), private=True)
        steps = [each for kind in kinds.values() for each in kind.transitions]
        states = {state for each in steps for state in (*each.sources, each.target)}
        private = {each.action for each in steps} | {
            f"{way}_{each}" for way in ("enter", "leave") for each in states
        }
        for kind in kinds.values():
            for key, action in kind.actions.items():
                action.private |= key in private or key.startswith("_")
        return kinds

    def _first_value(self, name: str, variable: p.Variable) -> Any:
        try:
            return self.constant(variable.value)
        except Refusal as refusal:
            raise Refusal(
                f"{variable.file}, line {variable.line}: {self.kind.__name__}: {name}: {refusal}"
            ) from None

    def _own_part(self, base: type[Agent]) -> p.Kind:
        kind = p.Kind(file=base._own.file, line=base._own.line)
        for key, variable in base._own.variables.items():
            kind.state[key] = replace(variable, value=self._first_value(key, variable))
        for name, method in base._own.methods.items():
            kind.actions[name] = action = self._action(method, True)
            for hook in hooks_of(method):
                made = replace(hook(name, partial(self._term, method)), file=action.file, line=action.line)
                getattr(kind, _SORTS[type(made)]).append(made)
        return kind

    def _reader(self, function: FunctionType, is_method: bool) -> Expressions:
        self.module = function.__module__
        return Expressions(Source(function, self.kind.__name__), self, is_method)

    def _term(self, method: FunctionType, given: Any) -> p.Expression:
        """What a decorator of that method was given."""
        if not isinstance(given, FunctionType):
            terms = self._reader(method, True)
            with terms.at(terms.source.tree):
                return p.Value(self.constant(given))
        terms = self._reader(given, True)
        tree = terms.source.tree
        return terms.of(tree.body) if isinstance(tree, ast.Lambda) else p.call("run", given.__name__)

    def _action(self, function: FunctionType, is_method: bool) -> p.Action:
        terms = self._reader(function, is_method)
        tree, parameters = (
            terms.source.tree,
            list(inspect.signature(function).parameters.values())[is_method:],
        )
        with terms.at(tree):
            if isinstance(tree, ast.AsyncFunctionDef):
                raise Refusal(
                    "an agent's method cannot be async; to wait, use self.after(seconds, self.method)"
                )
            if tree.args.vararg or tree.args.kwarg:
                raise Refusal("an agent's method cannot take `*` or `**`; name its parameters")
            if is_method and not tree.args.args:
                raise Refusal("an agent's method takes `self` first")
            defaults = {
                each.name: self.constant(each.default)
                for each in parameters
                if each.default is not each.empty
            }
        body: list[p.Statement] = (
            [p.Return(terms.of(tree.body))]
            if isinstance(tree, ast.Lambda)
            else Statements(terms).block(tree.body)
        )
        names = [each.name for each in parameters]
        return p.Action([p.Case(body)], "first", names, defaults, file=terms.source.file, line=tree.lineno)
