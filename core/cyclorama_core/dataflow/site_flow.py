"""The flow that a site file asks for: its own processors, and the way from each sensor to what it carries."""

from collections.abc import Iterator, Mapping

from cyclorama_core.dataflow.plan import make_plan, processor_label
from cyclorama_core.dataflow.sources import Sources
from cyclorama_core.sensors.catalogue import DeviceKind
from cyclorama_proto.scene import Binding, Dataset, Flow, ProcessorSpec
from cyclorama_proto.site import Site
from cyclorama_proto.values import IDENTITY, Mount, ProcessorTable


def site_flow(site: Site) -> Flow:
    flow = Flow(processors={name: _spec(table) for name, table in site.processors.items()})
    for _, entity, mount, horizon in _carried(site):
        source = mount.sensor
        for place, table in enumerate(mount.filters):
            inputs = {"pose": source}
            if table.type == "hemisphere":
                inputs["origin"] = f"{mount.sensor}.origin"
                if source == mount.sensor:
                    inputs["opposite"] = f"{mount.sensor}.opposite"
            spec = _spec(table, **inputs)
            flow.processors[source := _filter_name(entity, place)] = spec
        if horizon:
            spec = ProcessorSpec("prediction", {"pose": source}, {"horizon": horizon})
            flow.processors[source := f"{entity}-prediction"] = spec
        if mount.offset + mount.rotation != IDENTITY:
            flow.datasets[f"{entity}-mount"] = Dataset({"pose": mount.offset + mount.rotation})
            spec = ProcessorSpec("hierarchy", {"parent": source, "child": f"{entity}-mount.pose"})
            flow.processors[source := f"{entity}-offset"] = spec
        flow.bindings.append(Binding(entity, "pose", source))
    return flow


def processor_problems(site: Site, devices: Mapping[str, DeviceKind]) -> Iterator[str]:
    """What keeps the site file's processors and filters from running. Its sensors must be sound."""
    keys = {name: f"processors.{name}" for name in site.processors}
    filters = {
        _filter_name(entity, place): f"{key}.filters.{place}"
        for key, entity, mount, _ in _carried(site)
        for place in range(len(mount.filters))
    }
    if not (keys := keys | filters):
        return
    entities = [f"{name}.{part}" for name in site.participants for part in ("room", "head", "wand")]
    entities += [f"{name}.camera" for name, screen in site.screens.items() if screen.projection == "camera"]
    plan = make_plan(Sources(site, devices, site_flow(site), entities), lambda entity: [entity])
    failing = {name: key for name, key in keys.items() if processor_label(name) in plan.broken}
    for name, key in failing.items():
        yield f"{key}: {plan.broken[processor_label(name)]}"
    if not failing:  # what is left is a last filter that gives no pose
        yield from (f"filters: {why}" for why in list(plan.broken.values())[:1])


def unflipped(site: Site, sensor: str) -> str:
    """The source that has a sensor on its true side of the transmitter, and is not filtered otherwise."""
    for _, entity, mount, _ in _carried(site):
        if mount.sensor == sensor and mount.filters and mount.filters[0].type == "hemisphere":
            return _filter_name(entity, 0)
    return sensor


def _carried(site: Site) -> Iterator[tuple[str, str, Mount, str | float]]:
    """Each mount's key in the file, the entity that it carries, and how far ahead that is predicted."""
    for name, participant in site.participants.items():
        for part, mount in participant.mounts.items():
            # Hands change direction too suddenly to predict.
            horizon = participant.prediction if part == "head" else 0.0
            yield f"participants.{name}.{part}", f"{name}.{part}", mount, horizon
    for name, screen in site.screens.items():
        if screen.projection == "camera" and screen.steered_by:
            yield f"screens.{name}.steered_by", f"{name}.camera", screen.steered_by, 0.0


def _filter_name(entity: str, place: int) -> str:
    return f"{entity}-filter{place}"


def _spec(table: ProcessorTable, **inputs: str) -> ProcessorSpec:
    return ProcessorSpec(table.type, inputs | table.inputs, table.model_extra or {})
