"""Every channel of the site's fixtures as a column of one table, and the frames that they make. No I/O."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.effects.levels import Ramp
from cyclorama_effects.mixing import mix
from cyclorama_proto.fixtures import SLOTS, universe_of
from cyclorama_proto.site import Site

Levels = NDArray[np.float64]
_LONG_AGO = -1e12


def _column(ramp: Ramp) -> tuple[float, ...]:
    timing = (ramp.since, 1 / max(ramp.duration, 1e-6)) if ramp.duration else (_LONG_AGO, 1.0)
    return (ramp.goal, ramp.start - ramp.goal, *timing)


class Rig:
    def __init__(self, site: Site) -> None:
        self._fixtures, self._count = site.fixtures, len(site.dmx)
        self.columns: dict[str, slice] = {}
        rows: list[tuple[float, bool, int, int]] = []
        first_slots = {name: SLOTS * index for index, name in enumerate(site.dmx)}
        for name, fixture in site.fixtures.items():
            self.columns[name] = slice(len(rows), len(rows) + len(fixture.layout))
            universe = universe_of(fixture, site.dmx)
            slot = first_slots[universe] + (fixture.address or 1) - 1 if universe else 0
            for channel in fixture.layout:
                rows.append(
                    (fixture.safe_level(channel.name), channel.switch, channel.bits if universe else 0, slot)
                )
                slot += channel.bits // 8
        safe, switches, bits, slots = np.array(rows, float).reshape(-1, 4).T
        self._switches = np.flatnonzero(switches)
        self._narrow, self._wide = np.flatnonzero(bits == 8), np.flatnonzero(bits == 16)
        self._narrow_slots, self._wide_slots = slots[self._narrow].astype(int), slots[self._wide].astype(int)
        self.safe: Levels = self._switched(safe.copy())
        self._table = np.zeros((4, 2, len(rows)))
        self._table[0, 0], self._table[0, 1] = self.safe, 1
        self._ends = np.full(len(rows), _LONG_AGO)

    def want(self, name: str, ramps: Mapping[str, Ramp]) -> None:
        fixture, columns = self._fixtures[name], self.columns[name]
        pairs = list(mix(fixture.layout, ramps, fixture.safe_level))
        self._table[..., columns] = np.array([(_column(level), _column(gain)) for level, gain in pairs]).T
        ends = (ramp.since + ramp.duration for ramp in ramps.values() if ramp.duration)
        self._ends[columns] = max(ends, default=_LONG_AGO)

    def is_fading(self, seconds: float) -> bool:
        return bool(self._ends.max(initial=_LONG_AGO) > seconds)

    def levels(self, seconds: float) -> Levels:
        goal, gap, since, speed = self._table
        level, gain = goal + gap * (1 - (seconds - since) * speed).clip(0, 1)
        return self._switched(level * gain)

    def _switched(self, levels: Levels) -> Levels:
        levels[self._switches] = levels[self._switches] >= 0.5
        return levels

    def frames(self, levels: Levels) -> list[bytes]:
        slots = np.zeros(self._count * SLOTS, np.uint8)
        slots[self._narrow_slots] = levels[self._narrow] * 255 + 0.5
        words = (levels[self._wide] * 65_535 + 0.5).astype(np.uint16)
        slots[self._wide_slots], slots[self._wide_slots + 1] = words >> 8, words & 255
        return [row.tobytes() for row in slots.reshape(-1, SLOTS)]
