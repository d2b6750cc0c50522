"""Speech into one lab's sound card, across a slow and lossy network, and out of another's loudspeakers."""

import shutil
import sys

import numpy as np
import pytest
import soundfile
from scipy.signal import welch

from tests.support.hosts import network
from tests.support.jack import DEVICE, Jack
from tests.support.lab import wait_for
from tests.support.links import linked_labs
from tests.support.shell import Shell
from tests.support.sound import RATE, layout, ring_of, rms
from tests.support.sounding import audio_status
from tests.support.voices import espeak, in_a_room

pytestmark = pytest.mark.skipif(not shutil.which("jackd"), reason="needs Debian's jackd2")
HOST = f'name = "home"\nframe_rate = 8\n{layout(ring_of(4))}[audio]\nblock = 512\nfile = "heard.wav"\n'
GUEST = f"""name = "away"
frame_rate = 8
[participants.main]
microphone = 1
[audio]
block = 512
device = "{DEVICE}"
"""
SPEAK = """import sounddevice, soundfile, threading
sounddevice.play(*soundfile.read("{}"), loop=True, device="PortAudio, JACK", latency=0.2)
threading.Event().wait()
"""


def test_a_guest_is_heard_from_their_head_at_the_host_alone_until_they_are_muted(tmp_path):
    speech = in_a_room(espeak("The quick brown fox jumps over the lazy dog."))[RATE // 2 : -RATE // 2]
    soundfile.write(tmp_path / "speech.wav", speech, RATE)
    with network() as net, Jack(tmp_path, outputs=2, period=2048) as jack:
        jack.start()
        home, away = net.host("home"), net.host("away")
        with linked_labs(tmp_path, HOST, GUEST, on=(home, away), environment=jack.environment) as (
            host,
            guest,
        ):
            wait_for(lambda: host.is_up("/entities/guest.main.room"))
            host.patch("/entities/guest.main.room", position=[2, 0, 0], rotation={"yaw": 90})
            net.shape(away, delay_s=0.06, jitter_s=0.01, loss=0.05)

            def far_voice():
                return audio_status(host, lambda audio: audio.get("far_voices"))["far_voices"]["guest.main"]

            wait_for(lambda: "PortAudio:in_0" in jack.ports(), 120, guest.status)
            assert far_voice()["packets"] == 0
            jack.spawn(sys.executable, "-c", SPEAK.format(tmp_path / "speech.wav"))
            wait_for(lambda: far_voice()["packets"] > 200, 120, lambda: (host.status(), guest.status()))
            assert guest.status()["microphones"] == {"people": ["main"], "mute": False}
            assert max(guest.get("/audio/levels")["peaks_db"]) == -120

            with away.inside():
                Shell(tmp_path, guest.url)("microphones", "--mute")
            assert guest.get("/microphones") == {"mute": True}
            audio_status(guest, lambda audio: audio["microphones"] == {})
            audio_status(host, lambda audio: audio["far_voices"] == {})
            assert max(host.get("/audio/levels")["peaks_db"]) == -120
            guest.patch("/microphones", mute=False)
            wait_for(lambda: far_voice()["talking"])

    heard = soundfile.read(tmp_path / "host" / "heard.wav")[0]
    levels = rms(heard)
    assert levels[1] > 10 * np.delete(levels, 1).max()
    said, got = (np.log(welch(each, RATE, nperseg=1024)[1][2:100]) for each in (speech, heard[:, 1]))
    assert np.corrcoef(said, got)[0, 1] > 0.9
