"""The interface of an output."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from cyclorama_core.clock import SiteClock
from cyclorama_proto.site import Output, Publication
from cyclorama_proto.values import Pose, Settings


class Update(NamedTuple):
    """The state of one published name."""

    name: str
    timestamp: int
    """On the site clock: when the pose was measured, or else now."""
    pose: Pose | None
    """In the output's coordinates and units. None if there is no new one."""
    tracked: bool
    buttons: tuple[bool, ...]
    axes: tuple[float, ...]


class Event(NamedTuple):
    """Something that happened in the lab."""

    timestamp: int
    kind: str
    """`button`, `signal` or `cue`, or a marker's kind."""
    tags: tuple[str, ...]
    """What tells it from others of its kind, from the general to the particular."""
    facts: dict[str, Any]


class Origin(NamedTuple):
    """For an output that describes its data."""

    site: str
    name: str
    """The output's, in the site file."""
    output: Output
    publish: dict[str, Publication]


class OutputDriver(ABC):
    """Registered under the entry point group `cyclorama.outputs`.

    It runs in the participant's loop, so none of its steps may block.
    The world service imports the class to check site files, so load heavy libraries in `init`.
    """

    settings_type: ClassVar[type[Settings]] = Settings
    trouble: str | None = None
    """Why nothing is getting out, while that is so."""
    origin: Origin
    """It is there from `init` on."""
    wants_events = False
    """Set it by the end of `init`, to have `tell` called."""

    def __init__(self, settings: Any, names: list[str], clock: SiteClock) -> None:
        self.settings, self.names, self.clock = settings, names, clock

    @classmethod
    @abstractmethod
    def place(cls, settings: Any) -> str:
        """Where it can be found, such as "listening on 127.0.0.1:3883"."""

    @abstractmethod
    def init(self) -> None:
        """Open it. The event loop is running."""

    @abstractmethod
    def send(self, updates: Sequence[Update]) -> None:
        """Called with what has changed, and with everything a few times a second."""

    def tell(self, event: Event) -> None:
        """Called with every event, if it `wants_events`."""
        raise NotImplementedError

    @abstractmethod
    def shutdown(self) -> None:
        """Close it."""

    def status(self) -> dict[str, Any]:
        """The driver's own entries in `/api/status`."""
        return {}
