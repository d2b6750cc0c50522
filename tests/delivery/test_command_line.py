import signal
import socket
import subprocess
import sys

import psutil
import pytest

from tests.support.lab import (
    CYCLORAMA,
    NULL_DRIVER,
    clean_environment,
    free_port,
    is_alive,
    running_lab,
    wait_for,
)
from tests.support.shell import run_command
from tests.support.sites import cave, desktop

pytestmark = pytest.mark.long
SLOW = "frame_rate = 15"


def cyclorama(folder, *arguments, **environment):
    environment = clean_environment(XDG_DATA_HOME=str(folder), **environment)
    command = [CYCLORAMA, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=240)


def in_this_process(folder, *arguments):
    return run_command(folder, clean_environment(XDG_DATA_HOME=str(folder)), *arguments)


def assert_one_clear_line(result, words):
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1), result.stderr
    assert words in result.stderr


def assert_leaves_nothing_behind(lab, how, processes):
    wait_for(lambda: lab.url in lab.log)
    launcher = psutil.Process(lab.process.pid)
    children = wait_for(lambda: len(found := launcher.children(recursive=True)) >= processes and found)
    lab.process.send_signal(how)
    assert lab.process.wait(60) == (-how if how == signal.SIGKILL else 0)
    wait_for(lambda: not any(is_alive(child.pid) for child in children))
    said = [line for line in lab.log.splitlines() if not line.startswith("Still waiting")]
    assert len(said) == 2 and lab.log.count("http://") == 1, lab.log


def with_every_kind_of_child(port):
    site = cave(port, ("front", "left"), (32, 32), top=SLOW, art='runs_in = "tracker"')
    return site.replace("dtrack", "dtrack-simulated")


def test_a_kill_leaves_no_process_behind(tmp_path):
    site = with_every_kind_of_child(free_port(socket.SOCK_DGRAM))
    with running_lab(tmp_path, site, environment=NULL_DRIVER) as lab:
        assert_leaves_nothing_behind(lab, signal.SIGKILL, 11)


def test_a_closed_terminal_leaves_no_process_behind(tmp_path):
    with running_lab(tmp_path, f'name = "test"\n{SLOW}') as lab:
        assert_leaves_nothing_behind(lab, signal.SIGHUP, 9)


def test_a_rest_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert_one_clear_line(in_this_process(tmp_path, "up", "--port", port), f"port {port} is in use")


def test_a_tracker_port_in_use(tmp_path):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        (tmp_path / "lab.toml").write_text(cave(port := taken.getsockname()[1]))
        result = cyclorama(tmp_path, "up", "empty", "--site", "lab.toml", "--port", free_port())
        assert_one_clear_line(result, f"device art: UDP port {port} is in use")


def test_no_gl(tmp_path):
    without = {"__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent"}
    result = cyclorama(tmp_path, "up", "empty", "--port", free_port(), **without)
    assert_one_clear_line(result, "screen window: no OpenGL")


OPENING = """
from cyclorama_core.site_file import load_site
from cyclorama_render.surfaces.offscreen import Offscreen
from cyclorama_render.surfaces.window import Window, has_display

screen = load_site("desktop").screens["window"]
Window("test", screen, print) if has_display(screen) else Offscreen()
"""


@pytest.mark.parametrize(
    ("environment", "words"),
    [
        ({"MESA_GL_VERSION_OVERRIDE": "3.3"}, "no EGL device offers version 4.3"),
        ({"DISPLAY": "/nonexistent/socket:0"}, "use --headless"),
    ],
)
def test_old_gl_and_a_dead_display_are_mistakes_of_the_same_kind(environment, words):
    command, environment = [sys.executable, "-c", OPENING], clean_environment(**environment)
    said = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=240).stderr
    assert "SetupError: " in (last := said.splitlines()[-1]) and words in last, said


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (
            ["up", "metor"],
            "nor a built-in world (caveland, courtyard, empty, fairy-sports, gallery, garden, hall, "
            "hummingbird, kitchen, metro, molecules, ping-pong, reaction-time, sound-spheres, statistics, "
            "surfaces, symbots, teleport, wind-tunnel, workshop)",
        ),
        (["up", "--site", "bad.toml"], "bad.toml: unknown key 'nam'; did you mean 'name'?"),
        (["up", "--host", "0.0.0.0"], "needs a token"),
        (["save", "x", "--url", "http://127.0.0.1:0"], "no lab answers"),
        (["check", "bad.toml"], "bad.toml: unknown key"),
        (["check", "absent.obj"], "absent.obj: No such file"),
        (["check", "room.fbx"], ".fbx files are not supported"),
    ],
)
def test_mistakes(tmp_path, arguments, words):
    (tmp_path / "bad.toml").write_text('nam = "lab"')
    assert_one_clear_line(in_this_process(tmp_path, *arguments), words)


def test_mistakes_in_commands_that_would_run_on(tmp_path):
    assert_one_clear_line(cyclorama(tmp_path, "serve", "render"), "set CYCLORAMA_BROKER")
    assert_one_clear_line(cyclorama(tmp_path, "emulate", "dtrack", "--to", "127.0.0.1:0"), "Invalid argument")


def test_check_says_what_it_understood(tmp_path):
    said = in_this_process(tmp_path, "check", "cyberstage").stdout
    assert "screen floor: 3 x 3 m centred at (0, 0, 0), 768 x 768 pixels, side-by-side" in said


class TestSideBySide:
    @pytest.fixture(scope="class")
    @classmethod
    def tracker_port(cls):
        return free_port(socket.SOCK_DGRAM)

    @pytest.fixture(scope="class")
    @classmethod
    def lab(cls, tmp_path_factory, tracker_port):
        site = with_every_kind_of_child(tracker_port)
        with running_lab(tmp_path_factory.mktemp("lab"), site, environment=NULL_DRIVER) as running:
            yield running

    def test_a_script_run_alone_opens_a_simulator_of_its_own_until_ctrl_c(self, lab, tmp_path):
        script = 'from cyclorama import World\nworld = World()\nworld.add("ball")\nworld.run()\n'
        with running_lab(
            tmp_path, desktop(), script, NULL_DRIVER, command=[sys.executable, "world.py"]
        ) as other:
            lab.put("/entities/mine")
            assert other.get("/entities").keys() & {"ball", "mine"} == {"ball"}
            assert_leaves_nothing_behind(other, signal.SIGINT, 9)

    def test_no_other_lab_starts_in_its_data_folder(self, lab, tmp_path):
        other = cyclorama(tmp_path, "up", "--port", free_port(), "--data", lab.data)
        assert_one_clear_line(other, "another Cyclorama is using")

    def test_the_emulator_feeds_a_lab_and_replaces_its_simulated_visitor(self, lab, tracker_port):
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.sendto(b"hello", ("127.0.0.1", tracker_port))
        wait_for(lambda: lab.status()["devices"]["art"]["garbled"])
        assert lab.status()["devices"]["art"]["simulating"]
        with subprocess.Popen(
            [CYCLORAMA, "emulate", "dtrack", "--to", f"127.0.0.1:{tracker_port}"]
        ) as emulator:
            try:
                wait_for(lambda: not lab.status()["devices"]["art"]["simulating"])
                height = pytest.approx(1.65, abs=0.05)
                wait_for(lambda: lab.get("/sensors/art.body0")["position"][1] == height)
            finally:
                emulator.terminate()
        wait_for(lambda: not lab.get("/sensors/art.body0")["tracked"])

    def test_at_last_it_is_stopped_whole_though_a_wall_is_frozen(self, lab):
        lab.child("serve render").suspend()
        assert_leaves_nothing_behind(lab, signal.SIGTERM, 11)
