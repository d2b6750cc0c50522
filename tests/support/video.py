"""Exact pictures for a stage, and a reader of the test card's number."""

import io
from functools import partial

import av
import numpy as np

from cyclorama_core.video.cards import BITS
from cyclorama_core.video.coding import frame_of, raw_picture


class Feed:
    """Takes the place of the bus. A picture stays until the next, and `Room.image` waits for it."""

    is_live = is_recorded = False

    def __init__(self, stage):
        stage.videos.tuner, self.receivers, self._last, self._count = self, [], {}, 0

    def tune(self, source, receive):
        self.receivers.append(entry := (source, receive))
        receive(self._last.get(source))
        return partial(self.receivers.remove, entry)

    def show(self, source, pixels, captured=None):
        """With no pixels, the source is lost."""
        self._count += 1
        captured = self._count if captured is None else captured
        self.send(source, None if pixels is None else raw_picture(np.uint8(pixels), captured))

    def send(self, source, picture):
        self._last[source] = picture
        for name, receive in self.receivers:
            if name == source:
                receive(picture)


def card_number(image):
    """Of a test card that fills the image."""
    height, width = image.shape[:2]
    strip = image[height * 15 // 16, (2 * np.arange(BITS) + 1) * width // (2 * BITS), 1]
    return int("".join("01"[int(each > 128)] for each in strip), 2)


def encoded(pictures, rate=10, layout="yuv420p", matrix=1, levels="MPEG", rotation=0, sound=None):
    """An MP4 file, as another program would make it. `sound` is mono floats at 48 kHz."""
    file, names = io.BytesIO(), {1: "ITU709", 6: "ITU601", 9: "BT2020"}
    with av.open(file, "w", "mp4") as container:
        stream = container.add_stream("libx264", rate, {"crf": "12", "preset": "fast"})
        stream.height, stream.width, stream.pix_fmt = *pictures[0].shape[:2], layout
        stream.codec_context.colorspace, stream.codec_context.color_range = matrix, 1 + (levels == "JPEG")
        if rotation:
            stream.set_display_rotation(rotation)
        track = None if sound is None else container.add_stream("aac", 48_000, layout="mono")
        for pixels in pictures:
            frame = frame_of(pixels).reformat(
                format=layout, dst_colorspace=names[matrix], dst_color_range=levels
            )
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if track:
            samples = av.AudioFrame.from_ndarray(np.float32([sound]), "fltp", "mono")
            samples.sample_rate, samples.pts = 48_000, 0
            container.mux([*track.encode(samples), *track.encode(None)])
    return file.getvalue()
