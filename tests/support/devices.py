"""A driver with its bank, in this process. Use inside an async test.

async with emulating("dtrack", port=free_port(socket.SOCK_DGRAM)) as emulator:
    with device("dtrack", **emulator.device_settings()) as art:
        moment = await art.follow(emulator, "body0")
        assert_pose(art["body0"], moment.head)
"""

import asyncio
import time
import tomllib
from contextlib import contextmanager

import pytest

from cyclorama_core.clock import SiteClock
from cyclorama_core.plugins import registry
from cyclorama_core.sensors.bank import SensorBank, sensor_view
from cyclorama_core.sensors.catalogue import DeviceKind
from cyclorama_core.sensors.host import DeviceHost
from cyclorama_core.site_file import parse_site
from cyclorama_proto.site import Device
from tests.support.sites import cave
from tests.support.tracker import matrix_of


class Rig:
    def __init__(self, driver, toml="", clock=None, **settings):
        self.clock = clock or SiteClock()
        kind = DeviceKind.of(Device.model_validate({"driver": driver, **tomllib.loads(toml), **settings}))
        self.bank, self.events = SensorBank("device", kind), []
        self.bank.on_button = lambda event: self.events.append((event.button, event.pressed))
        self.host = DeviceHost(self.bank, parse_site(cave(1), None), self.clock)
        self.driver, self.status = self.host.driver, self.host.status

    def __getitem__(self, sensor):
        return sensor_view(
            self.bank.readings[self.bank.row(sensor)], self.clock.now(), self.bank.kind.buttons
        )

    async def until(self, condition, doing=lambda: None, timeout=60):
        """Let the loop run, calling `doing` and the driver's `read`, until the condition holds."""
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            assert time.monotonic() < deadline, f"gave up waiting; the status is {self.status()}"
            doing()
            await asyncio.sleep(0.002)
            self.driver.read()
        return result

    async def follow(self, emulator, sensor, seconds=1.0):
        """Have the emulator repeat one moment until the sensor shows it. Returns the moment."""
        sent, since = [], self.clock.now()
        await self.until(
            lambda: self[sensor].tracked and self[sensor].timestamp > since,
            lambda: sent.append(emulator.step(seconds)),
        )
        return sent[-1]


@contextmanager
def device(driver, toml="", clock=None, **settings):
    """Settings are keywords, or lines of a `[devices...]` table, or both."""
    rig = Rig(driver, toml, clock, **settings)
    with rig.host.opened():
        yield rig


def emulating(driver, **options):
    """An async context manager. The emulator sends a frame at each `step()`. A server takes a free port."""
    kind = registry.load("emulators", driver)
    return kind(kind.options_type.model_validate({"port": 0, **options})).opened()


def assert_pose(view, pose, within=1e-4):
    assert view.tracked
    assert view.position == pytest.approx(pose[:3], abs=within)
    assert matrix_of(view.rotation) == pytest.approx(matrix_of(pose[3:]), abs=within)
