"""Timed lists of sets and fades. Each is an entity, `cues.NAME`, which the world service plays."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, model_validator

from cyclorama_core.behaviours.behaviour import Behaviour
from cyclorama_core.effects.levels import check_fade, check_levels
from cyclorama_core.scene.attributes import Attribute
from cyclorama_proto.edits import Attach, Change, Put, Send, SetLevels, Update
from cyclorama_proto.errors import checked
from cyclorama_proto.scene import BehaviourSpec, Signal
from cyclorama_proto.values import Number, Settings, Token, to_name, to_token

PREFIX, RUNNING = "cues.", "running"
_MOST_STEPS, _SHORTEST_LOOP_S = 2000, 0.05


def _levels(given: object) -> object:
    return check_levels(given) if isinstance(given, Mapping) else given


class Step(Settings):
    at: Annotated[Number, Field(ge=0)] = 0.0
    """Seconds from the script's start."""
    fixture: Token
    levels: Annotated[dict[str, float], BeforeValidator(_levels)]
    fade: Annotated[float, BeforeValidator(check_fade)] = 0.0


class CueScript(Settings):
    steps: Annotated[list[Step], Field(min_length=1, max_length=_MOST_STEPS)]
    loop: StrictBool = False
    length: Annotated[Number, Field(ge=0)] | None = None
    """Seconds until it ends or begins again. The default is the end of its last fade."""

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        self.steps.sort(key=lambda step: step.at)
        if self.seconds < self.steps[-1].at:
            raise ValueError(f"length: its last step is later, at {self.steps[-1].at:g} s")
        if self.loop and self.seconds < _SHORTEST_LOOP_S:
            raise ValueError(f"a loop needs a `length` of at least {_SHORTEST_LOOP_S} s")
        return self

    @property
    def seconds(self) -> float:
        return max(step.at + step.fade for step in self.steps) if self.length is None else self.length


CUE_SCRIPT = Attribute(
    "cue_script",
    Annotated[CueScript, AfterValidator(CueScript.model_dump)],
    None,
    "Timed sets and fades of fixtures: `steps`, `loop` and `length`.",
)
CUE_PROGRESS = Attribute(
    "cue_progress",
    tuple[Number, Annotated[int, Field(ge=0)]],
    None,
    "The world time at which a cue script's round began, and how many of its steps are done.",
)
ATTRIBUTES = [CUE_SCRIPT, CUE_PROGRESS]


def load(name: str, script: CueScript, on: str | None = None) -> list[Change]:
    """The cue `name` starts it, as does `on`, and the cue `name.stop` stops it."""
    entity = PREFIX + checked(to_token, name, "name")
    also = BehaviourSpec("cue-start", {}, checked(to_name, on, "on")) if on and on != name else None
    return [
        Put(entity, {CUE_SCRIPT.name: script.model_dump()}),
        Attach(entity, "start", BehaviourSpec("cue-start", {}, name)),
        Attach(entity, "stop", BehaviourSpec("cue-stop", {}, f"{name}.stop")),
        *([Attach(entity, "start-too", also)] if also else []),
    ]


def start(name: str) -> Change:
    """Unlike a cue, this is refused if there is no such script."""
    return Send(PREFIX + name, name)


def stop(name: str) -> Change:
    return Send(PREFIX + name, f"{name}.stop")


class Starter(Behaviour):
    """Plays its entity's cue script from the beginning, each time that it is started."""

    def start(self, signal: Signal | None) -> None:
        self.changes += [
            Update(self.entity.name, {CUE_PROGRESS.name: (self.seconds, 0)}),
            Attach(self.entity.name, RUNNING, BehaviourSpec("cue-player")),
        ]


class Stopper(Behaviour):
    """Stops its entity's cue script. Levels stay, and fades that have begun go on."""

    def start(self, signal: Signal | None) -> None:
        if RUNNING in self.entity.behaviours:
            self.changes += _ending(self.entity.name)


def _ending(entity: str) -> list[Change]:
    return [Update(entity, {CUE_PROGRESS.name: None}), Attach(entity, RUNNING, None), Send(entity, "done")]


class Player(Behaviour):
    """Is attached while a cue script plays, so that one at rest costs nothing."""

    _read: tuple[Any, CueScript, list[float]] | None = None

    def start(self, signal: Signal | None) -> None:
        self.tick()

    def tick(self) -> None:
        table, progress = CUE_SCRIPT.of(self.entity.values), CUE_PROGRESS.of(self.entity.values)
        if table is None or progress is None:  # it has been loaded anew
            self.changes += _ending(self.entity.name)
            return
        if self._read is None or self._read[0] is not table:
            script = checked(CueScript.model_validate, table)
            self._read = table, script, [step.at for step in script.steps]
        self.changes += self._due(*self._read[1:], *progress)

    def _due(self, script: CueScript, times: list[float], began: float, done: int) -> Iterator[Change]:
        name, elapsed = self.entity.name, self.seconds - began
        reached = max(done, bisect_right(times, elapsed))
        for step in script.steps[done:reached]:
            late = min(elapsed - step.at, step.fade)
            yield SetLevels(step.fixture, step.levels, step.fade, late, gives_way=True)
        if elapsed < (length := script.seconds):
            if reached > done:
                yield Update(name, {CUE_PROGRESS.name: (began, reached)})
        elif script.loop:  # rounds that a stall has missed are left out
            yield from self._due(script, times, again := began + max(1, elapsed // length) * length, 0)
            if self.seconds - again < times[0]:
                yield Update(name, {CUE_PROGRESS.name: (again, 0)})
        else:
            yield from _ending(name)
