"""Which things are near each other, and so which sleep and what moves the rest."""

from typing import Any

from cyclorama_core.pose.algebra import conjugate, length, rotate, scale
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.rigid.convex import farthest
from cyclorama_physics.rigid.things import (
    ASLEEP,
    BALL,
    DRIVEN,
    FREE,
    HALF_SPACE,
    LINKED,
    LOOSE,
    MESH,
    RECORDS,
    Floats,
    Rows,
    pose_in,
    put,
    vec,
)
from cyclorama_proto.values import ORIGIN

MOST_PAIRS = 1 << 15
DROWSY = 0.5
"""Seconds of calm before an island sleeps."""
_NEAR, _MOST_NEIGHBOURS = 0.001, 48


@kernel("void(thing)", allocates=False, **RECORDS)
def enclose(thing: Any) -> None:
    pose = pose_in(thing.pose)
    for index in range(3):
        axis = 1.0 * (index == 0), 1.0 * (index == 1), 1.0 * (index == 2)
        if thing.kind == HALF_SPACE:
            low, high = -1e30, pose[1] if index == 1 else 1e30
        elif thing.kind == MESH:
            x, y, z = rotate(conjugate(pose[3:]), axis)
            reach = abs(x) * thing.half[0] + abs(y) * thing.half[1] + abs(z) * thing.half[2]
            low, high = pose[index] - reach, pose[index] + reach
        else:
            low, high = farthest(thing, pose, scale(axis, -1.0))[index], farthest(thing, pose, axis)[index]
        thing.low[index], thing.high[index] = low - thing.radius, high + thing.radius


@inside_kernels
def pace(thing: Any) -> float:
    """The most speed at which its surface advances."""
    reach: float = 0.0 if thing.kind == BALL else thing.bound
    return length(vec(thing.velocity)) + length(vec(thing.spin)) * reach


@inside_kernels
def _is_moving(thing: Any) -> bool:
    return length(vec(thing.velocity)) + length(vec(thing.spin)) > 1e-5


@inside_kernels
def island_of(things: Any, row: int) -> int:
    while things[row].island != row:
        things[row].island = things[things[row].island].island
        row = things[row].island
    return row


@inside_kernels
def _are_joined(things: Any, a: Any, b: Any) -> bool:
    """Whether `b` is part of `a`, or of what `a` is hinged on."""
    above = things[a.group]
    is_hinged = above.joint != FREE and things[above.parent].group == b.group
    return bool(a.group == b.group or is_hinged or (above.ignores != 0 and above.ignores == b.slot))


@kernel("i8(thing[::1], i8[::1], f8[:, ::1], i8[:, ::1])", allocates=False, **RECORDS)
def _sweep(things: Any, order: Rows, boxes: Floats, pairs: Rows) -> int:
    """Along X, in an order that is nearly right already. A pair starts with its smaller body."""
    for index in range(len(order)):
        row, place = order[index], index
        thing = things[row]
        thing.crowd = 0
        for axis in range(3):
            boxes[row, axis] = thing.low[axis] - thing.travel
            boxes[row, 3 + axis] = thing.high[axis] + thing.travel
        while place > 0 and boxes[order[place - 1], 0] > boxes[row, 0]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = row
    count, next_body = 0, len(order)
    for index in range(len(order) - 1, -1, -1):
        boxes[order[index], 6] = next_body
        next_body = next_body if things[order[index]].state == DRIVEN else index
    for index in range(len(order)):
        first, later = order[index], index
        is_driven = things[first].state == DRIVEN  # it leaps from body to body, past its like
        while True:
            later = int(boxes[order[later], 6]) if is_driven else later + 1
            if later == len(order) or boxes[order[later], 0] > boxes[first, 3]:
                break
            a, b = first, order[later]
            if max(boxes[a, 1] - boxes[b, 4], boxes[b, 1] - boxes[a, 4]) > 0:
                continue
            if max(boxes[a, 2] - boxes[b, 5], boxes[b, 2] - boxes[a, 5]) > 0:
                continue
            if things[a].state == DRIVEN or (things[b].state != DRIVEN and things[b].bound < things[a].bound):
                a, b = b, a
            one, other = things[a], things[b]
            if _are_joined(things, one, other) or _are_joined(things, other, one):
                continue
            if other.state != DRIVEN:  # hundreds dropped on one spot must not stall the step
                if max(one.crowd, other.crowd) >= _MOST_NEIGHBOURS:
                    continue
                one.crowd, other.crowd = one.crowd + 1, other.crowd + 1
            if count < len(pairs):
                pairs[count, 0], pairs[count, 1] = a, b
                count += 1
    return count


@inside_kernels
def unite(things: Any, a: int, b: int) -> None:
    things[island_of(things, a)].island = island_of(things, b)


@kernel("i8(thing[::1], scene, i8[::1], i8[::1], f8[:, ::1], i8[:, ::1])", allocates=False, **RECORDS)
def find_pairs(things: Any, scene: Any, order: Rows, bodies: Rows, boxes: Floats, pairs: Rows) -> int:
    """Chains each body's pairs from its `first_pair`, and sets its state. Returns how many are awake."""
    seconds, fall = scene.seconds, length(vec(scene.gravity)) * scene.seconds
    for row in order:
        thing = things[row]
        speed = pace(thing) if thing.state != ASLEEP else 0.0
        thing.travel, thing.first_pair, thing.island = _NEAR + (speed + fall) * seconds, -1, row
        if thing.state > ASLEEP:
            enclose(thing)
    count, is_wider = _sweep(things, order, boxes, pairs), False
    for index in range(2 * count):  # what is struck may leave at twice the speed of the blow
        struck, other = things[pairs[index // 2, index % 2]], things[pairs[index // 2, 1 - index % 2]]
        travel = (pace(struck) + 2 * pace(other) + fall) * seconds
        if struck.state != DRIVEN and travel > struck.travel:
            struck.travel, is_wider = _NEAR + travel, True
    if is_wider:
        count = _sweep(things, order, boxes, pairs)
    for index in range(count):
        a, b = things[pairs[index, 0]], things[pairs[index, 1]]
        pairs[index, 2], a.first_pair = a.first_pair, index
        if b.state != DRIVEN:
            unite(things, pairs[index, 0], pairs[index, 1])
        elif _is_moving(b):
            a.calm = 0.0
    for row in bodies:
        thing = things[row]
        if thing.joint != FREE and things[thing.parent].state != DRIVEN:
            unite(things, row, thing.parent)
        elif thing.joint != FREE and _is_moving(things[thing.parent]):
            thing.calm = 0.0
        if thing.state != DRIVEN:
            thing.state = ASLEEP
    for row in bodies:
        thing, island = things[row], things[island_of(things, row)]
        if thing.state != DRIVEN and thing.calm < DROWSY:
            island.state = LOOSE
    for row in bodies:
        island = things[island_of(things, row)]
        if things[row].joint != FREE and island.state == LOOSE:
            island.state = LINKED
    awake = 0
    for row in bodies:
        thing = things[row]
        thing.state = things[island_of(things, row)].state
        if thing.state == ASLEEP:
            put(thing.velocity, ORIGIN)
            put(thing.spin, ORIGIN)
            put(thing.rates, ORIGIN)
        awake += thing.state > ASLEEP
    return awake


@kernel("void(thing[::1], i8[::1], thing)", allocates=False, **RECORDS)
def wake_around(things: Any, bodies: Rows, changed: Any) -> None:
    """For when something comes, goes or jumps."""
    enclose(changed)
    for row in bodies:
        thing, apart = things[row], 0.0
        for axis in range(3):
            apart = max(apart, thing.low[axis] - changed.high[axis], changed.low[axis] - thing.high[axis])
        if apart < 4 * _NEAR or (thing.joint != FREE and things[thing.parent].slot == changed.slot):
            thing.calm = 0.0
