"""A lab's streams, read by a real inlet in another process.

liblsl reads its configuration once, so it never runs in this process. The others get one that keeps it on
loopback, and on ports that are free.
"""

import json
import math
import sys
import time
from xml.etree import ElementTree

import pytest

from cyclorama_core.outputs.driver import Event
from cyclorama_participant.herald import of_marker, of_signal
from cyclorama_proto.errors import SetupError
from cyclorama_proto.recording import Marker
from cyclorama_proto.scene import Signal
from cyclorama_tracker.lsl.describing import as_json, as_tags
from tests.support.lab import wait_for
from tests.support.lsl import reading
from tests.support.outputs import output
from tests.support.tracker import about, body, datagram, flystick

STREAMS = ("lab.cup", "lab.wand.controls", "lab-markers")


@pytest.fixture(scope="module")
def streaming(running, tracker):
    tracker.stream(datagram(more=[flystick()]))
    with reading(STREAMS, running.lsl) as inlets:
        wait_for(lambda: len(inlets.opened) == len(STREAMS), what=lambda: f"{inlets.opened} {running.log}")
        yield running, tracker, inlets


def test_a_pose_stream_describes_itself_as_xdf_asks(streaming):
    lab, _, inlets = streaming
    info = ElementTree.fromstring(inlets.opened["lab.cup"]["xml"])
    assert (info.findtext("type"), float(info.findtext("nominal_srate"))) == ("MoCap", 0)
    channels = [{part.tag: part.text for part in each} for each in info.findall("desc/channels/channel")]
    assert channels[0] == {"label": "cup_x", "object": "cup", "type": "PositionX", "unit": "centimeters"}
    assert [each["type"][-1] for each in channels[:7]] + [channels[7]["type"]] == [*"XYZABCD", "Confidence"]
    assert info.findtext("desc/setup/objects/object/label") == "cup"
    assert info.findtext("desc/acquisition/settings/source") == "art.body3"
    assert ElementTree.fromstring(inlets.opened["lab-markers"]["xml"]).findtext("type") == "Markers"
    wait_for(lambda: lab.status()["outputs"]["eeg"]["streams"]["lab.cup"]["is_read"])
    assert not lab.status()["outputs"]["eeg"]["streams"]["lab.wand"]["is_read"]


def test_a_pose_comes_with_the_time_of_its_measurement_and_its_loss_is_told(streaming):
    lab, tracker, inlets = streaming
    tracker.stream(None)
    tracker.send(datagram(body(3, (0.5, 1.5, -1), about("y", 60))))
    sample, stamp = inlets.wait("lab.cup", lambda sample: sample[7] == 1)
    assert sample == pytest.approx([50, 150, -100, math.cos(math.pi / 6), 0, 0.5, 0, 1], abs=1e-3)
    assert stamp == pytest.approx(lab.get("/sensors/art.body3")["timestamp"] / 1e9, abs=1e-3)
    lost, later = inlets.wait("lab.cup", lambda sample: sample[7] == 0)
    assert all(map(math.isnan, lost[:7])) and later > stamp
    assert len(inlets.samples["lab.cup"]) == 2


def test_controls_and_presses(streaming):
    _, tracker, inlets = streaming
    before = time.monotonic()
    tracker.stream(datagram(more=[flystick(buttons=1, stick=(0.5, -1))]))
    sample, _ = inlets.wait("lab.wand.controls", lambda sample: sample[0] == 1)
    assert sample[-2:] == [0.5, -1]
    _, stamp = inlets.wait("lab-markers", lambda sample: sample == ["button/art.flystick0/trigger/down"])
    assert before < stamp < time.monotonic()


def test_signals_and_markers_of_the_script_and_the_operator(streaming):
    lab, _, inlets = streaming
    lab.post("/entities/bell/signals/ring")
    inlets.wait("lab-markers", lambda sample: sample == ["signal/bell/ring"])
    inlets.wait("lab-markers", lambda sample: sample == ["note/rung"])
    lab.post("/recorder/start")
    before = time.monotonic()
    lab.post("/markers", text="größer 🍳", kind="error", task="eggs")
    after = time.monotonic()
    _, stamp = inlets.wait("lab-markers", lambda sample: sample == ["error/eggs/größer 🍳"])
    assert before < stamp < after
    assert lab.post("/recorder/stop")["markers"] == 1


def test_inlets_find_their_way_back_after_a_restart(streaming):
    lab, tracker, inlets = streaming
    before = lab.status()["services"]["participant"]["pid"]
    lab.post("/services/participant/restart")
    wait_for(lambda: lab.status()["services"]["participant"].get("pid") not in (None, before))
    lab.wait_until_healthy()
    tracker.stream(datagram(body(3, (1, 1, 1))))
    inlets.wait("lab.cup", lambda sample: sample[:3] == pytest.approx([100] * 3))


def test_events_as_tags_and_as_json():
    begun, cue = (
        of_marker(Marker("eggs", "begin", "eggs", {"n": 2}, 7), 9),
        of_signal(Signal("", "dawn", 3), 9),
    )
    assert [(each.timestamp, as_tags(each)) for each in (begun, cue)] == [(7, "begin/eggs"), (9, "cue/dawn")]
    assert json.loads(as_json(cue)) == {"kind": "cue", "name": "dawn", "value": 3, "participant": None}
    assert json.loads(as_json(begun))["details"] == {"n": 2}
    assert as_tags(Event(0, "note", ("a\0b",), {})) == "note/a b"


def test_without_the_extra_there_is_a_hint(monkeypatch):
    monkeypatch.setitem(sys.modules, "mne_lsl", None)
    with pytest.raises(SetupError, match=r"pip install '\.\[lsl\]'"), output("lsl"):
        pass
