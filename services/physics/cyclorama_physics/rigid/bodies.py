"""What is known of a body beside its row, and how rows read to the service."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cyclorama_core.pose.algebra import compose
from cyclorama_physics.rigid.joints import numbers
from cyclorama_physics.rigid.shapes import Solid
from cyclorama_physics.rigid.things import BALL, Table
from cyclorama_physics.solver import COLLIDER, MESH, SPHERE, Colliders, Contact, Meshes
from cyclorama_proto.rigid import Rigid
from cyclorama_proto.values import Pose


@dataclass
class Body:
    row: int
    id: int
    """As a collider. These are negative, so that they are like no other's."""
    solid: Solid
    settings: Rigid
    joined_to: int | None
    rest: Pose | None = None
    """Its pose from its parent's when the joint was made."""
    is_cut: bool = False


def entity_pose(thing: Any) -> Pose:
    return compose(numbers(thing["pose"]), numbers(thing["origin"]))


def describe_bodies(things: Table, bodies: list[Body]) -> tuple[Colliders, Meshes]:
    colliders, rows = np.zeros(len(bodies), COLLIDER), [body.row for body in bodies]
    meshes = {body.id: body.solid.shell for body in bodies if body.solid.shell}
    colliders["id"] = colliders["mesh"] = [body.id for body in bodies]
    for field in ("slot", "kind", "half", "friction", "bounce"):
        colliders[field] = things[field][rows]
    colliders["kind"][colliders["kind"] == BALL] = SPHERE
    colliders["kind"][np.isin(colliders["id"], list(meshes))] = MESH
    return colliders, meshes


def contacts_of(things: Table, impacts: Table) -> list[Contact]:
    a, b = impacts["a"], impacts["b"]
    columns = things["slot"][a], things["slot"][b], things["id"][b], impacts["impulse"], impacts["speed"]
    points = map(tuple, impacts["point"].tolist())
    return list(map(Contact, *(column.tolist() for column in columns), points))
