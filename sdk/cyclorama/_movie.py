"""A video file that a script makes from arrays."""

import io
from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from cyclorama._assets import Made
from cyclorama_core.assets.packing import check_size
from cyclorama_core.video.coding import checked_pixels, frame_of
from cyclorama_core.video.files import HIGHEST_RATE
from cyclorama_proto.errors import Refusal

_BT709, _LIMITED_RANGE = 1, 1


class Movie(Made):
    """Pictures of one size, as uint8 arrays of rows, columns and RGB or RGBA. A generator will do.

    It is H.264, unless it is `exact` or has alpha: then it loses nothing, and is much larger.
    """

    def __init__(self, frames: Iterable[np.ndarray], rate: float = 25, *, exact: bool = False) -> None:
        import av

        if not 1 <= rate <= HIGHEST_RATE:
            raise Refusal(f"rate: give from 1 to {HIGHEST_RATE} pictures a second, not {rate}")
        pictures, file = map(checked_pixels, frames), io.BytesIO()
        if (pixels := next(pictures, None)) is None:
            raise Refusal("a movie needs at least one picture")
        shape, pace = pixels.shape, Fraction(rate).limit_denominator(1001)
        exact = exact or shape[2] == 4
        # The same pictures must give the same bytes, or each run of a script would start the movie over.
        with av.open(file, "w", "matroska", {"fflags": "+bitexact"}) as container:
            options = {} if exact else {"preset": "veryfast", "crf": "18", "g": str(round(2 * rate))}
            stream = container.add_stream("ffv1" if exact else "libx264", pace, options)
            assert isinstance(stream, av.VideoStream)
            stream.height, stream.width, codec = *shape[:2], stream.codec_context
            stream.pix_fmt = "bgra" if exact else "yuv444p" if (shape[0] | shape[1]) % 2 else "yuv420p"
            codec.thread_count = 1
            if not exact:
                codec.colorspace, codec.color_range = _BT709, _LIMITED_RANGE
            while pixels is not None:
                if pixels.shape != shape:
                    raise Refusal(f"a movie's pictures have one shape, but {pixels.shape} follows {shape}")
                frame = frame_of(pixels)
                if not exact:
                    frame = frame.reformat(
                        format=stream.pix_fmt, dst_colorspace="ITU709", dst_color_range="MPEG"
                    )
                container.mux(stream.encode(frame))
                check_size(file.tell())
                pixels = next(pictures, None)
            container.mux(stream.encode(None))
        self.content = file.getvalue()
        """A Matroska file, which can be saved as `.mkv`."""

    def _pack(self) -> bytes:
        return self.content
