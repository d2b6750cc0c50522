"""A short talk about the room itself."""

from PIL import Image, ImageDraw, ImageFont

_TALK = (
    ("Meeting face to face", "One wall is a window", "The room goes on beyond it", "People are life-size"),
    ("Chroma keying", "A green screen is taken out", "Its hue counts, not its light", "The spill goes too"),
    ("Difference keying", "The empty room is kept", "What differs from it stays", "Any still wall will do"),
    ("Your turn", "Open the console's Video page", "Share a screen as 'laptop'", "It shows on this wall"),
)
_INK, _ACCENT = "#22303c", "#d9683b"


def slides() -> list[Image.Image]:
    large, small, made = ImageFont.load_default(76), ImageFont.load_default(52), []
    for number, (title, *points) in enumerate(_TALK):
        made.append(slide := Image.new("RGB", (1024, 576), "#f7f4ee"))
        pen = ImageDraw.Draw(slide)
        pen.rectangle((0, 0, 1024, 160), _INK)
        pen.text((64, 84), title, "white", large, "lm")
        for row, point in enumerate(points):
            pen.circle((80, 244 + 92 * row), 11, _ACCENT)
            pen.text((120, 244 + 92 * row), point, _INK, small, "lm")
        for dot in range(len(_TALK)):
            pen.circle((860 + 34 * dot, 526), 9, _ACCENT if dot == number else "#c9c4ba")
    return made
