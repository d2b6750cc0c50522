"""One frame of the walking motor."""

import math

import numpy as np

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import FIGURE, MEASURES_M, new_figure, place_joints
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.bodies.walking.ground import pass_ground
from cyclorama_core.bodies.walking.inference import Hands, balance, keep_time, neck_under, steer
from cyclorama_core.bodies.walking.limbs import pose_arm, pose_leg, sink_to_feet
from cyclorama_core.bodies.walking.sizing import guess_size, learn_size, resize
from cyclorama_core.bodies.walking.state import (
    FOOT,
    WALKER,
    Feet,
    Walker,
    fading,
    norm,
    on_floor,
    within,
    wrapped,
    yaw_of,
)
from cyclorama_core.bodies.walking.steps import angle_of, set_pace, stand, step
from cyclorama_core.bodies.walking.trunk import carry_head, eyes_of, hang_from_head, look
from cyclorama_core.clock import NS
from cyclorama_core.pose.algebra import conjugate, length, normalise, rotate, subtract
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.bodies import Measures
from cyclorama_proto.sensors import SCALE, TIMESTAMP, TRACKED, Reading
from cyclorama_proto.values import UNPLACED, Pose

_LONGEST_FRAME_S = 0.3
"""After a longer wait, the body starts again from standing."""
_FASTEST_HEAD, _BREATH_S = 12.0, 4.2


def new_walker(measures: Measures) -> tuple[Walker, Feet, Figure]:
    """The first is an array of one."""
    walkers = np.zeros(1, WALKER)
    walkers["place"], walkers["is_sized"] = UNPLACED, measures.height is not None
    walkers["size"] = (measures.height or s.HEIGHT) / s.HEIGHT
    walkers["given"] = [measures.lengths.get(name, 0.0) / metres for name, metres in MEASURES_M.items()]
    return walkers, np.zeros(2, FOOT), new_figure()


@inside_kernels
def _pose(row: Reading) -> Pose:
    return (row[0], row[1], row[2]) + normalise((row[3], row[4], row[5], row[6]))


@inside_kernels
def _is_sane(reading: Reading) -> bool:
    total = 0.0
    for column in range(SCALE):
        total += abs(reading[column])
    return total < 1e9


@inside_kernels
def is_seen(reading: Reading) -> bool:
    return bool(reading[TRACKED] and reading[TIMESTAMP] and _is_sane(reading))


@inside_kernels
def _copy(reading: Reading, kept: Reading) -> None:
    for column in range(len(kept)):
        kept[column] = reading[column]


@inside_kernels
def _note_head(walker: Walker, head: Reading, seconds: float, figure: Figure) -> None:
    """A lost head stays where it was. One that turns up far away starts the body again, under it."""
    if not is_seen(head):
        walker.unseen_s += seconds
        return
    pose = _pose(head)
    moved = length(subtract(pose[:3], _pose(walker.head)[:3]))
    if not walker.has_head or moved > max(0.3, _FASTEST_HEAD * seconds):
        walker.is_started = False
    if not walker.has_head and not walker.is_sized:
        guess_size(walker, pose[1], pose[3:], figure)
    walker.has_head, walker.unseen_s = True, 0.0
    _copy(head, walker.head)


@inside_kernels
def _start(walker: Walker, feet: Feet, hands: Hands, figure: Figure) -> None:
    resize(walker, walker.size, figure)
    walker.is_started, walker.vigour, walker.run, walker.climb = True, 0.0, 0.0, 0.0
    if walker.has_head:
        head = _pose(walker.head)
        neck, walker.heading, walker.speed = neck_under(head, figure), yaw_of(head[3:]), math.inf
        walker.centre = balance(walker, feet, head, neck, figure, 1.0)  # at that speed, the feet have no say
        keep_time(walker, 0.0, neck, hands, 0.0)
    stand(walker, feet)


@inside_kernels
def _advance(walker: Walker, feet: Feet, turned: float, hands: Hands, seconds: float, figure: Figure) -> None:
    head, heading, centre = _pose(walker.head), walker.heading, 0j
    neck = neck_under(head, figure)
    steer(walker, head, on_floor(neck), hands, seconds)
    if walker.has_head:
        centre = balance(walker, feet, head, neck, figure, fading(seconds, 0.06))
    else:
        lean = 0.05 * walker.vigour + 0.1 * walker.run + 0.7 * walker.crouch + 0.15 * walker.hang
        walker.lean += (1j * lean - walker.lean) * fading(seconds, 0.06)

    share = fading(seconds, 0.18 if walker.has_head else 0.06)
    walker.velocity += ((centre - walker.centre) * (1 / seconds) - walker.velocity) * share
    walker.turning += ((wrapped(walker.heading - heading) + turned) / seconds - walker.turning) * share
    walker.centre, walker.speed = centre, norm(walker.velocity)
    set_pace(walker, seconds)
    if walker.has_head:
        keep_time(walker, angle_of(walker), neck, hands, seconds)
    step(walker, feet, seconds)
    # Each size breathes at its own rate, so that a crowd does not breathe as one.
    walker.breath += math.tau * seconds * (1 + walker.run) / (_BREATH_S * walker.size)


@kernel(
    f"void(walker[::1], foot[::1], {'f8[::1], ' * 5}f8, i8, {FIGURE})",
    allocates=False,
    walker=WALKER,
    foot=FOOT,
)
def walk(
    walkers: Walker,
    feet: Feet,
    place: Reading,
    head: Reading,
    left: Reading,
    right: Reading,
    look_at: Reading,
    crouch: float,
    now: int,
    figure: Figure,
) -> None:
    """`now` is in nanoseconds. Unless it has moved on, the body is only posed again, under the head."""
    walker = walkers[0]
    seconds, before = (now - walker.time) / NS, _pose(walker.place) + (walker.place[SCALE],)
    if abs(seconds) > _LONGEST_FRAME_S:
        walker.is_started = False
    _note_head(walker, head, min(max(0.0, seconds), _LONGEST_FRAME_S), figure)
    has_left, has_right, eyes = is_seen(left), is_seen(right), _pose(walker.head)
    left_at, right_at = on_floor(_pose(left)[:3]), on_floor(_pose(right)[:3])
    hands = (left_at if has_left else 0j, right_at if has_right else 0j, has_left, has_right)

    if seconds > 0 or not walker.is_started:
        walker.time = now
        if _is_sane(place) and 1e-9 < place[SCALE] < 1e9:
            _copy(place, walker.place)
        if walker.has_head:
            crouch = (1 - (figure[s.HIPS, 1] / figure[s.HIPS, s.REST + 1])) * 1.8 * walker.is_started
        crouch = min(1.0, crouch) if crouch > 0 else 0.0
        if walker.is_started:
            walker.crouch += within((crouch - walker.crouch) * fading(seconds, 0.12), 2 * seconds)
            if walker.has_head and not walker.is_sized:
                learn_size(walker, eyes[1], eyes[3:], seconds, figure)
            turned = pass_ground(walker, feet, before, _pose(walker.place) + (walker.place[SCALE],), seconds)
            _advance(walker, feet, turned, hands, seconds, figure)
            towards = subtract(_pose(look_at)[:3], eyes_of(figure))
            if walker.has_head:
                towards = rotate(conjugate(eyes[3:]), towards)
            look(walker, towards, is_seen(look_at), seconds)
        else:
            walker.crouch = crouch
            _start(walker, feet, hands, figure)

    if walker.has_head:
        hang_from_head(walker, figure, eyes)
    else:
        carry_head(walker, figure)
        sink_to_feet(walker, feet, figure)
    for side in range(2):
        pose_leg(walker, feet[side], side * s.RIGHT, figure)
        pose_arm(walker, side * s.RIGHT, figure)
    place_joints(figure, 1, s.COUNT)
