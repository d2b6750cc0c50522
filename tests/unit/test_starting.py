"""What a process loads as it starts. Every command and every restart pays for each import."""

import os
import shutil
import subprocess
import sys
from importlib import import_module

import pytest

from cyclorama_proto.values import Settings

HEAVY = {"numba", "llvmlite", "scipy", "mujoco", "OpenGL", "av", "h5py", "pyarrow", "rich", "cryptography"}
KERNEL = """
import numpy as np
from cyclorama_core.pose.kernels import kernel
from helping.helper import factor

@kernel("f8[::1](i8)")
def several(count):
    return np.full(count, factor())
"""
HELPER = """
from cyclorama_core.pose.kernels import inside_kernels
from limits.sizes import SCALE

@inside_kernels
def factor():
    return {} * SCALE
"""
MODELS = '''
from cyclorama_proto.values import Settings

class Lamp(Settings):
    watts: int = 1
    """How bright.

    Really."""
    hue: int = 0
    """Which colour."""
    plain: int = 0

class Driver:
    class Options(Lamp):
        hue: int = 1
        port: int = 2
        """Where it listens."""
'''


def printed_by(script, **options):
    return subprocess.check_output([sys.executable, "-c", script], text=True, **options).split()


def test_the_command_loads_nothing_of_a_lab():
    loaded = printed_by("import sys, cyclorama_cli.main; print(*sys.modules)")
    assert (HEAVY | {"numpy", "nats", "fastapi"}) & set(loaded) == set()


def test_only_the_services_that_draw_start_with_heavy_libraries():
    light = [f"cyclorama_{name}.service" for name in ("audio", "effects", "physics", "recorder", "world")]
    light += ["cyclorama_cli.services", "cyclorama_gateway.server", "cyclorama_world.script_runner"]
    script = f"import sys, {', '.join(light)}; from cyclorama_core.scene.attributes import attributes"
    assert HEAVY & set(printed_by(f"{script}; attributes(); print(*sys.modules)")) == set()


def test_a_kernel_is_compiled_once_wherever_it_is_installed_until_a_helper_or_a_constant_changes(tmp_path):
    def run(folder):
        script = (
            "import sys, working.work; from cyclorama_core.pose.kernels import freshly_compiled;"
            "print(working.work.several(3).sum(), len(freshly_compiled), 'scipy.linalg' in sys.modules)"
        )
        own = {"CYCLORAMA_CACHE": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        return printed_by(script, cwd=folder, env=os.environ | own)

    here, there = tmp_path / "here", tmp_path / "there"
    files = {
        "working/work.py": KERNEL,
        "helping/helper.py": HELPER.format(2.0),
        "limits/sizes.py": "SCALE = 1",
    }
    for file, text in files.items():
        (here / file).parent.mkdir(parents=True)
        (here / file).write_text(text)
    shutil.copytree(here, there, copy_function=shutil.copy)
    assert run(here)[:2] == ["6.0", "1"]
    assert run(there) == ["6.0", "0", "False"]
    (there / "helping/helper.py").write_text(HELPER.format(3.0))
    assert run(there)[:2] == ["9.0", "1"]
    (there / "limits/sizes.py").write_text("SCALE = 10")
    assert run(there)[:2] == ["90.0", "1"]


@pytest.fixture
def models(tmp_path, monkeypatch):
    (tmp_path / "lamp_models.py").write_text(MODELS)
    monkeypatch.syspath_prepend(tmp_path)
    yield import_module("lamp_models")
    del sys.modules["lamp_models"]


def test_a_schema_has_the_docstrings_of_fields_from_the_classes_that_declare_them(models):
    fields = models.Driver.Options.model_json_schema()["properties"]
    assert {name: field.get("description") for name, field in fields.items()} == {
        "watts": "How bright.\n\nReally.",
        "hue": None,
        "plain": None,
        "port": "Where it listens.",
    }


def test_settings_without_a_source_file_have_a_schema():
    typed = type("Typed", (Settings,), {"__module__": "a_prompt", "__annotations__": {"size": int}})
    assert typed.model_json_schema()["properties"] == {"size": {"title": "Size", "type": "integer"}}


def test_a_signal_that_comes_as_a_process_ends_is_no_error():
    script = "import asyncio, signal; from cyclorama_core.service.process import run_until_stopped as run;"
    script += "run('brief', asyncio.sleep(0.01)); signal.raise_signal(signal.SIGTERM); print('ended')"
    assert printed_by(script) == ["ended"]
