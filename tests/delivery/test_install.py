"""Installed into a fresh environment outside the checkout, it runs Metro."""

import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from cyclorama_core.files import cache_folder
from tests.support.lab import command_of, running_lab
from tests.support.sites import desktop

pytestmark = pytest.mark.long
ROOT = Path(__file__).parents[2]
UNCOMPILED = "cyclorama_render.gl.issuing"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {(each.filename, each.CRC) for each in archive.infolist() if "dist-info" not in each.filename}


def lend_kernels(cache):
    """All but one module's. The image's build compiles them all."""
    for module in cache_folder("kernels").glob("*/cyclorama*"):
        if module.name != UNCOMPILED:
            (folder := cache / "kernels" / module.parent.name).mkdir(parents=True, exist_ok=True)
            (folder / module.name).symlink_to(module)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_a_git_url_gives_what_the_wheel_has(wheel, tmp_path):
    build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", f"git+{ROOT.as_uri()}"]
    subprocess.run(build, check=True, cwd=tmp_path)
    differing = contents(wheel) ^ contents(next(tmp_path.glob("*.whl")))
    uncommitted = subprocess.check_output(["git", "status", "--porcelain", "-uall"], cwd=ROOT, text=True)
    assert [name for name, _ in differing if name not in uncommitted] == []


def test_an_installed_copy_compiles_what_is_missing_and_runs_metro(wheel, tmp_path):
    programs = tmp_path / "venv" / "bin"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    subprocess.run([*pip, "install", "-q", "--no-compile", "-c", ROOT / "constraints.txt", wheel], check=True)
    lend_kernels(cache := tmp_path / "cache")
    environment = {"CYCLORAMA_CACHE": str(cache), "PYTHONDONTWRITEBYTECODE": ""}
    site, up = desktop((640, 360), frame_rate=5), [programs / "cyclorama", "up"]
    with running_lab(tmp_path, site, environment=environment, command=up, wait=False) as lab:
        lab.wait_until_healthy(600)
        assert any(cache.glob(f"kernels/*/{UNCOMPILED}/*.nbc"))
        assert str(tmp_path / "venv") in command_of(lab.child("script_runner")).split()[-2]
        assert "train" in lab.get("/entities")
        assert len(np.unique(lab.image("window").reshape(-1, 3), axis=0)) > 1000
        assert lab.http.get(f"{lab.url}/console/pages/overview.js").status_code == 200
