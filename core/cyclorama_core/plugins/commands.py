"""Commands that drivers add, with their arguments checked and described from their annotations."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import TypeAdapter

from cyclorama_proto.control import Command, Outcome
from cyclorama_proto.errors import Refusal, checked, suggest

_Method = TypeVar("_Method", bound=Callable[..., Any])
_descriptions: dict[object, dict[str, Any]] = {}


def command(method: _Method) -> _Method:
    """Offer a driver's method over the bus and REST. An override stays a command."""
    method.__dict__["is_command"] = True
    return method


class Commands:
    """The commands of some objects, by name."""

    def __init__(self, *owners: object) -> None:
        self._methods = {
            name: getattr(owner, name)
            for owner in owners
            for ancestor in type(owner).__mro__
            for name, member in vars(ancestor).items()
            if getattr(member, "is_command", False)
        }
        self._description = {name: _described(method) for name, method in sorted(self._methods.items())}
        self._callers: dict[str, TypeAdapter[Any]] = {}

    async def run(self, order: Command) -> Outcome:
        if order.name == "describe":
            return Outcome(self._description)
        if order.name not in self._methods:
            raise Refusal(f"no command {order.name!r}; {suggest(order.name, self._methods)}", "unknown")
        if order.name not in self._callers:
            self._callers[order.name] = TypeAdapter(self._methods[order.name])
        result = checked(self._callers[order.name].validate_python, order.arguments)
        return Outcome(await result if inspect.isawaitable(result) else result)


def _described(method: Any) -> dict[str, Any]:
    """Once for all the objects of a class, since a device can be added between two frames."""
    function = getattr(method, "__func__", method)
    if function not in _descriptions:
        caller: TypeAdapter[Any] = TypeAdapter(method)
        _descriptions[function] = {"doc": inspect.getdoc(method), "arguments": caller.json_schema()}
    return _descriptions[function]
