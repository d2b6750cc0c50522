"""The statements of ASL, the Advanced Scripting Language: C's, with a story's elements among them."""

import re
from collections.abc import Callable

from cyclorama_core.stories.program import (
    Break,
    Call,
    Continue,
    Expression,
    If,
    Let,
    Local,
    Return,
    Statement,
    Value,
    While,
    call,
)
from cyclorama_core.stories.xml.expressions import ARITHMETIC, Expressions
from cyclorama_core.stories.xml.markup import read_markup
from cyclorama_core.stories.xml.nodes import Node
from cyclorama_core.stories.xml.problems import Place
from cyclorama_core.stories.xml.scope import Scope
from cyclorama_core.stories.xml.values import TYPES, Declared, at

_ASSIGNMENTS = ("=", "++", "--", *(f"{sign}=" for sign in ARITHMETIC))
_ELEMENT = re.compile(
    r"""<!--.*?-->|<\w(?:"[^"<]*"|'[^'<]*'|[^<>"'])*+(?<=/)>|<(\w++).*?</\1\s*>|<[^\n]*""", re.DOTALL
)
"""The last choice takes a broken one, for the XML reader to explain."""


class _Statements(Expressions):
    def __init__(
        self, text: str, origin: Place, scope: Scope, step: Callable[[Node], list[Statement]]
    ) -> None:
        super().__init__(text, origin, scope)
        self._step, self._loops = step, 0

    def until(self, closing: str) -> list[Statement]:
        statements: list[Statement] = []
        while self.peek() not in (closing, ""):
            statements += self._statement()
        return statements

    def _statement(self) -> list[Statement]:
        token, place = self.peek(), self.place
        if token == "<":
            element = self.match(_ELEMENT)
            if element.startswith("<!--") and element.endswith("-->"):
                return []
            if (node := read_markup(element.encode(), place, self.scope.story.problems)).name == "asl":
                raise node.mistake("this is ASL already; remove the inner <asl>")
            return self._step(node)
        with self.nested():
            if self.take("{"):
                statements = self.until("}")
                if not self.take("}"):
                    raise self.mistake(f"the {{ of line {place.line} is never closed; add }}")
                return statements
            if self.take("if"):
                test, then = self._test(), self._statement()
                return [at(place, If(test, then, self._statement() if self.take("else") else []))]
            if self.take("while"):
                return [at(place, While(self._test(), self._loop()))]
            if self.take("do"):
                return self._do(place)
            if self.take("for"):
                return self._for(place)
            is_jump = self.take("break", "continue", "return")
            statements = [self._jump(token, place)] if is_jump else self._simple(";")
        self.need(";")
        return statements

    def _jump(self, word: str, place: Place) -> Statement:
        if word != "return" and not self._loops:
            raise self.mistake(f"{word} is outside any loop; use return to end the action")
        return at(place, Return() if word == "return" else Break() if word == "break" else Continue())

    def _test(self) -> Expression:
        self.need("(")
        test = self.expression()
        if self.peek() == "=":
            raise self.mistake("= assigns; to compare, write ==")
        self.need(")")
        return test

    def _loop(self) -> list[Statement]:
        self._loops += 1
        body = self._statement()
        self._loops -= 1
        return body

    def _do(self, place: Place) -> list[Statement]:
        body, again = self._loop(), f"again {self._loops}"
        self.need("while")
        step = at(self.place, Let(again, self._test()))
        self.need(";")
        return [at(place, Let(again, Value(True))), at(place, While(Local(again), body, [step]))]

    def _for(self, place: Place) -> list[Statement]:
        self.need("(")
        first = self._simple(";")
        self.need(";")
        test = Value(True) if self.peek() == ";" else self.expression()
        self.need(";")
        step = self._simple(")")
        self.need(")")
        with self.scope.counting(first):
            return [*first, at(place, While(test, self._loop(), step))]

    def _simple(self, end: str) -> list[Statement]:
        """Declarations or assignments, with commas between."""
        if self.peek() == end:
            return []
        type_name = self.take(*TYPES)
        statements: list[Statement] = []
        while not statements or self.take(","):
            self.peek()
            statements.append(
                at(self.place, self._declaration(type_name) if type_name else self._assignment())
            )
        return statements

    def _declaration(self, type_name: str) -> Statement:
        place, name = self.place, self.word()
        is_array, length = bool(self.take("[")), None
        if is_array:
            length = None if self.peek() == "]" else self.expression()
            self.need("]")
        declared = Declared(TYPES[type_name], is_array)
        value: Expression = Value(declared.empty)
        if self.take("="):
            value = self.expression()
        elif length:
            value = call("*", [declared.item.empty], call("int", length))
        self.scope.declare(name, declared)
        return self.scope.write(Value(name), value, place)

    def _assignment(self) -> Statement:
        place, sign = self.place, self.take("++", "--")
        if self.peek() == "else":
            raise self.mistake("this else follows no if; put { and } around several statements")
        self.take("@")
        name, indices = self.target("a statement")
        if not (sign := sign or self.take(*_ASSIGNMENTS)):
            raise self.mistake(f"expected =, += or the like {self.before_next()}")
        value = Value(1) if sign in ("++", "--") else self.expression()
        if sign != "=":
            value = Call(ARITHMETIC[sign[0]], [self.scope.read(name, place, indices), value])
        return self.scope.write(name, value, place, indices)


def read_asl(
    text: str, origin: Place, scope: Scope, step: Callable[[Node], list[Statement]]
) -> list[Statement]:
    """`step` translates the elements in it."""
    return _Statements(text, origin, scope, step).until("")
