"""Fits the attributes that depend on an entity's model, such as `animation`, or on its sound file."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from cyclorama_core.bodies.attributes import BODY, FIT, MOTION, PLAYBACK
from cyclorama_core.bodies.avatars.checking import check_avatar
from cyclorama_core.bodies.files.performance import unpack_motion
from cyclorama_core.models.packed import unpack_model
from cyclorama_core.scene.attributes import Contents, attributes
from cyclorama_core.sound.attributes import PLAYING, SOUND, SOUND_FILE, SOUND_SECONDS
from cyclorama_core.sound.files import sound_info
from cyclorama_core.sound.lengths import end_of
from cyclorama_core.video.files import video_info
from cyclorama_core.video.fitting import FITTED, fit_video
from cyclorama_proto.bodies import Playback
from cyclorama_proto.errors import Refusal

_WORN = ("model", FIT.name)


@cache
def _fitted() -> list[str]:
    return [name for name, attribute in attributes().items() if attribute.fit]


def _plays_on(before: Mapping[str, Any], values: Mapping[str, Any], now: float) -> bool:
    """Otherwise, to ask for it to be playing is to start it."""
    with suppress(Refusal):  # its sound model is no longer installed
        return SOUND_FILE.of(before) == SOUND_FILE.of(values) and now < end_of(before)
    return False


class Fitter:
    def __init__(self, read_asset: Callable[[str], bytes | None]) -> None:
        self._read_asset, self._contents = read_asset, lru_cache(maxsize=256)(self._read_contents)
        self._seconds = lru_cache(maxsize=256)(self._read_seconds)
        self._videos = lru_cache(maxsize=256)(lambda digest: video_info(read_asset(digest) or b""))
        self._avatars = lru_cache(maxsize=256)(self._check_avatar)
        self._motions = lru_cache(maxsize=256)(
            lambda digest: unpack_motion(read_asset(digest) or b"").seconds
        )

    def _read_seconds(self, digest: str) -> float:
        with suppress(Refusal):  # the audio service names a file that it cannot play
            return sound_info(self._read_asset(digest) or b"").seconds
        return 0.0

    def _fit_sound_file(self, values: dict[str, Any]) -> None:
        values.pop(SOUND_SECONDS.name, None)
        if digest := SOUND_FILE.of(values):
            values[SOUND_SECONDS.name] = self._seconds(digest)
            if sound := SOUND.of(values):
                values[SOUND.name] = sound | {"missing": None}

    def _read_contents(self, digest: str | None) -> Contents:
        if digest is None:
            return Contents({}, (), ())
        model = unpack_model(self._read_asset(digest) or b"")
        parts, morphs = dict.fromkeys(filter(None, model.node_names)), dict.fromkeys(model.weight_names)
        return Contents({clip.name: clip.duration for clip in model.clips}, parts, morphs)

    def _check_avatar(self, digest: str, names: tuple[tuple[str, str], ...]) -> None:
        check_avatar(unpack_model(self._read_asset(digest) or b""), dict(names))

    def check_body(self, entity: str, before: Mapping[str, Any], values: Mapping[str, Any]) -> None:
        """Refuses a new model that is no avatar, and a new motion that is none."""
        try:
            is_new = BODY.name not in before or any(values.get(key) != before.get(key) for key in _WORN)
            if is_new and (digest := values.get("model")):
                self._avatars(digest, tuple((FIT.of(values) or {}).get("names", {}).items()))
            if MOTION.of(values) not in (None, MOTION.of(before)):
                self._motions(MOTION.of(values))
        except Refusal as refusal:
            raise Refusal(f"{entity}: {refusal}") from None

    def fit(
        self, values: dict[str, Any], before: Mapping[str, Any], given: Collection[str], now: float
    ) -> None:
        """What does not fit is refused if it was just given, and is dropped if only the model has changed."""
        if SOUND_FILE.name in given or SOUND_SECONDS.name in given:
            self._fit_sound_file(values)
        if not FITTED.isdisjoint(given):
            fit_video(values, before, now, self._videos)
        if PLAYING.of(values) is True and not _plays_on(before, values, now):
            before = {**before, PLAYING.name: None}
        if MOTION.of(values) != MOTION.of(before):  # another starts from its beginning
            if PLAYBACK.name not in given:
                values.pop(PLAYBACK.name, None)
            if MOTION.of(values):
                values.setdefault(PLAYBACK.name, dict(Playback()))
            before, given = {**before, PLAYBACK.name: None}, [*given, PLAYBACK.name]
        for name in _fitted():
            if name in values and (name in given or "model" in given) and (fit := attributes()[name].fit):
                try:
                    values[name] = fit(
                        values[name], before.get(name), self._contents(values.get("model")), now
                    )
                except Refusal as refusal:
                    if name in given:
                        raise Refusal(f"{name}: {refusal}") from None
                    del values[name]
