"""Tells MuJoCo's solver what each constraint should do.

Its own contacts are springs, which neither rebound by a given share nor know of surfaces that others move.
Here each is given the reference acceleration that brings it to the right speed within one substep.
"""

import math
from typing import Any

import mujoco
import numpy as np
from mujoco.introspect.structs import STRUCTS

from cyclorama_core.pose.algebra import add, cross, dot, subtract
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.rigid.things import (
    BALL,
    BLOW,
    DEEP,
    DRIVEN,
    GAP,
    RECORDS,
    Floats,
    Table,
    along,
    report,
    vec,
    velocity_at,
)
from cyclorama_proto.values import Vec3

CONTACT = np.dtype(
    [
        (field.name, "i4" if str(field.type).startswith("int") else "f8", getattr(field.type, "extents", ()))
        for field in STRUCTS["mjContact"].fields
    ],
    align=True,
)
HARD, _YIELDING = 0.999, 0.8
BUSY = 400
"""With more contacts than this, some exactness gives way to speed. Counts decide it, and never the clock."""
_PARTING, _PARTING_RATE = 0.25, 40.0
"""An overlap is undone at no more than this speed, and by this share a second."""
_ASTRAY = 0.03
_LIMIT = int(mujoco.mjtConstraint.mjCNSTR_LIMIT_JOINT)
_MOTOR = int(mujoco.mjtConstraint.mjCNSTR_FRICTION_DOF)
_SHARED = "thing[::1], scene, touch[::1], contact[::1]"


@inside_kernels
def _least_speed(gap: float, seconds: float) -> float:
    return -gap / seconds if gap > 0 else min(_PARTING, -gap * _PARTING_RATE)


@inside_kernels
def _arriving(thing: Any, point: Vec3) -> Vec3:
    if thing.state == DRIVEN:
        return velocity_at(thing, point)
    return add(vec(thing.incoming), cross(vec(thing.incoming_spin), subtract(point, vec(thing.pose))))


@inside_kernels
def is_yielding(b: Any, touch: Any) -> bool:
    """A foot that treads a ball into the floor must give way, since the floor does not."""
    return bool(b.was_moved and touch.gap < -DEEP)


@inside_kernels
def aim(a: Any, b: Any, touch: Any, apart: float, gained: float, seconds: float) -> None:
    """What is about to strike lands in one substep, and rebounds in the next by the speed that it came at.

    They are parting at the speed `apart`, to which this substep would add `gained` if nothing touched.
    """
    point = vec(touch.point)
    came_at = dot(subtract(_arriving(b, point), _arriving(a, point)), vec(touch.normal))
    touch.closing, touch.target = max(came_at, -apart), _least_speed(touch.gap - GAP, seconds)
    touch.is_blow = (
        touch.closing > BLOW
        and -DEEP - touch.closing * seconds < touch.gap < 4 * GAP + 0.1 * touch.closing * seconds
    )
    if touch.is_blow:  # less what it is pulled back by meanwhile, or it would bounce for ever
        touch.target = max(touch.target, a.bounce * b.bounce * touch.closing + min(0.0, gained) / 2)


@kernel(f"void({_SHARED})", allocates=False, contact=CONTACT, **RECORDS)
def describe(things: Any, scene: Any, touches: Any, contacts: Any) -> None:
    """Fills in contacts that have been zeroed."""
    for index in range(scene.touches):
        touch, contact = touches[index], contacts[index]
        a, b, normal, across = things[touch.a], things[touch.b], vec(touch.normal), vec(touch.across)
        for axis in range(3):
            contact.pos[axis] = touch.point[axis]
            contact.frame[axis], contact.frame[3 + axis] = normal[axis], across[axis]
            contact.frame[6 + axis] = cross(normal, across)[axis]
        contact.geom[0], contact.geom[1] = 0 if b.state == DRIVEN else b.seat, a.seat
        contact.geom1, contact.geom2 = contact.geom[0], contact.geom[1]
        contact.dim, contact.efc_address = 3 if touch.friction > 1e-3 else 1, -1
        for side in range(2):
            contact.flex[side] = contact.elem[side] = contact.vert[side] = -1
            contact.solref[side] = 1.0
            contact.solimp[side] = _YIELDING if is_yielding(b, touch) else HARD
        contact.solimp[2], contact.solimp[3], contact.solimp[4] = 0.001, 0.5, 2.0
        for way in range(5):
            contact.friction[way] = max(touch.friction, 1e-3)


@inside_kernels
def _relative(
    touch: Any, contact: Any, speeds: Floats, changes: Floats, seconds: float
) -> tuple[float, float]:
    """The speeds apart and of slipping that these accelerations lead to."""
    at, carried, normal, across = (
        contact.efc_address,
        vec(touch.carried),
        vec(touch.normal),
        vec(touch.across),
    )
    apart = speeds[at] + changes[at] * seconds - dot(carried, normal)
    if contact.dim == 1:
        return apart, 0.0
    x = speeds[at + 1] + changes[at + 1] * seconds - dot(carried, across)
    y = speeds[at + 2] + changes[at + 2] * seconds - dot(carried, cross(normal, across))
    return apart, math.sqrt(x * x + y * y)


@inside_kernels
def _ask(touch: Any, contact: Any, speeds: Floats, wanted: Floats, seconds: float) -> None:
    """A convex solver parts what slips, at friction times the slip, so that much less is asked for."""
    normal, across, at = vec(touch.normal), vec(touch.across), contact.efc_address
    goal = along(vec(touch.carried), normal, touch.target - touch.friction * touch.slip)
    parts = dot(goal, normal), dot(goal, across), dot(goal, cross(normal, across))
    for way in range(contact.dim):
        wanted[at + way] = (parts[way] - speeds[at + way]) / seconds


@inside_kernels
def _grip(thing: Any, touch: Any) -> float:
    """How much slip friction takes away, for each unit of speed that the touch stops."""
    ratio = 1 + thing.mass * thing.radius**2 / thing.inertia[0] if thing.kind == BALL else 1.0
    return float(touch.friction * ratio)


@kernel(f"void({_SHARED}, f8[::1], f8[::1], f8[::1])", allocates=False, contact=CONTACT, **RECORDS)
def aim_contacts(
    things: Any, scene: Any, touches: Any, contacts: Any, speeds: Floats, unhindered: Floats, wanted: Floats
) -> None:
    seconds = scene.seconds
    for index in range(scene.touches):
        touch, contact = touches[index], contacts[index]
        a, b, at = things[touch.a], things[touch.b], contact.efc_address
        if at < 0:
            touch.closing = 0.0
            continue
        parting = speeds[at] - dot(vec(touch.carried), vec(touch.normal))
        aim(a, b, touch, parting, unhindered[at] * seconds, seconds)
        apart, slip = _relative(touch, contact, speeds, unhindered, seconds)
        touch.slip = max(0.0, slip - _grip(a, touch) * max(0.0, touch.target - apart))
        _ask(touch, contact, speeds, wanted, seconds)


@kernel(f"b1({_SHARED}, f8[::1], f8[::1], f8[::1], f8[::1])", allocates=False, contact=CONTACT, **RECORDS)
def correct_slips(
    things: Any, scene: Any, touches: Any, contacts: Any, speeds: Any, solved: Any, forces: Any, wanted: Any
) -> bool:
    """Returns whether any slip was so far from what was expected that solving again is worth while."""
    is_astray = False
    for index in range(scene.touches):
        touch, contact = touches[index], contacts[index]
        if contact.efc_address < 0 or contact.dim == 1:
            continue
        apart, slip = _relative(touch, contact, speeds, solved, scene.seconds)
        is_pressed, error = forces[contact.efc_address] > 0, slip - touch.slip
        if (is_pressed and touch.friction * abs(error) > _ASTRAY) or apart < touch.target - _ASTRAY:
            is_astray = True
            further = is_pressed * min(1.0, touch.friction * _grip(things[touch.a], touch))
            touch.slip = max(0.0, slip + further * error)
            _ask(touch, contact, speeds, wanted, scene.seconds)
    return is_astray


@kernel("void(i4[::1], i4[::1], f8[::1], f8[::1], f8[::1], f8[::1], f8)", allocates=False)
def aim_joints(
    kinds: Any, ids: Any, gaps: Floats, speeds: Floats, rates: Floats, wanted: Floats, seconds: float
) -> None:
    """A limit stops a joint just there. A motor is dry friction that holds a speed, up to its force."""
    for row in range(len(kinds)):
        if kinds[row] == _LIMIT:
            wanted[row] = (_least_speed(gaps[row], seconds) - speeds[row]) / seconds
        elif kinds[row] == _MOTOR:
            wanted[row] = (rates[ids[row]] - speeds[row]) / seconds


@kernel(f"void({_SHARED}, f8[::1])", allocates=False, contact=CONTACT, **RECORDS)
def take_impulses(things: Any, scene: Any, touches: Any, contacts: Any, forces: Floats) -> None:
    for index in range(scene.touches):
        at = contacts[index].efc_address
        touches[index].impulse = forces[at] * scene.seconds if at >= 0 else 0.0


@kernel("void(thing[::1], scene, touch[::1], i8, impact[::1])", allocates=False, **RECORDS)
def account(things: Any, scene: Any, touches: Any, state: int, impacts: Table) -> None:
    """For the bodies in one state: adds up what each has borne, and reports each pair's blow."""
    total, speed, is_blow, moment = 0.0, 0.0, False, (0.0, 0.0, 0.0)
    for index in range(scene.touches):
        touch = touches[index]
        a, b, impulse = things[touch.a], things[touch.b], touch.impulse
        if a.state != state:
            continue
        a.borne += impulse
        b.borne += impulse * (b.state != DRIVEN)
        if (impulse > 0 or (touch.is_blow and a.absorbed > 0)) and touch.closing > BLOW:
            total, moment = total + impulse + 1e-15, along(moment, vec(touch.point), impulse + 1e-15)
            speed, is_blow = max(speed, touch.closing), is_blow or touch.is_blow != 0
        if index + 1 < scene.touches and (touches[index + 1].a, touches[index + 1].b) == (touch.a, touch.b):
            continue
        if is_blow:  # with the impulse of its landing
            point = along((0.0, 0.0, 0.0), moment, 1 / total)
            report(scene, impacts, touch.a, touch.b, total + a.absorbed, speed, point)
            a.absorbed, a.has_rebounded, b.has_rebounded = 0.0, True, True
        elif total > 0:
            a.absorbed = total
        total, speed, is_blow, moment = 0.0, 0.0, False, (0.0, 0.0, 0.0)
