"""Installed into a fresh environment outside the checkout, it does what the operator's guide says."""

import re
import socket
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from packaging.requirements import Requirement

from cyclorama_core.files import cache_folder
from tests.support.docs import DOCS, blocks
from tests.support.lab import clean_environment, command_of, free_port, running_lab, wait_for

pytestmark = pytest.mark.long
ROOT = Path(__file__).parents[2]
UNCOMPILED = "cyclorama_participant.witness"
SCREEN = "front_lower_left_le"
ONE_WALL = f"""name = "lab"
[screens.{SCREEN}]
lower_left = [-1.6, 0, -2]
lower_right = [1.6, 0, -2]
upper_left = [-1.6, 2, -2]
resolution = [1920, 1200]
[participants.main]
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {(each.filename, each.CRC) for each in archive.infolist() if "dist-info" not in each.filename}


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_a_git_url_gives_what_the_wheel_has(wheel, tmp_path):
    build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", f"git+{ROOT.as_uri()}"]
    subprocess.run(build, check=True, cwd=tmp_path)
    differing = contents(wheel) ^ contents(next(tmp_path.glob("*.whl")))
    uncommitted = subprocess.check_output(["git", "status", "--porcelain", "-uall"], cwd=ROOT, text=True)
    assert [name for name, _ in differing if name not in uncommitted] == []


def required_by(distribution, extras=()):
    for need in map(Requirement, distribution.requires or ()):
        if not need.marker or any(need.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            yield (found := metadata.distribution(need.name))
            yield from required_by(found, need.extras)


class Operator:
    """Has a folder, with the wheel installed in it."""

    def __init__(self, folder, wheel):
        self.folder, self.cache, self.venv = folder, folder / "cache", folder / "venv"
        self.settings = {"CYCLORAMA_CACHE": str(self.cache), "PYTHONDONTWRITEBYTECODE": ""}
        self.program = self.venv / "bin" / "cyclorama"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", self.venv], check=True)
        pip = [sys.executable, "-m", "pip", "--python", self.venv / "bin" / "python", "install", "-q"]
        subprocess.run([*pip, "--no-compile", "--no-deps", wheel], check=True)
        self._borrow_dependencies()
        self._borrow_kernels()

    def _borrow_dependencies(self):
        """Those that the wheel asks for, and no others. The image's build has pip fetch them."""
        (own,) = self.venv.glob("lib/*/site-packages/cyclorama-*.dist-info")
        for each in {each.name: each for each in required_by(metadata.Distribution.at(own))}.values():
            for top in {file.parts[0] for file in each.files} - {"..", "__pycache__"}:
                if not (link := own.with_name(top)).exists():
                    link.symlink_to(each.locate_file(top))

    def _borrow_kernels(self):
        """All but one module's. The image's build compiles them all."""
        for module in cache_folder("kernels").glob("*/cyclorama*"):
            if module.name != UNCOMPILED:
                (folder := self.cache / "kernels" / module.parent.name).mkdir(parents=True, exist_ok=True)
                (folder / module.name).symlink_to(module)

    def start(self, *arguments):
        return subprocess.Popen(
            [self.program, *arguments],
            cwd=self.folder,
            env=clean_environment(**self.settings),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            bufsize=1,
        )

    def run(self, *arguments, status=0):
        said, _ = (process := self.start(*arguments)).communicate(timeout=240)
        assert process.returncode == status, said
        return said


@pytest.fixture(scope="module")
def operator(wheel, tmp_path_factory):
    return Operator(tmp_path_factory.mktemp("operator"), wheel)


@pytest.fixture(scope="module")
def tracker_port():
    return free_port(socket.SOCK_DGRAM)


@pytest.fixture(scope="module")
def lab(operator, tracker_port, request):
    """Metro, as the third of the aixCAVE's computers; or on one wall, where the layout is not at hand."""
    try:
        layout = request.getfixturevalue("shared_data") / "displays/ndisplay/aixcave.ndisplay"
    except pytest.skip.Exception:
        site = ONE_WALL
    else:
        site = re.sub("(?m)^note: .*", "", operator.run("import", layout))
    site = re.sub(r'node = "10\.0\.1\.', 'node = "pc', site)
    site = re.sub(r"(?m)^viewport = .*", "", site).replace("[1920, 1200]", "[320, 200]")
    device, _, worn = blocks("guide-operators.md", "toml")[0].partition("[participants.main]\n")
    site = f"frame_rate = 5\n{site}{worn}{device.replace('5000', str(tracker_port))}"
    environment, up = operator.settings | {"CYCLORAMA_NODE": "pc3"}, [operator.program, "up"]
    with running_lab(operator.folder, site, environment=environment, command=up, wait=False) as running:
        wait_for(lambda: running.is_up() and running.status()["screens"][SCREEN]["state"] == "running", 600)
        operator.settings["CYCLORAMA_URL"] = running.url
        yield running


def test_it_compiles_what_is_missing_and_shows_metro(operator, lab):
    assert any(operator.cache.glob(f"kernels/*/{UNCOMPILED}/*.nbc"))
    wait_for(lambda: lab.is_up("/entities/train"))
    assert str(operator.venv) in command_of(lab.child("script_runner"))
    wait_for(lambda: len(np.unique(lab.image(SCREEN).reshape(-1, 3), axis=0)) > 1000)
    assert lab.http.get(f"{lab.url}/console/pages/overview.js").status_code == 200


def test_the_aixcave_is_checked_and_its_absent_computers_are_named(operator, lab, shared_data):
    assert "its walls close all round" in operator.run("check", "site.toml", "--draw", "room.png")
    assert "it needs `cyclorama join` on node pc24" in operator.run("status", status=1)
    wait_for(lambda: lab.status()["screens"][SCREEN]["pid"])
    said = operator.run("test", "screens", "white", status=1)
    assert re.match(r"cyclorama: main, .* and 4\d more missed it", said) and len(said) < 200
    wait_for(lambda: lab.image(SCREEN)[150, 100].tolist() == [255] * 3)
    operator.run("test", "screens", "off", status=1)


def test_an_emulated_tracker_is_calibrated_as_the_page_says(operator, lab, tracker_port):
    def wand():
        sensor = lab.get("/sensors").get("art.flystick0", {})
        return sensor.get("tracked") and (sensor["timestamp"], sensor["position"] + sensor["rotation"])

    def is_still():
        time, pose = wait_for(wand)
        return wait_for(lambda: (now := wand()) and now[0] > time and now)[1] == pose and pose

    def hold(typed):
        print(typed, file=emulator.stdin, flush=True)
        held.append(wait_for(lambda: (pose := is_still()) and pose not in held[-1:] and pose))

    def calibrate(what, answer):
        """A step that is refused is asked for again, with the wand where it is."""
        said, last = "", None
        with operator.start("calibrate", what, "--site", "site.toml", "--hold", "0") as guide:
            while letter := guide.stdout.read(1):
                said += letter
                if step := re.search(r"\n(\d+)/\d+ (.*)\. \Z", said):
                    if last != (last := int(step[1])):
                        hold(answer(last, step[2]))
                    print(file=guide.stdin, flush=True)
        assert guide.returncode == 0, said

    def point_of(_, step):
        return step.partition(", at ")[2] or "0 1.6 0"

    lab.post(f"/screens/{SCREEN}/disable")  # nobody looks at it any more
    page, held = (DOCS / "calibration.md").read_text(), []
    leans = re.findall(r"`(0 1 0[-\d ]*)`", page)
    with operator.start(
        *f"emulate dtrack --askew --by-hand --to 127.0.0.1:{tracker_port}".split()
    ) as emulator:
        try:
            wait_for(wand)
            calibrate("tip", lambda number, _: leans[number - 1])
            calibrate("room", point_of)
            print("1 1 -1", file=emulator.stdin, flush=True)
            behind_the_tip = pytest.approx([1, 1, -0.85], abs=0.001)
            wait_for(lambda: (now := wand()) and now[1][:3] == behind_the_tip)
        finally:
            emulator.terminate()
    assert emulator.returncode == 0
    site = tomllib.loads((operator.folder / "site.toml").read_text())
    assert site["participants"]["main"]["wand"]["offset"] == pytest.approx([0, 0, -0.15], abs=0.001)
    assert site["devices"]["art"]["transform"]["position"] == pytest.approx([0.3, 0, -0.4], abs=0.001)
