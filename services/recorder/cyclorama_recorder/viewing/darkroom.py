"""The lab's own renderer, off-screen, for pictures of any size."""

import asyncio
from contextlib import suppress
from itertools import count

import numpy as np
from PIL import Image

from cyclorama_core.display.driver import RendererDriver, Stage
from cyclorama_core.display.views import Projector
from cyclorama_core.plugins import registry
from cyclorama_core.scene.store import SceneChange
from cyclorama_proto.errors import Refusal, SetupError
from cyclorama_proto.screens import Quality, Screen
from cyclorama_proto.values import Placement

_MOST_SIZES = 4
_NO_SLOTS = np.zeros(0, np.uint32)
_numbers = count()


class Darkroom:
    """Each size is a screen in the window of a first one, so that all share its models and shaders."""

    def __init__(self, stage: Stage, quality: Quality | None = None) -> None:
        self._stage = stage
        self._first = self._open(Screen(projection="camera", resolution=(1, 1), quality=quality))
        self._sizes: dict[Screen, RendererDriver] = {}
        """The one that was used last comes last."""

    def close(self) -> None:
        for driver in [*self._sizes.values(), self._first]:
            _shut(driver)
        self._stage.assets.close()

    def changed(self, change: SceneChange) -> None:
        self._first.changed(change)

    async def load(self, patience_s: float | None) -> None:
        """Take in the stage, and wait for whatever it needs. The stage must not change meanwhile."""
        self._first.prepare()
        with suppress(TimeoutError):
            async with asyncio.timeout(patience_s):
                while self._stage.assets.loading or self._first.loading():
                    await asyncio.sleep(0.003)
                    await self._stage.assets.settle()
                    self._first.prepare()

    def draw(self, eye: Placement, field_of_view: float, size: tuple[int, int], smooth: bool) -> Image.Image:
        """Call once after each `load`."""
        lens = Screen(projection="camera", resolution=size, field_of_view=field_of_view)
        projector = Projector([lens], np.array([eye], np.float32))
        projector.update()
        driver = self._driver_for(size, smooth)
        driver.prepare()
        driver.render(projector.views[0], _NO_SLOTS)
        self._first.finish()
        *_, pixels = driver.capture("left", None)
        return Image.frombytes("RGB", size, pixels, "raw", "RGBX", 0, -1)

    def _driver_for(self, size: tuple[int, int], smooth: bool) -> RendererDriver:
        samples = 4 if smooth else None
        screen = Screen(projection="camera", resolution=size, window=self._first.name, antialiasing=samples)
        self._sizes[screen] = self._sizes.pop(screen) if screen in self._sizes else self._open(screen)
        if len(self._sizes) > _MOST_SIZES:
            _shut(self._sizes.pop(next(iter(self._sizes))))
        return self._sizes[screen]

    def _open(self, screen: Screen) -> RendererDriver:
        driver: RendererDriver = registry.load("renderers", screen.renderer)()
        driver.configure(f"camera-{next(_numbers)}", screen, True, lambda _: None)
        try:
            driver.init()
        except SetupError as error:
            raise Refusal(f"the recorder cannot draw: {error}", "unavailable") from None
        driver.enable(self._stage)
        return driver


def _shut(driver: RendererDriver) -> None:
    driver.disable()
    driver.shutdown()
