"""A script's sounds in a real lab, through reloads, a save, a reset, a load and a restart."""

import numpy as np
import pytest

from tests.support.gltf import SQUARE, SQUARE_INDICES, Gltf
from tests.support.lab import running_lab, wait_for
from tests.support.sound import sound_file, tone

SITE = """name = "test"
frame_rate = 15
devices.gear.driver = "scripted"
participants.main.wand = "gear.wand"
"""
TEMPLE = """from cyclorama import Press, World

world = World("temple")
world.add_model("temple", "temple.glb")
bell = world.add_model("bell", "bell.glb", position=(0, 2, -4))
chime = bell.add_sound("chime.wav")

visitor = world.participant()
visitor.fly(speed=3)

@visitor.wand.trigger.on_press
async def ring(press: Press) -> None:
    if press.target is bell:
        bell.color = "gold"
        await chime.play()

world.run()
"""
LASTING = """import numpy as np
from cyclorama import World
world = World()
world.add_sound("hum", 0.1 * np.sin(np.arange(8000) * np.pi / 20), sample_rate=8000, loop=True).play()
world.add_sound("fanfare", "fanfare.wav", playing=True)
world.add_sound("lost", "lost.wav")
world.run()
"""


def voices(lab):
    return lab.status()["services"].get("audio", {}).get("voices")


@pytest.fixture
def folder(tmp_path):
    (file := Gltf()).node(mesh=file.mesh(file.primitive(SQUARE, SQUARE_INDICES)))
    for name in ("bell", "temple"):
        (tmp_path / f"{name}.glb").write_bytes(file.glb())
    (tmp_path / "chime.wav").write_bytes(sound_file(tone(800, 4) * np.linspace(1, 0, 192_000)))
    (tmp_path / "fanfare.wav").write_bytes(sound_file(tone(800, 0.2)))
    return tmp_path


def ring_the_bell(lab):
    def is_ringing():
        if not voices(lab):
            for buttons in ([0], []):
                lab.post("/devices/gear/set", buttons=buttons)
                lab.wait_frames(3)
        return voices(lab) and lab.get("/entities/bell")["color"] == "gold"

    wait_for(lambda: voices(lab) == 0)
    lab.post("/devices/gear/set", wand={"position": [0, 2, 0], "rotation": [0, 0, 0, 1]})
    wait_for(is_ringing)
    wait_for(lambda: voices(lab) == 0)
    assert "Traceback" not in lab.log


def test_the_temple_s_bell_rings_and_then_a_loop_goes_on_and_what_has_ended_stays_so(folder):
    def starts():
        return [lab.get(f"/entities/{name}")["playing"]["started"] for name in ("hum", "fanfare")]

    def only_the_loop_is_left():
        wait_for(lambda: lab.get("/time")["seconds"] > starts()[1] + 0.3)
        wait_for(lambda: voices(lab) == 1, what=lambda: lab.status()["services"].get("audio"))

    with running_lab(folder, SITE, TEMPLE) as lab:
        ring_the_bell(lab)
        (folder / "world.py").write_text(LASTING)
        wait_for(lambda: "hum" in lab.get("/entities"))
        first = starts()
        only_the_loop_is_left()
        named = ("sound lost", "lost.wav", "world.py, line 6")
        wait_for(lambda: any(all(words in fault for words in named) for fault in lab.status()["faults"]))
        assert "world.py, line 6" in lab.log
        (folder / "world.py").write_text(LASTING.replace("world.run()", 'world.add("new")\nworld.run()'))
        wait_for(lambda: "new" in lab.get("/entities"))
        assert starts() == first
        saved = lab.http.get("/scene").content
        lab.post("/scene/reset")
        wait_for(lambda: "hum" in lab.get("/entities"))
        assert starts() != first
        only_the_loop_is_left()

    (elsewhere := folder / "elsewhere").mkdir()
    for is_restart in (False, True):
        with running_lab(elsewhere, SITE) as lab:
            if not is_restart:
                assert lab.http.put("/scene", content=saved).json()["assets"] == 2
            digest = lab.get("/entities/fanfare")["sound_file"]
            assert next(lab.data.rglob(digest)).read_bytes() == (folder / "fanfare.wav").read_bytes()
            assert starts() == first and lab.get("/time")["seconds"] > first[1] + 0.2
            only_the_loop_is_left()
