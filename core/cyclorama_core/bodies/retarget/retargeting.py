"""Poses one figure like another that is built differently."""

import math

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import place_joints, position_of, put, reach_for, rest_of, rotation_of
from cyclorama_core.bodies.skeleton import POSED, REST, ROTATION, Figure
from cyclorama_core.pose.algebra import add, dot, length, rotate, scale, subtract
from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_proto.values import Vec3

HEEL = 0.4
"""How far the heel is behind the ankle, as a share of how far the toes' joint is ahead of it."""
_LIFTED, _FREE = 0.07, 0.35
"""Between these heights, in legs, a foot ceases to go where the source's does, and hangs from its own leg."""


@inside_kernels
def ease(value: float, start: float, end: float) -> float:
    """Smoothly from 0 at `start` to 1 at `end`."""
    share = min(1.0, max(0.0, (value - start) / (end - start)))
    return share * share * (3 - 2 * share)


@inside_kernels
def _foot_length(figure: Figure, foot: int) -> float:
    return float(figure[foot, REST + 2] - figure[foot + 1, REST + 2])


@inside_kernels
def heel_of(figure: Figure, foot: int) -> Vec3:
    """The point of the sole on which a foot lands."""
    step = (0.0, -figure[foot, REST + 1], HEEL * _foot_length(figure, foot))
    return add(position_of(figure, foot), rotate(rotation_of(figure, foot), step))


@inside_kernels
def ball_of(figure: Figure, foot: int) -> Vec3:
    """The point of the sole from which it pushes off, under the toes' joint."""
    step = subtract(rest_of(figure, foot + 1), rest_of(figure, foot))
    x, y, z = add(position_of(figure, foot), rotate(rotation_of(figure, foot), step))
    return x, y - figure[foot + 1, REST + 1], z


@inside_kernels
def reach_gently(figure: Figure, upper: int, goal: Vec3) -> None:
    """`reach_for`, for a limb that is in place. It falls a little short rather than snap straight."""
    root, middle, end = (
        position_of(figure, upper),
        position_of(figure, upper + 1),
        position_of(figure, upper + 2),
    )
    full = length(subtract(middle, root)) + length(subtract(end, middle))
    easy, wanted = max(length(subtract(end, root)), 0.97 * full), subtract(goal, root)
    distance = length(wanted)
    if distance > easy + 1e-9:
        over, slack = distance - easy, full - easy
        eased = easy + over * slack / math.sqrt(over * over + slack * slack)
        goal = add(root, scale(wanted, eased / distance))
    reach_for(figure, upper, goal)


@inside_kernels
def _pelvis(figure: Figure) -> Vec3:
    """Between the hip joints. Skeletons agree on that, and not on where their root is."""
    return scale(add(position_of(figure, s.UPPER_LEG), position_of(figure, s.UPPER_LEG + s.RIGHT)), 0.5)


@inside_kernels
def _ankle_over_sole(source: Figure, target: Figure, foot: int) -> Vec3:
    """Where the target's ankle must be, for its foot to roll over its own heel and ball on the same spot."""
    rotation = rotation_of(source, foot)
    across, up = rotate(rotation, (1.0, 0.0, 0.0)), rotate(rotation, (0.0, 1.0, 0.0))
    rise = across[2] * up[0] - across[0] * up[2]  # the sine of the angle by which the heel is raised
    longer = (_foot_length(target, foot) - _foot_length(source, foot)) * (1.0 if rise > 0 else -HEEL)
    drawn_in = longer * (1 - math.sqrt(max(0.0, 1 - rise * rise)))
    ankle = add(position_of(source, foot), (across[2] * drawn_in, longer * rise, -across[0] * drawn_in))
    thicker = (target[foot + 1, REST + 1] - source[foot + 1, REST + 1]) * ease(rise, 0.0, 0.2)
    taller = target[foot, REST + 1] - source[foot, REST + 1]
    return add(add(ankle, scale(up, taller - thicker)), (0.0, thicker, 0.0))


@inside_kernels
def _footing(source: Figure, target: Figure, foot: int, leg: float, shift: Vec3) -> tuple[Vec3, float, float]:
    """The ankle's goal; how much that counts; and the hips' further rise that keeps the knee's bend."""
    goal = _ankle_over_sole(source, target, foot)
    height = min(heel_of(source, foot)[1], ball_of(source, foot)[1])
    hanging = subtract(position_of(target, foot - 2), position_of(target, foot))
    steepness = hanging[1] / max(length(hanging), 1e-9)  # whoever sits or lies does not stand on their feet
    weight = (1 - ease(height, _LIFTED * leg, _FREE * leg)) * ease(steepness, 0.15, 0.45)
    x, y, z = subtract(add(position_of(target, foot - 2), shift), goal)
    upright = math.sqrt(max(dot(hanging, hanging) - x * x - z * z, 0.3 * hanging[1] * hanging[1]))
    return goal, weight, (upright - y) * weight


@inside_kernels
def retarget(source: Figure, target: Figure, pin_hands: bool) -> None:
    """Pose `target`, whose rest is given at the size wanted, like `source`, and with the same travel.

    Feet that are near the floor go where the source's soles are, and the hips rise or sink to suit.
    With `pin_hands` the wrists go to the source's too, as far as the arms reach.
    """
    for joint in range(s.COUNT):
        for column in range(ROTATION, REST):
            target[joint, column] = source[joint, column]
        target[joint, POSED] = source[joint, POSED]
    put(target, s.HIPS, (0.0, 0.0, 0.0))
    for side in (0, s.RIGHT):
        place_joints(target, s.UPPER_LEG + side, s.TOES + side)

    leg, pelvis = max(1e-9, source[s.UPPER_LEG, REST + 1] - source[s.FOOT, REST + 1]), _pelvis(source)
    standing = max(0.0, pelvis[1] - min(source[s.FOOT, 1], source[s.FOOT + s.RIGHT, 1])) / leg
    taller = (target[s.UPPER_LEG, REST + 1] - source[s.UPPER_LEG, REST + 1]) * standing
    hips = add(subtract(pelvis, _pelvis(target)), (0.0, taller, 0.0))
    left, on_left, left_rise = _footing(source, target, s.FOOT, leg, hips)
    right, on_right, right_rise = _footing(source, target, s.FOOT + s.RIGHT, leg, hips)
    # The leg that needs the hips lower has its way, but a lifted one does not hold them down.
    spare = 0.1 * leg * (on_left - on_right)
    rise = min(left_rise + max(0.0, -spare), right_rise + max(0.0, spare))
    put(target, s.HIPS, add(hips, (0.0, rise, 0.0)))
    place_joints(target, 1, s.COUNT)

    for side in (0, s.RIGHT):
        foot, goal, weight = s.FOOT + side, right if side else left, on_right if side else on_left
        x, y, z = add(scale(goal, weight), scale(position_of(target, foot), 1 - weight))
        lowest = min(goal[1], (goal[1] + 2 * target[foot, REST + 1]) / 3, y - min(0.0, rise))
        reach_gently(target, foot - 2, (x, max(y, lowest), z))  # sunken hips do not drag a lifted foot
        place_joints(target, foot + 1, foot + 2)
        if pin_hands:
            reach_gently(target, s.UPPER_ARM + side, position_of(source, s.HAND + side))
            place_joints(target, s.THUMB + side, s.THUMB + side + s.FINGER_ROWS)
