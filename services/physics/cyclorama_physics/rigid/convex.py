"""How far apart two convex things are, by the method of Gilbert, Johnson and Keerthi."""

import math
from typing import Any

from cyclorama_core.pose.algebra import add, apply, conjugate, cross, dot, length, rotate, scale, subtract
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.rigid.things import (
    BALL,
    BOX,
    CONE,
    CYLINDER,
    ELLIPSOID,
    HALF_SPACE,
    RECORDS,
    along,
    vec,
)
from cyclorama_proto.values import Pose, Vec3

VEC, POSE = "UniTuple(f8, 3)", "UniTuple(f8, 7)"
_APART = f"Tuple((f8, {VEC}, {VEC}))"
_TOUCHING, _PRECISION, _LIFT = 1e-6, 1e-7, 1e-3


@inside_kernels
def unit(v: Vec3) -> Vec3:
    size = length(v)
    return scale(v, 1 / size) if size > 1e-12 else (0.0, 1.0, 0.0)


@kernel(f"{VEC}(thing, {POSE}, {VEC})", allocates=False, **RECORDS)
def farthest(thing: Any, pose: Pose, direction: Vec3) -> Vec3:
    """Its farthest point in a direction. A ball is its centre here, and its radius is added afterwards."""
    if thing.kind == BALL:
        return pose[:3]
    towards, (wide, high, deep) = rotate(conjugate(pose[3:]), direction), vec(thing.half)
    x, y, z = towards[0] * wide, towards[1] * high, towards[2] * deep
    if thing.kind == BOX:
        return apply(pose, (math.copysign(wide, x), math.copysign(high, y), math.copysign(deep, z)))
    if thing.kind == ELLIPSOID:
        x, y, z = unit((x, y, z))
    elif thing.kind == CYLINDER:
        out = max(math.sqrt(x * x + z * z), 1e-15)
        x, y, z = x / out, math.copysign(1.0, y), z / out
    elif thing.kind == CONE:  # whose centre of mass is a quarter of the way up
        out = max(math.sqrt(x * x + z * z), 1e-15)
        x, y, z = (0.0, 1.5, 0.0) if 2 * y > out else (x / out, -0.5, z / out)
    else:
        best, most, corners = 0, -math.inf, thing.corners
        for index in range(thing.count):
            reach = dot((corners[index, 0], corners[index, 1], corners[index, 2]), towards)
            if reach > most:
                best, most = index, reach
        return apply(pose, (corners[best, 0], corners[best, 1], corners[best, 2]))
    return apply(pose, (x * wide, y * high, z * deep))


@kernel(f"UniTuple({VEC}, 2)({VEC}, {VEC}, {VEC})", allocates=False, **RECORDS)
def _nearest(a: Vec3, b: Vec3, c: Vec3) -> tuple[Vec3, Vec3]:
    """The point nearest the origin and its weights, of a triangle's face and the two edges at `a`."""
    ab, ac = subtract(b, a), subtract(c, a)
    face = cross(ab, ac)
    area = dot(face, face)
    if area > 1e-18 * dot(ab, ab) * dot(ac, ac):
        u, v = dot(cross(ac, a), face) / area, dot(cross(a, ab), face) / area
        if u >= 0 and v >= 0 and u + v <= 1:
            return scale(face, dot(a, face) / area), (1 - u - v, u, v)
    u = min(1.0, max(0.0, -dot(a, ab) / max(dot(ab, ab), 1e-30)))
    v = min(1.0, max(0.0, -dot(a, ac) / max(dot(ac, ac), 1e-30)))
    on_b, on_c = along(a, ab, u), along(a, ac, v)
    return (on_b, (1 - u, u, 0.0)) if dot(on_b, on_b) <= dot(on_c, on_c) else (on_c, (1 - v, 0.0, v))


@kernel(f"{_APART}(thing, {POSE}, thing, {POSE}, f8)", allocates=False, **RECORDS)
def _distance(a: Any, pose: Pose, b: Any, other: Pose, size: float) -> tuple[float, Vec3, Vec3]:
    """From `b` to `a` at a share of its size, the direction, and the point on `a`. It is 0 for an overlap."""
    between, point, least = unit(subtract(pose[:3], other[:3])), pose[:3], math.inf
    p = q = r = on_p = on_q = on_r = point
    for turn in range(40):
        on_new = along(pose[:3], subtract(farthest(a, pose, scale(between, -1.0)), pose[:3]), size)
        new = subtract(on_new, farthest(b, other, between))
        if turn == 0:
            p = q = r = new
            on_p = on_q = on_r = on_new
        elif least * least - dot(between, new) < _PRECISION * least:
            break
        sides = dot(new, cross(p, q)), dot(new, cross(q, r)), dot(new, cross(r, p)), -dot(p, cross(q, r))
        if min(sides) > 1e-18 or max(sides) < -1e-18:
            return 0.0, unit(between), point
        before, kept = least, (p, q, on_p, on_q)
        for _ in range(3):
            nearest, weights = _nearest(new, p, q)
            if length(nearest) < least:
                between, least, kept = nearest, length(nearest), (p, q, on_p, on_q)
                point = along(along(scale(on_new, weights[0]), on_p, weights[1]), on_q, weights[2])
            p, q, r, on_p, on_q, on_r = q, r, p, on_q, on_r, on_p
        p, q, on_p, on_q = kept
        r, on_r = new, on_new
        if least < _TOUCHING or not least < before:
            break
    return least if least >= _TOUCHING else 0.0, unit(between), point


@inside_kernels
def _clearance(a: Any, pose: Pose, b: Any, other: Pose, normal: Vec3) -> float:
    return dot(subtract(farthest(a, pose, scale(normal, -1.0)), farthest(b, other, normal)), normal)


@kernel(f"{_APART}(thing, {POSE}, thing, {POSE})", allocates=False, **RECORDS)
def separation(a: Any, pose: Pose, b: Any, other: Pose) -> tuple[float, Vec3, Vec3]:
    """The gap, which is negative for an overlap; the way out for `a`; and its point nearest to `b`."""
    if b.kind == HALF_SPACE:
        normal, point = (0.0, 1.0, 0.0), farthest(a, pose, (0.0, -1.0, 0.0))
        gap = point[1] - other[1]
    else:
        gap, normal, point = _distance(a, pose, b, other, 1.0)
    if gap == 0 and b.kind != HALF_SPACE:
        # Take the best of some likely ways out. Then lift it clear that way, and see what is nearest.
        gap, shrunk = -math.inf, _distance(a, pose, b, other, 0.8)[1]
        corner = vec(b.corners[0])
        face = unit(cross(subtract(vec(b.corners[1]), corner), subtract(vec(b.corners[2]), corner)))
        for index in range(16):
            axis = 1.0 * (index % 3 == 0), 1.0 * (index % 3 == 1), 1.0 * (index % 3 == 2)
            way = rotate(other[3:], axis if index < 12 else face) if index >= 6 else rotate(pose[3:], axis)
            way = scale(way if index < 14 else shrunk, 1.0 - 2 * (index % 2))
            clearance = _clearance(a, pose, b, other, way)
            if clearance > gap:
                gap, normal = clearance, way
        for _ in range(3):
            lift = scale(normal, _LIFT - gap)
            _, way, point = _distance(a, add(pose[:3], lift) + pose[3:], b, other, 1.0)
            point, clearance = subtract(point, lift), _clearance(a, pose, b, other, way)
            if clearance < gap + _TOUCHING:
                break
            gap, normal = clearance, way
    return gap - a.radius - b.radius, normal, along(point, normal, -a.radius)
