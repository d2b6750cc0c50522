"""One body's forces, integrated by the symplectic Euler method."""

import math

from cyclorama_core.pose import algebra
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.soft.impulses import note, parting, rebuff
from cyclorama_physics.soft.movers import as_quad, as_vector
from cyclorama_physics.soft.quads import Quad, absolute, dot, greater, largest, part, point, roots, sums
from cyclorama_physics.soft.records import (
    SPARE_SPRINGS,
    Record,
    body_at,
    grip_in,
    mass_at,
    mass_in,
    space_at,
    springs_in,
)
from cyclorama_physics.solver import GROUND

_GUSTS, _SKIN_FRICTION = 0.3, 0.02
_Stretches = tuple[tuple[Quad, Quad, Quad, Quad], Quad]
"""Four springs' spans, and their tensions over their lengths."""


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
def _stretch(masses: int, four: Record, dashpot: float) -> _Stretches:
    """A spring's rate of stretching comes from its last length, which spares loading two velocities."""
    first, second = four.first, four.second
    a = mass_at(masses + second[0]).position - mass_at(masses + first[0]).position
    b = mass_at(masses + second[1]).position - mass_at(masses + first[1]).position
    c = mass_at(masses + second[2]).position - mass_at(masses + first[2]).position
    d = mass_at(masses + second[3]).position - mass_at(masses + first[3]).position
    length = roots(sums(a * a, b * b, c * c, d * d))
    stretch, four.length = length - four.rest + (length - four.length) * dashpot, length
    return (a, b, c, d), stretch * four.stiffness / greater(length, 1e-7)


@kernel("void(int64, float64)", allocates=False)
def pull(address: int, substep: float) -> None:
    """Forces are added two turns after they are begun, so that nothing waits for a root or a division."""
    body = body_at(address)
    masses, springs, dashpot = body.masses, body.springs, body.dashpot / body.substep
    ready, coming = (
        _stretch(masses, springs_in(springs, 0), dashpot),
        _stretch(masses, springs_in(springs, 1), dashpot),
    )
    for number in range(body.spring_count - SPARE_SPRINGS):
        (spans, tensions), four = ready, springs_in(springs, number)
        ready, coming = coming, _stretch(masses, springs_in(springs, number + SPARE_SPRINGS), dashpot)
        first, second = four.first, four.second
        for lane in range(4):
            force = spans[lane] * part(tensions, lane)
            mass_at(masses + first[lane]).force += force
            mass_at(masses + second[lane]).force -= force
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
            lacking = parting(part(mass.position, 1) - level, substep) - part(velocity, 1)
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
