"""After the substeps: each body's motion as a whole, its damping, its pose and its normals."""

import math

from cyclorama_core.pose import algebra
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.soft.movers import as_quad, as_vector, axes_of
from cyclorama_physics.soft.nearest import mix
from cyclorama_physics.soft.quads import (
    Matrix,
    Quad,
    absolute,
    cross,
    dot,
    greater,
    largest,
    lesser,
    part,
    point,
    sums,
)
from cyclorama_physics.soft.records import (
    CRUMPLED,
    NOT_FINITE,
    Record,
    address_of,
    body_at,
    body_in,
    face_in,
    grip_in,
    mass_at,
    mass_in,
    space_at,
    springs_in,
)
from cyclorama_physics.soft.touches import review_touches

_STILL = 0.01
"""Metres a second, of every mass of a body that is calm."""
_JAMMED = 0.25
"""Seconds for which a body has been inside out, or crumpled with nothing pressing it."""


@inside_kernels
def _measure(body: Record) -> tuple[Quad, Quad, Quad, Matrix, Matrix]:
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
def _is_crumpled(space: Record, body: Record, wobble: Quad) -> bool:
    """Whether its springs are bent far more than its weight and its motion explain: some are jammed."""
    energies = excess = point(0, 0, 0)
    for number in range(body.spring_count):
        four = springs_in(body.springs, number)
        stretch = (four.length - four.rest) * four.stiffness
        energies += stretch * (four.length - four.rest)
        excess += greater(absolute(stretch) - four.rest * four.stiffness * 0.12, 0.0)
    totals = sums(energies, excess, excess, excess)
    # Twice what is stored is its weight times how far its centre has sunk, until it lies on the ground.
    explained = body.mass * (
        math.sqrt(dot(space.gravity, space.gravity)) * body.span / 2 + dot(wobble, wobble)
    )
    return part(totals, 0) > explained and part(totals, 1) > 0  # type: ignore[no-any-return]


@inside_kernels
def _fit_pose(body: Record, turned: Matrix, seconds: float) -> None:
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
        body.velocity, body.spin = review_touches(space, body, centre, velocity, spin, inverse)
        # Only what differs from the motion of the whole is damped, so momentum is kept.
        kept, fastest, wobble = math.exp(-body.damping * space.seconds), point(0, 0, 0), point(0, 0, 0)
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
            wobble = greater(wobble, absolute(mass.velocity - body.velocity))
        body.centre, body.swing = centre, largest(fastest) * space.seconds
        body.calm = body.calm + space.seconds if largest(fastest) < _STILL else 0.0
        if body.grip_count:
            body.pose = body.target
        else:
            _fit_pose(body, turned, space.seconds)
        is_inside_out = survey(address_of(body)) < 0
        is_bent = body.is_closed and (
            is_inside_out or (not body.is_pressed and _is_crumpled(space, body, wobble))
        )
        body.crumpled = body.crumpled + space.seconds if is_bent else 0.0
        if body.crumpled > _JAMMED:
            body.fault, space.fault_count = CRUMPLED, space.fault_count + 1
