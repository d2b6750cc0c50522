"""One real lab, with a controller, a simulator, a MIDI port and a microphone, all on this machine."""

import json
import shutil
import socket
import sys
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from types import SimpleNamespace

import mido
import pytest
import soundfile
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import build_msg

from tests.support.jack import DEVICE, Jack
from tests.support.lab import free_port, running_lab, wait_for
from tests.support.show import HOME, Peer, gps, their_pdu, their_state, xyz
from tests.support.voices import RATE, espeak, in_a_room

pytestmark = pytest.mark.skipif(not shutil.which("jackd"), reason="needs Debian's jackd2")
needs_midi = pytest.mark.skipif(not find_spec("rtmidi"), reason="needs the extra `midi`")
SITE = """
name = "show"
frame_rate = 8
audio = {{ device = "{device}", inputs = 1, block = 512 }}
speech = {{}}
[osc_in]
port = {osc}
senders = "127.0.0.1"
echo = 10
map = {{ "/1/fader" = {{ to = "/control/Desk.Glow", to_range = [0, 5] }}, "/echo" = "/cue/round" }}
[osc_out.desk]
port = {desk}
send = [
  {{ cue = "storm", address = "/cue/12/start", arguments = ["now", "$value"] }},
  {{ cue = "round", address = "/round" }},
  {{ entity = "Desk.Ring", signal = "click", address = "/rung" }},
  {{ source = "orb.value", address = "/glow" }},
  {{ source = "absent.value", address = "/absent" }},
  {{ switch = "blackout", address = "/dark" }},
]
[midi_out.synth]
port = "synth"
jack = true
send = [{{ cue = "drone", note = 40, length = 600 }}, {{ cue = "drone", go = "12.5" }}]
[dis]
latitude = {home[0]}
longitude = {home[1]}
altitude = {home[2]}
port = {dis}
peers = "127.0.0.1:{simulator}"
publish = {{ main = "3.1", buoy = "1.3" }}
timeout = 600
looks = {{ "1.1" = "cone" }}
"""
WORLD = """
from cyclorama import World
world = World()
orb = world.add("orb")
world.add("buoy", position=(30, 0, -40))
world.fixture("lamp", "dimmer")
panel = world.add_panel("Desk")
panel.add_slider("Glow", 0, 5, of=orb.source("value"))
panel.add_button("Ring")
world.run()
"""
SYNTH = """
import json, sys, time, rtmidi
port = rtmidi.MidiIn(rtmidi.API_UNIX_JACK, "synth")
port.ignore_types(sysex=False)
port.open_virtual_port("in")
with open(sys.argv[1], "a", buffering=1) as file:
    while True:
        print(json.dumps(got[0]), file=file) if (got := port.get_message()) else time.sleep(0.05)
"""
MOUTH = """
import sys, sounddevice, soundfile
sounddevice.play(*soundfile.read(sys.argv[1]), device="PortAudio, JACK", loop=True, blocking=True)
"""


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder, ports = (
        tmp_path_factory.mktemp("show"),
        {key: free_port(socket.SOCK_DGRAM) for key in ("osc", "dis")},
    )
    with ExitStack() as stack:
        desk = stack.enter_context(Peer(lambda data: ((m := OscMessage(data)).address, *m.params)))
        simulator = stack.enter_context(Peer(their_state))
        (jack := stack.enter_context(Jack(folder, outputs=2, period=4096))).start()
        (folder / "midi").touch()
        jack.spawn(sys.executable, "-c", SYNTH, folder / "midi")
        site = SITE.format(device=DEVICE, home=HOME, desk=desk.port, simulator=simulator.port, **ports)
        lab = stack.enter_context(running_lab(folder, site, WORLD, jack.environment, wait=False))
        wait_for(lambda: lab.is_up("/entities/Desk.Ring"), 120, lambda: lab.log)
        rig = SimpleNamespace(lab=lab, desk=desk, simulator=simulator, jack=jack, folder=folder, **ports)
        status(rig, "osc_in", lambda found: found["listening"])
        yield rig


def status(rig, link, condition=bool, timeout=60):
    def found():
        details = rig.lab.status()["services"].get("effects", {}).get(link)
        return details and condition(details) and details

    return wait_for(found, timeout, lambda: f"{rig.lab.status()['services'].get('effects')}\n{rig.lab.log}")


def send(rig, address, *values, by=None):
    (by or rig.desk).sendto(build_msg(address, list(values)).dgram, ("127.0.0.1", rig.osc))


def played(rig):
    return [mido.parse(json.loads(line)) for line in (rig.folder / "midi").read_text().split("\n")[:-1]]


def test_a_controller_works_the_lab_and_is_told_of_it(rig):
    send(rig, "/cue/storm", 3)
    rig.desk.wait(("/cue/12/start", "now", 3).__eq__)
    for address, value in [("/control/Desk.Ring", 0.0), ("/control/Desk.Ring", 1.0), ("/1/fader", 0.5)]:
        send(rig, address, value)
    rig.desk.wait(("/glow", 2.5).__eq__)
    rig.desk.wait(("/rung",).__eq__)
    assert rig.desk.heard.count(("/rung",)) == 1
    send(rig, "/fixture/lamp/dimmer", 0.25)
    wait_for(lambda: rig.lab.get("/entities/fixture.lamp").get("levels", {}).get("dimmer", [0])[0] == 0.25)
    status(rig, "osc_out", lambda found: list(found["desk"]["unread"]) == ["absent.value"])


def test_echoes_strangers_and_nonsense_do_nothing(rig):
    rig.lab.post("/cues/round")
    rig.desk.wait(("/round",).__eq__)
    send(rig, "/echo")
    with Peer(bytes, "127.0.0.2") as stranger:
        send(rig, "/mute", 1, by=stranger)
    rig.desk.sendto(b"\xff" * 7, ("127.0.0.1", rig.osc))
    send(rig, "/control/Desk.Glow", 9)
    found = status(rig, "osc_in", lambda found: found["refused"])
    assert (found["echoes"], found["strangers"], found["garbled"]) == (1, 1, 1)
    assert found["last_refusal"] == "/control/Desk.Glow: value: it must be from 0 to 5, not 9"
    assert rig.desk.heard.count(("/round",)) == 1 and not rig.lab.get("/show")["mute"]


@needs_midi
def test_midi_reaches_a_real_port_and_a_blackout_ends_its_notes(rig):
    status(rig, "midi_out", lambda found: found["synth"]["port"])
    rig.lab.post("/cues/drone")
    wait_for(
        lambda: [each.type for each in played(rig)][-2:] == ["note_on", "sysex"], what=lambda: played(rig)
    )
    assert played(rig)[-1].hex() == "F0 7F 7F 02 01 01 31 32 2E 35 F7"
    send(rig, "/blackout", 1)
    rig.desk.wait(("/dark", 1).__eq__)
    wait_for(lambda: played(rig)[-1] == mido.Message("note_off", note=40))
    assert rig.lab.get("/show")["blackout"]
    rig.lab.patch("/show", blackout=False)


def test_open_dis_sees_the_lab_and_is_seen(rig):
    for name, expected in [("buoy", (40, 30, 0)), ("main", None)]:
        seen = rig.simulator.wait(lambda state, name=name: state.marking.charactersString() == name)
        x, y, z = rig.lab.get(f"/entities/{name if expected else 'main.head'}")["world_position"]
        place = gps().ecef2ned(xyz(seen.entityLocation), gps().lla2ecef(HOME))
        assert place == pytest.approx(expected or (-z, x, -y), abs=0.01)
    rig.lab.call("DELETE", "/entities/buoy")
    assert rig.simulator.wait(lambda state: state.entityAppearance == 1 << 23).entityID.entityID == 2

    rig.simulator.sendto(their_pdu(1, (100, 20, 0), bearing=90, speed=5), ("127.0.0.1", rig.dis))
    wait_for(lambda: rig.lab.is_up("/entities/dis.7.8.1"))
    wait_for(lambda: rig.lab.get("/entities/dis.7.8.1")["position"][0] > 23)
    tank = rig.lab.get("/entities/dis.7.8.1")
    assert tank["position"][1:] == pytest.approx([0, -100], abs=0.01) and tank["shape"] == "cone"
    assert tank["dis"] == {"type": "1.1.0.0.0.0.0", "force": "opposing", "marking": "Tank 1"}
    rig.simulator.sendto(their_pdu(1, appearance=1 << 23), ("127.0.0.1", rig.dis))
    wait_for(lambda: not rig.lab.is_up("/entities/dis.7.8.1"))


@contextmanager
def saying(rig, words):
    """Over and over, since a busy machine's sound card drops some of it."""
    soundfile.write(file := rig.folder / "words.wav", in_a_room(espeak(words)), RATE)
    mouth = rig.jack.spawn(sys.executable, "-c", MOUTH, file)
    yield
    mouth.terminate()
    mouth.wait()


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs Debian's espeak-ng")
def test_a_spoken_command_sends_its_signal_and_other_talk_does_not(rig):
    assert status(rig, "speech")["state"] == "idle" and "PortAudio:in_0" not in rig.jack.ports()
    rig.desk.heard.clear()
    rig.lab.patch("/entities/Desk.Ring", phrases={"open the door": "click"})
    if (
        status(rig, "speech", lambda found: found["state"] in ("listening", "failed"), 600)["state"]
        == "failed"
    ):
        faults = str(rig.lab.status()["faults"])
        assert "cannot be downloaded" in faults
        pytest.skip(faults)
    wait_for(lambda: "PortAudio:in_0" in rig.jack.ports())
    with saying(rig, "the weather is nice today"):
        assert status(rig, "speech", lambda found: found["utterances"] >= 2)["commands"] == 0
    assert ("/rung", "open the door") not in rig.desk.heard
    with saying(rig, "open the door"):
        rig.desk.wait(("/rung", "open the door").__eq__)
    assert "weather" not in rig.lab.log + str(rig.lab.status())


@needs_midi
def test_a_shutdown_ends_notes_and_withdraws_entities(rig):
    """It is the last to use this lab."""
    rig.lab.post("/cues/drone")
    wait_for(lambda: played(rig)[-1].type == "sysex")
    rig.lab.child("serve effects").terminate()
    wait_for(lambda: played(rig)[-1] == mido.Message("note_off", note=40))
    rig.simulator.wait(lambda state: (state.entityID.entityID, state.entityAppearance) == (1, 1 << 23))
