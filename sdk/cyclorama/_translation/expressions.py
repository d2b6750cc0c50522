"""Python's expressions as a story's."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, pairwise
from types import ModuleType
from typing import TYPE_CHECKING, Any

from cyclorama._participant import Participant
from cyclorama._translation.calls import Calls
from cyclorama._translation.source import Source, Untranslatable
from cyclorama_core.scene.attributes import attributes
from cyclorama_core.stories import program as p
from cyclorama_core.stories.program import call
from cyclorama_proto.errors import Refusal, suggest

if TYPE_CHECKING:
    from cyclorama._translation.classes import Translation

SIGNS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.USub: "neg", ast.Not: "not", ast.And: "and", ast.Or: "or", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">",
    ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=", ast.Is: "==", ast.IsNot: "!=",
    ast.In: "in", ast.NotIn: "in",
}  # fmt: skip
_READ_ONLY = ("name", "world_position", "world_rotation")


class Unknown:
    """Stands for a value that only the running story has."""


class Expressions:
    def __init__(self, source: Source, translation: "Translation", is_method: bool) -> None:
        self.source, self.translation, self._calls = source, translation, Calls(self)
        parameters = source.tree.args.args
        self._self = parameters[0].arg if is_method and parameters else None
        self._renamed: dict[str, str] = {}
        self._numbers = count()

    @contextmanager
    def at(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        try:
            yield
        except Untranslatable:
            raise
        except Refusal as refusal:
            raise self.source.refusal(node.lineno, str(refusal)) from None

    def temporary(self) -> str:
        return f"#{next(self._numbers)}"

    def is_self(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id == self._self and node.id not in self._renamed

    def known(self, node: ast.expr) -> Any:
        """The Python object that it stands for, or `Unknown`."""
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name not in self.source.locals and name not in self._renamed:
                return self.source.free(name)
            case ast.Attribute(whole, name) if self.is_self(whole):
                return self.translation.constant_of_class(name, Unknown)
            case ast.Attribute(whole, name):
                owner = self.known(whole)
                if owner is not Unknown and isinstance(owner, ModuleType | type | Participant):
                    if not hasattr(owner, name):
                        raise Refusal(f"{ast.unparse(whole)} has no {name!r}; {suggest(name, dir(owner))}")
                    return getattr(owner, name)
        return Unknown

    def of(self, node: ast.expr, key: str = "") -> p.Expression:
        """`key` is the attribute that it is for, since a file's name may then stand for an asset."""
        with self.at(node):
            if (value := self.known(node)) is not Unknown:
                return p.Value(self.translation.constant(value, key))
            return self._computed(node)

    def _computed(self, node: ast.expr) -> p.Expression:
        match node:
            case ast.Name(name):
                return call("self") if self.is_self(node) else p.Local(self._renamed.get(name, name))
            case ast.Attribute(whole, name):
                return self._attribute(whole, name)
            case ast.UnaryOp(ast.UAdd(), operand):
                return call("-", self.of(operand), 0)
            case ast.UnaryOp(sign, operand) if type(sign) in SIGNS:
                return call(SIGNS[type(sign)], self.of(operand))
            case ast.BinOp(left, operation, right) if type(operation) in SIGNS:
                return call(SIGNS[type(operation)], self.of(left), self.of(right))
            case ast.BoolOp(joint, operands):
                return call(SIGNS[type(joint)], *map(self.of, operands))
            case ast.Compare():
                return self._comparison(node)
            case ast.IfExp(test, then, otherwise):
                return call("if", *map(self.of, (test, then, otherwise)))
            case ast.NamedExpr(ast.Name(name), value):
                return call("keep", name, self.of(value))
            case ast.List(items) | ast.Tuple(items):
                return call("list", *map(self.of, items))
            case ast.Dict(keys, values) if all(keys):
                return call(
                    "table",
                    *(self.of(each) for pair in zip(keys, values, strict=True) for each in pair if each),
                )
            case ast.Subscript(whole, ast.Slice(start, end, step)):
                return call("slice", self.of(whole), *(each and self.of(each) for each in (start, end, step)))
            case ast.Subscript(whole, index):
                return call("item", self.of(whole), self.of(index))
            case ast.JoinedStr(parts):
                return call("text", *map(self.of, parts))
            case ast.FormattedValue(value, -1, layout):
                return call("format", self.of(value), self.of(layout) if layout else "")
            case ast.ListComp(value, [loop]) | ast.GeneratorExp(value, [loop]):
                return self._comprehension(value, loop)
            case ast.Call():
                return self._calls.of(node)
        raise Refusal(f"`{ast.unparse(node)[:60]}` is not in the Python of agents")

    def _attribute(self, whole: ast.expr, name: str) -> p.Expression:
        translation = self.translation
        if self.is_self(whole) and name in translation.variables:
            return p.State(name)
        if self.is_self(whole) and name in ("name", "sender"):
            return call("self" if name == "name" else name)
        if name == "time" and self.known(whole) is translation.world:
            return call("time")
        if name == "exists":
            return call("exists", self.of(whole))
        self.check_member(whole, name, _READ_ONLY)
        return call("get", self.of(whole), name)

    def check_member(self, whole: ast.expr, name: str, also: tuple[str, ...] = ()) -> None:
        """Of an agent whose class is known, a misspelt name is found now."""
        kind = self.translation.kind if self.is_self(whole) else type(self.known(whole))
        if variables := getattr(kind, "_variables", None):
            names = [*variables(), *attributes(), *also]
            if name not in names and (self.is_self(whole) or variables()):
                hint = f"{suggest(name, names)} Variables are declared in the class"
                raise Refusal(f"{kind.__name__} has no variable or attribute {name!r}; {hint}")

    def _comparison(self, node: ast.Compare) -> p.Expression:
        """`a < b < c` computes b once."""
        terms = [(self.of(each), self.temporary()) for each in (node.left, *node.comparators)]
        tests = []
        for index, (sign, ((first, before), (second, name))) in enumerate(
            zip(node.ops, pairwise(terms), strict=True)
        ):
            right = second if index == len(node.ops) - 1 else call("keep", name, second)
            test = call(SIGNS[type(sign)], p.Local(before) if index else first, right)
            tests.append(call("not", test) if isinstance(sign, ast.NotIn) else test)
        return tests[0] if len(tests) == 1 else call("and", *tests)

    def _comprehension(self, value: ast.expr, loop: ast.comprehension) -> p.Expression:
        items, around, names = self.of(loop.iter), self._renamed, names_in(loop.target)
        own = {name: name + self.temporary() for name in ([names] if isinstance(names, str) else names)}
        self._renamed = around | own
        test = call("and", *map(self.of, loop.ifs)) if loop.ifs else None
        each = p.Each(
            own[names] if isinstance(names, str) else [own[n] for n in names], items, self.of(value), test
        )
        self._renamed = around
        return each


def names_in(target: ast.expr) -> p.Names:
    if isinstance(target, ast.Name):
        return target.id
    if isinstance(target, ast.Tuple | ast.List):
        names = [each.id for each in target.elts if isinstance(each, ast.Name)]
        if len(names) == len(target.elts):
            return names
    raise Refusal(f"a loop takes a name or several, not `{ast.unparse(target)[:60]}`")
