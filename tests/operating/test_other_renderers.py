"""A blackout needs nothing of a lab's own renderer."""

from unittest.mock import Mock, create_autospec

from cyclorama_core.clock import SiteClock
from cyclorama_core.display.driver import RendererDriver
from cyclorama_core.display.host import ScreenHost
from cyclorama_core.plugins import registry
from cyclorama_proto.site import Screen


def test_a_renderer_that_cannot_black_out_is_disabled_meanwhile(monkeypatch):
    driver = create_autospec(RendererDriver, instance=True, refresh_hz=None)
    driver.black_out.side_effect = lambda is_black: RendererDriver.black_out(driver, is_black)
    monkeypatch.setattr(registry, "load", lambda *_: lambda: driver)
    with ScreenHost("a", Screen(projection="camera"), Mock(), SiteClock(), True).opened() as host:
        host.black_out(True)
        host.enable()
        assert (driver.enable.call_count, driver.disable.call_count) == (1, 1)
        host.black_out(False)
        assert (driver.enable.call_count, driver.disable.call_count) == (2, 1)
