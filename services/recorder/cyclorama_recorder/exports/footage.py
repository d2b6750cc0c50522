"""A video's pictures: drawn again from the scene, or those of a screen that were recorded."""

from collections.abc import AsyncGenerator, Iterable
from contextlib import closing

from PIL import Image, ImageOps

from cyclorama_core.assets.images import open_image
from cyclorama_core.assets.library import AssetLibrary
from cyclorama_core.clock import NS
from cyclorama_core.recording.format import CAMERAS
from cyclorama_core.recording.playback import Playback
from cyclorama_core.recording.reading import Recording
from cyclorama_core.video.recorded import RecordedTuner
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.shots import Shot
from cyclorama_proto.viewpoint import Viewpoint
from cyclorama_recorder.exports.options import VideoOptions
from cyclorama_recorder.viewing.camera import Camera

Footage = AsyncGenerator[Image.Image, None]
"""For each of some times, the last picture up to it."""
_LOOKED_BACK_NS = 10 * NS
"""For the picture that a screen was showing when the video starts."""


async def drawn(recording: Recording, options: VideoOptions, times: Iterable[int]) -> Footage:
    """If what the camera follows is removed, the camera stays where it was."""
    playback, (start, _), (width, height) = Playback(recording), options.times(recording), options.size()
    playback.seek(start)
    scene, wanted = playback.tableau.scene, options.viewpoint
    if wanted and wanted.follow:
        checked(scene.find, wanted.follow, f"viewpoint.follow, at {recording.seconds_at(start):.3f} s")
    camera = Camera(playback.tableau, AssetLibrary(recording), recording.site, options.quality)
    playback.on_change.append(camera.changed)
    camera.staging.stage.videos.tuner = tuner = RecordedTuner(recording)
    image, left_at = None, wanted
    with closing(camera):
        for time in times:
            while playback.step(time):
                image = None
            if image is None:
                is_lost = bool(wanted and wanted.follow and wanted.follow not in scene.by_name)
                viewpoint, shown = left_at if is_lost else wanted, options.stand_ins
                shot = Shot(viewpoint=viewpoint, width=width, height=height, stand_ins=shown, smooth=True)
                tuner.wind(playback.time)
                image = await camera.take(shot)
                if viewpoint:
                    eye, angle = camera.place_of(viewpoint), viewpoint.field_of_view
                    left_at = Viewpoint(position=eye[:3], rotation=eye[3:7], field_of_view=angle)
            yield image


async def photographed(recording: Recording, options: VideoOptions, times: Iterable[int]) -> Footage:
    """Before the first picture, that one. A picture of another shape than the video's gets black bars."""
    start, _ = options.times(recording)
    photos = recording.read(f"{CAMERAS}/{options.camera}", start=start - _LOOKED_BACK_NS)
    if (shown := next(photos, None)) is None:
        raise Refusal(f"camera: no picture of {options.camera} was recorded from {options.start or 0:g} s on")
    upcoming, image, size = next(photos, None), None, None
    for time in times:
        while upcoming and upcoming.time <= time:
            shown, upcoming, image = upcoming, next(photos, None), None
        if image is None:
            where = f"the picture at {recording.seconds_at(shown.time):.3f} s"
            photo = checked(open_image, shown.message.jpeg, where).convert("RGB")
            size = size or options.size(photo.size)
            image = ImageOps.pad(photo, size)
        yield image
