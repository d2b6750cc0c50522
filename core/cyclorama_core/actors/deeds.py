"""The deeds that skills are made of, as data."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, JsonValue, PlainSerializer, PlainValidator, WithJsonSchema

from cyclorama_core.faces.attributes import HeadGestureName, Line
from cyclorama_core.faces.expressions import ExpressionName
from cyclorama_proto.bodies import Side
from cyclorama_proto.queries import Walker
from cyclorama_proto.values import Name, Number, Positive, Settings, Vec3, to_name, to_vector

Part = Literal["legs", "gaze", "arm", "head", "face", "voice"]
MOST_RATE = 30
Rate = Annotated[Number, Field(ge=0, le=MOST_RATE)]


def _to_thing(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"give an entity's name, or @ and a receptor's, not {repr(value)[:60]}")
    to_name(value.removeprefix("@"))
    return value


def _to_target(value: object) -> str | Vec3:
    return _to_thing(value) if isinstance(value, str) else to_vector(value)


_AS_IT_IS = PlainSerializer(lambda value: value)
Thing = Annotated[str, PlainValidator(_to_thing), _AS_IT_IS, WithJsonSchema({"type": "string"})]
"""An entity, or `@` and a receptor that names one."""
Target = Annotated[
    str | Vec3, PlainValidator(_to_target), _AS_IT_IS, WithJsonSchema({"type": ["string", "array"]})
]
"""That, or a place in the world."""


class Aimed(Settings):
    @property
    def follows(self) -> list[str]:
        """The receptors that say whom it is about."""
        targets: list[Any] = [getattr(self, key, None) for key in ("of", "to", "at")]
        return [each[1:] for each in targets if isinstance(each, str) and each.startswith("@")]


class _Deed(Aimed):
    part: ClassVar[Part | None] = None


class GoTo(_Deed):
    part = "legs"
    do: Literal["go_to"]
    to: Target
    distance: Annotated[Number, Field(ge=0)] | None = None
    """How far short to stop. The default is 1.2 m from an entity, and none from a place."""
    speed: Annotated[Number, Field(ge=0.1, le=10)] = 1.2
    walker: Walker = Walker()


class Face(_Deed):
    part = "legs"
    do: Literal["face"]
    to: Target
    and_to: Target | None = None
    """Turn half-way between the two, as when showing something to somebody."""

    @property
    def follows(self) -> list[str]:
        is_sensed = isinstance(self.and_to, str) and self.and_to.startswith("@")
        return super().follows + [str(self.and_to)[1:]] * is_sensed


class LookAt(_Deed):
    part = "gaze"
    do: Literal["look_at"]
    at: Thing | None = None


class PointAt(_Deed):
    part = "arm"
    do: Literal["point_at"]
    at: Thing | None = None
    side: Side | None = None


class Say(_Deed, Line):
    part = "voice"
    do: Literal["say"]


class Express(_Deed):
    part = "face"
    do: Literal["express"]
    name: ExpressionName


class Gesture(_Deed):
    part = "head"
    do: Literal["gesture"]
    name: HeadGestureName


class Wait(_Deed):
    do: Literal["wait"]
    seconds: Positive


class Send(_Deed):
    do: Literal["send"]
    signal: Name
    value: JsonValue = None
    to: Thing | None = None
    """The default is the actor's own entity."""


class Attend(_Deed):
    do: Literal["attend"]
    receptor: str
    rate: Rate

    @property
    def follows(self) -> list[str]:
        return [self.receptor]


Deed = Annotated[
    GoTo | Face | LookAt | PointAt | Say | Express | Gesture | Wait | Send | Attend, Field(discriminator="do")
]
