"""Keeps the agents in step with the scene: who there is, of what kind, and who listens for what."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_core.stories.agent import Agent, Record
from cyclorama_core.stories.attributes import MEMORY, OVERHEARD, STATE, STORY
from cyclorama_core.stories.behaviours import CROSSINGS, LOOKOUT
from cyclorama_core.stories.casting import AGENT, WAND_SIGNALS, entity_of, needs_of
from cyclorama_core.stories.frame import Code, Place
from cyclorama_core.stories.kinds import Kind
from cyclorama_core.stories.limits import MOST_AGENTS, STEPS_OF_ALL_STATES
from cyclorama_core.stories.linking import kinds_of, read_program
from cyclorama_core.stories.mail import Mail
from cyclorama_proto.edits import Change, Edit, Update
from cyclorama_proto.errors import Refusal, checked, suggest
from cyclorama_proto.scene import Entity


class Company:
    def __init__(self, scene: Scene, mail: Mail, on_cast: Callable[[Agent], None]) -> None:
        self.agents: dict[str, Agent] = {}
        self.listeners: dict[tuple[str, str], dict[Agent, Code]] = {}
        """By the entity and the signal that their triggers name."""
        self.watchful: dict[Agent, None] = {}
        """Those with a reflex that depends on more than their own variables."""
        self.stateful: set[str] = set()
        """The entities that have a `state`, whoever keeps it."""
        self.sound_cues: set[str] = set()
        """Signals that some sound has been given to play on."""
        self.chores: dict[tuple[str, type], Change] = {}
        """Edits of its own, at most one of a sort for each entity."""
        self._heeded: dict[str, set[str]] = {}
        """Signals that an entity sends only if it is told to, and that some agent has listened for."""
        self._first_new_id = self._size = 0
        self._scene, self._mail, self._on_cast = scene, mail, on_cast
        self._stories: dict[str, tuple[Any, dict[str, Kind] | Refusal]] = {}
        self._given: dict[Agent, dict[str, Any]] = {}

    def kind(self, story: str, name: str) -> Kind:
        if entity_of(story) not in self._stories:
            raise Refusal(f"there is no story {story!r}")
        if isinstance(kinds := self._stories[entity_of(story)][1], Refusal):
            raise Refusal(f"its story cannot run: {kinds}")
        if name not in kinds:
            raise Refusal(f"the story {story!r} has no kind {name[:60]!r}; {suggest(name, kinds)}")
        return kinds[name]

    def record(self, agent: Agent) -> Record:
        """Its state to store, unless that would make too much for all agents together."""
        before, record = agent.size, agent.record()
        if self._size + agent.size - before > STEPS_OF_ALL_STATES:
            agent.size = before
            raise Refusal(f"all agents together hold over {STEPS_OF_ALL_STATES:,} items", "too_large")
        self._size += agent.size - before
        return record

    def vetted(self, edit: Edit) -> Edit:
        """Call for each edit, just before it is made. Setting some of an agent's variables keeps the rest."""
        self._given = {}
        if edit.declares or not (self.agents or self.stateful):
            return edit
        return replace(edit, changes=list(map(self._vetted, edit.changes)))

    def _vetted(self, change: Change) -> Change:
        if not (isinstance(change, Update) and isinstance(given := STATE.of(change.values), dict)):
            return change
        if MEMORY.name in change.values or not (entity := self._scene.by_name.get(change.name)):
            return change
        if not (agent := self.agents.get(change.name)):
            return Update(change.name, change.values | {STATE.name: (STATE.of(entity.values) or {}) | given})
        values = self._given[agent] = self._given.get(agent, {}) | checked(agent.checked, given, STATE.name)
        return Update(change.name, change.values | {STATE.name: (agent.stored.state or {}) | values})

    def changed(self, change: SceneChange) -> None:
        retold = {entity.name for entity in change.removed if self._stories.pop(entity.name, None)}
        for entity in change.removed if self.agents else ():
            if entity.name in self.agents:
                self._dismiss(self.agents[entity.name])
        self.stateful.difference_update(entity.name for entity in change.removed)
        concerned = {}
        for entity in change.entities:
            name, values = entity.name, entity.values
            if (STORY.name in values or name in self._stories) and self._take_story(entity):
                retold.add(name)
            (self.stateful.add if STATE.name in values else self.stateful.discard)(name)
            if "sound" in values and values["sound"].get("on"):
                self.sound_cues.add(values["sound"]["on"])
            if OVERHEARD.name in values:
                self._provide(entity, set(CROSSINGS).intersection(OVERHEARD.of(values)))
            if name in self._heeded and entity.id >= self._first_new_id:
                self._provide(entity, self._heeded[name])
            if name in self.agents or (entity.behaviours and _settings_of(entity)):
                concerned[name] = entity
        for name, agent in self.agents.items() if retold else ():
            if entity_of(agent.settings["story"]) in retold:
                concerned[name] = self._scene.by_name[name]
        for entity in concerned.values():
            self._follow(entity, retold)
        self._given, self._first_new_id = {}, self._scene.next_id

    def _provide(self, entity: Entity, signals: Iterable[str]) -> None:
        self.chores |= {(entity.name, type(change)): change for change in needs_of(entity, signals)}

    def _take_story(self, entity: Entity) -> bool:
        """Returns whether it is another than before."""
        data = STORY.of(entity.values)
        if data is None:
            del self._stories[entity.name]
        elif data == self._stories.get(entity.name, (None,))[0]:
            return False
        else:
            try:
                self._stories[entity.name] = data, kinds_of(read_program(data))
            except Refusal as refusal:  # it was stored by another version
                self._stories[entity.name] = data, refusal
        return True

    def _follow(self, entity: Entity, retold: Iterable[str]) -> None:
        name, settings = entity.name, _settings_of(entity)
        record = Record(STATE.of(entity.values), MEMORY.of(entity.values))
        if settings is None:
            self._dismiss(self.agents[name])
            self.chores[name, Record] = Update(name, dict.fromkeys(Record._fields))
            return
        agent = self.agents.get(name) or Agent(name, entity.id)
        agent.overheard = _overheard(entity)
        is_replaced = name not in self.agents or record not in (agent.stored, agent.storing)
        if given := self._given.get(agent):
            agent.state.update(given)
            self._mail.nudge(agent)
            self._mail.touched[agent] = None
        elif is_replaced:
            agent.restore(record)
        self.agents[name], agent.stored, agent.storing = agent, record, record
        if (
            (is_replaced and not given)
            or settings != agent.settings
            or entity_of(settings["story"]) in retold
        ):
            agent.settings = settings
            self._cast(agent)

    def _cast(self, agent: Agent) -> None:
        self._silence(agent)
        try:
            if len(self.agents) > MOST_AGENTS and not agent.kind.name:
                raise Refusal(f"a world has at most {MOST_AGENTS:,} agents")
            agent.become(self.kind(agent.settings["story"], agent.settings["kind"]))
        except Refusal as refusal:
            agent.kind, agent.is_stopped, agent.faults = Kind(), True, {}
            self._mail.blame(agent, Place(), refusal)
            return
        self._provide(self._scene.by_name[agent.name], agent.kind.handlers)
        for (name, signal), code in agent.kind.triggers.items():
            self.listeners.setdefault((name, signal), {})[agent] = code
            if signal in WAND_SIGNALS or signal in CROSSINGS:
                self._heeded.setdefault(name, set()).add(signal)
                if name in self._scene.by_name:
                    self._provide(self._scene.by_name[name], [signal])
        if agent.kind.looks_around:
            self.watchful[agent] = None
        if agent.faults:
            self._mail.troubled[agent] = None
        self._on_cast(agent)

    def _silence(self, agent: Agent) -> None:
        self.watchful.pop(agent, None)
        self._mail.troubled.pop(agent, None)
        for key in agent.kind.triggers:
            del self.listeners[key][agent]
            if not self.listeners[key]:
                del self.listeners[key]

    def _dismiss(self, agent: Agent) -> None:
        self._silence(agent)
        self._mail.touched.pop(agent, None)
        agent.is_stopped = agent.has_left = True
        self._size -= self.agents.pop(agent.name).size


def _settings_of(entity: Entity) -> dict[str, Any] | None:
    return next((spec.settings for spec in entity.behaviours.values() if spec.type == AGENT), None)


def _overheard(entity: Entity) -> frozenset[str]:
    """A behaviour that is not a running motor may respond to anything."""
    others = [spec for spec in entity.behaviours.values() if spec.type not in (AGENT, LOOKOUT)]
    heard = (spec.on or "*" for spec in others if spec.on or not spec.run)
    return frozenset([*(OVERHEARD.of(entity.values) or ()), *heard])
