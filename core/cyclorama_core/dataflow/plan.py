"""Checks the flow's configuration, and puts its steps in the order in which they must run."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import pairwise
from typing import Literal

from cyclorama_core.dataflow.processor import Port, Processor
from cyclorama_core.dataflow.sources import Source, Sources
from cyclorama_core.plugins import registry
from cyclorama_core.scene.attributes import Kind, attributes, find_attribute
from cyclorama_core.scene.writers import PARTS, by_target, covered
from cyclorama_proto.errors import Refusal, checked, suggest
from cyclorama_proto.scene import Binding, ProcessorSpec
from cyclorama_proto.values import Settings

MAX_STEPS = 2000


@dataclass
class Step:
    """A processor or a binding, with its sources resolved."""

    label: str
    sources: list[Source | None]
    after: set[str] = field(default_factory=set)
    """The labels of the steps that feed it."""
    devices: set[str] = field(default_factory=set)
    """The devices whose samples reach it, directly or not."""
    timing: Literal["eager", "lazy"] = "lazy"
    """Plain world data is passed on as it arrives. Everything else is computed once a frame."""


@dataclass(kw_only=True)
class ProcessorStep(Step):
    name: str
    spec: ProcessorSpec
    type: type[Processor]
    settings: Settings
    ports: Mapping[str, Port]


@dataclass(kw_only=True)
class BindingStep(Step):
    binding: Binding


@dataclass
class Plan:
    steps: list[Step]
    broken: dict[str, str]
    """Why each step that cannot run was left out. A site can lose a device that a stored binding names."""


def binding_label(binding: Binding) -> str:
    return f"binding {binding.entity}/{binding.attribute}"


def processor_label(name: str) -> str:
    return f"processor {name}"


def make_plan(sources: Sources, lineage: Callable[[str], Iterable[str]]) -> Plan:
    """`lineage` gives an entity's name and those of its ancestors."""
    steps: dict[str, Step] = {}
    broken: dict[str, str] = {}
    bound = by_target(sources.flow.bindings)

    def feeders(source: Source) -> Iterator[str]:
        if source.owner == "processor":
            yield processor_label(source.name)
        elif source.owner == "entity":
            whole = source.field == "world_pose"
            for entity in lineage(source.name) if whole else [source.name]:
                for attribute in PARTS if whole else covered(source.field):
                    if (entity, attribute) in bound:
                        yield binding_label(bound[entity, attribute])

    for name, spec in sources.flow.processors.items():
        try:
            step = _processor_step(name, spec, sources)
        except Refusal as refusal:
            broken[processor_label(name)] = str(refusal)
            continue
        steps[step.label] = step
        for port, source in zip(step.ports.values(), step.sources, strict=True):
            if source and not (port.feedback and source.owner == "entity"):
                step.after.update(feeders(source))
    for binding in sources.flow.bindings:
        label = binding_label(binding)
        try:
            source = fitting(sources, binding.source, _kinds_for(binding.attribute))
        except Refusal as refusal:
            broken[label] = str(refusal)
            continue
        is_value = source.field in attributes() and source.field not in PARTS
        plain = source.owner == "dataset" or (source.owner == "entity" and is_value)
        timing: Literal["eager", "lazy"] = "eager" if plain else "lazy"
        steps[label] = BindingStep(label, [source], set(feeders(source)), timing=timing, binding=binding)
    return Plan(list(_in_order(steps, broken)), broken)


def leave_out(steps: list[Step], is_elsewhere: Callable[[Binding], bool]) -> list[Step]:
    """Without those bindings, and the processors that serve only them."""
    theirs: set[str] = set()
    needed: set[str] = set()
    kept = []
    for step in reversed(steps):
        if isinstance(step, BindingStep):
            is_theirs = is_elsewhere(step.binding)
        else:
            is_theirs = step.label in theirs and step.label not in needed
        (theirs if is_theirs else needed).update(step.after)
        if not is_theirs:
            kept.append(step)
    return kept[::-1]


def _in_order(steps: dict[str, Step], broken: dict[str, str]) -> Iterator[Step]:
    places, clear = {label: place for place, label in enumerate(steps)}, set[str]()
    for start in places:
        while start in steps and (loop := _loop_behind(start, steps, clear)):
            if not _open_loop(loop, steps, places):
                for label in set(loop):
                    broken[label] = f"it would follow itself, with no attribute between: {' → '.join(loop)}"
                    del steps[label]
    for label in TopologicalSorter({label: step.after for label, step in steps.items()}).static_order():
        if label in broken:
            continue
        step = steps[label]
        if culprit := next((feeder for feeder in sorted(step.after) if feeder in broken), None):
            broken[label] = f"it needs {culprit}, which cannot run"
            continue
        if any(steps[feeder].timing == "lazy" for feeder in step.after):
            step.timing = "lazy"
        step.devices.update(*(steps[feeder].devices for feeder in step.after))
        step.devices.update(s.name.partition(".")[0] for s in step.sources if s and s.owner == "sensor")
        yield step


def _loop_behind(start: str, steps: dict[str, Step], clear: set[str]) -> list[str] | None:
    """Labels, each of which feeds the next. It adds to `clear` the steps that have no loop behind them.

    `graphlib` would search the whole flow again for each loop.
    """
    path = {} if start in clear else {start: iter(sorted(steps[start].after))}
    while path:
        feeder = next(path[next(reversed(path))], None)
        if feeder is None:
            clear.add(path.popitem()[0])
        elif feeder in path:
            labels = list(path)
            return [feeder, *reversed(labels[labels.index(feeder) :])]
        elif feeder in steps and feeder not in clear:
            path[feeder] = iter(sorted(steps[feeder].after))
    return None


def _open_loop(loop: list[str], steps: dict[str, Step], places: Mapping[str, int]) -> bool:
    """Let one step read an attribute as the last frame left it, so the loop goes round once a frame."""
    links = [(feeder, fed) for feeder, fed in pairwise(loop) if isinstance(steps[feeder], BindingStep)]
    if not links:
        return False
    feeder, fed = min(links, key=lambda link: places[link[1]])
    steps[fed].after.remove(feeder)
    for label in loop:
        steps[label].timing = "lazy"
    return True


def _processor_step(name: str, spec: ProcessorSpec, sources: Sources) -> ProcessorStep:
    processor: type[Processor] = registry.load("processors", spec.type)
    settings = checked(processor.settings_type.model_validate, spec.settings, "settings")
    offered = {given: sources.resolve(text) for given, text in spec.inputs.items()}
    ports = processor.inputs_for(settings, {given: source.kind for given, source in offered.items()})
    for given in offered:
        if given not in ports:
            raise Refusal(f"{spec.type} has no input {given!r}; {suggest(given, ports)}")
    for port_name, port in ports.items():
        if port_name in offered:
            fitting(sources, spec.inputs[port_name], (port.kind,))
        elif port.required:
            raise Refusal(f"{spec.type} needs the input {port_name!r}, a {port.kind}")
    label, resolved = processor_label(name), [offered.get(port_name) for port_name in ports]
    return ProcessorStep(
        label, resolved, name=name, spec=spec, type=processor, settings=settings, ports=ports
    )


def _kinds_for(attribute: str) -> tuple[Kind, ...]:
    kinds: tuple[Kind, ...] = ("pose",) if attribute == "pose" else find_attribute(attribute).kinds
    if not kinds:
        raise Refusal(f"{attribute} cannot be bound")
    return kinds


def fitting(sources: Sources, text: str, kinds: tuple[Kind, ...]) -> Source:
    """The source of this name, which must be of one of these kinds."""
    source = sources.resolve(text)
    if source.kind not in kinds:
        raise Refusal(f"{text} is a {source.kind}, but a {' or a '.join(kinds)} is needed here")
    return source
