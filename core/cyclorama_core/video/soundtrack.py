"""A video file's sound, as a sound asset of its own."""

import io

import numpy as np

from cyclorama_core.assets.packing import check_size
from cyclorama_core.video.files import VideoInfo, opened

_SAMPLE_RATE = 48_000


def soundtrack_of(content: bytes, info: VideoInfo) -> bytes | None:
    """Stereo FLAC that begins and ends with the pictures, so that the two stay in step as they loop."""
    import av
    import soundfile

    if not info.has_sound:
        return None
    wanted, file = round(info.seconds * _SAMPLE_RATE), io.BytesIO()
    with opened(content) as container:
        sound, pictures = container.streams.audio[0], container.streams.video[0]
        if sound.codec_context is None:
            return None
        begins = [float((each.start_time or 0) * (each.time_base or 0)) for each in (sound, pictures)]
        place = round((begins[0] - begins[1]) * _SAMPLE_RATE)
        resampler = av.AudioResampler("s16", "stereo", _SAMPLE_RATE)
        with soundfile.SoundFile(file, "w", _SAMPLE_RATE, 2, "PCM_16", format="FLAC") as track:

            def pad(until: int) -> None:
                while (lacking := min(until, wanted) - track.frames) > 0:
                    track.write(np.zeros((min(lacking, 1 << 20), 2), np.int16))

            pad(place)
            for decoded in container.decode(sound):
                for piece in resampler.resample(decoded):
                    samples = piece.to_ndarray().reshape(-1, 2)
                    track.write(samples[max(0, -place) : max(0, wanted - place)])
                    place += len(samples)
                check_size(file.tell())
                if place >= wanted:
                    break
            pad(wanted)
    return file.getvalue()
