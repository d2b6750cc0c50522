"""The table of attributes. A commit holds whole entities, so what has changed is found by comparing."""

from collections.abc import Iterable, Iterator
from typing import Any

from cyclorama_core.recording.reading import Recording
from cyclorama_core.scene.store import Scene, SceneChange, as_typed
from cyclorama_core.scene.tables import PART_COLUMNS
from cyclorama_core.scene.writers import PARTS
from cyclorama_proto.scene import Entity
from cyclorama_recorder.exports.kinds import Progress
from cyclorama_recorder.exports.options import TableOptions
from cyclorama_recorder.exports.sweep import Sweep
from cyclorama_recorder.exports.tables.columns import Block, in_blocks
from cyclorama_recorder.exports.tables.events import as_json

_Row = tuple[str, str, str | None, str | None]


class _Ledger:
    """The scene as it was last told."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._entities: dict[int, tuple[Entity, dict[str, Any]]] = {}
        self._bindings: dict[tuple[str, str], str] = {}

    def opening(self) -> Iterator[_Row]:
        yield from self._compare(self._scene.snapshot().entities, "initial")
        yield from self._rewire("initial")

    def after(self, change: SceneChange) -> Iterator[_Row]:
        for entity in change.removed:
            del self._entities[entity.slot]
            yield entity.name, "removed", None, None
        yield from self._compare(change.entities, "created")
        if change.rewired:
            yield from self._rewire("set")

    def _compare(self, entities: Iterable[Entity], if_new: str) -> Iterator[_Row]:
        for entity in entities:
            before, old = self._entities.get(entity.slot, (None, {}))
            new = entity.values | {"parent": self._scene.parent_name(entity), "holder": entity.holder}
            new |= {f"behaviour:{name}": _described(each) for name, each in entity.behaviours.items()}
            self._entities[entity.slot] = entity, new
            changed = {key: new.get(key) for key in old | new if old.get(key) != new.get(key)}
            for part, (name, columns) in enumerate(zip(PARTS, PART_COLUMNS, strict=True)):
                if before is None or before.epochs[part] != entity.epochs[part]:
                    numbers = list(as_typed(entity.placement))[columns]
                    changed[name] = numbers if len(numbers) > 1 else numbers[0]
            for key, value in changed.items():
                yield entity.name, "set" if before else if_new, key, as_json(value)

    def _rewire(self, change: str) -> Iterator[_Row]:
        old, new = self._bindings, {key: each.source for key, each in self._scene.bindings.items()}
        self._bindings = new
        for key in old | new:
            if old.get(key) != new.get(key):
                yield key[0], change, f"binding:{key[1]}", as_json(new.get(key))


def _described(behaviour: Any) -> dict[str, Any]:
    started = behaviour.run.started if behaviour.run else None
    return {"type": behaviour.type, "settings": behaviour.settings, "on": behaviour.on, "started": started}


def changes(recording: Recording, options: TableOptions, progress: Progress) -> Iterator[Block]:
    return in_blocks(_rows(Sweep(recording, *options.times(recording), progress)))


def _rows(sweep: Sweep) -> Iterator[tuple[Any, ...]]:
    """Each commit is compared as it is applied, since a later one in the same frame may undo it."""
    ledger, waiting = _Ledger(sweep.scene), list[_Row]()
    for index, (time, shown) in enumerate(sweep.frames()):
        if index == 0:
            waiting.extend(ledger.opening())
            sweep.on_change.append(lambda change: waiting.extend(ledger.after(change)))
        yield from ((time, shown.frame, *row) for row in waiting)
        waiting.clear()
