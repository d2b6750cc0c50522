"""A toy memory for the simulated subject. It is made up to exercise the report, and models no patient."""

import math
from collections import defaultdict
from collections.abc import Sequence
from random import Random

_GLANCE, _USE, _KEPT = 0.12, 0.6, 0.9
"""What seeing a thing and fetching it add to its trace, and the share that lasts to the next trial."""
_USUAL_PLACE = {"bowl": "cupboard", "cereal": "pantry", "milk": "fridge", "spoon": "drawer"}
_LOOKS_LIKE = {"bowl": "plate", "cereal": "biscuits", "milk": "juice", "spoon": "fork"}
_COMMON_SENSE, _CONFUSION = 4, 0.45


class Memory:
    def __init__(self, seed: int) -> None:
        self._chance = Random(seed)
        self._traces: defaultdict[str, float] = defaultdict(float)
        self._places: dict[str, str] = {}

    def see(self, place: str, things: Sequence[str]) -> None:
        for thing in things:
            self._places[thing] = place
            self._traces[thing] += _GLANCE

    def use(self, thing: str) -> None:
        self._traces[thing] += _USE

    def sleep(self) -> None:
        for thing in self._traces:
            self._traces[thing] *= _KEPT

    def recall(self, thing: str) -> str | None:
        return self._places.get(thing) if self._chance.random() > math.exp(-self._traces[thing]) else None

    def guess(self, thing: str, untried: dict[str, str]) -> str:
        """`untried` has the kind of each place."""
        weights = [_COMMON_SENSE if kind == _USUAL_PLACE[thing] else 1 for kind in untried.values()]
        return self._chance.choices(list(untried), weights)[0]

    def mistake_for(self, thing: str) -> str | None:
        is_confused = self._chance.random() < _CONFUSION * math.exp(-self._traces[thing])
        return _LOOKS_LIKE[thing] if is_confused else None
