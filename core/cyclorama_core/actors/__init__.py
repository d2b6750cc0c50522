"""Autonomous actors: receptors, and sensor, skill and goal agents with a planner."""

from cyclorama_proto.scene import Entity

ACTOR = "actor"
"""The type of their behaviour."""


def is_actor(entity: Entity) -> bool:
    return any(spec.type == ACTOR for spec in entity.behaviours.values())
