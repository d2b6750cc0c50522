"""Plays one entity's sound: follows its attributes, and says when its voices start and stop."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, get_args

from cyclorama_audio.engine import Engine
from cyclorama_audio.mix.tables import AMBIENT, FASTEST_STEP
from cyclorama_audio.sources import Buffer, SoundFile
from cyclorama_audio.voices import Voices
from cyclorama_core.clock import NS
from cyclorama_core.scene.attributes import attributes
from cyclorama_core.sound import attributes as a
from cyclorama_proto.errors import suggest
from cyclorama_proto.hearing import Audible
from cyclorama_proto.scene import MAX_ENTITIES

_USUAL = dict(a.Sound())
_TIERS = get_args(a.Tier)
_REVOICING = ("synth", "settings", "input", "loop", "tier", "group", "speakers", "width")
"""Voices are made for these, so a change ends them."""
_PROMPT_S, _OPENING_S = 0.3, 0.25
"""How late a file may begin and still be whole; and how long before its time a long one is opened."""
_MOST_EARLY, _USUAL_RMS, _IN_THE_AIR_S = 8, 0.1, 0.5
_FURTHEST_NS = 10 * NS
"""Only a frame with a wrong time asks for more, and its strike would hold up all that follow."""


class _Run(NamedTuple):
    playing: dict[str, Any]
    every: float | None
    rate: float


class Player:
    def __init__(self, engine: Engine, entity: Audible, place: int, talk: Buffer | None = None) -> None:
        """With `talk`, that is its input, in place of the sound card's."""
        self._talk = talk
        self.entity, self.sound, self._problem = entity, _USUAL, ""
        self._engine, self._row = engine, engine.sounds[entity.slot]
        self._row["place"] = place
        self._voices = Voices(engine, entity.slot, entity.name, _USUAL)
        self._voiced_for: list[Any] = []
        self._digest: str | None = None
        self._file: SoundFile | None = None
        self._run: _Run | None = None
        self._early: list[Callable[[], None]] = []
        """What was asked for while its file was on its way."""

    @property
    def fault(self) -> str:
        return self.sound["missing"] or self._problem or self._voices.fault

    @property
    def is_sounding(self) -> bool:
        return bool(self._run and self._row["volume"])

    def update(self, entity: Audible) -> None:
        self.entity, values = entity, entity.values
        self.sound = sound = _USUAL | (a.SOUND.of(values) or {})
        digest = None if sound["synth"] or sound["input"] else a.SOUND_FILE.of(values)
        if (voiced_for := [digest, *(sound[key] for key in _REVOICING)]) != self._voiced_for:
            self.end()
            self._voiced_for, self._problem = voiced_for, self._find_problem()
            self._voices = Voices(self._engine, entity.slot, entity.name, sound)
            if digest:
                self._digest = digest
                self._engine.files.hold(digest, self._arrived)
        self._set_row()
        self.resume()

    def _find_problem(self) -> str:
        engine, sound = self._engine, self.sound
        if sound["synth"] and sound["synth"] not in engine.models:
            return f"the sound model {sound['synth']} cannot be used on this machine"
        if sound["input"] and engine.is_visiting and not (engine.replayed or self._talk):
            return "another site's world may not use this site's inputs"
        if max(sound["input"], default=0) > engine.site.audio.inputs and not (engine.replayed or self._talk):
            return f"input {max(sound['input'])} is not open; raise `inputs` under [audio]"
        speakers = (
            [name for group in engine.groups for name in group.space.names] if sound["speakers"] else []
        )
        wrong = [name for name in sound["speakers"] if name not in speakers and name not in engine.stand_ins]
        return f"there is no loudspeaker {wrong[0]!r}; {suggest(wrong[0], speakers)}" if wrong else ""

    def _arrived(self, file: SoundFile | str) -> None:
        early, self._early = self._early, []
        if isinstance(file, str):
            self._problem = f"its file cannot be played: {file}"
            return
        self._file = file
        self._set_row()
        self.resume()
        for play in early:
            play()

    def _set_row(self) -> None:
        row, sound, values, model = self._row, self.sound, self.entity.values, self._voices.model
        volume = a.VOLUME.of(values) * (not a.MUTED.of(values))
        if sound["level"] is not None:
            rms = model.rms if model else self._file.rms if self._file else _USUAL_RMS
            volume *= 10 ** ((sound["level"] - self._engine.site.audio.full_scale_spl) / 20) / rms
        row["volume"], row["pitch"] = volume, 1 if sound["input"] else a.PITCH.of(values)
        row["tier"] = AMBIENT if sound["speakers"] else _TIERS.index(sound["tier"])
        for key in ("near", "spread", "behind", "treble_behind", "reverb", "fade"):
            row[key] = sound[key]
        for index, name in enumerate(model.controls if model else ()):
            row["controls"][index] = attributes()[name].of(values) or 0

    def end(self) -> None:
        """Its voices fade within a block."""
        self._row["life"] += 1
        self._run, self._file, self._early = None, None, []
        if self._digest:
            self._engine.files.let_go(self._digest, self._arrived)
            self._digest = None

    def stop(self) -> None:
        self._voices.fade_out()
        self._early = []

    def resume(self, afresh: bool = False) -> None:
        """Follow `playing`. It is found `afresh` when world time has jumped, or changed its rate."""
        engine, sound, playing = self._engine, self.sound, a.PLAYING.of(self.entity.values)
        is_timeless = sound["input"] or self.entity.slot > MAX_ENTITIES
        rate = float(engine.speed > 0 if sound["input"] else 1) if is_timeless else engine.time.rate
        is_ready = self._voices.model or self._file or (sound["input"] and not self._problem)
        every = sound["every"] if self._file or self._is_struck else None
        run = _Run(playing, every, rate) if playing and is_ready and 0 < rate <= FASTEST_STEP else None
        if run == self._run and (is_timeless or not afresh):
            return
        if self._run and not (self._run.every or self._is_struck):  # a last strike rings on
            self.stop()
        is_new, self._run = self._run is None, run
        if run and self._talk:
            self._voices.run_talk(self._talk)
        elif run and sound["input"]:
            self._voices.run_input()
        elif run and is_timeless:
            self._voices.run_model(engine.now)
        elif run and every:
            missed = math.ceil((engine.seconds - playing["started"] - _PROMPT_S * playing["prompt"]) / every)
            for beat in range(max(0, missed - _MOST_EARLY), missed) if engine.replayed and is_new else ():
                self._join_beat(playing["started"] + beat * every)
            self._await_beat(run, every, max(0, missed))
        elif run:
            engine.schedule(playing["started"], self._notice, partial(self._begin, run))

    @property
    def _is_struck(self) -> bool:
        return bool(self._voices.model and self._voices.model.is_struck)

    @property
    def _notice(self) -> float:
        return _OPENING_S if self._file and self._file.is_streamed else 0.0

    def _is_missed(self, moment: int) -> bool:
        """What a replay has been cut into goes on from its place, where a live sound would start late."""
        engine = self._engine
        return bool(engine.replayed and moment < max(engine.replayed.stamp, engine.now - _PROMPT_S * NS))

    def _join_beat(self, seconds: float) -> None:
        engine = self._engine
        moment = engine.moment_of(seconds)
        if engine.replayed and moment < engine.replayed.stamp:
            self.play(moment, 1.0)

    def _await_beat(self, run: _Run, every: float, beat: int) -> None:
        engine, started = self._engine, run.playing["started"]
        shown, seconds = engine.framed if run.playing["prompt"] and not beat else 0, started + beat * every

        def sound(moment: int) -> None:
            if self._run is run:
                self.play(moment if self._is_missed(moment) else max(moment, shown), 1.0)
                following = max(beat + 1, math.floor((engine.seconds - started) / every))
                # Or beats could fall due without end, and keep out the frame that would stop them.
                if engine.time.rate == run.rate and started + following * every > seconds:
                    self._await_beat(run, every, following)

        engine.schedule(seconds, self._notice, sound)

    def _begin(self, run: _Run, moment: int) -> None:
        if self._run is not run:
            return
        engine, now, at = self._engine, self._engine.now, run.playing["at"]
        soonest = max(now, engine.framed) if engine.replayed else now
        if run.playing["prompt"] and 0 < soonest - moment < _PROMPT_S * NS and not self._is_missed(moment):
            moment = soonest
        if self._file:
            fields = {"speed": run.rate, "soft": bool(self.sound["fade"] or at)}
            self._voices.play_file(self._file, self._snapped(moment), at, self.sound["loop"], **fields)
        elif not self._is_struck:
            self._voices.run_model(self._snapped(moment))
        elif now - moment < _PROMPT_S * NS:
            self.play(moment, 1.0)

    def play_at(self, seconds: float, strength: float) -> None:
        """At a world time."""
        epoch = self._voices.epoch
        self._engine.schedule(
            seconds, self._notice, lambda at: self.play(at, strength) if self._voices.epoch == epoch else None
        )

    def play(self, moment: int, strength: float) -> None:
        """Once, at a site time, beside whatever of it is playing already."""
        engine, is_missed = self._engine, self._is_missed(moment)
        if (is_missed and (self._is_struck or self._is_over(moment))) or moment > engine.now + _FURTHEST_NS:
            return
        if self._is_struck:
            self._voices.strike(self._snapped(moment), strength)
        elif self._file:
            fields = {"whole": not is_missed, "strength": strength, "speed": engine.speed}
            self._voices.play_file(self._file, self._snapped(moment), 0.0, False, **fields)
        elif self._digest and len(self._early) < _MOST_EARLY:
            self._early.append(partial(self.play, moment, strength))

    def _is_over(self, moment: int) -> bool:
        seconds = self._file.seconds if self._file else a.SOUND_SECONDS.of(self.entity.values) or math.inf
        speed = self._engine.speed * float(self._row["pitch"])
        return ((self._engine.now - moment) / NS - _IN_THE_AIR_S) * speed > seconds

    def _snapped(self, moment: int) -> int:
        return self._engine.frame_from(moment) if self.sound["with_frame"] else moment
