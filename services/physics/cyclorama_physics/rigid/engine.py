"""A MuJoCo model that bodies sit in for one substep at a time.

It has no shapes, and its free seats take any mass. So adding a body compiles nothing, and those that
sleep or fly alone are not in it at all.
"""

from typing import Any

import mujoco
import numpy as np

from cyclorama_physics.rigid import rules
from cyclorama_physics.rigid.seats import load, seat_guests, unload
from cyclorama_physics.rigid.things import MOST_TOUCHES, Floats, Rows, Table

MARKER = '<geom size="1" contype="0" conaffinity="0"/>'
"""A contact names geoms, so each body has one, with its own number."""
_LARGE_ISLAND = 120
"""Degrees of freedom, beyond which Newton's method is too slow and conjugate gradients serve."""
_NEWTON, _GRADIENTS = mujoco.mjtSolver.mjSOL_NEWTON, mujoco.mjtSolver.mjSOL_CG
_TEMPLATE = f"""<mujoco>
  <compiler angle="radian"/>
  <size memory="{{memory}}M"/>
  <option integrator="{{integrator}}" cone="elliptic" jacobian="sparse" tolerance="1e-6">
    <flag autoreset="disable" sensor="disable"/>
  </option>
  <worldbody>{MARKER}{{bodies}}</worldbody>
  <equality>{{holds}}</equality>
</mujoco>"""

_log = mujoco.MjLogConfig.get()
_log.logto_file = False
_log.set()


def compile_model(guests: int, trees: str = "", holds: str = "") -> Any:
    bodies = trees + f"<body><freejoint/>{MARKER}</body>" * guests
    integrator = "implicit" if trees else "implicitfast"  # which would let a whipping chain gain energy
    return mujoco.MjModel.from_xml_string(
        _TEMPLATE.format(memory=32 + guests // 2, integrator=integrator, bodies=bodies, holds=holds)
    )


class Engine:
    def __init__(self, model: Any, guests: int) -> None:
        self.model, self.data, self._first_guest = model, mujoco.MjData(model), model.nbody - guests
        self._weights = (
            *(model.body_mass, model.body_inertia, model.body_subtreemass),
            *(model.dof_M0, model.body_invweight0, model.dof_invweight0),
        )
        # Contacts lie at the start of the arena. Writing them there spares a call from Python for each.
        self.data.ncon, size = MOST_TOUCHES, rules.CONTACT.itemsize
        self._numbers = np.lib.stride_tricks.as_strided(
            self.data.contact.dist, (MOST_TOUCHES, size // 8), (size, 8)
        )
        self._contacts, self.data.ncon = self._numbers.view(rules.CONTACT)[:, 0], 0
        self._blank = mujoco.MjContact()
        self.rates = np.zeros(model.nv)
        """What the motors drive each degree of freedom at."""

    def seat(self, things: Table, scene: Any, seated: Rows) -> None:
        model, data = self.model, self.data
        model.opt.timestep, model.opt.gravity = scene["seconds"], scene["gravity"]
        seat_guests(things, seated[self._first_guest - 1 :], self._first_guest, *self._weights)
        load(things, scene, seated, data.qpos, data.qvel, data.qacc_warmstart, data.xfrc_applied)
        mujoco.mj_fwdKinematics(model, data)
        mujoco.mj_makeM(model, data)
        mujoco.mj_factorM(model, data)

    def advance(
        self, things: Table, scene: Any, seated: Rows, touches: Table, state: int, impacts: Table
    ) -> None:
        """The rest of `mj_step`, with our contacts in place of its collision detection."""
        model, data, count = self.model, self.data, int(scene["touches"])
        shared = things, scene, touches, self._contacts
        data.ncon = max(0, count - 1)
        if count:
            mujoco.mj_addContact(model, data, self._blank)  # which moves the arena's top past them all
        self._numbers[:count] = 0
        rules.describe(*shared)
        for stage in _BEFORE_SOLVING:
            stage(model, data)
        speeds, wanted = data.efc_vel, data.efc_aref
        if self._first_guest > 1:
            rules.aim_joints(
                data.efc_type, data.efc_id, data.efc_pos, speeds, self.rates, wanted, scene["seconds"]
            )
        if count:
            rules.aim_contacts(*shared, speeds, self._along_constraints(data.qacc_smooth), wanted)
        is_busy = scene["found"] > rules.BUSY
        is_heap = count > _LARGE_ISLAND and data.island_nv.max(initial=0) > _LARGE_ISLAND
        model.opt.solver = _GRADIENTS if is_heap else _NEWTON
        model.opt.iterations = 8 if is_busy and not is_heap else 30
        mujoco.mj_fwdConstraint(model, data)
        for _ in range(0 if not count else 1 if is_busy else 2):
            if not rules.correct_slips(
                *shared, speeds, self._along_constraints(data.qacc), data.efc_force, wanted
            ):
                break
            data.qacc_warmstart = data.qacc
            mujoco.mj_fwdConstraint(model, data)
        rules.take_impulses(*shared, data.efc_force)
        rules.account(things, scene, touches, state, impacts)
        # Where the solver stopped early, its accelerations are nearly right, but its forces are far out.
        mujoco.mj_mulM(model, data, data.qfrc_constraint, data.qacc - data.qacc_smooth)
        mujoco.mj_implicit(model, data)
        unload(things, scene, seated, data.qpos, data.qvel, data.qacc)

    def _along_constraints(self, accelerations: Floats) -> Floats:
        result = np.empty(self.data.nefc)
        mujoco.mj_mulJacVec(self.model, self.data, result, accelerations)
        return result


_BEFORE_SOLVING = (
    mujoco.mj_makeConstraint,
    mujoco.mj_island,
    mujoco.mj_projectConstraint,
    mujoco.mj_fwdVelocity,
    mujoco.mj_fwdActuation,
    mujoco.mj_fwdAcceleration,
)
