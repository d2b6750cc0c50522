"""What is known of a whole story while its parts are translated."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from cyclorama_core.effects.cue_scripts import CueScript
from cyclorama_core.stories.xml.folder import Folder
from cyclorama_core.stories.xml.problems import Place, Problems
from cyclorama_core.stories.xml.values import Declared
from cyclorama_proto.errors import Refusal, suggest

SYSTEM = "SYSTEM"
_PARTS_OF_A_PERSON = (".head", ".wand", ".room")


@dataclass(frozen=True)
class Wiring:
    """What the loader is told of the lab. It wins over the story's own <stream> and <device>."""

    participant: str = "main"
    streams: Mapping[int, str] = field(default_factory=dict)
    devices: Mapping[str, str] = field(default_factory=dict)
    entities: Container[str] = ()
    """Those that the world has apart from the story."""


class Device(NamedTuple):
    name: str
    fixture: str
    type: str | None
    """What is simulated at a site that lacks it."""
    first: int | None = None
    """The number of its first channel, if the story has said."""


@dataclass
class Outline:
    """An agent, a prototype or a region, with all that it inherits."""

    name: str
    has_entity: bool = True
    prototypes: list[str] = field(default_factory=list)
    variables: dict[str, Declared] = field(default_factory=dict)
    actions: set[str] = field(default_factory=set)
    signals: set[str] = field(default_factory=set)
    """All that it responds to, with `*` if it has a delegate."""
    timers: dict[str, tuple[str, bool]] = field(default_factory=dict)
    """The seconds of each as written, and whether it repeats."""
    heirs: list["Outline"] = field(default_factory=list)
    made_names: set[str] = field(default_factory=set)
    """Patterns of the variables that it names at run time."""
    wands: set[str] = field(default_factory=set)
    """Those that control it."""
    hooked: set[str] = field(default_factory=set)
    """The actions that its <trigger> elements name."""

    @property
    def family(self) -> list["Outline"]:
        return [self, *self.heirs]

    def may_have(self, variable: str) -> bool:
        return any(
            variable in each.variables or any(fnmatchcase(variable, made) for made in each.made_names)
            for each in self.family
        )


@dataclass
class Survey:
    folder: Folder
    given: Wiring
    problems: Problems = field(default_factory=Problems)
    outlines: dict[str, Outline] = field(default_factory=dict)
    streams: dict[int, str] = field(default_factory=dict)
    streams_used: set[int] = field(default_factory=set)
    devices: dict[str, Device] = field(default_factory=dict)
    """By the story's name for each, in lower case."""
    scripts: dict[str, CueScript | None] = field(default_factory=dict)
    made: set[str] = field(default_factory=set)
    """Patterns of the names that `make` gives to entities that are not agents."""
    clips: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)
    """The sounds to have ready, by agent and name."""
    reads_channel: bool = False
    checks: list[tuple[Place, Callable[[], None]]] = field(default_factory=list)
    """For what can be judged only once all has been read."""

    def check_entity(self, name: str) -> None:
        if outline := self.outlines.get(name):
            if not outline.has_entity:
                raise Refusal(f"{name} is a prototype, and not in the scene; name an agent, or {{@SELF}}")
        elif not (
            name in self.given.entities
            or name.endswith(_PARTS_OF_A_PERSON)
            or any(fnmatchcase(name, made) for made in self.made)
        ):
            agents = [each.name for each in self.outlines.values() if each.has_entity]
            raise Refusal(f"there is no agent {name[:60]!r}; {suggest(name, [*agents, *sorted(self.made)])}")

    def stream(self, number: int) -> str:
        if number not in self.streams:
            raise Refusal(
                f'nothing is known of stream {number}; add <stream number="{number}" source="..."/>'
            )
        self.streams_used.add(number)
        return self.streams[number]
