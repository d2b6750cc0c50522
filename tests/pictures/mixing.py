"""Pictures such as cameras take, and a camera model that shares no code with the product."""

import numpy as np
from PIL import Image, ImageDraw

SKIN, SHIRT, GREEN_SCREEN, BLUE_SCREEN = (224, 172, 140), (190, 40, 50), (20, 170, 70), (30, 60, 200)


def panel(room, name="panel", **values):
    """It fills `wall()`."""
    room.put(name, **{"shape": "panel", "size": 3, "position": (0, 1.5, -1.5), "unlit": True} | values)


def ball(room, name, position, size, color="red", **values):
    room.put(name, shape="sphere", position=position, size=size, color=color, unlit=True, **values)


def is_near(color, wanted, within=4):
    return np.abs(np.subtract(color, wanted)).max() <= within


def middle_of(marked):
    """In pixels from the picture's top left corner, by weight."""
    rows, columns = np.indices(marked.shape) + 0.5
    return np.array([(columns * marked).sum(), (rows * marked).sum()]) / marked.sum()


def clutter(size, seed=1):
    """A room that has no one colour."""
    coarse = np.random.default_rng(seed).integers(20, 110, (6, 8, 3), np.uint8)
    return np.array(Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC))


def noisy(pixels, seed):
    return np.clip(pixels + np.random.default_rng(seed).normal(0, 4, pixels.shape), 0, 255)


def sitter(background, centre, width):
    """A head on shoulders. In the picture, its left eye is blue, its right one green, and its mouth red."""
    picture, (x, y), half = Image.fromarray(np.uint8(background)), centre, width / 2
    draw = ImageDraw.Draw(picture)
    draw.rectangle((x - 0.5 * half, y, x + 0.5 * half, y + 2 * half), SKIN)
    draw.rectangle((x - 2.5 * half, y + 1.7 * half, x + 2.5 * half, picture.height), "white")
    draw.ellipse((x - half, y - 1.4 * half, x + half, y + 1.4 * half), SKIN)
    for across, down, color in ((-0.4, 0, "#0000ff"), (0.4, 0, "#00ff00"), (0, 0.7, "#ff0000")):
        draw.circle((x + across * half, y + down * half), 0.2 * half, color)
    return np.array(picture)


def project(point, focal, centre, terms=(), fisheye=False):
    """From a camera's own axes to OpenCV's pixels, by the formulas in OpenCV's manual."""
    x, y = point[0] / -point[2], point[1] / point[2]
    k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = (*terms, *[0] * 12)[:12]
    r2 = x * x + y * y
    if fisheye:
        angle = np.arctan(np.sqrt(r2))
        bent = angle * (1 + sum(k * angle ** (2 * n) for n, k in enumerate(terms, 1)))
        return np.multiply(focal, (x, y)) * bent / np.sqrt(r2) + centre
    radial = (1 + k1 * r2 + k2 * r2**2 + k3 * r2**3) / (1 + k4 * r2 + k5 * r2**2 + k6 * r2**3)
    across = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + s1 * r2 + s2 * r2**2
    down = y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y + s3 * r2 + s4 * r2**2
    return np.multiply(focal, (across, down)) + centre


def green_dot(size, pixel):
    """A black picture with a soft dot, about one of OpenCV's pixels."""
    rows, columns = np.indices(size[::-1])
    glow = 255 * np.exp(-((columns - pixel[0]) ** 2 + (rows - pixel[1]) ** 2) / 8)
    return np.uint8(glow[..., None] * (0, 1, 0))
