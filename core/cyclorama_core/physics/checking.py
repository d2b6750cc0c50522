"""Whether something can be a rigid body."""

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.physics.forms import Form
from cyclorama_proto.errors import Refusal
from cyclorama_proto.rigid import Rigid

SMALLEST, LARGEST, THINNEST = 0.002, 100.0, 0.0005
LIGHTEST, HEAVIEST = 1e-5, 1e6
FLAT_AXES, SHEET = {"plane": 1, "panel": 2}, 0.004
"""A plane or a panel is a box this thick."""
_FARTHEST, _MOST_FRICTION, _ENOUGH = 1000.0, 5.0, 2000


def check_rigid(form: Form, rigid: Rigid) -> None:
    """Raises `Refusal`, with the reason."""
    if not len(form.triangles):
        raise Refusal("a rigid body needs triangles, and its model has none")
    if not np.isfinite([form.triangles.min(), form.triangles.max(), *form.size]).all():
        raise Refusal("its model has corners that are not finite numbers")
    if rigid.fixed:
        if rigid.joint or rigid.follows:
            raise Refusal("a fixed body goes where it is put, so it has no `joint` and `follows` nothing")
        return
    if rigid.mass is not None and not LIGHTEST <= rigid.mass <= HEAVIEST:
        raise Refusal(f"a rigid body's mass is from {LIGHTEST:g} to {HEAVIEST:g} kg, not {rigid.mass:g}")
    if rigid.friction > _MOST_FRICTION:
        raise Refusal(f"a rigid body's friction is at most {_MOST_FRICTION:g}, not {rigid.friction:g}")
    if rigid.follows and not rigid.joint:
        raise Refusal("a body `follows` by the motors of its joints, so give it a `joint`")
    if max(map(abs, rigid.tip + (rigid.joint.at if rigid.joint else ()))) > _FARTHEST:
        raise Refusal(f"a joint's `at` and a `tip` lie within {_FARTHEST:g} m of the body")
    if form.shape:
        sizes = np.array([size for axis, size in enumerate(form.size) if axis != FLAT_AXES.get(form.shape)])
    else:  # a sample of a large model settles most cases
        sizes = _extents(form.triangles[:: 1 + len(form.triangles) // _ENOUGH], form)
        if sizes.min() < SMALLEST:
            sizes = _extents(form.triangles, form)
    if not SMALLEST <= sizes.max() <= LARGEST:
        raise Refusal(
            f"a rigid body that moves is from {SMALLEST:g} to {LARGEST:g} m long, not {sizes.max():.3g}; "
            'change its size, or make it "fixed"'
        )
    if sizes.min() < THINNEST:
        raise Refusal(
            f"it is flat: a rigid body that moves is at least {THINNEST:g} m thick, not {sizes.min():.2g}; "
            'thicken it, or make it "fixed"'
        )


def _extents(triangles: NDArray[np.float32], form: Form) -> NDArray[np.float64]:
    """Along the axes that it spreads most and least in."""
    points = triangles.reshape(-1, 3) * np.array(form.size)
    return np.asarray(np.ptp(np.linalg.eigh(np.cov(points.T))[1].T @ points.T, axis=1))
