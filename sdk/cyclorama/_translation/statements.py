"""Python's statements as a story's."""

import ast
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from cyclorama._translation.expressions import SIGNS, Expressions, names_in
from cyclorama_core.stories import program as p
from cyclorama_core.stories.program import call
from cyclorama_proto.errors import Refusal


class Statements:
    def __init__(self, expressions: Expressions) -> None:
        self._terms = expressions

    def block(self, nodes: Sequence[ast.stmt]) -> list[p.Statement]:
        statements: list[p.Statement] = []
        for node in nodes:
            with self._terms.at(node):
                statements += [replace(each, line=node.lineno) for each in self._of(node)]
        return statements

    def _of(self, node: ast.stmt) -> Iterator[p.Statement]:
        of = self._terms.of
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
                pass
            case ast.Expr(value):
                yield p.Do(of(value))
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                yield from self._assigned(target, of(value, getattr(target, "attr", "")))
            case ast.Assign(targets, value):
                yield p.Let(name := self._terms.temporary(), of(value))
                for target in targets:
                    yield from self._assigned(target, p.Local(name))
            case ast.AugAssign(target, sign, value) if type(sign) in SIGNS:
                yield from self._augmented(target, SIGNS[type(sign)], of(value))
            case ast.Delete([ast.Subscript(whole, index)]):
                yield p.Do(call("pop", of(whole), of(index)))
            case ast.If(test, then, otherwise):
                yield p.If(of(test), self.block(then), self.block(otherwise))
            case ast.While(test, body, []):
                yield p.While(of(test), self.block(body))
            case ast.For(target, items, body, []):
                yield p.For(names_in(target), of(items), self.block(body))
            case ast.Break():
                yield p.Break()
            case ast.Continue():
                yield p.Continue()
            case ast.Return(result):
                yield p.Return(of(result) if result else None)
            case ast.While() | ast.For():
                raise Refusal("a loop's `else` is not in the Python of agents")
            case _:
                raise Refusal(f"`{ast.unparse(node).splitlines()[0][:60]}` is not in the Python of agents")

    def _assigned(self, target: ast.expr, value: p.Expression) -> Iterator[p.Statement]:
        terms = self._terms
        match target:
            case ast.Name(name) if not terms.is_self(target):
                yield p.Let(name, value)
            case ast.Attribute(whole, name) if terms.is_self(whole) and name in terms.translation.variables:
                yield p.Set(name, value)
            case ast.Attribute(whole, name):
                terms.check_member(whole, name)
                yield p.Do(call("set", terms.of(whole), call("table", name, value)))
            case ast.Subscript(whole, index):
                yield p.Let(kept := terms.temporary(), value)  # Python computes it first
                yield p.Do(call("put", terms.of(whole), terms.of(index), p.Local(kept)))
            case ast.Tuple(parts) | ast.List(parts):
                yield p.Let(names := [terms.temporary() for _ in parts], value)
                for part, name in zip(parts, names, strict=True):
                    yield from self._assigned(part, p.Local(name))
            case _:
                raise Refusal(f"an agent cannot assign to `{ast.unparse(target)[:60]}`")

    def _augmented(self, target: ast.expr, sign: str, value: p.Expression) -> Iterator[p.Statement]:
        """What leads to the target is computed once."""
        terms = self._terms
        if isinstance(target, ast.Subscript):
            yield p.Let(
                names := [terms.temporary(), terms.temporary()],
                call("list", terms.of(target.value), terms.of(target.slice)),
            )
            whole, index = map(p.Local, names)
            yield p.Do(call("put", whole, index, call(sign, call("item", whole, index), value)))
        elif isinstance(target, ast.Attribute) and not terms.is_self(target.value):
            terms.check_member(target.value, target.attr)
            yield p.Let(name := terms.temporary(), terms.of(target.value))
            result = call(sign, call("get", p.Local(name), target.attr), value)
            yield p.Do(call("set", p.Local(name), call("table", target.attr, result)))
        else:
            yield from self._assigned(target, call(sign, terms.of(target), value))
