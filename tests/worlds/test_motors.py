import numpy as np
import pytest
from PIL import Image

from cyclorama import Refusal, rotation
from cyclorama_core.behaviours.motors import Rotation
from tests.support.tracker import about, matrix_of


def approx(value, within=0.02):
    return pytest.approx(value, abs=within)


def shown(lab, entity):
    """Where the participant's frame has it, which is computed apart from what the script reads."""

    async def first_packet():
        return await anext(lab.world.packets(entity.source("position")))

    return lab.run(first_packet())[entity.source("position")]


def test_a_motor_moves_what_is_shown_without_any_commit(lab, world):
    cart = world.add("cart", position=(1, 0, 0))
    cart.attach("linear", velocity=(0, 0, -0.5))
    lab.step(0.001)
    revision = world._session.scene.revision
    lab.step(10)
    assert cart.position == approx((1, 0, -5)) and shown(lab, cart) == approx((1, 0, -5))
    assert world._session.scene.revision == revision


def test_tuning_goes_on_from_where_it_is_and_detaching_leaves_it_there(lab, world):
    fan = world.add("fan", rotation={"pitch": 30})
    motor = fan.attach("rotation", axis="y", speed=10)
    lab.step(2)
    motor.tune(speed=-50)
    lab.step(1)
    motor.detach()
    lab.step(5)
    assert matrix_of(fan.rotation) == approx(about("y", -30) @ about("x", 30))


def test_an_endless_motor_is_the_only_writer_but_a_tween_gives_way(lab, world):
    fan = world.add("fan")
    fan.attach("rotation")
    glide = fan.tween(10, position=(10, 0, 0), ease="linear")
    lab.step(1)
    with pytest.raises(Refusal, match="rotation is written by its behaviour 'rotation'"):
        fan.rotation = rotation(yaw=5)
    fan.position = (0, 3, 0)
    lab.run(glide)
    lab.step(1)
    assert fan.position == (0, 3, 0) and world.time < 3


def test_rotation_stays_exact_after_weeks():
    parameters = np.array([[0, 0, 0, 1, 0, 1, 0, 0, 6 / 720]]).T
    turned = Rotation.evaluate(parameters, np.array([60 * 86400 + 15.0]))[:, 0]
    assert matrix_of(turned) == approx(about("y", 90), 1e-5)


def test_a_pendulum_keeps_its_rest_when_tuned(lab, world):
    bob = world.add("bob")
    swing = bob.attach("pendulum", angle=30, period=4)
    lab.step(1)
    assert bob.rotation == approx(rotation(roll=30))
    swing.tune(angle=10)
    lab.step(2)
    assert bob.rotation == approx(rotation(roll=-10))


def test_tweens_are_awaitable_and_end_exactly(lab, world):
    lamp = world.add("lamp", color="black", size=1)
    tween = lamp.tween(2, position=(4, 0, 0), rotation={"yaw": 170}, color="white", size=(3, 1, 1), scale=2)
    lab.step(1)
    assert lamp.position + lamp.color + lamp.size == approx((2, 0, 0, 0.5, 0.5, 0.5, 2, 1, 1))
    assert lamp.rotation == approx(rotation(yaw=85))
    lab.run(tween)
    assert (lamp.position, lamp.color, lamp.scale, world.time) == ((4, 0, 0), (1, 1, 1), 2, approx(2.1, 0.1))


def test_a_chain_starts_each_link_as_the_last_ends_and_a_cue_starts_it_again(lab, world):
    lift = world.add("lift")
    lift.attach("linear", name="up", on="go", velocity=(0, 1, 0), duration=1).then(
        "linear", velocity=(1, 0, 0), duration=2
    )
    for laps in (0, 1, 2):
        lab.step(4)
        assert lift.position == approx((2 * laps, laps, 0), 1e-5)
        world.cue("go")


def test_keyframes_can_go_back_and_forth(lab, world):
    keys = [{"time": 1, "position": (2, 0, 0)}, {"time": 2, "scale": 3}]
    probe = world.add("probe")
    probe.attach("keyframes", keys=keys, repeat="back-and-forth")
    seen = []
    for _ in range(4):
        lab.step(0.5 if not seen else 1)
        seen += [probe.position[0], probe.scale]
    assert seen == approx([1, 1, 2, 2, 2, 2, 1, 1])


@pytest.mark.parametrize("ahead", [-0.5, 0.5])
def test_keyframes_can_count_from_a_world_time(lab, world, ahead):
    probe, start = world.add("probe"), world.time + ahead
    probe.attach("keyframes", keys=[{"time": 2, "position": (2, 0, 0)}], start=start)
    for _ in range(4):
        lab.step(0.4)
        assert probe.position[0] == approx(np.clip(world.time - start, 0, 2))


def test_a_path_passes_through_its_points_at_a_steady_speed_facing_ahead(lab, world):
    points = [(0, 0, 0), (4, 0, -1), (5, 1, -6), (-1, 0, -4)]
    bird, trail, noses = world.add("bird"), [], []
    bird.attach("path", points=points, speed=2, repeat="loop")
    for _ in range(240):
        lab.step(0.05)
        trail.append(bird.position)
        noses.append(-matrix_of(bird.rotation)[:, 2])
    velocity = np.diff(trail, axis=0) / 0.05
    assert np.linalg.norm(velocity, axis=1) == approx(2, 0.03)
    assert (np.einsum("ij,ij->i", velocity / 2, noses[1:]) > 0.97).all()
    assert all(np.linalg.norm(np.subtract(trail, point), axis=1).min() < 0.06 for point in points)


def test_a_wave_runs_through_a_group(lab, world):
    row = world.add_group("row", [(x, 0, 0) for x in range(4)])
    row.attach_members("wave", amplitude=(0, 1, 0), period=4, wavelength=4)
    for crest in (0, 1):
        lab.step(1)
        assert [member.position[1] for member in row.members] == approx(np.roll([1, 0, -1, 0], crest))


def test_a_swarm_stays_within_its_radius_and_spreads_out(lab, world):
    bees = world.add_group("bees", np.zeros((30, 3)))
    bees.attach_members("swarm", radius=2)
    lab.step(7)
    places = np.array([bee.position for bee in bees.members])
    assert np.linalg.norm(places, axis=1).max() <= 2 and places.std(axis=0).min() > 0.1


def test_an_explosion_throws_pieces_outwards_and_ends(lab, world):
    starts = np.concatenate([np.eye(3), -np.eye(3)])
    vase = world.add_group("vase", starts)
    lab.run(vase.attach_members("explosion", gravity=0, duration=1))
    ends = np.array([piece.position for piece in vase.members])
    assert (np.einsum("ij,ij->i", starts, ends) > 2).all()


def test_a_texture_stack_cycles(lab, world):
    flag = world.add("flag")
    flag.attach(
        "texture-stack", images=[Image.new("RGB", (2, 2), color) for color in ("red", "blue")], rate=2
    )
    images = [lab.step(0.25 if index == 0 else 0.5) or flag.image for index in range(3)]
    assert images[0] == images[2] != images[1]


def test_pausing_stops_motors_and_timers_but_not_people(lab, world):
    cart, ticks = world.add("cart"), []
    cart.attach("linear", velocity=(1, 0, 0))
    world.every(0.5)(ticks.append)
    world.participant().fly(speed=1)
    lab.step(1.1)
    world.pause()
    lab.push_stick(forward=1)
    lab.step(5)
    assert (cart.position[0], shown(lab, cart)[0], len(ticks)) == (approx(1.1), approx(1.1), 2)
    assert lab["main.room"].position[2] == approx(-5, 0.1)
    world.resume(rate=2)
    lab.step(1)
    assert (cart.position[0], len(ticks)) == (approx(3.1), 6)
