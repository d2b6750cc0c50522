"""The interface of a behaviour that responds to signals, people or its surroundings."""

from asyncio import Future
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from cyclorama_core.behaviours.motor import Motor
from cyclorama_core.plugins import registry
from cyclorama_core.pose.algebra import length, subtract
from cyclorama_core.scene.store import Scene
from cyclorama_proto.edits import Attach, Change, Send, Update
from cyclorama_proto.errors import checked
from cyclorama_proto.queries import Journey, Way
from cyclorama_proto.scene import BehaviourSpec, Entity, Signal
from cyclorama_proto.values import Placement, Settings

if TYPE_CHECKING:
    from cyclorama_core.rays.caster import RayCaster


class Surroundings(Protocol):
    """What the world service offers its behaviours."""

    scene: Scene
    visitors: set[int]
    """The slots of the heads, the agents and the subjects, which regions notice."""
    on_portal: Callable[["Behaviour", str, bool], None]
    """A participant has entered this portal or, with True, is only near it."""

    def heads(self) -> dict[str, Placement]:
        """Each participant's head, in the world."""

    def rays(self) -> "RayCaster": ...

    def move(self, entity: Entity, placement: Placement) -> None:
        """Animate on the motion lane."""

    def find_way(self, journey: Journey) -> Future[Way]:
        """Ask the physics service. Look for the answer in later ticks."""


@dataclass
class Behaviour:
    """Registered under the entry point group `cyclorama.behaviours`, and run by the world service.

    What it asks for in one call is applied together, afterwards. Keep lasting state in the entity's
    attributes, since the object is made anew when it is tuned or the world restarts. One that raises is
    detached. While its entity is hidden it sleeps: `tick` is not called.
    """

    settings_type: ClassVar[type[Settings]] = Settings
    starts_on: ClassVar[str | None] = None
    """The signal that starts it, unless another is named when it is attached."""
    interactive: ClassVar[bool] = False
    """It needs the signals of a pointing wand."""
    casts_rays: ClassVar[bool] = False

    name: str
    settings: Any
    slot: int
    world: Surroundings
    changes: list[Change] = field(default_factory=list)

    def start(self, signal: Signal | None) -> None:
        """Called on each of its starting signals, or once if it has none."""

    def hear(self, signal: Signal) -> None:
        """Called for each signal to its entity. By default, it is done when the motor that it played is."""
        if signal.name == f"{self.name}-motion.done":
            self.done()

    def tick(self) -> None:
        """Called thirty times a second once it has started, if a subclass has it."""

    @property
    def entity(self) -> Entity:
        return self.world.scene.by_slot[self.slot]

    @property
    def seconds(self) -> float:
        return self.world.scene.seconds

    def set(self, entity: Entity | None = None, /, **values: Any) -> None:
        self.changes.append(Update((entity or self.entity).name, values))

    def send(self, signal: str, value: Any = None) -> None:
        self.changes.append(Send(self.entity.name, signal, value))

    def done(self, value: Any = None) -> None:
        """Start whatever is chained after it."""
        self.send(f"{self.name}.done", value)

    def play(self, motor: str, **settings: Any) -> None:
        """Run a motor on its entity, which costs no further messages."""
        self.changes.append(Attach(self.entity.name, f"{self.name}-motion", BehaviourSpec(motor, settings)))

    def distances(self) -> dict[str, float]:
        """How far each participant's head is from its entity."""
        here = self.world.scene.world_placement(self.slot)[:3]
        return {person: length(subtract(head[:3], here)) for person, head in self.world.heads().items()}


def behaviour_type(name: str) -> type[Motor] | type[Behaviour]:
    found: type[Motor] | type[Behaviour] = registry.load("behaviours", name)
    return found


def check_settings(type_name: str, settings: object) -> Settings:
    return checked(behaviour_type(type_name).settings_type.model_validate, settings, type_name)
