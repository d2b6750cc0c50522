"""Drives the joints above a body so that its tip follows a target, within their forces and speeds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import mujoco
import numpy as np

from cyclorama_core.pose.algebra import apply, compose
from cyclorama_physics.rigid.engine import Engine
from cyclorama_physics.rigid.joints import in_radians, numbers
from cyclorama_physics.rigid.seats import FREEDOMS
from cyclorama_physics.rigid.things import Floats, Table
from cyclorama_proto.rigid import Link
from cyclorama_proto.values import Vec3

_GAIN, _DAMPING, _LONGEST_STRIDE, _FASTEST_TARGET = 15.0, 0.05, 0.25, 20.0
"""The share of the error closed in a second; two lengths as shares of the arm's; and metres a second."""


@dataclass
class Aim:
    tip: Vec3
    target: Vec3 | None = None
    before: Vec3 | None = None


def drive(
    things: Table, engine: Engine, row: int, aim: Aim, links: Mapping[int, Link], seconds: float
) -> None:
    """By damped least squares. The engine has its bodies seated."""
    model, data, thing = engine.model, engine.data, things[row]
    tip = np.array(apply(compose(numbers(thing["pose"]), numbers(thing["origin"])), aim.tip))
    motors = []
    while link := links.get(row):
        each = things[row]
        speed = in_radians(link, link.speed or (1.0 if link.kind == "slide" else 180.0))
        has_ends = link.limits and link.kind != "ball"
        least, most = (
            (in_radians(link, end) for end in link.limits) if link.limits and has_ends else (-1e9, 1e9)
        )
        room = least - each["angle"], most - each["angle"]
        motors += [(each["dof"] + way, link.force, speed, *room) for way in range(FREEDOMS[each["joint"]])]
        row = int(each["parent"])
    if not motors:
        return
    dofs, forces, speeds, below, above = np.array(motors).T
    dofs = dofs.astype(int)
    mujoco.mj_jac(model, data, jacobian := np.zeros((3, model.nv)), None, tip, thing["seat"])
    jacobian, target = jacobian[:, dofs], np.array(aim.target)
    size = max(float(np.linalg.norm(jacobian, axis=0).max()), 1e-3)
    error = target - tip
    error *= min(1.0, _LONGEST_STRIDE * size / max(math.hypot(*error), 1e-12))
    pace = (target - (aim.before or aim.target)) / seconds
    turns = _solve(jacobian, error, size, below, above, math.dist(target, tip))
    # Each slows in time to stop, with half its force. They keep their proportions, so the tip goes straight.
    inertias = data.M[model.M_rowadr[dofs] + model.M_rownnz[dofs] - 1]
    rates = turns * min(_GAIN, float(np.sqrt(forces / inertias / (np.abs(turns) + 1e-12)).min()))
    if 0 < math.hypot(*pace) < _FASTEST_TARGET and math.dist(target, tip) < _LONGEST_STRIDE * size:
        rates += _solve(jacobian, pace * seconds, size, below, above, 0.0) / seconds
    model.dof_frictionloss[dofs] = forces
    engine.rates[dofs] = rates / max(1.0, (np.abs(rates) / speeds).max())


def _solve(jacobian: Floats, shift: Floats, size: float, below: Floats, above: Floats, miss: float) -> Floats:
    """The turns that shift the tip, leaving out joints that would be pressed against a limit."""
    usable = np.ones(len(below))
    for _ in range(3):
        columns = jacobian * usable
        damping = (_DAMPING * size) ** 2 + 0.5 * min(miss, size) ** 2
        turns: Floats = columns.T @ np.linalg.solve(columns @ columns.T + damping * np.eye(3), shift)
        is_blocked = ((turns < 0) & (below > -1e-3)) | ((turns > 0) & (above < 1e-3))
        if not is_blocked.any():
            break
        usable[is_blocked] = 0
    if miss > 1e-3 and np.abs(turns).max() < 1e-6:  # a straight arm has no way nearer until it bends
        turns = np.where(above > -below, 1e-4, -1e-4) * (np.arange(len(turns)) == 0)
    return turns
