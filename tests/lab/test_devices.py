"""Devices that come and go over REST, in a real lab."""

import socket
import subprocess

import pytest

from tests.support.lab import CYCLORAMA, clean_environment, free_port, running_lab, wait_for
from tests.support.shell import run_command
from tests.support.tracker import body, datagram

SITE = """
name = "test"
frame_rate = 15
spare_connections = ["box"]
[devices.desk]
driver = "scripted"
[participants.main]
head = "desk.head"
"""
anywhere = pytest.mark.parametrize("runs_in", ["participant", "tracker"])


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("devices"), SITE) as running:
        running.serve("tracker", CYCLORAMA_NODE="far")
        wait_for(lambda: running.status()["services"].get("tracker", {}).get("state") == "standby")
        yield running


@pytest.fixture(autouse=True)
def tidy(lab):
    yield
    lab.http.delete("/entities/cup"), lab.http.delete("/devices/new")
    wait_for(lambda: lab.status()["services"].get("tracker", {}).get("state") == "standby")


def dtrack(port, runs_in):
    place = {"runs_in": "tracker", "node": "far"} if runs_in == "tracker" else {}
    return {"driver": "dtrack", "port": port, "interface": "127.0.0.1", **place}


def reads(lab, path="/sensors/new.body0", **expected):
    def matches():
        reply = lab.http.get(path).json()
        return all(reply.get(key) == pytest.approx(value) for key, value in expected.items())

    wait_for(matches, what=lambda: lab.http.get(path).text)


def state(lab, **expected):
    wait_for(lambda: expected.items() <= lab.status()["devices"]["new"].items(), what=lab.status)


def is_free(port):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


@anywhere
def test_a_device_is_added_followed_disabled_calibrated_and_removed(lab, controller, runs_in):
    controller.stream(datagram(body(0, (1, 1, 1))))
    assert lab.put("/devices/new", **(table := dtrack(controller.port, runs_in))) == table
    assert "calibrate" in lab.get("/description")["devices"]["new"]["commands"]
    reads(lab, position=[1, 1, 1], tracked=True)
    state(lab, state="receiving", service="tracker-far" if runs_in == "tracker" else "participant")
    lab.put("/entities/cup")
    lab.put("/bindings/cup/pose", source="new.body0")

    lab.post("/devices/new/disable")
    reads(lab, tracked=False)
    state(lab, disabled=["body0"])
    assert "disabled: new.body0" in devices(lab).splitlines()
    lab.post("/devices/new/enable")
    reads(lab, tracked=True)
    lab.post("/devices/new/calibrate", sensor="body0", position=[1, 1.5, 1])
    reads(lab, "/entities/cup", position=[1, 1.5, 1])
    assert lab.get("/devices")["new"]["transform"]["position"] == pytest.approx([0, 0.5, 0])

    assert lab.http.delete("/devices/new").status_code == 409
    lab.call("DELETE", "/entities/cup")
    lab.call("DELETE", "/devices/new")
    assert list(lab.get("/devices")) == ["desk"]
    wait_for(lambda: list(lab.status()["devices"]) == ["desk"])
    assert lab.http.post("/devices/new/enable").status_code == 404
    wait_for(lambda: is_free(controller.port) and "new.body0" not in lab.get("/sensors"))
    wait_for(lambda: not lab.status()["faults"], what=lab.status)


def test_a_device_moves_between_services_with_its_binding(lab, controller):
    for height, runs_in in enumerate(["participant", "tracker", "participant"]):
        controller.port = free_port(socket.SOCK_DGRAM)
        controller.stream(datagram(body(0, (1, height, 1))))
        lab.put("/devices/new", **dtrack(controller.port, runs_in))
        reads(lab, position=[1, height, 1], tracked=True)
        if not height:
            lab.put("/entities/cup")
            lab.put("/bindings/cup/pose", source="new.body0")
        reads(lab, "/entities/cup", position=[1, height, 1])
        state(lab, port=controller.port)
        assert lab.post("/devices/new/enable") == {"result": None}


@anywhere
def test_a_port_in_use_is_shown_and_taken_once_it_is_free(lab, controller, runs_in):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as squatter:
        squatter.bind(("127.0.0.1", controller.port))
        lab.put("/devices/new", **dtrack(controller.port, runs_in))
        wait_for(lambda: any(f"port {controller.port} is in use" in f for f in lab.status()["faults"]))
        assert lab.http.post("/devices/new/enable").status_code == 409 and lab.is_healthy()
    controller.stream(datagram(body(0, (1, 1, 1))))
    reads(lab, tracked=True)


def test_a_serial_port_is_opened_only_if_the_site_file_names_it(lab):
    command = [CYCLORAMA, "emulate", "button-box", "--controls", "--set", "link=box"]
    with subprocess.Popen(command, cwd=lab.folder, stdout=subprocess.DEVNULL) as emulator:
        try:
            wait_for((link := lab.folder / "box").exists)
            refused = lab.http.put("/devices/new", json={"driver": "button-box", "port": str(link.resolve())})
            assert refused.status_code == 422 and "spare_connections" in refused.text
            lab.put("/devices/new", driver="button-box", port="box")
            state(lab, state="receiving")
        finally:
            emulator.terminate()


def test_refusals_say_why(lab, controller):
    for method, name, table, code, words in [
        ("PUT", "new", dtrack(controller.port, "tracker") | {"node": "x"}, 409, "no tracker service runs on"),
        ("PUT", "a.b", {"driver": "scripted"}, 422, "not allowed as a name"),
        ("PUT", "new", {"driver": "scripted", "up": "w"}, 422, "up: "),
        ("PUT", "new", [], 422, "dictionary"),
        ("DELETE", "desk", None, 409, "participants.main.head"),
        ("DELETE", "dsk", None, 404, "did you mean 'desk'"),
    ]:
        reply = lab.http.request(method, f"/devices/{name}", json=table)
        assert reply.status_code == code and words in reply.json()["detail"], reply.text
    assert list(lab.get("/devices")) == ["desk"]


def test_a_head_height_in_millimetres_from_a_device_in_metres_is_flagged(lab):
    lab.post("/devices/desk/set", head={"position": [0, 1700, 0]})
    (fault,) = wait_for(lambda: [each for each in lab.status()["faults"] if "desk" in each])
    assert "device desk: head" in fault and "outside the room" in fault and "millimetres" in fault
    assert fault.removeprefix("device desk: ") in " ".join(devices(lab).split())
    lab.post("/devices/desk/set", head={"position": [0, 1.7, 0]})
    wait_for(lambda: not lab.status()["faults"])


def devices(lab, columns=120):
    ended = run_command(lab.folder, clean_environment(COLUMNS=str(columns)), "devices", "--url", lab.url)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def test_the_devices_command_shows_each_devices_pace(lab, controller):
    controller.stream(datagram(body(0, (1, 1, 1)), body(1, (0, 1, 0))))
    lab.put("/devices/new", **dtrack(controller.port, "tracker"))
    wait_for(lambda: lab.status()["devices"]["new"].get("jitter_ms") is not None)
    controller.stream(datagram(body(0, (1, 1, 1))))
    reads(lab, "/sensors/new.body1", tracked=False)
    wait_for(lambda: lab.status()["devices"]["new"]["dropouts"])
    (row,) = [line.split() for line in devices(lab).splitlines() if line.split()[:1] == ["new"]]
    assert row[1:3] == ["dtrack", "receiving"] and row[-3:] == ["1", "of", "2"]
    rate, age, jitter, dropouts = map(float, row[3:7])
    assert rate > 0 and age >= 0 and jitter >= 0 and dropouts >= 1


def test_the_devices_command_cuts_nothing_short_in_a_pipe(lab):
    name = "the-tracker-that-hangs-over-the-left-hand-wall"
    lab.put(f"/devices/{name}", driver="motion-analysis", port=(port := free_port()))
    try:
        wait_for(lambda: any("connection refused" in fault for fault in lab.status()["faults"]))
        lines = devices(lab, columns=60).splitlines()
    finally:
        lab.call("DELETE", f"/devices/{name}")
    assert [name, "motion-analysis", "disconnected"] in [line.split()[:3] for line in lines]
    assert f"device {name}: cannot connect to TCP 127.0.0.1:{port}: connection refused" in lines
    assert f"not as in the site file, but as set over REST: {name}" in lines


def test_changes_outlast_the_services(lab, controller):
    controller.stream(datagram(body(0, (1, 1, 1))))
    lab.put("/devices/new", **dtrack(controller.port, "participant"))
    reads(lab, tracked=True)
    lab.post("/devices/new/calibrate", sensor="body0", position=[0, 1, 0])
    for process in [lab.child("serve world"), lab.child("serve participant")]:
        process.kill()
        wait_for(lambda process=process: not process.is_running())
    reads(lab, position=[0, 1, 0], tracked=True)
    lab.wait_until_healthy()
    assert lab.get("/devices/new")["transform"]["position"] == pytest.approx([-1, 0, -1])
