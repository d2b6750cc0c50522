"""Finds what is in sight, and chooses each one's level of detail."""

from typing import Any

from cyclorama_core.models.model import LEVELS
from cyclorama_core.pose.algebra import add, dot, length, read_vector, rotate, subtract
from cyclorama_core.pose.kernels import kernel
from cyclorama_core.pose.lanes import load
from cyclorama_proto.motion import Poses
from cyclorama_render.scene.lens import (
    AHEAD,
    CLOCKWISE,
    CULLED,
    MANY_ITEMS,
    RECORDS,
    SCENE,
    SIDES,
    expect,
    focus,
    in_sight,
    is_own_head,
    rotation_of,
    size_in_world,
)
from cyclorama_render.scene.tables import BLENDED, CENTRED, CLOSED, ONE_SIDED, WIDENED


@kernel(f"i8({SCENE}, u4[:, ::1], f4[:, ::1], lens[::1], found[::1])", allocates=False, **RECORDS)
def find(
    world: Poses,
    size_of: Any,
    turning_of: Any,
    looks: Any,
    finishes: Any,
    outfits: Any,
    items: Any,
    placed: Any,
    shown: Any,
    views: Any,
    lenses: Any,
    found: Any,
) -> int:
    """Notes opaque things from the start of `found`, and blended ones from its end. Returns their number."""
    lens, count, opaque, blended = lenses[0], 0, 0, 0
    focus(views, lens)
    eye, depth = (lens.eye[0], lens.eye[1], lens.eye[2]), (lens.depth[0], lens.depth[1], lens.depth[2])
    viewer, shrink = (lens.viewer[0], lens.viewer[1], lens.viewer[2]), length(depth)
    planes = load(lens.planes, 0), load(lens.planes, 8), load(lens.planes, 16), load(lens.planes, 24)
    shadows, mirrored, margin = bool(lens.shadows), bool(lens.mirrored), lens.margin
    for index in range(len(shown)):
        if len(items) > MANY_ITEMS and index + AHEAD < len(shown):
            expect(items, outfits[looks[shown[index + AHEAD, 1]].guise].first)
        slot, source = shown[index, 0], shown[index, 1]
        look = looks[source]
        if not look.guise:
            continue
        outfit, position = outfits[look.guise], read_vector(world, slot, 0)
        x, y, z = size_in_world(world, slot, size_of, source)
        largest = max(x, y, z)
        for number in range(outfit.first, outfit.first + outfit.items):
            item = items[number]
            row = (look.placed or outfit.placed) + item.place
            place = placed[row]
            is_rigid_head = look.placed and place.to_head and not place.to_folds
            if is_rigid_head and is_own_head(world, slot, (x, y, z), placed[row + place.to_head], lens):
                continue
            centre, radius = position, item.reach * largest
            if look.placed or not item.flags & CENTRED:
                own = (place.centre[0] * x, place.centre[1] * y, place.centre[2] * z)
                centre = add(position, rotate(rotation_of(world, slot, turning_of[source], lens), own))
                radius = place.radius * largest
            if item.flags & WIDENED:
                radius += finishes[source].thickness * world[slot, 7]
            call = item.shadow_call if shadows else item.call
            if not call or not in_sight(planes, centre, radius):
                continue
            count += 1
            if count > len(found):
                continue
            level = 0
            if item.errors[LEVELS - 1]:
                distance = dot(depth, centre) + lens.depth[3] - radius * shrink
                allowed = lens.tolerance * distance / (lens.focal * largest * place.stretch)
                while level < LEVELS - 1 and item.errors[level] < item.errors[level + 1] <= allowed:
                    level += 1
            offset = subtract(centre, eye)
            is_outside = item.flags & CLOSED and dot(offset, offset) > (radius + margin) ** 2
            sides = CULLED * (not shadows and bool(item.flags & ONE_SIDED or is_outside))
            sides += CLOCKWISE * (bool(place.mirrored) != mirrored)
            if item.flags & BLENDED:
                blended += 1
                entry = found[len(found) - blended]
                entry.nearness = -length(subtract(centre, viewer))
            else:
                entry = found[opaque]
                opaque += 1
            entry.slot, entry.source, entry.item, entry.row = slot, source, number, row
            entry.state = call * SIDES + sides
            entry.bucket = ((number - item.lead) * LEVELS + level) * SIDES + sides
    lens.instances, lens.blended = opaque + blended, blended
    return count
