"""What agents want of the rest of the lab, until the world has logged it."""

from typing import Any, NamedTuple

from cyclorama_core.scene.attributes import attributes
from cyclorama_core.scene.store import Scene
from cyclorama_core.stories.agent import Agent
from cyclorama_core.stories.frame import Frame, Place
from cyclorama_core.stories.limits import STEPS_AN_EDIT
from cyclorama_core.stories.values import shown
from cyclorama_proto.edits import Change, Delete, Put, Update
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.scene import Signal


class Wish(NamedTuple):
    change: Change
    agent: Agent
    place: Place


class Outbox:
    def __init__(self, scene: Scene) -> None:
        self.wishes: list[Wish] = []
        self.signals: list[Signal] = []
        """For the bus, once the wishes are in the scene."""
        self.authors: dict[Agent, None] = {}
        """Their state is stored in the same edit."""
        self.values: dict[str, dict[str, Any]] = {}
        self.coming: dict[str, list[tuple[str, Any, str]]] = {}
        """Agents that are being made, with the signals that await each: name, value and sender."""
        self._scene = scene
        self._will_hold: dict[str, bool] = {}

    def __len__(self) -> int:
        return len(self.wishes) + len(self.signals)

    def will_hold(self, name: str) -> bool:
        return self._will_hold.get(name, name in self._scene.by_name)

    def existing(self, name: Any) -> str:
        if type(name) is not str:
            raise Refusal(f"expected an entity, not {shown(name)}")
        if not self.will_hold(name):
            raise Refusal(f"there is no entity {name[:130]!r}; {suggest(name, self._scene.by_name)}")
        return name

    def ask(self, frame: Frame, change: Change) -> None:
        frame.spend(STEPS_AN_EDIT)
        self.wishes.append(Wish(change, frame.agent, frame.place))
        self.authors[frame.agent] = None
        match change:
            case Put(name, values):
                self._will_hold[name], self.values[name] = True, dict.fromkeys(attributes()) | values
            case Update(name, values):
                self.values.setdefault(name, {}).update(values)
            case Delete(name):
                self._will_hold[name] = False

    def announce(self, frame: Frame, signal: Signal) -> None:
        frame.spend(STEPS_AN_EDIT)
        self.signals.append(signal)
        self.authors[frame.agent] = None
