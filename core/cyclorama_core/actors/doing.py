"""Carries deeds out on a body. A deed that takes time is a generator, which is resumed at each tick."""

from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any

from cyclorama_core.actors import deeds as d
from cyclorama_core.actors.legs import Failure, Legs
from cyclorama_core.actors.senses import Senses
from cyclorama_core.behaviours.behaviour import Behaviour
from cyclorama_core.bodies.attributes import BODY
from cyclorama_core.faces.attributes import (
    EXPRESSION,
    HEAD_GESTURE,
    HEAD_GESTURE_S,
    SPEECH,
    Line,
    can_be_spoken,
    is_speaking,
)
from cyclorama_proto.edits import Send


class Doer:
    """What deeds set waits until `settle`, so a part that one skill hands to the next does not twitch."""

    def __init__(self, actor: Behaviour, senses: Senses, attend: Callable[[str, float], None]) -> None:
        self._actor, self._senses, self._attend, self._legs = actor, senses, attend, Legs(actor, senses)
        self._values: dict[str, Any] = {}
        self._drive: dict[str, Any] = {}

    def perform(self, deeds: Iterable[d.Deed]) -> Generator[None, None, None]:
        """One after another. Raises `Failure`."""
        for deed in deeds:
            if deed.part and BODY.name not in self._actor.entity.values:
                raise Failure(f"{self._actor.entity.name} has no body")
            match deed:
                case d.GoTo():
                    yield from self._legs.go_to(deed)
                case d.Face():
                    yield from self._legs.face(deed)
                case d.LookAt():
                    self._drive["look_at"] = deed.at and self._name_of(deed.at)
                case d.PointAt():
                    self._drive |= {"point_at": deed.at and self._name_of(deed.at), "point_with": deed.side}
                case d.Express():
                    self._values[EXPRESSION.name] = deed.name
                case d.Gesture():
                    self._values[HEAD_GESTURE.name] = deed.name
                    yield from self._wait(HEAD_GESTURE_S)
                case d.Say():
                    yield from self._say(deed)
                case d.Wait():
                    yield from self._wait(deed.seconds)
                case d.Send():
                    self._actor.changes.append(Send(self._name_of(deed.to), deed.signal, deed.value))
                case d.Attend():
                    self._attend(deed.receptor, deed.rate)

    def give_back(self, parts: Iterable[d.Part]) -> None:
        for part in parts:
            if part == "legs":
                self._legs.stop()
            elif part == "gaze":
                self._drive["look_at"] = None
            elif part == "arm":
                self._drive |= {"point_at": None, "point_with": None}
            elif part == "face":
                self._values[EXPRESSION.name] = "neutral"
            elif part == "voice":
                self._values[SPEECH.name] = None

    def settle(self) -> dict[str, Any]:
        """The attributes to set."""
        values, drive, self._values, self._drive = self._values, self._drive, {}, {}
        if drive and (body := BODY.of(self._actor.entity.values)) is not None:
            values[BODY.name] = {key: value for key, value in (body | drive).items() if value is not None}
        return values

    def _name_of(self, thing: str | None) -> str:
        if (entity := self._senses.entity(thing)) is None:
            raise Failure.lacking(thing)
        return entity.name

    def _wait(self, seconds: float) -> Iterator[None]:
        until = self._actor.seconds + seconds
        while self._actor.seconds < until:
            yield

    def _say(self, deed: d.Say) -> Iterator[None]:
        if deed.sound and not can_be_spoken(self._actor.world.scene.by_name.get(deed.sound)):
            raise Failure(f"there is no entity {deed.sound!r} with a sound file")
        self._values[SPEECH.name] = {key: getattr(deed, key) for key in Line.model_fields}
        yield
        while is_speaking(self._actor.entity.values):
            yield
