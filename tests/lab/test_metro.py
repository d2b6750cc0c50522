import numpy as np
import pytest

from tests.support.lab import NULL_DRIVER, running_lab, wait_for


def test_metro_shows_a_valley_and_a_button_boards_the_train(tmp_path):
    with running_lab(tmp_path, "cyberstage", "metro") as lab:
        red, green, blue = lab.image("front").astype(int).transpose(2, 0, 1)
        assert (blue > green + 15)[:200].mean() > 0.8, "sky"
        assert (green > np.maximum(red, blue) + 15)[300:].mean() > 0.15, "hills"
        assert (blue > red + 60)[400:].mean() > 0.05, "lake"

        lookout = lab.get("/entities/main.room")["position"]
        for parent in ("open car", None):
            lab.post("/devices/art/hold", buttons=[1], stick=[0, 0])
            wait_for(lambda parent=parent: lab.get("/entities/main.room")["parent"] == parent)
            lab.post("/devices/art/hold", buttons=[], stick=[0, 0])
            wait_for(lambda: not lab.get("/sensors/art.flystick0")["buttons"]["button1"])
        assert lab.get("/entities/main.room")["position"] == lookout
        lab.post("/devices/art/hold", buttons=[], stick=[0, 1])
        wait_for(lambda: lab.get("/entities/main.room")["position"][2] < lookout[2] - 5)
        assert "Traceback" not in lab.log and "Warning" not in lab.log


def test_the_train_moves_in_every_frame_though_the_script_moves_it_ten_times_a_second(tmp_path):
    with running_lab(tmp_path, "desktop", "metro", NULL_DRIVER) as lab:
        lab.wait_frames(60)
        frames, positions = [0], []
        for _ in range(120):
            packet = lab.get(f"/packet?source=train.position&after={frames[-1]}")
            frames.append(packet["frame"])
            positions.append(packet["values"]["train.position"])
    speeds = np.linalg.norm(np.diff(positions, axis=0), axis=1) / np.diff(frames[1:]) * 60
    assert np.percentile(speeds, [15, 85]) == pytest.approx(9, rel=0.1)
