"""A recording's sensors, fed back in as a device."""

from pathlib import Path

import numpy as np
import pytest

from cyclorama_cli.check import describe_file
from cyclorama_core.clock import NS, SiteClock
from cyclorama_core.sensors.bank import SensorBank
from cyclorama_core.sensors.catalogue import DeviceKind
from cyclorama_core.sensors.device_files import load_device_files
from cyclorama_core.site_file import parse_site
from cyclorama_proto.errors import SetupError
from cyclorama_proto.sensors import BUTTON_COUNT, BUTTONS, TIMESTAMP, TRACKED
from tests.support.lab import running_lab, wait_for
from tests.support.recordings import making, readings_at

SITE = """name = "lab"
frame_rate = 20
[participants.main]
head = "art.head"
[devices.art]
driver = "recorded"
file = "trial.mcap"
"""


@pytest.fixture
def folder(tmp_path):
    """For two seconds the head goes along x at 1 m/s, read 100 times a second. One reading has a press."""
    with making(tmp_path / "trial.mcap", frame_rate=100) as author:
        for number in range(201):
            author.frame()
            readings = readings_at(author.now, [(number / 100, 1.7, 0), (0, 1, 0)])
            readings[1, [BUTTONS, BUTTON_COUNT]] = number == 50, 1
            author.samples("art", ["head", "wand"], readings, ["fire"])
    return tmp_path


class Played:
    def __init__(self, folder, lines=""):
        site, self.now = parse_site(SITE + lines, folder / "site.toml"), 5 * NS
        self.bank = SensorBank("art", kind := DeviceKind.of(site.devices["art"]))
        self.seen, self.buttons, self.driver = [], [], kind.driver()
        self.bank.on_sample = lambda: self.seen.append(self.bank.readings[0].copy())
        self.bank.on_button = self.buttons.append
        self.driver.configure(kind.settings, self.bank, site, SiteClock(lambda: self.now))
        self.driver.init()
        content = load_device_files(site, folder / "site.toml")["art"].content
        self.driver.load(lambda digest, decode, deliver, refuse: deliver(decode(content)))
        self.driver.read()

    def after(self, seconds, reads=1):
        for _ in range(reads):
            self.now += round(seconds * NS / reads)
            self.driver.read()
        return self.bank.readings[0, 0]


def test_every_reading_comes_at_its_own_time_however_seldom_it_is_read(folder):
    (played := Played(folder, "speed = 2")).after(0.5, reads=3)
    seen = np.array(played.seen)
    assert seen[:, 0] == pytest.approx(np.arange(101) / 100)
    assert np.diff(seen[:, TIMESTAMP]) == pytest.approx(NS / 200, abs=2)
    assert [event.pressed for event in played.buttons] == [True, False]
    assert played.bank.kind.buttons[0] == "fire"


def test_it_loops_or_else_holds_its_last_pose(folder):
    assert Played(folder).after(2.305, reads=5) == pytest.approx(0.3)
    assert (played := Played(folder, "loop = false")).after(5, reads=50) == pytest.approx(2)
    assert played.bank.readings[0, TRACKED] and played.bank.last_heard() == played.now


def test_a_seek_presses_nothing_on_the_way_and_a_pause_holds(folder):
    (played := Played(folder, "paused = true")).after(1)
    played.driver.seek(1.505)
    assert (played.after(1), played.buttons) == (pytest.approx(1.5), [])
    played.driver.play()
    assert played.after(0.1) == pytest.approx(1.6)


def test_a_stretch_can_be_cut_out(folder):
    played = Played(folder, "start = 1\nend = 1.5\nloop = false")
    assert (played.after(0.001), played.after(9)) == pytest.approx((1, 1.5))


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        ('device = "atr"', "holds no device 'atr'.*art"),
        ("start = 3", "before the end"),
        ("speed = -1", "speed"),
    ],
)
def test_mistakes_are_named(folder, lines, why):
    with pytest.raises(SetupError, match=why):
        parse_site(SITE + lines, folder / "site.toml")


def test_it_is_checked_and_played_in_a_lab(folder):
    Path(folder / "check.toml").write_text(SITE)
    assert "device art plays trial.mcap; 2 s; 402 readings of art" in describe_file(
        str(folder / "check.toml")
    )
    with running_lab(folder, SITE + "loop = false") as lab:
        wait_for(lambda: lab.get("/entities/main.head")["position"] == pytest.approx([2, 1.7, 0], abs=0.01))
