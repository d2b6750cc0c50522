"""`cyclorama calibrate` in a real lab, whose tracker is askew by a known amount."""

import asyncio
import re
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

from cyclorama_cli.main import app
from cyclorama_core.site_file import load_site
from cyclorama_proto.errors import Refusal, SetupError
from cyclorama_tracker.glove.emulator import CLOSED, OPEN
from tests.support import calibration as person
from tests.support.devices import emulating
from tests.support.lab import CYCLORAMA, clean_environment, free_port, running_lab, wait_for
from tests.support.tracker import Controller, about, body, datagram, flystick, matrix_of

SHIFT, TURN = np.array([0.4, 1.5, -1.1]), about("y", 35) @ about("x", 4)
LEVEL = np.eye(3)
SITE = """name = "test"  # a comment
frame_rate = 20
[devices.art]
driver = "dtrack"
port = {port}
interface = "127.0.0.1"
runs_in = "tracker"
[devices.hand]
driver = "5dt"
port = "glove"
[participants.main]
head = "art.body0"
wand = {{sensor = "art.flystick0", offset = {tip}}}
[participants.far]
wand = {{sensor = "art.body1", filters = [{{type = "hemisphere", side = "y"}}]}}
"""
POINTS = "name,x,y,z\nleft,-1.5,0,-1.5\nright,1.5,0,-1.5\nback,1.5,0,1.5\nsocket,-1.5,0,1\n"


@contextmanager
def glove_at(link):
    grip, stop = [0.0], threading.Event()

    async def wear():
        async with emulating("5dt", link=link) as glove:
            while not stop.is_set():
                glove.emit(replace(glove.moment, grip=grip[0]))
                await asyncio.sleep(0.03)

    (thread := threading.Thread(target=asyncio.run, args=[wear()])).start()
    try:
        yield grip
    finally:
        stop.set()
        thread.join()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibration")
    with Controller(free_port(socket.SOCK_DGRAM)) as controller, glove_at(folder / "glove") as grip:
        (folder / "points.csv").write_text(POINTS)
        text = SITE.format(port=controller.port, tip=person.TIP.tolist())
        with running_lab(folder, text) as lab:
            lab.controller, lab.grip, lab.text, lab.table = controller, grip, text, lab.get("/devices/art")
            yield lab


@pytest.fixture
def lab(running, monkeypatch):
    monkeypatch.chdir(running.folder)
    (running.folder / "site.toml").write_text(running.text)
    running.put("/devices/art", **running.table)
    hold(running)
    wait_for(lambda: reads(running, *in_device((0, 1, 0), np.eye(3))))
    return running


def in_device(place, turn):
    return TURN.T @ (place - SHIFT), TURN.T @ turn


def hold(lab, wand=((0, 1, 0), LEVEL), head=((0, 1.6, 0), LEVEL), buttons=0):
    wand, head = in_device(*wand), in_device(*head)
    lab.controller.stream(datagram(body(0, *head), more=[flystick(*wand, buttons)]))
    since = time.monotonic_ns() + 5_000_000
    wait_for(lambda: lab.get("/sensors/art.flystick0")["timestamp"] > since)


def reads(lab, place, turn, within=1e-3):
    sensor = lab.get("/sensors/art.flystick0")
    return np.allclose(sensor["position"], place, atol=within) and np.allclose(
        matrix_of(sensor["rotation"]), turn, atol=within
    )


@pytest.fixture
def calibrate(lab, monkeypatch, capsys):
    """Runs the command. `act` gets each step's index and the point that it names, and may answer."""

    def run(*arguments, act):
        def answer(prompt):
            print(prompt)
            point = re.search(r"at \((.*)\)", prompt)
            return (
                act(int(prompt.partition("/")[0]) - 1, point and np.array(point[1].split(","), float)) or ""
            )

        monkeypatch.setattr("builtins.input", answer)
        options = ["--site", "site.toml", "--url", lab.url, "--hold", "0"]
        app(["calibrate", arguments[0], *options, *arguments[1:]], standalone_mode=False)
        return capsys.readouterr().out

    return run


def touch(lab, point):
    hold(lab, person.touching((0, 1.5, 0) if point is None else point, about("x", -40)))


def test_the_tip_is_found_in_a_tracker_that_is_not_aligned_yet(lab, calibrate):
    (lab.folder / "site.toml").write_text(
        re.sub("wand = .*flystick.*", 'wand = "art.flystick0" # blue', lab.text)
    )
    said = calibrate("tip", act=lambda step, _: hold(lab, person.touching((1, 1, 0), person.LEANS[step])))
    assert load_site("site.toml").participants["main"].wand.offset == pytest.approx(person.TIP, abs=1e-4)
    assert "Residual error: 0.0 mm RMS" in said and "# blue" in (lab.folder / "site.toml").read_text()


def test_a_tip_is_found_on_the_far_side_of_a_transmitter(lab, calibrate):
    """The poses as reported would fit perfectly too, with the tip at the wand's other end."""

    def lean(step, _):
        place, turn = person.touching((1, 1, 0), person.LEANS[step])
        lab.controller.stream(datagram(body(1, -place, turn)))
        wait_for(
            lambda: (
                lab.get("/sensors").get("art.body1", {}).get("position") == pytest.approx(-place, abs=1e-4)
            )
        )

    lean(0, None)
    calibrate("tip", "--participant", "far", act=lean)
    assert load_site("site.toml").participants["far"].wand.offset == pytest.approx(person.TIP, abs=1e-4)


def test_the_room_is_aligned_despite_a_lost_wand_a_step_back_and_a_miss(lab, calibrate):
    def lose(_):
        lab.controller.stream(datagram())
        wait_for(lambda: not lab.get("/sensors/art.flystick0")["tracked"])

    def miss(point):
        touch(lab, point + (0.2, 0, 0.1))

    slips = {0: [lose], 1: [lambda _: "b"], 2: [miss]}
    said = calibrate(
        *("room", "--points", "points.csv"),
        act=lambda step, point: slips[step].pop()(point) if slips.get(step) else touch(lab, point),
    )
    assert "art.flystick0 is not tracked" in said and "Step 3 looks wrong: it is 22.4 cm" in said
    assert said.count("1/5 Touch left") == 3 and "0.0 mm  socket" in said
    transform = load_site("site.toml").devices["art"].transform
    assert transform.position == pytest.approx(SHIFT, abs=1e-4)
    assert matrix_of(transform.rotation) == pytest.approx(TURN, abs=1e-4)
    hold(lab, ((0.5, 1, 0.2), about("z", 20)))
    wait_for(lambda: reads(lab, (0.5, 1, 0.2), about("z", 20)))

    said = calibrate("room", "--points", "points.csv", act=lambda _, point: touch(lab, point))
    assert "turns by 0.0°" in said and load_site("site.toml").devices[
        "art"
    ].transform.position == pytest.approx(SHIFT, abs=1e-4)


def test_a_refusal_and_a_dry_run_change_nothing(lab, calibrate):
    with pytest.raises(Refusal, match="mirror image"):
        calibrate(
            "room",
            "--points",
            "points.csv",
            act=lambda _, at: touch(lab, at if at is None else at * (-1, 1, 1)),
        )
    said = calibrate("room", "--points", "points.csv", "--dry-run", act=lambda _, point: touch(lab, point))
    assert "[devices.art]\ntransform = {position = [0." in said
    assert (lab.folder / "site.toml").read_text() == lab.text and lab.get("/devices/art") == lab.table
    (lab.folder / "site.toml").write_text(lab.text.replace("runs_in", 'up = "y"\nruns_in'))
    with pytest.raises(SetupError, match=r"devices\.art\.up has changed in the site file"):
        calibrate("room", "--points", "points.csv", act=None)


def align(lab):
    hold(lab)
    lab.post("/devices/art/calibrate", sensor="flystick0", position=[0, 1, 0])


def test_a_field_is_corrected_between_its_points_and_can_be_measured_again(lab, calibrate):
    align(lab)
    grid = ("--low", "-0.6,0.5,-1", "--high", "0.4,1.5,0", "--counts", "2,2,2", "--turns")
    for _ in range(2):
        said = calibrate("field", *grid, act=lambda _, point: hold(lab, person.warped(point)))
        assert re.search(r"without correction: 6\d\.\d mm RMS.*\nResidual error: 1\.\d mm RMS", said), said
        hold(lab, person.warped(place := np.array([0.1, 0.8, -0.3]), about("y", 50)))
        wait_for(lambda: reads(lab, place, about("y", 50), within=0.002))
    assert load_site("site.toml").devices["art"].table == lab.get("/devices/art")


def test_the_eyes_are_found(lab, calibrate):
    def act(step, _):
        if step < 2:
            return hold(lab, person.touching(person.MARK), person.wearing(np.eye(3)))
        head, point = person.sighting(-1 if step < 6 else 1, person.LOOKS[(step - 2) % 4])
        return hold(lab, person.touching(point, about("x", 60)), head)

    align(lab)
    assert "62 mm apart" in calibrate("eyes", act=act)
    head = load_site("site.toml").participants["main"].head
    assert head.offset == pytest.approx(person.BETWEEN_THE_EYES, abs=1e-4)
    assert matrix_of(head.rotation) == pytest.approx(person.GLASSES_TURN, abs=1e-4)


def test_a_gloves_range_is_set(lab, calibrate):
    def act(step, _):
        lab.grip[0] = step % 2
        wait_for(lambda: lab.status()["devices"]["hand"].get("raw") == list((OPEN, CLOSED)[step % 2]))

    calibrate("glove", act=act)
    settings = load_site("site.toml").devices["hand"].driver_settings
    assert (settings["open"], settings["closed"]) == (list(OPEN), list(CLOSED))
    wait_for(lambda: lab.get("/sensors/hand.glove")["axes"][:5] == [1] * 5)


def test_the_wands_button_takes_the_samples_and_without_a_file_the_result_is_printed(lab):
    command = [CYCLORAMA, "calibrate", "tip", "--button", "--hold", "0", "--url", lab.url]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=clean_environment(PYTHONUNBUFFERED="1")
    ) as process:
        lines = []
        threading.Thread(target=lambda: [lines.append(line) for line in process.stdout]).start()
        try:
            for step, lean in enumerate(person.LEANS):

                def click(step=step, lean=lean):
                    for buttons in (1, 1, 0, 0):
                        hold(lab, person.touching((1, 1, 0), lean), buttons=buttons)
                    return sum("Taken" in line for line in lines) > step

                wait_for(click, what=lambda: lines)
            wait_for(lambda: any("offset = [" in line for line in lines), what=lambda: lines)
        finally:
            process.kill()
    offset = re.search(r"offset = \[(.*?)\]", "".join(lines))[1]
    assert np.array(offset.split(","), float) == pytest.approx(person.TIP, abs=1e-4)


def test_putting_the_old_site_file_back_undoes_a_calibration(lab, calibrate):
    calibrate("room", "--points", "points.csv", act=lambda _, point: touch(lab, point))
    assert "transform" in lab.get("/devices/art") and "art" not in lab.status()["changed_devices"]
    (lab.folder / "site.toml").write_text(lab.text)
    lab.child("serve world").kill()
    wait_for(lambda: lab.get("/devices/art") == lab.table)
    lab.wait_until_healthy()
