"""ASL's expressions, which are C's, and the `{@...}` that puts one into any text or name."""

import re

from cyclorama_core.stories.functions.paper import numeric
from cyclorama_core.stories.program import Call, Expression, Value, call
from cyclorama_core.stories.xml.problems import Mistake, Place
from cyclorama_core.stories.xml.scanner import Scanner
from cyclorama_core.stories.xml.scope import Scope, member
from cyclorama_core.stories.xml.values import NUMERAL, fixed, joined
from cyclorama_proto.errors import Refusal, suggest

ARITHMETIC = {"+": "+", "-": "-", "*": "*", "/": "quotient", "%": "remainder"}
_LEVELS = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%"))
_LEVEL_OF = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs}
_CONSTANTS = {"true": True, "false": False, "null": None}
_ONE, _TWO, _SOME = range(1, 2), range(2, 3), range(1, 33)
FUNCTIONS = {
    **dict.fromkeys(("abs", "sqrt", "sin", "cos", "tan", "exp", "log", "floor", "ceil", "round"), _ONE),
    **dict.fromkeys(("radians", "degrees", "int", "float", "len", "sum", "choice", "exists"), _ONE),
    **dict.fromkeys(("atan2", "pow", "uniform", "randint", "contains", "get", "distance"), _TWO),
    **dict.fromkeys(("min", "max"), _SOME),
    **dict.fromkeys(("random", "time"), range(1)),
    "aim": _ONE,
}
"""With how many arguments each takes."""
_WORD = re.compile(r"\w+")
_IN_NAME = re.compile(r"(?:\w|\.(?=[^\W\d]|\{@))+")
_IN_TEXT = re.compile(r"(?:[^{]|\{(?!@))++")
_IN_WORD = re.compile(r"(?:[^\s{]|\{(?!@))++")
_IN_QUOTES = {mark: re.compile(rf"(?:[^{mark}{{\\\n]|\{{(?!@)|\\.)++") for mark in "\"'"}
_SPACE, _OPENING = re.compile(r"\s+"), re.compile(r"\{(?=@)")
_WHOLE = re.compile(r"@[^\W\d][\w.]*")
_ESCAPES = {"n": "\n", "t": "\t"}


class Expressions(Scanner):
    def __init__(self, text: str, origin: Place, scope: Scope) -> None:
        super().__init__(text, origin)
        self.scope = scope

    def expression(self) -> Expression:
        with self.nested():
            test = self._binary(0)
            if not self.take("?"):
                return test
            chosen = self.expression()
            self.need(":")
            return call("if", test, chosen, self.expression())

    def _binary(self, lowest: int) -> Expression:
        left = self._unary()
        while (level := _LEVEL_OF.get(sign := self.peek(), -1)) >= lowest:
            self.take(sign)
            self.deepen()
            right = self._binary(level + 1)
            if sign in ("&&", "||"):
                terms = [left, right]
                while self.take(sign):
                    terms.append(self._binary(level + 1))
                left = call("bool", Call("and" if sign == "&&" else "or", terms))
            else:
                left = call(ARITHMETIC.get(sign, sign), left, right)
        return left

    def _unary(self) -> Expression:
        if not (sign := self.take("-", "+", "!")):
            return self._indexed(self._primary())
        with self.nested():
            operand = self._unary()
        if sign == "-" and isinstance(operand, Value) and type(operand.value) in (int, float):
            return Value(-operand.value)
        return operand if sign == "+" else call("neg" if sign == "-" else "not", operand)

    def _indexed(self, value: Expression) -> Expression:
        while sign := self.take("[", "."):
            self.deepen()
            if sign == "[":
                value = call("element", value, self.expression())
                self.need("]")
            else:
                value = member(value, self.word())
        return value

    def _primary(self) -> Expression:
        is_marked, token = self.take("@"), self.peek()
        if number := self.match(NUMERAL):
            try:
                return Value(numeric(number))
            except Refusal as refusal:
                raise self.mistake(str(refusal)) from None
        if self.take("("):
            inner = self.expression()
            self.need(")")
            return inner
        if self.take("[", "{"):
            return call("list", *self._listed("]" if token == "[" else "}"))
        if self.take('"', "'"):
            return self._quoted(token)
        if token in _CONSTANTS:
            return Value(_CONSTANTS[self.take(token)])
        place, parts = self.place, self.name("a value")
        if len(parts) == 1 and not is_marked and token == "{@":
            return parts[0]
        name = joined(parts)
        if isinstance(name, Value) and self.take("("):
            return self._function(name.value, place)
        return self.scope.read(name, place)

    def _function(self, name: str, place: Place) -> Expression:
        arguments = self._listed(")")
        if name not in FUNCTIONS:
            raise Mistake(f"there is no function {name[:60]!r}; {suggest(name, FUNCTIONS)}", place)
        if len(arguments) not in (counts := FUNCTIONS[name]):
            wanted = counts[0] if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
            raise Mistake(f"{name} takes {wanted} in its brackets, not {len(arguments)}", place)
        match name:
            case "pow":
                return Call("**", arguments)
            case "contains":
                return Call("in", arguments[::-1])
            case "distance":
                return call("*", Call(name, arguments), 1000)
            case "aim":
                return call("or", call("points_at", arguments[0]), "")
        return Call(name, arguments)

    def _listed(self, closing: str) -> list[Expression]:
        items: list[Expression] = []
        while not self.take(closing):
            if items:
                self.need("," if self.peek() else closing)
            items.append(self.expression())
        return items

    def _quoted(self, mark: str) -> Expression:
        parts = self.parts(_IN_QUOTES[mark], escapes=True)
        if not self.text.startswith(mark, self.at):
            raise self.mistake(f"a text is not closed; add {mark}")
        self.at += 1
        return joined(parts)

    def word(self) -> str:
        self.peek()
        if not (word := self.match(_WORD)):
            raise self.mistake(f"expected a name {self.before_next()}")
        return word

    def name(self, wanted: str) -> list[Expression]:
        if self.peek()[:1].isdigit() or not (parts := self.parts(_IN_NAME)):
            raise self.mistake(f"expected {wanted} {self.before_next()}")
        return parts

    def target(self, wanted: str) -> tuple[Expression, list[Expression]]:
        """A variable's name, and any indices after it."""
        name, indices = joined(self.name(wanted)), []
        while self.take("["):
            self.deepen()
            indices.append(self.expression())
            self.need("]")
        return name, indices

    def parts(self, plain: re.Pattern[str], escapes: bool = False) -> list[Expression]:
        """Plain text and substitutions, for as long as either follows."""
        parts: list[Expression] = []
        while True:
            if text := self.match(plain):
                unescaped = re.sub(r"\\(.)", lambda sign: _ESCAPES.get(sign[1], sign[1]), text)
                parts.append(Value(unescaped if escapes else text))
            elif self.match(_OPENING):
                value = self.expression()
                parts.append(call("or", value) if isinstance(value, Value) else value)  # it is not plain text
                self.need("}")
            else:
                return parts


def substituted(text: str, place: Place, scope: Scope) -> Expression:
    """A text that is one substitution has that value, of whatever type."""
    if _WHOLE.fullmatch(text):
        return scope.read(Value(text[1:]), place)
    return _whole(Expressions(text, place, scope).parts(_IN_TEXT))


def words(text: str, place: Place, scope: Scope) -> list[Expression]:
    """A substitution stays within its word, whatever it holds, so no value can become a command."""
    reader, found = Expressions(text.strip(), place, scope), []
    while parts := reader.parts(_IN_WORD):
        word = _whole(parts)
        name = _WHOLE.fullmatch(fixed(word) or "")
        found.append(substituted(name[0], place, scope) if name else word)
        reader.match(_SPACE)
    return found


def _whole(parts: list[Expression]) -> Expression:
    return parts[0] if len(parts) == 1 else joined(parts)
