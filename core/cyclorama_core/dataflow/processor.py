"""The interface of a processor."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from cyclorama_core.scene.attributes import Kind
from cyclorama_proto.values import Settings

if TYPE_CHECKING:
    from cyclorama_core.assets.library import Fetch
    from cyclorama_core.rays.caster import RayCaster


@dataclass(slots=True)
class Tick:
    """The frame that is being computed, on the site clock."""

    now: int = 0
    display_time: int = 0
    """When it is expected to be shown, going by the measured latency."""
    rays: "RayCaster | None" = None
    seconds: float = 0.0
    """World time at the display time."""
    fetch: "Fetch | None" = None


@dataclass(frozen=True)
class Port:
    """An input. A pose arrives as a reading: see `cyclorama_proto.sensors`.

    A skeleton arrives as a reading for each joint, and a body as a `Figure`, which must not be changed.
    """

    kind: Kind
    required: bool = True
    """If not, and nothing is connected, the processor gets None."""
    feedback: bool = False
    """Reads an entity as the frame before left it, since the processor's own output may be bound to it."""


class Processor(ABC):
    """Registered under the entry point group `cyclorama.processors`.

    It runs in the participant's loop and adds to its latency, so it must be quick and must not block.
    The world service imports the class to check edits, so load heavy libraries in `__init__`.
    """

    inputs: ClassVar[Mapping[str, Port]]
    output: ClassVar[Kind]
    settings_type: ClassVar[type[Settings]] = Settings
    every_sample: ClassVar[bool] = False
    """Have `observe` called for each sample of the sensors behind the inputs, not only once a frame."""

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    @classmethod
    def inputs_for(cls, settings: Any, offered: Mapping[str, Kind]) -> Mapping[str, Port]:
        """For a processor whose inputs depend on its configuration. A `Refusal` turns that down."""
        return cls.inputs

    @classmethod
    def output_for(cls, settings: Mapping[str, Any]) -> Kind:
        """For one whose output does. These settings have not been checked yet."""
        return cls.output

    def connect(self, inputs: Mapping[str, Kind]) -> None:  # noqa: B027  # needed only with `inputs_for`
        """Learn the inputs, in their order. Called before it is first run, and when the flow changes."""

    # The `*args: Any, **kwargs: Any` form tells type checkers that overrides name their own inputs.
    def observe(self, *inputs: Any, **_: Any) -> None:  # noqa: B027  # needed only with `every_sample`
        """Take note of the inputs. A sample of one of a device's sensors may repeat another's reading."""

    @abstractmethod
    def evaluate(self, tick: Tick, /, *inputs: Any, **_: Any) -> Any:
        """The output for this frame. Inputs come in the order in which they are declared."""
