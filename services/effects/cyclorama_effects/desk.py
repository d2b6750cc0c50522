"""Decides every level of the site's fixtures, from what is wanted and what is safe. No I/O."""

from collections.abc import Container
from itertools import islice

from cyclorama_core.effects.levels import complaints
from cyclorama_core.scene.store import SceneChange
from cyclorama_effects.arming import Arming
from cyclorama_effects.duty import Duty
from cyclorama_effects.rig import Levels, Rig
from cyclorama_effects.wishes import Wishes
from cyclorama_proto.site import Site


class Desk:
    def __init__(self, site: Site, live: Wishes) -> None:
        self.fixtures, self.rig = site.fixtures, Rig(site)
        self.wishes = self._live = live
        """The live world's, or a replay's."""
        self.levels = self.rig.safe
        self.held: str | None = "the service is starting"
        """Why all is at its safe level."""
        self.duties = {name: Duty(*each.limit) for name, each in site.fixtures.items() if each.limit}
        self.asking: set[str] = set()
        """Those with a duty that are wanted on."""
        self.complaints: dict[str, list[str]] = {}
        self._armings = {
            name: Arming(name, each) for name, each in site.fixtures.items() if not each.does_resume
        }
        self._checked: dict[str, list[str]] = {}
        self._stale: set[str] = set()
        self._driven: set[str] = set()

    def changed(self, wishes: Wishes, change: SceneChange, is_news: bool) -> bool:
        """Returns whether it concerns a fixture. A snapshot is not news."""
        touched = {name for name in wishes.touched_by(change) if name in self.fixtures}
        if wishes is not self.wishes or not touched:
            return False
        self._stale |= touched
        self._driven = {name for name in wishes.driven() if name in self.fixtures}
        if is_news and wishes is self._live and not self.held:
            for name in self._armings.keys() & touched:
                self._armings[name].take_orders(wishes)
        return True

    def show(self, wishes: Wishes) -> None:
        if wishes is not self.wishes:
            self.wishes, self._stale = wishes, set(self.fixtures)
            self._driven = {name for name in wishes.driven() if name in self.fixtures}
            self.disarm()

    def hold(self, why: str | None) -> None:
        if why != self.held:
            self.held = why
            self.disarm()

    def disarm(self) -> None:
        for arming in self._armings.values():
            arming.disarm()
        self._stale.update(self._armings)

    def decide(self, seconds: float, now: float, noted: Container[str]) -> Levels:
        """`seconds` is world time, and `now` real time. Only the `noted` may use up any duty."""
        self.wishes.scene.seconds = seconds
        stale, self._stale = self._stale | self._driven, set()
        for name in stale:
            self._take_wish(name)
        self.levels = self.rig.safe if self.held else self.rig.levels(seconds)
        self.asking = set()
        for name, duty in self.duties.items():
            self._limit(name, duty, now, name in noted)
        return self.levels

    def _take_wish(self, name: str) -> None:
        ramps, fixture = self.wishes.ramps(name), self.fixtures[name]
        if (channels := list(ramps)) != self._checked.get(name):  # a motor brings it here every frame
            self._checked[name] = channels
            self.complaints.pop(name, None)
            if found := list(islice(complaints(name, channels, fixture.layout), 3)):
                self.complaints[name] = found
        if self.wishes is not self._live and (fixture.limit or name in self._armings):
            ramps = {}
        elif name in self._armings:
            ramps = self._armings[name].ramps(self.wishes)
        self.rig.want(name, ramps)

    def _limit(self, name: str, duty: Duty, now: float, is_noted: bool) -> None:
        columns = self.rig.columns[name]
        is_wanted = bool(abs(self.levels[columns] - self.rig.safe[columns]).max() > 1e-9)
        if not duty.allows(is_wanted and is_noted, now) and is_wanted:
            self.levels[columns] = self.rig.safe[columns]
            if duty.is_spent and name in self._armings:  # or it would start by itself once it has rested
                self._armings[name].disarm()
                self._take_wish(name)
        if is_wanted:
            self.asking.add(name)

    @property
    def warm(self) -> set[str]:
        return self.asking | {name for name, duty in self.duties.items() if duty.is_warm}

    def is_moving(self, seconds: float) -> bool:
        return not self.held and (bool(self._driven) or self.rig.is_fading(seconds))
