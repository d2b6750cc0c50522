"""Puts what is in sight in order, and writes its instances and draw commands."""

from typing import Any

import numpy as np

from cyclorama_core.models.model import LEVELS
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.motion import Poses
from cyclorama_proto.values import Quat, Vec3
from cyclorama_render.scene.lens import (
    AHEAD,
    MANY_ITEMS,
    RECORDS,
    SCENE,
    SIDES,
    expect,
    is_own_head,
    rotation_of,
    size_in_world,
)
from cyclorama_render.scene.tables import HAS_EXTRAS, UNMOVED


@inside_kernels
def _command(items: Any, bucket: int, first: int, count: int, commands: Any, at: int) -> None:
    item, level = items[bucket // (LEVELS * SIDES)], bucket // SIDES % LEVELS
    commands[at, 0], commands[at, 1], commands[at, 2] = item.indices[level], count, item.first_index[level]
    commands[at, 3], commands[at, 4] = item.first_vertex, first


@inside_kernels
def _order_opaque(
    items: Any, lens: Any, found: Any, buckets: Any, firsts: Any, states: Any, commands: Any, runs: Any
) -> None:
    """A counting sort. It leaves each bucket's first instance in `buckets`, and first entry in `firsts`."""
    filled = lens.runs = 0
    for index in range(lens.instances - lens.blended):
        entry = found[index]
        is_first = not buckets[entry.bucket]  # which a branch could not predict
        firsts[filled] = index
        filled += is_first
        states[entry.state] += is_first
        buckets[entry.bucket] += 1
    first = 0
    for state in range(len(states)):
        size = states[state]
        if size:
            runs[lens.runs, 0], runs[lens.runs, 1], runs[lens.runs, 2] = state, first, size
            lens.runs, states[state], first = lens.runs + 1, first, first + size
    instance = 0
    for index in range(filled):
        if index + AHEAD < filled:
            expect(items, found[firsts[index + AHEAD]].item)
        entry = found[firsts[index]]
        bucket, state, count = entry.bucket, entry.state, buckets[entry.bucket]
        _command(items, bucket, instance, count, commands, states[state])
        states[state], buckets[bucket], instance = states[state] + 1, instance, instance + count
    for run in range(lens.runs):
        states[runs[run, 0]] = 0
    lens.commands, lens.opaque_runs = filled, lens.runs


@inside_kernels
def _order_blended(items: Any, lens: Any, found: Any, commands: Any, runs: Any) -> None:
    for index in range(lens.blended):
        at = len(found) - lens.blended + index
        bucket, state = found[at].bucket, found[at].state
        if index and bucket == found[at - 1].bucket:
            commands[lens.commands - 1, 1] += 1
            continue
        _command(items, bucket, lens.instances - lens.blended + index, 1, commands, lens.commands)
        if not index or runs[lens.runs - 1, 0] != state:
            runs[lens.runs, 0], runs[lens.runs, 1], runs[lens.runs, 2] = state, lens.commands, 0
            lens.runs += 1
        runs[lens.runs - 1, 2] += 1
        lens.commands += 1


@inside_kernels
def _matrix(turn: Quat, size: Vec3) -> Any:
    """Its rows, in single precision."""
    i, j, k, w = np.float32(turn[0]), np.float32(turn[1]), np.float32(turn[2]), np.float32(turn[3])
    (x, y, z), one, i2, j2, k2 = size, np.float32(1), i + i, j + j, k + k
    return (
        ((one - j * j2 - k * k2) * x, (i * j2 - w * k2) * y, (i * k2 + w * j2) * z),
        ((i * j2 + w * k2) * x, (one - i * i2 - k * k2) * y, (j * k2 - w * i2) * z),
        ((i * k2 - w * j2) * x, (j * k2 + w * i2) * y, (one - i * i2 - j * j2) * z),
    )


@inside_kernels
def _put_row(instance: Any, at: int, row: Vec3, shift: float, matrix: Any, is_moved: bool) -> None:
    a, b, c = row
    if is_moved:
        for column in range(4):
            own = a * matrix[column] + b * matrix[4 + column] + c * matrix[8 + column]
            instance[at + column] = own + shift if column == 3 else own
    else:
        instance[at], instance[at + 1], instance[at + 2], instance[at + 3] = a, b, c, shift


@kernel(
    f"void({SCENE}, lens[::1], found[::1], u4[::1], u4[::1], u4[::1],"
    " f4[:, ::1], f4[:, ::1], u4[:, ::1], i4[:, ::1])",
    allocates=False,
    **RECORDS,
)
def write_commands(
    world: Poses,
    size_of: Any,
    turning_of: Any,
    looks: Any,
    finishes: Any,
    outfits: Any,
    items: Any,
    placed: Any,
    lenses: Any,
    found: Any,
    buckets: Any,
    firsts: Any,
    states: Any,
    instances: Any,
    extras: Any,
    commands: Any,
    runs: Any,
) -> None:
    lens = lenses[0]
    _order_opaque(items, lens, found, buckets, firsts, states, commands, runs)
    filled, opaque, lens.extras = lens.commands, lens.instances - lens.blended, 0
    _order_blended(items, lens, found, commands, runs)
    for index in range(lens.instances):
        entry, at = found[index if index < opaque else len(found) - lens.instances + index], index
        if len(items) > MANY_ITEMS and index + AHEAD < opaque:
            expect(items, found[index + AHEAD].item)
        if index < opaque:
            at = buckets[entry.bucket]
            buckets[entry.bucket] += 1
        slot, look, item = entry.slot, looks[entry.source], items[entry.item]
        place = placed[entry.row]
        size = size_in_world(world, slot, size_of, entry.source)
        rows = _matrix(rotation_of(world, slot, turning_of[entry.source], lens), size)
        is_moved = look.placed or not item.flags & UNMOVED
        instance = instances[np.uint32(at)]
        _put_row(instance, 0, rows[0], world[slot, 0], place.matrix, is_moved)
        _put_row(instance, 4, rows[1], world[slot, 1], place.matrix, is_moved)
        _put_row(instance, 8, rows[2], world[slot, 2], place.matrix, is_moved)
        for channel in range(4):
            instance[12 + channel] = look.color[channel] * item.color[channel]
        if looks[slot].lit_up:
            for channel in range(12, 15):
                instance[channel] = 1.25 * instance[channel] + 0.08
        if item.flags & HAS_EXTRAS:
            finish, lens.extras = finishes[entry.source], max(lens.extras, at + 1)
            extras[at, 0] = item.metallic if finish.metallic < 0 else finish.metallic
            extras[at, 1] = item.roughness if finish.roughness < 0 else finish.roughness
            extras[at, 2], extras[at, 3] = item.cutoff * look.color[3], finish.thickness * world[slot, 7]
            for channel in range(3):
                extras[at, 4 + channel] = item.glow[channel] + finish.glow[channel]
            extras[at, 7], extras[at, 8] = finish.mirror, looks[slot].mirror_layer
            extras[at, 9], extras[at, 10], extras[at, 11] = place.joints, place.weights, 0
            if place.to_folds and is_own_head(world, slot, size, placed[entry.row + place.to_head], lens):
                extras[at, 11] = place.joints + place.to_folds
    for index in firsts[:filled]:
        buckets[found[index].bucket] = 0
