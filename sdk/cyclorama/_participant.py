"""A person in the world: their room, head and wand."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from cyclorama._entity import Entity, RotationLike, VectorLike, _Field
from cyclorama_core.sensors.catalogue import DeviceKind
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.sensors import ButtonEvent
from cyclorama_proto.site import Site
from cyclorama_proto.values import ORIGIN, UNROTATED, Quat, Vec3

if TYPE_CHECKING:
    from cyclorama._world import World


@dataclass(frozen=True)
class Press:
    """A button going down or up."""

    button: "Button"
    timestamp: int
    """When the device reported it, in nanoseconds on the site clock."""
    position: Vec3
    """Where the wand's sensor was, in the room."""
    rotation: Quat


_Handler = TypeVar("_Handler", bound=Callable[[Press], object])


class Button:
    """Handlers may be plain or async. A button is also a source, so an attribute can follow it."""

    def __init__(self, wand: str, label: str) -> None:
        self.name, self._label = f"{wand}.{label}", label
        self._handlers: dict[bool, list[Callable[[Press], object]]] = {True: [], False: []}

    def on_press(self, handler: _Handler) -> _Handler:
        self._handlers[True].append(handler)
        return handler

    def on_release(self, handler: _Handler) -> _Handler:
        self._handlers[False].append(handler)
        return handler


class Wand(Entity):
    def __init__(self, world: "World", name: str) -> None:
        super().__init__(world, name)
        self._buttons: dict[str, Button] = {}

    @property
    def trigger(self) -> Button:
        return self.button("trigger")

    def button(self, label: int | str) -> Button:
        """By number, where the trigger is 0, which works at every site; or by a name from the site file."""
        label = f"button{label}" if isinstance(label, int) else label
        return self._buttons.setdefault(label, Button(self.name, label))


class Room(Entity):
    """The physical room's place in the world. Moving it moves the person."""

    viewpoint: _Field[Entity | None, Entity | None] = _Field()
    """An entity to see from, in place of the head."""
    eye_separation: _Field[float, float] = _Field()


class Participant:
    def __init__(self, world: "World", name: str) -> None:
        self.name, self._world = name, world
        self.room = world._handle(Room, f"{name}.room")
        self.head = world._handle(Entity, f"{name}.head")
        self.wand = world._handle(Wand, f"{name}.wand")
        self._movement: str | None = None

    def fly(self, speed: float = 3.0, turn_rate: float = 60.0) -> None:
        """Push the wand's stick forward to fly where it points, in metres a second, and sideways to turn.

        It is evaluated in the participant's loop, so it stays smooth whatever the script does.
        """
        wand, add = self.wand.name, self._world.add_processor
        steering = {"direction": f"{wand}.rotation", "throttle": f"{wand}.y"}
        velocity = add(f"{self.name}-fly", "fly", steering, speed=speed)
        inputs = {
            "pose": self.room,
            "velocity": velocity,
            "turn": f"{wand}.x",
            "pivot": f"{self.head.name}.position",
        }
        self._movement = add(f"{self.name}-movement", "movement", inputs, turn_rate=turn_rate).name
        self.room.bind("pose", self._movement)

    def place(
        self, position: VectorLike = ORIGIN, rotation: RotationLike = UNROTATED, *, on: Entity | None = None
    ) -> None:
        """Put the room somewhere in the world, or `on` an entity to ride it. Flying goes on from there."""
        if self._movement:
            self.room.unbind("pose")
        try:
            self.room.set(parent=on, position=position, rotation=rotation)
        finally:
            if self._movement:
                self.room.bind("pose", self._movement)

    def _listeners(self, site: Site) -> dict[tuple[str, int], list[Button]]:
        """The wand's buttons that have handles, by the sensor and the number that events give."""
        if self.name not in site.participants:
            raise Refusal(
                f"the site has no participant {self.name!r}; {suggest(self.name, site.participants)}"
            )
        mount = site.participants[self.name].wand
        if mount is None:
            return {}
        bits = DeviceKind.of(site.devices[mount.sensor.partition(".")[0]]).bits
        listeners: dict[tuple[str, int], list[Button]] = {}
        for label, button in self.wand._buttons.items():
            if label not in bits:
                raise Refusal(f"the wand has no button {label!r}; {suggest(label, bits)}")
            listeners.setdefault((mount.sensor, bits[label]), []).append(button)
        return listeners

    def _dispatch(self, site: Site, event: ButtonEvent) -> None:
        for button in self._listeners(site).get((event.sensor, event.button), ()):
            for handler in button._handlers[event.pressed]:
                self._world._tasks.call(
                    handler, Press(button, event.timestamp, event.position, event.rotation)
                )
