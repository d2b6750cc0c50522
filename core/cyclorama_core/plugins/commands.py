"""Commands that drivers add, with their arguments checked and described from their annotations."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import TypeAdapter

from cyclorama_proto.control import Command, Outcome
from cyclorama_proto.errors import Refusal, checked, suggest

_Method = TypeVar("_Method", bound=Callable[..., Any])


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
        self._callers: dict[str, TypeAdapter[Any]] = {
            name: TypeAdapter(method) for name, method in self._methods.items()
        }
        self._description = {
            name: {"doc": inspect.getdoc(method), "arguments": self._callers[name].json_schema()}
            for name, method in sorted(self._methods.items())
        }

    async def run(self, order: Command) -> Outcome:
        if order.name == "describe":
            return Outcome(self._description)
        if order.name not in self._callers:
            raise Refusal(f"no command {order.name!r}; {suggest(order.name, self._callers)}", "unknown")
        result = checked(self._callers[order.name].validate_python, order.arguments)
        return Outcome(await result if inspect.isawaitable(result) else result)
