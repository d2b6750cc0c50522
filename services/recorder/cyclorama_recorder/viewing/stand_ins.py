"""A head and a wand, for a person who has no avatar to show where they are."""

from typing import Any

import numpy as np

from cyclorama_core.assets.library import AssetLibrary
from cyclorama_core.bodies.attributes import BODY
from cyclorama_core.display.driver import Stage
from cyclorama_core.models.builder import model_of
from cyclorama_core.models.mesh import Mesh
from cyclorama_core.models.packed import pack_model
from cyclorama_core.models.primitives import primitive
from cyclorama_core.pose.algebra import length, read_vector, subtract
from cyclorama_core.recording.ghosts import GHOST_PARTS, Part
from cyclorama_core.scene.solids import VISIBLE, form_of
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_proto.scene import Entity
from cyclorama_proto.site import Site
from cyclorama_proto.values import Vec3, srgb

_LIGHT = np.array([0.3, 0.85, -0.43])
_OWN_WITHIN = 0.25
"""An eye that is this near to a head, in its metres, is that person's."""


def _packed(pieces: list[Part]) -> bytes:
    """Its shading is painted on, so that it shows in a dark world too."""
    corners, colors = [], []
    for _, centre, looks in pieces:
        shape = primitive(looks["shape"])
        vertices = shape.vertices.take(shape.indices)
        corners.append(vertices["position"] * looks["size"] + centre)
        colors.append(np.outer(0.75 + 0.25 * vertices["normal"] @ _LIGHT, srgb(looks["color"])))
    return pack_model(model_of(Mesh(np.concatenate(corners), colors=np.concatenate(colors)), "stand-in"))


def _values(assets: AssetLibrary, pieces: list[Part]) -> dict[str, Any]:
    return {"model": assets.add(_packed(pieces)), "size": 1.0, "color": "white", "unlit": True}


def _is_seen(scene: Scene, entity: Entity) -> bool:
    return bool(form_of(entity.values)) and all(VISIBLE.of(each.values) for each in scene.lineage(entity))


class StandIns:
    def __init__(self, stage: Stage, site: Site) -> None:
        self._scene, self._world, self._people = stage.scene, stage.world_poses, site.participants
        self._parts = {part: _values(stage.assets, pieces) for part, pieces in GHOST_PARTS.items()}
        self._bodies: dict[int, Entity] = {}
        self.changed(SceneChange(list(stage.scene.by_slot.values()), [], [], True, True))

    def changed(self, change: SceneChange) -> None:
        for entity in [*change.removed, *change.entities]:
            self._bodies.pop(entity.slot, None)
        self._bodies |= {each.slot: each for each in change.entities if BODY.of(each.values)}

    def seen_from(self, eye: Vec3) -> list[tuple[Entity, dict[str, Any]]]:
        """Entities, with the values to draw them with. People do not see their own."""
        scene, found = self._scene, []
        for person, participant in self._people.items():
            head = scene.by_name.get(f"{person}.head")
            if head is None or self._is_within(head, eye) or self._has_avatar(person):
                continue
            for part, values in self._parts.items():
                entity = scene.by_name.get(f"{person}.{part}")
                if entity and (part == "head" or participant.wand) and not self._has_a_look(entity):
                    found.append((entity, entity.values | values))
        return found

    def _is_within(self, head: Entity, eye: Vec3) -> bool:
        apart = length(subtract(read_vector(self._world, head.slot, 0), eye))
        return bool(apart < _OWN_WITHIN * self._world[head.slot, 7])

    def _has_avatar(self, person: str) -> bool:
        drives = (BODY.of(each.values) for each in self._bodies.values() if _is_seen(self._scene, each))
        return any(each.get("person") == person or each.get("head") == f"{person}.head" for each in drives)

    def _has_a_look(self, entity: Entity) -> bool:
        """Whether the world shows something there itself, such as a paddle on the wand."""
        scene = self._scene
        return any(_is_seen(scene, scene.by_slot[slot]) for slot in scene.descendants([entity.slot]))
