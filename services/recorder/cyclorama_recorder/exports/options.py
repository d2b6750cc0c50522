"""What can be asked of each kind of export. The recorder checks these, so they import nothing heavy."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from cyclorama_core.recording.reading import Recording
from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import Name, Number, Settings
from cyclorama_proto.viewpoint import Viewpoint

TableName = Literal[
    "sensors", "poses", "joints", "changes", "buttons", "signals", "markers", "gaps", "frames"
]
TABLE_NAMES: tuple[TableName, ...] = get_args(TableName)
_Seconds = Annotated[Number, Field(ge=0, le=1e7)]
_Pixels = Annotated[int, Field(ge=16, le=4096, multiple_of=2)]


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


class BvhOptions(Span):
    body: Name | None = None
    """It may be left out if there is only one."""
    frame_rate: Annotated[Number, Field(ge=1, le=1000)] | None = None
    """Usually the site's."""


class VideoOptions(Span):
    viewpoint: Viewpoint | None = None
    width: _Pixels = 1280
    height: _Pixels = 720
    frame_rate: Annotated[int, Field(ge=1, le=120)] = 30


class ReportOptions(Options):
    pass
