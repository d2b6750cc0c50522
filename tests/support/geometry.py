"""Where things must appear on a screen, worked out from rays rather than from matrices."""

import numpy as np


def pixel_of(point, eye, corners, resolution):
    """Where the line from the eye to the point crosses the screen: x from the left, y from the top."""
    lower_left, lower_right, upper_left = np.array(corners, float)
    axes = np.column_stack([lower_right - lower_left, upper_left - lower_left, np.subtract(eye, point)])
    across, up, _ = np.linalg.solve(axes, eye - lower_left)
    return np.array([across * resolution[0], (1 - up) * resolution[1]])


def centre_of(image, color):
    rows, columns = np.nonzero((np.abs(image.astype(int) - color) <= 2).all(axis=-1))
    assert len(rows), f"no pixel has the colour {color}"
    return np.array([columns.mean() + 0.5, rows.mean() + 0.5])
