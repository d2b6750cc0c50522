"""The shapes that the console's plan is drawn from."""

from pathlib import Path

import numpy as np
import pytest

from cyclorama_core.display.calibration import Calibration, even_grid, grid_mesh
from cyclorama_core.plugins import registry
from cyclorama_core.site_file import parse_site
from cyclorama_gateway.routes.room import shape_of
from cyclorama_proto.site import Site


def built_in(name):
    return parse_site(registry.locate("site", name).read_text(), Path("site.toml"))


@pytest.mark.parametrize("name", registry.names("sites"))
def test_every_built_in_screen_has_a_shape(name):
    site = built_in(name)
    for screen in site.screens:
        shape = shape_of(site, screen, None)
        assert len(shape["face"]) == 4 or shape["lines"]


def test_what_moves_names_its_carrier():
    assert shape_of(built_in("headset"), "headset", None)["carried_by"] == ["main.head"]
    assert shape_of(built_in("stage"), "window", None)["carried_by"] == ["main.head"]
    assert shape_of(built_in("stage"), "side", None)["carried_by"] == ["side.camera"]
    assert shape_of(built_in("cube"), "floor", None)["carried_by"] == []


def test_a_dome_is_tilted_and_of_its_radius():
    points = np.concatenate(shape_of(built_in("dome"), "dome", None)["lines"]) - (0, 1.6, 0)
    assert np.linalg.norm(points, axis=1) == pytest.approx(7, abs=1e-3)
    assert points[0] == pytest.approx((0, 7 * np.cos(np.radians(27)), -7 * np.sin(np.radians(27))), abs=1e-3)


def test_a_measured_surface_is_some_of_its_points():
    site = Site.model_validate({"name": "test", "screens": {"curve": {"projection": "surface", "warp": "a"}}})
    grid = even_grid(100, 100)
    packed = Calibration(grid_mesh(grid, np.dstack([grid, np.full((100, 100), -2)]))).pack()
    dots = np.array(shape_of(site, "curve", packed)["dots"])
    assert len(dots) == 900
    assert np.ptp(dots, axis=0) == pytest.approx((1, 1, 0), abs=0.03)
