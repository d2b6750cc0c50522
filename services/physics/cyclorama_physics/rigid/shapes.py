"""A form as a convex solid, with its mass and inertia."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from cyclorama_core.physics.checking import FLAT_AXES, HEAVIEST, LIGHTEST, SHEET
from cyclorama_core.physics.flight import exposure, gyration
from cyclorama_core.physics.forms import Form
from cyclorama_core.pose.algebra import from_axes, invert
from cyclorama_core.pose.kernels import kernel
from cyclorama_physics.rigid.things import BALL, BOX, CONE, CYLINDER, ELLIPSOID, HULL, MOST_CORNERS, Floats
from cyclorama_physics.solver import Shell
from cyclorama_proto.errors import Refusal
from cyclorama_proto.rigid import Rigid
from cyclorama_proto.values import IDENTITY, UNROTATED, Pose

_WOOD, _CELLS = 600.0, 16
_PRIMITIVES = {  # each one's kind, then its volume and its mean squares along each axis when `half` is 1
    "box": (BOX, 8, (1 / 3, 1 / 3, 1 / 3)),
    "sphere": (ELLIPSOID, 4 * math.pi / 3, (1 / 5, 1 / 5, 1 / 5)),
    "cylinder": (CYLINDER, 2 * math.pi, (1 / 4, 1 / 3, 1 / 4)),
    "cone": (CONE, 2 * math.pi / 3, (3 / 20, 3 / 20, 3 / 20)),
}


class Solid(NamedTuple):
    kind: int
    half: Floats
    volume: float
    squares: Floats
    """The mean square of each coordinate of its matter."""
    frame: Pose
    """Its centre of mass and principal axes, in the entity's."""
    corners: Floats
    shell: Shell | None
    """In the entity's axes, for a shape that no kind of collider has."""


def solid_of(form: Form) -> Solid:
    shape, half = "box" if form.shape in FLAT_AXES else form.shape, np.array(form.size) / 2
    if shape not in _PRIMITIVES:
        return _hull_of(form)
    if form.shape in FLAT_AXES:
        half[FLAT_AXES[form.shape]] = SHEET / 2
    kind, volume, squares = _PRIMITIVES[shape]
    is_oval = np.ptp(half if kind == ELLIPSOID else half[::2]) > 1e-3 * half.max()
    shell = Shell(form.triangles, form.size) if kind == CONE or (kind != BOX and is_oval) else None
    frame = (0.0, -half.item(1) / 2, 0.0, *UNROTATED) if kind == CONE else IDENTITY
    kind = BALL if kind == ELLIPSOID and not is_oval else kind
    return Solid(kind, half, volume * half.prod(), half**2 * squares, frame, np.zeros((0, 3)), shell)


def embody(thing: Any, solid: Solid, rigid: Rigid) -> None:
    mass = rigid.mass or min(max(_WOOD * solid.volume, LIGHTEST), HEAVIEST)
    thing["kind"], thing["half"], thing["count"] = solid.kind, solid.half, len(solid.corners)
    thing["corners"][: len(solid.corners)], thing["origin"] = solid.corners, invert(solid.frame)
    thing["bound"] = np.linalg.norm(solid.half) * (1.5 if solid.kind == CONE else 1)
    thing["mass"], thing["inertia"] = mass, mass * (solid.squares.sum() - solid.squares)
    thing["friction"], thing["bounce"], thing["rolling"] = rigid.friction, rigid.bounce, rigid.rolling
    if solid.kind == BALL:
        thing["radius"] = thing["bound"] = radius = solid.half[0]
        thing["inertia"] = mass * gyration(rigid) * radius**2
        thing["drag"], thing["lift"] = exposure(radius, mass, rigid)


@kernel("void(f4[:, ::1], f8[:, ::1], f8[::1], i8[::1])", allocates=False)
def _outermost(points: Any, to_round: Floats, reaches: Floats, chosen: Any) -> None:
    """The farthest point that lies behind each cell of a cube's faces."""
    for index in range(len(points)):
        x = (points[index, 0] - to_round[0, 0]) * to_round[1, 0]
        y = (points[index, 1] - to_round[0, 1]) * to_round[1, 1]
        z = (points[index, 2] - to_round[0, 2]) * to_round[1, 2]
        reach, face = x * x + y * y + z * z, 0
        if abs(y) > max(abs(x), abs(z)):
            x, y, face = y, x, 2
        elif abs(z) > abs(x):
            x, z, face = z, x, 4
        spread = 0.499 * _CELLS / max(abs(x), 1e-20)
        cell = ((face + (x < 0)) * _CELLS + int(y * spread + _CELLS / 2)) * _CELLS + int(
            z * spread + _CELLS / 2
        )
        if reach > reaches[cell]:
            reaches[cell], chosen[cell] = reach, index


def _candidates(form: Form) -> Floats:
    """The corners that matter most, so that a large model's hull is about as quick as a small one's."""
    points, count = np.require(form.triangles.reshape(-1, 3), np.float32, ["C", "W"]), 6 * _CELLS**2
    if len(points) > count:
        sample = np.ascontiguousarray(points[:: len(points) // count].T, float)
        to_round = np.array([sample.mean(axis=1), 1 / (np.ptp(sample, axis=1) + 1e-9)])
        _outermost(points, to_round, np.zeros(count), chosen := np.zeros(count, np.int64))
        points = points[np.unique(chosen)]
    return np.asarray(points * np.array(form.size))


def _hull_of(form: Form) -> Solid:
    try:  # Qhull adds the farthest point first, so stopping it early leaves a good likeness
        hull = ConvexHull(_candidates(form), qhull_options=f"Qt TA{MOST_CORNERS - 4}")
    except QhullError:
        raise Refusal('its model is too flat to have a hull; thicken it, or make it "fixed"') from None
    corners, triangles = hull.points[hull.vertices], hull.points[hull.simplices]
    wedges = triangles - (inside := corners.mean(axis=0))  # each is a tetrahedron with that point
    volumes, sums = np.abs(np.linalg.det(wedges)) / 6, wedges.sum(axis=1)
    shares = volumes / volumes.sum()
    centre = shares @ sums / 4
    spread = (np.einsum("t,tci,tcj->ij", shares, wedges, wedges) + (sums.T * shares) @ sums) / 20
    squares, axes = np.linalg.eigh(spread - np.outer(centre, centre))
    axes[:, 2] = np.cross(axes[:, 0], axes[:, 1])
    corners = (corners - inside - centre) @ axes
    frame: Any = (*(inside + centre).tolist(), *from_axes(*map(tuple, axes.T.tolist())))
    inward = np.einsum("ti,ti->t", np.cross(wedges[:, 1], wedges[:, 2]), wedges[:, 0]) < 0
    triangles[inward] = triangles[inward, ::-1]
    half = np.abs(corners).max(axis=0)
    return Solid(HULL, half, volumes.sum(), squares, frame, corners, Shell(triangles.astype(np.float32)))
