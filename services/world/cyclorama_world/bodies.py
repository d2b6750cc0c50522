"""The world's rules for bodies: how many there may be, and what they may follow and wear."""

from collections.abc import Callable, Mapping
from typing import Any

from cyclorama_core.bodies.attributes import BODY
from cyclorama_core.dataflow.body_chain import drive_of, drive_sources
from cyclorama_core.dataflow.sources import Sources
from cyclorama_core.faces.attributes import SPEECH, can_be_spoken
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_proto.bodies import MOST_BODIES
from cyclorama_proto.errors import Refusal
from cyclorama_world.draft import Draft
from cyclorama_world.fitting import Fitter


def _problems(values: Mapping[str, Any], sources: Sources) -> dict[str, str]:
    return drive_sources(drive_of(values, sources.site), sources)[1] if BODY.name in values else {}


class BodyRules:
    def __init__(self, scene: Scene, fitter: Fitter) -> None:
        self._scene, self._fitter = scene, fitter
        self._slots: set[int] = set()

    def changed(self, change: SceneChange) -> None:
        self._slots.difference_update(entity.slot for entity in change.removed + change.entities)
        self._slots.update(entity.slot for entity in change.entities if BODY.name in entity.values)

    def loses_one(self, draft: Draft) -> bool:
        """Whether an entity stays, but without the joints that the flow may read."""
        return any(BODY.name not in draft.changed[slot].values for slot in draft.changed.keys() & self._slots)

    def check(self, draft: Draft, sources: Callable[[], Sources], is_loaded: bool) -> None:
        """Only a source that is newly named must exist. A body does without one that has gone.

        It does so too in a saved world, which may be loaded at any site.
        """
        bodies = [entity for entity in draft.changed.values() if BODY.name in entity.values]
        if bodies and len(bodies) + len(self._slots - draft.changed.keys() - draft.removed) > MOST_BODIES:
            raise Refusal(f"a scene holds at most {MOST_BODIES:,} bodies", "too_large")
        for entity in bodies:
            before = self._scene.by_slot.get(entity.slot)
            old, new = (before.values if before else {}), entity.values
            if BODY.of(old) != BODY.of(new) and not is_loaded:
                known = _problems(old, sources())
                for key, why in _problems(new, sources()).items():
                    if why != known.get(key):
                        raise Refusal(f"{entity.name}: body: {key}: {why}")
            sound = (SPEECH.of(new) or {}).get("sound") if SPEECH.of(new) != SPEECH.of(old) else None
            if sound and not is_loaded and not can_be_spoken(draft.get(sound)):
                raise Refusal(f"{entity.name}: speech: there is no entity {sound!r} with a sound file")
            self._fitter.check_body(entity.name, old, new)
