"""A person who talks, blinks, sways and gestures, as seen from the front."""

import math
from typing import NamedTuple

import numpy as np

from cyclorama_examples.worlds.kit import smoothstep
from cyclorama_examples.worlds.teleport_parts.easel import Easel, mirrored

HEIGHT, EYES = 1.75, 1.635
_NECK = np.array([0, 1.5])


class Look(NamedTuple):
    skin: str
    shade: str
    hair: str
    lips: str
    jacket: str


def paint(easel: Easel, look: Look, phase: float, lively: float = 1.0) -> None:
    """`phase` runs from 0 to 1, and the motion loops. `lively` scales the sway."""
    angle = 2 * math.pi * phase
    lean = 0.014 * lively * math.sin(angle)
    easel.place = np.array([(1, 0), (lean, 1), (0, 0)])
    _body(easel, look)
    _arm(easel, look, -1, 0.25 + 0.2 * math.sin(2 * angle), -0.9)
    _arm(easel, look, 1, float(smoothstep(-0.7, 0.4, math.sin(angle))), 1.75 + 0.1 * math.sin(4 * angle))
    tilt = 0.06 * lively * math.sin(2 * angle + 1)
    turn = np.array([(math.cos(tilt), math.sin(tilt)), (-math.sin(tilt), math.cos(tilt))])
    easel.place = np.vstack([turn, _NECK + np.array([lean * _NECK[1], 0]) + (0, EYES - _NECK[1]) @ turn])
    speech = abs(math.sin(7 * angle) * math.sin(2 * angle + 0.5))
    _head(easel, look, speech, is_blinking=0.6 < phase < 0.64, glance=0.003 * math.sin(angle))


def _body(easel: Easel, look: Look) -> None:
    for side in np.array([(-1, 1), (1, 1)]):
        easel.shape(side * [(0.07, 0.12), (0.15, 0.12), (0.2, -0.01), (0.06, -0.01)], "#4a3226", 0.012)
        leg = [(0.085, 0.98), (0.098, 0.76), (0.103, 0.5), (0.108, 0.2), (0.11, 0.12)]
        easel.limb(side * leg, (0.092, 0.09, 0.064, 0.055, 0.052), "#4b5163", 0.03)
    easel.limb([(0, 1.58), (0, 1.42)], (0.05, 0.06), look.shade, 0.015)
    trunk = [(0.05, 1.5), (0.21, 1.45), (0.2, 1.28), (0.155, 1.08), (0.195, 0.85), (0.17, 0.83), (0.02, 0.84)]
    easel.shape(mirrored(trunk), look.jacket, 0.045)
    easel.shape(mirrored([(0.058, 1.492), (0.062, 1.36), (0.002, 1.1)]), "#f1ede6", 0.008, rounding=0)
    easel.shape(mirrored([(0.045, 1.505), (0.036, 1.45), (0.004, 1.41)]), look.shade, rounding=1)
    for side in np.array([(-1, 1), (1, 1)]):
        lapel = [(0.055, 1.5), (0.115, 1.41), (0.09, 1.38), (0.1, 1.34), (0, 1.1), (0.05, 1.36)]
        easel.shape(side * lapel, look.jacket, 0.006, rounding=0)
    for y in (1.07, 0.98):
        easel.oval((0, y), 0.009, "#2b2320")


def _arm(easel: Easel, look: Look, side: int, raised: float, bend: float) -> None:
    """At its highest, the forearm is `bend` radians outwards from hanging."""
    upper, lower = (
        np.array([side * math.sin(angle), -math.cos(angle)])
        for angle in (0.17 + 0.3 * raised, 0.05 + bend * raised)
    )
    shoulder = np.array([0.172 * side, 1.41])
    elbow = shoulder + 0.29 * upper
    wrist, across = elbow + 0.25 * lower, side * lower[::-1] * (-1, 1)
    easel.limb(
        [wrist + 0.02 * lower, wrist + 0.07 * lower + 0.055 * across], (0.018, 0.012), look.skin, 0.006
    )
    easel.limb(wrist + np.outer((-0.01, 0.07, 0.14), lower), (0.024, 0.043, 0.022), look.skin, 0.012)
    sleeve = [shoulder, (shoulder + elbow) / 2, elbow, wrist - 0.06 * lower, wrist - 0.025 * lower]
    easel.limb(sleeve, (0.058, 0.054, 0.049, 0.04, 0.038), look.jacket, 0.022)


def _head(easel: Easel, look: Look, speech: float, is_blinking: bool, glance: float) -> None:
    """Its origin is between the eyes."""
    easel.shape(mirrored([(0.05, 0.125), (0.1, 0.07), (0.098, -0.03), (0.07, -0.06)]), look.hair, 0.015)
    for side in (-1, 1):
        easel.oval((0.076 * side, -0.014), (0.012, 0.026), look.shade, 0.004)
    jaw = -0.118 - 0.004 * speech
    face = [(0.05, 0.1), (0.078, 0.05), (0.077, -0.03), (0.062, -0.085), (0.024, jaw)]
    easel.shape(mirrored(face), look.skin, 0.014)
    fringe = [(-0.086, 0), (-0.09, 0.09), (0, 0.128), (0.09, 0.09), (0.085, 0), (0.06, 0.06), (0.03, 0.085)]
    easel.shape([*fringe, (-0.02, 0.06), (-0.065, 0.055)], look.hair, 0.008)
    for side in np.array([(-1, 1), (1, 1)]):
        brow = np.array([(0.015, 0.019), (0.034, 0.027), (0.052, 0.019)]) + (0, 0.003 * speech)
        easel.limb(side * brow, (0.003, 0.0035, 0.0015), look.hair)
        easel.oval(side * (0.032, 0.002), (0.018, 0.0095), look.shade)
        if not is_blinking:
            easel.oval(side * (0.032, 0), (0.0145, 0.0062), "#f2ece6")
            for radius, color in ((0.0064, "#54391f"), (0.003, "#100c0a")):
                easel.oval(side * (0.032, 0.0004) + (glance, 0), radius, color)
        lid = [(0.018, 0.001), (0.032, -0.004 if is_blinking else 0.0085), (0.047, 0.001)]
        easel.limb(side * lid, (0.001, 0.0016, 0.001), "#2b1d16")
    easel.shape(mirrored([(0.004, -0.006), (0.011, -0.028), (0.021, -0.043), (0.004, -0.048)]), look.shade)
    easel.oval((-0.0015, -0.024), (0.008, 0.018), look.skin)
    gap = 0.011 * speech
    easel.shape(mirrored([(0.009, -0.062), (0.033, -0.063), (0.014, -0.08 - gap)]), look.lips)
    easel.shape(mirrored([(0.008, -0.068), (0.029, -0.065), (0.011, -0.071 - gap)]), "#47201e")
    easel.shape(mirrored([(0.018, -0.0675), (0.014, -0.0685 - 0.4 * gap)]), "#f2ece6", rounding=1)
