from pathlib import Path

import pytest

from cyclorama.testing import Simulation

RIFLE = Path(__file__).with_name("rifle.py")


@pytest.fixture
def lab():
    with Simulation(RIFLE) as simulation:
        yield simulation
        assert simulation.faults == []


def buzzing(lab):
    return [name for name, level in lab.levels("vest").items() if level]


def test_every_case_of_the_rifle(lab):
    rifle, shots = lab.script["rifle"], []
    lab.script["shot"].on("play")(shots.append)
    for left in (2, 1, 0):
        lab.click()
        assert (rifle.ammo, len(shots), buzzing(lab)) == (left, 3 - left, [])
    for count in range(1, 9):
        lab.click()
        assert buzzing(lab) == [f"buzzer{each}" for each in range(count)]
    lab.click()
    assert (rifle.state, len(shots)) == ({"ammo": 0, "buzzer": 8}, 3)
    lab.click(button=1)
    assert (rifle.state, buzzing(lab)) == ({"ammo": 3, "buzzer": 0}, [])


def test_a_shot_puts_the_bulb_out_on_the_wall_and_over_dmx_until_it_mends(lab):
    bulb = lab.script["bulb"]
    lab.click((-1, 2, -3))
    assert (bulb.color, lab.levels("lamp")["dimmer"]) == ("yellow", 1)
    lab.click(bulb)
    assert (bulb.color, lab.levels("lamp")["dimmer"], bulb.shooter) == ("black", 0, "main")
    assert lab.step_until(lambda: bulb.mode == "lit") == pytest.approx(4.9, abs=0.15)
    assert bulb.color == "yellow"


def test_what_is_in_the_way_takes_the_shot(lab):
    crate, hits = lab.world.add("crate", shape="box", position=(0.6, 1.6, -1.7)), []
    crate.on("shot")(lambda signal: hits.append(signal.value))
    lab.click("bulb")
    assert (hits, lab.script["bulb"].mode) == ([{"by": "main"}], "lit")


def test_the_script_signals_hears_reads_and_sets(lab):
    rifle, bulb, heard, counts = lab.script["rifle"], lab.script["bulb"], [], []
    bulb.on("shot")(lambda: heard.append(bulb.mode))
    rifle.on_change("ammo")(counts.append)
    lab.point_at(bulb)
    rifle.ammo = 10
    lab.step(0.1)
    rifle.fire()
    lab.step(0.1)
    assert (heard, counts) == (["out"], [10, 9])
    with pytest.raises(ValueError, match="ammo is of the type int, and cannot be 'many'"):
        rifle.ammo = "many"


def test_the_manuals_example(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "stories.md").read_text()
    (script := tmp_path / "range.py").write_text(page.split("```python\n")[1].split("```")[0])
    with Simulation(script) as lab:
        assert lab.levels("lamp")["dimmer"] == 1
        lab.click("bulb")
        assert (lab.script["rifle"].ammo, lab["bulb"].color, lab.levels("lamp")["dimmer"]) == (29, "black", 0)
        assert lab.faults == []


@pytest.mark.parametrize(
    ("encoding", "newline", "indent"), [("utf-8-sig", "\r\n", "    "), ("utf-8", "\n", "\t")]
)
def test_a_script_from_any_editor(tmp_path, encoding, newline, indent):
    text = RIFLE.read_text().replace("    ", indent).replace("after=5", "on='größe', when=lambda self: 'é'")
    (script := tmp_path / "range.py").write_text(text, encoding, newline=newline)
    with Simulation(script) as lab:
        lab.click("bulb")
        lab["bulb"].send("größe")
        lab.step(0.1)
        assert (lab.script["bulb"].state, lab.faults) == ({"mode": "lit", "shooter": "main"}, [])
