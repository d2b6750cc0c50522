"""A reader works out each thing that a file refers to only once."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

_Method = TypeVar("_Method", bound=Callable[..., Any])


def once(method: _Method) -> _Method:
    """For each instance and arguments.

    `cache(self.method)` would be a cycle, which keeps the whole file until the next full garbage collection.
    """
    name = f"{method.__name__}_results"

    @wraps(method)
    def remembering(self: object, *arguments: object) -> Any:
        results = vars(self).setdefault(name, {})
        if arguments not in results:
            results[arguments] = method(self, *arguments)
        return results[arguments]

    return cast(_Method, remembering)
