"""What a source's name refers to. The world checks names with this, and the participant reads them."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Literal, NamedTuple, Protocol

from cyclorama_core.dataflow.processor import Processor
from cyclorama_core.dataflow.worn import sensor_in_use, sensors_in_file
from cyclorama_core.plugins import registry
from cyclorama_core.scene.attributes import Kind, attributes
from cyclorama_core.sensors.catalogue import AXIS_NAMES, STANDARD_BUTTONS, DeviceKind
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.scene import Flow
from cyclorama_proto.site import Site, WandMount
from cyclorama_proto.skeleton import JOINTS

_POSE_FIELDS: dict[str, Kind] = {"pose": "pose", "world_pose": "pose"}
_BODY_FIELDS: dict[str, Kind] = {"posture": "body", "growth": "number", **dict.fromkeys(JOINTS, "pose")}
_SENSOR_FIELDS: dict[str, Kind] = {
    "tracked": "flag",
    "position": "vector",
    "rotation": "rotation",
    "origin": "vector",
    "opposite": "pose",
}
_SENSOR_KINDS: dict[str, Kind] = {"": "pose", **_SENSOR_FIELDS, **dict.fromkeys(AXIS_NAMES, "number")}


class Source(NamedTuple):
    owner: Literal["sensor", "processor", "dataset", "entity", "absent"]
    name: str
    field: str
    kind: Kind


class Names(Container[str], Iterable[str], Protocol):
    """The names of the entities."""


def kind_of(value: Any) -> Kind:
    """The kind of a dataset's value."""
    if isinstance(value, bool):
        return "flag"
    if isinstance(value, float):
        return "number"
    if isinstance(value, str):
        return "text"
    kinds: dict[int, Kind] = {3: "vector", 4: "rotation", 7: "pose"}
    return kinds[len(value)]


def lower_keys(settings: Mapping[str, Any]) -> dict[str, Any]:
    """As `Settings` will read them."""
    return {key.lower().replace("-", "_"): value for key, value in settings.items()}


@dataclass
class Sources:
    """Where a name could mean two things, a sensor comes first, then a processor, a dataset, an entity."""

    site: Site
    devices: Mapping[str, DeviceKind]
    flow: Flow
    entities: Names

    def resolve(self, text: str) -> Source:
        base, _, last = text.rpartition(".")
        device, _, rest = text.partition(".")
        if device in self.devices and rest.partition(".")[0] in self.devices[device].rows:
            return self._sensor(text)
        if device in self.devices and f"{rest}_hips" in self.devices[device].rows:
            return Source("sensor", f"{text}_hips", "skeleton", "skeleton")
        if text in self.flow.processors:
            spec = self.flow.processors[text]
            processor: type[Processor] = registry.load("processors", spec.type)
            return Source("processor", text, "", processor.output_for(lower_keys(spec.settings)))
        if base in self.flow.datasets:
            values = self.flow.datasets[base].values
            if last not in values:
                raise Refusal(f"dataset {base!r} has no value {last!r}; {suggest(last, values)}")
            return Source("dataset", base, last, kind_of(values[last]))
        if text in self.entities:
            return Source("entity", text, "pose", "pose")
        if base in self.entities:
            return self._attribute(base, last)
        if device in self.devices:
            return self._sensor(text)
        known = chain(sensors_in_file(self.site).values(), self.devices, self.flow.processors, self.entities)
        raise Refusal(f"no sensor, processor, dataset or entity is called {text!r}; {suggest(text, known)}")

    def fields_of(self, entity: str) -> list[str]:
        """What can be followed of an entity, beside its pose. Of a wand, the usual buttons and axes."""
        is_wand = entity.endswith(".wand") and entity.partition(".")[0] in self.site.participants
        return [
            "world_pose",
            *((*list(STANDARD_BUTTONS)[:7], *AXIS_NAMES[:2]) if is_wand else ()),
            *(["tracked"] if entity in sensors_in_file(self.site) else ()),
            *(_BODY_FIELDS if self._has_body(entity) else ()),
            *(name for name, attribute in attributes().items() if attribute.kinds),
        ]

    def _sensor(self, text: str) -> Source:
        device, _, rest = text.partition(".")
        sensor, _, field = rest.partition(".")
        kind = self.devices[device]
        if sensor not in kind.rows:
            raise Refusal(f"{device} has no sensor {sensor!r}; {suggest(sensor, kind.rows)}")
        if not (found := "flag" if field in kind.bits else _SENSOR_KINDS.get(field)):
            hint = suggest(field, [*kind.buttons[:4], *AXIS_NAMES[:2], *_SENSOR_FIELDS])
            raise Refusal(f"{device}.{sensor} has no button or axis {field!r}; {hint}")
        return Source("sensor", f"{device}.{sensor}", field, found)

    def _attribute(self, entity: str, field: str) -> Source:
        if field in _POSE_FIELDS:
            return Source("entity", entity, field, "pose")
        if field in _BODY_FIELDS and self._has_body(entity):
            return Source("entity", entity, field, _BODY_FIELDS[field])
        if field in attributes() and (kinds := attributes()[field].kinds):
            return Source("entity", entity, field, kinds[0])
        if sensor := sensors_in_file(self.site).get(entity):
            return self._of_worn(entity, sensor, field)  # `main.wand.trigger` works at any site
        person, _, part = entity.partition(".")
        is_wand = (person in self.site.participants and part == "wand") or part.endswith(".wand")
        if is_wand and field in (*AXIS_NAMES, *STANDARD_BUTTONS):  # one with no sensor, or another site's
            return Source("absent", entity, field, "number" if field in AXIS_NAMES else "flag")
        readable = [*_POSE_FIELDS, *(name for name, attribute in attributes().items() if attribute.kinds)]
        raise Refusal(f"{entity!r} has no attribute {field!r} to follow; {suggest(field, readable)}")

    def _has_body(self, name: str) -> bool:
        """A site file is checked with only the names of its entities."""
        find = getattr(self.entities, "get", None)
        return "body" in find(name).values if find else name.endswith(".body")

    def _of_worn(self, entity: str, in_file: str, field: str) -> Source:
        """On a spare, the buttons keep the names that they have on the site file's device."""
        sensor = sensor_in_use(self.flow, entity, in_file)
        own = self.devices.get(in_file.partition(".")[0])
        if wand := self._wand(entity):
            if wand.buttons is not None and own and field in own.bits:
                return self.control(wand.buttons, own.bits[field], "flag")
            if wand.axes is not None and field in AXIS_NAMES:
                return self.control(wand.axes, AXIS_NAMES.index(field), "number")
        if sensor != in_file and own and field in own.bits:
            field = f"button{own.bits[field]}"
        return self._sensor(f"{sensor}.{field}")

    def control(self, given: Sequence[str], place: int, kind: Kind) -> Source:
        """One of a wand's `buttons` or `axes`. As an axis, a flag is 0 or 1."""
        if place >= len(given) or not given[place]:
            return Source("absent", "", "", kind)
        source = replace(self, entities=()).resolve(given[place])  # no entity, or a wand could name itself
        if source.kind not in ("flag", kind):
            raise Refusal(f"{given[place]} is a {source.kind}, but a {kind} is needed here")
        return source._replace(kind=kind)

    def controls_of(self, worn: str) -> tuple[list[Source] | None, list[Source] | None]:
        """A wand's buttons and its axes, where the site file gives them in place of its sensor's."""

        def all_of(given: list[str] | None, kind: Kind) -> list[Source] | None:
            return None if given is None else [self.control(given, n, kind) for n in range(len(given))]

        wand = self._wand(worn)
        return (all_of(wand.buttons, "flag"), all_of(wand.axes, "number")) if wand else (None, None)

    def _wand(self, worn: str) -> WandMount | None:
        person, _, part = worn.partition(".")
        return self.site.participants[person].wand if part == "wand" else None
