"""Fits what a world wants to the channels that a fixture has, so that any light does for any other."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from cyclorama_core.effects.levels import Ramp, named
from cyclorama_proto.fixtures import DIMMER, RGB, Channel

FULL = Ramp(1.0)


def mix(
    layout: Sequence[Channel], wanted: Mapping[str, Ramp], safe: Callable[[str], float]
) -> Iterator[tuple[Ramp, Ramp]]:
    """For each channel, two ramps whose product is its level."""
    ramps, names = {named(key, layout): ramp for key, ramp in wanted.items()}, [each.name for each in layout]
    colors, dimmer = [ramps[part] for part in RGB if part in ramps], ramps.get(DIMMER)
    has_colors = all(part in names for part in RGB)
    for name in names:
        level, gain = ramps.get(name), FULL
        if has_colors and dimmer and name in (*RGB, "white"):
            gain = FULL if DIMMER in names else dimmer
            level = level or (FULL if name in RGB and not colors else None)
        elif name == DIMMER or names == ["on"]:
            level = level or dimmer or (FULL if colors else None)
            gain = _brightest(colors) if colors and not has_colors else FULL
        yield level or Ramp(safe(name)), gain


def _brightest(colors: Sequence[Ramp]) -> Ramp:
    latest = max(colors, key=lambda ramp: ramp.revision)
    start = max(ramp.start if ramp.revision == latest.revision else ramp.goal for ramp in colors)
    return latest._replace(goal=max(ramp.goal for ramp in colors), start=start)


def color_of(levels: Mapping[str, float]) -> str | None:
    """About how a light looks, as `#rrggbb`. None for what is no light."""
    has_colors = any(part in levels for part in RGB)
    if not has_colors and DIMMER not in levels:
        return None
    parts = (
        min(1.0, levels.get(part, 0.0) + levels.get("white", 0.0)) if has_colors else 1.0 for part in RGB
    )
    return "#" + "".join(f"{round(255 * part * levels.get(DIMMER, 1.0)):02x}" for part in parts)
