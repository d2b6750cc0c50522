"""Carries out each body's `speech`: its mouth's track, its sound and its caption.

All that it needs is in the scene, so a speech goes on after a restart. It never writes `speech` itself,
which could undo a newer one.
"""

import asyncio
import logging
import textwrap
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from cyclorama_core.bodies.attributes import BODY, MEASURED
from cyclorama_core.bodies.skeleton import HEIGHT
from cyclorama_core.faces.attributes import LONGEST_SPEECH_S, SPEECH, VOICING, is_speaking, number_of
from cyclorama_core.faces.mouths import mouth_of_sound, mouth_of_text
from cyclorama_core.scene.store import SceneChange
from cyclorama_core.service.cancelling import heed_cancellation
from cyclorama_core.sound.attributes import PITCH, SOUND_FILE, SOUND_SECONDS
from cyclorama_proto.edits import Bind, Change, Delete, Edit, Put, Send, Update
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import Entity
from cyclorama_world.authority import Authority

log = logging.getLogger(__name__)
_LOOK_AGAIN_S = 0.1
_LEAD_S = 0.25
"""For the audio service and the walls to hear of it."""
_PAGE_LETTERS, _LINE_LETTERS, _LETTER_M = 90, 32, 0.026
_CAPTION = {"shape": "panel", "color": "#16181d", "text_color": "white", "unlit": True}
_CAPTION |= {"billboard": "upright", "solid": False, "casts_shadow": False}


def _page(text: str, share: float) -> str:
    """A long text is shown a part at a time, in parts of about the same length."""
    count = -(-len(text) // _PAGE_LETTERS)
    pages = [page for page in textwrap.wrap(text, len(text) // count + 12) if page.strip()]
    left = share * sum(map(len, pages))
    return next((page for page in pages if (left := left - len(page)) < 0), pages[-1])


def _caption(speaker: Entity, page: str) -> dict[str, Any]:
    sizes = (MEASURED.of(speaker.values) or {}) | (BODY.of(speaker.values) or {})
    lines = textwrap.wrap(page, _LINE_LETTERS)
    size = (_LETTER_M * (max(map(len, lines)) + 3), 2.8 * _LETTER_M * len(lines) + 0.02, 1)
    position = (0, sizes.get("height", HEIGHT) + 0.1 + size[1] / 2, 0)
    return _CAPTION | {"parent": speaker.name, "text": page, "size": size, "position": position}


class Speakers:
    def __init__(self, authority: Authority, commit: Callable[[Edit], Awaitable[None]]) -> None:
        self._authority, self._scene, self._commit = authority, authority.scene, commit
        self._busy: set[str] = set()
        self._has_work = asyncio.Event()
        self._mouth_of = lru_cache(maxsize=64)(self._read_mouth)

    def changed(self, change: SceneChange) -> None:
        for entity in change.entities:
            if SPEECH.name in entity.values or VOICING.name in entity.values:
                self._busy.add(entity.name)
                self._has_work.set()

    async def run(self) -> None:
        self.changed(SceneChange(list(self._scene.by_slot.values()), [], [], False, False))
        while True:
            heed_cancellation()
            self._has_work.clear()
            for name in sorted(self._busy):
                await self._attend_to(name)
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_AGAIN_S if self._busy else None):
                    await self._has_work.wait()

    async def _attend_to(self, name: str) -> None:
        self._busy.discard(name)
        if (speaker := self._scene.by_name.get(name)) is None:
            return
        try:
            if changes := await self._changes_for(speaker):
                await self._commit(Edit(changes))
        except Refusal as refusal:
            if refusal.reason != "unavailable":
                await self._give_up(speaker, str(refusal))
                return
        if is_speaking(speaker.values):
            self._busy.add(name)

    async def _give_up(self, speaker: Entity, why: str) -> None:
        log.warning("%s cannot speak: %s", speaker.name, why)
        speech = SPEECH.of(speaker.values)
        over = Update(speaker.name, {VOICING.name: speech and {"of": number_of(speech)}})
        with suppress(Refusal):  # the speaker has gone
            await self._commit(Edit([over, Send(speaker.name, "speech.failed", why)]))

    async def _changes_for(self, speaker: Entity) -> list[Change]:
        speech, voicing = SPEECH.of(speaker.values), VOICING.of(speaker.values)
        if voicing and (not speech or (voicing["seconds"] and voicing["of"] != number_of(speech))):
            return list(self._ending(speaker, None))
        if not is_speaking(speaker.values):
            return []
        if not voicing or not voicing["seconds"]:
            return await self._beginning(speaker, speech)
        share = (self._authority.now().seconds - voicing["started"]) / voicing["seconds"]
        if share >= 1:
            done = Send(speaker.name, "speech.done", speech["text"])
            return [*self._ending(speaker, {"of": voicing["of"]}), done]
        if not speech["caption"] or not speech["text"].strip():
            return []
        page, name = _page(speech["text"].strip(), share), _caption_name(speaker)
        shown = self._scene.by_name.get(name)
        return [] if shown and shown.values.get("text") == page else [Put(name, _caption(speaker, page))]

    async def _beginning(self, speaker: Entity, speech: Mapping[str, Any]) -> list[Change]:
        """Without a sound file, the mouth follows the text."""
        sound = self._scene.by_name.get(speech["sound"] or "")
        if sound is None or not (digest := SOUND_FILE.of(sound.values)):
            mouth, seconds = mouth_of_text(speech["text"])
            voicing = {"started": self._authority.now().seconds + _LEAD_S, "seconds": seconds, "mouth": mouth}
            return [Update(speaker.name, {VOICING.name: voicing | {"of": number_of(speech)}})]
        if (seconds := SOUND_SECONDS.of(sound.values) or 0) > LONGEST_SPEECH_S:
            raise Refusal(f"its sound lasts over {LONGEST_SPEECH_S} s", "too_large")
        mouth = await asyncio.to_thread(self._mouth_of, digest)
        started = self._authority.now().seconds + _LEAD_S
        voicing = {"started": started, "seconds": seconds / PITCH.of(sound.values), "mouth": mouth}
        return [
            Update(speaker.name, {VOICING.name: voicing | {"of": number_of(speech), "sound": sound.name}}),
            Update(sound.name, {"parent": speaker.name, "playing": {"started": started}}),
            Bind(sound.name, "pose", f"{speaker.name}.head"),
        ]

    def _read_mouth(self, digest: str) -> str:
        import soundfile

        try:
            return mouth_of_sound(self._authority.assets.get(digest) or b"")
        except soundfile.LibsndfileError as error:
            raise Refusal(f"its sound file cannot be read: {error.error_string}") from None

    def _ending(self, speaker: Entity, voicing: dict[str, Any] | None) -> Iterator[Change]:
        yield Update(speaker.name, {VOICING.name: voicing})
        if _caption_name(speaker) in self._scene.by_name:
            yield Delete(_caption_name(speaker))
        sound = VOICING.of(speaker.values)["sound"]
        if (binding := self._scene.bindings.get((sound, "position"))) and binding.attribute == "pose":
            yield Bind(sound, "pose", None)
        if sound in self._scene.by_name:
            yield Update(sound, {"playing": None})


def _caption_name(speaker: Entity) -> str:
    return f"{speaker.name}.caption"
