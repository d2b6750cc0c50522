"""The two worlds, used as their visitors would."""

import asyncio
from pathlib import Path

import numpy as np
import pytest

from cyclorama.science.surfaces import Network, read_network
from cyclorama.science.symbots import Population, read_population
from cyclorama.testing import Simulation
from cyclorama_cli.check import describe_file
from cyclorama_core.pose.algebra import carry
from cyclorama_examples.worlds.surfaces_parts import pen

TURN = np.linspace(0, 2 * np.pi, 25)
CIRCLE = 0.4 * np.column_stack([np.cos(TURN), np.sin(TURN), 0 * TURN])


def in_world(entity, point):
    return np.array(carry(entity._world_placement(), tuple(point)))


def drag(lab, move, places):
    move(places[0])
    lab.press()
    for place in places[1:]:
        move(place)
    lab.release()
    lab.step(0.2)


def saved(lab, name):
    return Path(lab.run(lab.world.save_result("here.txt", "x")).path).with_name(name)


@pytest.fixture
def studio():
    with Simulation("surfaces", frame_rate=30) as lab:
        lab.step(0.2)
        yield lab


def test_a_ball_is_drawn_in_the_air_and_exported(studio):
    def nib_at(point):
        studio.move_wand(in_world(studio["model"], np.add(point, (0, 0, 0.06))))

    studio.click("Network-controls.Clear")
    studio.click("Network-controls.Export mesh")
    assert "no patch to export" in studio["notice"].text
    for axis in range(3):
        drag(studio, nib_at, np.roll(CIRCLE, axis, axis=1))
    assert studio["notice"].text == "12 curves, 8 patches, watertight"
    studio.click(button=1)
    assert "4 patches" in studio["notice"].text
    studio.move_wand((0.25, 1.2, -0.35))
    for button in ("Tools-controls.Redo", "Network-controls.Export mesh", "Network-controls.Save network"):
        studio.click(button)
    assert describe_file(str(saved(studio, "surface.obj")))[0].startswith("model: 13824 triangles")
    assert read_network(saved(studio, "network.curves")).is_closed


def test_a_ball_is_drawn_by_aiming_alone(studio, monkeypatch):
    monkeypatch.setattr(pen, "uses_a_mouse", lambda _: True)
    studio.click("Network-controls.Clear")
    for button in ("Turn", "Tip", "Face front"):
        drag(studio, studio.point_at, [in_world(studio["stand"], 1.25 * point) for point in CIRCLE])
        for _ in range(2):
            studio.click(f"Tools-controls.{button}")
    assert studio["notice"].text == "12 curves, 8 patches, watertight"
    halves = [in_world(studio["model"], point) for point in np.linspace((0.27, 0.02, 0.3), (0, 0.27, 0.3), 8)]
    drag(studio, studio.point_at, halves)
    network = studio.script["studio"].network
    assert len(network.patches) == 9 and network.is_closed
    assert np.linalg.norm(network.curves, axis=2) == pytest.approx(0.4, abs=0.03)


def test_the_flask_is_pulled_opened_erased_and_turned(studio):
    state, model = studio.script["studio"], studio["model"]
    first = state.network
    front = first.joints[first.joints[:, 2].argmax()]
    studio.point_at(in_world(model, front))
    studio.press()
    studio.point_at(in_world(model, np.add(front, (0, 0.2, 0))))
    studio.step(0.1)
    assert state.network is first and np.abs(state.preview.curves - first.curves).max() > 0.15
    studio.release()
    studio.step(0.1)
    assert state.network.is_closed and np.abs(state.network.curves - first.curves).max() > 0.15
    studio.click("Network-controls.Start again")
    studio.click("Tools-controls.Tool.3")
    for expected in ("89 patches, open", "90 patches, watertight"):
        studio.click(in_world(model, front))
        assert expected in studio["notice"].text
    studio.click("Tools-controls.Tool.2")
    studio.click(in_world(model, first.curves[first.curves[:, 12, 2].argmax(), 12]))
    assert studio["notice"].text == "175 curves, 89 patches, watertight"
    studio.push_stick(right=1)
    studio.step(0.5)
    assert model.rotation[1] > 0.1


def test_the_users_own_curves_are_shown(tmp_path, monkeypatch):
    (path := tmp_path / "ring.curves").write_text(Network.of([CIRCLE]).to_json())
    monkeypatch.setenv("CYCLORAMA_OPTIONS", f"file={path}")
    with Simulation("surfaces", frame_rate=15) as lab:
        assert lab["notice"].text == "4 curves, 1 patch, open"


@pytest.fixture
def pit(monkeypatch):
    monkeypatch.setenv("CYCLORAMA_OPTIONS", "population=16")
    with Simulation("symbots", frame_rate=20) as lab:
        lab.step(0.2)
        yield lab


def generation(lab):
    return int(lab["notice"].text.split()[1].rstrip(","))


def test_evolution_is_controlled_from_the_room_and_the_console(pit):
    pit.step_until(lambda: generation(pit) == 1)
    pit["Evolution.Pace"].value = 10
    pit.step(1)
    assert pit["Evolution-controls.Pace"].value == pytest.approx(10, abs=1e-3) and generation(pit) > 6
    knob = np.array(pit["Evolution-controls.Mutation.knob"].world_position)
    drag(pit, pit.point_at, np.linspace(knob, np.add(knob, (0.6, 0, 0)), 4))
    assert pit["Evolution.Mutation"].value == pytest.approx(0.5, abs=1e-3)
    pit.click("Evolution-controls.Evolve")
    pit.step(0.2)
    stopped = generation(pit)
    pit["Evolution.Step"].send("click")
    pit.step(0.5)
    assert generation(pit) == stopped + 1
    pit.click("Files-controls.Save population")
    assert read_population(saved(pit, "population.symbots")).generation == stopped + 1
    pit.step_until(lambda: pit["kept.population-0-16"].data)
    assert Population.from_json(pit["kept.population-0-16"].data).generation == stopped + 1
    pit.click("Evolution-controls.Reset")
    assert generation(pit) == 0


def test_food_is_placed_and_led_while_a_generation_is_being_bred(pit, monkeypatch):
    to_thread = asyncio.to_thread
    monkeypatch.setattr(asyncio, "to_thread", lambda *_: asyncio.Future())  # a thread that never ends
    arena, table = pit.script["arena"], pit["table"]
    pit.step(1.2)
    pit.click("Evolution-controls.Wild food")
    pit.click(in_world(table, (0.1, 0, 0.05)))
    assert arena.food.tolist() == [pytest.approx([0.1, 0.05], abs=0.01)]
    pit.point_at("lure")
    pit.press()
    pit.point_at(in_world(table, (-0.2, 0.05, 0.1)))
    pit.step(0.3)
    assert arena.lure == pytest.approx((-0.2, 0.1), abs=0.1)
    pit.release()
    assert generation(pit) == 0

    monkeypatch.setattr(asyncio, "to_thread", to_thread)
    pit["symbot.4"].send("press")
    pit.click("Files-controls.Export the ringed run")
    pit.step(0.1)
    assert pit["halo"].parent.name == "symbot.4"
    assert "symbot-5.csv and symbot-5.gltf" in pit["receipt"].text
    assert describe_file(str(saved(pit, "symbot-5.csv")))[0].startswith("table:")


def test_a_saved_population_is_taken_up(tmp_path, monkeypatch):
    (path := tmp_path / "old.symbots").write_text(Population.random(8).bred().bred().to_json())
    monkeypatch.setenv("CYCLORAMA_OPTIONS", f"file={path}")
    with Simulation("symbots", frame_rate=15) as lab:
        assert generation(lab) == 2
        lab.world.add(lab.script["kept"]._entity.name, data=Population.random(8).to_json())
        lab.step(0.1)
        assert generation(lab) == 0
