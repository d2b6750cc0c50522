"""The rules for putting a participant's head or wand on a spare sensor, and back on the site file's."""

import logging
from collections.abc import Iterator

from msgspec.structs import replace

from cyclorama_core.dataflow.plan import binding_label, processor_label
from cyclorama_core.dataflow.site_flow import carrying_flow
from cyclorama_core.dataflow.sources import Sources
from cyclorama_core.dataflow.worn import sensors_in_file
from cyclorama_proto.edits import Bind, Change, SetDataset, SetProcessor, Wear
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.scene import Flow, Spare
from cyclorama_proto.site import Site
from cyclorama_world.devices import DeviceRules

log = logging.getLogger(__name__)


class SpareRules:
    def __init__(self, site: Site, devices: DeviceRules) -> None:
        self._site, self._devices, self._in_file = site, devices, sensors_in_file(site)

    def change(self, flow: Flow, wear: Wear) -> dict[str, Spare]:
        """The flow's spares, with this change."""
        if (in_file := self._in_file.get(wear.entity)) is None:
            hint = suggest(wear.entity, self._in_file)
            raise Refusal(
                f"the site file gives {wear.entity[:130]!r} no sensor to replace; {hint}", "unknown"
            )
        others = {entity: spare for entity, spare in flow.spares.items() if entity != wear.entity}
        if wear.sensor is None or wear.sensor == in_file:
            return others
        self._check(flow, wear.sensor)
        return others | {wear.entity: Spare(wear.sensor, in_file)}

    def rewiring(self, flow: Flow, wear: Wear) -> Iterator[Change]:
        """The site file's way from that sensor to the entity. Settings that were tuned since are kept."""
        wanted = carrying_flow(self._site, wear.entity, wear.sensor)
        for name, spec in wanted.processors.items():
            tuned = flow.processors.get(name)
            settings = tuned.settings if tuned and tuned.type == spec.type else spec.settings
            yield SetProcessor(name, replace(spec, settings=settings))
        for name in wanted.datasets.keys() - flow.datasets.keys():
            yield SetDataset(name, wanted.datasets[name].values)
        yield from (Bind(each.entity, each.attribute, each.source) for each in wanted.bindings)

    def still_worn(self, flow: Flow) -> dict[str, Spare]:
        """A spare whose participant or mount has left the site file is forgotten."""
        return {entity: spare for entity, spare in flow.spares.items() if entity in self._in_file}

    def after_declaration(self, flow: Flow, wired: set[str]) -> Iterator[Wear]:
        """The site file has been read: end the spares that it overtakes, and keep the others in use."""
        for entity, spare in flow.spares.items():
            try:
                if spare.replaces != self._in_file[entity]:
                    raise Refusal("its sensor there has been changed")
                self._check(flow, spare.sensor)
            except Refusal as refusal:
                log.warning("%s is on the site file's sensor again: %s", entity, refusal)
                yield Wear(entity, None)
                continue
            way = carrying_flow(self._site, entity)
            if not wired.isdisjoint(
                [*map(processor_label, way.processors), *map(binding_label, way.bindings)]
            ):
                yield Wear(entity, spare.sensor)

    def _check(self, flow: Flow, sensor: str) -> None:
        kinds = self._devices.kinds(flow.devices)
        source = Sources(self._site, kinds, Flow(), set[str]()).resolve(sensor)
        if source.owner != "sensor" or source.field:
            raise Refusal(f"{sensor} is a {source.kind}, but a whole sensor is needed, such as {source.name}")
