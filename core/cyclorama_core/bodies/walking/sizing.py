"""How large a person is, from one standing pose or from how high they carry their head."""

import math

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import MEASURES_M, set_build
from cyclorama_core.bodies.skeleton import REST, Figure
from cyclorama_core.bodies.walking.state import Walker, fading, within
from cyclorama_core.pose.algebra import rotate
from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_proto.bodies import Measures
from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import Quat, Vec3

_LOWEST_EYES_M, _HIGHEST_EYES_M = 0.8, 2.2
_LEVEL = math.cos(math.radians(25))
_SUSTAINED_S = 1.2
"""Longer than any jump."""
_NEW_WEARER_S = 10.0
"""Glasses that were lost for so long may come back on someone else."""
_STACKED = tuple(
    (s.MEASURES.index(name), MEASURES_M[name]) for name in ("torso", "thigh", "shin", "neck", "ankle", "head")
)
"""What adds up to the height of the eyes, the coarsest first."""
_ARMS = {"shoulder_width": 1, "upper_arm": 2, "forearm": 2, "hand": 1.7}
"""How many of each lie between one fist and the other."""


@inside_kernels
def is_level(head: Quat) -> bool:
    return rotate(head, (0.0, 1.0, 0.0))[1] > _LEVEL


@inside_kernels
def resize(walker: Walker, size: float, figure: Figure) -> None:
    """Each bone makes up for the rounding of the last, since a few millimetres too many bend the knees."""
    walker.size, owed = size, 0.0
    for measure in range(len(s.MEASURES)):
        walker.build[measure] = _rounded(walker.given[measure] or size)
    for measure, metres in _STACKED:
        if not walker.given[measure]:
            walker.build[measure] = _rounded(size + owed / metres)
            owed += (size - walker.build[measure]) * metres
    set_build(figure, walker.build)
    walker.leg = figure[s.UPPER_LEG, REST + 1]


@inside_kernels
def _rounded(multiple: float) -> float:
    return min(255.0, max(1.0, math.floor(multiple * s.BUILD_STEPS + 0.5))) / s.BUILD_STEPS


@inside_kernels
def guess_size(walker: Walker, eyes: float, head: Quat, figure: Figure) -> None:
    """At first sight."""
    is_likely = is_level(head) and _LOWEST_EYES_M < eyes < _HIGHEST_EYES_M
    walker.tallest, walker.is_guess = eyes if is_likely else s.EYE_HEIGHT, True
    resize(walker, walker.tallest / s.EYE_HEIGHT, figure)


@inside_kernels
def learn_size(walker: Walker, eyes: float, head: Quat, seconds: float, figure: Figure) -> None:
    """Grow to the greatest height at which a level head has stayed."""
    if walker.unseen_s > _NEW_WEARER_S:
        walker.is_guess = True
    if walker.unseen_s or not is_level(head) or not _LOWEST_EYES_M < eyes < _HIGHEST_EYES_M:
        walker.level_s = 0.0
    else:
        walker.lowest = min(walker.lowest, eyes) if walker.level_s else eyes
        walker.level_s += seconds
    if walker.level_s >= _SUSTAINED_S:
        walker.tallest = walker.lowest if walker.is_guess else max(walker.tallest, walker.lowest)
        walker.level_s, walker.is_guess = 0.0, False
    change = walker.tallest / s.EYE_HEIGHT - walker.size
    if abs(change) > 2e-4:
        resize(walker, walker.size + within(change * fading(seconds, 0.4), 0.2 * seconds), figure)


def measure_person(eyes: Vec3, head: Quat, fists: list[Vec3]) -> Measures:
    """The arms are measured only if both are held out."""
    if not _LOWEST_EYES_M < eyes[1] < _HIGHEST_EYES_M:
        raise Refusal(
            f"the head is {eyes[1]:.2f} m above the floor, and a standing person's eyes are from "
            f"{_LOWEST_EYES_M} to {_HIGHEST_EYES_M} m; stand upright, or check the tracker's transform"
        )
    if not is_level(head):
        raise Refusal("the head is tilted; stand upright and look straight ahead")
    size, lengths = eyes[1] / s.EYE_HEIGHT, {}
    if len(fists) == 2 and all(0.75 < fist[1] / eyes[1] < 0.97 for fist in fists):
        arms = math.dist(*fists) / sum(MEASURES_M[name] * count for name, count in _ARMS.items())
        if 0.85 < arms / size < 1.2:
            lengths = {name: round(MEASURES_M[name] * arms, 4) for name in _ARMS}
    return Measures(height=round(size * s.HEIGHT, 4), lengths=lengths)
