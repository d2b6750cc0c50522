"""XML files from other systems, whose writers disagree about case, and about attributes and elements."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from xml.etree import ElementTree

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import to_number

LARGEST_FILE = 2_000_000
DEEPEST = 64
_BYTE_ORDER_MARKS = {BOM_UTF8: "utf-8-sig", BOM_UTF16_LE: "utf-16", BOM_UTF16_BE: "utf-16"}


def _bare(name: str) -> str:
    return name.rpartition("}")[2].lower()


class Element:
    """Names are in lower case, without their namespace."""

    def __init__(self, element: ElementTree.Element) -> None:
        self._element, self.name = element, _bare(element.tag)
        self.attributes = {_bare(key): value.strip() for key, value in element.attrib.items()}
        self.text = (element.text or "").strip()

    def children(self, *names: str) -> list["Element"]:
        """With no names, all."""
        return [Element(each) for each in self._element if not names or _bare(each.tag) in names]

    def child(self, *names: str) -> "Element | None":
        return next(iter(self.children(*names)), None)

    def descendants(self, name: str) -> Iterator["Element"]:
        return (Element(each) for each in self._element.iter() if _bare(each.tag) == name)

    def value(self, name: str) -> str:
        """An attribute, or else a child's text, or else nothing."""
        return self.attributes.get(name) or (child.text if (child := self.child(name)) else "")

    def number(self, name: str, default: float | None = None) -> float:
        if not (text := self.value(name)) and default is not None:
            return default
        try:
            return to_number(float(text))
        except ValueError:
            raise Refusal(f"<{self.name}>: {name} must be a number such as 1.5, not {text[:60]!r}") from None


def marked_encoding(content: bytes) -> str | None:
    """An editor that saves in another encoding leaves the declaration as it was, so the mark wins."""
    return next((name for mark, name in _BYTE_ORDER_MARKS.items() if content.startswith(mark)), None)


def parse_xml(content: bytes) -> Element:
    if len(content) > LARGEST_FILE:
        raise Refusal(f"it is over the limit of {LARGEST_FILE // 10**6} MB", "too_large")
    marked = marked_encoding(content)
    try:
        root = fromstring((content.decode(marked) if marked else content).lstrip())
    except (ElementTree.ParseError, DefusedXmlException, LookupError, ValueError) as error:
        raise Refusal(f"it is cut off, or is not XML: {error}") from None
    level = [root]
    for _ in range(DEEPEST):
        level = [child for parent in level for child in parent]
    if level:
        raise Refusal(f"it is nested more deeply than the limit of {DEEPEST}", "too_large")
    return Element(root)
