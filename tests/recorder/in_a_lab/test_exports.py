"""A trial from the shell, and exports over REST, in a real lab with a tracker."""

import io
import json
import signal
import zipfile

import msgspec
import numpy as np
import pytest
from mcap.reader import make_reader

from cyclorama_core.bodies.files.bvh import read_bvh
from tests.support.exports import csv_rows, workers
from tests.support.lab import wait_for
from tests.support.shell import Shell
from tests.support.tracker import body, datagram, flystick

NAME = "Zoë, trial (1)"


@pytest.fixture(scope="module")
def lab(running, tracker):
    """It holds one recording, made from the shell."""
    lab, shell = running, Shell(running.folder, running.url)
    tracker.stream(datagram(body(0, (0.5, 1.7, -1)), more=[flystick()]))
    lab.put("/entities/lamp", shape="sphere", color="red", position=[9, 0, 0])
    lab.put("/entities/main.body", parent="main.room", shape="person", body={"person": "main"})
    wait_for(lambda: lab.get("/sensors").get("art.flystick0", {}).get("tracked"))
    wait_for(lambda: lab.http.get("/bodies/main.body").is_success)
    assert shell("record", "start", NAME) == f"Recording {NAME}\n"
    lab.patch("/entities/lamp", color="blue")
    tracker.stream(datagram(body(0, (0.5, 1.7, -1)), more=[flystick(buttons=1)]))
    wait_for(lambda: lab.get("/sensors/art.flystick0")["buttons"]["trigger"])
    wait_for(lambda: lab.get("/recorder")["recording"]["frames"] > 15)
    assert "Marked" in shell("mark", "=burnt", "--kind", "error", "--task", "toast", "--set", "n=2")
    assert f"Recording {NAME}: " in shell("record", "status")
    assert ", 1 marker" in shell("record", "stop")
    lab.call("DELETE", "/entities/main.body")
    yield lab
    tracker.stream(None)


@pytest.fixture
def shell(lab, tmp_path):
    return Shell(tmp_path, lab.url)


def finished(lab, kind, **options):
    begun = lab.http.post("/exports", json={"kind": kind, "recordings": [NAME], "options": options})
    assert (begun.status_code, begun.json()["file"]) == (202, None)
    path = f"/exports/{begun.json()['id']}"
    wait_for(lambda: lab.get(path)["state"] in ("done", "failed"), 180)
    response = lab.http.get(f"{path}/file")
    assert response.status_code == 200, response.text
    assert len(response.content) == lab.get(path)["bytes"] and lab.get("/exports")[0] == lab.get(path)
    lab.call("DELETE", path)
    assert lab.http.get(path).status_code == lab.http.get(f"{path}/file").status_code == 404
    return response


def test_tables_agree_with_what_the_stock_reader_finds(lab, shell, tmp_path):
    response = finished(lab, "csv")
    assert response.headers["content-type"] == "application/zip"
    assert response.headers["content-disposition"].endswith("Zo%C3%AB%2C%20trial%20%281%29.csv.zip")
    archive = io.BytesIO(response.content)
    shell("recordings", "get", NAME)
    assert "there already" in shell("recordings", "get", NAME, status=1)
    with (tmp_path / f"{NAME}.mcap").open("rb") as file:
        messages = [each.data for _, _, each in make_reader(file).iter_messages(["sensors/art"])]
    raw = np.frombuffer(b"".join(msgspec.msgpack.decode(each)["readings"] for each in messages)).reshape(
        -1, 23
    )
    rows = csv_rows(archive, "sensors")
    assert [
        (int(row["received_ns"]), float(row["y"] or y)) for row, y in zip(rows, raw[:, 1], strict=True)
    ] == [tuple(each) for each in raw[:, [10, 1]]]
    head = [row for row in csv_rows(archive, "poses") if row["entity"] == "main.head"]
    assert len(head) == len(csv_rows(archive, "frames")) == lab.get("/recordings")[-1]["frames"]
    assert [float(head[-1][axis]) for axis in "xyz"] == pytest.approx([0.5, 1.7, -1], abs=1e-3)
    (press,), (marker,) = csv_rows(archive, "buttons"), csv_rows(archive, "markers")
    assert (press["name"], marker["text"], marker["details"]) == ("trigger", "'=burnt", '{"n":2}')
    first_down = next(row for row in rows if row["pressed"] == "trigger")
    assert first_down["received_ns"] == press["site_ns"]
    changed = [
        row for row in csv_rows(archive, "changes") if row["change"] == "set" and row["entity"] == "lamp"
    ]
    assert [row["attribute"] for row in changed] == ["color"]
    assert "gaps: none" in shell("check", f"{NAME}.mcap")


def test_the_participants_body_has_its_head_by_the_tracker(lab):
    take = read_bvh(finished(lab, "bvh").content)
    assert take.seconds_per_frame == 0.05
    assert np.linalg.norm(take.poses[take.names.index("LeftEye"), :3, -1] / 100 - (0.5, 1.7, -1)) < 0.1


@pytest.mark.parametrize(
    ("order", "status"),
    [
        ({"kind": "xlsx"}, 422),
        ({"options": {"start": -1}}, 422),
        ({"options": {"start": 1e5}}, 422),
        ({"recordings": "one"}, 422),
        ({"recordings": ["missing"]}, 404),
    ],
)
def test_a_bad_order_is_refused_at_once(lab, order, status):
    assert lab.http.post("/exports", json={"kind": "csv", "recordings": [NAME]} | order).status_code == status


def test_a_recording_that_a_job_needs_stays(lab):
    recorder = lab.child("serve recorder")
    job = lab.post("/exports", kind="csv", recordings=[NAME])
    (worker,) = wait_for(lambda: workers(recorder))
    worker.suspend()
    try:
        assert lab.http.delete(f"/recordings/{NAME}").status_code == 409
        assert lab.http.patch(f"/recordings/{NAME}", json={"name": "other"}).status_code == 409
        assert lab.http.get(f"/exports/{job['id']}/file").status_code == 409
    finally:
        lab.call("DELETE", f"/exports/{job['id']}")
    assert not worker.is_running()


def test_the_shell_exports_by_name_and_tidies_up(lab, shell, tmp_path):
    shell("export", "parquet", NAME, "--table", "frames")
    assert sorted(path.name for path in tmp_path.rglob("*.*")) == ["description.json", "frames.parquet"]
    assert json.loads(next(tmp_path.rglob("*.json")).read_text())["recording"] == NAME
    shell("export", "csv", NAME, "--table", "gaps", "-o", "gaps.zip")
    assert zipfile.ZipFile(tmp_path / "gaps.zip").namelist() == ["gaps.csv", "description.json"]
    assert "has no body 'x'" in shell("export", "bvh", NAME, "--body", "x", status=1)
    assert lab.get("/exports") == [] and len(list(tmp_path.iterdir())) == 2


def test_recording_for_a_time_and_until_ctrl_c(lab, shell):
    assert "Recorded timed: " in shell("record", "--name", "timed", "--seconds", 0.5)
    assert lab.get("/recordings/timed")["seconds"] >= 0.5
    with shell.begin("record", "--name", "open") as process:
        assert process.stdout.readline() == "Recording open\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0 and process.stdout.read().startswith("Recorded open: ")
    assert lab.get("/recorder")["recording"] is None
    shell("recordings", "rename", "open", "closed")
    assert [line.split()[0] for line in shell("recordings").splitlines()] == [
        "Name",
        "closed",
        "timed",
        "Zoë,",
    ]
    shell("recordings", "delete", "timed", typed="n\n", status=1)
    shell("recordings", "delete", "timed", "closed", typed="y\n")
    assert [each["name"] for each in json.loads(shell("recordings", "list", "--json"))] == [NAME]
    assert "nothing is being recorded" in shell("mark", "late", status=1)


def test_the_shell_stops_no_recording_but_its_own(lab, shell):
    with shell.begin("record", "--name", "mine") as process:
        process.stdout.readline()
        process.send_signal(signal.SIGSTOP)
        lab.post("/recorder/stop")
        lab.post("/recorder/start", name="theirs")
        process.send_signal(signal.SIGCONT)
        assert process.wait(60) == 1 and "stopped from elsewhere" in process.stderr.read()
    assert lab.post("/recorder/stop")["name"] == "theirs"


def test_replay(lab, shell):
    assert "in the room" in shell("replay", NAME, "--room", "--speed", 8)
    assert lab.get("/replay") is None
    assert "paused, in the console only" in shell("replay", NAME, "--pause", "--at", 1e6)
    frame = lab.get("/replay")["frame"]
    assert shell("replay", "--step", -2, "--hash").strip() == lab.get("/replay/hash")["hash"]
    assert lab.get("/replay")["frame"] == frame - 2
    shell("replay", "--close")
    with shell.begin("replay", NAME, "--speed", 0.01, "--follow", "main.wand") as process:
        process.stdout.readline()
        assert lab.get("/replay")["viewpoint"]["follow"] == "main.wand"
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    assert shell("replay") == "No replay is open\n"


def test_without_opengl_the_camera_and_a_video_say_so(lab):
    for _ in range(2):
        response = lab.http.get("/camera/image.png", timeout=90)
        assert response.status_code == 503
        assert response.json()["detail"].startswith("the recorder cannot draw: no OpenGL")
    job = lab.post("/exports", kind="mp4", recordings=[NAME])
    assert "no OpenGL" in wait_for(lambda: lab.get(f"/exports/{job['id']}")["fault"])
    lab.wait_until_healthy()
