"""Tells the frames of a replay as the live ones are told, and says where it has been cut."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec.structs import replace

from cyclorama_core.assets.library import Fetch
from cyclorama_core.clock import NS
from cyclorama_core.rays.caster import RayCaster
from cyclorama_core.scene.solids import SIZE, Solids
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_core.sound import attributes as a
from cyclorama_core.sound.telling import Teller
from cyclorama_proto.errors import Refusal
from cyclorama_proto.hearing import LAST_PLACE, Audible, Hearing, Listener, Replayed
from cyclorama_proto.motion import Poses
from cyclorama_proto.scene import ROOT, WorldTime
from cyclorama_proto.values import Placement, Vec3

_MOST_SLIP_NS = NS // 10
"""A replay that is further than this from where its speed would have taken it has been cut."""
_LEAST_MEMORY_S, _MOST_MEMORY_S = 30.0, 600.0
_VETTED = [*a.ATTRIBUTES, SIZE]


def audible_speed(speed: float) -> float:
    """Sound goes with the speed, as a tape's does, over the range that a pitch has. Beyond, it is silent."""
    return speed if a.LOWEST_PITCH <= speed <= a.HIGHEST_PITCH else 0.0


def _vetted(entity: Audible) -> Audible:
    """A file may come from anywhere, and the mixer's kernels trust what the world service has checked."""
    values = entity.values
    try:
        valid = {each.name: each.check(values[each.name]) for each in _VETTED if each.name in values}
    except Refusal as refusal:
        return replace(entity, values={"sound": {"missing": str(refusal)[:500]}})
    return replace(entity, values=values | valid)


def _seconds_of(values: Mapping[str, Any]) -> float:
    """Of a sound's file at its pitch, or 0. These values have not been vetted."""
    with suppress(TypeError, ArithmeticError):
        return max(0.0, float(a.SOUND_SECONDS.of(values) / a.PITCH.of(values)))
    return 0.0


class Hearer(NamedTuple):
    """Somebody who listens to a replay, placed in its world."""

    person: str
    """The recorded participant whose wand they hear sliding."""
    room: Placement
    ears: Placement
    head: Vec3
    """In the real room."""


class Retelling:
    def __init__(self, scene: Scene, world: Poses, people: Sequence[str], fetch: Fetch) -> None:
        """`people` are the recorded participants. The last rows of `world` are used for the hearers."""
        self._scene, self._world, self._rooms = scene, world, [f"{name}.room" for name in people]
        self._fetch, self._solids = fetch, Solids(scene)
        self._rays: RayCaster | None = None
        self.teller = Teller(scene, world, self._caster)
        self._cut: Replayed | None = None
        self.changed(SceneChange(list(scene.by_slot.values()), [], [], True, False))

    def changed(self, change: SceneChange) -> None:
        self._solids.update(change.entities, change.removed, change.reshaped)
        self.teller.changed(change)
        if self._rays:
            self._rays.changed(change)

    def leap(self) -> None:
        """The next frame does not follow the last."""
        if self._cut and self._cut.speed:
            self._cut = None

    def hearing(
        self, recorded: int, time: WorldTime, speed: float, hearers: Sequence[Hearer], cues: bool = False
    ) -> Hearing:
        """For the frame of the time `recorded`. `time` is stamped now, and its rate has the speed in it."""
        cut, speed, shown = self._cut, audible_speed(speed), time.stamp
        if not cut or speed != cut.speed or (speed and abs(cut.stamp_of(recorded) - shown) > _MOST_SLIP_NS):
            cut = self._cut = Replayed(secrets.randbits(48), recorded, shown, speed, self._memory())
            self.teller.start_over()
        listeners = [self._listener(LAST_PLACE - 2 * number, each) for number, each in enumerate(hearers)]
        hearing = self.teller.hearing(shown, listeners, self._solids.shown())
        hearing.changed = list(map(_vetted, hearing.changed))
        hearing.time = time if speed else replace(time, rate=0.0)
        hearing.replayed = replace(cut, frame_time=recorded, cues=cues)
        return hearing

    def _listener(self, place: int, hearer: Hearer) -> Listener:
        self._world[place], self._world[place - 1] = hearer.room, hearer.ears
        recorded = self.teller.listener(hearer.person)
        wand, touched = (recorded.wand, recorded.touched) if recorded else (ROOT, ROOT)
        return Listener(place, place - 1, wand, touched, hearer.head)

    def _memory(self) -> int:
        """How long ago a signal may have started what is still sounding."""
        lengths = (_seconds_of(self._scene.by_slot[slot].values) for slot in self.teller.audible)
        return round(min(max([_LEAST_MEMORY_S, *lengths]), _MOST_MEMORY_S) * NS)

    def _caster(self) -> RayCaster:
        """It loads every model, so it is made only for a scene with a surface."""
        self._rays = self._rays or RayCaster(self._scene, self._world, self._rooms, self._fetch)
        return self._rays
