"""An actor as data: its receptors, and its sensor, skill and goal agents."""

from collections.abc import Collection, Iterable
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, StrictBool, model_validator

from cyclorama_core.actors.conditions import Condition, names_in
from cyclorama_core.actors.deeds import Aimed, Deed, Part, Rate, Target, Thing
from cyclorama_core.scene.attributes import find_attribute
from cyclorama_proto.errors import suggest
from cyclorama_proto.values import Name, Number, Positive, Settings, Token

PLACING = ("parent", "position", "rotation", "scale", "world_position", "world_rotation", "holder")
REPORTED = ("goal", "plan", "doing", "why", "reached", "rates")
"""What an actor keeps in its `state`, beside its signs."""
_MOST = 64


def _to_variable(name: str) -> str:
    if not name.isidentifier() or len(name) > 64:
        raise ValueError(f"{name[:70]!r} is no name for a sign or a receptor; use letters, digits and _")
    if name in REPORTED:
        raise ValueError(f"{name!r} is part of every actor's state; choose another name")
    return name


def _to_facts(given: object) -> object:
    """`"near"`, `["near", "not greeted"]` or `{"near": true}`."""
    listed = [given] if isinstance(given, str) else given
    if not isinstance(listed, list | tuple):
        return given
    facts: dict[str, bool] = {}
    for fact in listed:
        name = str(fact).strip().removeprefix("not ").strip()
        if facts.setdefault(name, value := name == str(fact).strip()) != value:
            raise ValueError(f"{name[:70]!r} cannot be both true and false")
    return facts


def _to_attribute(name: str) -> str:
    return name if name in PLACING else find_attribute(name).name


Variable = Annotated[str, AfterValidator(_to_variable)]
Facts = Annotated[dict[Variable, StrictBool], Field(max_length=_MOST), BeforeValidator(_to_facts)]


class _Receptor(Aimed):
    rate: Rate = 5.0
    """Samples a second."""
    epsilon: Annotated[Number, Field(ge=0)] = 0.0


class Distance(_Receptor):
    sense: Literal["distance"]
    to: Target
    of: Target | None = None
    epsilon: Annotated[Number, Field(ge=0)] = 0.05


class Nearest(_Receptor):
    sense: Literal["nearest"]
    of: Target | None = None
    within: Positive = 5.0
    keep: Positive | None = None
    """It stays with the one whom it has chosen until they are so far away. The default is a tenth further."""

    @model_validator(mode="after")
    def _keeps_whom_it_notices(self) -> Self:
        if self.keep and self.keep < self.within:
            raise ValueError(
                f"it would lose at {self.keep:g} m somebody whom it notices at {self.within:g} m"
            )
        return self


class View(_Receptor):
    within: Positive = 10.0
    angle: Annotated[Positive, Field(le=360)] = 140.0
    """Degrees, from one side to the other."""


class InSight(View):
    sense: Literal["in_sight"]


class Watched(View):
    sense: Literal["watched"]
    of: Thing | None = None
    angle: Annotated[Positive, Field(le=360)] = 40.0


class OfAttribute(_Receptor):
    sense: Literal["attribute"]
    of: Thing | None = None
    name: Annotated[str, AfterValidator(_to_attribute)]


class OfState(_Receptor):
    sense: Literal["state"]
    of: Thing | None = None
    name: Name
    default: JsonValue = None


class Heard(_Receptor):
    sense: Literal["signal"]
    name: Name
    lasts: Positive = 1.0


Receptor = Annotated[
    Distance | Nearest | InSight | Watched | OfAttribute | OfState | Heard, Field(discriminator="sense")
]


class Skill(Settings):
    deeds: Annotated[list[Deed], Field(max_length=100)] = Field(default_factory=list)
    needs: Facts = Field(default_factory=dict)
    gives: Annotated[Facts, Field(min_length=1)]
    uses: list[Part] = Field(default_factory=list)
    """Parts of the body that it holds, beside those that its deeds move."""
    cost: Positive = 1.0
    timeout: Positive | None = None
    retry: Annotated[Number, Field(ge=0.1)] = 5.0
    """Seconds for which it is left out of plans once it has failed."""

    @property
    def parts(self) -> set[Part]:
        return {*self.uses, *(deed.part for deed in self.deeds if deed.part)}


class Goal(Settings):
    wants: Annotated[Facts, Field(min_length=1)]
    when: Condition | None = None
    priority: Number = 0.0
    persistent: StrictBool = True
    """Otherwise it is over once it has been reached."""


def _known(where: str, noun: str, used: Iterable[str], names: Collection[str]) -> None:
    for name in used:
        if name not in names:
            raise ValueError(f"{where}: there is no {noun} {name[:70]!r}; {suggest(name, names)}")


class Mind(Settings):
    format: Literal[1] = 1
    receptors: Annotated[dict[Variable, Receptor], Field(max_length=_MOST)] = Field(default_factory=dict)
    remembers: Annotated[list[Variable], Field(max_length=_MOST)] = Field(default_factory=list)
    """Signs that no sensor makes, beside those that skills give."""
    sensors: Annotated[dict[Variable, Condition], Field(max_length=_MOST)] = Field(default_factory=dict)
    skills: Annotated[dict[Token, Skill], Field(max_length=_MOST)] = Field(default_factory=dict)
    goals: Annotated[dict[Token, Goal], Field(max_length=16)] = Field(default_factory=dict)

    @property
    def remembered(self) -> list[str]:
        """The signs that no sensor makes."""
        given = [*self.remembers, *(name for skill in self.skills.values() for name in skill.gives)]
        return [name for name in dict.fromkeys(given) if name not in self.sensors]

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        signs, earlier = [*self.sensors, *self.remembered], list[str]()
        if len(signs) > 2 * _MOST:
            raise ValueError(f"an actor has at most {2 * _MOST} signs")
        for name in self.receptors.keys() & signs:
            raise ValueError(f"{name!r} is both a receptor and a sign; rename one")
        for name, receptor in self.receptors.items():
            _known(f"receptor {name}", "earlier receptor", receptor.follows, earlier)
            earlier.append(name)
        for name, condition in self.sensors.items():
            _known(f"sensor {name}", "receptor or sign", names_in(condition), earlier + signs)
        for name, skill in self.skills.items():
            _known(f"skill {name}", "sign", skill.needs, signs)
            _known(f"skill {name}", "receptor", (each for d in skill.deeds for each in d.follows), earlier)
        for name, goal in self.goals.items():
            _known(f"goal {name}", "sign", goal.wants, signs)
            _known(f"goal {name}", "receptor or sign", names_in(goal.when), earlier + signs)
        return self
