"""The recorder in a real lab."""

import resource

import numpy as np
import psutil
import pytest
from mcap.reader import make_reader

from cyclorama.testing import Simulation
from cyclorama_core.clock import NS
from cyclorama_core.recording import format as topics
from cyclorama_core.recording.playback import Playback
from cyclorama_core.recording.reading import Recording
from tests.support.lab import wait_for
from tests.support.tracker import body, datagram, flystick


@pytest.fixture
def lab(running, tracker):
    wait_for(lambda: running.is_up("/recorder"))
    yield running
    tracker.stream(None)
    running.http.post("/recorder/stop")
    running.http.delete("/recorder/alarm")


def opened(lab, name):
    return Recording(lab.data / "recordings" / f"{name}.mcap")


def stock_count(recording, topic):
    with recording.path.open("rb") as file:
        return sum(1 for _ in make_reader(file, validate_crcs=True).iter_messages(topics=[topic]))


def give(lab, tracker, wand=(0, 1, 0), buttons=0):
    tracker.stream(datagram(body(0, (0, 1.7, 0)), more=[flystick(wand, buttons=buttons)]))

    def arrived():
        sensor = lab.get("/sensors").get("art.flystick0", {})
        return sensor.get("tracked") and np.allclose(
            (*sensor["position"], sensor["buttons"]["trigger"]), (*wand, buttons), atol=1e-3
        )

    wait_for(arrived)
    lab.wait_frames(3)


def wait_for_another(lab, service, victim):
    """A request that reaches a service as it dies is left waiting until its time is up."""
    wait_for(lambda: lab.status()["services"].get(service, {}).get("pid") not in (None, victim.pid))


def test_everything_is_recorded_on_one_clock(lab, tracker):
    give(lab, tracker)
    lab.post("/recorder/start", name="everything")
    lab.post("/markers", text="=before <b>")
    rung = lab.get("/entities/bell")["value"] + 1
    give(lab, tracker, buttons=1)
    wait_for(lambda: lab.get("/entities/bell")["value"] == rung)
    lab.post("/markers", text="after")
    lab.post("/recorder/stop")

    recording = opened(lab, "everything")
    before, after = recording.read(topics.MARKERS)
    (button,) = recording.read(topics.BUTTONS)
    (signal,) = (each for each in recording.read(topics.SIGNALS) if each.message.name == "press")
    (commit,) = recording.read(topics.COMMITS)
    assert before.message.text == "=before <b>"
    assert recording.start <= before.time < button.time < signal.time < after.time <= recording.end
    assert button.time < commit.time < after.time + NS // 5
    assert any(button.time in batch.readings[:, 10] for batch in recording.samples("art"))
    (playback := Playback(recording)).seek(recording.end)
    scene = playback.tableau.scene
    assert scene.find("bell").values["value"] == rung
    assert recording.asset(scene.find("picture").values["image"]).startswith(b"\x89PNG")
    assert stock_count(recording, "frames") == recording.counts["frames"]
    assert not {"cameras", "voices", "gaps"} & {topics.kind_of(topic) for topic in recording.counts}


def test_every_reading_is_kept_though_many_come_in_one_frame(lab, tracker):
    give(lab, tracker)
    tracker.stream(None)
    lab.post("/recorder/start", name="readings")
    for burst in range(10):
        for number in range(burst * 40, burst * 40 + 40):
            tracker.send(datagram(body(7, (number / 1000, 1, 0))))
        lab.wait_frames(1)
    assert lab.post("/recorder/stop")["lost_samples"] == 0
    batches = opened(lab, "readings").samples("art")
    own = [
        b.readings[(b.readings[:, 11] == b.sensors.index("body7")) & (b.readings[:, 9] > 0)] for b in batches
    ]
    assert np.concatenate(own)[:, 0] == pytest.approx(np.arange(400) / 1000)


def test_a_recording_is_a_regression_test(lab, tracker):
    lab.patch("/entities/bell", value=0)
    give(lab, tracker)
    lab.post("/recorder/start", name="three presses")
    for place in [(0, 1, 0), (2, 1, 0), (0.1, 1, 0)]:
        for buttons in (0, 1, 0):
            give(lab, tracker, place, buttons)
    lab.post("/recorder/stop")
    wait_for(lambda: lab.get("/entities/bell")["value"] == 2)

    hashes = set()
    for _ in range(2):
        with Simulation(lab.folder / "world.py", recording=opened(lab, "three presses").path) as again:
            hashes.add(at_first := again.scene_hash())
            again.play()
            assert again["bell"].value == 2 and again.scene_hash() != at_first
            hashes.add(again.scene_hash())
    assert len(hashes) == 2


def test_recordings_are_listed_renamed_fetched_and_deleted(lab):
    for _ in range(2):
        lab.post("/recorder/start", name="Trial é")
        assert lab.http.post("/recorder/start").status_code == 409
        name = lab.post("/recorder/stop")["name"]
    assert name == "Trial é-2" == lab.get("/recordings")[0]["name"]
    assert lab.http.patch(f"/recordings/{name}", json={"name": "trial É"}).status_code == 409
    lab.patch(f"/recordings/{name}", name="kept")
    assert lab.http.get("/recordings/kept/file").content == opened(lab, "kept").path.read_bytes()
    lab.call("DELETE", "/recordings/kept")
    assert lab.http.get("/recordings/kept").status_code == 404
    assert lab.http.post("/markers", json={"text": "late"}).status_code == 409


@pytest.mark.parametrize("name", ["../secret", "a/b", ".hidden", "", "x" * 200, "nul\0"])
def test_a_name_cannot_leave_the_folder(lab, name):
    reply = lab.http.post("/recorder/start", json={"name": name})
    assert (reply.status_code, "cannot name a file" in reply.text) == (422, True)


def test_a_crash_keeps_the_file_and_the_recording_goes_on(lab):
    lab.post("/recorder/start", name="crash")
    path = lab.data / "recordings" / "crash.mcap"
    lab.post("/markers", text="kept")
    wait_for(lambda: path.stat().st_size > 100 and Recording(path).counts.get("markers"))
    (victim := lab.child("serve recorder")).kill()
    assert stock_count(Recording(path), "markers") == 1
    wait_for_another(lab, "recorder", victim)
    state = wait_for(lambda: lab.is_up("/recorder") and (s := lab.get("/recorder"))["recording"] and s)
    assert state["recording"]["name"] == "crash-2" and "was cut off" in state["alarm"]
    assert Recording(path).is_sealed


def test_a_full_disk_stops_the_recording_with_an_alarm_and_the_show_goes_on(lab):
    recorder = psutil.Process(lab.child("serve recorder").pid)
    lab.post("/recorder/start", name="full")
    path, before = lab.data / "recordings" / "full.mcap", recorder.rlimit(resource.RLIMIT_FSIZE)
    wait_for(lambda: path.stat().st_size > 100 and Recording(path).keyframes)
    recorder.rlimit(resource.RLIMIT_FSIZE, (path.stat().st_size + 1000, before[1]))
    try:
        alarm = wait_for(lambda: lab.get("/recorder")["alarm"])
    finally:
        recorder.rlimit(resource.RLIMIT_FSIZE, before)
    assert "full has stopped" in alarm and "The file is kept" in alarm
    wait_for(lambda: any(alarm in fault for fault in lab.status()["faults"]))
    assert stock_count(Recording(path), "frames") == lab.get("/recordings/full")["frames"] > 0
    lab.wait_frames(3)
    lab.wait_until_healthy()


def test_a_frozen_recorder_holds_up_no_frame(lab):
    recorder = lab.child("serve recorder")
    lab.post("/recorder/start", name="frozen")
    recorder.suspend()
    try:
        lab.wait_frames(30)
    finally:
        recorder.resume()
    told = lab.post("/recorder/stop")
    numbers = [entry.message.number for entry in opened(lab, "frozen").read(topics.FRAMES)]
    assert numbers[-1] - numbers[0] + 1 == len(numbers) + told["lost_frames"] > 30


def test_a_recording_outlasts_a_restart_of_the_participant_and_of_the_world(lab):
    lab.post("/recorder/start", name="restarts")
    for number, service in enumerate(("participant", "world")):
        (victim := lab.child(f"serve {service}")).kill()
        wait_for_another(lab, service, victim)
        wait_for(lambda: lab.http.patch("/entities/bell", json={"value": 10 + number}).is_success)  # noqa: B023
        wait_for(lambda: lab.is_up("/packet?source=main.head"))
        frames = lab.get("/recorder")["recording"]["frames"]
        wait_for(lambda: lab.get("/recorder")["recording"]["frames"] > frames + 10)  # noqa: B023
    lab.post("/recorder/stop")
    (playback := Playback(opened(lab, "restarts"))).seek(0)
    while playback.step():
        pass
    assert playback.tableau.scene.find("bell").values["value"] == 11
    assert "frames" in [gap["topic"] for gap in lab.get("/recordings/restarts")["gaps"]]
