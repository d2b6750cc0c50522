"""A handle on a human body."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from cyclorama._actor import Actor
from cyclorama._assets import ModelLike, beside_script
from cyclorama._attributes import Field, VectorLike
from cyclorama._entity import Entity, source_name
from cyclorama._guide import Exhibit, Remark, make_guide
from cyclorama._posture import Motion, Posture
from cyclorama._queries import WalkerOptions, started
from cyclorama._session import Pending
from cyclorama._speaking import Speaker
from cyclorama_core.actors.ways import NEAR_ENOUGH, hugging, turn_towards
from cyclorama_core.fit_file import read_fit
from cyclorama_core.pose.algebra import carry, unnest
from cyclorama_proto import subjects
from cyclorama_proto.bodies import FitFile, to_joint
from cyclorama_proto.control import Measure
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.sensors import PacketOrder
from cyclorama_proto.values import UNPLACED, Placement, Vec3, to_vector

FitLike = str | Path | Mapping[str, Any]
Emotion = Literal["neutral", "attentive", "tired", "surprised"]
Side = Literal["left", "right"]
_NOTHING_MOVES_IT = dict.fromkeys(("skeleton", "sensors", "streamed", "head"))


def _fit_values(fit: FitLike) -> dict[str, Any]:
    if isinstance(fit, Mapping):
        return checked(FitFile.model_validate, fit, "fit").attributes
    return read_fit(beside_script(fit)).attributes


def optional_source(source: object) -> str | None:
    return None if source is None else source_name(source)


def body_values(avatar: ModelLike | None, fit: FitLike | None, **drive: object) -> dict[str, Any]:
    values = {"shape": "person", "body": {key: value for key, value in drive.items() if value is not None}}
    return values | ({"model": avatar} if avatar else {}) | (_fit_values(fit) if fit else {})


class Body(Speaker):
    """Its motors run in the participant's loop. Left to itself, it walks wherever its entity is moved."""

    emotion: Field[Emotion, Emotion | None] = Field()
    crouch: Field[float, float] = Field()
    fit: Field[Mapping[str, Any] | None, Mapping[str, Any] | None] = Field()
    measures: Field[Mapping[str, Any] | None, Mapping[str, Any] | None] = Field()
    playback: Field[Mapping[str, Any] | None, Mapping[str, Any] | None] = Field()
    _walks = 0

    @property
    def avatar(self) -> str | None:
        """Assign another at any time. The old one goes on moving until the new one is ready."""
        return self.model

    @avatar.setter
    def avatar(self, avatar: ModelLike | None) -> None:
        self.model = avatar

    @property
    def height(self) -> float | None:
        """Metres. None leaves it as tall as whoever moves it."""
        height: float | None = self["body"].get("height")
        return height

    @height.setter
    def height(self, height: float | None) -> None:
        self._drive(height=height)

    def _drive(self, **changes: object) -> None:
        drive = (self["body"] or {}) | changes
        self["body"] = {key: value for key, value in drive.items() if value is not None}

    def _moved_by(self, motion: object = None, **drive: object) -> None:
        self._world._session.pose(self._name, None)
        with self._world.batch():
            self._drive(**(_NOTHING_MOVES_IT | drive))
            self["motion"] = motion

    def follow(self, skeleton: object) -> None:
        """Move as a device's skeleton does, or a processor's body. With None, it is left to itself again."""
        self._moved_by(skeleton=optional_source(skeleton))

    def perform(
        self, motion: str | Path | Motion, *, speed: float = 1.0, loop: bool = True, at: float = 0.0
    ) -> None:
        """Play a BVH or an HTR file, or a `Motion`, by world time. `follow(None)` ends it."""
        with self._world.batch():
            self._moved_by()
            self._update({"motion": motion, "playback": {"speed": speed, "loop": loop, "at": at}})

    def pose(self, posture: Posture) -> None:
        """Take a posture. Call it again and again to animate: screens fill in the frames between."""
        if self["motion"] or not self["body"].get("streamed"):
            self._moved_by(streamed=True)
        self._world._session.pose(self._name, posture._record)

    def walk_to(
        self, *places: VectorLike | Entity, speed: float = 1.3, around: bool | WalkerOptions = False
    ) -> Pending[None]:
        """Turn, and walk through these places. It starts at once. Await it to wait for the end.

        With `around`, true or the sizes that `World.find_path` takes, it keeps to what is `walkable`
        and goes around what is solid. If there is no way, it does not set out, and the refusal says why.
        """
        self._walks += 1
        if around is False:
            return self._walk([self.position, *map(self._place_of, places)], speed)
        goals = [each if isinstance(each, Entity) else self._place_of(each) for each in places]
        walker, walk = {} if around is True else around, self._walks
        return started(self._world, lambda: self._walk_around(goals, speed, walker, walk))

    async def _walk_around(
        self, goals: list[Vec3 | Entity], speed: float, walker: WalkerOptions, walk: int
    ) -> None:
        await self._world.flush()
        above, corners = self._parent_placement(), [self.world_position]
        for goal in goals:
            place = goal if isinstance(goal, Entity) else carry(above, goal)
            route = await self._world.find_path(corners[-1], place, **walker)
            if not route:
                raise Refusal(f"{self._name} cannot walk there: {route.why}", "conflict")
            is_there = math.dist(corners[-1], route.points[0]) < NEAR_ENOUGH
            corners += route.points[is_there:]
        if walk == self._walks:  # or it has been sent elsewhere meanwhile
            corners = [self.position, *(carry(unnest(above), corner) for corner in corners[1:])]
            await self._walk(hugging(corners), speed)

    def _walk(self, points: list[Vec3], speed: float) -> Pending[None]:
        points = [points[0], *(b for a, b in pairwise(points) if math.dist(a, b) > 1e-3)]
        if len(points) < 2:
            return self._world.sleep(0)
        with self._world.batch():
            # Under a tween's usual name, any later turn would set this walk off again.
            turn = self.attach("tween", name="set-out", ease="smooth", **self._turn_to(points[1]))
            walk = turn.then("path", name="walk", points=points, speed=speed, face="level", ease="smooth")

        async def until_there() -> None:
            await walk

        return Pending(self._world._session, until_there)

    def face(self, place: VectorLike | Entity) -> Pending[None]:
        """Turn on the spot."""
        turn = self._turn_to(self._place_of(place))
        self.tween(**turn)
        session = self._world._session
        return Pending(session, lambda: session.sleep(turn["duration"]))

    def _place_of(self, place: VectorLike | Entity) -> Vec3:
        """An entity's place is taken at this one's own level."""
        if not isinstance(place, Entity):
            return checked(to_vector, place, "a place")
        x, _, z = carry(unnest(self._parent_placement()), place.world_position)
        return x, self.position[1], z

    def _parent_placement(self) -> Placement:
        return self.parent._world_placement() if self.parent is not None else UNPLACED

    def _turn_to(self, place: Sequence[float]) -> dict[str, Any]:
        return turn_towards(self.position, self.rotation, place)

    def reach(self, target: object, side: Side = "right") -> None:
        """Keep a hand on an entity or a sensor, or stretched towards it. None lets the arm fall."""
        self._drive(**{f"{side}_hand": optional_source(target)})

    def grasp(self, grip: float | object = 1.0, side: Side = "right") -> None:
        """From 0 for an open hand to 1 for a fist; or a button, a number or a glove. None relaxes it."""
        is_plain = grip is None or isinstance(grip, int | float)
        self._drive(**{f"{side}_grip": grip if is_plain else source_name(grip)})

    def look_at(self, target: object) -> None:
        """Follow an entity with eyes and head. None looks ahead."""
        self._drive(look_at=optional_source(target))

    def point_at(self, target: object, side: Side | None = None) -> None:
        """Keep an index finger aimed at an entity, by default with the hand on that side. None ends it."""
        self._drive(point_at=optional_source(target), point_with=side)

    def add_actor(self) -> Actor:
        """Give it a mind of its own, in place of any that it has. That goes on without the script."""
        return Actor(self)

    def guide(
        self,
        exhibits: Sequence[Exhibit],
        *,
        greeting: Remark = "Hello!",
        farewell: Remark = "Goodbye.",
        notice: float = 4.0,
        leave: float | None = None,
    ) -> Actor:
        """Make it an actor who walks over to a visitor, points at each exhibit and speaks, and goes back.

        Args:
            notice: Metres from where it now stands, within which it notices somebody.
            leave: Beyond these it loses interest in them. The default is 2 m further.
        """
        with self._world.batch():
            make_guide(actor := Actor(self), exhibits, greeting, farewell, notice, leave or notice + 2)
        return actor

    def joint(self, name: str) -> str:
        """A joint's pose relative to this entity, as a source."""
        return f"{self._name}.{checked(to_joint, name)}"

    def carry(self, entity: Entity, joint: str = "right_hand") -> None:
        """Have an entity ride on a joint. It is a child of this one, until it is unbound and given away."""
        joint = checked(to_joint, joint)
        with self._world.batch():
            if self["body"].get(joint) == entity.name:  # or the hand would chase what it carries
                self._drive(**{joint: None})
            entity.parent = self
            entity.bind("pose", self.joint(joint))

    def joints(self) -> Pending[dict[str, Vec3]]:
        """Await this for where each joint is in the world."""
        session, source = self._world._session, f"{self._name}.posture"

        async def ask() -> dict[str, Vec3]:
            await session.flush()
            packet = await session.connected().bus.insist(
                subjects.PACKET, PacketOrder([source], revision=session.scene.revision)
            )
            placement = self._world_placement()
            return {
                joint: carry(placement, pose[:3]) for joint, pose in packet.values[source]["joints"].items()
            }

        return Pending(session, ask)

    def measure(self) -> Pending[None]:
        """Await this while the person stands upright, with their arms down or out."""
        session = self._world._session

        async def ask() -> None:
            await session.flush()
            await session.connected().bus.ask(subjects.MEASURE, Measure(self._name))

        return Pending(session, ask)

    def wear_fit(self, fit: FitLike) -> None:
        """Take a saved fit, with any measures in it."""
        self._update(_fit_values(fit))
