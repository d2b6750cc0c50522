"""Reads XML into nodes. A slip is reported and then mended in memory, so that the rest is read too."""

import re
from dataclasses import dataclass
from xml.parsers import expat

from cyclorama_core.stories.xml.nodes import Node
from cyclorama_core.stories.xml.problems import Mistake, Place, Problems
from cyclorama_core.stories.xml.recognising import AGENTS
from cyclorama_core.xml import DEEPEST, marked_encoding

_CLOSING_TAG = re.compile(rb"</([^\s<>]+)\s*>")
_UNCLOSED_QUOTE = re.compile(
    rb"""<[\w:]+(?:\s+[\w:]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'))*+\s+([\w:]+)\s*=\s*(["'])"""
)
_BARE_SIGN = re.compile(rb"&(?!#?\w+;)|<(?=[\s=\d])")
_NO_ENTITIES = "XML entities are not expanded, and a DOCTYPE is not read; remove it, and write the text out"


@dataclass
class _Slip:
    message: str
    start: int
    end: int
    mend: bytes


class _Reading:
    def __init__(self, content: bytes, encoding: str | None, origin: Place) -> None:
        self.content, self._origin = content, origin
        self.open = [Node("", {}, origin)]
        self._spellings = [""]
        self.parser = parser = expat.ParserCreate(encoding)
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.CommentHandler = lambda comment: self._text("\n" * comment.count("\n"))
        parser.StartDoctypeDeclHandler = self._doctype

    def place(self, line: int) -> Place:
        return Place(self._origin.file, self._origin.line + line - 1, self.open[-1].place.agent)

    def place_of(self, index: int) -> Place:
        return self.place(len((self.content[:index] + b".").splitlines()))

    def _start(self, tag: str, given: dict[str, str]) -> None:
        place = self.place(self.parser.CurrentLineNumber)
        if len(self.open) > DEEPEST:
            raise Mistake(f"it is nested more deeply than the limit of {DEEPEST}", place)
        name = tag.rpartition(":")[2].lower()
        attributes = {
            key.lower(): value.strip() for key, value in given.items() if ":" not in key and key != "xmlns"
        }
        if name in AGENTS:
            place = place._replace(agent=attributes.get("name", ""))
        self.open[-1].children.append(node := Node(name, attributes, place))
        self.open.append(node)
        self._spellings.append(tag)

    def _end(self, _: str) -> None:
        self.open.pop()
        self._spellings.pop()

    def _text(self, text: str) -> None:
        node = self.open[-1]
        node.text_line = node.text_line or self.place(self.parser.CurrentLineNumber).line
        node.pieces.append(text)

    def _doctype(self, _name: str, system: str | None, _public: str | None, has_declarations: int) -> None:
        if system or has_declarations:
            raise Mistake(_NO_ENTITIES, self.place(self.parser.CurrentLineNumber))

    def slip(self, why: str) -> _Slip | None:
        content, at = self.content, self.parser.ErrorByteIndex
        tag_start = max(content.rfind(b"<", 0, at), 0)
        if why == expat.errors.XML_ERROR_TAG_MISMATCH and (closing := _CLOSING_TAG.match(content, tag_start)):
            wrong, right, line = (
                closing[1].decode(errors="replace"),
                self._spellings[-1],
                self.open[-1].place.line,
            )
            mend = f"</{right}>".encode()
            if wrong in self._spellings:
                message = f"<{right}> of line {line} is still open at </{wrong}>; add </{right}>"
                return _Slip(message, tag_start, tag_start, mend)
            return _Slip(f"<{right}> is closed by </{wrong[:60]}>; write </{right}>", *closing.span(), mend)
        if why != expat.errors.XML_ERROR_INVALID_TOKEN:
            return None
        if opening := _UNCLOSED_QUOTE.match(content, tag_start, at):
            value, bracket, _ = content[opening.end() : at].partition(b">")
            if bracket and opening[2] not in value:
                end, quote = opening.end() + len(value.removesuffix(b"/")), opening[2].decode()
                attribute = content[opening.start(1) : end][:80].decode(errors="replace")
                return _Slip(f"a quote is not closed; write {attribute}{quote}", end, end, opening[2])
        start = max(content.rfind(b"&", 0, at + 1), content.rfind(b"<", 0, at + 1), 0)
        if (sign := _BARE_SIGN.match(content, start)) and at - start < 40:
            escape = "&amp;" if sign[0] == b"&" else "&lt;"
            message = f"XML keeps {sign[0].decode()} for itself; write {escape}, or put ASL in <![CDATA[ ]]>"
            return _Slip(message, *sign.span(), escape.encode())
        return None

    def fault(self, why: str, line: int) -> Mistake:
        innermost = self.open[-1]
        if why == expat.errors.XML_ERROR_UNDEFINED_ENTITY:
            why = "XML entities are not expanded; write the text out"
        elif why == expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT:
            why = "a file has one outer element; put them all in <story> and </story>"
        elif why == expat.errors.XML_ERROR_NO_ELEMENTS and innermost.name:
            return innermost.mistake(f"<{innermost.name}> is never closed; add </{self._spellings[-1]}>")
        else:
            why = f"it is cut off, or is not XML in UTF-8 or the encoding that it declares: {why}"
        return Mistake(why, self.place(line))


def read_markup(content: bytes, origin: Place, problems: Problems) -> Node:
    """`origin` is the place of its first line."""
    encoding = None
    if marked := marked_encoding(content):
        try:
            content, encoding = content.decode(marked).encode(), "utf-8"
        except UnicodeError:
            raise Mistake(f"it is cut off, or is not {marked} as its first bytes say", origin) from None
    blank, content = content[: len(content) - len(content.lstrip())], content.lstrip()
    origin = origin._replace(line=origin.line + blank.count(b"\n"))
    while True:
        reading = _Reading(content, encoding, origin)
        try:
            reading.parser.Parse(content, True)
        except expat.ExpatError as error:
            why = expat.errors.messages[error.code]
            if not (slip := reading.slip(why)):
                raise reading.fault(why, error.lineno) from None
            if (problem := (reading.place_of(slip.start), slip.message)) in problems.errors:
                raise Mistake(slip.message, problem[0]) from None
            problems.add(*problem)
            content = content[: slip.start] + slip.mend + content[slip.end :]
        except Mistake:
            raise
        except (LookupError, ValueError) as error:
            raise Mistake(f"its encoding cannot be read ({error}); save it as UTF-8", origin) from None
        else:
            return reading.open[0].children[0]
