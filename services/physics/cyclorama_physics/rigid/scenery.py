"""The rows of the table that are not bodies."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.rays.bvh import Bvh, build
from cyclorama_core.rays.trees import record_of
from cyclorama_physics.rigid.pairs import enclose, wake_around
from cyclorama_physics.rigid.things import (
    BALL,
    CORE,
    ELLIPSOID,
    FACET,
    FIRST_BODY,
    FIRST_COLLIDER,
    FLOOR,
    HALF_SPACE,
    HULL,
    MESH,
    THING,
    Rows,
    Table,
)
from cyclorama_physics.solver import GROUND, Colliders, Meshes
from cyclorama_proto.physics import Nature
from cyclorama_proto.values import IDENTITY

_WHOLE = np.dtype((np.void, THING.itemsize))
"""numpy would copy rows field by field."""
_NOTHING = np.zeros((1, 9), np.float32)


def empty_table() -> Table:
    things = np.zeros(FIRST_COLLIDER, THING)
    things["pose"][:FIRST_BODY] = things["origin"][:FIRST_BODY] = IDENTITY
    things["group"][:FIRST_BODY], things["slot"][FLOOR] = range(FIRST_BODY), GROUND
    things["kind"][FLOOR], things["kind"][FACET], things["count"][FACET] = HALF_SPACE, HULL, 3
    things["kind"][CORE] = BALL
    return things


def lay_ground(things: Table, nature: Nature) -> None:
    floor: Any = things[FLOOR]
    floor["pose"][1], floor["friction"], floor["bounce"] = nature.ground_level, nature.friction, nature.bounce
    enclose(floor)


def rigid_tree(triangles: NDArray[np.float32]) -> Bvh:
    return build(triangles.reshape(-1, 9) if len(triangles) else _NOTHING)


class Scenery:
    def __init__(self) -> None:
        self._meshes: Meshes = {}
        """The table has only the addresses of their trees."""

    def renew(self, things: Table, bodies: Rows, colliders: Colliders, meshes: Meshes) -> Table:
        """A table with these colliders. What lay on those that have gone wakes."""
        old, new = things[FIRST_COLLIDER:], np.zeros(len(colliders), THING)
        _, stayed, found = np.intersect1d(old["id"], colliders["id"], return_indices=True)
        for index in np.setdiff1d(np.arange(len(old)), stayed):
            wake_around(things, bodies, old[index])
        self._meshes = meshes
        new["id"], new["slot"], new["kind"], new["half"] = (
            colliders[key] for key in ("id", "slot", "kind", "half")
        )
        new["pose"], new["origin"] = colliders["before"], IDENTITY
        is_ball = (new["kind"] == ELLIPSOID) & (np.ptp(new["half"], axis=1) <= 0.01 * new["half"][:, 0])
        new["kind"][is_ball], new["radius"][is_ball] = BALL, new["half"][is_ball, 0]
        new.view(_WHOLE)[found] = old.view(_WHOLE)[stayed]
        for index in np.setdiff1d(np.arange(len(new)), found):
            thing = new[index]
            if thing["kind"] == MESH:
                tree = meshes[int(colliders["mesh"][index])].tree(rigid_tree)
                thing["tree"], thing["half"] = (
                    record_of(tree),
                    np.abs(tree.boxes[0]).reshape(2, 3).max(axis=0),
                )
            wake_around(things, bodies, thing)
        new["bound"], new["group"] = np.linalg.norm(new["half"], axis=1), FIRST_COLLIDER + np.arange(len(new))
        return np.concatenate([things[:FIRST_COLLIDER].view(_WHOLE), new.view(_WHOLE)]).view(THING)
