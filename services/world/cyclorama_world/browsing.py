"""Answers those who look through the scene and its flow, without copying either."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from operator import attrgetter

from cyclorama_core.bus.connection import Bus
from cyclorama_core.dataflow.plan import binding_label, make_plan, processor_label
from cyclorama_core.dataflow.sources import Sources, kind_of
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_core.sensors.catalogue import changed_kinds, device_kinds
from cyclorama_proto import subjects
from cyclorama_proto.browsing import (
    Listed,
    Offer,
    Page,
    PageOrder,
    SourceOrder,
    Wire,
    WiredBinding,
    WiredProcessor,
    Wiring,
)
from cyclorama_proto.control import Nothing
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import ROOT, Entity
from cyclorama_proto.site import Site

_LISTS_KEPT = 32
_MOST_ENTITIES_OFFERED = 500


class Browser:
    """Lists are kept until the scene's shape changes, so that watching a page of a large one is cheap."""

    def __init__(self, site: Site, scene: Scene) -> None:
        self._site, self._scene, self._in_file = site, scene, device_kinds(site)
        self._children = lru_cache(_LISTS_KEPT)(self._sort_children)
        self._matches = lru_cache(_LISTS_KEPT)(self._search)
        self._wiring: Wiring | None = None

    async def serve(self, bus: Bus) -> None:
        await bus.answer(subjects.PAGE, self.page)
        await bus.answer(subjects.WIRING, self.wiring)
        await bus.answer(subjects.SOURCES, self.offer)

    def changed(self, change: SceneChange) -> None:
        if change.reshaped:
            self._children.cache_clear()
            self._matches.cache_clear()
        if change.reshaped or change.rewired:
            self._wiring = None

    async def page(self, order: PageOrder) -> Page:
        """An offset past the end gives the last page."""
        scene, offset = self._scene, order.offset
        if order.at is not None:
            names = self._children(scene.find(order.at).parent)
            offset = names.index(order.at) // order.limit * order.limit
        elif order.search is not None:
            names = self._matches(order.search.casefold())
        else:
            names = self._children(ROOT if order.parent is None else scene.find(order.parent).slot)
        if offset >= len(names):
            offset = max(0, len(names) - 1) // order.limit * order.limit
        shown = names[offset : offset + order.limit]
        return Page(len(names), offset, [self._listed(scene.by_name[name]) for name in shown])

    def _sort_children(self, slot: int) -> list[str]:
        children = map(self._scene.by_slot.__getitem__, self._scene.children.get(slot, ()))
        return [child.name for child in sorted(children, key=attrgetter("id"))]

    def _search(self, text: str) -> list[str]:
        found = [entity for name, entity in self._scene.by_name.items() if text in name.casefold()]
        return [entity.name for entity in sorted(found, key=attrgetter("id"))]

    def _listed(self, entity: Entity) -> Listed:
        scene, values = self._scene, entity.values
        children, is_visible = len(scene.children.get(entity.slot, ())), values.get("visible", True)
        return Listed(entity.name, scene.parent_name(entity), children, list(values), is_visible)

    def _sources(self) -> Sources:
        flow = self._scene.flow
        return Sources(self._site, changed_kinds(self._in_file, flow.devices), flow, self._scene.by_name)

    async def wiring(self, _: Nothing) -> Wiring:
        self._wiring = self._wiring or self._look_up_flow()
        return self._wiring

    def _look_up_flow(self) -> Wiring:
        scene, sources, flow = self._scene, self._sources(), self._scene.flow
        broken = make_plan(sources, lambda name: (e.name for e in scene.lineage(scene.find(name)))).broken
        processors = {
            name: WiredProcessor(
                spec.type,
                spec.settings,
                spec.origin,
                {port: _wire(sources, source) for port, source in spec.inputs.items()},
                _wire(sources, name).kind,
                broken.get(processor_label(name)),
            )
            for name, spec in flow.processors.items()
        }
        bindings = [
            WiredBinding(
                b.entity, b.attribute, b.origin, _wire(sources, b.source), broken.get(binding_label(b))
            )
            for b in flow.bindings
        ]
        datasets: dict[str, dict[str, str]] = {
            name: {key: kind_of(value) for key, value in dataset.values.items()}
            for name, dataset in flow.datasets.items()
        }
        return Wiring(processors, bindings, datasets)

    async def offer(self, order: SourceOrder) -> Offer:
        sources, flow, search = self._sources(), self._scene.flow, order.search.casefold()
        values = (f"{name}.{key}" for name, dataset in flow.datasets.items() for key in dataset.values)
        names = chain(order.reported, flow.processors, values, self._of_entities(sources, search))
        wires = (_wire(sources, name) for name in names if search in name.casefold())
        fitting = (wire for wire in wires if wire.kind and (not order.kinds or wire.kind in order.kinds))
        return Offer(list(islice(fitting, order.limit)))

    def _of_entities(self, sources: Sources, search: str) -> Iterator[str]:
        """What follows the last dot may be the start of an attribute's name."""
        names = self._matches(search)[:_MOST_ENTITIES_OFFERED]
        if "." in search:
            names = [*self._matches(search.rpartition(".")[0])[:_MOST_ENTITIES_OFFERED], *names]
        for name in dict.fromkeys(names):
            yield name
            yield from (f"{name}.{field}" for field in sources.fields_of(name))


def _wire(sources: Sources, text: str) -> Wire:
    try:
        return Wire(text, *sources.resolve(text))
    except Refusal:
        return Wire(text)
