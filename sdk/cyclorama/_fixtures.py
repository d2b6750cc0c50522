"""Handles on lights and actuators, and on cue scripts."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from cyclorama._assets import plain
from cyclorama._entity import source_name
from cyclorama._session import Pending
from cyclorama_core.effects import cue_scripts
from cyclorama_core.effects.levels import (
    FIXTURE_TYPE,
    LEVEL,
    complaints,
    entity_name,
    layout_of,
    set_levels,
    to_channel,
)
from cyclorama_proto.edits import Bind, Delete, Put, SetLevels
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.fixtures import COLOR, RGB
from cyclorama_proto.values import to_token

if TYPE_CHECKING:
    from cyclorama._world import World

Levels = Mapping[Any, object]
"""From 0 to 1, by a channel's name or its number from 0. `color` takes a colour."""


class Fixture:
    """One of the site's, or a simulated one where the site has none of this name."""

    def __init__(self, world: "World", name: str, type: str | None) -> None:
        self._world, self._session, self.name = world, world._session, checked(to_token, name, "fixture")
        self._type: str | None = type and FIXTURE_TYPE.check(type)
        self._session.change(SetLevels(name, {}, fixture_type=self._type))

    def __repr__(self) -> str:
        return f"<Fixture {self.name!r}>"

    def set(self, levels: Levels | None = None, /, **named: object) -> None:
        """Such as `lamp.set(dimmer=1, color="red")` or `vest.set({0: 1})`. Other channels stay."""
        self.fade(0, levels, **named)

    def fade(self, seconds: float, levels: Levels | None = None, /, **named: object) -> Pending[None]:
        """It starts at once, from where each channel is, and can be awaited. A later write takes over."""
        change = self._order(seconds, {**(levels or {}), **named})
        self._session.change(change)
        ends = self._world.time + change.fade

        async def until_done() -> None:
            await self._session.flush()
            await self._world.sleep(max(0.0, ends - self._world.time))

        return Pending(self._session, until_done)

    def step(self, at: float, levels: Levels | None = None, /, fade: float = 0.0, **named: object) -> Levels:
        """A step of a cue script, `at` so many seconds from its start."""
        change = self._order(fade, {**(levels or {}), **named})
        return {"at": at, "fixture": self.name, "levels": change.levels, "fade": change.fade}

    def bind(self, channel: str | int, source: object) -> None:
        """Have a channel, or `color`, follow a source: a number, a flag or a colour."""
        name = self._follower(channel)
        self._session.change(Put(name, {}), Bind(name, LEVEL.name, source_name(source)))

    def unbind(self, channel: str | int) -> None:
        """It goes back to the level that it was last set to."""
        self._session.change(Delete(self._follower(channel)))

    def _follower(self, channel: str | int) -> str:
        name = checked(to_channel, channel)
        self._refuse_unknown(RGB if name == COLOR else [name])
        return entity_name(self.name, name)

    def _order(self, seconds: float, levels: Levels) -> SetLevels:
        change = set_levels(self.name, plain(self._session, levels), seconds)
        self._refuse_unknown(change.levels)
        return change

    def _refuse_unknown(self, channels: Iterable[str]) -> None:
        """Only by the world's own word, so that the same lines pass at every site."""
        for complaint in complaints(self.name, list(channels), layout_of(None, self._type)):
            raise Refusal(complaint)


class CueScript:
    """Timed sets and fades, which the world service plays without the script."""

    def __init__(
        self, world: "World", name: str, steps: Iterable[Levels], on: str | None, **options: object
    ) -> None:
        script = checked(cue_scripts.CueScript.model_validate, {"steps": list(steps), **options}, name[:60])
        world._session.change(*cue_scripts.load(name, script, on))
        self._world, self.name, self._on = world, name, on
        self._entity = world.entity(cue_scripts.PREFIX + name)

    @property
    def is_running(self) -> bool:
        return self._entity[cue_scripts.CUE_PROGRESS.name] is not None

    def start(self) -> Pending[object]:
        """From its beginning, at once. Awaiting it waits until it has ended or been stopped."""
        self._world._session.change(cue_scripts.start(self.name))
        return Pending(self._world._session, lambda: self._world._listeners.next(self._entity.name, "done"))

    def stop(self) -> None:
        self._world._session.change(cue_scripts.stop(self.name))

    def delete(self) -> None:
        self._entity.delete()
