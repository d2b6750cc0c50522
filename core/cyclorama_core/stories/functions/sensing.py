"""Reading the scene. What the story has set and the log does not yet hold is read as it was set."""

import math
from typing import Any

from cyclorama_core.pose.algebra import add, rotate, scale
from cyclorama_core.scene.attributes import attributes
from cyclorama_core.scene.store import as_typed
from cyclorama_core.stories.frame import Frame, function
from cyclorama_core.stories.functions.containers import item
from cyclorama_core.stories.limits import STEPS_A_RAY, STEPS_AN_EDIT
from cyclorama_core.stories.values import copied, number, of_class
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.values import to_vector

RAY_FUNCTIONS = ("aim", "aim_through", "points_at")
_PARTS = {"position": slice(0, 3), "rotation": slice(3, 7), "scale": 7}
_FARTHEST, _MOST_CROSSINGS, _PAST_A_SURFACE = 1000.0, 32, 1e-3


@function("exists", looks_around=True)
def exists(frame: Frame, name: Any) -> bool:
    return type(name) is str and frame.stage.outbox.will_hold(name)


@function("get", looks_around=True)
def get(frame: Frame, name: Any, key: Any) -> Any:
    """Of a table, as `item`."""
    if type(name) is dict:
        return item(frame, name, key)
    agent = frame.stage.agents.get(frame.stage.outbox.existing(name))
    if agent and of_class(key, str) in agent.state:
        return copied(frame, agent.state[key])
    if key == "name":
        return name
    if of_class(key, str).removeprefix("world_") not in _PARTS and key not in attributes():
        known = [*(agent.state if agent else ()), *attributes()]
        raise Refusal(f"{name} has no variable or attribute {key[:60]!r}; {suggest(key, known)}")
    frame.spend(STEPS_AN_EDIT)
    return copied(frame, _attribute(frame, name, key))


def _attribute(frame: Frame, name: str, key: str) -> Any:
    scene, part = frame.stage.scene, key.removeprefix("world_")
    entity, unlogged = scene.by_name.get(name), frame.stage.outbox.values.get(name, {})
    if entity is None or key in unlogged:
        return attributes()[part].default if unlogged.get(part) is None else unlogged[part]
    if part in _PARTS:
        placement = scene.placement(entity) if key == part else scene.world_placement(entity.slot)
        return as_typed(placement)[_PARTS[part]]  # type: ignore[call-overload]
    return scene.parent_name(entity) if key == "parent" else attributes()[key].of(scene.values(entity))


@function("distance", looks_around=True)
def _distance(frame: Frame, a: Any, b: Any) -> float:
    ends = (get(frame, end, "world_position") if type(end) is str else copied(frame, end) for end in (a, b))
    return math.dist(*map(to_vector, ends))


def _hits(frame: Frame, name: Any, reach: Any, most: int) -> list[dict[str, Any]]:
    """Along the entity's -Z, through itself and what is under it."""
    scene, hits, gone = frame.stage.scene, dict[str, dict[str, Any]](), 0.0
    slot = scene.find(of_class(name, str)).slot
    placement = scene.world_placement(slot)
    ahead = rotate(placement[3:7], (0.0, 0.0, -1.0))
    for _ in range(most):
        frame.spend(STEPS_A_RAY)
        origin = add(placement[:3], scale(ahead, gone))
        if not (hit := frame.stage.world.rays().cast(origin, ahead, max(0, number(reach) - gone), slot)):
            break
        found = {"entity": hit.entity.name, "point": list(hit.point), "distance": gone + hit.distance}
        hits.setdefault(hit.entity.name, found)
        gone += hit.distance + _PAST_A_SURFACE
    return list(hits.values())


@function("aim", looks_around=True)
def _aim(frame: Frame, name: Any, reach: Any = _FARTHEST) -> dict[str, Any] | None:
    return next(iter(_hits(frame, name, reach, 1)), None)


@function("aim_through", looks_around=True)
def _aim_through(frame: Frame, name: Any, reach: Any = _FARTHEST) -> list[dict[str, Any]]:
    return _hits(frame, name, reach, _MOST_CROSSINGS)


@function("points_at", looks_around=True)
def _points_at(frame: Frame, name: Any, reach: Any = _FARTHEST) -> Any:
    hit = _aim(frame, name, reach)
    return hit and hit["entity"]
