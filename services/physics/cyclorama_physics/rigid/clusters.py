"""Moves each small cluster of touching bodies by Gauss-Seidel sweeps, which is far quicker than seating it.

Such sweeps are slow to solve a stack, or a heavy body on a light one. So a cluster is moved here only if
they converge, and is otherwise left as it was, for the engine.
"""

import math
from typing import Any

import numpy as np

from cyclorama_core.pose.algebra import conjugate, cross, dot, length, rotate, scale, subtract
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_core.rays.bvh import shrink, stretch
from cyclorama_physics.rigid.balls import flown
from cyclorama_physics.rigid.pairs import island_of, unite
from cyclorama_physics.rigid.rules import account, aim, is_yielding
from cyclorama_physics.rigid.seats import arrive
from cyclorama_physics.rigid.things import (
    BALL,
    DRIVEN,
    FLOWN,
    LOOSE,
    RECORDS,
    Rows,
    Table,
    along,
    drifted,
    pose_in,
    put,
    vec,
    velocity_at,
)
from cyclorama_proto.values import Vec3

LARGEST = 64
"""A cluster's touches."""
AXIS = np.dtype(
    [
        *(
            (name, "f8", 3)
            for name in ("way", "lever_a", "lever_b", "shift_a", "shift_b", "turn_a", "turn_b")
        ),
        *((name, "f8") for name in ("goal", "lightness", "impulse")),
    ]
)
"""One of a touch's three directions: what an impulse along it does to each body, and the speed it needs."""
_MOST_SWEEPS, _TOLERANCE = 60, 1e-4
"""The second is in metres a second, over all of a cluster's touches."""
_SETTLING, _STALLED = 8, 0.9
"""After so many sweeps, it gives up if one leaves this share of the squared error."""
_MOST_TURN = 0.1
"""Radians in a substep, within which one midpoint step follows a body's precession."""


@inside_kernels
def _precession(thing: Any, spin: Vec3) -> Vec3:
    """By Euler's equations, in its own axes."""
    return shrink(cross(stretch(spin, vec(thing.inertia)), spin), vec(thing.inertia))


@inside_kernels
def _coast(thing: Any, scene: Any) -> bool:
    """Tries the motion that it would have if it touched nothing. False for one that needs the engine."""
    velocity, spin, turn, seconds = (
        vec(thing.velocity),
        vec(thing.spin),
        pose_in(thing.pose)[3:],
        scene.seconds,
    )
    if thing.kind == BALL:
        put(thing.trial, flown(thing, scene, velocity, spin, seconds))
        put(thing.trial_spin, spin)
    else:
        own = rotate(conjugate(turn), spin)
        midway = along(own, _precession(thing, own), seconds / 2)
        put(thing.trial, along(velocity, vec(scene.gravity), seconds))
        put(thing.trial_spin, rotate(turn, along(own, _precession(thing, midway), seconds)))
    is_pushed = length(vec(thing.impulse)) + length(vec(thing.twist)) > 0
    return not is_pushed and (thing.kind == BALL or length(spin) * seconds < _MOST_TURN)


@inside_kernels
def _response(thing: Any, point: Vec3, way: Vec3, lever: Any, shift: Any, turn: Any) -> float:
    """Of one body to a unit impulse. Returns the speed that the point gains."""
    rotation, arm = pose_in(thing.pose)[3:], cross(subtract(point, vec(thing.pose)), way)
    put(lever, arm)
    put(shift, scale(way, 1 / thing.mass))
    put(turn, rotate(rotation, shrink(rotate(conjugate(rotation), arm), vec(thing.inertia))))
    return float(1 / thing.mass + dot(arm, vec(turn)))


@inside_kernels
def _speed(a: Any, b: Any, axis: Any) -> float:
    speed = dot(vec(a.trial), vec(axis.way)) + dot(vec(a.trial_spin), vec(axis.lever_a))
    if b.state != DRIVEN:
        speed += dot(vec(b.trial_spin), vec(axis.lever_b)) - dot(vec(b.trial), vec(axis.way))
    return speed


@inside_kernels
def _give(a: Any, b: Any, axis: Any, total: float) -> float:
    """Brings its impulse to that total. Returns the square of the speed that this made up."""
    more, axis.impulse = total - axis.impulse, total
    put(a.trial, along(vec(a.trial), vec(axis.shift_a), more))
    put(a.trial_spin, along(vec(a.trial_spin), vec(axis.turn_a), more))
    if b.state != DRIVEN:
        put(b.trial, along(vec(b.trial), vec(axis.shift_b), more))
        put(b.trial_spin, along(vec(b.trial_spin), vec(axis.turn_b), more))
    return float((more * axis.lightness) ** 2)


@kernel("void(thing, thing, touch, axis[::1], f8)", allocates=False, axis=AXIS, **RECORDS)
def _prepare(a: Any, b: Any, touch: Any, axes: Any, seconds: float) -> None:
    point, normal, across = vec(touch.point), vec(touch.normal), vec(touch.across)
    for index in range(3):
        axis, way = axes[index], (normal, across, cross(normal, across))[index]
        put(axis.way, way)
        axis.goal, axis.impulse = dot(vec(touch.carried), way), 0.0
        axis.lightness = _response(a, point, way, axis.lever_a, axis.shift_a, axis.turn_a)
        if b.state != DRIVEN:
            axis.lightness += _response(b, point, scale(way, -1.0), axis.lever_b, axis.shift_b, axis.turn_b)
    # With one step for both, friction ends up straight against the slip.
    axes[1].lightness = axes[2].lightness = max(axes[1].lightness, axes[2].lightness)
    apart = dot(subtract(velocity_at(a, point), velocity_at(b, point)), normal)
    aim(a, b, touch, apart, _speed(a, b, axes[0]) - axes[0].goal - apart, seconds)
    axes[0].goal += touch.target


@inside_kernels
def _wanted(a: Any, b: Any, axis: Any) -> float:
    return float(axis.impulse + (axis.goal - _speed(a, b, axis)) / axis.lightness)


@kernel("b1(thing[::1], touch[::1], i8, axis[:, ::1], f8)", allocates=False, axis=AXIS, **RECORDS)
def _solve(things: Any, touches: Any, first: int, axes: Any, seconds: float) -> bool:
    """For a chain of touches. Returns whether it has converged."""
    at, count = first, 0
    while at >= 0:
        touch = touches[at]
        if count == len(axes) or is_yielding(things[touch.b], touch):
            return False
        _prepare(things[touch.a], things[touch.b], touch, axes[count], seconds)
        at, count = touch.next, count + 1
    error = math.inf
    for sweep in range(_MOST_SWEEPS):
        at, before, error = first, error, 0.0
        for index in range(count):
            touch, normal, across, third = touches[at], axes[index, 0], axes[index, 1], axes[index, 2]
            a, b, at = things[touch.a], things[touch.b], touch.next
            touch.impulse = max(0.0, _wanted(a, b, normal))
            if touch.impulse == normal.impulse == 0:
                continue
            error += _give(a, b, normal, touch.impulse)
            x, y, grip = _wanted(a, b, across), _wanted(a, b, third), touch.friction * touch.impulse
            share = grip / math.sqrt(x * x + y * y) if x * x + y * y > grip * grip else 1.0
            error += _give(a, b, across, x * share) + _give(a, b, third, y * share)
        if error < _TOLERANCE**2:
            return True
        if sweep >= _SETTLING and error > _STALLED * before:
            break
    return False


@kernel(
    "void(thing[::1], scene, i8[::1], touch[::1], axis[:, ::1], impact[::1])",
    allocates=False,
    axis=AXIS,
    **RECORDS,
)
def move_clusters(things: Any, scene: Any, bodies: Rows, touches: Any, axes: Any, impacts: Table) -> None:
    """Of the loose bodies. Those that it moves become `FLOWN`, and their touches leave the table."""
    for row in bodies:
        things[row].island, things[row].first_touch = row, -1
    for index in range(scene.touches):
        if things[touches[index].b].state != DRIVEN:
            unite(things, touches[index].a, touches[index].b)
    for index in range(scene.touches - 1, -1, -1):
        cluster = things[island_of(things, touches[index].a)]
        touches[index].next, cluster.first_touch = cluster.first_touch, index
    for row in bodies:
        cluster = things[island_of(things, row)]
        if cluster.first_touch >= 0 and not _coast(things[row], scene):
            cluster.first_touch = -1
    for row in bodies:
        first = things[row].first_touch
        if first >= 0 and _solve(things, touches, first, axes, scene.seconds):
            things[row].state = FLOWN
    for row in bodies:
        things[row].state = things[island_of(things, row)].state
    account(things, scene, touches, FLOWN, impacts)
    for row in bodies:
        thing = things[row]
        if thing.state == FLOWN and things[island_of(things, row)].first_touch >= 0:
            velocity, spin = vec(thing.trial), vec(thing.trial_spin)
            arrive(thing, drifted(pose_in(thing.pose), velocity, spin, scene.seconds), velocity, spin, scene)
    kept = 0
    for index in range(scene.touches):
        if things[touches[index].a].state == LOOSE:
            touches[kept] = touches[index]
            kept += 1
    scene.touches = kept
