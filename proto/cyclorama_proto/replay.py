"""How a replay is worked, and what the room is told of it."""

from typing import Annotated, Any

from msgspec import Struct, field
from pydantic import Field, StrictBool

from cyclorama_proto.recording import Shown
from cyclorama_proto.values import Number, Settings
from cyclorama_proto.viewpoint import Viewpoint

Frames = Annotated[int, Field(ge=-1000, le=1000, strict=True)]


class ReplayControls(Settings):
    """What is left out stays as it is. The defaults are those of a replay that has just been opened."""

    playing: StrictBool = False
    seconds: Annotated[Number, Field(ge=0)] = 0.0
    """From the first frame. Past the end is the end."""
    speed: Annotated[Number, Field(ge=0.01, le=32)] = 1.0
    viewpoint: Viewpoint | None = None
    steady: StrictBool = True
    """Whether the room stays level at a viewpoint, and does not turn with a head. Off on a desktop."""
    room: StrictBool = False
    """Whether the screens and the loudspeakers show the replay, in place of the live world."""
    ghosts: StrictBool = True
    """Whether the room marks where the recorded heads and wands were."""
    cues: StrictBool = False
    """Whether the recorded cues are given again, in the live lab."""


class ReplayFrame(Shown, kw_only=True):
    """A frame of the replay, with where it comes from. A plain follower reads it as a `Shown`."""

    recorded: int
    """Its time in the recording, on the site clock of that day."""
    speed: float
    """0 while it is paused."""


class RoomOrder(Struct):
    """Whether the room is to show the replay. While it is, this is repeated."""

    is_on: bool = False
    people: list[str] = field(default_factory=list)
    """The recording's participants."""
    viewpoint: dict[str, Any] | None = None
    steady: bool = True
    cues: bool = False

    def in_place_of(self, person: str) -> str:
        """The recorded participant of this name or, at another site, the first."""
        return person if person in self.people or not self.people else self.people[0]
