"""Turns a form and its settings into masses and springs, or says why that cannot be done."""

import math
from dataclasses import dataclass

import numpy as np

from cyclorama_core.physics.forms import Form
from cyclorama_core.physics.lattices import nets
from cyclorama_core.physics.lattices.nets import Net
from cyclorama_core.physics.lattices.pins import pinned_by
from cyclorama_proto.errors import Refusal
from cyclorama_proto.soft import Soft

SMALLEST, LARGEST = 0.02, 200.0
LIGHTEST, HEAVIEST = 1e-6, 1e7
SLOWEST_RATE, FASTEST_RATE = 8 * 60, 256 * 60
"""Substeps a second."""
MOST_WORK = 5e6 * 60
"""One body's springs times its substeps a second."""
_RADIANS = 1.5
"""Of the quickest vibration, in a substep. With `_DASHPOT`, integration is stable up to 1.56."""
_DASHPOT = 0.5
_DAMPING = {"solid": 6.0, "cloth": 0.5, "rope": 0.5, "lines": 2.0}


@dataclass(frozen=True)
class Lattice:
    net: Net
    masses: np.ndarray
    areas: np.ndarray
    """What each mass offers to the air."""
    lengths: np.ndarray
    stiffness: float
    """Of a spring whose share is 1."""
    dashpot: float
    """Each spring's damping over its stiffness, in seconds."""
    damping: float
    rate: float
    """The substeps a second that it needs."""
    pins: np.ndarray
    span: float
    spacing: float
    """The longest edge of its skin."""
    thickness: float
    """How far its skin stands off from what it touches."""


def build_lattice(form: Form, soft: Soft) -> Lattice:
    net = _net_of(form, soft)
    span = float(np.ptp(net.places, axis=0).max())
    if not SMALLEST <= round(span, 6) <= LARGEST:
        raise Refusal(f"a soft body is from {SMALLEST} to {LARGEST:g} m across, and this is {span:.3g} m")
    edges = nets.lengths_of(net.places, net.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2))
    if net.radius:
        areas = np.bincount(net.faces[:, :2].ravel(), edges[::3].repeat(2) * net.radius)
    else:
        areas = nets.areas_about(net.places, net.faces)
    mass = _usual_mass(net, float(areas.sum())) if soft.mass is None else soft.mass
    if not LIGHTEST <= mass <= HEAVIEST:
        raise Refusal(f"its mass must be from {LIGHTEST:g} to {HEAVIEST:g} kg, and is {mass:.3g}")
    masses = net.weights * (mass / net.weights.sum())
    # However it is bent, no vibration is quicker than this times the root of the stiffness (Gershgorin).
    quickest = math.sqrt(2 * (nets.pull_on(net.springs, net.shares) / masses).max())
    most_rate = min(FASTEST_RATE, MOST_WORK / len(net.springs))
    stiffness = soft.stiffness or (_usual_rate(net, span) * _RADIANS / quickest) ** 2
    rate = quickest * math.sqrt(stiffness) / _RADIANS
    if rate > most_rate:
        raise Refusal(
            f"a stiffness of {stiffness:g} N/m needs {rate / 60:.0f} substeps in 1/60 s, and it can have "
            f"{most_rate / 60:.0f}; keep under {0.99 * stiffness * (most_rate / rate) ** 2:.3g} N/m, "
            "or give it more mass or a lower resolution"
        )
    damping = _DAMPING[net.kind] if soft.damping is None else soft.damping
    spacing = float(edges.max())
    return Lattice(
        net,
        masses,
        areas / 2 if net.kind == "solid" else areas,  # the wind meets one side
        nets.lengths_of(net.places, net.springs),
        stiffness,
        _DASHPOT * min(damping / 0.5, 1) / (max(rate, SLOWEST_RATE) * _RADIANS),
        damping,
        max(rate, SLOWEST_RATE),
        pinned_by([] if soft.pins is None else soft.pins, net.places, spacing),
        span,
        spacing,
        max(net.radius, min(max(span / 160, 0.002), 0.01)),
    )


def _net_of(form: Form, soft: Soft) -> Net:
    size = np.array(form.size, float)
    flat = {"plane": [1], "panel": [2]}.get(form.shape or "", [])
    if not (np.delete(size, flat) > 0).all():
        raise Refusal(f"it is degenerate: its size is {form.size}")
    if soft.form == "rope":
        if form.shape != "cylinder" or size[1] < 2 * size[0]:
            raise Refusal('a rope is a "cylinder" that is long and thin, with a size such as (0.02, 2, 0.02)')
        return nets.rope(size, soft.resolution or int(np.clip(size[1] / size[0] / 2, 4, 48)))
    if flat:
        return nets.cloth(size, soft.resolution or 32, upright=form.shape == "panel")
    if form.shape == "torus":
        return nets.torus(size, max(soft.resolution or 14, 8))
    if form.shape == "sphere":
        return nets.ball(size, soft.resolution or 20)
    if len(form.triangles):
        return nets.closed_mesh(form.triangles * size)
    if len(form.lines):
        return nets.own_lines(form.lines * size)
    raise Refusal("it has no triangles or lines to make a soft body from")


def _usual_mass(net: Net, area: float) -> float:
    if net.kind == "solid":
        return 20 * nets.volume_of(net.places, net.faces)
    return {"cloth": 0.2 * area, "rope": 1000 * net.radius * area, "lines": 0.1 * len(net.places)}[net.kind]


def _usual_rate(net: Net, span: float) -> float:
    """Substeps a second, with which a body of any size gives way to its own weight by a like share."""
    if net.kind == "cloth":
        rate, most = 80 * math.sqrt(len(net.places) / span), 32
    elif net.kind == "rope":
        rate, most = 70 * len(net.places) / math.sqrt(span), 64
    else:
        rate, most = 16 * 60 * math.sqrt(0.8 / span), 64
    return min(max(rate, SLOWEST_RATE), most * 60, MOST_WORK / len(net.springs) / 2) * 0.999
