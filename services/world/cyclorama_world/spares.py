"""The rules for putting a participant's head or wand on a spare sensor, and back on the site file's."""

import logging
from collections.abc import Callable, Iterator, Mapping

from cyclorama_core.dataflow.plan import binding_label, processor_label
from cyclorama_core.dataflow.sources import Sources
from cyclorama_core.dataflow.worn import sensors_in_file
from cyclorama_proto.edits import Bind, Change, SetDataset, SetProcessor, Wear
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.scene import Flow, ProcessorSpec, Spare
from cyclorama_proto.site import Site
from cyclorama_world.devices import DeviceRules

log = logging.getLogger(__name__)
Declared = Mapping[str, str]
"""As `Commit.declared`."""


class SpareRules:
    def __init__(self, site: Site, devices: DeviceRules, site_flow: Callable[[Declared], Flow]) -> None:
        """`site_flow` gives what the site last declared, which a setting can change while the lab runs."""
        self._site, self._devices, self._site_flow = site, devices, site_flow
        self._in_file = sensors_in_file(site)

    def change(self, flow: Flow, wear: Wear) -> dict[str, Spare]:
        """The flow's spares, with this change."""
        if (in_file := self._in_file.get(wear.entity)) is None:
            lack = f"the site file gives {wear.entity[:130]!r} no sensor to replace"
            raise Refusal(f"{lack}; {suggest(wear.entity, self._in_file)}", "unknown")
        others = {entity: spare for entity, spare in flow.spares.items() if entity != wear.entity}
        if wear.sensor is None or wear.sensor == in_file:
            return others
        self._check(flow, wear.sensor)
        return others | {wear.entity: Spare(wear.sensor, in_file)}

    def rewiring(self, flow: Flow, wear: Wear, declared: Declared) -> Iterator[Change]:
        """The site's way to the entity, from that sensor. Settings that were tuned since are kept."""
        way, in_file = self._way_to(wear.entity, declared), self._in_file[wear.entity]

        def moved(source: str) -> str:
            is_the_sensors = f"{source}.".startswith(f"{in_file}.")
            return wear.sensor + source.removeprefix(in_file) if wear.sensor and is_the_sensors else source

        for name, spec in way.processors.items():
            tuned = flow.processors.get(name)
            settings = tuned.settings if tuned and tuned.type == spec.type else spec.settings
            inputs = {port: moved(source) for port, source in spec.inputs.items()}
            yield SetProcessor(name, ProcessorSpec(spec.type, inputs, settings))
        for name in way.datasets.keys() - flow.datasets.keys():
            yield SetDataset(name, way.datasets[name].values)
        yield from (Bind(each.entity, each.attribute, moved(each.source)) for each in way.bindings)

    def still_worn(self, flow: Flow) -> dict[str, Spare]:
        """A spare whose participant or mount has left the site file is forgotten."""
        return {entity: spare for entity, spare in flow.spares.items() if entity in self._in_file}

    def after_declaration(self, flow: Flow, wired: set[str], declared: Declared) -> Iterator[Wear]:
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
            way = self._way_to(entity, declared)
            if wired & {*map(processor_label, way.processors), *map(binding_label, way.bindings)}:
                yield Wear(entity, spare.sensor)

    def _way_to(self, entity: str, declared: Declared) -> Flow:
        """Its steps are named after it."""
        whole, prefix = self._site_flow(declared), f"{entity}-"
        return Flow(
            [binding for binding in whole.bindings if binding.entity == entity],
            {name: spec for name, spec in whole.processors.items() if name.startswith(prefix)},
            {name: dataset for name, dataset in whole.datasets.items() if name.startswith(prefix)},
        )

    def _check(self, flow: Flow, sensor: str) -> None:
        source = Sources(self._site, self._devices.kinds(flow.devices), Flow(), set[str]()).resolve(sensor)
        if source.owner != "sensor" or source.field:
            raise Refusal(f"{sensor} is a {source.kind}, but a whole sensor is needed, such as {source.name}")
