"""A mouth's track: for each thirtieth of a second, a hex digit of how open it is and one of how wide."""

import io
import re
import unicodedata

import numpy as np
from numpy.typing import ArrayLike

from cyclorama_core.faces.attributes import LONGEST_SPEECH_S

RATE = 30
_SHAPES = {"a": (1.0, 0.1), "e": (0.65, 0.7), "i": (0.45, 1.0), "o": (0.8, -0.7), "u": (0.45, -1.0)}
"""How far each vowel opens the mouth, and its width, from -1 for rounded lips to 1 for spread ones."""
_AS_LATIN = str.maketrans("yαεηιουωаеиоуыэюя", "iaeiiouoaeiouieua")  # noqa: RUF001
_SYLLABLE = np.array([0.3, 0.75, 1.0, 0.95, 0.7, 0.35, 0.08])
_PAUSES = dict.fromkeys(",;:、—", 7) | dict.fromkeys(".!?。", 12)
_SHORTEST_S = 1.2
"""Time to read a caption of one word."""
_ROUND_HZ, _SPREAD_HZ = 350, 2200
_INERTIA = (0.22, 0.56, 0.22)
"""A jaw cannot follow loudness from one frame to the next."""
_SILENT, _CLOSED_BELOW = 1e-3, 0.08


def _track(opening: ArrayLike, width: ArrayLike) -> str:
    digits = np.rint(15 * np.clip(opening, 0, 1)) * 16 + np.rint(7 + 7 * np.clip(width, -1, 1))
    return bytes(digits.astype(np.uint8)).hex()


def _vowels(word: str) -> list[str]:
    """One for each syllable. In another script, or a number, each character is taken for one."""
    found = [group[0] for group in re.findall("[aeiou]+", word)]
    has_mute_e = len(found) > 1 and re.search("[^aeioul]e$", word)
    return found[: -1 if has_mute_e else None] or ["aoe"[ord(each) % 3] for each in word]


def mouth_of_text(text: str) -> tuple[str, float]:
    """The track, and its length in seconds."""
    letters = unicodedata.normalize("NFD", text.lower())
    plain = "".join(each for each in letters if not unicodedata.combining(each) and each not in "'\u2019")
    frames: list[tuple[float, float]] = []
    for token in re.findall(r"\w+|\S", plain.translate(_AS_LATIN)):
        if not token[0].isalnum():
            frames += [(0.0, 0.0)] * _PAUSES.get(token, 0)
            continue
        for opening, width in map(_SHAPES.__getitem__, _vowels(token)):
            frames += [(opening * share, width) for share in _SYLLABLE]
    frames += [(0.0, 0.0)] * max(1, round(_SHORTEST_S * RATE) - len(frames))
    frames = frames[: LONGEST_SPEECH_S * RATE]
    return _track(*np.transpose(frames)), len(frames) / RATE


def mouth_of_sound(content: bytes) -> str:
    """It opens with the loudness. Dull sounds round the lips, and bright ones spread them."""
    import soundfile

    levels = []
    with soundfile.SoundFile(io.BytesIO(content)) as file:
        for block in file.blocks(round(file.samplerate / RATE), dtype="float32", always_2d=True):
            samples = np.nan_to_num(block.mean(axis=1)).clip(-1, 1)
            levels.append((samples.std(), np.diff(samples, prepend=samples[0]).std()))
        loudness, slope = np.reshape(levels, (-1, 2)).T
        hertz = slope / np.maximum(loudness, _SILENT) * file.samplerate / (2 * np.pi)
    if not len(heard := loudness[loudness > _SILENT]):
        return _track([0], [0])
    opening = np.clip((loudness / np.percentile(heard, 90) - _CLOSED_BELOW) / (1 - _CLOSED_BELOW), 0, 1)
    opening = np.convolve(opening**0.8, _INERTIA)[1:-1]
    return _track(opening, np.interp(np.log1p(hertz), np.log([_ROUND_HZ, _SPREAD_HZ]), (-1, 1)))


def mouth_at(track: str, share: float) -> tuple[float, float]:
    """How open and how wide, at a share of the way through. It is shut before and after."""
    count = len(track) // 2
    first, part = divmod(share * count - 0.5, 1)
    opening = width = 0.0
    for frame, weight in ((int(first), 1 - part), (int(first) + 1, part)):
        if 0 <= frame < count:
            digit = int(track[2 * frame], 16) / 15
            opening += weight * digit
            width += weight * min(1.0, 2.5 * digit) * (int(track[2 * frame + 1], 16) / 7 - 1)
    return opening, width
