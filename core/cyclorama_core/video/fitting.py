"""The world's last word on how a video file is played."""

from collections.abc import Callable, Mapping
from typing import Any

from cyclorama_core.sound.attributes import PITCH, PLAYING, SOUND, SOUND_FILE, Playing, Sound
from cyclorama_core.video.attributes import VIDEO, VIDEO_FILE, Video, position_of
from cyclorama_core.video.files import VideoInfo

FITTED = frozenset(each.name for each in (VIDEO, VIDEO_FILE, SOUND_FILE, SOUND, PLAYING, PITCH))


def fit_video(
    values: dict[str, Any], before: Mapping[str, Any], now: float, info_of: Callable[[str], VideoInfo]
) -> None:
    """Call when one of `FITTED` has been given."""
    digest, is_sounding = VIDEO_FILE.of(values), SOUND_FILE.name in values
    if digest is None:
        if VIDEO_FILE.of(before) and is_sounding:
            values.pop(PLAYING.name, None)
        return
    info, wanted = info_of(digest), VIDEO.of(values) or dict(Video())
    video = wanted | {"seconds": info.seconds, "rate": info.rate}
    if video != (old := VIDEO.of(before)) or digest != VIDEO_FILE.of(before):
        old = old if VIDEO_FILE.of(before) else None
        if old and (video["at"], video["started"]) == (old["at"], old["started"]):
            video |= {"at": None, "started": None}  # they were only read and sent back
        if video["at"] is None:
            video["at"] = position_of(old, now) if old and digest == VIDEO_FILE.of(before) else 0.0
        video["at"] = video["at"] % info.seconds if video["loop"] else min(video["at"], info.seconds)
        video["started"] = now if video["started"] is None else video["started"]
    values[VIDEO.name] = video
    if is_sounding:
        values.update(_sound_in_step(video, values))


def _sound_in_step(video: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    is_heard = not (video["paused"] or video["source"])
    return {
        SOUND.name: (SOUND.of(values) or dict(Sound())) | {"loop": video["loop"]},
        PITCH.name: video["speed"],
        PLAYING.name: is_heard and dict(Playing(started=video["started"], at=video["at"])),
    }
