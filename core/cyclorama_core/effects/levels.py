"""What a world wants of its fixtures.

The entity `fixture.NAME` holds a ramp for each channel that has been set. A bound channel has an entity of
its own, `fixture.NAME.CHANNEL`, whose `level` follows the source.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field, PlainValidator, TypeAdapter, WithJsonSchema

from cyclorama_core.scene.attributes import Attribute
from cyclorama_proto.edits import SetLevels
from cyclorama_proto.errors import Refusal, checked, suggest
from cyclorama_proto.fixtures import (
    COLOR,
    DIMMER,
    RGB,
    SLOTS,
    TYPES,
    Channel,
    Fixture,
    FixtureType,
    Level,
    to_channel_name,
)
from cyclorama_proto.values import Number, srgb, to_color, to_datum, to_number, to_token

PREFIX = "fixture."
_check_level = TypeAdapter[float](Level).validate_python
_LONGEST_FADE_S = 86_400


class Ramp(NamedTuple):
    """A straight line in world time."""

    goal: float
    start: float = 0.0
    since: float = 0.0
    duration: float = 0.0
    revision: int = 0
    """That of the commit which set it, by which an order is told from a stored level."""

    def at(self, seconds: float) -> float:
        if not self.duration or seconds >= self.since + self.duration:
            return self.goal
        return self.start + (self.goal - self.start) * max(0.0, seconds - self.since) / self.duration


def to_channel(channel: object) -> str:
    """A name, or a number from 0 as digits."""
    text = str(int(channel)) if isinstance(channel, float) and channel.is_integer() else str(channel)
    if not (text.isascii() and text.removeprefix("-").isdigit()):
        return to_channel_name(text)
    if len(text) > 9 or not 0 <= int(text) < SLOTS:
        raise ValueError(f"a fixture's channels are numbered from 0 to {SLOTS - 1} at most, not {text[:20]}")
    return str(int(text))


def _as_stored(levels: Mapping[str, Sequence[Any]], *_: object) -> dict[str, tuple[Any, ...]]:
    """Levels that are given whole, as from a saved world, are no orders."""
    return {channel: tuple(Ramp(*ramp)._replace(revision=0)) for channel, ramp in levels.items()}


_Stored = tuple[Level, Level, Number, Annotated[Number, Field(ge=0)], int]
LEVELS = Attribute(
    "levels",
    Annotated[dict[Annotated[str, AfterValidator(to_channel)], _Stored], Field(max_length=SLOTS)],
    None,
    "A fixture's channels, each as its goal, its start, the fade's world time and length, and a revision.",
    fit=_as_stored,
)
FIXTURE_TYPE = Attribute("fixture_type", FixtureType, None, "What a fixture is, where it is simulated.")
LEVEL = Attribute(
    "level",
    Annotated[Any, PlainValidator(to_datum), WithJsonSchema({})],
    None,
    "What a fixture's bound channel follows.",
    ("number", "flag", "vector", "text"),
)
ATTRIBUTES = [LEVELS, FIXTURE_TYPE, LEVEL]


def entity_name(fixture: str, channel: str | None = None) -> str:
    return f"{PREFIX}{fixture}.{channel}" if channel else PREFIX + fixture


def ramps_of(values: Mapping[str, Any]) -> dict[str, Ramp]:
    return {channel: Ramp(*stored) for channel, stored in (LEVELS.of(values) or {}).items()}


def check_levels(levels: Mapping[Any, object]) -> dict[str, float]:
    """`color` becomes red, green and blue. True and false are 1 and 0."""
    if len(levels) > SLOTS:
        raise Refusal(f"a fixture has at most {SLOTS} channels", "too_large")
    valid: dict[str, float] = {}
    for key, level in levels.items():
        if (channel := checked(to_channel, key)) == COLOR:
            valid |= zip(RGB, srgb(checked(to_color, level, COLOR)), strict=True)
        else:
            valid[channel] = (
                float(level) if isinstance(level, bool) else checked(_check_level, level, channel)
            )
    return valid


def check_fade(seconds: object) -> float:
    if not 0 <= (fade := checked(to_number, seconds, "fade")) <= _LONGEST_FADE_S:
        raise Refusal(f"fade: it takes from 0 to {_LONGEST_FADE_S} seconds, not {fade:g}")
    return fade


def set_levels(fixture: str, levels: Mapping[Any, object], fade: float = 0.0) -> SetLevels:
    """The change that sets channels, by name or by number from 0, to levels from 0 to 1."""
    return SetLevels(checked(to_token, fixture, "fixture"), check_levels(levels), check_fade(fade))


def layout_of(fixture: Fixture | None, type_name: str | None) -> list[Channel]:
    """The site's word comes before the world's. It is empty if neither has said."""
    return fixture.layout if fixture else TYPES.get(type_name or "", [])


def named(channel: str, layout: Sequence[Channel]) -> str:
    return layout[int(channel)].name if channel.isdigit() and int(channel) < len(layout) else channel


def workable(layout: Sequence[Channel]) -> list[str]:
    """A light takes a colour and a dimmer, even if it has channels for only one of them."""
    names = [channel.name for channel in layout]
    is_light = DIMMER in names or names == ["on"] or all(part in names for part in RGB)
    return list(dict.fromkeys([*names, *((DIMMER, *RGB) if is_light else ())]))


def complaints(fixture: str, channels: Sequence[str], layout: Sequence[Channel]) -> Iterator[str]:
    known = dict.fromkeys(workable(layout))
    for channel in channels if layout else ():
        if named(channel, layout) not in known:
            hint = f"its numbers are 0 to {len(layout) - 1}" if channel.isdigit() else suggest(channel, known)
            yield f"fixture {fixture} has no channel {channel!r}; {hint}"
