"""Lists actors among the agents of stories, so that they are read and watched in the same way."""

from collections.abc import Awaitable, Callable

from cyclorama_core.actors import ACTOR, is_actor
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_core.stories.attributes import STATE
from cyclorama_proto.agents import AgentOrder, Agents, AgentView
from cyclorama_proto.scene import Entity


def _view(actor: Entity) -> AgentView:
    minds = (spec.settings for spec in actor.behaviours.values() if spec.type == ACTOR)
    receptors = (each for mind in minds for each in mind["receptors"].values())
    signals = sorted({each["name"] for each in receptors if each["sense"] == "signal"})
    return AgentView("", ACTOR, STATE.of(actor.values) or {}, signals, {}, False, [])


class Cast:
    def __init__(self, scene: Scene, describe_agents: Callable[[AgentOrder], Awaitable[Agents]]) -> None:
        self._scene, self._describe_agents = scene, describe_agents
        self._names: set[str] = set()

    def changed(self, change: SceneChange) -> None:
        if self._names:
            self._names.difference_update(entity.name for entity in (*change.removed, *change.entities))
        self._names.update(each.name for each in change.entities if each.behaviours and is_actor(each))

    async def describe(self, order: AgentOrder) -> Agents:
        agents, words = (await self._describe_agents(order)).agents, order.containing.casefold()
        asked = self._names if order.names is None else self._names.intersection(order.names)
        found = sorted(name for name in asked if words in f"{name}\n{ACTOR}".casefold())
        room = max(0, order.limit - len(agents))
        return Agents(agents | {name: _view(self._scene.by_name[name]) for name in found[:room]})
