"""Feeds the site's outputs: sensors as their samples arrive, and everything else once a frame."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Self

from cyclorama_core.clock import NS, SiteClock
from cyclorama_core.outputs.catalogue import OutputKind
from cyclorama_core.outputs.driver import Event, Origin
from cyclorama_core.scene.store import SceneChange
from cyclorama_participant.graph import Graph
from cyclorama_participant.sensors import SensorDatabase
from cyclorama_participant.taps import Tap
from cyclorama_proto.errors import SetupError
from cyclorama_proto.sensors import BUTTONS
from cyclorama_proto.site import Site

log = logging.getLogger(__name__)
_REPEAT_NS = NS // 4


class _Outlet:
    def __init__(self, name: str, kind: OutputKind, site: Site, clock: SiteClock) -> None:
        self.name, self.kind = name, kind
        self.driver = kind.driver(kind.settings, list(kind.publish), clock)
        self.driver.origin = Origin(site.name, name, kind.output, kind.publish)
        self.taps = [Tap(published, kind) for published in kind.publish]
        self.failure: str | None = None

    def send(self, taps: list[Tap], now: int, after_frame: bool, everything: bool = False) -> None:
        if self.failure:
            return
        try:
            if updates := [update for tap in taps if (update := tap.update(now, after_frame, everything))]:
                self.driver.send(updates)
        except Exception as error:
            self._fail(error)

    def tell(self, event: Event) -> None:
        try:
            if self.driver.wants_events and not self.failure:
                self.driver.tell(event)
        except Exception as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        """A plug-in's fault must not stop the frame."""
        log.exception("output %s failed, and is left out until the participant restarts", self.name)
        self.failure = f"it failed: {error!r}"

    def faults(self) -> list[str]:
        unresolved = [f"{tap.name}: {tap.fault}" for tap in self.taps if tap.fault]
        return [*filter(None, [self.failure or self.driver.trouble]), *unresolved]


class Publisher:
    def __init__(self, site: Site, graph: Graph, sensors: SensorDatabase, clock: SiteClock) -> None:
        self._graph, self._sensors, self._clock = graph, sensors, clock
        self._outlets = [
            _Outlet(name, OutputKind.of(each, site), site, clock) for name, each in site.outputs.items()
        ]
        self._watchers: dict[str, Callable[[], None]] = {}
        self._fed_by: dict[str, list[tuple[_Outlet, list[Tap]]]] = {}
        self._buttons: dict[str, bytes] = {}
        self._is_open = self._is_held = self._has_missed = False
        self._is_rewired = self._is_reshaped = False
        self._repeat_due = 0

    @contextmanager
    def opened(self) -> Iterator[Self]:
        with ExitStack() as stack:
            for outlet in self._outlets:
                try:
                    outlet.driver.init()
                except SetupError as error:
                    raise SetupError(f"output {outlet.name}: {error}") from None
                stack.callback(outlet.driver.shutdown)
            # Sensors need no scene, so they are published even before the world is up.
            self._is_open, self._is_rewired = bool(self._outlets), True
            self._connect()
            try:
                yield self
            finally:
                self._is_open = False

    def changed(self, change: SceneChange) -> None:
        """Call before the pipeline hears of the change, since that can yield samples."""
        self._is_rewired |= change.rewired
        self._is_reshaped |= change.reshaped

    def hold(self) -> None:
        """Until `frame_drawn`, only a button's change goes out, so that the frame comes first."""
        self._is_held = True

    def frame_drawn(self) -> None:
        has_missed, self._has_missed, self._is_held = self._has_missed, False, False
        if not self._is_open:
            return
        self._connect()
        now = self._clock.now()
        if everything := now >= self._repeat_due:
            self._repeat_due = now + _REPEAT_NS
        for outlet in self._outlets:
            taps = [tap for tap in outlet.taps if everything or has_missed or not tap.reads_only_sensors]
            outlet.send(taps, now, True, everything)

    @property
    def wants_events(self) -> bool:
        return any(outlet.driver.wants_events for outlet in self._outlets)

    def tell(self, event: Event) -> None:
        for outlet in self._outlets:
            outlet.tell(event)

    def faults(self) -> list[str]:
        return [f"output {outlet.name}: {fault}" for outlet in self._outlets for fault in outlet.faults()]

    def status(self) -> dict[str, dict[str, Any]]:
        return {
            outlet.name: {
                "driver": outlet.kind.output.driver,
                "state": "failed" if outlet.failure or outlet.driver.trouble else "publishing",
                "place": outlet.kind.place,
                "names": outlet.driver.names,
                **outlet.driver.status(),
            }
            for outlet in self._outlets
        }

    def _sampled(self, device: str) -> None:
        if not self._is_open:
            return
        if bank := self._sensors.banks.get(device):
            before, self._buttons[device] = self._buttons.get(device), bank.readings[:, BUTTONS].tobytes()
            if self._is_held and self._buttons[device] == before:
                self._has_missed = True
                return
        self._connect()
        for outlet, taps in self._fed_by.get(device, ()):
            outlet.send(taps, self._clock.now(), False)

    def _connect(self) -> None:
        if not (self._is_rewired or self._is_reshaped):
            return
        self._fed_by, sources = {}, self._graph.sources()
        for outlet in self._outlets:
            for tap in outlet.taps:
                if self._is_rewired or not tap.still_lacks(sources.entities):
                    tap.connect(sources, self._graph.readers)
            for device in set().union(*(tap.devices for tap in outlet.taps)):
                taps = [tap for tap in outlet.taps if device in tap.devices]
                self._fed_by.setdefault(device, []).append((outlet, taps))
        self._is_rewired = self._is_reshaped = False
        for device in self._fed_by:
            watcher = self._watchers.setdefault(device, partial(self._sampled, device))
            if watcher not in (watchers := self._sensors.banks[device].watchers):
                watchers.append(watcher)
