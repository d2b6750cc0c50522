"""The solver's state. Python sees structured arrays; kernels reach the same records by their addresses.

In a kernel, a field of four float32 is a quad, and any other row of numbers is a tuple. Places are relative
to their body's `origin`, so that float32 is enough however far out it is.
"""

from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic, models, register_model

from cyclorama_physics.soft.quads import QUAD
from cyclorama_physics.solver import COLLIDER

Record = Any
MOST_TOUCHES = 12
SPARE_SPRINGS = 2
"""Empty fours after a body's last, into which `pull` reads ahead."""
SOUND, NOT_FINITE, CRUMPLED = range(3)


def _fields(**names_by_kind: str) -> np.dtype[np.void]:
    kinds = {"quad": ("f4", 4), "vector": ("f8", 3), "pose": ("f8", 7), "four": ("u4", 4)}
    kinds |= {"real": ("f8", ()), "single": ("f4", ()), "whole": ("i8", ())}  # type: ignore[dict-item]
    fields = [(name, *kinds[kind]) for kind, names in names_by_kind.items() for name in names.split()]
    packed = np.dtype(fields)
    return np.dtype([*fields, ("_", "u1", -packed.itemsize % 16)] if packed.itemsize % 16 else fields)


MASS = _fields(single="inverse_mass mass area spare", quad="position velocity force aim pace normal rest")
"""When its pairs were found, it was going at `pace` towards `aim`. `rest` is about the body's centre."""
SPRINGS = _fields(four="first second", quad="rest stiffness length")
"""Four springs. Here and in faces, masses are named by their distance in bytes from the body's first."""
FACE = _fields(four="corners")
TRIANGLE = _fields(quad="a b c")
BOX = _fields(quad="low high")
GRIP = _fields(quad="anchor", whole="mass")
TOUCH = _fields(
    quad="impulse point velocity",
    whole="slot collider",
    real="weight last total speed age idle bounce",
    vector="where",
)
"""A body and one other. `impulse` and `weight` are this step's; `point` and `velocity` are times `weight`."""
EVENT = _fields(whole="slot other collider", real="impulse speed", vector="point")
BODY = _fields(
    quad="low high centre velocity spin rest_centre",
    whole="slot masses mass_count springs spring_count faces face_count tree leaves grips grip_count touches "
    "is_skinned is_closed is_firm has_moved has_strayed is_paired is_tangled may_be_tangled "
    "is_pressed island next surroundings fault",
    real="mass span thickness spacing slack rate dashpot damping friction bounce drag "
    "substep calm reach swing crumpled",
    vector="origin",
    pose="pose target",
)
"""`low` and `high` bound it in the world, and `swing` is the farthest that a mass goes in a step. `calm` is
for how long it has been still. Slot 0 is no body."""
MOVER = _fields(
    quad="low high position x y z velocity spin gained lag core inverse_inertia",
    whole="collider kind tree leaves triangles owner next is_moving",
    real="rounding inverse_mass travel",
)
"""A collider during a step: its `core`, grown by `rounding`. It is `lag` from where its solver has it."""
PAIR = _fields(
    quad="normal weights lever impulse",
    whole="a b c body other piece next",
    single="side is_active parting friction",
)
"""A mass or a face, and a piece of a mover; or, with a `side`, a face and another body's mass."""
SPACE = _fields(
    quad="gravity wind",
    whole="bodies body_count movers mover_count pairs pair_count most_pairs found events event_count "
    "fault_count is_crowded active",
    real="seconds time air ground friction bounce",
)


class _Fields(types.Record):  # type: ignore[misc]
    @property
    def dtype(self) -> np.dtype[np.void]:
        return np.dtype(f"V{self.size}")


register_model(_Fields)(models.RecordModel)


def _readers(dtype: np.dtype[np.void]) -> tuple[Any, Any]:
    """The record at an address; and one of a row of them, by the row's address and a number."""

    def type_of(field: np.dtype[Any]) -> Any:
        item = numba.from_dtype(field.base)
        return QUAD if field == ("f4", 4) else types.UniTuple(item, *field.shape) if field.shape else item

    fields = [(name, {"type": type_of(f[0]), "offset": f[1]}) for name, f in (dtype.fields or {}).items()]
    kind = _Fields(fields, dtype.itemsize, False)

    def at(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.inttoptr(values[0], context.get_value_type(kind))
        return builder.gep(start, values[1:]) if values[1:] else start

    return (
        intrinsic(lambda _, address: (kind(types.int64), at)),
        intrinsic(lambda _, start, number: (kind(types.int64, types.int64), at)),
    )


address_of: Any = intrinsic(
    lambda _, record: (
        types.int64(record),
        lambda c, b, s, v: b.ptrtoint(v[0], c.get_value_type(types.int64)),
    )
)
mass_at, mass_in = _readers(MASS)
body_at, body_in = _readers(BODY)
mover_at, mover_in = _readers(MOVER)
pair_at, pair_in = _readers(PAIR)
triangle_at, triangle_in = _readers(TRIANGLE)
space_at, collider_at = (_readers(each)[0] for each in (SPACE, COLLIDER))
springs_in, face_in, box_in, grip_in, touch_in, event_in, found_in = (
    _readers(each)[1] for each in (SPRINGS, FACE, BOX, GRIP, TOUCH, EVENT, np.dtype([("number", "i8")]))
)


def table(dtype: np.dtype[np.void], count: int) -> np.ndarray:
    """Zeros, starting on a cache line."""
    memory = np.zeros(count * dtype.itemsize + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][: count * dtype.itemsize].view(dtype)
