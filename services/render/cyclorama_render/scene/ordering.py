"""Puts what is in sight in order, and writes its instances and draw commands."""

from typing import Any

import numpy as np

from cyclorama_core.models.model import LEVELS
from cyclorama_core.pose.algebra import read_vector, scale
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.motion import Poses
from cyclorama_proto.values import Vec3
from cyclorama_render.scene.lens import RECORDS, SCENE, SIDES, is_own_head, rotation_of
from cyclorama_render.scene.tables import HAS_EXTRAS, UNMOVED


@inside_kernels
def _state(items: Any, bucket: int, lens: Any) -> int:
    item = items[bucket // (LEVELS * SIDES)]
    return (item.shadow_call if lens.shadows else item.call) * SIDES + bucket % SIDES  # type: ignore[no-any-return]


@inside_kernels
def _command(items: Any, bucket: int, first: int, count: int, commands: Any, at: int) -> None:
    item, level = items[bucket // (LEVELS * SIDES)], bucket // SIDES % LEVELS
    commands[at, 0], commands[at, 1], commands[at, 2] = item.indices[level], count, item.first_index[level]
    commands[at, 3], commands[at, 4] = item.first_vertex, first


@inside_kernels
def _order_opaque(
    items: Any, lens: Any, found: Any, buckets: Any, touched: Any, states: Any, commands: Any, runs: Any
) -> None:
    """A counting sort. It leaves each bucket's first instance in `buckets`."""
    lens.commands = lens.runs = 0
    for index in range(lens.instances - lens.blended):
        bucket = found[index].bucket
        if not buckets[bucket]:
            touched[lens.commands] = bucket
            lens.commands += 1
            states[_state(items, bucket, lens)] += 1
        buckets[bucket] += 1
    first = 0
    for state in range(len(states)):
        size = states[state]
        if size:
            runs[lens.runs, 0], runs[lens.runs, 1], runs[lens.runs, 2] = state, first, size
            lens.runs, states[state], first = lens.runs + 1, first, first + size
    instance = 0
    for bucket in touched[: lens.commands]:
        state, count = _state(items, bucket, lens), buckets[bucket]
        _command(items, bucket, instance, count, commands, states[state])
        states[state], buckets[bucket], instance = states[state] + 1, instance, instance + count
    for run in range(lens.runs):
        states[runs[run, 0]] = 0
    lens.opaque_runs = lens.runs


@inside_kernels
def _order_blended(items: Any, lens: Any, found: Any, commands: Any, runs: Any) -> None:
    for index in range(lens.blended):
        at = len(found) - lens.blended + index
        bucket = found[at].bucket
        if index and bucket == found[at - 1].bucket:
            commands[lens.commands - 1, 1] += 1
            continue
        _command(items, bucket, lens.instances - lens.blended + index, 1, commands, lens.commands)
        if not index or runs[lens.runs - 1, 0] != _state(items, bucket, lens):
            runs[lens.runs, 0], runs[lens.runs, 1], runs[lens.runs, 2] = (
                _state(items, bucket, lens),
                lens.commands,
                0,
            )
            lens.runs += 1
        runs[lens.runs - 1, 2] += 1
        lens.commands += 1


@inside_kernels
def _put_row(instance: Any, at: int, row: Vec3, shift: float, matrix: Any, is_moved: bool) -> None:
    a, b, c = np.float32(row[0]), np.float32(row[1]), np.float32(row[2])
    if is_moved:
        for column in range(4):
            own = a * matrix[column] + b * matrix[4 + column] + c * matrix[8 + column]
            instance[at + column] = own + shift if column == 3 else own
    else:
        instance[at], instance[at + 1], instance[at + 2], instance[at + 3] = a, b, c, shift


@kernel(
    f"void({SCENE}, lens[::1], found[::1], i4[::1], i4[::1], i4[::1],"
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
    touched: Any,
    states: Any,
    instances: Any,
    extras: Any,
    commands: Any,
    runs: Any,
) -> None:
    lens = lenses[0]
    _order_opaque(items, lens, found, buckets, touched, states, commands, runs)
    filled, opaque, lens.extras = lens.commands, lens.instances - lens.blended, 0
    _order_blended(items, lens, found, commands, runs)
    for index in range(lens.instances):
        entry, at = found[index if index < opaque else len(found) - lens.instances + index], index
        if index < opaque:
            at = buckets[entry.bucket]
            buckets[entry.bucket] += 1
        slot, look, item = entry.slot, looks[entry.source], items[entry.item]
        row = (look.placed or outfits[look.guise].placed) + item.place
        place = placed[row]
        i, j, k, w = rotation_of(world, slot, turning_of[entry.source], lens)
        x, y, z = scale(read_vector(size_of, entry.source, 0), world[slot, 7])
        rows = (
            ((1 - 2 * (j * j + k * k)) * x, 2 * (i * j - k * w) * y, 2 * (i * k + j * w) * z),
            (2 * (i * j + k * w) * x, (1 - 2 * (i * i + k * k)) * y, 2 * (j * k - i * w) * z),
            (2 * (i * k - j * w) * x, 2 * (j * k + i * w) * y, (1 - 2 * (i * i + j * j)) * z),
        )
        is_moved = look.placed or not item.flags & UNMOVED
        _put_row(instances[at], 0, rows[0], world[slot, 0], place.matrix, is_moved)
        _put_row(instances[at], 4, rows[1], world[slot, 1], place.matrix, is_moved)
        _put_row(instances[at], 8, rows[2], world[slot, 2], place.matrix, is_moved)
        for channel in range(4):
            instances[at, 12 + channel] = look.color[channel] * item.color[channel]
        if looks[slot].lit_up:
            for channel in range(12, 15):
                instances[at, channel] = 1.25 * instances[at, channel] + 0.08
        if item.flags & HAS_EXTRAS:
            finish, lens.extras = finishes[entry.source], max(lens.extras, at + 1)
            extras[at, 0] = item.metallic if finish.metallic < 0 else finish.metallic
            extras[at, 1] = item.roughness if finish.roughness < 0 else finish.roughness
            extras[at, 2], extras[at, 3] = item.cutoff * look.color[3], finish.thickness * world[slot, 7]
            for channel in range(3):
                extras[at, 4 + channel] = item.glow[channel] + finish.glow[channel]
            extras[at, 7], extras[at, 8] = finish.mirror, looks[slot].mirror_layer
            extras[at, 9], extras[at, 10], extras[at, 11] = place.joints, place.weights, 0
            if place.to_folds and is_own_head(world, slot, (x, y, z), placed[row + place.to_head], lens):
                extras[at, 11] = place.joints + place.to_folds
    for bucket in touched[:filled]:
        buckets[bucket] = 0
