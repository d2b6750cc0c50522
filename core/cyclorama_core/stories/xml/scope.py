"""What the names in one case of an action stand for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from cyclorama_core.scene.attributes import attributes
from cyclorama_core.stories.program import Call, Do, Expression, Let, Local, State, Statement, Value, call
from cyclorama_core.stories.xml.problems import Mistake, Place
from cyclorama_core.stories.xml.survey import Outline, Survey
from cyclorama_core.stories.xml.values import Declared, at, computed, fixed, joined, pattern_of, table
from cyclorama_proto.errors import Refusal, suggest

SELF = call("self")
_PLACEMENT = {
    "position": ("position", "from_millimetres", "to_millimetres"),
    "orientation": ("rotation", "from_heading", "to_heading"),
}
"""The state that every agent has: its attribute, and the conversions to that and back."""
RESERVED = ("SELF", "ARGS", "channel", *_PLACEMENT)


def member(value: Expression, name: str) -> Expression:
    return call("len", value) if name == "length" else call("item", value, name)


def _placement_in(name: Expression) -> tuple[Expression, str] | None:
    """The agent and the part, if this is such as `position`, `guard.position` or `{@who}.position`."""
    *before, last = name.arguments if isinstance(name, Call) and name.function == "text" else [name]
    owner, dot, part = (fixed(last) or "").rpartition(".")
    if part not in _PLACEMENT or (before and not dot) or owner == "ARGS":
        return None
    return (SELF if not before and owner in ("", "SELF") else joined([*before, Value(owner)])), part


class Scope:
    def __init__(self, story: Survey, outline: Outline, action: str = "") -> None:
        self.story, self.outline, self.action = story, outline, action
        self.from_zero: list[str] = []
        """The counters of the loops around here that begin at 0."""
        self._locals: dict[str, Declared] = {}
        self._read: set[str] = set()

    def later(self, place: Place, check: Callable[[], None]) -> None:
        self.story.checks.append((place, check))

    def entity(self, name: Expression, place: Place) -> Expression:
        if fixed(name) == "SELF":
            return SELF
        if (text := fixed(name)) is not None:
            self.later(place, partial(self.story.check_entity, text))
        return name

    def outlines_of(self, entity: Expression) -> list[Outline]:
        """The agents and prototypes that it is known to stand for."""
        named = self.story.outlines.get(fixed(entity) or "")
        return self.outline.family if entity == SELF else [named] if named else []

    def type_of(self, name: Expression) -> Declared:
        owner, _, last = (fixed(name) or "").rpartition(".")
        outline = self.outline if owner in ("", "SELF") else self.story.outlines.get(owner, Outline(""))
        return self._locals.get(fixed(name) or "") or outline.variables.get(last, Declared())

    def declare(self, name: str, declared: Declared) -> None:
        self._locals[name] = declared

    @contextmanager
    def counting(self, first: Sequence[Statement]) -> Iterator[None]:
        around = self.from_zero
        starts = [each for each in first if isinstance(each, Let) and each.value == Value(0)]
        self.from_zero = [*around, *(str(each.name) for each in starts)]
        yield
        self.from_zero = around

    def read(self, name: Expression, place: Place, indices: Sequence[Expression] = ()) -> Expression:
        value = self._whole(name, place)
        for index in indices:
            value = call("element", value, index)
        return value

    def own_placement(self, name: Expression, place: Place) -> Expression | None:
        """A position or an orientation as it is set, which is relative to what carries the agent."""
        if not (placement := _placement_in(name)):
            return None
        attribute, _, from_ours = _PLACEMENT[placement[1]]
        return call(from_ours, call("get", self.entity(placement[0], place), attribute))

    def _whole(self, name: Expression, place: Place) -> Expression:
        text = fixed(name)
        if text in self._locals:
            self._read.add(text)
            return Local(text)
        if placement := _placement_in(name):
            attribute, _, from_ours = _PLACEMENT[placement[1]]
            return call(from_ours, call("placement", self.entity(placement[0], place), attribute))
        if text is None:
            return call("lookup", name)
        text = text.removeprefix("SELF.")
        owner, _, last = text.rpartition(".")
        self.story.reads_channel |= last == "channel" and owner != "ARGS"
        if text in self.outline.variables:
            return State(text)
        if text == "SELF":
            return SELF
        if owner and owner != "ARGS":
            if last == "length" or owner in self._locals or owner.startswith("ARGS."):
                return member(self._whole(Value(owner), place), last)
            self.later(place, partial(self._check_others, owner, last))
            return call("get", owner, last)
        if "ARGS" not in (text, owner):
            self.later(place, partial(self._check_own, text))
        return call("lookup", text)

    def write(
        self,
        name: Expression,
        value: Expression,
        place: Place,
        indices: Sequence[Expression] = (),
        may_declare: bool = True,
    ) -> Statement:
        """With `may_declare`, a name that is new becomes a local variable."""
        text = fixed(name)
        if indices:
            return self._write_element(name, value, place, indices)
        if may_declare and text is not None and self._is_new(text):
            self._locals[text] = Declared()
            self.later(place, partial(self._note_if_unread, text, place))
        if text in self._locals:
            return at(place, Let(text, self._locals[text].converted(value)))
        return self._write_state(name, value, place)

    def _is_new(self, name: str) -> bool:
        is_taken = "." in name or name in RESERVED or name in self._locals
        return not (is_taken or any(name in each.variables for each in self.outline.family))

    def _write_state(self, name: Expression, value: Expression, place: Place) -> Statement:
        if placement := _placement_in(name):
            attribute, to_ours, _ = _PLACEMENT[placement[1]]
            values = table(**{attribute: computed(to_ours, value)})
            return at(place, Do(call("set", self.entity(placement[0], place), values)))
        if (text := fixed(name)) is None:
            for each in self.outline.family:
                each.made_names.add(pattern_of(name))
        elif text.partition(".")[0] == "ARGS" or text in RESERVED:
            raise Mistake(f"{text[:60]} cannot be set; use a variable of your own", place)
        else:
            self._whole(name, place)
        declared = self.type_of(name)
        return at(place, Do(call("assign", name, declared.converted(value) if declared.is_array else value)))

    def _write_element(
        self, name: Expression, value: Expression, place: Place, indices: Sequence[Expression]
    ) -> Statement:
        if _placement_in(name) or "." in pattern_of(name).removeprefix("SELF."):
            raise Mistake("only the elements of an agent's own arrays can be set; set this as a whole", place)
        declared = self.type_of(name)
        if declared.type != "any" and not declared.is_array:
            raise Mistake(f'{fixed(name)} is not an array; declare it with array="y", or with []', place)
        items, item = self.read(name, place, indices[:-1]), declared.item
        return at(place, Do(call("set_element", items, indices[-1], item.converted(value), item.empty)))

    def _check_own(self, name: str) -> None:
        if not (name == "channel" or name in self._locals or self.outline.may_have(name)):
            known = [*self.outline.variables, *self._locals, *RESERVED]
            raise Refusal(f"there is no state {name[:60]!r}; {suggest(name, known)}")
        self._read.add(name)

    def _check_others(self, owner: str, name: str) -> None:
        if owner in self.outline.variables:
            raise Refusal(f"{owner} holds a value; for the agent that it names, write {{@{owner}}}.{name}")
        self.story.check_entity(owner)
        other = self.story.outlines.get(owner)
        if other and not (name == "channel" or other.may_have(name) or name in attributes()):
            raise Refusal(f"{owner} has no state {name[:60]!r}; {suggest(name, other.variables)}")

    def _note_if_unread(self, name: str, place: Place) -> None:
        if name not in self._read and self.story.problems.takes_notes:
            hint = suggest(name, self.outline.variables)
            self.story.problems.note(place, f"{name[:60]} is never read, and is not among its state; {hint}")
