"""A handle on an entity that sounds."""

import math
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

import numpy as np

from cyclorama._assets import log, plain
from cyclorama._entity import Entity
from cyclorama._session import Pending, Session
from cyclorama._sound_files import SoundLike, lengths, pack_samples
from cyclorama_core.sound.files import LONGEST_IN_MEMORY_S
from cyclorama_core.sound.lengths import end_of, length_of
from cyclorama_proto.errors import Refusal

_ATTRIBUTES = ("playing", "volume", "muted", "pitch", "drive", "tone")
_LOOK_AGAIN_S = 0.05


class SoundOptions(TypedDict, total=False):
    """How a sound is played and heard. The first six are attributes, and the rest go into `sound`."""

    playing: bool | Mapping[str, Any]
    volume: float
    muted: bool
    pitch: float
    drive: float
    tone: float
    synth: str
    settings: Mapping[str, Any]
    input: int | Sequence[int]
    loop: bool
    every: float
    on: str
    with_frame: bool
    fade: float
    tier: Literal["ambient", "static", "moving", "full"]
    group: str
    speakers: Sequence[str]
    near: float
    level: float
    spread: float
    width: float
    behind: float
    treble_behind: float
    reverb: float
    adm: int


def _sorted_out(options: Mapping[str, Any], sound: Mapping[str, Any]) -> dict[str, Any]:
    values = {key: value for key, value in options.items() if key in _ATTRIBUTES}
    return values | {"sound": {**sound, **{key: options[key] for key in options if key not in values}}}


def _authors_line() -> str:
    sdk = Path(__file__).parent
    frames = (each for each in reversed(traceback.extract_stack()) if Path(each.filename).parent != sdk)
    return next(f"{Path(each.filename).name}, line {each.lineno}" for each in frames)


def sound_values(
    session: Session, file: SoundLike | None, sample_rate: int | None, options: SoundOptions
) -> dict[str, Any]:
    """The attributes of a new sound."""
    if (file is not None) == bool(options.get("synth") or options.get("input")):
        raise Refusal("give a sound one source: a file, an array, a `synth` or an `input`")
    if isinstance(file, np.ndarray) != (sample_rate is not None):
        raise Refusal("an array of samples needs its `sample_rate`, and nothing else takes one")
    if isinstance(file, np.ndarray):
        content = pack_samples(file, sample_rate or 0)
        digest = session.run(lambda: session.outbox.add_asset(content, object()))
        return _sorted_out(options, {}) | {"sound_file": digest}
    if not isinstance(file, str | Path | None):
        raise Refusal(f"a sound's file is a path or a numpy array, not a {type(file).__name__}")
    try:
        return _sorted_out(options, {}) | {"sound_file": plain(session, file, "sound_file")}
    except Refusal as refusal:
        line = _authors_line()
        log.error("%s: %s", line, refusal)
        return _sorted_out(options, {"missing": f"{line[-100:]}: {str(refusal)[-390:]}"})


class Sound(Entity):
    _stops = 0

    def play(self, strength: float = 1.0, *, at: float | None = None) -> Pending[None]:  # type: ignore[override]
        """Play it from its start, now or at a world time. Awaiting it waits until it ends or is stopped.

        A short file or a strike sounds at that `strength`, beside its earlier playings. Anything else, and
        anything that is played before the world runs, sets `playing`.
        """
        session, stops = self._world._session, self._stops
        started, is_event = session.seconds() if at is None else at, self._is_played_by_signal()
        if is_event:
            self.send("play", {"strength": strength, "at": at})
        else:
            self.playing = {"started": at}

        def seconds_left() -> float:
            if not self.exists or stops != self._stops:
                return -math.inf
            values = self._values()
            if not is_event and session.outbox.sets(self._name, "playing"):
                return math.inf  # the world is yet to say when that began
            return (started + length_of(values) if is_event else end_of(values)) - session.seconds()

        async def until_done() -> None:
            await session.flush()
            while (left := seconds_left()) > 0:
                await session.sleep(min(left, _LOOK_AGAIN_S) + 0.001)

        return Pending(session, until_done)

    def stop(self) -> None:
        """It fades over its `fade`."""
        with self._world.batch():
            if self.playing or not self._world._session.lab:
                self.playing = False
            if self._world._session.lab and (self._is_played_by_signal() or (self.sound or {}).get("on")):
                self.send("stop")
        self._stops += 1

    def tune(self, **options: Unpack[SoundOptions]) -> None:
        """Change some of its options, and keep the rest. That holds for its model's `settings` too."""
        sound = self.sound or {}
        if options.get("synth", sound.get("synth")) == sound.get("synth"):
            options["settings"] = {**sound.get("settings", {}), **options.get("settings", {})}
        self._update(_sorted_out(options, {**sound, "settings": {}}))

    def _values(self) -> dict[str, Any]:
        values = {key: self[key] for key in ("sound", "sound_seconds", "pitch", "playing")}
        return values | {"sound_seconds": lengths.get(self.sound_file or "", values["sound_seconds"])}

    def _is_played_by_signal(self) -> bool:
        """What lasts is kept in the scene instead, so that an audio service that restarts takes it up."""
        is_short = length_of(self._values()) * self.pitch <= LONGEST_IN_MEMORY_S
        return is_short and self._world._session.lab is not None
