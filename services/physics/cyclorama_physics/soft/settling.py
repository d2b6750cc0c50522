"""After the substeps: each body's motion as a whole, its blows, its damping, its pose and its normals."""

import math

from cyclorama_core.pose import algebra
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.soft.movers import GENTLE, as_quad, as_vector, axes_of
from cyclorama_physics.soft.nearest import mix
from cyclorama_physics.soft.quads import Quad, absolute, cross, dot, greater, largest, lesser, part, point
from cyclorama_physics.soft.records import (
    INSIDE_OUT,
    MOST_TOUCHES,
    NOT_FINITE,
    Record,
    address_of,
    body_at,
    body_in,
    event_in,
    face_in,
    grip_in,
    mass_at,
    mass_in,
    space_at,
    touch_in,
)
from cyclorama_physics.solver import GROUND

_STILL, _KNOCK = 0.01, 0.3
"""Metres a second: of every mass of a body that is calm, and of the least blow."""
_BLOW, _PARTED = 0.045, 0.2
"""Seconds: over which a blow's impulse is summed, and after which a touch is forgotten."""
_ROLLING = 0.06
"""Resistance to rolling, without which a ball would never sleep."""
_Matrix = tuple[Quad, Quad, Quad]


@inside_kernels
def _measure(body: Record) -> tuple[Quad, Quad, Quad, _Matrix, _Matrix]:
    """Its centre, velocity and angular momentum, its inverse inertia, and how it has turned from rest."""
    masses, zero = body.masses, point(0, 0, 0)
    centre = velocity = momentum = xs = ys = zs = turned_x = turned_y = turned_z = zero
    for number in range(body.mass_count):
        mass = mass_in(masses, number)
        centre, velocity = (
            centre + (mass.position - body.centre) * mass.mass,
            velocity + mass.velocity * mass.mass,
        )
    centre, velocity = body.centre + centre / body.mass, velocity / body.mass
    for number in range(body.mass_count):
        mass = mass_in(masses, number)
        arm = mass.position - centre
        moment = arm * mass.mass
        momentum += cross(moment, mass.velocity - velocity)
        xs, ys, zs = xs + moment * part(arm, 0), ys + moment * part(arm, 1), zs + moment * part(arm, 2)
        turned_x, turned_y = turned_x + moment * part(mass.rest, 0), turned_y + moment * part(mass.rest, 1)
        turned_z += moment * part(mass.rest, 2)
    trace = part(xs, 0) + part(ys, 1) + part(zs, 2) + 1e-20
    whole = 1.0001  # masses in a straight line have no inertia about it
    x, y, z = (
        point(whole, 0, 0) - xs / trace,
        point(0, whole, 0) - ys / trace,
        point(0, 0, whole) - zs / trace,
    )
    share = 1 / (dot(x, cross(y, z)) * trace)
    inverse = cross(y, z) * share, cross(z, x) * share, cross(x, y) * share
    return centre, velocity, momentum, inverse, (turned_x / trace, turned_y / trace, turned_z / trace)


@inside_kernels
def _follow_blow(space: Record, body: Record, touch: Record, approach: float) -> None:
    """A soft body takes some steps to stop, so a blow is reported when it ends, or has lasted a while."""
    if touch.age >= _BLOW and approach > _KNOCK and touch.weight > 2 * touch.last:
        touch.age = touch.total = touch.speed = 0.0
        touch.where = algebra.add(body.origin, as_vector(touch.point / touch.weight))
    touch.speed = max(touch.speed, approach)
    if touch.age < _BLOW:
        touch.total += math.sqrt(dot(touch.impulse, touch.impulse))
        touch.age += space.seconds if touch.weight else _BLOW
        is_the_others = not touch.collider and GROUND < touch.slot < body.slot  # both bodies feel it
        if touch.age >= _BLOW and not is_the_others:
            event = event_in(space.events, space.event_count)
            event.slot, event.other, event.collider = body.slot, touch.slot, touch.collider
            event.impulse, event.speed, event.point = touch.total, touch.speed, touch.where
            space.event_count += 1


@inside_kernels
def _review(
    space: Record, body: Record, centre: Quad, velocity: Quad, spin: Quad, inverse: _Matrix
) -> tuple[Quad, Quad]:
    """Its velocity and spin, less what its touches gave beyond their bounce."""
    x, y, z = inverse
    for number in range(MOST_TOUCHES):
        touch = touch_in(body.touches, number)
        if touch.slot < 0:
            continue
        given, approach = math.sqrt(dot(touch.impulse, touch.impulse)), 0.0
        if given > 0:
            normal, arm, other = (
                touch.impulse / given,
                touch.point / touch.weight - centre,
                touch.velocity / touch.weight,
            )
            if touch.slot == GROUND:
                normal, given = point(0, 1, 0), part(touch.impulse, 1)
            approach = dot(other - body.velocity - cross(body.spin, arm), normal)
            allowed = max(body.bounce * touch.bounce * max(touch.speed, approach), GENTLE)
            excess = dot(velocity + cross(spin, arm) - other, normal) - allowed
            is_free = body.is_firm and not body.grip_count
            if is_free and dot(spin, spin) > 0:
                slowing = _ROLLING * given / body.mass / body.span
                spin *= max(0.0, 1 - slowing / math.sqrt(dot(spin, spin)))
            if is_free and touch.bounce >= 0 and excess > 0:
                turning = mix(x, y, z, cross(arm, normal))
                back = min(excess / (1 / body.mass + dot(turning, cross(arm, normal))), given)
                velocity, spin = velocity - normal * (back / body.mass), spin - turning * back
                touch.impulse -= normal * back
        _follow_blow(space, body, touch, approach)
        touch.last, touch.idle = touch.weight, 0.0 if touch.weight else touch.idle + space.seconds
        touch.impulse = touch.point = touch.velocity = point(0, 0, 0)
        touch.weight, touch.slot = 0.0, touch.slot if touch.idle < _PARTED else -1
    return velocity, spin


@inside_kernels
def _fit_pose(body: Record, turned: _Matrix, seconds: float) -> None:
    """Turn the last pose until the rest shape lies best on the masses."""
    rotation, turn = body.pose[3:], body.spin * seconds
    for _ in range(24):
        rotation = algebra.normalise(algebra.multiply(algebra.from_turn(as_vector(turn)), rotation))
        x, y, z = axes_of(rotation)
        agreement = abs(dot(x, turned[0])) + abs(dot(y, turned[1])) + abs(dot(z, turned[2]))
        turn = (cross(x, turned[0]) + cross(y, turned[1]) + cross(z, turned[2])) / (agreement + 1e-6)
        if dot(turn, turn) < 1e-9:
            break
    offset = algebra.subtract(as_vector(body.centre), algebra.rotate(rotation, as_vector(body.rest_centre)))
    body.pose = algebra.add(body.origin, offset) + rotation


@kernel("float64(int64)", allocates=False)
def survey(address: int) -> float:
    """Find its bounds and normals. Returns the volume that its skin encloses."""
    body = body_at(address)
    masses, faces, centre, volume = body.masses, body.faces, body.centre, point(0, 0, 0)
    low = high = centre
    for number in range(body.mass_count):
        mass_in(masses, number).normal = point(0, 0, 0)
    for number in range(body.face_count * body.is_skinned):
        i, j, k, _ = face_in(faces, number).corners
        a, b, c = mass_at(masses + i), mass_at(masses + j), mass_at(masses + k)
        normal = cross(b.position - a.position, c.position - a.position)
        a.normal, b.normal, c.normal = a.normal + normal, b.normal + normal, c.normal + normal
        volume += normal * (a.position - centre)
    for number in range(body.mass_count):
        mass = mass_in(masses, number)
        mass.normal = mass.normal / math.sqrt(dot(mass.normal, mass.normal) + 1e-30)
        low, high = lesser(low, mass.position), greater(high, mass.position)
    origin, margin = as_quad(body.origin), body.thickness + body.slack
    body.low, body.high = origin + low - margin, origin + high + margin
    return dot(volume, point(1, 1, 1)) / 6  # type: ignore[no-any-return]


@kernel("void(int64)", allocates=False)
def settle(address: int) -> None:
    space = space_at(address)
    space.event_count = space.fault_count = 0
    for row in range(space.body_count):
        body = body_in(space.bodies, row)
        if not body.has_moved:
            continue
        centre, velocity, momentum, inverse, turned = _measure(body)
        spin = mix(inverse[0], inverse[1], inverse[2], momentum)
        if not dot(centre, centre) + dot(velocity, velocity) + dot(spin, spin) < 1e12:
            body.fault, space.fault_count = NOT_FINITE, space.fault_count + 1
            continue
        body.velocity, body.spin = _review(space, body, centre, velocity, spin, inverse)
        # Only what differs from the motion of the whole is damped, so momentum is kept.
        kept, fastest = math.exp(-body.damping * space.seconds), point(0, 0, 0)
        drift, whirl = body.velocity - velocity * kept, body.spin - spin * kept
        if body.grip_count:  # or from that of what holds it
            drift = whirl = point(0, 0, 0)
            for number in range(body.grip_count):
                drift += mass_in(body.masses, grip_in(body.grips, number).mass).velocity * (1 - kept)
            drift = drift / body.grip_count
        for number in range(body.mass_count):
            mass = mass_in(body.masses, number)
            mass.velocity = mass.velocity * kept + drift + cross(whirl, mass.position - centre)
            fastest = greater(fastest, absolute(mass.velocity))
        body.centre, body.swing = centre, largest(fastest) * space.seconds
        body.calm = body.calm + space.seconds if largest(fastest) < _STILL else 0.0
        if body.grip_count:
            body.pose = body.target
        else:
            _fit_pose(body, turned, space.seconds)
        if survey(address_of(body)) < -0.3 * body.volume and body.is_closed:
            body.fault, space.fault_count = INSIDE_OUT, space.fault_count + 1
