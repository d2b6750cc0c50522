import os
import subprocess
import sys
import time

MONTH_S = 30 * 86_400
INNER = """
from cyclorama_core.pose.kernels import kernel

@kernel("i8(i8)")
def twice(number):
    return 2 * number
"""
OUTER = """
from cyclorama_core.pose.kernels import freshly_compiled, kernel
from inner.kernels import twice

@kernel("i8(i8)")
def more(number):
    return twice(number) + {}

print(more(10), *freshly_compiled)
"""


def test_a_new_kernel_calls_a_cached_one_and_only_its_own_unused_versions_are_pruned(tmp_path):
    def run(added):
        (tmp_path / "outer" / "kernels.py").write_text(OUTER.format(added))
        own = {"CYCLORAMA_CACHE": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-c", "import outer.kernels"]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | own, text=True).split()

    for package in ("inner", "outer"):
        (tmp_path / package).mkdir()
    (tmp_path / "inner" / "kernels.py").write_text(INNER)
    assert run(1) == ["21", "twice", "more"]
    stale, other = (tmp_path / "kernels" / each for each in ("a/outer.kernels", "b/unrelated"))
    for folder in (stale, other):
        folder.mkdir(parents=True)
        (folder / "kernel.nbc").touch()
    for folder in tmp_path.glob("kernels/*/*"):
        os.utime(folder, (time.time() - MONTH_S,) * 2)

    assert run(1) == ["21"] and stale.exists()
    assert run(2) == ["22", "more"]
    assert not stale.parent.exists() and other.exists()
    assert len(list(tmp_path.glob("kernels/*/outer.kernels"))) == 2
