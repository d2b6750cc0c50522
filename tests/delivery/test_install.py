"""Installed into a fresh environment outside the checkout, it runs Metro."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support.lab import running_lab

ROOT = Path(__file__).parents[2]


def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder / "dist", ROOT], check=True)
    return next((folder / "dist").glob("*.whl"))


def git_url(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_runs_metro(tmp_path, source):
    programs = tmp_path / "venv" / "bin"
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    install = [programs / "pip", "install", "-q", "-c", ROOT / "constraints.txt", source(tmp_path)]
    subprocess.run(install, check=True, cwd=tmp_path)
    environment = {"CYCLORAMA_CACHE": str(tmp_path / "cache")}
    with running_lab(
        tmp_path, "desktop", environment=environment, command=[programs / "cyclorama", "up"]
    ) as lab:
        assert str(tmp_path / "venv") in " ".join(lab.child("script_runner").cmdline()[-2:-1])
        assert "train" in lab.get("/entities")
        assert len(np.unique(lab.image("window").reshape(-1, 3), axis=0)) > 1000
        assert lab.http.get(f"{lab.url}/console/pages/overview.js").status_code == 200
