"""A child that was forked ahead cannot be told from one that got a new interpreter."""

import json
import subprocess
import sys

import psutil
import pytest

from tests.support.lab import is_alive, wait_for

PARENT = """
import os, signal, subprocess, sys, threading, time
import numpy.random
from cyclorama_core.service.children import spawn
from cyclorama_core.service.copies import PYTHON, fork_ahead

sys.was_in_the_parent = True
if sys.argv[1] == "thread":
    threading.Thread(target=time.sleep, args=[600], daemon=True).start()
fork_ahead(3)
held = open(__file__)
os.environ["LATER"] = "set"

def start(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return spawn([*PYTHON, "child", *arguments], {"OWN": arguments[0]}, **pipes)

if sys.argv[1] == "stay":
    child = start("stay")
    child.stdout.readline()
    print("ready", flush=True)
    time.sleep(600)
if sys.argv[1] == "lose":
    import psutil
    os.kill(lost := psutil.Process().children()[0].pid, signal.SIGKILL)
    os.waitid(os.P_PID, lost, os.WEXITED | os.WNOWAIT)
for number in range(4):
    child = start(str(number), "two words")
    said, complaint = child.communicate(b"heard")
    print(f'[{said.decode()}, "{complaint.decode()}", {child.returncode}, {child.pid}]', flush=True)
"""
CHILD = """
import atexit, json, os, random, sys, threading, time
import numpy.random, psutil

if sys.argv[1] == "stay":
    print("up")
    time.sleep(600)
own = psutil.Process()
atexit.register(sys.stderr.write, "last words")
same = {
    "name": __name__, "arguments": sys.argv[2:], "path": sys.path, "input": sys.stdin.read(),
    "later": os.environ["LATER"], "leads": os.getpgid(0) == own.pid, "parent": own.ppid(),
    "files": own.num_fds(), "threads": threading.active_count(), "again": sys.orig_argv[:-2],
}
print(json.dumps({
    "same": same, "own": os.environ["OWN"], "pid": own.pid, "title": " ".join(own.cmdline()),
    "forked": hasattr(sys, "was_in_the_parent"), "draws": [random.random(), numpy.random.random()],
}), end="")
sys.exit(10 + int(sys.argv[1]))
"""


@pytest.fixture
def parent(tmp_path, monkeypatch):
    (tmp_path / "modules").mkdir()
    (tmp_path / "modules" / "child.py").write_text(CHILD)
    (tmp_path / "parent.py").write_text(PARENT)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "modules"))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    return [sys.executable, tmp_path / "parent.py"]


@pytest.mark.parametrize(("fate", "copies"), [("keep", 3), ("lose", 2), ("thread", 0)])
def test_copies_serve_while_they_last_and_are_like_new_processes(parent, fate, copies):
    lines = subprocess.run([*parent, fate], stdout=subprocess.PIPE, check=True, timeout=240).stdout
    children = [json.loads(line) for line in lines.splitlines()]
    assert [told["forked"] for told, *_ in children] == [True] * copies + [False] * (4 - copies)
    for number, (told, complaint, status, pid) in enumerate(children):
        assert told["same"] == children[-1][0]["same"]
        assert (told["own"], told["pid"], complaint, status) == (str(number), pid, "last words", 10 + number)
        assert f"-m child {number} two words" in told["title"]
    assert len({draw for told, *_ in children for draw in told["draws"]}) == 8


def test_copies_die_with_their_parent_whether_at_work_or_waiting(parent):
    with subprocess.Popen([*parent, "stay"], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            copies = psutil.Process(process.pid).children()
        finally:
            process.kill()
    assert len(copies) == 3
    wait_for(lambda: not any(is_alive(copy.pid) for copy in copies))
