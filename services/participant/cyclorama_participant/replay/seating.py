"""Where the real room stands in the replayed world. No I/O."""

import math
from typing import NamedTuple, cast

from cyclorama_core.display.attributes import VIEWPOINT
from cyclorama_core.display.views import carries_room
from cyclorama_core.pose.algebra import nest, rotate, scale, subtract, unnest
from cyclorama_core.scene.store import Scene
from cyclorama_proto.motion import Poses
from cyclorama_proto.replay import RoomOrder
from cyclorama_proto.scene import Entity
from cyclorama_proto.values import UNPLACED, UNROTATED, Placement, Quat, Vec3, from_angles
from cyclorama_proto.viewpoint import Viewpoint


class Seat(NamedTuple):
    """A live person's placements in the replayed world."""

    room: Placement
    head: Placement
    eyes: Placement
    """The head, or what is seen from in its place."""
    is_carried: bool = False


def level(rotation: Quat) -> Quat:
    """Only its turn about the vertical. Looking straight down, that is where the crown points."""
    ahead, up = rotate(rotation, (0.0, 0.0, -1.0)), rotate(rotation, (0.0, 1.0, 0.0))
    x, _, z = subtract(ahead, scale(up, ahead[1]))
    return from_angles(math.degrees(math.atan2(-x, -z)))


def _under(eyes: Placement, head: Vec3) -> Placement:
    """The room that faces as these eyes do, and has them at that place in it."""
    return nest(eyes, scale(head, -1.0) + UNROTATED + (1.0,))


def _in(room: Placement, head: Placement) -> Seat:
    return Seat(room, eyes := nest(room, head), eyes)


def _carried(eyes: Placement, head: Placement) -> Seat:
    return Seat(room := _under(eyes, head[:3]), nest(room, head), eyes, True)


class Seating:
    def __init__(self, scene: Scene, world: Poses) -> None:
        self._scene, self._world = scene, world
        self._order, self._viewpoint = RoomOrder(), cast(Viewpoint | None, None)
        self._stood: dict[str, Vec3] = {}
        """Where each person's head was in the room when the viewpoint was given."""

    def obey(self, order: RoomOrder) -> None:
        if order.viewpoint != self._order.viewpoint:
            self._viewpoint = None if order.viewpoint is None else Viewpoint.model_validate(order.viewpoint)
            self._stood.clear()
        self._order = order

    def placement(self, entity: Entity) -> Placement:
        return cast(Placement, tuple(self._world[entity.slot].tolist()))

    def seat(self, person: str, head: Placement) -> Seat:
        """`head` is the live one, relative to the live room."""
        viewpoint = self._viewpoint
        followed = self._scene.by_name.get(viewpoint.follow or "") if viewpoint else None
        if viewpoint is None or (viewpoint.follow and not followed):
            return self._as_recorded(person, head)
        if not self._order.steady:
            frame = self.placement(followed) if followed else UNPLACED
            return _carried(nest(frame, viewpoint.position + viewpoint.rotation + (1.0,)), head)
        place = viewpoint.position + level(viewpoint.rotation) + (1.0,)
        if followed:
            return _in(_under(nest(self._steadied(followed), place), head[:3]), head)
        return _in(_under(place, self._stood.setdefault(person, head[:3])), head)

    def _steadied(self, entity: Entity) -> Placement:
        """What is in a recorded room goes without its own turns, since a head's would spin the walls."""
        rooms = {f"{name}.room" for name in self._order.people}
        room = next((each for each in self._scene.lineage(entity) if each.name in rooms), None)
        at = self.placement(entity)
        return at[:3] + (self.placement(room)[3:7] if room else level(at[3:7])) + at[7:]

    def _as_recorded(self, person: str, head: Placement) -> Seat:
        """In the place of the person of this name or, at another site, of the first."""
        scene, name = self._scene, self._order.in_place_of(person)
        room, their_head = scene.by_name.get(f"{name}.room"), scene.by_name.get(f"{name}.head")
        if not (room and their_head):
            return _in(UNPLACED, head)
        seat, eyes = _in(self.placement(room), head), scene.by_name.get(VIEWPOINT.of(room.values), their_head)
        if eyes is their_head:
            return seat
        if carries_room(scene, eyes, room, their_head):
            return _carried(self.placement(eyes), head)
        if any(each is their_head for each in scene.lineage(eyes)):
            return seat._replace(eyes=nest(seat.head, relative(scene, eyes, their_head)))
        return seat._replace(eyes=self.placement(eyes))


def relative(scene: Scene, entity: Entity, to: Entity) -> Placement:
    """It goes by way of the world only if it must, since far from the origin that loses precision."""
    placement = UNPLACED
    for each in scene.lineage(entity):
        if each is to:
            return placement
        placement = nest(scene.placement(each), placement)
    return nest(unnest(scene.world_placement(to.slot)), placement)
