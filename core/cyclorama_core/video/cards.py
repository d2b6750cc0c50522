"""Pictures that are made here: the test card, and the placeholder."""

from functools import cache

import numpy as np
from font_roboto import RobotoMedium
from PIL import Image, ImageDraw, ImageFont

from cyclorama_core.video.stills import Pixels
from cyclorama_proto.video import TEST_CARD_RATE

SIZE = (640, 360)
BARS = ("#bfbfbf", "#bfbf00", "#00bfbf", "#00bf00", "#bf00bf", "#bf0000", "#0000bf", "#000000")
BITS = 16
"""The strip along the bottom spells the number, lowest bit last, for a program to read."""
GROUND = (48, 50, 56)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(RobotoMedium, size)


def numbered_card(number: int, size: tuple[int, int] = SIZE) -> Pixels:
    """Colour bars, a ring that is round if the shape is right, and a hand that turns once a second."""
    (width, height), draw = size, ImageDraw.Draw(card := Image.new("RGBA", size, GROUND))
    for index, color in enumerate(BARS):
        draw.rectangle((width * index // 8, 0, width * (index + 1) // 8, height // 3), color)
    for bit in range(BITS):
        shade = "white" if number >> (BITS - 1 - bit) & 1 else "black"
        draw.rectangle((width * bit // BITS, height * 7 // 8, width * (bit + 1) // BITS, height), shade)
    x, y, radius, angle = width / 4, height * 0.6, height / 5, 360 * (number / TEST_CARD_RATE % 1) - 90
    ring = (x - radius, y - radius, x + radius, y + radius)
    draw.pieslice(ring, angle - 8, angle + 8, "orange")
    draw.ellipse(ring, outline="white", width=max(1, height // 120))
    draw.text((width * 0.68, y), str(number % 2**BITS), "white", _font(max(1, height // 4)), anchor="mm")
    return np.asarray(card)


def placeholder(words: str) -> Pixels:
    (width, height), draw = SIZE, ImageDraw.Draw(card := Image.new("RGBA", SIZE, GROUND))
    size = min(48, int(48 * 0.9 * width / max(map(_font(48).getlength, words.splitlines()))))
    draw.text((width / 2, height / 2), words, "white", _font(max(8, size)), "mm", 16, "center")
    return np.asarray(card)
