"""Tells the outputs that want them of the lab's events: buttons, signals, cues and markers."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack

from cyclorama_core.outputs.driver import Event
from cyclorama_core.service.lifecycle import Lab
from cyclorama_participant.publisher import Publisher
from cyclorama_participant.sensors import SensorDatabase
from cyclorama_proto import subjects
from cyclorama_proto.recording import Marker
from cyclorama_proto.scene import Signal
from cyclorama_proto.sensors import ButtonEvent


def of_button(button: ButtonEvent, names: Sequence[str]) -> Event:
    name = dict(enumerate(names)).get(button.button, str(button.button))
    facts = {"sensor": button.sensor, "button": name, "pressed": button.pressed, "target": button.target}
    return Event(button.timestamp, "button", (button.sensor, name, "down" if button.pressed else "up"), facts)


def of_signal(signal: Signal, now: int) -> Event:
    facts = {"name": signal.name, "value": signal.value, "participant": signal.participant}
    if signal.entity:
        return Event(now, "signal", (signal.entity, signal.name), {"entity": signal.entity} | facts)
    return Event(now, "cue", (signal.name,), facts)


def of_marker(marker: Marker, now: int) -> Event:
    facts = {"text": marker.text, "task": marker.task, "details": marker.details}
    tags = tuple(dict.fromkeys(filter(None, [marker.task, marker.text])))
    return Event(marker.timestamp or now, marker.kind, tags, facts)


async def pass_on_events(lab: Lab, publisher: Publisher, sensors: SensorDatabase) -> None:
    """Runs for good. It has a connection of its own, because none hears what it has sent itself."""
    tell = publisher.tell

    def button(event: ButtonEvent) -> None:
        bank = sensors.banks.get(event.sensor.partition(".")[0])
        tell(of_button(event, bank.kind.buttons if bank else ()))

    async with AsyncExitStack() as stack:
        if publisher.wants_events:
            bus = await stack.enter_async_context(lab.second_bus())
            await bus.listen(subjects.BUTTONS, button)
            await bus.listen(subjects.SIGNALS, lambda signal: tell(of_signal(signal, lab.clock.now())))
            await bus.listen(subjects.MARK, lambda marker: tell(of_marker(marker, lab.clock.now())))
        await asyncio.Event().wait()
