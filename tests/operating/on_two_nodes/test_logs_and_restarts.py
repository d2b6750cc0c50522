"""The log, restarts, faults and metrics of a real lab, over REST and from the shell."""

import json
import os
import re
import signal
import subprocess

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.operating.on_two_nodes.conftest import TOKEN
from tests.support.lab import CYCLORAMA, clean_environment, frozen, wait_for
from tests.support.shell import run_command


def shell(lab, *arguments):
    environment = clean_environment(CYCLORAMA_URL=lab.url, CYCLORAMA_TOKEN=TOKEN)
    return run_command(lab.folder, environment, *arguments)


def line_with(lab, words, query=""):
    def found():
        reply = lab.http.get(f"/logs?limit=5000&{query}")
        return reply.is_success and next((e for e in reply.json()["lines"] if words in e["text"]), None)

    return wait_for(found, what=lambda: f"{words!r} in the log")


def test_every_service_on_every_node_is_in_the_log(lab):
    for name in lab.status()["services"].keys() - {"broker"}:
        line_with(lab, "has started", f"service={name}")
    assert line_with(lab, "has started", "service=render")["node"] == "wall-2"
    assert line_with(lab, "the bell is hung")["service"] == "script"


def test_no_secret_is_in_the_log(lab):
    lab.post("/entities/bell/signals/blab")
    assert line_with(lab, "blabbed")["text"] == "blabbed [secret] [secret]"


def test_a_flood_is_cut_down_and_its_traceback_is_kept(lab):
    before = lab.get("/logs")["last"]
    lab.post("/entities/bell/signals/flood")
    traceback = line_with(lab, "ZeroDivisionError", "service=script&level=error")
    assert traceback["text"].startswith("Traceback") and "1 / 0" in traceback["text"]
    line_with(lab, "lines were left out")
    assert len(lab.get(f"/logs?after={before}&limit=5000")["lines"]) < 2000
    line_with(lab, "has started", "service=participant")


def test_what_is_sent_from_the_shell_arrives_and_cannot_drive_the_terminal(lab):
    with subprocess.Popen(
        [CYCLORAMA, "logs", "script", "--follow", "-n", "1", "--url", lab.url],
        env=clean_environment(CYCLORAMA_TOKEN=TOKEN),
        stdout=subprocess.PIPE,
        text=True,
    ) as following:
        try:
            following.stdout.readline()
            assert shell(lab, "send", "signal", "bell", "say", "\x1b[2Jboo\u202e").returncode == 0
            line = next(each for each in following.stdout if "said" in each)
        finally:
            following.send_signal(signal.SIGINT)
    assert line.endswith(" \\x1b[2Jboo\\u202e\n") and following.returncode == 0
    assert shell(lab, "send", "entity", "bell", "position=[0,2,-1]", "color=gold").returncode == 0
    assert lab.get("/entities/bell")["position"] == [0, 2, -1]
    assert shell(lab, "send", "screen", "left", "calibrate", "brightness=0.5").returncode == 0
    wait_for(lambda: lab.status()["screens"]["left"]["brightness"] == 0.5)
    lab.post("/screens/left/calibrate", brightness=1)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["send", "signal", "bel", "say"], "did you mean 'bell'?"),
        (["send", "screen", "left", "pattern", "grid"], "write it as KEY=VALUE"),
        (["restart", "wrold"], "did you mean 'world'?"),
        (["restart", "broker"], "on its own machine"),
    ],
)
def test_mistakes_in_the_shell_get_one_plain_line(lab, arguments, words):
    result = shell(lab, *arguments)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1) and words in result.stderr


def test_a_frozen_wall_is_named_with_its_node_and_restarts_only_when_it_wakes(lab):
    wait_for(lambda: 0 < lab.status()["screens"]["left"]["frame_rate"] < 20)
    with frozen(lab.wall.pid):
        fault = r"screen left: no frame for [2-9]\d* s on node wall-2"
        wait_for(lambda: re.search(fault, str(lab.status()["faults"])), what=lab.status)
        assert lab.status()["screens"]["left"]["frame_rate"] == 0
        said = shell(lab, "status")
        assert said.returncode == 1 and "NOT READY" in said.stdout and "no frame for" in said.stdout
        assert metrics(lab)["cyclorama_screen_up", "left"] == 0
        refused = lab.http.post("/services/render-left/restart")
        assert refused.status_code == 503 and "on node wall-2" in refused.text
        line_with(lab, "fault: screen left: no frame for", "level=warning")
    line_with(lab, "restarts, as the operator has asked", "service=render-left")
    line_with(lab, "over: screen left: no frame for")


def test_a_service_that_was_started_by_hand_comes_back(lab):
    before = lab.status()["services"]["render-left"]["started"]
    assert shell(lab, "restart", "left").stdout == "render-left is back\n"
    assert lab.status()["services"]["render-left"]["started"] > before and lab.wall.poll() is None


def test_each_service_restarts_and_the_log_outlasts_them(lab):
    before, first = lab.status()["services"], line_with(lab, "has started", "service=gateway")
    names = ["audio", "effects", "physics", "recorder", "participant", "world", "gateway"]
    for name in names:
        assert lab.http.post(f"/services/{name}/restart").status_code == 202

    def all_are_new():
        try:
            services = lab.http.get("/status").json().get("services", {})
        except httpx.TransportError:
            return False
        return all(services.get(name, {}).get("pid") not in (None, before[name]["pid"]) for name in names)

    wait_for(all_are_new, 120)
    lab.wait_until_healthy()
    assert line_with(lab, "has started", "service=gateway") == first
    assert all(line_with(lab, "as the operator has asked", f"service={name}") for name in names)
    assert "exited with" not in lab.log


def test_the_script_restarts(lab):
    before = lab.status()["services"]["world"]["script"]["pid"]
    assert shell(lab, "restart", "script").stdout == "script is back\n"
    assert lab.status()["services"]["world"]["script"]["pid"] != before


def test_a_lost_recorder_is_a_fault_and_the_log_says_how_it_ended(lab):
    recorder = lab.child("serve recorder")
    with frozen(recorder.pid):
        wait_for(lambda: "service recorder is lost: no word for" in str(lab.status()["faults"]))
        lab.wait_until_healthy()
        recorder.kill()
    assert line_with(lab, "the one before it was ended by signal 9")["service"] == "recorder"
    wait_for(lambda: not lab.status()["faults"])


def test_the_log_outlasts_the_broker_and_has_what_was_said_meanwhile(lab):
    first, broker = line_with(lab, "has started"), lab.child("nats-server")
    script = lab.status()["services"]["world"]["script"]["pid"]
    lab.process.send_signal(signal.SIGSTOP)  # so that the broker stays away
    try:
        broker.kill()
        wait_for(lambda: "service broker is lost" in lab.status()["faults"])
        assert line_with(lab, "has started") == first
        os.kill(script, signal.SIGKILL)
        wait_for(lambda: "world.py was ended by signal 9" in lab.log)
    finally:
        lab.process.send_signal(signal.SIGCONT)
    assert line_with(lab, "world.py was ended by signal 9", "service=script")["number"] > first["number"]


def metrics(lab):
    families = text_string_to_metric_families(lab.http.get(f"{lab.url}/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_metrics_are_the_status_in_base_units(lab):
    wait_for(lambda: ("cyclorama_latency_p50_seconds", "latch_to_swap") in metrics(lab))
    found = wait_for(lambda: (now := metrics(lab))["cyclorama_ready",] == 1 and now)
    status = json.loads(shell(lab, "status", "--json").stdout)
    assert found["cyclorama_service_up", "render-left"] == 1
    assert found["cyclorama_entities",] == status["services"]["world"]["entities"]
    assert 0 < found["cyclorama_frames_total",] <= status["services"]["participant"]["frame"]
    assert found["cyclorama_service_resident_memory_bytes", "world"] > 10e6
    assert httpx.get(f"{lab.url}/metrics", trust_env=False).status_code == 401


def test_a_world_service_that_cannot_start_says_why_in_the_log(lab):
    site = lab.folder / "site.toml"
    good = site.read_text()
    site.write_text(good.replace("frame_rate", "frame_rat"))
    lab.post("/services/world/restart")
    try:
        assert line_with(lab, "did you mean 'frame_rate'?", "level=error")["service"] == "world"
    finally:
        site.write_text(good)
    lab.wait_until_healthy()
