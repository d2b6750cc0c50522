"""Listens to the site's microphone while the world has phrases, and sends their signals."""

import asyncio
import os
import sys
import time
from asyncio.subprocess import PIPE, Process
from collections import Counter, deque
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from cyclorama_core.scene.store import SceneChange
from cyclorama_core.service.children import describe_exit
from cyclorama_core.service.lifecycle import Lab, first_of
from cyclorama_core.speech import PHRASES, commands
from cyclorama_effects.mirror import Mirror
from cyclorama_effects.speech import recogniser
from cyclorama_effects.speech.activity import Samples, Utterances
from cyclorama_effects.speech.recogniser import Answer, Question
from cyclorama_proto import subjects
from cyclorama_proto.edits import Edit
from cyclorama_proto.errors import Refusal, SetupError
from cyclorama_proto.hearing import Overhear
from cyclorama_proto.recording import Voices
from cyclorama_proto.speech import Speech

_ASK_S, _TRY_AGAIN_S, _PATIENCE_S, _STALE_S = 0.1, 10.0, 60.0, 5.0
_MOST_WAITING = 3


class Listener:
    def __init__(self, lab: Lab, settings: Speech, mirror: Mirror) -> None:
        self._lab, self._settings, self._mirror = lab, settings, mirror
        self._phrases: dict[str, dict[str, str]] = {}
        self._is_wanted, self._was_said = asyncio.Event(), asyncio.Event()
        self._said: deque[tuple[float, Samples, int]] = deque(maxlen=_MOST_WAITING)
        self._utterances: Utterances | None = None
        self._state = "idle"
        self._fault: str | None = None
        self._counts = Counter[str](utterances=0, commands=0)

    async def run(self) -> None:
        self._mirror.on_change.append(self._changed)
        for entity in self._mirror.scene.by_name.values():
            self._note(entity.name, PHRASES.of(entity.values))
        self._mirror.want()
        while await self._is_wanted.wait():
            self._state = "loading"
            try:
                await self._work()
            except SetupError as error:
                self._state, self._fault = "failed", str(error)
                await asyncio.sleep(_TRY_AGAIN_S)
                if not self._phrases:
                    self._state, self._fault = "idle", None

    def _changed(self, change: SceneChange) -> None:
        for entity in change.removed:
            self._note(entity.name, None)
        for entity in change.entities:
            self._note(entity.name, PHRASES.of(entity.values))

    def _note(self, entity: str, phrases: dict[str, str] | None) -> None:
        if phrases:
            self._phrases[entity] = phrases
            self._is_wanted.set()
        elif self._phrases.pop(entity, None) and not self._phrases:
            self._is_wanted.clear()

    async def _work(self) -> None:
        command = [sys.executable, "-P", "-m", recogniser.__name__, self._settings.model_dump_json()]
        quiet = {**os.environ, "HF_HUB_DISABLE_PROGRESS_BARS": "1", "PYTHONUTF8": "1"}
        process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, env=quiet)
        try:
            await _answer(process)
            self._fault = None
            await first_of(self._keep_hearing(), self._keep_recognising(process), _mourn(process))
        finally:
            self._said.clear()
            self._utterances = None
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    async def _keep_hearing(self) -> None:
        after = self._lab.clock.now()
        while True:
            if not self._is_wanted.is_set():
                self._state, self._fault, self._utterances = "idle", None, None
                await self._is_wanted.wait()
                after = self._lab.clock.now()
            try:
                heard = await self._lab.bus.ask(subjects.OVERHEAR, Overhear(after), timeout_s=2)
            except Refusal:  # the audio service's own status says why
                self._state, self._utterances = "waiting for the audio service", None
            else:
                after, self._state, self._fault = heard.end, "listening", heard.shortfall
                for voices in heard.voices:
                    self._hear(voices)
            await asyncio.sleep(_ASK_S)

    def _hear(self, voices: Voices) -> None:
        settings, rate = self._settings, voices.sample_rate
        if self._utterances is None or self._utterances.sample_rate != rate:
            self._utterances = Utterances(rate, settings.threshold_db, settings.pause)
        if settings.input <= voices.channels:
            channel = np.frombuffer(voices.samples, "<i2")[settings.input - 1 :: voices.channels]
            for utterance in self._utterances.hear((channel / 32768).astype(np.float32)):
                self._said.append((time.monotonic(), utterance, rate))
                self._was_said.set()

    async def _keep_recognising(self, process: Process) -> None:
        while await self._was_said.wait():
            self._was_said.clear()
            while self._said:
                await self._recognise(process, *self._said.popleft())

    async def _recognise(self, process: Process, ended: float, samples: Samples, rate: int) -> None:
        assert process.stdin
        if time.monotonic() - ended > _STALE_S:
            return
        question = Question(samples.tobytes(), rate, list(commands(self._phrases.items())))
        process.stdin.write(msgspec.json.encode(question) + b"\n")
        try:
            answer = await asyncio.wait_for(_answer(process), _PATIENCE_S)
        except TimeoutError:
            raise SetupError(f"the model has not answered in {_PATIENCE_S:g} s") from None
        if signals := commands(self._phrases.items()).get(answer.gist or ""):
            with suppress(Refusal):  # the world is away, or the entity has just gone
                await self._lab.bus.ask(subjects.EDIT, Edit(signals))
                self._counts["commands"] += 1
        self._counts["utterances"] += 1

    def faults(self) -> list[str]:
        return [f"[speech] {self._fault}"] if self._fault else []

    def details(self) -> dict[str, Any]:
        phrases = sum(map(len, self._phrases.values()))
        return {"speech": {"state": self._state, "phrases": phrases, **self._counts}}


async def _answer(process: Process) -> Answer:
    assert process.stdout
    if not (line := await process.stdout.readline()).endswith(b"\n"):
        await _mourn(process)
    answer = msgspec.json.decode(line, type=Answer)
    if answer.fault:
        raise SetupError(answer.fault)
    return answer


async def _mourn(process: Process) -> None:
    raise SetupError(f"the model's process {describe_exit(await process.wait())}")
