"""The author's guide from end to end, on four walls under compose.

COMPOSE names the program, such as `docker compose`.
"""

import os
import shlex
import socket
import subprocess
from pathlib import Path

import av
import numpy as np
import pytest
from pyarrow import parquet

from tests.support.avatars import gltf_avatar
from tests.support.docs import blocks, script_of
from tests.support.lab import CYCLORAMA, Rest, clean_environment, free_port, wait_for
from tests.support.sound import sound_file, tone
from tests.support.sounding import level_at, listen_for
from tests.support.tracker import Controller, about, body, datagram, flystick

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not os.environ.get("COMPOSE"), reason='set COMPOSE="docker compose" to run it'),
]
ROOT = Path(__file__).parents[2]
HEAD, UP, DOWN = (0, 1.6, 0), about("x", 90), about("x", -90)
STATUE = "v -1 0 0\nv 1 0 0\nv 0 3 0\nf 1 2 3\n"
MORE = """
statue.set(color="lime", unlit=True)
world.add_sound("hum", "hum.wav", loop=True, playing=True, tier="ambient")
keeper.avatar = "keeper.glb"
"""


def write_lab_folder(folder, tracker_port):
    site = (ROOT / "examples/cyclorama_examples/sites/cyberstage.toml").read_text()
    site = site.replace("frame_rate = 60", "frame_rate = 5").replace("[768, 768]", "[96, 96]")
    (folder / "cyberstage.toml").write_text(site.replace("port = 5000", f"port = {tracker_port}"))
    (temple := folder / "temple").mkdir()
    (temple / "world.py").write_text(script_of(*blocks("guide-authors.md", "python"), MORE))
    (temple / "statue.obj").write_text(STATUE)
    (temple / "keeper.glb").write_bytes(gltf_avatar().glb())
    (temple / "hum.wav").write_bytes(sound_file(tone(500, level=0.4)))
    folder.chmod(0o755)


class ComposedLab(Rest):
    def __init__(self, folder, controller):
        super().__init__(free_port())
        self.folder, self._controller = folder, controller
        self._environment = clean_environment(
            CYCLORAMA_LAB=str(folder),
            CYCLORAMA_SITE="cyberstage.toml",
            CYCLORAMA_WORLD="temple/world.py",
            CYCLORAMA_STUDY="1",
            CYCLORAMA_URL=self.url,
            CYCLORAMA_PORT=str(self.http.base_url.port),
            CYCLORAMA_BROKER_PORT=str(free_port()),
            CYCLORAMA_TRACKER_PORT=str(controller.port),
        )

    def _run(self, folder, *command):
        return subprocess.check_output(command, cwd=folder, env=self._environment, text=True)

    def compose(self, *arguments):
        project = f"cyclorama-test-{os.getpid()}"
        return self._run(ROOT, *shlex.split(os.environ["COMPOSE"]), "-p", project, *arguments)

    def cyclorama(self, command):
        return self._run(self.folder, CYCLORAMA, *command.split())

    def hold_wand(self, position=(0.3, 1.2, -0.3), turn=UP, trigger=False):
        def has_come():
            wand = self.get("/sensors").get("art.flystick0")
            is_there = wand and wand["position"] == pytest.approx(position, abs=0.001)
            return is_there and any(wand["buttons"].values()) == trigger

        self._controller.stream(datagram(body(0, HEAD), more=[flystick(position, turn, int(trigger))]))
        wait_for(has_come)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Controller(free_port(socket.SOCK_DGRAM)) as controller:
        write_lab_folder(folder := tmp_path_factory.mktemp("lab"), controller.port)
        lab = ComposedLab(folder, controller)
        try:
            lab.compose("up", "--build", "-d", "--scale", "render=4")
            wait_for(lab.is_healthy, 480, lambda: lab.compose("logs"))
            lab.hold_wand()
            yield lab
        finally:
            controller.stream(None)
            lab.compose("down", "--remove-orphans", "-v", "-t", "1")


def shows_the_statue(picture):
    red, green, blue = np.moveaxis(picture.astype(int), -1, 0)
    return ((green > 200) & (red + blue < 100)).mean() > 0.01


def test_four_screens_are_drawn_with_one_spare_by_a_user_who_is_not_root(lab):
    def renderers(state):
        services = lab.status()["services"]
        return [name for name in services if name.startswith("render") and services[name]["state"] == state]

    wait_for(lambda: (len(renderers("ready")), len(renderers("standby"))) == (3, 1))
    wait_for(lambda: shows_the_statue(lab.image("front")))
    pictures = [lab.image(screen) for screen in ("front", "left", "right", "floor")]
    assert all(picture.shape == (96, 96, 3) and np.ptp(picture) > 50 for picture in pictures)
    assert list(map(shows_the_statue, pictures)) == [True, False, False, False]
    assert len({picture.tobytes() for picture in pictures}) == 4
    assert lab.compose("exec", "-T", "participant", "id", "-u").split()[-1] == "10001"


def test_it_is_heard_without_a_sound_card(lab):
    listen_for(lab, 500)
    assert "there is no sound card" in lab.status()["services"]["audio"]["notes"][0]


def test_the_soft_ring_falls_and_is_picked_up(lab):
    wait_for(lambda: lab.get("/entities/ring")["position"][1] < 0.2)
    x, _, z = lab.get("/entities/ring")["position"]
    lab.hold_wand((x + 0.21, 1, z), DOWN)
    lab.hold_wand((x + 0.21, 1, z), DOWN, trigger=True)
    wait_for(lambda: lab.get("/entities/ring")["holder"] == "main")
    lab.hold_wand((x + 0.21, 2.2, z), DOWN, trigger=True)
    wait_for(lambda: lab.get("/entities/ring")["position"][1] > 0.6)
    lab.hold_wand()


def test_a_visit_with_a_light_cue_is_recorded_reviewed_and_filmed(lab):
    lab.cyclorama("record start visit")
    lab.post("/controls/Temple.Explain")
    lab.post("/markers", kind="begin", text="Watch the dusk")
    wait_for(lambda: lab.get("/fixtures/lamp")["color"] == "#ff0000")
    lab.cyclorama("record stop")

    lab.cyclorama("report visit -o review.html")
    assert "Watch the dusk" in (lab.folder / "review.html").read_text()
    lab.cyclorama("export mp4 visit --width 160 --frame-rate 2 --end 1")
    with av.open(lab.folder / "visit.mp4") as film:
        assert shows_the_statue(next(film.decode(video=0)).to_ndarray(format="rgb24"))
    with av.open(lab.folder / "visit.mp4") as film:
        sound = np.hstack([piece.to_ndarray() for piece in film.decode(audio=0)]).T
    assert level_at(sound, 500).max() > 0.02


def test_a_subject_is_taken_through_the_study_while_edits_are_locked(lab):
    def click_until_finished():
        lab.hold_wand(trigger=True)
        lab.hold_wand()
        return [each["state"] for each in lab.get("/study")["subjects"]] == ["finished"]

    assert lab.http.post("/cues/dusk").status_code == 423
    lab.cyclorama("study start S01")
    wait_for(click_until_finished)
    lab.cyclorama("study tables --samples none")
    trials = parquet.read_table(lab.folder / "temple-tables" / "trials.parquet").to_pylist()
    assert sorted(trial["color"] for trial in trials) == ["blue", "red"]
    assert all(trial["reaction"] >= 0 and not trial["pilot"] for trial in trials)
