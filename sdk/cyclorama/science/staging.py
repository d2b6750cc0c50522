"""Puts an exhibit where this site's screens show all of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cyclorama._entity import Entity
from cyclorama._wand import has_a_mouse
from cyclorama._world import World
from cyclorama_core.pose.algebra import add, conjugate, from_axes
from cyclorama_proto.sensors import CURSOR_DISTANCE
from cyclorama_proto.site import Site
from cyclorama_proto.values import UNROTATED, Quat, Vec3

_LOWEST_TABLE, _LEVEL, _ALIKE = 0.3, 0.7, 0.95
_AHEAD_PER_WIDTH, _AHEAD_PER_HEIGHT = 0.58, 1.03
"""For the desktop's field of view."""


@dataclass(frozen=True)
class Stand:
    position: Vec3
    rotation: Quat = UNROTATED
    scale: float = 1.0


def stand_at(site: Site, width: float, height: float) -> Stand:
    """On a table, it lies flat. Among walls it is within reach. Otherwise it is ahead, at eye level."""
    flat = [each for each in site.screens.values() if each.mounted_on == "room" and each.lower_left]
    corners = np.reshape([each.corners for each in flat], (-1, 3, 3))
    sides = corners[:, 1:] - corners[:, :1]
    lengths = np.linalg.norm(sides, axis=2)
    across, up = (sides / lengths[..., None]).transpose(1, 0, 2)
    normals, middles = np.cross(across, up), corners[:, 1:].mean(axis=1)
    for table in np.flatnonzero((normals[:, 1] > _LEVEL) & (middles[:, 1] > _LOWEST_TABLE)):
        rotation = from_axes(*(tuple(axis[table].tolist()) for axis in (across, up, normals)))
        return Stand(tuple(middles[table].tolist()), rotation, float(min(lengths[table] / (width, height))))
    person = next(iter(site.participants))
    eyes = site.participants[person].head_at_rest
    if len(flat) > 2 and (normals @ normals.T).min() < 1 - _ALIKE:
        room = float(np.ptp(corners[..., 0]))
        return Stand(add(eyes, (0.0, -0.2, -room / 3)), scale=min(1.0, 0.95 * room / width))
    ahead = max(_AHEAD_PER_WIDTH * width, _AHEAD_PER_HEIGHT * height)
    # It looks the same from further off. A mouse aims there where no ray stops, as in a cloud of points.
    scale = CURSOR_DISTANCE / math.hypot(ahead, width / 3) if has_a_mouse(site, person) else 1.0
    return Stand(add(eyes, (0.0, 0.0, -ahead * scale)), scale=scale)


def has_table(world: World) -> bool:
    """Whether the running world's site has a screen that one looks down on, as a workbench is."""
    return stand_at(world._session.connected().site, 1, 1).rotation != UNROTATED


def fit_to_site(
    world: World, exhibit: Entity, width: float, height: float, upright: Sequence[Entity] = ()
) -> None:
    """Once the world runs, place and scale `exhibit`, for a room that stands at the world's origin.

    Lay its children out like a poster of that size, about its origin and facing +Z. Those that are
    `upright` are turned so that they stand even where the poster lies on a table.
    """

    @world.on_start
    def place() -> None:
        stand = stand_at(world._session.connected().site, width, height)
        exhibit.set(position=stand.position, rotation=stand.rotation, scale=stand.scale)
        for entity in upright:
            entity.rotation = conjugate(stand.rotation)
