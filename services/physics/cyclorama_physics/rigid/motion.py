"""Keeps the table's poses in step: with the colliders, with hands, and with the joints between bodies."""

import math
from typing import Any

from cyclorama_core.pose.algebra import (
    add,
    apply,
    compose,
    conjugate,
    cross,
    dot,
    from_turn,
    invert,
    length,
    multiply,
    rotate,
    scale,
    subtract,
    to_turn,
    write_pose,
)
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.rigid.convex import POSE
from cyclorama_physics.rigid.pairs import enclose, wake_around
from cyclorama_physics.rigid.things import (
    ASLEEP,
    BALL,
    DRIVEN,
    FASTEST,
    FASTEST_SPIN,
    FIRST_COLLIDER,
    FREE,
    HINGE,
    LOOSE,
    RECORDS,
    SLIDE,
    SWIVEL,
    Floats,
    Rows,
    drifted,
    pose_in,
    put,
    put_pose,
    vec,
    velocity_at,
)
from cyclorama_physics.solver import COLLIDER
from cyclorama_proto.values import ORIGIN, UNROTATED, Pose

_STILL, _FASTEST_HAND, _FARTHEST = 0.004, 40.0, 1e7


@kernel(f"void(thing, {POSE}, f8)", allocates=False, **RECORDS)
def _head_for(thing: Any, goal: Pose, seconds: float) -> None:
    pose = pose_in(thing.pose)
    put(thing.velocity, scale(subtract(goal[:3], pose[:3]), 1 / seconds))
    put(thing.spin, scale(to_turn(multiply(goal[3:], conjugate(pose[3:]))), 1 / seconds))


@inside_kernels
def _measure(thing: Any, parent: Any) -> None:
    """Sets a joint as near as it goes to a pose or a velocity that the body has been given."""
    pose, at, axis = pose_in(thing.pose), vec(thing.at), vec(thing.axis)
    if thing.was_placed:
        bent = compose(invert(compose(pose_in(parent.pose), pose_in(thing.rest))), pose)
        thing.swivel[0], thing.swivel[1], thing.swivel[2], thing.swivel[3] = bent[3:]
        turned = 2 * math.atan2(dot(bent[3:6], axis), bent[6]) - thing.angle
        turned = (turned + math.pi) % math.tau - math.pi
        thing.angle = dot(bent[:3], axis) if thing.joint == SLIDE else thing.angle + turned
    if thing.was_launched:
        back = conjugate(pose[3:])
        spin = rotate(back, subtract(vec(thing.spin), vec(parent.spin)))
        velocity = rotate(back, subtract(vec(thing.velocity), velocity_at(parent, pose[:3])))
        gyration = dot(vec(thing.inertia), (axis[0] ** 2, axis[1] ** 2, axis[2] ** 2)) / thing.mass
        if thing.joint == SLIDE:
            put(thing.rates, (dot(velocity, axis), 0.0, 0.0))
        elif thing.joint == HINGE:  # which keeps the angular momentum about the hinge
            arm = cross(at, axis)
            rate = (dot(velocity, arm) + gyration * dot(spin, axis)) / (dot(arm, arm) + gyration)
            put(thing.rates, (rate, 0.0, 0.0))
        else:
            missing = subtract(velocity, cross(at, spin))
            put(thing.rates, add(spin, scale(cross(missing, at), 1 / (dot(at, at) + gyration))))


@kernel("void(thing, thing)", allocates=False, **RECORDS)
def _follow(thing: Any, parent: Any) -> None:
    """A body's pose and velocity, from its parent's and its joint's."""
    at, axis, turn, spin, sliding = vec(thing.at), vec(thing.axis), UNROTATED, ORIGIN, ORIGIN
    if thing.joint == HINGE:
        turn, spin = from_turn(scale(axis, thing.angle)), scale(axis, thing.rates[0])
    elif thing.joint == SWIVEL:
        turn, spin = vec(thing.swivel) + (thing.swivel[3],), vec(thing.rates)
    shift = subtract(at, rotate(turn, at))
    if thing.joint == SLIDE:
        shift, sliding = scale(axis, thing.angle), scale(axis, thing.rates[0])
    pose = compose(compose(pose_in(parent.pose), pose_in(thing.rest)), shift + turn)
    put_pose(thing.pose, pose)
    put(thing.spin, add(vec(parent.spin), rotate(pose[3:], spin)))
    put(thing.velocity, add(velocity_at(parent, pose[:3]), rotate(pose[3:], add(sliding, cross(at, spin)))))


@inside_kernels
def _forget_approach(thing: Any) -> None:
    put(thing.incoming, vec(thing.velocity))
    put(thing.incoming_spin, vec(thing.spin))


@kernel("void(thing[::1], i8[::1], collider[::1], f8)", allocates=False, collider=COLLIDER, **RECORDS)
def begin_step(things: Any, bodies: Rows, colliders: Any, seconds: float) -> None:
    """`bodies` has parents before their children."""
    for index in range(len(colliders)):
        thing, collider = things[FIRST_COLLIDER + index], colliders[index]
        before, after, was = pose_in(collider.before), pose_in(collider.after), pose_in(thing.pose)
        thing.friction, thing.bounce = collider.friction, collider.bounce
        if not math.isfinite(sum(before) + sum(after)):
            before = after = was
        moved = subtract(apply(was, vec(thing.half)), apply(before, vec(thing.half)))
        if length(moved) + length(subtract(was[:3], before[:3])) > 1e-5:
            wake_around(things, bodies, thing)
            put_pose(thing.pose, before)
            wake_around(things, bodies, thing)
        put_pose(thing.pose, before)
        _head_for(thing, after, seconds)
        thing.was_moved |= before != after
    for row in bodies:
        thing = things[row]
        thing.has_moved = thing.was_placed
        if thing.joint != FREE:
            _measure(thing, things[thing.parent])
            _follow(thing, things[thing.parent])
        thing.was_moved = is_carried = thing.is_held != 0 and not thing.is_linked
        if is_carried:
            if length(subtract(vec(thing.goal), vec(thing.pose))) > _FASTEST_HAND * seconds:
                wake_around(things, bodies, thing)
                put_pose(thing.pose, pose_in(thing.goal))
                wake_around(things, bodies, thing)
            _head_for(thing, pose_in(thing.goal), seconds)
        if is_carried or thing.state == DRIVEN or thing.calm == 0:
            thing.state = DRIVEN if is_carried else LOOSE
        if thing.was_launched or is_carried:
            _forget_approach(thing)
        thing.was_placed = thing.was_launched = False
        put_pose(thing.start, pose_in(thing.pose))


@kernel("void(thing[::1], scene, i8[::1], i8[::1])", allocates=False, **RECORDS)
def end_substep(things: Any, scene: Any, order: Rows, bodies: Rows) -> None:
    for row in order:
        thing = things[row]
        if thing.state == DRIVEN and length(vec(thing.velocity)) + length(vec(thing.spin)) > 0:
            put_pose(
                thing.pose, drifted(pose_in(thing.pose), vec(thing.velocity), vec(thing.spin), scene.seconds)
            )
            enclose(thing)
        if thing.state == DRIVEN:
            _forget_approach(thing)
    for row in bodies:
        thing = things[row]
        if thing.state == ASLEEP:
            continue
        most = FASTEST_SPIN if thing.kind == BALL else FASTEST_SPIN / 10
        if thing.joint != FREE:
            put(thing.rates, scale(vec(thing.rates), most / max(most, length(vec(thing.rates)))))
            _follow(thing, things[thing.parent])
        speed, spin = length(vec(thing.velocity)), length(vec(thing.spin))
        if not (speed + spin < math.inf and length(vec(thing.pose)) < _FARTHEST) or thing.has_failed:
            put_pose(thing.pose, pose_in(thing.start))
            for numbers in (thing.velocity, thing.spin, thing.rates):
                put(numbers, ORIGIN)
            thing.has_failed, thing.was_put_back, thing.has_rebounded, thing.warm[:] = False, True, True, 0.0
        elif speed > FASTEST or spin > most:
            put(thing.velocity, scale(vec(thing.velocity), min(1.0, FASTEST / speed)))
            put(thing.spin, scale(vec(thing.spin), min(1.0, most / spin)))
        if thing.has_rebounded:
            _forget_approach(thing)
            thing.absorbed = 0.0
        is_calm = speed + spin * thing.bound < _STILL and not thing.is_held
        thing.calm = thing.calm + scene.seconds if is_calm else 0.0
        thing.has_rebounded, thing.has_moved = False, True


@kernel(
    "i8(thing[::1], i8[::1], collider[::1], u4[::1], f8[:, ::1])",
    allocates=False,
    collider=COLLIDER,
    **RECORDS,
)
def end_step(things: Any, bodies: Rows, colliders: Any, slots: Any, poses: Floats) -> int:
    """Writes the bodies as colliders, and lists those that moved. Returns how many did."""
    count = 0
    for index in range(len(bodies)):
        thing, collider = things[bodies[index]], colliders[index]
        pose = compose(pose_in(thing.pose), pose_in(thing.origin))
        put_pose(collider.before, compose(pose_in(thing.start), pose_in(thing.origin)))
        put_pose(collider.after, pose)
        put(collider.impulse, ORIGIN)
        put(collider.twist, ORIGIN)
        collider.inverse_mass = (
            0.0 if thing.is_held or things[thing.group].state == DRIVEN else 1 / thing.mass
        )
        if thing.has_moved:
            slots[count] = thing.slot
            write_pose(poses, count, pose)
            count += 1
        thing.is_held = False
    return count
