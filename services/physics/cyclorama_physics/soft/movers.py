"""Colliders, as the substeps see them."""

import numpy as np

from cyclorama_core.pose import algebra
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.soft.quads import Quad, absolute, dot, greater, largest, lesser, part, point
from cyclorama_physics.soft.records import (
    MOVER,
    TRIANGLE,
    Record,
    box_in,
    collider_at,
    mover_at,
    mover_in,
    space_at,
    table,
)
from cyclorama_physics.soft.trees import empty_tree, near_together, refit
from cyclorama_physics.solver import COLLIDER, MESH, SPHERE, Colliders, Meshes
from cyclorama_proto.values import Vec3

GENTLE = 0.25
"""Metres a second, at which an overlap is undone."""
_TELEPORT = 100.0
_ROUNDING = 0.01


class Movers:
    """One for each collider, with a tree for each mesh."""

    def __init__(self) -> None:
        self.rows = table(MOVER, 0)
        self.colliders: Colliders = np.zeros(0, COLLIDER)
        self.meshes: Meshes = {}
        self._ids = np.zeros(0, np.int64)

    def follow(self, colliders: Colliders, meshes: Meshes) -> None:
        if colliders.dtype != COLLIDER or not colliders.flags.c_contiguous:
            raise ValueError("colliders must be one contiguous array of COLLIDER")
        rows = table(MOVER, len(colliders))
        rows["collider"] = colliders.ctypes.data + COLLIDER.itemsize * np.arange(len(rows))
        _, old, new = np.intersect1d(self._ids, colliders["id"], return_indices=True)
        rows["lag"][new], rows["owner"][new] = self.rows["lag"][old], self.rows["owner"][old]
        for at in np.flatnonzero(colliders["kind"] == MESH):
            if (shell := meshes.get(int(colliders["mesh"][at]))) and len(shell.triangles):
                triangles, nodes, leaves = shell.tree(soft_tree)
                rows[["triangles", "tree", "leaves"]][at] = triangles.ctypes.data, nodes.ctypes.data, leaves
        self.rows, self.colliders, self.meshes = rows, colliders, meshes
        self._ids = colliders["id"].copy()


def soft_tree(given: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    triangles, (nodes, leaves) = table(TRIANGLE, len(given)), empty_tree(len(given))
    corners = triangles.view(np.float32).reshape(-1, 3, 4)
    corners[:, :, :3] = given[near_together(given[:, 0] + given[:, 1] + given[:, 2])]
    a, b, c = corners.swapaxes(0, 1)
    boxes = nodes[leaves : leaves + len(given)]
    boxes["low"], boxes["high"] = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    refit(nodes.ctypes.data, leaves, len(given))
    return triangles, nodes, leaves


@inside_kernels
def as_quad(vector: Vec3) -> Quad:
    return point(vector[0], vector[1], vector[2])


@inside_kernels
def as_vector(quad: Quad) -> Vec3:
    return part(quad, 0), part(quad, 1), part(quad, 2)


@inside_kernels
def axes_of(rotation: tuple[float, float, float, float]) -> tuple[Quad, Quad, Quad]:
    x, y, z, w = rotation
    return (
        point(0.5 - y * y - z * z, x * y + z * w, x * z - y * w) * 2.0,
        point(x * y - z * w, 0.5 - x * x - z * z, y * z + x * w) * 2.0,
        point(x * z + y * w, y * z - x * w, 0.5 - x * x - y * y) * 2.0,
    )


@inside_kernels
def inward(mover: Record, vector: Quad) -> Quad:
    """To its own axes."""
    return point(dot(mover.x, vector), dot(mover.y, vector), dot(mover.z, vector))


@inside_kernels
def outward(mover: Record, vector: Quad) -> Quad:
    return mover.x * part(vector, 0) + mover.y * part(vector, 1) + mover.z * part(vector, 2)


@kernel("void(int64)", allocates=False)
def bound_movers(address: int) -> None:
    """Find the box that each sweeps in this step."""
    space = space_at(address)
    for number in range(space.mover_count):
        mover = mover_in(space.movers, number)
        collider = collider_at(mover.collider)
        before, after = collider.before, collider.after
        middle, half = point(0, 0, 0), as_quad(collider.half)
        if mover.tree:
            root = box_in(mover.tree, 0)
            middle, half = (root.high + root.low) * 0.5, (root.high - root.low) * 0.5
        mover.x, mover.y, mover.z = axes_of(after[3:])
        extent = absolute(mover.x) * part(half, 0) + absolute(mover.y) * part(half, 1)
        extent += absolute(mover.z) * part(half, 2)
        shift = as_quad(algebra.subtract(after[:3], before[:3]))
        turn = algebra.multiply(after[3:], algebra.conjugate(before[3:]))
        swing = 2 * algebra.length(turn[:3]) * 1.74 * largest(absolute(middle) + half)
        mover.travel = largest(absolute(shift)) + swing
        mover.is_moving = mover.travel > 1e-7 and largest(absolute(shift)) < _TELEPORT * space.seconds
        centre, extent = as_quad(after[:3]) + outward(mover, middle), extent + swing + absolute(mover.lag)
        mover.low, mover.high = centre - greater(shift, 0.0) - extent, centre - lesser(shift, 0.0) + extent
        is_known = np.isfinite(dot(centre + shift + extent, half) + swing)
        if not is_known or (collider.kind == MESH and not mover.tree):
            mover.low, mover.high = point(1e30, 1e30, 1e30), point(-1e30, -1e30, -1e30)
        if not mover.owner:
            mover.lag = point(0, 0, 0)
        mover.owner = 0
        collider.impulse = collider.twist = 0.0, 0.0, 0.0


@kernel("void(int64, float64, float64, float64, float64)", allocates=False)
def start_mover(address: int, seconds: float, x: float, y: float, z: float) -> None:
    """Set it at the start of the step, relative to an origin."""
    mover = mover_at(address)
    collider = collider_at(mover.collider)
    after, half = collider.after, as_quad(collider.half)
    before = collider.before if mover.is_moving else after
    mover.kind, mover.inverse_mass = collider.kind, collider.inverse_mass
    mover.x, mover.y, mover.z = axes_of(before[3:])
    mover.position = as_quad(algebra.subtract(before[:3], (x, y, z))) + mover.lag
    # Its own solver has moved it a whole step before it hears of any impulse. The two draw together slowly.
    mover.gained = lesser(greater(mover.lag * (-0.3 / seconds), -GENTLE), GENTLE)
    mover.velocity = as_quad(algebra.subtract(after[:3], before[:3])) / seconds + mover.gained
    mover.spin = (
        as_quad(algebra.to_turn(algebra.multiply(after[3:], algebra.conjugate(before[3:])))) / seconds
    )
    squares = half * half
    inertia = (point(1, 1, 1) * dot(half, half) - squares) * (0.2 if mover.kind == SPHERE else 0.3)
    mover.inverse_inertia = point(1, 1, 1) * mover.inverse_mass / greater(inertia, 1e-9)
    mover.rounding = 0.0 if mover.tree else min(_ROUNDING, -largest(half * -1.0))
    mover.core = greater(half - mover.rounding, 0.0)
    if mover.kind == SPHERE:
        mover.rounding, mover.core = largest(half), point(0, 0, 0)


@kernel("void(int64, float64, float64)", allocates=False)
def advance_movers(address: int, substep: float, share: float) -> None:
    """A chain of them, to this share of the step."""
    while address:
        mover = mover_at(address)
        mover.position += mover.velocity * substep
        mover.lag += mover.gained * substep
        if mover.is_moving:
            collider = collider_at(mover.collider)
            mover.x, mover.y, mover.z = axes_of(algebra.blend(collider.before, collider.after, share)[3:])
        address = mover.next
