import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cyclorama_cli.check import describe_file
from cyclorama_cli.layouts.importing import import_layout
from cyclorama_core.display.calibration import overlaps

SCREENS = {
    "sgct/3DTV.json": 1,
    "sgct/multi_window.json": 5,
    "sgct/single_fisheye.json": 1,
    "sgct/single_sbs_stereo.json": 1,
    "sgct/single_texturemapped.json": 1,
    "sgct/spherical_mirror.json": 1,
    "sgct/two_nodes.json": 2,
    "sgct-xml/VRArenaStereo.xml": 4,
    "sgct-xml/VideoWall_stereo.xml": 7,
    "sgct-xml/dome/dome_gamma.xml": 6,
    "openspace/gui_projector.json": 1,
    "openspace/single_fisheye_gui.json": 1,
    "ndisplay/aixcave.ndisplay": 49,
    "ndisplay/NDC_CaveUnwrap.ndisplay": 5,
    "pvx/kitware.pvx": 6,
    "mpcdi/correction_mesh.mpcdi": 1,
    "mpcdi/mpcdi_example1_distorted.xml": 1,
}


@pytest.fixture
def displays(shared_data):
    return shared_data / "displays"


def cyclorama(*arguments):
    command = [sys.executable, "-m", "cyclorama_cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


@pytest.mark.parametrize(("name", "count"), SCREENS.items())
def test_a_real_layout_passes_the_check_from_another_folder(displays, tmp_path, name, count):
    (tmp_path / "lab.toml").write_text(import_layout(displays / name).text, "utf-8")
    kinds = [line.split(" ")[0] for line in describe_file(str(tmp_path / "lab.toml"))]
    assert (kinds.count("screen"), kinds.count("warning")) == (count, 0)


def test_the_aixcave_is_a_closed_room_with_an_eye_for_each_projector(displays):
    said = describe_file(str(path := displays / "ndisplay/aixcave.ndisplay"))
    size = "5.25 m wide, 5.25 m deep and 3.3 m high"
    assert said[-1] == f"room: {size}, with 4 walls and a floor; its walls close all round"
    site = import_layout(path).site
    main, *projectors = site.screens.values()
    assert (main.projection, main.mounted_on, list(site.participants)) == ("camera", "head", ["main"])
    assert [screen.stereo for screen in projectors] == ["left-eye", "right-eye"] * 24
    assert site.screens["left_lower_left_le"].lower_left == (-2.625, 0, 2.625)
    assert {len(list(overlaps(site, name))) for name in list(site.screens)[1:]} == {3}


def test_an_operators_window_does_not_blend_and_areas_count_from_the_top(displays):
    screens = import_layout(displays / "sgct-xml/VideoWall_stereo.xml").site.screens
    assert [name for name, screen in screens.items() if not screen.soft_edges] == ["front"]
    right = screens["front_2_right_eye"]
    assert (right.area, right.window, right.resolution) == (
        (0.33333, 0, 0.33333, 0.5),
        "front_1_left_eye",
        (1400, 1050),
    )


def test_the_dome_takes_its_views_from_its_meshes(displays):
    first = import_layout(displays / "sgct-xml/dome/dome_gamma.xml").site.screens["channel_1"]
    assert first.size == pytest.approx((21.77, 13.56), abs=0.01)
    assert first.blend_mask.file == str((displays / "sgct-xml/dome/channel1.png").resolve())


def test_a_zip_file_is_tried_as_mpcdi(displays, tmp_path):
    shutil.copy(displays / "mpcdi/correction_mesh.mpcdi", tmp_path / "set.ZIP")
    assert describe_file(str(tmp_path / "set.ZIP"))[0].startswith("MPCDI layout")


def test_the_command_prints_the_site_and_the_notes_apart(displays):
    done = cyclorama("import", path := displays / "sgct/two_nodes.json")
    assert (done.returncode, done.stdout) == (0, import_layout(path).text)
    assert "note: These settings are not carried over" in done.stderr
    assert "node =" not in done.stdout


def test_the_command_refuses_a_typo_by_file_and_field(displays):
    done = cyclorama("import", displays / "pvx/left_right_floor.pvx")
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert "left_right_floor.pvx: Machine Floor.LowerRight" in line and "0/05" in line


def test_the_test_pattern_is_asked_for_as_json():
    heard = []

    class Lab(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            heard.append((self.path, self.headers["Content-Type"], body))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"results": {"front": null}, "missed": {}}')

    with HTTPServer(("127.0.0.1", 0), Lab) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        done = cyclorama("test", "screens", "Grey", "--url", f"http://127.0.0.1:{server.server_port}")
    assert (done.returncode, heard) == (0, [("/api/screens/pattern", "application/json", {"show": "grey"})])
