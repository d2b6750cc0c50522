import json
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from cyclorama import Refusal
from cyclorama.science.flow.messages import Parameter, pack, unpack
from cyclorama.science.flow.particles import probe
from cyclorama.science.flow.serving import FlowServer
from cyclorama.science.flow.sources import LocalSolver, RemoteSolver
from cyclorama_examples.worlds.wind_tunnel_parts.solver import CylinderWake
from tests.support.flows import sector, swirl
from tests.support.lab import wait_for

WIND = [Parameter("Wind", 0, 2, 1)]


def test_a_step_arrives_whole_and_a_damaged_one_is_refused():
    block = sector(0, 30, 5)
    flow = swirl([block], [block[..., 0] > 3.9], repeats=12)
    heading, content = pack(flow, with_grid=True)
    first = unpack(heading, content, None)
    assert (first.grid.is_open == flow.grid.is_open).all() and first.grid.repeats == 12
    later = unpack(*pack(flow, with_grid=False), first.grid)
    assert (
        later.grid is first.grid
        and np.allclose(later.velocity, flow.velocity)
        and np.allclose(later["x"], flow["x"])
    )
    for length in np.random.default_rng(0).integers(0, len(content), 30):
        with pytest.raises(Refusal, match="bytes"):
            unpack(heading, content[:length], None)
    with pytest.raises(Refusal, match="must have a grid"):
        unpack(*pack(flow, with_grid=False), None)


def test_steering_stays_within_its_ends_and_a_restarted_solver_is_found_again():
    with FlowServer(WIND, port=0) as server:
        link = RemoteSolver(f"127.0.0.1:{server.port}")
        wait_for(lambda: link.parameters)
        link.advance(0, {"Wind": 7, "Other": 1})
        wait_for(lambda: server.values == {"Wind": 2})
        server.publish(swirl([sector(0, 90)]))
        first = wait_for(lambda: link.flow)
    with closing(link):
        wait_for(lambda: "Waiting" in link.title)
        assert link.flow is first
        with FlowServer(WIND, server.port) as again:
            again.publish(swirl([sector(0, 90), sector(90, 180)]))
            wait_for(lambda: len(link.flow.grid.shapes) == 2)


def test_the_server_turns_away_pages_and_nonsense():
    with FlowServer(WIND, port=0) as server:
        address = f"ws://127.0.0.1:{server.port}"
        with pytest.raises(InvalidStatus), connect(address, origin="http://localhost", proxy=None):
            pass
        with connect(address, proxy=None) as link:
            assert json.loads(link.recv())["parameters"] == [
                {"name": "Wind", "low": 0, "high": 2, "value": 1}
            ]
            link.send('{"values": {"Wind": "much"}}')
            with pytest.raises(ConnectionClosed, match="not an order"):
                link.recv()
        with pytest.raises(Refusal, match="cannot listen"):
            FlowServer(WIND, server.port)
    with pytest.raises(Refusal, match="HOST or HOST:PORT"):
        RemoteSolver("127.0.0.1:port")


def test_the_example_solver_is_steered_in_another_process():
    command = [sys.executable, "-m", "cyclorama_examples.worlds.wind_tunnel_parts.solver", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as solver:
        try:
            with closing(RemoteSolver(f"127.0.0.1:{solver.stdout.readline().split()[-1]}")) as link:
                began = wait_for(lambda: link.flow).time
                link.advance(0, {"Wind": 0.3})
                wait_for(lambda: probe(link.flow, (-3.5, 0, 4))[0, 0] < 0.4)
                assert link.flow.time > began and link.pace > 0
        finally:
            solver.kill()


def test_the_wake_sheds_vortices_at_the_rate_that_experiments_give():
    """At a Reynolds number of 100, the Strouhal number is about 0.165."""
    solver, sideways = CylinderWake(), []
    for _ in range(140):
        solver.step(0.5, {"Wind": 1, "Viscosity": 0.02, "Spin": 0})
        sideways.append(probe(solver.flow(), (5, 0, 0))[0, 2])
    rises = np.flatnonzero(np.diff(np.sign(sideways)) > 0)[-3:]
    assert 2 / (0.5 * np.diff(rises).mean()) == pytest.approx(0.165, abs=0.015) and max(sideways[-30:]) > 0.3


def test_the_solver_bears_jumps_between_the_ends_of_its_sliders():
    solver = CylinderWake()
    for wind, viscosity, spin in [(1.5, 0.008, 3), (0.2, 0.1, -3), (1.5, 0.008, -3), (1.5, 0.008, 0)]:
        solver.step(2.5, {"Wind": wind, "Viscosity": viscosity, "Spin": spin})
        assert solver.flow()["speed"].max() < 7


def test_particles_neither_outrun_a_slow_solver_nor_fall_behind_it():
    source = LocalSolver(CylinderWake(), "wake", pace=2)
    drifted = sum(source.drift(0.1) for _ in range(20))
    assert drifted == pytest.approx(0, abs=0.21)
    source.advance(0.5, {})
    assert drifted + source.drift(0.01) == pytest.approx(source.flow.time, abs=0.21)
