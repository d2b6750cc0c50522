"""A kind of agent, with all that it has from its prototypes, ready to run."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cyclorama_core.stories import program as p
from cyclorama_core.stories.frame import Code, Frame, Place
from cyclorama_core.stories.routine import Routine
from cyclorama_core.stories.values import first_value, shown
from cyclorama_proto.errors import Refusal, suggest

START = "start"


class Watch(NamedTuple):
    """A reflex."""

    key: str
    value: Code
    steps: int
    routine: Routine
    on_change: bool
    place: Place


class Kind:
    def __init__(self, name: str = "", seed: int = 0, place: Place | None = None) -> None:
        self.name, self.seed, self.place = name, seed, place or Place()
        self.lineage: dict[str, Mapping[str, Routine]] = {}
        """The actions of itself and of each prototype, nearest first."""
        self.variables: dict[str, p.Variable] = {}
        self.actions: dict[str, Routine] = {}
        self.handlers: dict[str, Code] = {}
        """For the signals to its own entity."""
        self.triggers: dict[tuple[str, str], Code] = {}
        """For others, by entity and signal."""
        self.watches: list[Watch] = []
        self.timers: dict[str, p.Timer] = {}
        self.delegate: str | None = None
        self.start_mark = 0
        self.looks_around = self.casts_rays = False

    def action(self, name: Any) -> Routine:
        if type(name) is not str or name not in self.actions:
            raise Refusal(f"{self.name} has no action {shown(name)}; {suggest(shown(name), self.actions)}")
        return self.actions[name]

    def inherited(self, name: str, heir: str) -> Routine | None:
        kinds = list(self.lineage)
        above = kinds[kinds.index(heir) + 1 :] if heir in kinds else []
        return next((self.lineage[each][name] for each in above if name in self.lineage[each]), None)

    def first_values(self, given: Mapping[str, Any]) -> dict[str, Any]:
        for name in given.keys() - self.variables.keys():
            raise Refusal(f"{self.name} has no variable {name[:60]!r}; {suggest(name, self.variables)}")
        return {
            name: first_value(name, variable.type, given.get(name, variable.value))
            for name, variable in self.variables.items()
        }


def in_turn(routines: Sequence[Routine]) -> Code:
    def hear(frame: Frame) -> None:
        for routine in routines:
            routine.hear(frame)

    return routines[0].hear if len(routines) == 1 else hear
