"""`cyclorama test speakers` and `cyclorama calibrate speakers`, in a real lab, and the headphones there."""

import signal
import subprocess
import tomllib

import numpy as np
import pytest

from tests.support.lab import CYCLORAMA, clean_environment, running_lab, wait_for
from tests.support.shell import run_command
from tests.support.sofa import SHADOW_DB, responses, sofa_bytes
from tests.support.sounding import audio_status

SITE = """name = "lab"
frame_rate = 15

[loudspeakers.left]  # by the door
position = [-2, 1.6, -2]
channel = 1
gain_db = -2  # a guess

[loudspeakers.right]
position = [2, 1.6, -2]
channel = 2

# The old one.
[loudspeakers.back]
position = [0, 1.6, 2]
channel = 4

[loudspeakers.floor]
position = [0, 0, 0]
channel = 3
role = "shaker"

[headphones.guest]
channels = [5, 6]
hrtf = "head.sofa"

[headphones.modelled]
channels = [7, 8]
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder, twice_shadowed = tmp_path_factory.mktemp("loudspeakers"), responses(radius=0) ** 2
    (folder / "head.sofa").write_bytes(sofa_bytes({"Data.IR": twice_shadowed}))
    with running_lab(folder, SITE) as lab:
        yield lab


@pytest.fixture
def site(lab):
    (lab.folder / "lab.toml").write_text(SITE)
    return lab.folder / "lab.toml"


def command(lab, *words):
    return [CYCLORAMA, *map(str, words), "--url", lab.url]


def run(lab, *words, typed=""):
    return run_command(lab.folder, clean_environment(), *command(lab, *words)[1:], typed=typed)


def sounding(lab):
    peaks = lab.status()["services"]["audio"].get("peaks_db", [])
    return (np.flatnonzero(np.array(peaks) > -60) + 1).tolist()


def test_the_noise_goes_round_once_and_each_is_named(lab):
    done = run(lab, "test", "speakers", "--seconds", 0.05)
    assert done.returncode == 0, done.stderr
    assert [line.split()[1:3] for line in done.stdout.splitlines() if line.startswith("channel")] == [
        *(["1", "left:"], ["2", "right:"], ["4", "back:"], ["3", "floor:"]),
        *(["5", "guest-left:"], ["6", "guest-right:"], ["7", "modelled-left:"], ["8", "modelled-right:"]),
    ]
    assert all(note in done.stdout for note in lab.status()["services"]["audio"]["notes"])
    assert "did you mean 'left'" in run(lab, "test", "speakers", "lef").stderr


@pytest.mark.parametrize(("word", "channel"), [("back", 4), ("2", 2), ("guest", 5)])
def test_one_plays_on_its_channel_until_ctrl_c(lab, word, channel):
    words = command(lab, "test", "speakers", word, "--seconds", 300, "--loop")
    with subprocess.Popen(words, env=clean_environment(), stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: sounding(lab) == [channel], 200)
        finally:
            process.send_signal(signal.SIGINT)
    wait_for(lambda: not sounding(lab), 20)


def test_readings_become_gains_in_spite_of_slips(lab, site):
    typed = ["7", "", "60", "b", "68,0 dB", "loud", "73", "96", "69"]
    done = run(lab, "calibrate", "speakers", "--site", site, typed="\n".join(typed) + "\n")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Not taken") == 2 and "back is +23 dB from the others" in done.stdout
    tables = tomllib.loads(text := site.read_text())
    assert [each.get("gain_db") for each in tables["loudspeakers"].values()] == [0, -3, 1, None]
    assert tables["audio"] == {"full_scale_spl": 100}
    assert all(
        words in text for words in ("# by the door", "# a guess", "# The old one.\n[loudspeakers.back]")
    )
    wait_for(lambda: not sounding(lab), 20)

    # The lab still has the old gains, so the same readings give the same file.
    assert run(lab, "calibrate", "speakers", "--site", site, typed="68\n73\n69\n").returncode == 0
    assert site.read_text() == text


@pytest.mark.parametrize(
    ("options", "typed", "words"),
    [
        ((), "70\n", "input ended"),
        ((), "s\ns\ns\n", "every step was skipped"),
        (("--level", "-10"), "", "the limiter would"),
        (("--dry-run",), "70\n70\n70\n", "full_scale_spl = 100"),
        (("--dry-run",), "70\n70\n40\n40\n", "back keeps its gain"),
    ],
)
def test_the_file_is_left_alone_and_the_noise_stops(lab, site, options, typed, words):
    done = run(lab, "calibrate", "speakers", "--site", site, *options, typed=typed)
    assert words in done.stdout + done.stderr and site.read_text() == SITE
    wait_for(lambda: not sounding(lab), 20)


def test_a_file_with_other_loudspeakers_than_the_labs_is_refused(lab, site):
    site.write_text(SITE.replace("channel = 4", "channel = 9"))
    assert "restart the lab first" in run(lab, "calibrate", "speakers", "--site", site).stderr


def test_each_pair_of_headphones_has_its_own_head(lab):
    """The site's SOFA file goes from the world service to the audio service's output."""
    knocks = {"synth": "wood", "settings": {"frequency": 1000, "decay": 1}, "every": 0.2}
    lab.put("/entities/block", parent="main.head", position=[2, 0, 0], sound=knocks, playing=True)

    def are_shadowed_as_their_heads_say():
        left, right, modelled_left, modelled_right = audio_status(lab)["peaks_db"][4:]
        is_measured = right - left == pytest.approx(2 * SHADOW_DB, abs=2.5)
        return left > -60 and is_measured and 1 < modelled_right - modelled_left < 1.5 * SHADOW_DB

    wait_for(are_shadowed_as_their_heads_say, what=lambda: audio_status(lab))
    lab.call("DELETE", "/entities/block")
