"""Runs the dataflow graph. Each step is compiled to a closure, so a frame only walks a list."""

import logging
import math
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

from cyclorama_core.dataflow.footing import is_wired_alike, names_in
from cyclorama_core.dataflow.plan import BindingStep, ProcessorStep, Step, leave_out, make_plan
from cyclorama_core.dataflow.processor import Processor, Tick
from cyclorama_core.dataflow.sources import Source, Sources
from cyclorama_core.scene.attributes import attributes
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_core.scene.tables import PART_COLUMNS
from cyclorama_participant.readers import Reader, Readers
from cyclorama_participant.sensors import SensorDatabase
from cyclorama_proto.edits import Derive
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import GUEST, POSE_PARTS, Binding, Flow, ProcessorSpec
from cyclorama_proto.sensors import SCALE, TIMESTAMP, TRACKED, Reading
from cyclorama_proto.site import Site

log = logging.getLogger(__name__)
_CONTROLS = ("sensor", "processor")
_Task = tuple[str, Callable[[], None]]
"""A step's label, and what running it does."""


class Graph:
    """Bound poses are written straight into the scene. Other bound values go to `derive`, for the world."""

    def __init__(
        self, site: Site, scene: Scene, sensors: SensorDatabase, tick: Tick, derive: Callable[[Derive], None]
    ) -> None:
        self.readers = Readers(scene, sensors, tick)
        self.faults: dict[str, str] = {}
        self._site, self._scene, self._sensors, self._tick, self._derive = site, scene, sensors, tick, derive
        self._processors: dict[str, tuple[ProcessorSpec, Processor]] = {}
        self._failed: dict[str, tuple[object, str]] = {}
        self._steps: dict[str, Step] = {}
        self._places: dict[str, int] = {}
        self._eager: list[_Task] = []
        self._lazy: list[_Task] = []
        self._head: Reader | None = None
        self._planned, self._named = Flow(), set[str]()
        """The flow that the steps are of, and the entities that they rest on, with those above them."""
        self.muted: set[str] = set()
        """Sensors and processors whose buttons and axes it reads as at rest."""

    def sources(self) -> Sources:
        return Sources(self._site, self._sensors.kinds, self._scene.flow, self._scene.by_name)

    def changed(self, change: SceneChange) -> None:
        if (change.rewired or change.reshaped) and self._upsets_the_plan(change):
            self._compile()
        elif change.rewired:
            self.readers.take_datasets()
        self._run(self._eager)

    def _upsets_the_plan(self, change: SceneChange) -> bool:
        if any(entity.name in self._named for entity in chain(change.entities, change.removed)):
            return True
        return change.rewired and not is_wired_alike(self._planned, self._scene.flow)

    def mute(self, sensors: set[str]) -> None:
        if sensors != self.muted:
            self.muted = sensors
            self._compile()

    def reader(self, source: Source | None) -> Reader:
        if source and source.owner in _CONTROLS and source.name in self.muted and source.field != "tracked":
            return {"flag": bool, "number": float}.get(source.kind) or self.readers.of(source)
        return self.readers.of(source)

    def evaluate(self) -> None:
        """The lazy steps, once for a frame."""
        self._run(self._lazy)

    def head_sampled(self) -> int:
        """When the sample behind the first participant's head was measured, or 0 if it is not tracked."""
        reading: Reading | None = self._head() if self._head else None
        return int(reading.item(TIMESTAMP)) if reading is not None and reading.item(TRACKED) else 0

    def _run(self, tasks: list[_Task]) -> None:
        for label, task in tasks:
            try:
                task()
            except Exception as error:  # a plug-in's fault must not stop the frame
                log.exception("%s failed, and is left out until it is changed", label)
                self._failed[label] = (_configuration(self._steps[label]), f"it failed: {error!r}")
                self._compile()
                return

    def _compile(self) -> None:
        scene = self._scene
        plan = make_plan(self.sources(), lambda name: (each.name for each in scene.lineage(scene.find(name))))
        self._planned, self._named = scene.flow, names_in(scene.flow)
        for name in [name for name in self._named if name in scene.by_name]:
            self._named.update(each.name for each in scene.lineage(scene.by_name[name]))
        plan.steps = leave_out(plan.steps, self._is_a_guests)
        self._steps, self.faults = {step.label: step for step in plan.steps}, plan.broken
        self._places = {label: place for place, label in enumerate(self._steps)}
        self._failed = {
            label: failure
            for label, failure in self._failed.items()
            if label in self._steps and _configuration(self._steps[label]) == failure[0]
        }
        self._eager, self._lazy, self._head = [], [], None
        self.readers.derived.clear()
        self.readers.dataset_values.clear()
        on_sample: dict[str, dict[str, _Task]] = {device: {} for device in self._sensors.banks}
        tasks: dict[str, _Task] = {}
        kept, self._processors = self._processors, {}
        for step in plan.steps:
            if step.label in self._failed:
                self.faults[step.label] = self._failed[step.label][1]
            elif culprit := min(step.after & self.faults.keys(), default=None):
                self.faults[step.label] = f"it needs {culprit}, which cannot run"
            elif isinstance(step, BindingStep):
                tasks[step.label] = (step.label, self._binding(step))
            elif isinstance(step, ProcessorStep) and (processor := self._instance(step, kept)):
                readers = [self.reader(source) for source in step.sources]
                tasks[step.label] = (step.label, self._evaluation(step.name, processor, readers))
                for device in step.devices if processor.every_sample else ():
                    on_sample[device].update({label: tasks[label] for label in self._upstream(step)})
                    on_sample[device][f"observe {step.name}"] = (step.label, _observation(processor, readers))
            if step.label in tasks:
                (self._eager if step.timing == "eager" else self._lazy).append(tasks[step.label])
        for name in self.readers.outputs.keys() - self._processors.keys():
            del self.readers.outputs[name]
        for device, bank in self._sensors.banks.items():
            bank.on_sample = partial(self._run, list(on_sample[device].values()))

    def _is_a_guests(self, binding: Binding) -> bool:
        """A guest gets about in its own site's loop."""
        return binding.attribute in POSE_PARTS and self._scene.by_name[binding.entity].origin == GUEST

    def _upstream(self, step: Step) -> list[str]:
        """All that feeds a step, in the order of the plan."""
        found, waiting = set(), list(step.after)
        while waiting:
            if (label := waiting.pop()) not in found:
                found.add(label)
                waiting += self._steps[label].after
        return sorted(found, key=self._places.__getitem__)

    def _instance(
        self, step: ProcessorStep, kept: dict[str, tuple[ProcessorSpec, Processor]]
    ) -> Processor | None:
        """A processor keeps its state for as long as its own configuration stays the same."""
        try:
            is_kept = step.name in kept and kept[step.name][0] == step.spec
            processor = kept[step.name][1] if is_kept else step.type(step.settings)
            processor.connect({name: port.kind for name, port in step.ports.items()})
        except Exception as error:
            self.faults[step.label] = f"it failed to start: {error!r}"
            return None
        self._processors[step.name] = (step.spec, processor)
        return processor

    def _evaluation(self, name: str, processor: Processor, readers: list[Reader]) -> Callable[[], None]:
        outputs, tick, evaluate = self.readers.outputs, self._tick, processor.evaluate

        def run() -> None:
            outputs[name] = evaluate(tick, *[read() for read in readers])

        return run

    def _binding(self, step: BindingStep) -> Callable[[], None]:
        binding, (source,) = step.binding, step.sources
        assert source is not None
        read, slot = self.reader(source), self._scene.by_name[binding.entity].slot
        if binding.attribute not in POSE_PARTS:
            return self._derivation(step.label, binding, slot, read)
        columns = (
            slice(0, 7) if binding.attribute == "pose" else PART_COLUMNS[POSE_PARTS[binding.attribute][0]]
        )
        target = self._scene.local[slot, columns]

        def copy_reading() -> None:
            values = read().tolist()
            # An entity stays put until its sensor is heard from, and whenever the numbers are bad.
            if values[TIMESTAMP] and math.isfinite(sum(part := values[columns])):
                target[:] = part

        def copy_part() -> None:
            if math.isfinite(sum(part := read())):
                target[:] = part

        def copy_scale() -> None:
            if 1e-6 <= (value := read() if source.kind == "number" else read().item(SCALE)) <= 1e6:
                target[0] = value

        if binding.attribute == "scale":
            return copy_scale
        if source.kind != "pose":
            return copy_part
        if binding.entity == f"{next(iter(self._site.participants))}.head":
            self._head = read
        return copy_reading

    def _derivation(self, label: str, binding: Binding, slot: int, read: Reader) -> Callable[[], None]:
        attribute = attributes()[binding.attribute]
        last: Any = attribute.of(self._scene.by_slot[slot].values)
        last = tuple(last) if isinstance(last, list) else last

        def run() -> None:
            nonlocal last
            if (value := read()) == last:
                return
            last = value
            try:
                self.readers.derived[binding.entity, binding.attribute] = value = attribute.check(value)
            except Refusal as refusal:
                self.faults[label] = str(refusal)
            else:
                self.faults.pop(label, None)
                self._derive(Derive(binding.entity, binding.attribute, binding.source, value))

        return run


def _observation(processor: Processor, readers: list[Reader]) -> Callable[[], None]:
    observe = processor.observe
    return lambda: observe(*[read() for read in readers])


def _configuration(step: Step) -> object:
    return step.spec if isinstance(step, ProcessorStep) else step.sources
