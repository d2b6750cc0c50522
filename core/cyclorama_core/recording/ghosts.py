"""Shapes that mark where heads and wands are: in the replay's scene, and in the free camera's pictures."""

from collections.abc import Iterator
from typing import Any

from cyclorama_core.scene.store import Scene
from cyclorama_proto.scene import MAX_ENTITIES, SITE, Entity
from cyclorama_proto.site import Site
from cyclorama_proto.values import UNROTATED, Vec3

Part = tuple[str, Vec3, dict[str, Any]]
GHOST_PARTS: dict[str, list[Part]] = {
    "head": [
        ("skull", (0.0, 0.01, 0.08), {"shape": "sphere", "size": (0.16, 0.22, 0.2), "color": "#35c5f0"}),
        ("glasses", (0.0, 0.0, 0.0), {"shape": "box", "size": (0.16, 0.05, 0.06), "color": "#0b3c5d"}),
        ("gaze", (0.0, 0.0, -0.33), {"shape": "box", "size": (0.006, 0.006, 0.6), "color": "#35c5f0"}),
    ],
    "wand": [
        ("grip", (0.0, 0.0, 0.08), {"shape": "box", "size": (0.035, 0.035, 0.16), "color": "#ff9f1c"}),
        ("ray", (0.0, 0.0, -0.5), {"shape": "box", "size": (0.006, 0.006, 1.0), "color": "#ff9f1c"}),
    ],
}
_PLAIN = {"unlit": True, "opacity": 0.8}
_FIRST_ID = 2**48
_SLOTS_AHEAD = 256
"""Ghosts take slots above the recording's, and so seldom have to make way."""


def ghost_names(person: str, part: str) -> list[str]:
    """No other entity can have a colon in its name."""
    return [f"{person}.{part}:{name}" for name, _, _ in GHOST_PARTS[part]]


def ghosts_in(scene: Scene, site: Site) -> dict[int, Entity]:
    """By slot."""
    first = -(-scene.rows // _SLOTS_AHEAD) * _SLOTS_AHEAD
    return {
        slot: Entity(
            _FIRST_ID + slot, slot, name, on, SITE, (*at, *UNROTATED, 1.0), (0, 0, 0), looks | _PLAIN
        )
        for slot, (on, (name, at, looks)) in enumerate(_wanted(scene, site), first)
        if slot <= MAX_ENTITIES
    }


def _wanted(scene: Scene, site: Site) -> Iterator[tuple[int, Part]]:
    """An avatar shows its own head."""
    for person, participant in site.participants.items():
        for part, is_marked in (("head", f"{person}.body" not in scene.by_name), ("wand", participant.wand)):
            if is_marked and (entity := scene.by_name.get(f"{person}.{part}")):
                for name, (_, at, looks) in zip(ghost_names(person, part), GHOST_PARTS[part], strict=True):
                    yield entity.slot, (name, at, looks)
