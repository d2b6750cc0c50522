"""One frame of the walking motor."""

import math

import numpy as np

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import FIGURE, MEASURES_M, new_figure, place_joints
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.bodies.walking.ground import on_foot, pass_ground
from cyclorama_core.bodies.walking.inference import Arms, balance, forearm_of, keep_time, neck_under, steer
from cyclorama_core.bodies.walking.limbs import pose_arm, pose_leg, sink_to_feet
from cyclorama_core.bodies.walking.sizing import guess_size, learn_size, resize
from cyclorama_core.bodies.walking.state import (
    FOOT,
    SETTLING_S,
    WALKER,
    Feet,
    Walker,
    fading,
    norm,
    on_floor,
    ramp,
    settling,
    within,
    wrapped,
    yaw_of,
)
from cyclorama_core.bodies.walking.steps import angle_of, catch_up, set_pace, stand, step
from cyclorama_core.bodies.walking.trunk import carry_head, eyes_of, hang_from_head, look
from cyclorama_core.clock import NS
from cyclorama_core.pose.algebra import conjugate, length, normalise, rotate, subtract
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.bodies import Measures
from cyclorama_proto.sensors import SCALE, TIMESTAMP, TRACKED, Reading
from cyclorama_proto.values import UNPLACED, Pose, Vec3

_LONGEST_FRAME_S = 0.3
"""After a longer wait, the body starts again from standing."""
_FASTEST_HEAD, _BREATH_S = 12.0, 4.2
_UNDER_WAY = 0.5
"""Metres a second. One who is first seen going faster is in mid stride."""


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
def _start(walker: Walker, feet: Feet, arms: Arms, figure: Figure) -> None:
    resize(walker, walker.size, figure)
    walker.age_s, walker.urge, walker.habit = 0.0, 0.0, 0.0
    walker.is_started, walker.vigour, walker.run, walker.climb = True, 0.0, 0.0, 0.0
    if walker.has_head:
        head = _pose(walker.head)
        neck, walker.heading, walker.speed = neck_under(head, figure), yaw_of(head[3:]), math.inf
        walker.neck, walker.neck_height = on_floor(neck), neck[1]
        walker.centre = balance(walker, feet, head, neck, arms, figure, 1.0)  # so fast, the feet have no say
        keep_time(walker, 0.0, neck, arms, 0.0)
    stand(walker, feet)


@inside_kernels
def _follow_neck(walker: Walker, neck: Vec3, seconds: float) -> complex:
    """How far it has gone over the ground. The centre also shifts with the posture, which is not travel."""
    moved, rising = on_floor(neck) - walker.neck, min(1.0, abs(neck[1] - walker.neck_height) / seconds)
    walker.neck, walker.neck_height = on_floor(neck), neck[1]
    walker.bounce += (rising - walker.bounce) * settling(walker, seconds, 0.4)
    return complex(moved)


@inside_kernels
def _advance(walker: Walker, feet: Feet, turned: float, arms: Arms, seconds: float, figure: Figure) -> None:
    head, heading, centre, moved = _pose(walker.head), walker.heading, 0j, -walker.centre
    neck, was_new = neck_under(head, figure), walker.age_s < SETTLING_S
    walker.age_s += seconds
    steer(walker, head, on_floor(neck), arms, seconds)
    if walker.has_head:
        centre = balance(walker, feet, head, neck, arms, figure, settling(walker, seconds, 0.06))
        moved = _follow_neck(walker, neck, seconds)
        # Near the floor, the legs have no room to lag behind the posture.
        moved += (centre - walker.centre - moved) * ramp(walker.crouch, 0.6, 0.9)
    else:
        lean = 0.05 * walker.vigour + 0.1 * walker.run + 0.7 * walker.crouch + 0.15 * walker.hang
        walker.lean += (1j * lean - walker.lean) * fading(seconds, 0.06)

    lag_s, turning = 0.17 if walker.has_head else 0.06, (wrapped(walker.heading - heading) + turned) / seconds
    walker.velocity += (moved * (1 / seconds) - walker.velocity) * settling(walker, seconds, lag_s)
    walker.turning += (turning - walker.turning) * fading(seconds, lag_s)
    walker.centre, walker.speed = centre, norm(walker.velocity)
    set_pace(walker, seconds)
    if walker.has_head:
        behind = keep_time(walker, angle_of(walker), neck, arms, seconds)
        if was_new and walker.age_s >= SETTLING_S and walker.speed * on_foot(walker) > _UNDER_WAY:
            catch_up(walker, feet, behind)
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
    left_at = forearm_of(walker, _pose(left), -1.0) if has_left else 0j
    right_at = forearm_of(walker, _pose(right), 1.0) if has_right else 0j
    arms = (left_at, right_at, has_left, has_right)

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
            _advance(walker, feet, turned, arms, seconds, figure)
            towards = subtract(_pose(look_at)[:3], eyes_of(figure))
            if walker.has_head:
                towards = rotate(conjugate(eyes[3:]), towards)
            look(walker, towards, is_seen(look_at), seconds)
        else:
            walker.crouch = crouch
            _start(walker, feet, arms, figure)

    if walker.has_head:
        hang_from_head(walker, figure, eyes)
    else:
        carry_head(walker, figure)
        sink_to_feet(walker, feet, figure)
    for side in range(2):
        pose_leg(walker, feet[side], side * s.RIGHT, figure)
        pose_arm(walker, side * s.RIGHT, figure)
    place_joints(figure, 1, s.COUNT)
