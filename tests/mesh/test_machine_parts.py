"""The parts of joining and standing by that need no lab."""

import asyncio
import contextvars
import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from cyclorama_cli.machine import booting
from cyclorama_cli.machine.boot_files import systemd_unit, windows_task
from cyclorama_cli.machine.membership import read_membership
from cyclorama_cli.machine.rota import offers, wanted
from cyclorama_core.bus.muzzle import Muzzle
from cyclorama_core.files import write_atomically
from cyclorama_gateway.machines import Machines
from cyclorama_proto.errors import SetupError
from cyclorama_proto.machines import Duty, MachineReport
from cyclorama_proto.site import Site
from cyclorama_world.standby.tenure import Tenure
from cyclorama_world.standby.vault import KEPT
from tests.mesh.test_join import SITE
from tests.support.lab import CYCLORAMA, clean_environment

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "join", "--data", '/home/a b/100%h "$HOME" \\ <&>']
REPORT = MachineReport("wall", "one", version("cyclorama"), "Linux", False, 1, 1, 50, {})


def test_a_machine_runs_only_what_is_pinned_to_it_or_wished():
    site = Site.model_validate(tomllib.loads(SITE) | {"audio": {"node": "rack"}})
    assert list(wanted(offers(site, "wall-2", False), {})) == ["render-left"]
    assert list(wanted(offers(site, "rack", False), {"render-left": "on", "rm -rf": "on"})) == ["audio"]
    assert wanted(offers(site, "wall-2", True), {"render-left": "off", "render": "on"}) == {
        "render": ["render", "--headless"]
    }


def test_the_gateway_names_what_is_wrong_with_a_machine():
    now = [0.0]
    machines = Machines(lambda: now[0])
    for process in ("one", "two"):
        machines.hear(replace(REPORT, process=process))
    assert machines.faults() == []
    failing = {"audio": Duty("on", False, "failing", None, 2, "exited with status 1")}
    machines.hear(replace(REPORT, version="0.0.1", services=failing))
    audio, twins, versions = machines.faults()
    assert "audio keeps failing" in audio and "two computers" in twins
    assert f"has Cyclorama 0.0.1, but the lab has {version('cyclorama')}" in versions
    now[0] = 10
    assert machines.find("wall")["state"] == "lost" and machines.faults() == []


@pytest.mark.parametrize(("content", "words"), [('{"format": 2}', "format 2"), ("{", "damaged")])
def test_an_unreadable_membership_is_named(tmp_path, content, words):
    (tmp_path / "machine.json").write_text(content)
    with pytest.raises(SetupError, match=words):
        read_membership(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "piped", "words"),
    [
        ([], "", "no invitation was given"),
        (["x" * 900], "", "not an invitation"),
        ([], "x", "not an invitation"),
    ],
)
def test_joining_without_an_invitation_says_what_to_do(tmp_path, arguments, piped, words):
    command = [CYCLORAMA, "join", *arguments, "--data", tmp_path]
    done = subprocess.run(command, input=piped, env=clean_environment(), capture_output=True, text=True)
    assert done.returncode == 1 and words in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
@pytest.mark.parametrize("has_windows", [True, False])
def test_systemd_accepts_the_unit_and_reads_the_command_as_meant(tmp_path, has_windows):
    (unit := tmp_path / "cyclorama-join.service").write_text(systemd_unit(COMMAND, has_windows))
    environment = os.environ | {"XDG_RUNTIME_DIR": str(tmp_path), "HOME": str(tmp_path)}
    verify = ["systemd-analyze", "--user", "--man=no", "verify", unit]
    done = subprocess.run(verify, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and unit.name not in done.stderr, done.stderr
    told = subprocess.run(verify, env=environment | {"SYSTEMD_LOG_LEVEL": "debug"}, capture_output=True)
    assert rb'--data "/home/a b/100%h \"\$HOME\" \\ <&>"' in told.stdout


def test_the_windows_task_is_well_formed_and_never_expires():
    task = ElementTree.fromstring(windows_task(COMMAND, "LAB\\R&D"))
    assert task.findtext(".//{*}Arguments") == subprocess.list2cmdline(COMMAND[1:])
    assert {each.text for each in task.findall(".//{*}UserId")} == {"LAB\\R&D"}
    assert task.findtext(".//{*}ExecutionTimeLimit") == "PT0S"


def test_the_unit_is_installed_and_removed(tmp_path, monkeypatch):
    for name in ("systemctl", "loginctl"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@" >> {tmp_path}/calls\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    booting.install(COMMAND, has_windows=False)
    assert "WantedBy=default.target" in (tmp_path / "systemd/user/cyclorama-join.service").read_text()
    booting.remove()
    calls = (tmp_path / "calls").read_text()
    assert not booting.is_installed() and "enable-linger" in calls and "--user disable --now" in calls
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    with pytest.raises(SetupError, match="not root"):
        booting.check_user()


@pytest.mark.skipif(not shutil.which("docker"), reason="needs the docker command, but no engine")
def test_docker_reads_the_roles_and_the_stack():
    environment = os.environ | {"CYCLORAMA_IMAGE": "image", "CYCLORAMA_LAB": "/srv/lab", "RENDER_GID": "5"}
    if subprocess.run(["docker", "compose", "version"], capture_output=True).returncode:
        pytest.skip("needs Docker's compose plug-in")
    checks = [["compose", "-f", role, "config"] for role in ROOT.glob("compose/roles/*.yml")]
    for check in [*checks, ["stack", "config", "-c", ROOT / "compose/swarm.yml"]]:
        assert b"max-size" in subprocess.check_output(["docker", *check], env=environment)


def test_a_write_that_froze_at_its_last_step_fails_after_a_takeover(tmp_path, monkeypatch):
    old, new, file = Tenure(tmp_path), Tenure(tmp_path), tmp_path / "scene"
    contexts = {tenure: contextvars.copy_context() for tenure in (old, new)}
    for tenure, context in contexts.items():
        tenure.begin()
        context.run(tenure.govern)

    def freeze_and_be_deposed(_):
        monkeypatch.undo()
        new.fence_out_others()
        contexts[new].run(write_atomically, file, b"new")

    monkeypatch.setattr(os, "fsync", freeze_and_be_deposed)
    for _ in range(2):
        with pytest.raises(FileNotFoundError):
            contexts[old].run(write_atomically, file, b"old")
    assert file.read_bytes() == b"new"


async def test_messages_wait_in_order_while_the_lease_is_in_doubt():
    sent, may_speak, all_sent = [], [False], asyncio.Event()
    muzzle = Muzzle(lambda: may_speak[0], lambda: False)
    muzzle.pass_on(lambda: sent.append(1), 1)
    may_speak[0] = True
    muzzle.pass_on(lambda: (sent.append(2), all_sent.set()), 1)
    assert sent == []
    await all_sent.wait()
    assert sent == [1, 2]


@pytest.mark.parametrize(
    "path", ["secret", "/settings.json", "worlds/../settings.json", "worlds/a/../../b.json", "worlds/a/b.py"]
)
def test_the_vault_names_no_file_but_the_worlds_own(path):
    assert not KEPT.fullmatch(path)
