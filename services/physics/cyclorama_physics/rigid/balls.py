"""Flies each ball that no other body is near, and gives it its impacts at their exact times."""

from typing import Any

from cyclorama_core.physics.flight import fly, strike
from cyclorama_core.pose.algebra import add, cross, dot, scale, subtract
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.rigid.convex import VEC, separation
from cyclorama_physics.rigid.things import (
    BALL,
    BLOW,
    DEEP,
    FACET,
    FLOWN,
    GAP,
    LOOSE,
    MESH,
    RECORDS,
    Rows,
    Table,
    along,
    drifted,
    pose_in,
    put,
    put_pose,
    report,
    vec,
)
from cyclorama_physics.rigid.touching import facets_near, take_facet
from cyclorama_proto.values import Vec3

inside_kernels(fly)
inside_kernels(strike)
_MOST_IMPACTS = 4


@kernel(f"{VEC}(thing, scene, {VEC}, {VEC}, f8)", allocates=False, **RECORDS)
def flown(ball: Any, scene: Any, velocity: Vec3, spin: Vec3, seconds: float) -> Vec3:
    drag, lift = ball.drag * scene.air, ball.lift * scene.air
    return fly(velocity, spin, ball.radius, drag, lift, vec(scene.gravity), vec(scene.wind), seconds)


@inside_kernels
def _arrival(
    ball: Any, other: Any, piece: Any, position: Vec3, velocity: Vec3, now: float, until: float
) -> tuple[float, Vec3, Vec3]:
    """When it meets a piece, or `until`; the normal there; and the surface's velocity."""
    when, normal, surface = now, velocity, velocity
    for _ in range(12):
        pose = drifted(pose_in(other.pose), vec(other.velocity), vec(other.spin), when)
        centre = along(position, velocity, when - now) + pose_in(ball.pose)[3:]
        gap, normal, point = separation(ball, centre, piece, pose)
        surface = add(vec(other.velocity), cross(vec(other.spin), subtract(point, pose[:3])))
        closing = dot(subtract(surface, velocity), normal)
        if gap < -DEEP and when == now:
            return -1.0, normal, surface
        if closing <= 0 or when + (gap - GAP) / closing >= until:
            return until, normal, surface
        if gap < 1.2 * GAP:
            break
        when += (gap - GAP) / closing
    return when, normal, surface


@inside_kernels
def _fly_ball(things: Any, scene: Any, row: int, pairs: Rows, facets: Rows, impacts: Table) -> bool:
    """Changes nothing and returns False if it is lying on something, wedged or sunk in."""
    ball, now = things[row], 0.0
    pose, velocity, spin = pose_in(ball.pose), vec(ball.velocity), vec(ball.spin)
    for _ in range(_MOST_IMPACTS):
        mean = scale(add(velocity, flown(ball, scene, velocity, spin, scene.seconds - now)), 0.5)
        when, normal, surface, struck, pair = scene.seconds, mean, mean, -1, ball.first_pair
        while pair >= 0:
            other = things[pairs[pair, 1]]
            piece, reach = things[FACET] if other.kind == MESH else other, ball.travel + other.travel
            count = (
                facets_near(other, vec(ball.pose), ball.radius + reach, facets) if other.kind == MESH else 1
            )
            for index in range(count):
                if other.kind == MESH:
                    take_facet(other, facets[index], piece)
                arrival = _arrival(ball, other, piece, pose[:3], mean, now, when)
                if arrival[0] < 0:
                    return False
                if arrival[0] < when:
                    (when, normal, surface), struck = arrival, pairs[pair, 1]
            pair = pairs[pair, 2]
        pose, velocity = drifted(pose, mean, spin, when - now), flown(ball, scene, velocity, spin, when - now)
        if struck < 0:
            put_pose(ball.pose, pose)
            put(ball.velocity, velocity)
            put(ball.spin, spin)
            return True
        speed, now = dot(subtract(surface, velocity), normal), when
        bounce, friction = ball.bounce * things[struck].bounce, min(ball.friction, things[struck].friction)
        if speed * bounce < BLOW:
            return False
        inertia = ball.inertia[0] / (ball.mass * ball.radius**2)
        velocity, spin = strike(velocity, spin, ball.radius, inertia, normal, surface, bounce, friction)
        point = along(pose[:3], normal, -ball.radius)
        report(scene, impacts, row, struck, ball.mass * (1 + bounce) * speed, speed, point)
    return False


@kernel("void(thing[::1], scene, i8[::1], i8[:, ::1], i8[::1], impact[::1])", allocates=False, **RECORDS)
def fly_balls(things: Any, scene: Any, bodies: Rows, pairs: Rows, facets: Rows, impacts: Table) -> None:
    for row in bodies:
        ball, reported = things[row], scene.impacts
        if ball.kind == BALL and ball.state == LOOSE and ball.crowd == 0 and not ball.is_supported:
            if _fly_ball(things, scene, row, pairs, facets, impacts):
                ball.state, ball.has_rebounded = FLOWN, True
            else:
                scene.impacts = reported
