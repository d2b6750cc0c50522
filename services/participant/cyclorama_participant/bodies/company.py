"""Keeps a `Body` for each entity that has one, and poses them all before the latch."""

import logging
from collections import deque
from contextlib import suppress
from functools import partial

import numpy as np

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.attributes import BODY
from cyclorama_core.bodies.wire import Unpacker, pack_figures
from cyclorama_core.dataflow.body_chain import Input, chain_of, drive_of, drive_sources
from cyclorama_core.dataflow.processor import Tick
from cyclorama_core.dataflow.sources import Source, Sources
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_participant.bodies.body import Body
from cyclorama_participant.bodies.inputs import Inputs
from cyclorama_participant.bodies.mouths import Mouths, open_mouth
from cyclorama_participant.graph import Graph
from cyclorama_participant.timing import UNTOLD, Cadence
from cyclorama_proto.bodies import MOST_BODIES, Measures
from cyclorama_proto.errors import Refusal
from cyclorama_proto.motion import Poses, Postures, timing_of
from cyclorama_proto.scene import Entity, Flow

log = logging.getLogger(__name__)


def _rewired(before: Flow, after: Flow) -> set[str]:
    """The datasets and processors that differ, and the entities whose bindings do."""
    names = {binding.entity for binding in set(before.bindings) ^ set(after.bindings)}
    tables = (before.datasets, after.datasets), (before.processors, after.processors)
    names.update(name for old, new in tables for name in {*old, *new} if old.get(name) != new.get(name))
    hidden = {name.rpartition(".")[0] for name in names & after.processors.keys()}  # as `cup` by `cup.value`
    return names | hidden


class Company:
    """A change to the scene costs in proportion to the bodies that it touches."""

    def __init__(self, scene: Scene, world: Poses, graph: Graph, tick: Tick, cadence: Cadence) -> None:
        self.packed = b""
        """This frame's records."""
        self.mouths = Mouths(scene)
        self._scene, self._graph, self._tick, self._cadence = scene, graph, tick, cadence
        self._inputs, self._unpack = Inputs(scene, world, graph.readers, tick), Unpacker()
        self._bodies = graph.readers.bodies
        self._flow = scene.flow
        self._problems: dict[int, list[str]] = {}
        self._named: dict[int, set[str]] = {}
        """For each body, the names of what it reads, and of the entities above that and itself."""
        self._after_the_flow: set[int] = set()
        self._early: deque[tuple[Postures, int]] = deque(maxlen=MOST_BODIES)
        self._slots, self._figures = np.zeros(0, np.uint32), np.zeros((0, s.COUNT, s.FIGURE_COLUMNS))

    @property
    def follows_the_flow(self) -> bool:
        return bool(self._after_the_flow)

    def changed(self, change: SceneChange) -> None:
        scene, bodies = self._scene, self._bodies
        flow, self._flow = self._flow, scene.flow
        fresh = {each.slot for each in change.entities if BODY.name in each.values}
        if not (bodies or fresh):
            return
        touched = change.removed + change.entities
        gone = bodies.keys() & {each.slot for each in change.removed}
        gone |= bodies.keys() & {each.slot for each in change.entities} - fresh
        for slot in gone:
            self._forget(slot)
        come = sorted(fresh - bodies.keys())[: MOST_BODIES - len(bodies)]
        bodies.update({slot: Body(scene.revision, self._cadence) for slot in come})
        names = {each.name for each in touched} if change.reshaped or gone or come else set()
        names |= _rewired(flow, scene.flow) if change.rewired else set()
        has_other_sensors = (flow.devices, flow.spares) != (scene.flow.devices, scene.flow.spares)
        sources = self._graph.sources()
        for slot in bodies if has_other_sensors or names else fresh & bodies.keys():
            if has_other_sensors or slot in fresh or self._problems[slot] or self._named[slot] & names:
                self._connect(scene.by_slot[slot], sources)
        if gone or come:
            self._line_up()
        for _ in range(len(self._early)):
            with suppress(Refusal):  # a damaged one
                self.receive(*self._early.popleft())

    def _forget(self, slot: int) -> None:
        del self._bodies[slot], self._problems[slot], self._named[slot]
        self._after_the_flow.discard(slot)

    def _connect(self, entity: Entity, sources: Sources) -> None:
        scene, slot, body = self._scene, entity.slot, self._bodies[entity.slot]
        drive, parent = drive_of(entity.values, sources.site), scene.parent_name(entity)
        found, problems = drive_sources(drive, sources)
        chain = chain_of(entity.name, parent, entity.values, drive, found)
        try:
            body.connect(chain, partial(self._inputs.reader, slot), self._tick.now)
        except Exception as error:
            log.exception("%s cannot be posed", entity.name)
            problems["it failed to start"] = repr(error)
        scaled_by = scene.bindings.get((parent or "", "scale"))
        body.height = drive.height
        body.grows_with_its_room = scaled_by is not None and scaled_by.source == f"{entity.name}.growth"
        read: list[Input] = [given for link in chain for given in link.inputs.values()]
        self._problems[slot] = [f"{key}: {why}" for key, why in problems.items()]
        names = {entity.name, *(each.name for each in read if isinstance(each, Source))}
        entities = [scene.by_name[name] for name in names if name in scene.by_name]
        self._named[slot] = names | {above.name for each in entities for above in scene.lineage(each)}
        follows = any(map(self._inputs.follows_the_flow, read))
        (self._after_the_flow.add if follows else self._after_the_flow.discard)(slot)

    def _line_up(self) -> None:
        """Their figures lie in one array, so that one call packs them."""
        self._slots = np.array(list(self._bodies), np.uint32)
        self._figures = np.array([body.figure for body in self._bodies.values()])
        for body, figure in zip(self._bodies.values(), self._figures, strict=True):
            body.figure = figure
        self.packed = b""

    def receive(self, postures: Postures, now: int) -> None:
        if postures.bound:
            return
        if postures.revision > self._scene.revision:  # its sender has had a commit that is still on its way
            self._early.append((postures, now))
            return
        slots, figures = self._unpack(postures.records)
        timing = timing_of(postures.timing, len(slots)).tolist() or [(postures.timestamp, UNTOLD)] * len(
            slots
        )
        for slot, figure, (timestamp, lag) in zip(slots.tolist(), figures, timing, strict=True):
            if (body := self._bodies.get(slot)) and body.receiver and postures.revision >= body.since:
                body.receiver.receive(timestamp, figure, now, lag)

    def pose(self) -> None:
        if not self._bodies:
            return
        for slot, body in self._bodies.items():
            try:
                body.pose(self._tick)
            except Exception as error:  # such as a plug-in's processor that is left out; the pose holds
                if (why := f"it failed: {error!r}") not in self._problems[slot]:
                    log.exception("%s cannot be posed", self._scene.by_slot[slot].name)
                    self._problems[slot] = [why]
        for slot, opening in self.mouths.openings(self._tick.display_time).items():
            if slot in self._bodies:
                open_mouth(self._bodies[slot].figure, opening)
        self.packed = pack_figures(self._slots, self._figures)

    def measure(self, name: str) -> Measures:
        if (body := self._bodies.get(self._scene.find(name).slot)) is None:
            raise Refusal(f"{name} has no body", "unknown")
        return body.measure()

    def faults(self) -> list[str]:
        return [
            f"body {self._scene.by_slot[slot].name}: {why}"
            for slot, body in self._bodies.items()
            for why in self._problems[slot] + body.faults()
        ]
