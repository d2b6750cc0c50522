"""Finds where things may meet during a substep. Looking that far ahead is what keeps them from tunnelling."""

import math
from typing import Any

from cyclorama_core.pose.algebra import apply, conjugate, dot, invert, length, read_vector, rotate, subtract
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_core.rays.trees import arrays_of
from cyclorama_physics.rigid.convex import VEC, separation
from cyclorama_physics.rigid.patches import find_patch, tangent_to
from cyclorama_physics.rigid.things import (
    BALL,
    CORE,
    DEEP,
    DRIVEN,
    FACET,
    FREE,
    GAP,
    HALF_SPACE,
    MESH,
    RECORDS,
    Floats,
    Rows,
    along,
    pose_in,
    put,
    put_pose,
    vec,
    velocity_at,
)
from cyclorama_proto.values import ORIGIN, Vec3

MOST_FACETS = 4096
"""Of one mesh, near one body."""
_GRAZE, _MOST_ON_MESH, _MOST_NODES = 0.001, 24, 128


@kernel(f"i8(thing, {VEC}, f8, i8[::1])", **RECORDS)
def facets_near(mesh: Any, point: Vec3, reach: float, found: Rows) -> int:
    """Lists the triangles whose leaves are within reach. The end of `found` serves as the stack."""
    boxes, links, _ = arrays_of(mesh.tree)
    centre, count, top = apply(invert(pose_in(mesh.pose)), point), 0, len(found) - 1
    found[top] = 0
    while top < len(found):
        node, top, apart = found[top], top + 1, 0.0
        for axis in range(3):
            apart += max(boxes[node, axis] - centre[axis], centre[axis] - boxes[node, 3 + axis], 0.0) ** 2
        if apart > reach * reach:
            continue
        if links[node, 1] == 0:
            top -= 2
            found[top], found[top + 1] = links[node, 0], links[node, 0] + 1
        for index in range(links[node, 0], links[node, 0] + links[node, 1]):
            if count < len(found) - _MOST_NODES:
                found[count] = index
                count += 1
    return count


@kernel("void(thing, i8, thing)", **RECORDS)
def take_facet(mesh: Any, index: int, facet: Any) -> None:
    triangles = arrays_of(mesh.tree)[2]
    put_pose(facet.pose, pose_in(mesh.pose))
    for corner in range(3):
        put(facet.corners[corner], read_vector(triangles, index, 3 * corner))


@inside_kernels
def _is_beside(body: Any, facet: Any, reach: float) -> bool:
    """A quick test of the triangle against the box around the body."""
    pose = pose_in(facet.pose)
    p, q, r = (
        apply(pose, vec(facet.corners[0])),
        apply(pose, vec(facet.corners[1])),
        apply(pose, vec(facet.corners[2])),
    )
    apart = 0.0
    for axis in range(3):
        apart = max(apart, min(p[axis], q[axis], r[axis]) - body.high[axis])
        apart = max(apart, body.low[axis] - max(p[axis], q[axis], r[axis]))
    return apart > reach


@kernel("i8(thing, thing, thing, f8, f8[:, :, ::1], f8[::1])", allocates=False, **RECORDS)
def _meet(a: Any, b: Any, piece: Any, seconds: float, room: Floats, way_out: Floats) -> int:
    """The patch between `a` and a convex piece of `b`."""
    pose, other = pose_in(a.pose), pose_in(piece.pose)
    gap, normal, point = separation(a, pose, piece, other)
    if gap > a.travel + b.travel:
        return 0
    velocity = subtract(vec(a.velocity), velocity_at(b, point))
    closing, graze = -dot(velocity, normal), min(_GRAZE, 0.4 * min(vec(a.half)))
    if b.kind != HALF_SPACE and closing * seconds > max(gap - GAP, 0.0) + 1e-5 and gap > -graze:
        # It may only pass an edge, such as a seam in a floor. See what it would really strike.
        when, later, found = 0.0, gap, point
        for _ in range(3):
            when += (later + graze) / closing
            later, normal, found = separation(a, along(pose[:3], velocity, when) + pose[3:], piece, other)
            closing = -dot(velocity, normal)
            if closing < 0.02 * length(velocity):
                return 0
            if later < -graze / 2:
                break
        gap, point = max(min(gap, 0.0), later + closing * when), along(found, velocity, -when)
    put(way_out, normal)
    return find_patch(a, piece, gap, normal, point, room)


@inside_kernels
def _likeness(body: Any, touch: Any, point: Vec3, normal: Vec3) -> float:
    """Under 1 for two touches that do the same work."""
    x, y, z = rotate(conjugate(pose_in(body.pose)[3:]), subtract(point, vec(touch.point)))
    apart = length((x / body.half[0], y / body.half[1], z / body.half[2])) / 0.3
    return max(apart, length(subtract(normal, vec(touch.normal))) / (0.02 if body.kind == BALL else 0.2))


@inside_kernels
def _need(body: Any, point: Vec3, gap: float) -> float:
    """The deepest touch is needed most, and of equals the outermost."""
    return 1e-3 * length(subtract(point, vec(body.pose))) - gap


@inside_kernels
def _is_mounted(things: Any, body: Any, on: Any) -> bool:
    """Whether a joint holds it to the still scenery. A door must not jam in its frame."""
    group = things[body.group]
    is_anchored = group.joint != FREE and things[things[group.parent].group].state == DRIVEN
    return bool(is_anchored and on.state == DRIVEN and not on.was_moved)


@inside_kernels
def _take_core(body: Any, core: Any) -> None:
    """A ball within a fast body. Stopping a corner alone would let the rest swing on through a thin wall."""
    core.radius, core.travel = 0.5 * min(vec(body.half)), body.travel
    put(core.half, (core.radius, core.radius, core.radius))
    put_pose(core.pose, pose_in(body.pose))
    put(core.velocity, vec(body.velocity))


@kernel(f"void(thing[::1], scene, i8[::1], touch[::1], i8, {VEC}, f8, {VEC})", allocates=False, **RECORDS)
def _keep(
    things: Any, scene: Any, pair: Rows, touches: Any, first: int, point: Vec3, gap: float, normal: Vec3
) -> None:
    """On a mesh, a touch may take the place of one like it among those from `first` on."""
    a, b, place = things[pair[0]], things[pair[1]], scene.touches
    is_mounted, least = _is_mounted(things, a, b), math.inf if place - first >= _MOST_ON_MESH else 1.0
    reach = a.travel + b.travel
    if b.state != DRIVEN and reach < 2 * min(min(vec(a.half)), min(vec(b.half))):
        # Neither can pass the other, and touches that do nothing would make one slow island of them all.
        closing = dot(subtract(velocity_at(b, point), velocity_at(a, point)), normal)
        reach = _GRAZE + 1.5 * max(0.0, closing) * scene.seconds
    if gap > reach or (is_mounted and gap < -DEEP) or place == len(touches):
        return
    for earlier in range(first, scene.touches if b.kind == MESH else first):
        likeness = _likeness(a, touches[earlier], point, normal)
        if likeness < least:
            place, least = earlier, likeness
    touch = touches[place]
    if place == scene.touches:
        scene.touches += 1
    elif _need(a, point, gap) <= _need(a, vec(touch.point), touch.gap):
        return
    touch.a, touch.b, touch.gap = pair[0], pair[1], max(gap, GAP) if is_mounted else gap
    touch.friction = 0.0 if is_mounted else min(a.friction, b.friction)
    put(touch.point, point)
    put(touch.normal, normal)
    put(touch.across, tangent_to(normal))
    put(touch.carried, velocity_at(b, point) if b.state == DRIVEN else ORIGIN)


@kernel(
    "void(thing[::1], scene, i8[::1], i8[:, ::1], i8, touch[::1], f8[:, :, ::1], i8[::1])",
    allocates=False,
    **RECORDS,
)
def find_touches(
    things: Any, scene: Any, bodies: Rows, pairs: Rows, state: int, touches: Any, room: Floats, facets: Rows
) -> None:
    """For the bodies in one state. A pair's touches lie together."""
    scene.touches, way_out = 0, room[2, -1]
    for row in bodies:
        a = things[row]
        index = a.first_pair if a.state == state else -1
        while index >= 0:
            pair, index = pairs[index], pairs[index, 2]
            b, reach = things[pair[1]], a.travel + things[pair[1]].travel
            piece = things[FACET] if b.kind == MESH else b
            count = facets_near(b, vec(a.pose), a.bound + reach, facets) if b.kind == MESH else 1
            _take_core(a, things[CORE])
            for part in range(2 if a.kind != BALL and reach > 0.5 * min(vec(a.half)) + DEEP else 1):
                first = scene.touches
                for facet in range(count):
                    if b.kind == MESH:
                        take_facet(b, facets[facet], piece)
                        if _is_beside(a, piece, reach):
                            continue
                    for corner in range(
                        _meet(things[CORE] if part else a, b, piece, scene.seconds, room, way_out)
                    ):
                        point, gap = read_vector(room[0], corner, 0), room[0, corner, 3]
                        _keep(things, scene, pair, touches, first, point, gap, vec(way_out))
