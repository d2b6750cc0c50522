"""Things that are loaded in the background while something holds them."""

import time
from collections import Counter
from collections.abc import Callable, Hashable
from functools import partial
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Shelf(Generic[K, V]):
    def __init__(
        self,
        load: Callable[[K, Callable[[V], None]], None],
        free: Callable[[V], None],
        kept_for_s: Callable[[K], float],
    ) -> None:
        """`load` must deliver, sooner or later. What nobody holds is kept a while, in case it comes back."""
        self.ready: dict[K, V] = {}
        self.on_arrival: Callable[[K], None] = lambda _: None
        self._load, self._free, self._kept_for_s = load, free, kept_for_s
        self._holders = Counter[K]()
        self._loading: set[K] = set()
        self._expiry: dict[K, float] = {}
        self._missing: set[object] = set()

    def hold(self, key: K) -> None:
        self._holders[key] += 1
        self._expiry.pop(key, None)
        if key not in self.ready and key not in self._loading:
            self._loading.add(key)
            self._load(key, partial(self._arrived, key))

    def let_go(self, key: K) -> None:
        self._holders[key] -= 1
        if not self._holders[key]:
            del self._holders[key]
            self._expiry[key] = time.monotonic() + self._kept_for_s(key)

    def note_missing(self, key: object) -> None:
        """What is delivered in its place is not kept once nobody holds it, so the next holder tries again."""
        if key in self._loading:
            self._missing.add(key)

    def is_held(self, key: object) -> bool:
        return key in self._holders

    def held(self) -> list[V]:
        return [value for key, value in self.ready.items() if key in self._holders]

    def _arrived(self, key: K, value: V) -> None:
        self._loading.remove(key)
        self.ready[key] = value
        self.on_arrival(key)

    def sweep(self) -> None:
        now = time.monotonic()
        due = (key for key, expiry in self._expiry.items() if expiry <= now or key in self._missing)
        for key in [key for key in due if key in self.ready]:
            del self._expiry[key]
            self._missing.discard(key)
            self._free(self.ready.pop(key))
