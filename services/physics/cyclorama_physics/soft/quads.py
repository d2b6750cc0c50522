"""Four float32 in one register, inside kernels. A point or a direction is a quad whose last number is 0.

Springs join masses that lie anywhere, so whole points are loaded, where `lanes` needs rows of one coordinate.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Quad = Any
Matrix = tuple[Quad, Quad, Quad]
_INDEX = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), 4)
_ZEROS = ir.Constant(_VECTOR, [0.0] * 4)
_Build = Callable[..., Any]


class QuadType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("quad")


QUAD = QuadType()
register_model(QuadType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _shuffle(builder: Any, first: Any, second: Any, *order: int) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, 4), order))


def _gathered(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    whole = _ZEROS
    for at, (kind, value) in enumerate(zip(kinds, values, strict=True)):
        whole = builder.insert_element(whole, context.cast(builder, value, kind, types.float32), _INDEX(at))
    return whole


def _on_quads(build: _Build) -> _Build:
    """A number stands for four of itself."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sides = zip(signature.args, values, strict=True)
        return build(
            builder, *(v if k == QUAD else _gathered(context, builder, [k] * 4, [v] * 4) for k, v in sides)
        )

    return lower


def _unary(result: Any, build: _Build) -> Any:
    return intrinsic(lambda _, a: (result(a), _on_quads(build)))


def _binary(result: Any, build: _Build) -> Any:
    return intrinsic(lambda _, a, b: (result(a, b), _on_quads(build)))


def _llvm(name: str) -> _Build:
    def build(builder: Any, *sides: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(sides))
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v4f32"), sides)

    return build


def _three(builder: Any, value: Any) -> list[Any]:
    return [builder.extract_element(value, _INDEX(at)) for at in range(3)]


def _dot(builder: Any, a: Any, b: Any) -> Any:
    x, y, z = _three(builder, builder.fmul(a, b))
    return builder.fpext(builder.fadd(builder.fadd(x, y), z), ir.DoubleType())


def _cross(builder: Any, a: Any, b: Any) -> Any:
    def turned(value: Any) -> Any:
        return _shuffle(builder, value, value, 1, 2, 0, 3)

    return turned(builder.fsub(builder.fmul(a, turned(b)), builder.fmul(turned(a), b)))


def _largest(builder: Any, value: Any) -> Any:
    value = _shuffle(builder, value, value, 0, 1, 2, 2)
    kind = ir.FunctionType(ir.FloatType(), [_VECTOR])
    reduce = cgutils.get_or_insert_function(builder.module, kind, "llvm.vector.reduce.fmax.v4f32")
    return builder.fpext(builder.call(reduce, [value]), ir.DoubleType())


def _sums(builder: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    def paired(first: Any, second: Any) -> Any:
        even, odd = (_shuffle(builder, first, second, *range(start, 8, 2)) for start in (0, 1))
        return builder.fadd(even, odd)

    return paired(paired(a, b), paired(c, d))


def _define(symbols: list[Any], instruction: str) -> None:
    lower = _on_quads(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",)))
    for symbol in symbols:
        type_callable(symbol)(lambda _: lambda a, b: QUAD if a == QUAD else None)
        lower_builtin(symbol, QuadType, types.Any)(lower)


_define([operator.add, operator.iadd], "fadd")
_define([operator.sub, operator.isub], "fsub")
_define([operator.mul, operator.imul], "fmul")
_define([operator.truediv], "fdiv")

point: Any = intrinsic(lambda _, x, y, z: (QUAD(x, y, z), lambda c, b, s, v: _gathered(c, b, s.args, v)))
part: Any = intrinsic(
    lambda _, a, at: (
        types.float64(a, at),
        lambda c, b, s, v: b.fpext(b.extract_element(*v), ir.DoubleType()),
    )
)
sums: Any = intrinsic(lambda _, a, b, c, d: (QUAD(a, b, c, d), _on_quads(_sums)))
"""The sum of each of four quads."""
lesser, greater, signed_as = (_binary(QUAD, _llvm(name)) for name in ("minnum", "maxnum", "copysign"))
roots, absolute = (_unary(QUAD, _llvm(name)) for name in ("sqrt", "fabs"))
dot, cross = _binary(types.float64, _dot), _binary(QUAD, _cross)
largest = _unary(types.float64, _largest)
"""Of the first three."""
