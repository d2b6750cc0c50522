"""Takes what a video shows as the empty background of a key by difference."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from cyclorama_core.assets.images import to_png
from cyclorama_core.assets.library import fetch_asset
from cyclorama_core.service.lifecycle import Lab
from cyclorama_core.video.attributes import VIDEO, channel_of, picture_number
from cyclorama_core.video.footage import footage_of
from cyclorama_core.video.images import image_of
from cyclorama_core.video.stills import Still
from cyclorama_core.video.tuning import BusTuner
from cyclorama_core.video.videos import is_live
from cyclorama_proto import subjects
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import Asset
from cyclorama_proto.video import VideoPicture

_AVERAGED, _GATHERING_S, _PATIENCE_S = 4, 0.5, 8.0


async def capture_background(lab: Lab, entity: str, values: Mapping[str, Any], seconds: float) -> str:
    """Returns the stored image's id. `seconds` is the world time."""
    channel = channel_of(entity, values)
    if channel and is_live(channel):
        work = partial(_mean_of, await _next_pictures(lab, channel.source))
    elif channel and channel.entity:
        film = await fetch_asset(channel.source, partial(lab.bus.insist, subjects.GET_ASSET))
        work = partial(_picture_in, film, picture_number(VIDEO.of(values), seconds))
    else:
        raise Refusal(f"{entity} shows no live `video` and no `video_file` to take a background from")
    content = await asyncio.to_thread(lambda: to_png(Image.fromarray(work().round().astype(np.uint8))))
    return (await lab.bus.ask(subjects.PUT_ASSET, Asset(content), timeout_s=60)).digest


async def _next_pictures(lab: Lab, source: str) -> list[VideoPicture]:
    """Several, if they come quickly, since their mean has less of the camera's noise."""
    pictures: dict[int, VideoPicture] = {}
    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE_S) as deadline:
            arrivals = asyncio.Queue[VideoPicture | None]()
            untune = BusTuner(lab).tune(source, arrivals.put_nowait)
            try:
                while len(pictures) < _AVERAGED:
                    if picture := await arrivals.get():
                        if not pictures:
                            deadline.reschedule(asyncio.get_running_loop().time() + _GATHERING_S)
                        pictures[picture.captured] = picture
            finally:
                untune()
    if not pictures:
        raise Refusal(f"no picture has come from the video {source!r} in {_PATIENCE_S:g} s", "unavailable")
    return list(pictures.values())


def _mean_of(pictures: list[VideoPicture]) -> np.ndarray:
    images = [image_of(each) for each in pictures]
    alike = [np.asarray(each) for each in images if each.size == images[-1].size]
    return np.asarray(np.mean(alike, axis=0, dtype=np.float32))


def _picture_in(film: bytes, number: int) -> np.ndarray:
    with footage_of(film) as still:
        return _colors(still(number))


def _colors(still: Still) -> np.ndarray:
    """Upright, from 0 to 255, as a screen's GPU makes them."""
    if len(still.planes) == 1:
        colors = still.planes[0][..., :3].astype(np.float32)
    else:
        size, to_rgb = still.planes[0].shape[::-1], still.to_rgb()
        planes = [Image.fromarray(each).resize(size, Image.Resampling.BILINEAR) for each in still.planes]
        colors = (np.dstack([*map(np.asarray, planes)]) @ to_rgb[:, :3].T + 255 * to_rgb[:, 3]).clip(0, 255)
    return np.rot90(colors, still.turns)
