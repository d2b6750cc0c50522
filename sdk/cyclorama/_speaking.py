"""What a body does with its face and its voice."""

import os
import zlib
from pathlib import Path

from cyclorama._entity import Entity
from cyclorama._session import Pending
from cyclorama._sound import Sound, sound_values
from cyclorama_core.faces.attributes import HEAD_GESTURE_S, SPEECH, is_speaking
from cyclorama_core.faces.expressions import Feature

VoiceLike = str | Path | Sound


class Speaker(Entity):
    @property
    def expression(self) -> Feature | None:
        """While it has one, if only "neutral", it also blinks."""
        name: Feature | None = (self["expression"] or {}).get("name")
        return name

    @expression.setter
    def expression(self, name: Feature | None) -> None:
        self["expression"] = name

    def say(self, text: str = "", sound: VoiceLike | None = None, *, caption: bool = True) -> Pending[None]:
        """Speak, in place of anything that it is saying. Await it to wait for the end.

        The mouth follows the `sound`, a file or a `Sound`, which comes from the head; or else the text.
        """
        with self._world.batch():
            self["speech"] = {"text": text, "sound": self._voice(sound), "caption": caption}
        session = self._world._session

        def values() -> dict[str, object]:
            return entity.values if (entity := session.scene.by_name.get(self._name)) else {}

        async def until_said() -> None:
            await session.flush()
            speech = SPEECH.of(values())
            while is_speaking(values()) and SPEECH.of(values()) == speech:
                await session.replica.reach(session.scene.revision + 1)

        return Pending(session, until_said)

    def _voice(self, sound: VoiceLike | None) -> str | None:
        """A file becomes a child, which keeps it among the world's assets."""
        if not isinstance(sound, str | Path):
            return sound.name if sound else None
        name = f"{self._name}.voice-{zlib.crc32(os.fsencode(sound)):08x}"
        # With no position, which the head may be writing.
        self._world._put(Sound, name, sound_values(self._world._session, sound, None, {}) | {"parent": self})
        return name

    def hush(self) -> None:
        self["speech"] = None

    def nod(self) -> Pending[None]:
        return self._move_head("nod")

    def shake_head(self) -> Pending[None]:
        return self._move_head("shake")

    def _move_head(self, gesture: str) -> Pending[None]:
        self["head_gesture"], session = gesture, self._world._session
        return Pending(session, lambda: session.sleep(HEAD_GESTURE_S))
