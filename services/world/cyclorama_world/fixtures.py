"""The rules for setting a fixture's channels."""

from collections.abc import Mapping

from cyclorama_core.effects.levels import (
    FIXTURE_TYPE,
    LEVEL,
    LEVELS,
    Ramp,
    check_fade,
    check_levels,
    entity_name,
    layout_of,
    named,
    ramps_of,
)
from cyclorama_core.scene.writers import Bindings
from cyclorama_proto.edits import SetLevels
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.fixtures import COLOR, DIMMER, RGB, SLOTS, Fixture
from cyclorama_proto.scene import USER, Binding
from cyclorama_proto.values import to_token
from cyclorama_world.draft import Draft


def set_channels(
    change: SetLevels, draft: Draft, bindings: Bindings, fixtures: Mapping[str, Fixture]
) -> None:
    """A channel that this site's fixture lacks is stored all the same, so that a world runs anywhere."""
    name, fixture = entity_name(checked(to_token, change.fixture, "fixture")), fixtures.get(change.fixture)
    entity = draft.open(name) if name in draft else draft.create(name, USER)
    if change.fixture_type:
        draft.assign(entity, {FIXTURE_TYPE.name: change.fixture_type})
    layout, fade = layout_of(fixture, FIXTURE_TYPE.of(entity.values)), check_fade(change.fade)
    before, since = ramps_of(entity.values), draft.seconds - check_fade(change.late)
    ramps, numbers = dict(before), {each.name: str(number) for number, each in enumerate(layout)}
    for given, goal in check_levels(change.levels).items():
        channel = named(given, layout)
        if binding := _binding(change.fixture, channel, numbers.get(channel, channel), bindings):
            if change.gives_way:
                continue
            writer = f"{binding.source}; first unbind it"
            raise Refusal(f"fixture {change.fixture}'s {channel} is written by {writer}", "conflict")
        start = before[channel].at(since) if channel in before else _resting(channel, before, fixture)
        ramps[channel] = Ramp(goal, start, since, fade, draft.revision)
    if len(ramps) > SLOTS:
        raise Refusal(f"a fixture has at most {SLOTS} channels", "too_large")
    entity.values[LEVELS.name] = {channel: tuple(ramp) for channel, ramp in ramps.items()}


def _binding(fixture: str, channel: str, number: str, bindings: Bindings) -> Binding | None:
    aliases = (channel, number, COLOR) if channel in RGB else (channel, number)
    found = (bindings.get((entity_name(fixture, alias), LEVEL.name)) for alias in aliases)
    return next(filter(None, found), None)


def _resting(channel: str, set_so_far: Mapping[str, Ramp], fixture: Fixture | None) -> float:
    """A light with only a colour is at full, and one with only a dimmer is white."""
    has_color = any(part in set_so_far for part in RGB)
    if (channel == DIMMER and has_color) or (channel in RGB and DIMMER in set_so_far and not has_color):
        return 1.0
    return fixture.safe_level(channel) if fixture else 0.0
