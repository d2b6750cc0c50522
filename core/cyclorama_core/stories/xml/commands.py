"""Matches a command's words with the forms that an engine understands."""

from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from cyclorama_core.scene.attributes import check_values
from cyclorama_core.stories.program import Do, Expression, Statement, Value, call
from cyclorama_core.stories.xml.expressions import words
from cyclorama_core.stories.xml.nodes import Node
from cyclorama_core.stories.xml.problems import Place
from cyclorama_core.stories.xml.scope import Scope
from cyclorama_core.stories.xml.values import at, fixed, joined, table
from cyclorama_proto.errors import Refusal


@dataclass
class Order:
    """A command, with the words that stand where its form has capitals."""

    scope: Scope
    place: Place
    slots: dict[str, Expression]

    def __getitem__(self, slot: str) -> Expression:
        return self.slots[slot]

    @property
    def agent(self) -> Expression:
        return self.scope.entity(self["AGENT"], self.place)

    def set(self, **values: Any) -> Expression:
        if isinstance(given := table(**values), Value):
            check_values(given.value)
        return call("set", self.agent, given)

    def note(self, message: str) -> None:
        self.scope.story.problems.note(self.place, message)


Meaning = Callable[[Order], Expression]


def _matched(form: list[str], given: list[Expression]) -> dict[str, Expression] | None:
    """`[word]` may be left out, and `SLOT...` takes as many words as the others leave."""
    for index, part in enumerate(form):
        if part.startswith("["):
            before, after = form[:index], form[index + 1 :]
            return _matched([*before, part[1:-1], *after], given) or _matched(before + after, given)
    for index, part in enumerate(form):
        if part.endswith("...") and (end := len(given) - len(form) + index + 1) > index + 1:
            spaced = [each for word in given[index:end] for each in (Value(" "), word)]
            given = [*given[:index], joined(spaced[1:]), *given[end:]]
    if len(form) != len(given):
        return None
    pairs = list(zip(form, given, strict=True))
    if any(part.islower() and part != (fixed(word) or "").lower() for part, word in pairs):
        return None
    return {part.rstrip("."): word for part, word in pairs if part.isupper()}


@dataclass
class Engine:
    name: str
    forms: dict[str, Meaning] = field(default_factory=dict)

    def command(self, *forms: str) -> Callable[[Meaning], Meaning]:
        def add(meaning: Meaning) -> Meaning:
            self.forms |= dict.fromkeys(forms, meaning)
            return meaning

        return add

    def translate(self, node: Node, scope: Scope) -> list[Statement]:
        node.expect("hold", text=True, children=False)
        node.flag("hold")  # all that an action does reaches the scene together in any case
        given = words(node.text, node.place, scope)
        for form, meaning in self.forms.items():
            if slots := _matched(form.split(), given):
                return [at(node.place, Do(meaning(Order(scope, node.place, slots))))]
        said = " ".join(node.text[:100].split())
        raise Refusal(
            f"the {self.name} engine has no command {said!r}; the nearest is {self._nearest(said)!r}"
        )

    def _nearest(self, said: str) -> str:
        def likeness(form: str) -> tuple[int, int]:
            keywords = [part for part in form.split() if part.isalpha() and part.islower()]
            found = sum(bool(get_close_matches(each, said.lower().split(), 1, 0.7)) for each in keywords)
            return 2 * found - len(keywords) // 2, found - len(keywords)

        return max(self.forms, key=likeness)
