"""The edits that put a story and its agents into a scene."""

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

import msgspec

from cyclorama_core.behaviours.attributes import INTERACTIVE
from cyclorama_core.recording.attributes import REGION
from cyclorama_core.stories.attributes import STORY
from cyclorama_core.stories.behaviours import CROSSINGS, LOOKOUT
from cyclorama_core.stories.linking import kinds_of
from cyclorama_core.stories.program import Program
from cyclorama_proto.edits import Attach, Change, Put, Update
from cyclorama_proto.errors import checked
from cyclorama_proto.scene import BehaviourSpec, Entity
from cyclorama_proto.values import to_name

AGENT = "agent"
WAND_SIGNALS = frozenset(("press", "unpress", "hover", "unhover"))


def entity_of(story: str) -> str:
    return f"story.{story}"


def check(program: Program) -> None:
    """Raises `Refusal`, with the file and the line, if it cannot run."""
    kinds_of(program)


def attachment(entity: str, story: str, kind: str, state: Mapping[str, Any]) -> Attach:
    return Attach(entity, AGENT, BehaviourSpec(AGENT, {"story": story, "kind": kind, "state": dict(state)}))


def changes_for(name: str, program: Program, exists: Container[str]) -> list[Change]:
    """An entity that `exists` keeps the attributes that the program does not give."""
    check(program)
    changes: list[Change] = [
        Put(checked(to_name, entity_of(name)), {STORY.name: msgspec.to_builtins(program)})
    ]
    for entity, role in program.agents.items():
        changes.append((Update if entity in exists else Put)(checked(to_name, entity), role.attributes))
        if role.kind is not None:
            changes.append(attachment(entity, name, role.kind, role.state))
    return changes


def needs_of(entity: Entity, signals: Iterable[str]) -> Iterator[Change]:
    """What makes an entity send these signals."""
    if not INTERACTIVE.of(entity.values) and not WAND_SIGNALS.isdisjoint(signals):
        yield Update(entity.name, {INTERACTIVE.name: True})
    is_watched = any(spec.type == LOOKOUT for spec in entity.behaviours.values())
    if REGION.of(entity.values) and not is_watched and any(each in CROSSINGS for each in signals):
        yield Attach(entity.name, LOOKOUT, BehaviourSpec(LOOKOUT))
