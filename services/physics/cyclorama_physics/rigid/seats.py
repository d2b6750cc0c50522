"""Copies bodies into a MuJoCo model for one substep, and out again."""

import math
from typing import Any

from cyclorama_core.pose.algebra import conjugate, length, rotate, scale, subtract
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.rigid.balls import flown
from cyclorama_physics.rigid.things import (
    ASLEEP,
    BALL,
    CONE,
    CYLINDER,
    DRIVEN,
    ELLIPSOID,
    FREE,
    RECORDS,
    SWIVEL,
    WELD,
    Floats,
    Rows,
    along,
    pose_in,
    put,
    put_pose,
    vec,
)
from cyclorama_proto.values import ORIGIN, Pose, Vec3

FREEDOMS = (6, 1, 1, 3, 0)
"""By kind of joint."""
BASE_MASS = 1e9
"""What a fixed entity weighs when something is joined to it."""


@kernel("i8(thing[::1], i8[::1], i8, i8[::1])", allocates=False, **RECORDS)
def gather(things: Any, bodies: Rows, state: int, guests: Rows) -> int:
    """Lists the bodies in a state that lack their own seat. Returns their count, or -1 if none is in it."""
    count, is_empty = 0, True
    for row in bodies:
        if things[row].state == state:
            is_empty = False
            if not things[row].is_linked:
                guests[count] = row
                count += 1
    return -1 if is_empty else count


@kernel(
    "void(thing[::1], i8[::1], i8, f8[::1], f8[:, ::1], f8[::1], f8[::1], f8[:, ::1], f8[::1])",
    allocates=False,
    **RECORDS,
)
def seat_guests(
    things: Any,
    guests: Rows,
    first: int,
    masses: Floats,
    inertias: Floats,
    tree_masses: Floats,
    diagonal: Floats,
    lightness: Floats,
    dof_lightness: Floats,
) -> None:
    """Sets what `mj_setConst` would for a free body, which is too slow to call. Guests sit last."""
    for index in range(len(guests)):
        thing, seat = things[guests[index]], first + index
        thing.seat, thing.dof = seat, len(diagonal) - 6 * (len(masses) - seat)
        turning = (1 / thing.inertia[0] + 1 / thing.inertia[1] + 1 / thing.inertia[2]) / 3
        masses[seat] = tree_masses[seat] = thing.mass
        lightness[seat, 0], lightness[seat, 1] = 1 / thing.mass, turning
        for axis in range(3):
            diagonal[thing.dof + axis], dof_lightness[thing.dof + axis] = thing.mass, 1 / thing.mass
            inertias[seat, axis] = diagonal[thing.dof + 3 + axis] = thing.inertia[axis]
            dof_lightness[thing.dof + 3 + axis] = turning


@inside_kernels
def _put_turn(qpos: Floats, at: int, turn: Any) -> None:
    qpos[at], qpos[at + 1], qpos[at + 2], qpos[at + 3] = turn[3], turn[0], turn[1], turn[2]


@kernel("void(thing[::1], scene, i8[::1], f8[::1], f8[::1], f8[::1], f8[:, ::1])", allocates=False, **RECORDS)
def load(
    things: Any, scene: Any, seated: Rows, qpos: Floats, qvel: Floats, warm: Floats, applied: Floats
) -> None:
    """`seated` is in the order of the model's bodies."""
    at, dof, seconds, gravity = 0, 0, scene.seconds, vec(scene.gravity)
    qvel[:], warm[:], applied[:] = 0.0, 0.0, 0.0
    for index in range(len(seated)):
        thing = things[seated[index]]
        thing.seat, thing.qpos, thing.dof = index + 1, at, dof
        pose, velocity, spin = pose_in(thing.pose), vec(thing.velocity), vec(thing.spin)
        force, torque = vec(thing.impulse), vec(thing.twist)
        if thing.state == DRIVEN:  # it changes speed within the substep, so that what hangs on it swings
            velocity, spin = vec(thing.incoming), vec(thing.incoming_spin)
            force = scale(along(subtract(vec(thing.velocity), velocity), gravity, -seconds), BASE_MASS)
            torque = scale(subtract(vec(thing.spin), spin), BASE_MASS)
        elif thing.kind == BALL:
            by_air = along(
                subtract(flown(thing, scene, velocity, spin, seconds), velocity), gravity, -seconds
            )
            force = along(force, by_air, thing.mass)
        put(applied[index + 1], scale(force, 1 / seconds))
        put(applied[index + 1, 3:], scale(torque, 1 / seconds))
        put(thing.impulse, ORIGIN)
        put(thing.twist, ORIGIN)
        if thing.joint == FREE:
            put(qpos[at:], pose[:3])
            _put_turn(qpos, at + 3, pose[3:])
            put(qvel[dof:], velocity)
            put(qvel[dof + 3 :], rotate(conjugate(pose[3:]), spin))
        elif thing.joint == SWIVEL:
            _put_turn(qpos, at, thing.swivel)
            put(qvel[dof:], vec(thing.rates))
        elif thing.joint != WELD:
            qpos[at], qvel[dof] = thing.angle, thing.rates[0]
        freedoms = FREEDOMS[thing.joint]
        for way in range(freedoms):
            warm[dof + way] = thing.warm[way]
        at, dof = at + freedoms + (freedoms >= 3), dof + freedoms
    qpos[at:] = 0.0  # MuJoCo takes a quaternion of zeros for no turn


@inside_kernels
def _note_approach(thing: Any) -> float:
    """Before it takes its new motion. Returns the impulse that it has borne."""
    put(thing.incoming, vec(thing.velocity))
    put(thing.incoming_spin, vec(thing.spin))
    borne: float = thing.borne
    thing.is_supported, thing.borne = borne > 0, 0.0
    return borne


@inside_kernels
def arrive(thing: Any, pose: Pose, velocity: Vec3, spin: Vec3, scene: Any) -> None:
    """A body without a joint ends its substep, in which it has gone at its new velocity."""
    position, borne = pose[:3], _note_approach(thing)
    if not (thing.is_supported or thing.is_linked):  # Euler's method would have it fall too far
        position = along(position, subtract(velocity, vec(thing.velocity)), -scene.seconds / 2)
    if thing.kind in (BALL, ELLIPSOID, CYLINDER, CONE) and not thing.is_linked:
        braking = thing.rolling * min(thing.half[0], thing.half[2]) * borne / thing.inertia[1]
        spin = scale(spin, max(0.0, 1 - braking / max(length(spin), 1e-12)))
    put_pose(thing.pose, position + pose[3:])
    put(thing.velocity, velocity)
    put(thing.spin, spin)


@kernel("void(thing[::1], scene, i8[::1], f8[::1], f8[::1], f8[::1])", allocates=False, **RECORDS)
def unload(things: Any, scene: Any, seated: Rows, qpos: Floats, qvel: Floats, qacc: Floats) -> None:
    for row in seated:
        thing = things[row]
        if thing.state <= ASLEEP:
            continue
        at, dof, freedoms, total = thing.qpos, thing.dof, FREEDOMS[thing.joint], 0.0
        for way in range(freedoms):
            thing.warm[way], total = qacc[dof + way], total + qvel[dof + way] + qpos[at + way]
        if thing.joint == FREE and math.isfinite(total):
            turn = vec(qpos[at + 4 :]) + (qpos[at + 3],)
            arrive(thing, vec(qpos[at:]) + turn, vec(qvel[dof:]), rotate(turn, vec(qvel[dof + 3 :])), scene)
            continue
        _note_approach(thing)
        if not math.isfinite(total):
            thing.has_failed = 1
        elif thing.joint == SWIVEL:
            put(thing.swivel, vec(qpos[at + 1 :]))
            thing.swivel[3] = qpos[at]
            put(thing.rates, vec(qvel[dof:]))
        elif thing.joint != WELD:
            thing.angle, thing.rates[0] = qpos[at], qvel[dof]
