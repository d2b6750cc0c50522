import numpy as np
import pytest

import cyclorama
from cyclorama.testing import Simulation
from cyclorama_examples.worlds.teleport_parts import room
from tests.support.lab import running_lab, wait_for

WALL = f"""name = "wall"
frame_rate = 4
[screens.wall]
lower_left = [-1.5, 0, {room.WALL}]
lower_right = [1.5, 0, {room.WALL}]
upper_left = [-1.5, 2.25, {room.WALL}]
resolution = [480, 360]
quality = "low"
[participants.main]
"""
WITH_SHORT_FILMS = """
from cyclorama_examples.worlds.teleport_parts import footage
footage._RATE, footage._FRAMES = 4, 8
import cyclorama_examples.worlds.teleport
"""


def test_the_panel_works_the_key_and_the_slides_and_options_name_cameras(monkeypatch):
    monkeypatch.setenv("CYCLORAMA_OPTIONS", "speaker=far face=webcam height=1.6")
    with Simulation("teleport", frame_rate=20) as lab:
        assert [lab[name].video["source"] for name in ("speaker", "caller")] == ["far", "webcam"]
        for choice, by in (("Difference", "difference"), ("Chroma", "color")):
            lab.script["keying"].setting = choice
            lab.step(0.2)
            assert lab["speaker"].key["by"] == by
        for button, slide in (("Next slide", 1), ("Next slide", 2), ("Previous slide", 1)):
            lab[f"Teleport.{button}"].send("click")
            lab.step(0.2)
            assert lab["slides"].value == slide
        lab.click("slides")
        assert lab["slides"].value == 2 and not lab.faults


def test_the_speaker_is_keyed_life_size_and_a_shared_screen_covers_the_slides(tmp_path):
    def picture():
        return lab.image("wall")[..., :3].astype(int)

    def picture_after_the_edits():
        world.flush().wait()
        lab.wait_frames(2)
        return picture()

    def green_pixels():
        red, green, blue = np.moveaxis(picture(), -1, 0)
        return ((green > 2 * red) & (green > 1.8 * blue) & (green > 100)).sum()

    def on_the_wall(place):
        x, y, _ = eye + (np.array(place) - eye) * (room.WALL - eye[2]) / (place[2] - eye[2])
        return round((2.25 - y) * 160), round((x + 1.5) * 160)

    with running_lab(tmp_path, WALL, WITH_SHORT_FILMS) as lab:
        world = cyclorama.attach(lab.data)
        speaker, keying = world.entity("speaker"), world.entity("Teleport.Keying")
        eye, (x, _, z) = np.array(world.entity("main.head").world_position), speaker.position
        world.entity("main.ray").visible = False
        for choice, by in ((1, "difference"), (0, "color")):
            keying.value = 2
            wait_for(lambda: green_pixels() > 5000)
            keying.value = choice
            wait_for(lambda by=by: (speaker.key or {}).get("by") == by and green_pixels() < 30)
            red, green, _ = picture()[on_the_wall((x, 0.93, z))]
            assert red > 1.7 * green, "the jacket"

        world.entity("speaker.shadow").delete()
        present, speaker.visible = picture_after_the_edits(), False
        changed = abs(picture_after_the_edits() - present).max(axis=2) > 30
        rows = np.flatnonzero(changed[:, :240].any(axis=1))
        assert rows[[0, -1]] == pytest.approx([on_the_wall((x, y, z))[0] for y in (1.75, 0)], abs=4)

        blank = on_the_wall(np.add(room.SLIDES_AT, (-0.6, -0.6, 0)))
        assert picture()[blank].min() > 220
        world.video_feed("laptop").show(np.full((90, 160, 3), (0, 0, 255), np.uint8), exact=True)
        wait_for(lambda: tuple(picture()[blank]) == (0, 0, 255))
