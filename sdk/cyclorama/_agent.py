"""The base of agents' classes, whose instances are the script's handles on them."""

import inspect
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from types import FunctionType
from typing import Any, ClassVar, NoReturn, cast

from msgspec.structs import replace

from cyclorama._assets import Named, plain
from cyclorama._entity import Entity
from cyclorama._signals import H
from cyclorama_core.scene.attributes import attributes
from cyclorama_core.stories import program as p
from cyclorama_core.stories.attributes import STATE
from cyclorama_core.stories.limits import Meter
from cyclorama_core.stories.values import CLASSES, first_value, typed
from cyclorama_proto.edits import Tune
from cyclorama_proto.errors import Refusal

_TAKEN = ("_world", "_name", "_itself", "_first", "_own")


@dataclass
class _Own:
    """What one class's body says."""

    file: str = ""
    line: int = 0
    variables: dict[str, p.Variable] = field(default_factory=dict)
    methods: dict[str, FunctionType] = field(default_factory=dict)
    constants: set[str] = field(default_factory=set)


class Agent(Entity):
    """Subclass it. Its class attributes are its variables, and its methods are its actions.

    The methods are translated into a story, which the world service runs, so they are written in a subset
    of Python. In the script, an instance reads and sets the variables, and calling a method sends its signal.

    Class keywords: `seed`, for its random draws, and `delegate`, an agent for the signals that it lacks.
    """

    _own: ClassVar[_Own] = _Own()
    _seed: ClassVar[int] = 0
    _delegate: ClassVar[Named | str | None] = None
    _first: dict[str, Any] = {}  # noqa: RUF012 (it is replaced, and never changed)

    def __init_subclass__(cls, seed: int | None = None, delegate: Named | str | None = None) -> None:
        caller, annotations = sys._getframe(1), inspect.get_annotations(cls)
        own = _Own(Path(caller.f_code.co_filename).name, caller.f_lineno)
        members = dict.fromkeys(annotations) | {
            k: v for k, v in vars(cls).items() if not re.fullmatch("__.*__", k)
        }
        cls._own, cls._seed, cls._delegate = (
            own,
            cls._seed if seed is None else seed,
            delegate or cls._delegate,
        )
        try:
            if "__init__" in vars(cls) or not all(issubclass(base, Agent) for base in cls.__bases__):
                raise Refusal("its bases must all be agents, and in place of `__init__` it has `start`")
            for name, member in members.items():
                cls._take(name, member, annotations.get(name))
        except Refusal as refusal:
            raise Refusal(f"{own.file}, line {own.line}: {cls.__name__}: {refusal}") from None

    @classmethod
    def _take(cls, name: str, member: Any, annotation: Any) -> None:
        own = cls._own
        if hasattr(Agent, name) or name in attributes() or name in _TAKEN:
            hint = f'; name it otherwise, and give it @story.on("{name}")' if callable(member) else ""
            raise Refusal(f"every entity has `{name}` already{hint or '; give the variable another name'}")
        if isinstance(member, FunctionType):
            own.methods[name] = member
            setattr(cls, name, _sender(member))
        elif name.isupper() or "ClassVar" in str(annotation):
            own.constants.add(name)
        elif hasattr(member, "__get__"):
            raise Refusal(f"`{name}` must be a plain method or a variable")
        else:
            inherited = cls._variables().get(name, p.Variable())
            variable = replace(inherited, value=member, file=own.file, line=own.line)
            own.variables[name] = (
                variable if annotation is None else replace(variable, type=_type_of(annotation))
            )
            setattr(
                cls,
                name,
                property(
                    lambda it: it._read_variable(name), lambda it, value: it._write_variable(name, value)
                ),
            )

    @classmethod
    def _lineage(cls) -> list[type["Agent"]]:
        return [base for base in cls.__mro__ if issubclass(base, Agent) and base is not Agent]

    @classmethod
    def _variables(cls) -> dict[str, p.Variable]:
        return {name: each for base in reversed(cls._lineage()) for name, each in base._own.variables.items()}

    @property
    def state(self) -> dict[str, Any]:
        """A copy of all its variables, as the scene last heard of them."""
        session = self._world._session
        declared = {
            name: first_value(name, each.type, plain(session, self._first.get(name, each.value)))
            for name, each in self._variables().items()
        }
        entity = session.scene.by_name.get(self._name)
        stored = STATE.of(entity.values) if entity else None
        unconfirmed = STATE.of(session.outbox.values.get(self._name, {}))
        return cast(dict[str, Any], STATE.check(declared | (stored or {}) | (unconfirmed or {})))

    def _read_variable(self, name: str) -> Any:
        return self.state[name]

    def _write_variable(self, name: str, value: object) -> None:
        session = self._world._session
        self.set_state(**{name: typed(Meter(), name, self._variables()[name].type, plain(session, value))})

    def set_state(self, **values: object) -> None:
        """Set some of its variables. Before the world runs, these become its first values."""
        session = self._world._session
        given = {name: plain(session, value) for name, value in values.items()}
        if session.lab is None:
            self._first = self._first | given
            session.change(Tune(self._name, "agent", {"state": self._first}))
        else:
            unconfirmed = STATE.of(session.outbox.values.get(self._name, {})) or {}
            session.update(self._name, {STATE.name: unconfirmed | given})

    def source(self, attribute: str) -> str:
        """Also one of its variables, for a panel to show or set."""
        is_variable = attribute in self._variables() or attribute not in (*attributes(), "pose", "world_pose")
        return f"{self._name}.{STATE.name}.{attribute}" if is_variable else super().source(attribute)

    def on_change(self, attribute: str) -> Callable[[H], H]:
        """Also for one of its variables. Changes in quick succession may come as one."""
        if attribute in attributes():
            return super().on_change(attribute)

        def attach(handler: H) -> H:
            seen = [self.state.get(attribute)]

            def look(state: dict[str, Any] | None) -> None:
                if state and seen != (now := [state.get(attribute)]):
                    seen[:] = now
                    self._world._tasks.call(handler, *now)

            self._world._listeners.watch(self._name, STATE.name, look)
            return handler

        return attach

    def send(self, signal: str, value: object = None, **named: object) -> None:
        """Named values go to the action's parameters of those names."""
        super().send(signal, named or value)

    @property
    def sender(self) -> Any:
        """In a method: the agent or the participant whose signal this is, or who crossed the region."""
        _only_in_methods("sender")

    def after(
        self, seconds: float, action: Callable[..., object] | str, value: object = None, **named: object
    ) -> None:
        """In a method: run an action once, later. This replaces any timer that the action has."""
        _only_in_methods("after")

    def every(
        self, seconds: float, action: Callable[..., object] | str, value: object = None, **named: object
    ) -> None:
        """In a method: as `after`, but again and again."""
        _only_in_methods("every")

    def cancel(self, action: Callable[..., object] | str) -> None:
        """In a method: stop an action's timer."""
        _only_in_methods("cancel")

    def points_at(self, reach: float = 1000) -> Any:
        """In a method: the first entity along its -Z, or None."""
        _only_in_methods("points_at")

    def aim(self, reach: float = 1000) -> Any:
        """In a method: that hit, with its `entity`, `point` and `distance`, or None."""
        _only_in_methods("aim")

    def aim_through(self, reach: float = 1000) -> list[Any]:
        """In a method: every such hit, nearest first."""
        _only_in_methods("aim_through")

    def distance_to(self, other: Entity | str | Sequence[float]) -> float:
        """In a method: metres to an entity or a point."""
        _only_in_methods("distance_to")


def _only_in_methods(name: str) -> NoReturn:
    raise Refusal(f"`{name}` works only within an agent's methods")


def _type_of(annotation: Any) -> p.Type:
    """A union, or any class that a story does not know, takes every value."""
    text = annotation.__name__ if type(annotation) is type else str(annotation)
    plain_name = re.sub(r"\[.*\]", "", text).replace("tuple", "list")
    return next((name for name in CLASSES if name == plain_name), "any")


def _sender(method: FunctionType) -> Callable[..., None]:
    @wraps(method)
    def send(agent: Agent, /, *arguments: object, **named: object) -> None:
        if method.__name__.startswith("_") or method.__name__ == "start":
            _only_in_methods(method.__name__)
        _, *given = inspect.signature(method).bind(agent, *arguments, **named).arguments.items()
        Entity.send(agent, method.__name__, dict(given) or None)

    return send
