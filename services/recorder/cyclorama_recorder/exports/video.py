"""A recording as an MP4 file with sound, from any camera."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack, aclosing, closing
from pathlib import Path

from cyclorama_core.clock import NS
from cyclorama_core.recording.reading import Recording
from cyclorama_core.sound.soundtrack import SAMPLE_RATE, open_soundtrack
from cyclorama_proto.viewpoint import Viewpoint
from cyclorama_recorder.exports import mp4
from cyclorama_recorder.exports.footage import drawn, photographed
from cyclorama_recorder.exports.kinds import Progress
from cyclorama_recorder.exports.options import VideoOptions

_ROUNDING_NS = NS // 10_000


def export(recordings: Sequence[Recording], options: VideoOptions, path: Path, progress: Progress) -> None:
    asyncio.run(_film(recordings[0], options, path, progress))


async def _film(recording: Recording, options: VideoOptions, path: Path, progress: Progress) -> None:
    (start, end), rate = options.times(recording), options.frame_rate
    count = max(1, -((start + _ROUNDING_NS - end) * rate // NS))
    # Or a frame that is a hair late would be missed, and motion would judder.
    grace = round(NS / max(rate, recording.site.frame_rate) / 2)
    times = (start + number * NS // rate + grace for number in range(count))
    async with aclosing((photographed if options.camera else drawn)(recording, options, times)) as footage:
        with ExitStack() as stack:
            first = await anext(footage)
            track = stack.enter_context(closing(open_soundtrack(recording, _heard_from(recording, options))))
            movie = stack.enter_context(mp4.writing(path, first.size, rate, recording.name))
            for number in range(1, count + 1):
                movie.add_picture(first if number == 1 else await anext(footage))
                due = number * SAMPLE_RATE // rate - movie.samples
                movie.add_sound(track.render(start + movie.samples * NS // SAMPLE_RATE, due))
                progress(number / count)


def _heard_from(recording: Recording, options: VideoOptions) -> Viewpoint | None:
    """A screen's pictures go with what its viewer, or its camera, heard."""
    site, name = recording.site, options.camera
    if options.viewpoint or name is None or name not in site.screens:
        return options.viewpoint
    is_camera = site.screens[name].projection == "camera"
    return Viewpoint(follow=f"{name}.camera" if is_camera else f"{site.viewer_of(name)}.head")
