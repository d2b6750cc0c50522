"""Poses every avatar in one call, whichever models they are."""

import math
from typing import Any

import numpy as np

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.avatars.fitting import BONE, LINK, SKINNED
from cyclorama_core.bodies.figure import height_of, position_of, put, rest_of, rotation_of, turn
from cyclorama_core.bodies.retarget.retargeting import retarget
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.models.posing import PLACED
from cyclorama_core.pose.algebra import add, conjugate, multiply, rotate, scale, subtract
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.values import Quat

WEARER = np.dtype(
    [
        *((name, "i4") for name in ("bones", "links", "placed", "palette")),  # its first row in each table
        *((name, "i4") for name in ("places", "joints")),  # how many of its links are of each kind
        *((name, "i4") for name in ("by_eyes", "pins_hands", "is_turned", "is_posed")),
        ("height", "f4"),  # of its eyes or its crown; or 0 to keep its size
        ("shift", "f4", 3),
    ]
)
"""An entity with a body and an avatar."""
OUT_OF_SIGHT = -1e30
"""As a radius."""
_Floats = Any


@inside_kernels
def _quat(parts: _Floats) -> Quat:
    return parts[0] * 1.0, parts[1] * 1.0, parts[2] * 1.0, parts[3] * 1.0


@inside_kernels
def _take_posture(source: Figure, target: Figure, wearer: Any, bones: Any) -> float:
    """Returns by how much the avatar is scaled."""
    size = 1.0
    if wearer.height:
        size = (source[s.EYE, s.REST + 1] if wearer.by_eyes else height_of(source)) / wearer.height
    for joint in range(s.COUNT):
        bone = bones[wearer.bones + joint]
        for axis in range(3):
            target[joint, s.REST + axis] = bone.rest[axis] * size
        if bone.follows != joint:
            turn(source, joint, rotation_of(source, bone.follows))
    retarget(source, target, wearer.pins_hands != 0)
    return size


@inside_kernels
def _add_turns(target: Figure, spare: Figure, wearer: Any, bones: Any) -> None:
    """Put the fit's rotations before and after each joint's own."""
    for joint in range(s.COUNT):
        bone, parent, own = bones[wearer.bones + joint], s.PARENTS[joint], rotation_of(target, joint)
        turn(spare, joint, own)
        above = (0.0, 0.0, 0.0, 1.0)
        if joint != s.HIPS:
            own, above = multiply(conjugate(rotation_of(spare, parent)), own), rotation_of(target, parent)
            step = rotate(above, subtract(rest_of(target, joint), rest_of(target, parent)))
            put(target, joint, add(position_of(target, parent), step))
        turn(target, joint, multiply(multiply(above, _quat(bone.post)), multiply(own, _quat(bone.pre))))


@inside_kernels
def _write_matrices(target: Figure, size: float, wearer: Any, bones: Any, matrices: _Floats) -> float:
    """Returns how far from the hips the skin may be."""
    shift = rotate(
        rotation_of(target, s.HIPS), scale((wearer.shift[0], wearer.shift[1], wearer.shift[2]), size)
    )
    radius, twice = 0.0, 2 * size
    for joint in range(s.COUNT):
        (i, j, k, w), (x, y, z) = rotation_of(target, joint), add(position_of(target, joint), shift)
        m = matrices[joint]
        m[0], m[1], m[2] = size - twice * (j * j + k * k), twice * (i * j - k * w), twice * (i * k + j * w)
        m[4], m[5], m[6] = twice * (i * j + k * w), size - twice * (i * i + k * k), twice * (j * k - i * w)
        m[8], m[9], m[10] = twice * (i * k - j * w), twice * (j * k + i * w), size - twice * (i * i + j * j)
        m[3], m[7], m[11] = x, y, z
        x, y, z = subtract(position_of(target, joint), position_of(target, s.HIPS))
        radius = max(radius, math.sqrt(x * x + y * y + z * z) + bones[wearer.bones + joint].reach * size)
    return radius


@inside_kernels
def _row(m: _Floats, at: int, by: _Floats) -> tuple[Any, Any, Any, Any]:
    """Of the product of two 3 x 4 matrices."""
    a, b, c = m[at], m[at + 1], m[at + 2]
    return (
        a * by[0] + b * by[4] + c * by[8],
        a * by[1] + b * by[5] + c * by[9],
        a * by[2] + b * by[6] + c * by[10],
        a * by[3] + b * by[7] + c * by[11] + m[at + 3],
    )


@inside_kernels
def _place(link: Any, matrices: _Floats, size: float, skin_radius: float, place: Any) -> None:
    place.stretch = link.stretch * size
    if link.joint == SKINNED:
        place.centre[0], place.centre[1], place.centre[2] = matrices[0, 3], matrices[0, 7], matrices[0, 11]
        place.radius = skin_radius
        return
    m, out, sphere = matrices[link.joint], place.matrix, link.sphere
    for axis in range(3):
        at = 4 * axis
        out[at], out[at + 1], out[at + 2], out[at + 3] = _row(m, at, link.matrix)
        place.centre[axis] = m[at] * sphere[0] + m[at + 1] * sphere[1] + m[at + 2] * sphere[2] + m[at + 3]
    place.radius = sphere[3] * size


@kernel(
    "void(u4[::1], f8[:, :, ::1], i4[::1], wearer[::1], bone[::1], link[::1], f8[:, ::1], f4[:, ::1],"
    " placed[::1], f4[:, ::1])",
    allocates=False,
    wearer=WEARER,
    bone=BONE,
    link=LINK,
    placed=PLACED,
)
def pose_avatars(
    slots: Any,
    figures: Any,
    wearer_of: Any,
    wearers: Any,
    bones: Any,
    links: Any,
    target: Figure,
    matrices: _Floats,
    placed: Any,
    palette: _Floats,
) -> None:
    """It spoils `figures`, and works in `target` and `matrices`. One without a figure is put out of sight."""
    for index in range(len(slots)):
        if not wearer_of[slots[index]]:
            continue
        wearer = wearers[wearer_of[slots[index]]]
        size, wearer.is_posed = _take_posture(figures[index], target, wearer, bones), True
        if wearer.is_turned:
            _add_turns(target, figures[index], wearer, bones)
        radius = _write_matrices(target, size, wearer, bones, matrices)
        for each in range(wearer.places):
            _place(links[wearer.links + each], matrices, size, radius, placed[wearer.placed + each])
        for each in range(wearer.joints):
            link = links[wearer.links + wearer.places + each]
            for axis in range(3):
                out = palette[wearer.palette + 3 * each + axis]
                out[0], out[1], out[2], out[3] = _row(matrices[link.joint], 4 * axis, link.matrix)
    for index in range(len(wearers)):
        wearer = wearers[index]
        for each in range(0 if wearer.is_posed else wearer.places):
            placed[wearer.placed + each].radius = OUT_OF_SIGHT
        wearer.is_posed = False
