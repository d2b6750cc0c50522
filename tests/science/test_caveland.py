"""The built-in world, walked through."""

import math

import numpy as np
import pytest

from cyclorama.science.isosurfaces import surface_net
from cyclorama.testing import Simulation
from cyclorama_examples.worlds.caveland_parts import machines, noises, plan
from cyclorama_examples.worlds.caveland_parts.ball import HOME
from tests.support.declared import declare, view_from
from tests.support.screens import drawn_room, wall


def entered(guests):
    with Simulation("caveland", frame_rate=10, guests=guests) as simulation:
        simulation.move_head((0, 1.6, 0))
        yield simulation
        assert not simulation.faults


@pytest.fixture(scope="module")
def caves():
    """Without physics, which moves only the ball and would be half the cost of the long walks."""
    for simulation in entered([]):
        simulation["ball"].rigid = None
        simulation._tasks["physics"].cancel()
        yield simulation


@pytest.fixture(scope="module")
def visited():
    """A guest's site would make each of the long walks cost two thirds more."""
    yield from entered(["far"])


@pytest.fixture
def lab(caves):
    yield caves
    caves.world.resume()
    caves.push_stick()
    assert not caves.faults


def put(lab, place, person="main"):
    lab.world.participant(person).place(place)
    lab.step(0.4)


def feet(lab):
    return lab["main.room"].world_position


def walk(lab, *places):
    """With the stick, as a visitor does. A wall or a fall in the way fails it."""
    for x, y, z in places:
        east, _, south = np.subtract((x, y, z), start := feet(lab))
        lab.move_wand((0, 1.2, 0), {"yaw": math.degrees(math.atan2(-east, -south))})
        lab.push_stick(forward=1)
        far = math.hypot(east, south)
        due = lab.world.time + far + 2
        while math.dist(feet(lab)[::2], start[::2]) <= far - 0.45:
            assert lab.world.time < due, (x, y, z)
            lab.step(0.1)
        lab.push_stick()
        assert feet(lab)[1] == pytest.approx(y, abs=0.35), (x, y, z)


def test_the_guide_greets_whoever_arrives(lab):
    lab.step_until(lambda: lab["guide"]["speech"], timeout=1)
    assert "Welcome" in lab["guide"]["speech"]["text"]


def test_one_can_walk_all_round_by_the_lift_and_the_bridge(lab):
    put(lab, plan.START)
    walk(lab, *plan.SHORE[1:], *plan.SIDE, *plan.SIDE[-2::-1], *plan.WEST)
    lab.step(-lab.script["lift"].phase % machines.LIFT_ROUND)
    walk(lab, plan.LIFT)
    lab.step_until(lambda: feet(lab)[1] > plan.UPSTAIRS - 0.02, timeout=machines.LIFT_ROUND / 2)
    walk(lab, *plan.LEDGE, plan.on_bridge(0), *plan.EAST, *plan.RAMP, *plan.HOME)


@pytest.mark.parametrize(("floor", "landing"), [(0, plan.WEST[-1]), (1, plan.LEDGE[1])])
def test_the_lift_comes_when_it_is_called_from_the_other_floor(lab, floor, landing):
    heights = plan.LIFT[1], plan.UPSTAIRS
    put(lab, landing)
    lab.step(((1 - floor) * machines.LIFT_ROUND / 2 + 0.5 - lab.script["lift"].phase) % machines.LIFT_ROUND)
    lab.click(f"lift.call-{floor}")
    assert lab["lift"].position[1] == pytest.approx(heights[1 - floor], abs=0.1)
    lab.step(machines.LIFT_TAKES + 0.2)
    assert lab["lift"].position[1] == pytest.approx(heights[floor], abs=1e-3)


def test_the_bridge_sways_and_its_ropes_hold_one_back(lab):
    put(lab, plan.on_bridge(0))
    lab.move_wand((0, 1.2, 0))
    lab.push_stick(forward=1)
    tilts = [lab.step(0.3) or lab["bridge"].rotation[0] for _ in range(12)]
    assert min(tilts) < -0.02 < 0.02 < max(tilts) and math.dist(feet(lab), plan.on_bridge(0)) < 0.8


def test_whoever_steps_into_the_lava_is_back_at_the_start(lab):
    x, y = plan.lava_course(-20)
    put(lab, (float(x), float(y), -20))
    lab.step_until(lambda: math.dist(feet(lab), plan.START) < 0.2, timeout=2)


def test_the_side_cave_sleeps_until_somebody_comes_who_may_be_a_guest(visited):
    lab = visited
    put(lab, plan.START)
    zone, spheres = lab.script["side_cave"], lab.script["spheres"].spheres
    assert not zone.is_awake and not lab["main.pump"].visible
    put(lab, plan.SIDE[-1], "far.main")
    lab.step_until(lambda: zone.is_awake and any(each.knock.playing for each in spheres), timeout=20)
    assert lab["far.main.pump"].visible
    put(lab, plan.START, "far.main")
    lab.step_until(lambda: not zone.is_awake, timeout=2)


def test_the_effects_cost_no_commits(lab):
    put(lab, plan.LEDGE[1])
    lab.step(8)  # in which the guide ends her greeting
    scene = lab.world._session.scene
    revision, lamps = scene.revision, lab["brazier 1.light"].lamps
    lab.step(3)
    assert scene.revision == revision and lab["brazier 1.light"].lamps != lamps


def test_the_ball_bounces_on_the_rock_and_comes_back_from_the_lake(visited):
    lab, ball, hits, splashes = visited, visited["ball"], [], []
    ball.on("hit")(lambda hit: hits.append(hit.value["other"]))
    lab["splash"].on("play")(splashes.append)
    assert ball.position == pytest.approx(HOME, abs=0.03)
    ball.position = (0, 1.5, -1)
    lab.step(0.2)
    ball.launch((0, 0, -4))
    lab.step_until(lambda: splashes, timeout=5)
    assert hits[0] == "rock.lake"
    lab.step_until(lambda: math.dist(ball.position, HOME) < 0.05, timeout=4)


def test_the_console_fetches_the_ball_but_not_out_of_a_hand(visited):
    lab, ball, button = visited, visited["ball"], visited["Caveland.Fetch the ball"]
    put(lab, (HOME[0], 0, HOME[2] + 1))
    lab.point_at(ball)
    lab.press()
    lab.point_at(np.add(HOME, (1, 1, 0)))
    button.send("click")
    lab.step(0.3)
    assert ball.holder == "main" and math.dist(ball.position, HOME) > 0.3
    lab.release()
    button.send("click")
    lab.step(0.3)
    assert ball.holder is None and math.dist(ball.position, HOME) < 0.05


def test_the_tour_goes_everywhere_on_the_ground_and_ends_where_it_began(lab):
    tour, said, track = lab.script["tour"], [], []
    lab["guide"].on("speech.done")(lambda: said.append(math.dist(lab["guide"].world_position, feet(lab))))
    lab.click(button=1)
    lab.step(0.3)
    lab.world.resume(2.5)
    while tour.is_running and len(track) < 600:
        lab.step(0.2)
        track.append((*feet(lab), lab["main.room"].position[1] if tour.riders else 0))
    places, strayed = np.array(track)[:, :3], np.array(track)[:, 3]
    for sight in (plan.SIDE[-1], plan.on_bridge(0), plan.EAST[-1]):
        assert np.linalg.norm(places - sight, axis=1).min() < 0.6
    assert np.abs(strayed).max() < 0.35 and len(said) == 6 and max(said) < 4.5
    assert not tour.is_running and lab["main.room"].parent is None and math.dist(feet(lab), plan.START) < 0.3


def test_the_tour_goes_on_until_the_last_has_left_it(visited):
    lab, tour = visited, visited.script["tour"]
    for person in ("main", "far.main"):
        lab.click(button=1, by=person)
    lab.world.resume(4)
    lab.step_until(lambda: feet(lab)[0] < -2, timeout=30)
    lab.world.resume()
    lab.click(button=1)
    lab.step(0.5)
    assert [person.name for person in tour.riders] == ["far.main"] and feet(lab)[0] < -2
    lab.click(button=1, by="far.main")
    lab.step(3)
    assert not tour.is_running and lab["guide"].position == pytest.approx(plan.POST)


def test_each_cavern_rings_in_its_own_way(lab):
    decays = {lab[f"echo.{name}"].acoustics["decay"] for name in ("lake", "gorge", "pendulum", "spheres")}
    assert len(decays) == 4


@pytest.mark.parametrize("loop", [noises.crackle, noises.rumble, noises.hum, lambda: noises.creak(3.6)])
def test_a_loop_has_no_click_at_its_seam(loop):
    samples = loop()
    assert abs(samples[0] - samples[-1]) <= 1.1 * np.quantile(np.abs(np.diff(samples)), 0.999)


def test_the_surface_of_a_ball_of_air_is_round_and_faces_inwards():
    field = (5.2 - np.linalg.norm(np.indices((15, 16, 17)) - 7.0, axis=0)).astype(np.float32)
    vertices, triangles = surface_net(-field)
    a, b, c = (vertices - 7)[triangles.T]
    assert np.linalg.norm(vertices - 7, axis=1) == pytest.approx(5.2, abs=0.1)
    assert np.einsum("ij,ij", np.cross(a, b), c) / 6 == pytest.approx(-4 / 3 * np.pi * 5.2**3, rel=0.06)


def test_it_is_drawn_with_fire_mirrored_in_cool_water_and_the_lava_flows():
    with drawn_room(
        wall('mounted_on = "head"', corners=[[-1, -1, -1.5], [1, -1, -1.5], [-1, 1, -1.5]])
    ) as room:
        declare(room, "caveland")
        before = view_from(room, (0, 1.6, -2.5))
        room.wait(1)
        after = room.image()
    warmth = before[..., 0] - before[..., 2]
    fall, water = np.s_[75:95, 126:136], np.s_[125:160]
    assert warmth[fall].mean() > 100 and np.abs(after - before)[fall].mean() > 3
    assert warmth[water].max() > 60 and warmth[water].min() < -25
