"""Changed devices and spare sensors are stored with a scene, but they are the room's: they go with it."""

import json
from collections.abc import Iterator

from cyclorama_proto.edits import Change, SetDevice, Wear
from cyclorama_proto.scene import Flow


def carry_over(last: Flow, found: Flow) -> Iterator[Change]:
    """What gives the next world, whose flow was `found`, the equipment that the last one had."""
    yield from (Wear(entity, None) for entity in found.spares if entity not in last.spares)
    for name, change in last.devices.items():
        yield SetDevice(name, _table(change.table), until_restart=change.run is not None)
    yield from (Wear(entity, spare.sensor) for entity, spare in last.spares.items())
    for name, change in found.devices.items():
        if name not in last.devices:
            yield SetDevice(name, _table(change.replaces))


def _table(text: str | None) -> dict[str, object] | None:
    return dict(json.loads(text)) if text else None
