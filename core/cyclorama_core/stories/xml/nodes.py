"""An element of a story, which knows where it was written."""

from collections.abc import Collection
from dataclasses import dataclass, field

from cyclorama_core.stories.functions.paper import flag
from cyclorama_core.stories.xml.problems import Mistake, Place
from cyclorama_proto.errors import suggest


@dataclass(eq=False)
class Node:
    """Its own name and those of its attributes are in lower case."""

    name: str
    attributes: dict[str, str]
    place: Place
    children: list["Node"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    text_line: int = 0

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def get(self, attribute: str, default: str = "") -> str:
        return self.attributes.get(attribute) or default

    def need(self, attribute: str) -> str:
        if not (value := self.get(attribute)):
            raise self.mistake(f'<{self.name}> needs {attribute}="..."; add it')
        return value

    def flag(self, attribute: str, default: bool = False) -> bool:
        return bool(flag(text)) if (text := self.get(attribute)) else default

    def named(self, *names: str) -> list["Node"]:
        return [child for child in self.children if child.name in names]

    def expect(self, *attributes: str, text: bool = False, children: bool = True) -> None:
        """Refuse what would otherwise be passed over in silence."""
        for given in self.attributes:
            if given not in attributes:
                hint = suggest(given, attributes) if attributes else "remove it"
                raise self.mistake(f"<{self.name}> has no attribute {given[:60]!r}; {hint}")
        if self.text and not text:
            raise self.mistake(
                f"<{self.name}> holds no text; remove {self.text[:40]!r}, or make it a comment"
            )
        if self.children and not children:
            raise self.children[0].mistake(f"<{self.name}> holds no other element; close it first")

    def misplaced(self, within: str, allowed: Collection[str]) -> Mistake:
        return self.mistake(f"<{self.name[:60]}> does not belong in {within}; {suggest(self.name, allowed)}")

    def mistake(self, message: str) -> Mistake:
        return Mistake(message, self.place)
