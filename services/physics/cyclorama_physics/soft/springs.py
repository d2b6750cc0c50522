"""One body's forces, integrated by the symplectic Euler method."""

import math

from cyclorama_core.pose import algebra
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.soft.contacts import note, rebuff, shortfall
from cyclorama_physics.soft.movers import as_quad, as_vector
from cyclorama_physics.soft.quads import Quad, absolute, dot, greater, largest, part, point, roots, sums
from cyclorama_physics.soft.records import Record, body_at, grip_in, mass_at, mass_in, space_at, springs_in
from cyclorama_physics.solver import GROUND

_GUSTS, _SKIN_FRICTION = 0.3, 0.02


@kernel("void(int64, int64, float64, float64, float64)", allocates=False)
def begin_step(address: int, body_address: int, x: float, y: float, z: float) -> None:
    """Move to its island's origin, take the air's impulse for the whole step, and set its pins going."""
    space, body = space_at(address), body_at(body_address)
    shift = as_quad(algebra.subtract(body.origin, (x, y, z)))
    body.origin, body.centre = (x, y, z), body.centre + shift
    masses, gravity, wind, thrust = (
        body.masses,
        space.gravity,
        space.wind,
        0.5 * space.air * body.drag * space.seconds,
    )
    gust = 0.0 if body.is_closed else _GUSTS * math.sqrt(dot(wind, wind))
    # Eddies travel down the wind, and a flag ripples under them.
    wave = (wind * (_GUSTS / gust) + point(0, 0.3, 0)) * (9 / body.span) if gust else wind
    phase = space.time * dot(wave, wind) * 0.6
    for number in range(body.mass_count):
        mass = mass_in(masses, number)
        mass.position, mass.force = mass.position + shift, gravity * mass.mass
        flow, normal = wind - mass.velocity, mass.normal
        share = thrust * mass.area * mass.inverse_mass * math.sqrt(dot(flow, flow))
        across = dot(flow, normal) + (gust * math.sin(dot(wave, mass.position) - phase) if gust else 0.0)
        along = _SKIN_FRICTION if body.is_skinned else 1.0
        mass.velocity += normal * (across * (1 - along) * share / (1 + share))
        mass.velocity += flow * (along * share / (1 + share))
    target = algebra.subtract(body.target[:3], body.origin) + body.target[3:]
    for number in range(body.grip_count):
        grip = grip_in(body.grips, number)
        mass = mass_in(masses, grip.mass)
        mass.velocity = (
            as_quad(algebra.apply(target, as_vector(grip.anchor))) - mass.position
        ) / space.seconds


@inside_kernels
def _draw_together(first: Record, second: Record, force: Quad) -> None:
    first.force += force
    second.force -= force


@kernel("void(int64, float64)", allocates=False)
def pull(address: int, substep: float) -> None:
    """A spring's rate of stretching comes from its last length, which spares loading two velocities."""
    body = body_at(address)
    masses, springs, dashpot = body.masses, body.springs, body.dashpot / body.substep
    for number in range(body.spring_count):
        four = springs_in(springs, number)
        (i, j, k, m), (n, o, p, q) = four.first, four.second
        a, b, c, d = mass_at(masses + i), mass_at(masses + j), mass_at(masses + k), mass_at(masses + m)
        e, f, g, h = mass_at(masses + n), mass_at(masses + o), mass_at(masses + p), mass_at(masses + q)
        ae, bf, cg, dh = (
            e.position - a.position,
            f.position - b.position,
            g.position - c.position,
            h.position - d.position,
        )
        length = roots(sums(ae * ae, bf * bf, cg * cg, dh * dh))
        tension = (
            (length - four.rest + (length - four.length) * dashpot) * four.stiffness / greater(length, 1e-7)
        )
        four.length = length
        _draw_together(a, e, ae * part(tension, 0))
        _draw_together(b, f, bf * part(tension, 1))
        _draw_together(c, g, cg * part(tension, 2))
        _draw_together(d, h, dh * part(tension, 3))
    for number in range(body.mass_count):
        mass = mass_in(masses, number)
        mass.velocity += mass.force * mass.inverse_mass * substep
    body.substep = substep


@kernel("void(int64, int64, float64, float64)", allocates=False)
def move(address: int, body_address: int, substep: float, left: float) -> None:
    """The ground has the last word, so that nothing is pressed through it."""
    space, body = space_at(address), body_at(body_address)
    masses, gravity, level = body.masses, space.gravity, space.ground - body.origin[1] + body.thickness
    impulse = place = astray = point(0, 0, 0)
    up, friction = point(0, 1, 0), min(body.friction, space.friction)
    for number in range(body.mass_count):
        mass = mass_in(masses, number)
        velocity = mass.velocity
        position = mass.position + velocity * substep
        if part(position, 1) < level and mass.inverse_mass:
            lacking = shortfall(part(mass.position, 1) - level, velocity, up, substep)
            if lacking > 0:
                change = rebuff(lacking, velocity, up, friction)
                impulse, place = impulse + change * mass.mass, place + mass.position * (lacking * mass.mass)
                velocity = mass.velocity = velocity + change
                position = mass.position + velocity * substep
        mass.position, mass.force = position, gravity * mass.mass
        astray = greater(astray, absolute(position + mass.pace * left - mass.aim))
    body.has_strayed = largest(astray) > body.slack
    if part(impulse, 1) > 0:
        note(body, GROUND, 0, space.bounce, impulse, place / part(impulse, 1), point(0, 0, 0))
