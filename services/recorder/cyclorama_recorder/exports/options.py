"""What can be asked of each kind of export. The recorder checks these, so they import nothing heavy."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, StrictBool, model_validator

from cyclorama_core.recording.format import CAMERAS
from cyclorama_core.recording.reading import Recording
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.screens import Quality
from cyclorama_proto.shots import Side, check_size
from cyclorama_proto.values import Name, Number, Settings, Token
from cyclorama_proto.viewpoint import Viewpoint

TableName = Literal[
    "sensors", "poses", "joints", "changes", "buttons", "signals", "markers", "gaps", "frames"
]
TABLE_NAMES: tuple[TableName, ...] = get_args(TableName)
_Seconds = Annotated[Number, Field(ge=0, le=1e7)]
_Pixels = Annotated[Side, Field(multiple_of=2)]


class Options(Settings):
    def check(self, recording: Recording) -> None:
        """Refuses what is quickly seen not to suit this recording."""
        if not recording.keyframes:
            raise Refusal(f"{recording.path.name} holds no frames")


class Span(Options):
    """Part of a recording, in seconds from its first frame."""

    start: _Seconds | None = None
    end: _Seconds | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end is not None and self.end <= (self.start or 0):
            raise ValueError("end must come after start")
        return self

    def check(self, recording: Recording) -> None:
        super().check(recording)
        if (self.start or 0) > recording.seconds:
            raise Refusal(f"start: {recording.name} ends at {recording.seconds:.3f} s")

    def times(self, recording: Recording) -> tuple[int, int]:
        """Both ends on the site clock, from the first frame to the last at most."""
        end = recording.end if self.end is None else min(recording.end, recording.time_at(self.end))
        return recording.time_at(self.start or 0), end


class TableOptions(Span):
    tables: Annotated[tuple[TableName, ...], Field(min_length=1)] = TABLE_NAMES
    entities: Annotated[list[Annotated[str, Field(max_length=200)]], Field(max_length=1000)] | None = None
    """Whose poses to give, by names in which `*` stands for anything."""

    def bounds(self, recording: Recording) -> tuple[int, int]:
        """An end that is not given is open, since readings and markers can fall just outside the frames."""
        start = 0 if self.start is None else recording.time_at(self.start)
        return start, 2**62 if self.end is None else recording.time_at(self.end)


class BvhOptions(Span):
    body: Name | None = None
    """It may be left out if there is only one."""
    frame_rate: Annotated[Number, Field(ge=1, le=1000)] | None = None
    """Usually the site's."""


class VideoOptions(Span):
    viewpoint: Viewpoint | None = None
    """Where it is seen and heard from. With none, it is what the first participant saw and heard from."""
    camera: Token | None = None
    """A screen whose pictures were recorded, to show in place of the scene."""
    width: _Pixels | None = None
    height: _Pixels | None = None
    """One that is left out follows from the other. With neither, it is 1280 x 720, or as the pictures are."""
    frame_rate: Annotated[int, Field(ge=1, le=120)] = 30
    quality: Quality | None = None
    """As a screen's."""
    stand_ins: StrictBool = True
    """Whether to show the head and the wand of a person who has no avatar."""

    def size(self, usual: tuple[int, int] = (1280, 720)) -> tuple[int, int]:
        """Both sides are even, as H.264 needs where colour has half the resolution."""
        zoom = self.width / usual[0] if self.width else self.height / usual[1] if self.height else 1
        width, height = (min(4096, max(16, 2 * round(side * zoom / 2))) for side in usual)
        check_size(*(size := (self.width or width, self.height or height)))
        return size

    def check(self, recording: Recording) -> None:
        super().check(recording)
        self.size()
        kept = recording.named(CAMERAS)
        if self.camera and self.camera not in kept:
            hint = suggest(self.camera, kept)
            raise Refusal(f"camera: {recording.name} holds no pictures of {self.camera!r}; {hint}")


class ReportOptions(Options):
    title: Annotated[str, Field(min_length=1, max_length=200)] = "After-action review"
    person: Annotated[str, Field(max_length=200)] | None = None
    """The participant or subject to compare. Usually, whoever has the tasks."""
