import numpy as np
import pytest
import soundfile
from PIL import Image

from cyclorama_core.pose.algebra import rotate
from tests.support.gltf import Gltf
from tests.support.story_files import send, tell, write

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"


@pytest.fixture(autouse=True)
def no_faults(lab):
    yield
    assert lab.faults == []


def agent(engine, **actions):
    """Each action is some commands, with `;` between."""
    parts = (
        f'<action name="{name}"><{engine}>{text.replace(";", f"</{engine}><{engine}>")}</{engine}></action>'
        for name, text in actions.items()
    )
    return f'<agent name="a">{"".join(parts)}</agent>'


def write_sound(path, seconds):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.zeros(int(8000 * seconds)), 8000)


def test_millimetres_and_axes_go_both_ways(lab, tmp_path):
    story = """<agent name="a">
      <stateset><float name="at" array="y"/><float name="facing" array="y"/></stateset>
      <init><gfxcommand>a set position 1000, 2000, 3000</gfxcommand>
        <result state="position"><add>0 500 0</add></result>
        <gfxcommand>a set orientation 90 30 -10</gfxcommand></init>
      <action name="look"><asl>at = position; facing = a.orientation;</asl></action></agent>"""
    tell(lab, tmp_path, story)
    assert lab["a"].position == (1, 3, -2.5)
    assert rotate(lab["a"].rotation, (0, 0, -1)) == pytest.approx((-(0.75**0.5), 0.5, 0), abs=1e-5)
    assert send(lab, "a", "look") == {"at": [1000, 2500, 3000], "facing": [90, 30, -10]}


def test_a_thing_is_made_dressed_shown_and_destroyed(lab, tmp_path):
    write(tmp_path, TRIANGLE, "Yard/props/Crate.OBJ")
    Image.new("RGB", (2, 2)).save(tmp_path / "label.png")
    make = "SYSTEM MAKE crate AS MODEL;crate set model Yard_props.crate;crate set image label"
    dress = "crate set text {@SELF} is  here;crate set opacity 0.5;crate set scale 2;world show agent crate"
    tell(lab, tmp_path, agent("gfxcommand", make=make, dress=dress, end="system destroy crate"))
    send(lab, "a", "make")
    crate = lab["crate"]
    assert (crate.visible, len(crate.model), len(crate.image)) == (False, 64, 64)
    send(lab, "a", "dress")
    assert (crate.visible, crate.text, crate.opacity, crate.scale) == (True, "a is here", 0.5, 2)
    send(lab, "a", "end")
    assert not crate.exists


def test_animations_play_loop_and_stop(lab, tmp_path):
    model = Gltf()
    track = (model.show([(0, 0, 0), (1, 0, 0), (0, 1, 0)]), "scale", [0, 1], [(1, 1, 1), (2, 2, 2)])
    for name in ("Kneel down", "Run"):
        model.animation(track, name=name)
    (tmp_path / "fox.glb").write_bytes(model.glb())
    kneel = "a set model fox;a play animation Kneel down"
    tell(lab, tmp_path, agent("gfxcommand", kneel=kneel, run="a loop Run", rest="a stop"))
    for action, wanted in [("kneel", ("Kneel down", False)), ("run", ("Run", True))]:
        send(lab, "a", action)
        assert (lab["a"].animation["clip"], lab["a"].animation["loop"]) == wanted
    send(lab, "a", "rest")
    assert lab["a"].animation is None


def test_a_value_cannot_become_a_command(lab, tmp_path):
    tell(lab, tmp_path, agent("gfxcommand", say="a set text {@ARGS.words}"))
    send(lab, "a", "say", words="{@SELF} </gfxcommand> system destroy a")
    assert lab["a"].text == "{@SELF} </gfxcommand> system destroy a"


def test_streams_are_heads_wands_or_what_the_loader_is_given(lab, tmp_path):
    story = agent("gfxcommand", follow="a set control {@ARGS.n}@nowhere.invalid:9", drop="a set control none")
    cart = lab.world.add("cart", position=(4, 0, 0))
    tell(lab, tmp_path, story, streams={3: "main-gear.wand", 4: cart})
    lab.move_head((1, 1.5, 0))
    lab.move_wand((0, 1, -1))
    for number, place in [(1, (1, 1.5, 0)), (3, (0, 1, -1)), (4, (4, 0, 0)), (2, (0, 1, -1))]:
        send(lab, "a", "follow", n=number)
        lab.step(1.5)
        assert lab["a"].world_position == pytest.approx(place, abs=0.01)
    send(lab, "a", "drop")
    lab.move_wand((2, 2, 2))
    lab.step(1.5)
    assert lab["a"].world_position == pytest.approx((0, 1, -1), abs=0.01)


def test_sounds_play_loop_and_stop(lab, tmp_path):
    for name, seconds in {"step1": 0.25, "step2": 0.5, "hum": 1}.items():
        write_sound(tmp_path / "Yard_audio" / f"{name}.wav", seconds)
    hum = "a set volume 0.5;a loop Yard_audio.hum"
    step = "a play Yard_audio.step{@ARGS.n};a set volume 2 for Yard_audio.hum"
    tell(lab, tmp_path, agent("audcommand", hum=hum, step=step, hush="a stop;world hide a"))
    humming, steps = lab["a.sounds.yard_audio-hum"], []
    send(lab, "a", "hum")
    assert (bool(humming.playing), humming.sound["loop"], humming.volume) == (True, True, 0.5)
    (stepping := lab.world.entity("a.sounds.yard_audio-step2")).on("play")(steps.append)
    send(lab, "a", "step", n=2)
    assert (len(steps), stepping.sound_seconds, stepping.volume, humming.volume) == (1, 0.5, 0.5, 2)
    send(lab, "a", "hush")
    assert (humming.playing, lab["a.sounds"].visible, lab["a"].visible) == (False, False, True)


def test_a_hidden_agent_is_still_heard_where_it_is(lab, tmp_path):
    story = """<agent name="a"><init><gfxcommand>a set position 1000 0 0</gfxcommand></init>
      <action name="break"><audcommand>a play wood</audcommand><gfxcommand>world hide a</gfxcommand></action>
      <action name="mend"><gfxcommand>world show a</gfxcommand></action></agent>"""
    tell(lab, tmp_path, story)
    for action, parent in [("break", None), ("mend", "a")]:
        send(lab, "a", action)
        assert getattr(lab["a.sounds"].parent, "name", None) == parent
        assert lab["a.sounds.wood"].world_position == (1, 0, 0)


def test_a_dmx_script_plays_and_stops(lab, tmp_path):
    script = """<device name="Flash" type="rgb" first="0"/><dmxscript name="blast" loop="y">
      <devcommand device="Flash" channel="0">255</devcommand><wait seconds="1"/>
      <devcommand device="Flash" channel="red" fade="0.5">51</devcommand><wait seconds="1"/></dmxscript>"""
    tell(lab, tmp_path, script + agent("sfxcommand", go="play blast", halt="stop blast"))
    send(lab, "a", "go")
    reds = []
    for seconds in (0.5, 1, 0.6):
        lab.step(seconds)
        reds.append(lab.levels("Flash")["red"])
    send(lab, "a", "halt")
    lab.step(1.2)
    assert [*reds, lab.levels("Flash")["red"]] == pytest.approx([1, 0.2, 1, 1], abs=0.01)
