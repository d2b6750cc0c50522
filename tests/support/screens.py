"""Real renderers on real GL, in this process, fed by the pipeline without a broker."""

import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from cyclorama_core.assets.colors import to_linear
from cyclorama_core.assets.images import to_png
from cyclorama_core.bodies.skeleton import COUNT, FIGURE_COLUMNS
from cyclorama_core.bodies.wire import pack_figures
from cyclorama_core.display.calibration_files import load_calibrations
from cyclorama_core.display.driver import Stage
from cyclorama_core.display.host import ScreenHost
from cyclorama_core.models.packed import pack_model
from cyclorama_core.models.reading import load_model, read_model
from cyclorama_proto.edits import Bind, Put, Update
from cyclorama_proto.errors import Refusal
from tests.support.geometry import pixel_of
from tests.support.lab import wait_for
from tests.support.pipeline import Offline
from tests.support.sites import CAVE

RED = (255, 0, 0)
AHEAD, HEAD = (0, 1.5, -1.5), np.array([0, 1.5, 0])
"""The middle of `wall()`, and where the `room` fixture's viewer is."""


SQUARE = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]


every_quality = pytest.mark.parametrize("room", ["low", "medium", "high"], indirect=True)


def image(room, pixels):
    return room.assets.put(to_png(Image.fromarray(np.uint8(pixels))))


def light(color):
    return to_linear(np.divide(color, 255))


def wall(lines="", name="front", corners=CAVE["front"]):
    placed = map("{} = {}\n".format, ("lower_left", "lower_right", "upper_left"), corners)
    return f"[screens.{name}]\n{''.join(placed)}resolution = [200, 200]\n{lines}\n"


class StillClock:
    nanoseconds = 1

    def now(self):
        return self.nanoseconds

    local = now


class Library:
    loading = ()

    def __init__(self, assets):
        self._assets = assets

    def request(self, digest, decode, deliver, if_refused):
        try:
            deliver(decode(self._assets[digest]))
        except Refusal as refusal:
            if_refused(str(refusal))


class Room(Offline):
    def __init__(self, site_text, folder):
        self.hosts, self.postures = {}, None
        super().__init__(f'name = "test"\n{site_text}', StillClock())
        calibrations = load_calibrations(self.site, Path(folder) / "site.toml")
        pipeline = self.pipeline
        self.stage = Stage(
            pipeline.scene, Library(self.assets), pipeline.world_poses, streams=pipeline.streams.shown
        )
        self.stage.calibrations = {name: self.assets.put(each.pack()) for name, each in calibrations.items()}
        self.hosts = {
            name: ScreenHost(name, screen, self.stage, self.clock, True)
            for name, screen in self.site.screens.items()
        }

    def applied(self, change):
        super().applied(change)
        for host in self.hosts.values():
            host.changed(change)

    def put(self, name, **values):
        self.edit(Put(name, values))

    def patch(self, name, **values):
        self.edit(Update(name, values))

    def edit_head(self, position):
        if ("main.head", "position") in self.editor.scene.bindings:
            self.edit(Bind("main.head", "pose", None))
        self.patch("main.head", position=tuple(map(float, position)))

    def model(self, model):
        """From a path, a file's bytes or a geometry."""
        read = (
            load_model(model)
            if isinstance(model, Path)
            else read_model(model)
            if isinstance(model, bytes)
            else model
        )
        return self.assets.put(pack_model(read))

    def pose(self, **figures):
        """By entity. From now on, these take the place of the participant's bodies."""
        slots = np.array([self.pipeline.scene.by_name[name].slot for name in figures], np.uint32)
        self.postures = pack_figures(slots, np.array([*figures.values()]).reshape(-1, COUNT, FIGURE_COLUMNS))

    def wait(self, seconds):
        self.clock.nanoseconds += round(seconds * 1e9)

    def draw(self):
        """Returns whether the picture is whole."""
        self.pipeline.streams.advance(self.clock.now())
        self.frame()
        self.stage.postures = self.pipeline.bodies.packed if self.postures is None else self.postures
        drivers = [host.driver for host in self.hosts.values()]
        for driver in drivers:
            driver.prepare()
        is_whole = not any(driver.loading() for driver in drivers)
        self.stage.latched = self.clock.now()
        for driver, views in zip(drivers, self.pipeline.viewer.views, strict=True):
            driver.render(views, self.pipeline.hierarchy.latched)
        for driver in drivers:
            driver.finish()
        return is_whole

    def _draw_after_the_loaders(self):
        """A look arrives in several turns, each of which takes a loader a millisecond or two."""
        loaders = [host.driver._studio.loader for host in self.hosts.values()]
        for _ in range(50):
            if any(each.pending > len(each._done) for each in loaders):
                time.sleep(0.002)
        return self.draw()

    def image(self, screen=None, eye="left"):
        wait_for(lambda: any(self._draw_after_the_loaders() for _ in range(4)))
        return self.last_image(screen, eye)

    def last_image(self, screen=None, eye="left"):
        width, height, pixels = self.driver(screen).capture(eye, None)
        return np.frombuffer(pixels, np.uint8).reshape(height, width, 4)[::-1, :, :3].astype(int)

    def at(self, point):
        """The colour where a point is seen, from HEAD on `wall()`."""
        x, y = pixel_of(point, HEAD, CAVE["front"], (200, 200))
        return self.image()[int(y), int(x)]

    def driver(self, screen=None):
        return self.hosts[screen or next(iter(self.hosts))].driver


@contextmanager
def drawn_room(site_text, folder="."):
    room = Room(site_text, folder)
    with ExitStack() as stack:
        for host in room.hosts.values():
            stack.enter_context(host.opened())
        yield room
        assert not room.driver()._studio.programs.faults
