import numpy as np

from cyclorama_core.bodies.person.rigging import held_by
from cyclorama_core.bodies.person.surface import closed, points_at, sew, tube, vectors


def head(girths, style, level):
    up, around = np.linspace(0, np.pi, 9)[:, None], np.arange(12) * np.pi / 6
    ball = vectors(
        0.08 * np.sin(up) * np.sin(around), 1.63 - 0.12 * np.cos(up), -0.1 * np.sin(up) * np.cos(around)
    )
    return [closed("skin", *sew(tube(points_at(ball, held_by("head")))))]
