"""Finds a function's syntax tree, and what its free names stand for."""

import ast
import builtins
import linecache
from functools import lru_cache
from pathlib import Path
from types import FunctionType
from typing import Any

from cyclorama_proto.errors import Refusal, suggest

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Untranslatable(Refusal):
    """It names the file and the line already."""


@lru_cache(maxsize=16)
def _definitions(text: str) -> list[_Definition]:
    return [node for node in ast.walk(ast.parse(text)) if isinstance(node, _Definition)]


class Source:
    def __init__(self, function: FunctionType, agent: str) -> None:
        code = function.__code__
        self.function, self.file, self._agent = function, Path(code.co_filename).name, agent
        linecache.checkcache(code.co_filename)
        text = "".join(linecache.getlines(code.co_filename, function.__globals__))
        found = [node for node in _definitions(text) if self._is_it(node)]
        if not found:
            why = "its source cannot be read; define the class in a file or a notebook"
            raise self.refusal(code.co_firstlineno, why)
        self.tree = found[-1]
        self.locals = {*code.co_varnames, *code.co_cellvars}

    def _is_it(self, node: _Definition) -> bool:
        code = self.function.__code__
        if not isinstance(node, ast.Lambda):
            first = min(each.lineno for each in (node, *node.decorator_list))
            return (node.name, first) == (code.co_name, code.co_firstlineno)
        body = node.body
        start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
        return (code.co_name, code.co_firstlineno) == ("<lambda>", node.lineno) and any(
            start <= (line or 0, column or 0) < end for line, _, column, _ in code.co_positions()
        )

    def refusal(self, line: int, why: str) -> Untranslatable:
        return Untranslatable(f"{self.file}, line {line}: {self._agent}: {why}")

    def free(self, name: str) -> Any:
        function = self.function
        if name in function.__code__.co_freevars:
            try:
                return (function.__closure__ or ())[function.__code__.co_freevars.index(name)].cell_contents
            except ValueError:
                raise Refusal(f"{name!r} has no value yet") from None
        for scope in (function.__globals__, vars(builtins)):
            if name in scope:
                return scope[name]
        raise Refusal(f"{name!r} is not defined; {suggest(name, [*self.locals, *function.__globals__])}")
