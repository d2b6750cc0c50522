"""Takes a renderer driver through its life, in the participant or in a render service."""

import asyncio
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from cyclorama_core.bus.connection import Bus
from cyclorama_core.clock import NS, SiteClock
from cyclorama_core.display.driver import RendererDriver, Stage
from cyclorama_core.display.refresh import RefreshMeter
from cyclorama_core.plugins import registry
from cyclorama_core.plugins.commands import Commands, command
from cyclorama_core.scene.store import SceneChange
from cyclorama_core.sensors.driver import Controls
from cyclorama_core.service.latency import Durations, lull_after
from cyclorama_proto import subjects
from cyclorama_proto.control import Capture, Picture
from cyclorama_proto.errors import Refusal, SetupError
from cyclorama_proto.site import Screen

_RECENT_SWAPS = 60
_CAPTURE_PATIENCE_S = 8.0
_CAPTURE_SHARE = 0.1
"""Reading pictures back gets at most this much of the time, however many are asked for."""


class ScreenHost:
    def __init__(
        self,
        name: str,
        screen: Screen,
        stage: Stage,
        clock: SiteClock,
        headless: bool,
        on_input: Callable[[Controls], None] = lambda _: None,
    ) -> None:
        self.name, self.frame = name, 0
        self.driver: RendererDriver = registry.load("renderers", screen.renderer)()
        self.driver.configure(name, screen, headless, on_input)
        self._live = self._stage = stage
        self._clock = clock
        self._enabled = self._is_staged = self._lacks_models = False
        self.is_blacked_out = self._can_black_out = False
        self._swaps: deque[int] = deque(maxlen=_RECENT_SWAPS)
        self._sample_to_swap = Durations()
        self._captures: list[tuple[Capture, int, asyncio.Future[Picture]]] = []
        self._next_capture = 0
        self._refresh: RefreshMeter | None = None
        self.swapped = 0
        self.appearing: list[int] = []
        """The presented changes that the frame in hand is the first to show."""
        self.lacking: list[int] = []
        """Those for which something is still loading."""
        self._appeared: set[int] = set()
        self._is_patch_lit = False

    @contextmanager
    def opened(self) -> Iterator[Self]:
        try:
            self.driver.init()
        except SetupError as error:
            raise SetupError(f"screen {self.name}: {error}") from None
        self._refresh = RefreshMeter(self.driver.refresh_hz) if self.driver.refresh_hz else None
        try:
            self.enable()
            yield self
        finally:
            self.disable()
            self.driver.shutdown()

    async def serve(self, bus: Bus) -> None:
        await bus.answer(subjects.SCREEN_COMMAND, Commands(self.driver, self).run, self.name)
        await bus.answer(subjects.CAPTURE, self._capture, self.name)

    @command
    def enable(self) -> None:
        """Draw the scene."""
        self._enabled = True
        self._give_stage()

    @command
    def disable(self) -> None:
        """Show black. The screen stays in frame lock."""
        self._enabled = False
        self._give_stage()

    def black_out(self, is_black: bool) -> None:
        """Before `prepare`. It is apart from `enable`, so a screen that was disabled stays so afterwards."""
        if is_black != self.is_blacked_out:
            self.is_blacked_out, self._can_black_out = is_black, self.driver.black_out(is_black)
            self._give_stage()

    def _give_stage(self) -> None:
        wanted = self._enabled and (self._can_black_out or not self.is_blacked_out)
        if wanted != self._is_staged:
            self._is_staged = wanted
            if wanted:
                self.driver.enable(self._stage)
            else:
                self.driver.disable()

    @staticmethod
    def restage(hosts: Collection["ScreenHost"], stage: Stage) -> None:
        """Between frames. A window's screens share one stage, so all let go before any takes the new."""
        enabled = [host for host in hosts if host._enabled]
        for host in hosts:
            host.disable()
            stage.calibrations, host._stage = host._live.calibrations, stage
        for host in enabled:
            host.enable()

    def changed(self, change: SceneChange, stage: Stage | None = None) -> None:
        """Of that stage's scene, or else of the live one."""
        if self._is_staged and self._stage is (stage or self._live):
            self.driver.changed(change)

    def prepare(self, frame: int, display_time: int) -> None:
        self._stage.frame, self._stage.display_time = frame, display_time
        self.driver.prepare()
        self._lacks_models = bool(self._loading())
        if self._live.presented or self.appearing or self.lacking:
            self._look_for_presented()

    @property
    def is_dark(self) -> bool:
        """Whether it shows anything but the live world."""
        is_live = self._is_staged and self._stage is self._live
        return not is_live or self.is_blacked_out or self.driver.shows_a_pattern

    def _look_for_presented(self) -> None:
        presented = self._live.presented
        self._appeared &= {each.number for each in presented}
        due = [] if self.is_dark else [each for each in presented if each.number not in self._appeared]
        self.lacking = [each.number for each in due if self._lacks_models and self.driver.lacks(each.slots)]
        self.appearing = [each.number for each in due if each.number not in self.lacking]
        self.driver.is_patch_lit = self._is_patch_lit != bool(self.appearing)

    def present(self, sampled: int) -> int:
        """Swap, and return when that was."""
        self.driver.present()
        swapped, self.frame = self._clock.now(), self._stage.frame
        self.swapped = swapped
        if self.appearing:  # only now, since a wall that is late passes over frames that it has prepared
            self._appeared.update(self.appearing)
            self._is_patch_lit = self.driver.is_patch_lit
        self._swaps.append(self._clock.local())
        if self._refresh:
            self._refresh.swapped(swapped)
        if sampled:
            self._sample_to_swap.append(swapped - sampled)
        return swapped

    def serve_capture(self, latched: int) -> None:
        """Call in the idle time after a swap. A picture is never older than the request for it."""
        if not self._captures or self._lacks_models or self._clock.local() < self._next_capture:
            return
        for order, asked, waiting in self._captures:
            if asked <= latched and order.revision <= self._live.scene.revision and not waiting.done():
                waiting.set_result(self._read_back(order))
                return

    async def _capture(self, order: Capture) -> Picture:
        if order.width is not None and order.width < 1:
            raise Refusal("a picture is at least one pixel wide")
        waiting: asyncio.Future[Picture] = asyncio.get_running_loop().create_future()
        self._captures.append(entry := (order, self._clock.now(), waiting))
        try:
            with suppress(TimeoutError):
                return await asyncio.wait_for(waiting, _CAPTURE_PATIENCE_S)
        finally:
            self._captures.remove(entry)
        if self._clock.local() < self._next_capture + NS // 10:
            raise Refusal(f"screen {self.name} has more requests for pictures than time", "unavailable")
        return self._read_back(order)  # no frames are coming, so the last one is what the screen shows

    def _read_back(self, order: Capture) -> Picture:
        started = self._clock.local()
        picture = Picture(self.frame, *self.driver.capture(order.eye, order.width))
        self._next_capture = started + int((self._clock.local() - started) / _CAPTURE_SHARE)
        return picture

    def _loading(self) -> int:
        return len(self._stage.assets.loading) + self.driver.loading()

    def _frame_rate(self) -> float:
        """Up to now, so that it falls when no frames come."""
        swaps = self._swaps
        if len(swaps) < 2:
            return 0.0
        span = swaps[-1] - swaps[0]
        overdue = max(0, self._clock.local() - swaps[-1] - 2 * span // len(swaps))
        return round((len(swaps) - 1) * NS / max(1, span + overdue), 1)

    def lull_after(self, seconds: float) -> float:
        return lull_after(seconds, self._swaps, self._clock.local())

    def faults(self) -> list[str]:
        return [f"screen {self.name}: {fault}" for fault in self.driver.faults()]

    def status(self) -> dict[str, Any]:
        refresh = self._refresh.measure() if self._refresh else None
        return {
            "enabled": self._enabled,
            "blackout": self.is_blacked_out,
            "frame_rate": self._frame_rate(),
            "shows": "live" if self._stage is self._live else "replay",
            "revision": self._live.scene.revision,
            "loading": self._loading(),
            "refresh_hz": refresh and round(refresh.hz, 4),
            "blank": refresh and refresh.blank,
            "sample_to_swap": self._sample_to_swap.spread(),
            **self.driver.status(),
        }
