"""The motion lane between simulated sites, whose services are the real ones."""

import math

import numpy as np
import pytest

from cyclorama import Points, Posture, World
from cyclorama.testing import Simulation
from cyclorama_core.bodies.figure import new_figure
from cyclorama_core.bodies.wire import pack_figures
from cyclorama_core.models.streams import EXPIRY_S
from cyclorama_examples.worlds.fairy_sports_parts.glade import CENTRE
from cyclorama_examples.worlds.hummingbird_parts import stage
from cyclorama_examples.worlds.hummingbird_parts.dance import ACT
from cyclorama_proto import subjects
from cyclorama_proto.link_motion import Bulletin, Receipt, Rows
from cyclorama_proto.sensors import PacketOrder
from cyclorama_world.link.motion.ledger import STAMP
from cyclorama_world.link.motion.rows import pose_words


def pipeline(site):
    return site.services["participant"]._pipeline


def shown(site, name):
    """Where that site's screens have an entity."""
    seen = pipeline(site)
    return seen.world_poses[seen.scene.find(name).slot, :3].astype(float)


def joint(guest, body, name):
    source = f"{body}.posture"
    return guest.ask(subjects.PACKET, PacketOrder([source])).values[source]["joints"][name][:3]


def hosts_name(guest, name):
    return next(each for each in guest.scene.by_name if each.endswith(f".{name}") and each[0] not in "AB")


@pytest.fixture(scope="module")
def lab():
    world = World("three-sites")
    world.on_join(lambda person: person.place())
    with Simulation(world, frame_rate=30, guests=["A", "B"], delay=0.06) as lab:
        lab.step_until(lambda: all(guest.is_linked for guest in lab.guests.values()))
        lab.step(1)
        yield lab
        assert not lab.faults


def test_heads_wands_and_bodies_go_both_ways_and_from_guest_to_guest(lab):
    a, b = lab.guests.values()
    lab.move_head((0.5, 1.2, 0), by="A.main")
    lab.move_wand((0.8, 1.1, -0.3), by="A.main")
    lab.move_head((-0.7, 1.5, 0.2))
    lab.step(3)
    assert lab["A.main.wand"].world_position == pytest.approx((0.8, 1.1, -0.3))
    assert shown(b, "A.main.head") == pytest.approx((0.5, 1.2, 0))
    assert shown(a, hosts_name(a, "main.head")) == pytest.approx((-0.7, 1.5, 0.2))
    for name in ("head", "right_hand", "left_foot"):
        at_home = joint(a, "main.body", name)
        assert joint(b, "A.main.body", name) == pytest.approx(at_home, abs=0.02)
        assert lab.run(lab.world.body("A.main.body").joints())[name] == pytest.approx(at_home, abs=0.02)
    assert joint(a, hosts_name(a, "main.body"), "head")[0] == pytest.approx(-0.7, abs=0.15)


def test_what_a_script_moves_poses_and_streams_is_shown_smoothly(lab):
    world, guest = lab.world, lab.guests["A"]
    train, statue = world.add_group("train", [(0, 0, -3)], shape="box"), world.add_body("statue")
    cloud = world.add("cloud")
    statue.pose(Posture(places={"hips": (0, 0.6, 0)}))
    cloud.stream(Points([(0, 1, 0), (1, 2, 0)]))
    start, places = world.time, []
    timer = world.every(0.1)(lambda: train.move_members(positions=[(world.time - start, 0, -3)]))
    for _ in range(120):
        lab.step(1 / 30)
        places.append(shown(guest, "train.0")[0] if "train.0" in pipeline(guest).scene.by_name else 0)
    timer.cancel()
    assert np.diff(places[60:]) * 30 == pytest.approx(1, abs=0.1) and world.time - start - places[-1] < 0.25
    assert joint(guest, "statue", "hips")[1] == pytest.approx(0.6, abs=0.01)
    assert pipeline(guest).streams.shown["cloud"].vertices["position"].tolist() == [[0, 1, 0], [1, 2, 0]]

    guest.kill()
    guest.start()
    lab.step_until(lambda: guest.is_linked)
    lab.step(3)
    assert joint(guest, "statue", "hips")[1] == pytest.approx(0.6, abs=0.01)
    assert shown(guest, "train.0") == pytest.approx(lab["train.0"].position)
    lab.step(EXPIRY_S + 1)
    assert "cloud" in pipeline(guest).streams.shown
    cloud.stream(None)
    lab.step(0.5)
    assert not pipeline(guest).streams.shown
    statue.delete()


def test_a_guests_rows_count_only_for_its_own_people(lab):
    lab.world.add("vase", shape="box", position=(1, 1, -1))
    lab.step(0.5)
    scene, visit = lab.world._session.scene, lab.guests["A"].services["world"].visit
    names = ["vase", "main.head", "B.main.head", "B.main.room", "A.main.room"]
    before, table = [lab[name].position for name in names], np.zeros((scene.rows, 8), np.float32)
    table[:] = 9, 0, 9, 0, 0, 0, 1, 1
    poses = pose_words(np.array([scene.find(name).slot for name in names]), table).tobytes()
    lying = new_figure()
    lying[0, :3] = 5, 5, 5
    body = pack_figures(np.array([scene.find("B.main.body").slot], np.uint32), lying[None])
    stamps = np.zeros(len(names), STAMP)
    rows = Rows(poses, stamps.tobytes()), Rows(body, stamps[:1].tobytes())
    visit.post(subjects.BULLETINS, Bulletin(0, 0, scene.revision, Receipt(0, 0, False), *rows))
    for _ in range(15):
        lab.step(1 / 30)
        assert [lab[name].position for name in names[:-1]] == before[:-1]
        assert lab.run(lab.world.body("B.main.body").joints())["hips"][1] < 1.2
    assert lab["A.main.room"].position == (9, 0, 9)
    lab.world.participant("A.main").place()
    lab["vase"].delete()


def test_what_a_guest_holds_is_seen_by_all_and_knocks_things_over(lab):
    world = lab.world
    world.add("bat", shape="box", size=0.3, position=(0, 1, -1), grab=True, rigid="fixed")
    world.add("shelf", shape="box", size=(0.3, 0.7, 0.3), position=(0.6, 0.35, -1), rigid="fixed")
    ball = world.add("ball", shape="sphere", size=0.3, position=(0.6, 0.85, -1), rigid=True)
    hits = []
    ball.on("hit")(lambda signal: hits.append(signal.value["other"]))
    lab.move_wand((0, 1, -0.4), by="A.main")
    lab.step(1)
    lab.press(by="A.main")
    lab.step(0.5)
    for x in np.arange(0, 0.7, 0.05):
        lab.move_wand((x, 1, -0.4), by="A.main")
    lab.step(3)
    assert "bat" in hits and ball.position[0] > 0.9
    assert shown(lab.guests["B"], "bat") == pytest.approx((0.65, 1, -1), abs=0.01)
    assert math.dist(shown(lab.guests["A"], "ball"), ball.position) < 0.3
    lab.release(by="A.main")
    lab.step(0.5)
    for name in ("bat", "shelf", "ball"):
        lab[name].delete()


def test_distant_people_are_sent_less_often_and_show_no_steps(lab):
    guest, counts = lab.guests["B"], [0]
    take = pipeline(guest).smoother.receive
    slot = guest.scene.find("A.main.room").slot

    def count(motion, now):
        counts[-1] += slot in motion.rows.unpack()[0]
        take(motion, now)

    pipeline(guest).smoother.receive = count
    walker = lab.world.participant("A.main")
    walker.fly(speed=8)
    lab.move_wand((0, 1, 0), by="A.main")
    lab.step(0.5)
    lab.push_stick(forward=1, by="A.main")
    places = []
    for frame in range(300):
        counts += [0] * (frame % 30 == 0)
        lab.step(1 / 30)
        places.append(shown(guest, "A.main.room")[2])
    lab.push_stick(by="A.main")
    assert max(counts) >= 20 and counts[-1] <= 6
    assert np.diff(places[45:]) * 30 == pytest.approx(-8, rel=0.12)


def playing(monkeypatch, world, options):
    monkeypatch.setenv("CYCLORAMA_OPTIONS", options)
    return Simulation(world, frame_rate=30, guests=["G"], delay=0.06)


def test_a_far_player_who_strikes_the_halo_returns_the_torus(monkeypatch):
    with playing(monkeypatch, "fairy-sports", "right=@") as lab:
        guest, torus, hits = lab.guests["G"], lab["torus"], []
        torus.on("hit")(lambda signal: hits.append(signal.value["other"]))
        lab.step_until(lambda: lab["right.halo"].visible)
        lab.move_head((-0.5, 1.6, 0.1), by="G.main")
        lab.move_wand((-0.3, 1.0, -0.45), {"yaw": -90}, by="G.main")
        lab.step(3)
        assert shown(guest, "main.room") == pytest.approx((1.7, 0, CENTRE[2]), abs=0.01)
        assert math.dist(lab["right"].position, (1.7, 0, 0)) > 2

        torus.set(position=(1.25, 3.4, 0), rotation={"yaw": 0})
        torus.launch((0, 0, 0), (0, 0, 0))
        lab.step(0.6)
        lab.step_until(lambda: shown(guest, "right.halo")[1] < 1.9, timeout=3)
        halo, true, late = shown(guest, "right.halo")[1], torus.position[1], shown(guest, "torus")[1]
        assert halo + 0.1 < true < late - 0.1
        hits.clear()
        for height in np.arange(1.1, 1.7, 0.1):
            lab.move_wand((-0.3, height, -0.45), {"yaw": -90}, by="G.main")
        lab.step(0.1)
        assert hits[0].startswith("G.main.b") and lab.run(torus.movement()).velocity[1] > 0.3
        skin = pipeline(guest).streams.shown["torus"].vertices["position"]
        assert 0.7 < np.ptp(skin, axis=0).max() < 1.3
        assert guest.scene.find("right-score").values == lab.world._session.scene.find("right-score").values

        guest.kill()
        lab.step_until(lambda: not lab["right.halo"].visible, timeout=10)
        lab.step_until(lambda: lab.script["referee"].passes >= 2, timeout=40)
        assert not lab.faults


def test_a_far_player_who_comes_back_is_put_at_their_end_and_their_lag_is_heard(monkeypatch):
    with playing(monkeypatch, "fairy-sports", "right=@") as lab:
        guest, far_end = lab.guests["G"], lab.script["casting"]._parts[0].on_change.__self__
        lab.world.participant("G.main").place((5, 0, 5))
        lab.step(0.3)
        guest.kill()
        lab.step_until(lambda: not lab["right.halo"].visible, timeout=10)
        far_end._lead_s = 0
        guest.start()
        lab.step_until(lambda: far_end._lead_s, timeout=12)
        assert lab["G.main.room"].position[::2] == pytest.approx((1.7, 0), abs=0.01)


def test_a_far_dancer_takes_the_stage_and_changes_form(monkeypatch):
    with playing(monkeypatch, "hummingbird", "dancer=@G") as lab:
        guest, worn = lab.guests["G"], set()
        lab.step_until(lambda: not lab["dancer"].visible)
        lab.move_head((0.6, 1.6, 0), by="G.main")
        while len(worn - {None}) < 2:
            lab.step(0.5)
            worn.add(guest.scene.find("main.body").values.get("model"))
            assert lab.world.time < ACT + 5
        head = lab.run(lab.world.body("G.main.body").joints())["head"]
        assert head == pytest.approx(tuple(np.add(stage.CENTRE, (-0.6, 1.55, -0.08))), abs=0.2)
        guest.kill()
        lab.step_until(lambda: lab["dancer"].visible, timeout=10)
        assert not lab.faults
