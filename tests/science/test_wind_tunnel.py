import numpy as np
import pytest

from cyclorama.science.flow.messages import Parameter
from cyclorama.science.flow.particles import probe
from cyclorama.science.flow.serving import FlowServer
from cyclorama.testing import Simulation
from cyclorama_core.models.streams import geometry_of
from cyclorama_core.panels import name_for
from cyclorama_core.plugins import registry
from tests.support.flows import DATA, needs_data, sector, swirl
from tests.support.lab import running_lab, wait_for


def shown(lab, name):
    """The vertices that the screens are sent, in the tunnel."""
    stream, _ = lab.world._session._streams.get(f"tunnel.{name}", (None, 0))
    return geometry_of(stream, None).vertices["position"] if stream else np.zeros((0, 3))


def drag(lab, name, by):
    lab.point_at(name)
    lab.press()
    lab.point_at(np.add(lab[name].world_position, by))
    lab.step(0.2)
    lab.release()
    lab.step(0.2)


@pytest.fixture(scope="module")
def lab():
    with Simulation("wind-tunnel", frame_rate=20) as simulation:
        simulation.step(0.4)
        yield simulation
        assert simulation.faults == []


def test_smoke_comes_from_the_rake_while_a_hand_holds_it(lab):
    before = lab["tunnel.rake-handle"].position
    lab.point_at("tunnel.rake-handle")
    lab.press()
    lab.point_at(np.add(lab["tunnel.rake-handle"].world_position, (0.4, 0.3, 0)))
    lab.step(0.3)
    held = lab["tunnel.rake-handle"].position
    assert held[1] > before[1] + 0.2
    assert shown(lab, "rake")[-24:].mean(axis=0) == pytest.approx(held, abs=0.02)
    lab.release()


def test_the_arrows_and_the_slice_follow_their_handles(lab):
    arrows = shown(lab, "vectors").mean(axis=0)
    drag(lab, "tunnel.vectors-handle", (-0.3, 0, 0))
    assert shown(lab, "vectors").mean(axis=0)[0] < arrows[0] - 0.2
    lab["Flow.Slice"].setting = "across"
    lab.step(0.2)
    assert np.abs(shown(lab, "slice")[:, 0]).max() < 1e-4
    drag(lab, "tunnel.slice-handle", (0.3, 0, 0))
    assert shown(lab, "slice")[:, 0].mean() > 0.2


def test_the_solver_is_steered_from_the_console_and_from_the_room(lab):
    def wind():
        return probe(lab.script["source"].flow, (-3.5, 0, 4))[0, 0]

    lab["Solver.Wind"].setting = 0.4
    lab.step(0.3)
    assert lab["Solver-controls.Wind"].value == 0.4 and wind() == pytest.approx(0.4, abs=0.1)
    drag(lab, "Solver-controls.Wind.knob", (0.5, 0, 0))
    assert lab["Solver.Wind"].setting == pytest.approx(1.5) and wind() == pytest.approx(1.5, abs=0.2)


def test_the_buttons_choose_the_field_the_slice_and_the_block(lab):
    legend, lab["Flow.Slice"].setting = lab["legend.plate"].image, "grid j"
    lab["Wind tunnel.Slice position"].setting = 0.5
    lab.click("Flow-controls.Colour")
    lab.click("Flow-controls.Slice")
    lab.step(0.1)
    assert (lab["Flow-controls.Colour"].text, lab["Flow-controls.Slice"].text) == (
        "Colour: vorticity",
        "Slice: grid k",
    )
    assert lab["legend.plate"].image != legend
    whole = len(shown(lab, "slice"))
    lab.click("Flow-controls.Block")
    lab[f"Wind tunnel-controls.{name_for('Threshold, %')}"].value = 75
    lab.step(0.2)
    assert len(shown(lab, "slice")) < whole / 5 and lab["threshold"].text == "Pink line: 0.75"


def test_a_solver_in_another_process_brings_its_own_controls(monkeypatch):
    swirling = f"Solver-controls.{name_for('Swirl / s')}"

    def until(condition):
        wait_for(lambda: lab.step(0.05) or condition())

    with FlowServer([Parameter("Swirl / s", 0, 2, 1)], port=0) as server:
        monkeypatch.setenv("CYCLORAMA_OPTIONS", f"solver=127.0.0.1:{server.port}")
        with Simulation("wind-tunnel", frame_rate=10) as lab:
            assert "Waiting" in lab["title"].text
            server.publish(swirl([sector(0, 30, 5)], repeats=12))
            until(lambda: len(shown(lab, "rake")) > 100)
            lab[swirling].value = 2
            until(lambda: server.values["Swirl / s"] > 1.99)
            server.publish(swirl([sector(0, 180), sector(180, 360)]))
            until(lambda: lab["Flow.Block"]["control"]["options"] == ["all", "1", "2"])
            lab.step(0.3)
            assert lab[swirling].value == pytest.approx(2) and server.values["Swirl / s"] > 1.99
            lab.script["source"].close()


def test_another_solver_replaces_the_sliders_whatever_their_names_and_number():
    with Simulation("wind-tunnel", frame_rate=10) as lab:
        source, steered = lab.script["source"], {}
        lab.step_until(lambda: lab.script["controls"].steering)
        source.advance = lambda _, values: steered.update(values)
        source.parameters = [Parameter("Block", 0, 1, 0), Parameter("Wind", 5, 9, 6)]
        lab.step_until(lambda: "Block" in steered)
        lab["Solver.Wind"].setting = 8
        lab.step_until(lambda: steered["Wind"] == 8)
        assert lab["Solver.Wind"].setting == 8 and not lab.world.entity("Solver.Spin").exists
        source.parameters = []
        lab.step_until(lambda: not lab.world.entity("Solver").exists)
        lab.step(0.2)
        lab.click("Flow-controls.Colour")
        lab.step(0.1)
        assert lab["Flow.Colour"].setting == "vorticity" and lab.faults == []


@needs_data
@pytest.mark.parametrize("file", ["plot3d/bluntfinxyz.bin", "plot3d/multi-ascii.q", "office.binary.vtk"])
def test_real_files_fill_the_tunnel(monkeypatch, file):
    monkeypatch.setenv("CYCLORAMA_OPTIONS", f"file='{DATA / file}'")
    with Simulation("wind-tunnel", frame_rate=10) as lab:
        lab.step(0.5)
        half = lab.script["tunnel"].fit.half
        for name in ("slice", "slice-isolines", "rake"):
            assert len(shown(lab, name)) > 100 and (np.abs(shown(lab, name)) < half + 0.01).all()
        assert len(shown(lab, "vectors")) > 100


def test_it_is_drawn_on_the_workbench_and_steered_over_rest(tmp_path):
    site = registry.locate("site", "workbench").read_text().split("[devices")[0]
    site = "frame_rate = 5\n" + site.replace("1152, 768", "288, 192").replace('"anaglyph"', '"mono"')
    with running_lab(tmp_path, site, "wind-tunnel") as real:

        def teal():
            """The share of the picture that has the colour of the undisturbed wind."""
            red, green, blue = np.moveaxis(real.image("table")[..., :3].astype(int), -1, 0)
            return ((green > red + 60) & (green > blue - 20)).mean()

        wait_for(lambda: teal() > 0.1, what=lambda: real.log)
        real.post("/controls/Solver.Wind", value=0.2)
        wait_for(lambda: teal() < 0.05, what=lambda: real.log)
        real.wait_until_faultless()
        assert "Traceback" not in real.log
