"""How much room an entity takes, so that a camera can be put where it sees all of it."""

from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.assets.store import DIGEST
from cyclorama_core.bodies.wire import Unpacker
from cyclorama_core.display.driver import Stage
from cyclorama_core.models.mesh import axes_of
from cyclorama_core.models.packed import unpack_model
from cyclorama_core.models.posing import Rig
from cyclorama_core.pose.algebra import carry, read_placement
from cyclorama_core.scene.solids import SIZE, Form, form_of
from cyclorama_proto.scene import Entity
from cyclorama_proto.values import Vec3, triple

_Box = NDArray[np.floating]
"""The least corner and the greatest."""
_MOST_MEASURED = 500
_UNIT, _HAND_SIZED = np.array([[-0.5] * 3, [0.5] * 3]), np.array([[-0.15] * 3, [0.15] * 3])
_CORNERS = np.array([(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)])


def _box_of_model(parts: tuple[str, ...], content: bytes) -> _Box:
    rig = Rig(unpack_model(content))
    points = [rig.points(part)[0] for part in rig.model.parts_under(parts)]
    corners = [each for some in points for each in (some.min(axis=0), some.max(axis=0))]
    return np.array([np.min(corners, axis=0), np.max(corners, axis=0)]) if corners else _HAND_SIZED


async def sphere_around(stage: Stage, entity: Entity) -> tuple[Vec3, float]:
    """Its centre and radius in the world, with what is under it. Of a great many things, it takes some."""
    scene, boxes = stage.scene, dict[Form, _Box]()
    slots = sorted(scene.descendants([entity.slot]))
    some = islice(slots, 0, None, len(slots) // _MOST_MEASURED + 1)
    members = [(each := scene.by_slot[slot], form_of(each.values)) for slot in some]
    for model in {form for _, form in members if form and DIGEST.fullmatch(form.source)}:
        measure = partial(_box_of_model, model.parts)
        stage.assets.request(model.source, measure, partial(boxes.__setitem__, model), lambda _: None)
    await stage.assets.settle()

    bodies, figures = Unpacker()(stage.postures)
    joints = dict(zip(bodies.tolist(), figures[:, :, :3], strict=True))
    points: list[Vec3] = []
    for each, form in members:
        if each.slot in joints:
            box = np.array([joints[each.slot].min(axis=0), joints[each.slot].max(axis=0)]) + _HAND_SIZED
        elif stream := stage.streams.get(each.name):
            box = np.array([axes_of(stream.vertices).min(axis=1), axes_of(stream.vertices).max(axis=1)])
        elif form:
            box = boxes.get(form, _UNIT) * triple(SIZE.of(each.values))
        else:
            continue
        points += _corners(stage, each, box)
    least, most = (
        bound(points or _corners(stage, entity, _HAND_SIZED), axis=0) for bound in (np.min, np.max)
    )
    return tuple(((least + most) / 2).tolist()), float(np.linalg.norm(most - least) / 2)


def _corners(stage: Stage, entity: Entity, box: _Box) -> list[Vec3]:
    placement = read_placement(stage.world_poses, entity.slot)
    return [carry(placement, corner) for corner in box[_CORNERS, (0, 1, 2)].tolist()]
