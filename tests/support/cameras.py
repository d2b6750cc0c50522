"""What the tests of the free camera share."""

import io

import numpy as np
from PIL import Image

from cyclorama_core.models.builder import model_of
from cyclorama_core.models.mesh import Mesh
from cyclorama_core.models.packed import pack_model

RED, GREEN, BLUE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 0)
SITE = """
name = "test"
frame_rate = 15
[screens.front]
lower_left = [-1.5, 0, -1.5]
lower_right = [1.5, 0, -1.5]
upper_left = [-1.5, 3, -1.5]
resolution = [32, 32]
[screens.audience]
projection = "camera"
position = [0, 1.6, 3]
field_of_view = 30
resolution = [64, 36]
runs_in = "participant"
[participants.main]
"""


def square(color, side=1.0):
    """A packed model that faces +Z."""
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * side / 2
    return pack_model(model_of(Mesh(corners, [0, 1, 2, 0, 2, 3], colors=np.divide(color, 255))))


def decoded(content):
    return np.asarray(Image.open(io.BytesIO(content)))


def middle(picture):
    pixels = np.asarray(picture)
    return tuple(pixels[len(pixels) // 2, pixels.shape[1] // 2].tolist())


def box_of(picture, color):
    """Left, top, right and bottom of the pixels with this colour."""
    rows, columns = np.nonzero((np.asarray(picture) == color).all(axis=2))
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
