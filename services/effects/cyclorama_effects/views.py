"""Fixtures as people read them. No I/O."""

from collections.abc import Mapping
from typing import Any

from cyclorama_core.effects.levels import Ramp, layout_of, named, workable
from cyclorama_effects.desk import Desk
from cyclorama_effects.mixing import color_of, mix
from cyclorama_proto.fixtures import COLOR, DIMMER, RGB, Channel, Fixture, universe_of
from cyclorama_proto.site import Site


def fixture_names(desk: Desk) -> list[str]:
    """The site's in their order, and then those that only the world has."""
    return list({**desk.fixtures, **desk.wishes.names})


def describe(name: str, desk: Desk, site: Site, now: float) -> dict[str, Any]:
    wishes, fixture = desk.wishes, desk.fixtures.get(name)
    seconds, ramps, kind = wishes.scene.seconds, wishes.ramps(name), wishes.type_of(name)
    layout = layout_of(fixture, kind) or [Channel.model_construct(name=key) for key in _in_order(ramps)]
    ramps = {named(key, layout): ramp for key, ramp in ramps.items()}
    pairs = list(mix(layout, ramps, fixture.safe_level if fixture else lambda _: 0.0))
    wanted = [level.at(seconds) * gain.at(seconds) for level, gain in pairs]
    wanted = [
        float(level >= 0.5) if each.switch else level for each, level in zip(layout, wanted, strict=True)
    ]
    sent = (
        desk.levels[desk.rig.columns[name]].tolist()
        if fixture
        else [0.0] * len(layout)
        if desk.held
        else wanted
    )
    levels = {each.name: round(level, 6) for each, level in zip(layout, sent, strict=True)}
    faders = {each.name: level.at(seconds) for each, (level, _) in zip(layout, pairs, strict=True)}
    if DIMMER not in faders and RGB[0] in faders and DIMMER in workable(layout):
        faders = {DIMMER: ramps[DIMMER].at(seconds) if DIMMER in ramps else 1.0} | faders
    sources = {named(key, layout): source for key, source in wishes.sources.get(name, {}).items()}
    duty = desk.duties[name].status(now) if name in desk.duties else None
    return {
        "type": fixture.type if fixture else kind,
        "simulated": not (fixture and fixture.address),
        "dmx": fixture and universe_of(fixture, site.dmx),
        "address": fixture and fixture.address,
        "levels": levels,
        "color": color_of(levels),
        "wanted": {key: round(level, 6) for key, level in faders.items()},
        "switches": [each.name for each in layout if each.switch],
        "bound": (dict.fromkeys(RGB, sources.pop(COLOR)) if COLOR in sources else {}) | sources,
        "held": desk.held or (fixture and _why_held(fixture, duty, wanted, sent)),
        "duty": duty,
    }


def _why_held(
    fixture: Fixture, duty: Mapping[str, float] | None, wanted: list[float], sent: list[float]
) -> str | None:
    if duty and duty["rest_left"]:
        return "it is resting"
    differs = any(abs(one - other) > 1e-3 for one, other in zip(wanted, sent, strict=True))
    return "it waits to be set again" if differs and not fixture.does_resume else None


def _in_order(ramps: Mapping[str, Ramp]) -> list[str]:
    usual = [DIMMER, *RGB]
    return sorted(ramps, key=lambda key: (usual.index(key) if key in usual else len(usual), len(key), key))
