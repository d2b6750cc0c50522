"""Makes and removes a guest's people in the host's scene. No I/O.

A guest starts as the script declared the host's first participant: in the same place or beside it, with the
same way of getting about, and with the same things on the wand.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from cyclorama_core.dataflow.extracts import feeding, reads_from, without
from cyclorama_core.display.attributes import NEWCOMER
from cyclorama_core.scene.writers import PARTS
from cyclorama_proto.edits import Bind, Delete, Release, SetProcessor
from cyclorama_proto.errors import Refusal
from cyclorama_proto.link import Whereabouts
from cyclorama_proto.scene import GUEST, POSE_PARTS, USER, Flow
from cyclorama_world.declaration import Declaration
from cyclorama_world.link.elbow_room import ElbowRoom
from cyclorama_world.transaction import Transaction

PARTS_OF_A_PERSON = ("room", "head", "wand", "body")
_AT_REST = {"head": (0.0, 1.6, 0.0), "wand": (0.25, 1.2, -0.35)}


class Example:
    """What the script declared for one participant."""

    def __init__(self, declaration: Declaration, person: str) -> None:
        self._person, entities = person, declaration.entities
        self._values = {name: each.values for name, each in entities.items()}
        flow = declaration.flow
        moving = (b for b in flow.bindings if b.entity == f"{person}.room" and b.attribute in POSE_PARTS)
        self._flow = feeding(flow, moving)
        children: dict[Any, list[str]] = {}
        for name, declared in entities.items():
            children.setdefault(declared.values.get("parent") if declared.made else None, []).append(name)
        self._carried = list(children.pop(f"{person}.wand", ()))
        for name in self._carried:  # it grows meanwhile, so parents come first
            self._carried += children.pop(name, ())

    def admit(
        self, transaction: Transaction, person: str, where: Whereabouts | None, space: ElbowRoom
    ) -> None:
        draft, room = transaction.draft, f"{person}.room"
        for name in (f"{person}.{part}" for part in PARTS_OF_A_PERSON):
            if name in draft:
                raise Refusal(f"the world has an entity {name!r} already; invite by another name", "conflict")
            draft.create(name, GUEST)
        for part, position in _AT_REST.items():
            draft.assign(draft.open(f"{person}.{part}"), {"parent": room, "position": position})
        height = (self._of("body").get("body") or {}).get("height")
        drive = {"person": person} | ({"height": height} if height else {})
        draft.assign(draft.open(f"{person}.body"), {"parent": room, "shape": "person", "body": drive})
        start = {key: value for key, value in self._of("room").items() if key in ("parent", *PARTS)}
        if where and (where.parent is None or where.parent in draft):
            at = where.placement
            start = {"parent": where.parent, "position": at[:3], "rotation": at[3:7], "scale": at[7]}
            draft.assign(draft.open(room), start)
        else:
            parent = {} if start.get("parent") in draft else {"parent": None}
            draft.assign(entity := draft.open(room), start | parent)
            draft.assign(entity, {"position": space.claim(entity), NEWCOMER.name: True})
        self._equip(transaction, person)

    def _of(self, part: str) -> dict[str, Any]:
        return self._values.get(f"{self._person}.{part}", {})

    def _equip(self, transaction: Transaction, person: str) -> None:
        draft = transaction.draft
        for name in self._carried:
            values = dict(self._values[name])
            values["parent"] = self._renamed(values["parent"], person)
            if isinstance(rigid := values.get("rigid"), dict) and rigid.get("follows"):
                values["rigid"] = rigid | {"follows": self._renamed(rigid["follows"], person)}
            if (copy := self._renamed(name, person)) not in draft and values["parent"] in draft:
                try:
                    draft.assign(draft.create(copy, USER), values)
                except Refusal:  # it names something that has been deleted since
                    if copy in draft:
                        transaction.make(Delete(copy))
        for name, spec in self._flow.processors.items():
            inputs = {port: self._renamed(source, person) for port, source in spec.inputs.items()}
            transaction.make(SetProcessor(self._renamed(name, person), replace(spec, inputs=inputs)))
        for binding in self._flow.bindings:
            transaction.make(Bind(f"{person}.room", binding.attribute, self._renamed(binding.source, person)))

    def _renamed(self, text: str, person: str) -> str:
        if text.startswith((f"{self._person}.", f"{self._person}-")):
            return person + text.removeprefix(self._person)
        if text in self._flow.processors:
            return f"{person}-{text}"
        return f"{person}.{text}" if text in self._carried else text


def dismiss(transaction: Transaction, people: Iterable[str], held: Iterable[str]) -> None:
    """They let go where things are, and take with them what they carry and whatever follows them."""
    draft, people = transaction.draft, set(people)
    for name in held:
        if (entity := draft.get(name)) and entity.holder in people:
            transaction.make(Release(name, entity.holder))
    gone: set[str] = set()
    for room in filter(
        None, (draft.get(f"{person}.{part}") for part in PARTS_OF_A_PERSON for person in people)
    ):
        gone |= transaction.remove(room)
    flow = Flow(list(dict.fromkeys(transaction.bindings.values())), transaction.processors)
    rest = without(flow, reads_from(gone))
    transaction.processors = rest.processors
    for binding in set(flow.bindings) - set(rest.bindings):
        with suppress(Refusal):
            transaction.make(Bind(binding.entity, binding.attribute, None))
