"""What the participant tells the audio service after each frame, so that sound and picture agree."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from cyclorama_proto.motion import PoseRows
from cyclorama_proto.recording import Voices
from cyclorama_proto.scene import MAX_ECHOES, MAX_ENTITIES, Signal, Slot, WorldTime
from cyclorama_proto.values import Vec3

LAST_PLACE = MAX_ENTITIES + MAX_ECHOES
_Place = Annotated[int, Meta(ge=0, le=LAST_PLACE)]
"""An entity's slot or, counting down from the last, a row for somebody who listens to a replay."""
_Nanoseconds = Annotated[int, Meta(ge=-(2**62), le=2**62)]


class Audible(Struct, array_like=True, gc=False):
    """An entity that sounds, reverberates or has a surface to feel."""

    slot: Slot
    id: int
    name: str
    parent: str | None
    values: dict[str, Any]


class Listener(Struct, array_like=True, gc=False):
    """One of the site's participants, as slots."""

    room: _Place
    ears: _Place
    wand: Slot
    touched: Slot
    """The surface that the wand is on, or 0."""
    head: Vec3
    """In the room."""


class Replayed(Struct, array_like=True, gc=False):
    """How a replay has been going since it was last cut: by a seek, a pause or another speed."""

    cut: int
    """Another number after each."""
    time: _Nanoseconds
    """In the recording, when the site clock read `stamp`."""
    stamp: _Nanoseconds
    speed: Annotated[float, Meta(ge=0, le=4)]
    """With 0, it is silent."""
    memory: _Nanoseconds
    """Signals from this many nanoseconds before `time` may still be sounding."""
    frame_time: _Nanoseconds = 0
    """This frame's, in the recording."""
    cues: bool = False
    """Whether it may drive shakers."""

    def time_at(self, now: int) -> int:
        return self.time + round((now - self.stamp) * self.speed)

    def stamp_of(self, time: int) -> int:
        return self.stamp + round((time - self.time) / self.speed)


class Hearing(Struct, array_like=True, gc=False):
    """One frame, as far as it can be heard."""

    number: int
    """One more than the last, unless something was lost or the participant has restarted."""
    display_time: _Nanoseconds
    time: WorldTime
    revision: int
    """All changes up to this one have been told, by now."""
    rows: PoseRows
    """The world pose of every listener, and of every audible entity that is not hidden."""
    listeners: list[Listener]
    changed: list[Audible]
    whole: bool
    """From here on, every audible entity is told again."""
    replayed: Replayed | None = None
    """None for the live world."""
    talkers: list[Audible] = field(default_factory=list)
    """The heads of those at other sites who have a microphone. `rows` has them too."""


class Excerpt(Struct):
    """Asks for the passage of the replay from `start` until just before `end`."""

    since: int
    """Signals are wanted from this time on, which is `start` or earlier."""
    start: int
    end: int


class Passage(Struct, tag=True):
    """Signals with their times in the recording, and the voices of that stretch and a little around it."""

    signals: list[tuple[int, Signal]]
    voices: list[Voices]


class Overhear(Struct):
    """Asks for the sound card's inputs. They are kept only while somebody goes on asking."""

    after: int = 0
    """The `end` of the last reply."""


class Overheard(Struct, tag=True):
    """What has come in since, in pieces of a tenth of a second at most."""

    end: int
    voices: list[Voices]
    shortfall: str | None = None
    """Why some of the site's inputs are silent."""


class Listen(Struct):
    """Asks for what is being played, as stereo. The reply waits until there is some."""

    after: Annotated[int, Meta(ge=0)] = 0
    """The `end` of the last reply."""


class Heard(Struct, tag=True):
    """Left and right in turn, as little-endian int16."""

    end: int
    sample_rate: int
    samples: bytes
