"""A machine joins a lab with one command, on a host of its own."""

import subprocess
from contextlib import contextmanager

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.browser import checked_page, chromium, visit
from tests.support.hosts import network
from tests.support.lab import CYCLORAMA, NULL_DRIVER, clean_environment, free_port, running_lab, wait_for
from tests.support.nursery import start
from tests.support.shell import Shell

pytestmark = pytest.mark.long
SITE = """
name = "test"
frame_rate = 8

[screens.front]
lower_left = [-1, 0, -1]
lower_right = [1, 0, -1]
upper_left = [-1, 2, -1]
resolution = [64, 64]

[screens.left]
lower_left = [-1, 0, 1]
lower_right = [-1, 0, -1]
upper_left = [-1, 2, 1]
resolution = [64, 64]
node = "wall-2"
"""


@contextmanager
def joined(folder, *arguments, host=None):
    command = [CYCLORAMA, "join", *arguments, "--headless", "--data", str(folder / "machine")]
    process = start(command, folder, clean_environment(**NULL_DRIVER), folder / "machine.log", host)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def invite(lab, name, **more):
    wait_for(lambda: lab.is_up("/links"), 120, lambda: lab.log)
    return lab.post("/invitations", kind="machine", name=name, **more)["invitation"]


def services(lab):
    """There are none while the gateway starts over."""
    return lab.http.get("/status").json().get("services", {})


def running(lab):
    duties = lab.get("/machines").get("wall-2", {}).get("services", {})
    return {name: duty["pid"] for name, duty in duties.items() if duty["pid"]}


def test_a_machine_joins_obeys_comes_back_and_is_revoked(tmp_path):
    def said():
        return (tmp_path / "machine.log").read_text()

    def until(condition):
        return wait_for(condition, 120, lambda: f"{lab.get('/machines')}\n{said()}\n{lab.log}")

    def cyclorama(*words):
        with near.inside():
            return Shell(tmp_path, lab.url)(*words)

    with network() as net:
        near, far = net.host("near"), net.host("far", clock_ahead_s=5000)
        listen = ["--broker-listen", "0.0.0.0:4222"]
        with near.lab(tmp_path, SITE, environment=NULL_DRIVER, arguments=listen, wait=False) as lab:
            invitation = invite(lab, "wall-2", address=near.address)
            with joined(tmp_path, invitation, host=far) as process:
                lab.wait_until_healthy()
                assert lab.status()["screens"]["left"]["node"] == "wall-2"
                wall = until(lambda: running(lab))["render-left"]
                assert invitation not in " ".join(psutil.Process(process.pid).cmdline())
                assert (tmp_path / "machine" / "machine.json").stat().st_mode & 0o077 == 0

                psutil.Process(wall).kill()
                until(lambda: running(lab).get("render-left") not in (None, wall))
                for service in ("world", "gateway", "--help", "render-front"):
                    refused = lab.http.put(f"/machines/wall-2/services/{service}", json={"wish": "on"})
                    assert refused.status_code == 404 and "cannot run" in refused.text
                assert "tracker" in cyclorama("machines", "wall-2", "--start", "tracker")

                (tmp_path / "site.toml").write_text(SITE.replace("screens.left", "screens.side"))
                lab.post("/services/world/restart")
                before = until(lambda: (now := running(lab)).keys() == {"render-side", "tracker"} and now)
                with net.cut(far):
                    until(lambda: lab.get("/machines/wall-2")["state"] == "lost" and "is lost" in said())
                assert until(lambda: running(lab)) == before
                cyclorama("machines", "wall-2", "--stop", "render-side")

            with joined(tmp_path, host=far) as process:  # as after a power cut
                until(lambda: running(lab).get("tracker") not in (None, before["tracker"]))
                wait_for(lambda: "render-side" in lab.get("/machines/wall-2")["services"])
                assert running(lab).keys() == {"tracker"}
                children = psutil.Process(process.pid).children()
                lab.call("DELETE", "/invitations/wall-2")
                assert process.wait(60) == 5 and "has been revoked" in said()
                assert not any(child.is_running() for child in children)
            assert invitation[-40:] not in said() + lab.log and "Traceback" not in said()


def test_a_standby_joins_and_the_console_steers_it(tmp_path):
    site, listen = SITE.partition("[screens.front]")[0], ["--broker-listen", f"127.0.0.1:{free_port()}"]
    with running_lab(tmp_path, site, arguments=listen) as lab:
        (file := tmp_path / "invitation.txt").write_text(invite(lab, "wall-2") + "\r\n", "utf-16")
        standby = ["--standby", "empty", "--site", str(tmp_path / "site.toml")]
        with joined(tmp_path, str(file), *standby) as process, chromium() as browser:
            with checked_page(browser) as page:
                visit(page, lab, "machines")
                page.get_by_role("button", name="Start tracker on wall-2").click()
                expect(page.locator("[data-key=tracker]")).to_contain_text("Started by the operator")
                page.get_by_role("button", name="Stop tracker on wall-2").click()
                page.get_by_role("dialog").get_by_role("button", name="Stop").click()
                expect(page.locator("[data-key=tracker]")).to_contain_text("stopped")

            wait_for(lambda: any(each.get("copy") == "whole" for each in services(lab).values()), 120)
            assert not [fault for fault in lab.status()["faults"] if "standby" in fault]
            lab.put("/entities/note")
            lab.post("/services/world/restart")
            wait_for(lambda: services(lab).get("world", {}).get("node") == "wall-2", 120)
            wait_for(lambda: lab.is_up("/entities/note"))

            leave = [CYCLORAMA, "leave", "--data", tmp_path / "machine"]
            subprocess.run(leave, env=clean_environment(XDG_CONFIG_HOME=str(tmp_path)), check=True)
            assert process.wait(60) == 0
            wait_for(lambda: lab.get("/machines/wall-2")["state"] == "stopped")
