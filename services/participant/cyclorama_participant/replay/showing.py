"""The replay as the room's screens draw it: a recorded frame, seen through the live head. No I/O."""

import math
from collections.abc import Callable
from typing import cast

import numpy as np

from cyclorama_core.assets.library import AssetLibrary
from cyclorama_core.display.views import Projector, separation_on
from cyclorama_core.pose.algebra import nest
from cyclorama_core.recording.following import Follower
from cyclorama_core.recording.ghosts import ghost_names
from cyclorama_core.recording.staging import Staging
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_participant.replay.seating import Seat, Seating, relative
from cyclorama_participant.sight import Sight
from cyclorama_proto.motion import Slots, Stream
from cyclorama_proto.recording import Shown
from cyclorama_proto.replay import ReplayFrame, RoomOrder
from cyclorama_proto.site import Site

_GHOST_CLEARANCE = 0.45
"""A head's ghost is hidden while somebody's eyes are nearer than this, in the recorded room's metres."""
_UNSEEN = 1e-9


class Showing:
    def __init__(self, site: Site, live: Scene, assets: AssetLibrary) -> None:
        self.follower = Follower()
        self._staging = Staging(tableau := self.follower.tableau, assets)
        self.scene, self.world_poses = tableau.scene, self._staging.stage.world_poses
        self.on_change: list[Callable[[SceneChange], None]] = self.follower.replica.on_change
        self.seats: dict[str, Seat] = {}
        self.has_leapt = False
        """Whether this frame comes after a seek, or after a loss."""
        self.site, self._live, self._seating = site, live, Seating(self.scene, self.world_poses)
        self._places = np.zeros((3 * len(site.screens), 8), np.float32)
        """For each screen: the room, the head and the eyes."""
        self._projector = Projector(site.screens.values(), self._places)
        views, streams = self._projector.views, lambda: list(tableau.streams.values())
        self.sight = Sight(self._staging.stage, self._staging.hierarchy, views, streams)
        self._number, self._is_cut = 0, False
        self.on_change.append(self._staging.changed)
        self.follower.on_frame.append(self._count)

    @property
    def frame(self) -> ReplayFrame:
        return cast(ReplayFrame, self.follower.tableau.shown)

    def _count(self, shown: Shown) -> None:
        self._is_cut |= shown.number != self._number + 1
        self._number = shown.number

    def prepare(self, order: RoomOrder) -> tuple[Slots, list[Stream]]:
        """Returns the slots that have moved, and the streams that have changed."""
        self.has_leapt, self._is_cut = self._is_cut, False
        moved, streams = self._staging.update()
        self._seating.obey(order)
        self._seat_everybody()
        if hidden := [slot for person in order.people for slot in self._ghost_in_the_way(person)]:
            self.world_poses[hidden, 7] = _UNSEEN  # the next frame resolves them afresh
            moved = np.concatenate([moved, np.array(hidden, np.uint32)])
        return moved, streams

    def latch(self) -> None:
        """Call once the live heads have been read."""
        self._seat_everybody()
        for index, (name, screen) in enumerate(self.site.screens.items()):
            person, row = self.site.viewer_of(name), 3 * index
            if seat := self.seats.get(person):
                room = self._live.by_name[f"{person}.room"]
                if (
                    recorded := self.scene.by_name.get(f"{name}.camera")
                    if screen.projection == "camera"
                    else None
                ):
                    seat = seat._replace(eyes=self._seating.placement(recorded))
                elif screen.projection == "camera" and (camera := self._live.by_name.get(f"{name}.camera")):
                    seat = seat._replace(eyes=nest(seat.room, relative(self._live, camera, room)))
                self._places[row : row + 3] = seat[:3]
                separation = separation_on(screen, self.site.participants[person], room)
                self._projector.aim(index, separation, row, row + 1, row + 2, seat.is_carried)
        self._projector.update()

    def _seat_everybody(self) -> None:
        live, self.seats = self._live, {}
        for person in self.site.participants:
            room, head = live.by_name.get(f"{person}.room"), live.by_name.get(f"{person}.head")
            if room and head:
                self.seats[person] = self._seating.seat(person, relative(live, head, room))

    def _ghost_in_the_way(self, person: str) -> list[int]:
        parts = [
            self.scene.by_name[name] for name in ghost_names(person, "head") if name in self.scene.by_name
        ]
        if not parts:
            return []
        head = self._seating.placement(self.scene.by_slot[parts[0].parent])
        nearest = min((math.dist(seat.eyes[:3], head[:3]) for seat in self.seats.values()), default=math.inf)
        return [part.slot for part in parts] if nearest < _GHOST_CLEARANCE * head[7] else []
