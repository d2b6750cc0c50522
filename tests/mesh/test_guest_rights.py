"""What a guest may not do to its host, and a host to its guest."""

import random
from collections import deque
from contextlib import suppress
from copy import deepcopy
from itertools import product

import msgspec
import pytest
from msgspec.structs import replace
from PIL import Image

from cyclorama import Refusal
from cyclorama.testing import Simulation
from cyclorama_core.models.packed import pack_model
from cyclorama_proto import edits, link, subjects, wire
from cyclorama_proto.control import Command, Nothing
from cyclorama_proto.edits import Edit, Grab, Release, Update
from cyclorama_proto.link import Alteration, Hello
from cyclorama_proto.scene import Asset, BehaviourSpec, Commit, Entity, ProcessorSpec, Signal
from cyclorama_proto.sensors import ButtonEvent
from cyclorama_proto.site import Site
from cyclorama_proto.values import ORIGIN, UNPLACED, UNROTATED
from cyclorama_world.link.names import Names
from tests.support.avatars import gltf_avatar
from tests.support.guests import BESIDE_THE_HOST, assert_equal_scenes, place_at, playground


@pytest.fixture
def lab():
    with Simulation(playground(), frame_rate=20, guests=["far"], delay=0.02) as lab:
        yield lab


def visit_of(lab):
    return lab.guests["far"].services["world"].visit


def test_a_guests_own_services_are_refused_all_that_is_the_hosts(lab):
    far, revision = lab.guests["far"], lab._services["world"]._scene.revision
    for change in (
        Update("ball", {"color": "blue"}),
        Update("simulation.main.head", {"position": (0, 9, 0)}),
        Update("main.room", {"parent": "ball"}),
        edits.Put("mine", {}),
        edits.Put("local.ball", {"grab": True}),
        edits.Delete("ball"),
        edits.Bind("ball", "pose", "main.wand"),
        edits.Bind("main.room", "pose", None),
        edits.Attach("ball", "spin", BehaviourSpec("rotation")),
        edits.SetProcessor("simulation.far.main-fly", None),
        edits.SetLevels("lamp", {"dimmer": 1}),
        edits.Send("", "go"),
        edits.SetRate(0),
        edits.Clear(),
        Grab("ball", "simulation.main"),
    ):
        with pytest.raises(Refusal, match="guest in simulation's world") as refusal:
            far.ask(subjects.EDIT, Edit([change]))
        assert refusal.value.reason == "conflict"
    with pytest.raises(Refusal, match="guest in"):
        far.ask(subjects.RESET, Nothing())
    lab.step(0.2)
    assert lab._services["world"]._scene.revision == revision


def test_a_guest_keeps_its_own_devices_and_settings_to_itself(lab):
    far = lab.guests["far"]
    spare = [edits.SetDevice("spare", {"driver": "scripted"}), edits.Wear("main.head", "spare.head")]
    far.ask(subjects.EDIT, Edit([*spare, Update("main.room", {"eye_separation": 0.07})]))
    lab.world.participant("far.main").fly(speed=9)
    lab.world.participant("far.main").room.color = "red"
    lab.step(0.3)
    assert far.scene.bindings["main.head", "position"].source == "spare.head"
    assert far.scene.find("main.room").values["eye_separation"] == 0.07
    assert far.scene.flow.processors["simulation.far.main-fly"].settings["speed"] == 9
    assert not lab._services["world"]._scene.flow.devices


def test_a_guest_brings_an_avatar_and_nothing_but_an_avatar(lab):
    far, host = lab.guests["far"], lab._services["world"]
    digest = far.ask(subjects.PUT_ASSET, Asset(pack_model(gltf_avatar().model()))).digest
    dressed = far.ask(subjects.EDIT, Edit([Update("main.body", {"model": digest})], show="main.body"))
    assert dressed.entity.values["model"] == host._scene.find("far.main.body").values["model"] == digest

    visit, assets = visit_of(lab), far.services["world"]._authority.assets
    for content, why in ((b"#!/bin/sh", "model: "), (bytes(link.MOST_AVATAR_BYTES + 1), "the limit is")):
        far.services["world"]._wardrobe._offered.add(other := assets.put(content))
        with pytest.raises(Refusal, match=why):
            lab.run(visit.ask(subjects.ALTER, Alteration(Update("far.main.body", {"model": other}))))
        assert other not in host._authority.assets
        lab.step(0.1)


def test_the_host_refuses_what_a_changed_deputy_sends(lab):
    visit, host, heard = visit_of(lab), lab._services["world"], []
    lab.run(lab.world._session.lab.bus.listen(subjects.SIGNALS, heard.append))
    lab.run(lab.world._session.lab.bus.listen(subjects.BUTTONS, heard.append))
    lab.world.add("other", shape="box", grab=True)
    lab.step(0.2)
    revision, nowhere = host._scene.revision, (float("nan"),) * 3
    forbidden = [
        Grab("ball", "main"),
        Grab("floor", "far.main"),
        Grab("main.head", "far.main"),
        Release("ball", "main", UNPLACED),
        Release("ball", "far.main", UNPLACED, nowhere),
        Signal("bell", "press", ORIGIN, "main"),
        Signal("bell", "press", nowhere, "far.main"),
        Signal("floor", "press", ORIGIN, "far.main"),
        Signal("ball", "launch", {}, "far.main"),
        Signal("ball", "apply", None, "far.main"),
        Signal("", "hover", None, "far.main"),
        ButtonEvent("main-gear.wand", 0, True, 0, ORIGIN, UNROTATED),
        ButtonEvent("far.main.wand", 99, True, 0, ORIGIN, UNROTATED),
        ButtonEvent("far.main.wand", 0, True, 0, nowhere, UNROTATED),
    ]
    for deed in forbidden:
        visit.deeds.add(deed)
    for name, values in (
        ("main.head", {"position": ORIGIN}),
        ("main.body", {"color": "red"}),
        ("far.main.body", {"light": "point"}),
        ("far.main.room", {"parent": "ball"}),
    ):
        with pytest.raises(Refusal, match="may only"):
            lab.run(visit.ask(subjects.ALTER, Alteration(Update(name, values))))
    lab.step(0.5)
    assert host.report().details["link"]["guests"]["far"]["refused"] == len(forbidden)
    assert (
        host._scene.revision == revision
        and [each for each in heard if getattr(each, "name", "") != "lag"] == []
    )
    for name in ("ball", "other"):
        visit.deeds.add(Grab(name, "far.main"))
    lab.step(0.03)
    assert host._scene.find("other").holder is None


def test_a_flood_is_paced_and_loses_nothing(lab):
    visit, heard = visit_of(lab), []
    lab["bell"].on("press")(lambda signal: heard.append(signal.value[0]))
    for number in range(1500):
        visit.deeds.add(Signal("bell", "press", (number, 0, 0), "far.main"))
    lab.step(1)
    assert len(heard) <= 2 * link.DEEDS_A_SECOND + 1
    lab.step_until(lambda: len(heard) >= 1500)
    assert heard == list(range(1500)) and lab.guests["far"].is_linked


@pytest.mark.parametrize(
    ("run", "people", "why"),
    [
        ("other", ["main"], "another lab is here"),
        (None, map(str, range(33)), "from 1 to 32"),
        (None, ["a.b"], "name"),
    ],
)
def test_a_hello_that_cannot_be_granted_is_told_why(lab, run, people, why):
    visit = visit_of(lab)
    visit.post(subjects.HELLO, Hello(run or visit._run, dict.fromkeys(people)))
    lab.step(0.1)
    assert why in visit.turned_away and visit.is_linked


def test_the_hosts_script_cannot_take_or_delete_a_guests_parts(lab):
    bus = lab.world._session.lab.bus
    for change in (edits.Delete("far.main.room"), Update("far.main.head", {"position": ORIGIN})):
        with pytest.raises(Refusal, match=r"guest|own site"):
            lab.run(bus.ask(subjects.EDIT, Edit([change])))


def test_a_hosts_world_opens_and_reads_nothing_of_the_guests(lab):
    far, world = lab.guests["far"], lab.world
    world.add_sound("bug", input=1)
    world.add("spy", shape="panel", video="front-camera", phrases={"hello": "heard"})
    world.add("card", shape="panel", video="test")
    world.add_body("double", skeleton=None).set(body={"head": "main-gear.head"})
    world.participant("far.main").room.bind("pose", "main-gear.head")
    lab.step(0.5)
    assert "sound" not in far.scene.find("bug").values
    assert far.scene.find("spy").values == {"shape": "panel"} and "video" in far.scene.find("card").values
    assert far.scene.find("double").values["body"] == {"remote": True}
    assert ("main.room", "position") not in far.scene.bindings
    assert "reads this site's own" in far.report.faults[0]
    assert not visit_of(lab).mirror.original.flow.devices

    hosting = lab._services["world"].hosting
    secret = far.services["world"]._authority.assets.put(b"the guest's own")
    with pytest.raises(Refusal, match="not offered"):
        lab.run(
            hosting.link.ask(subjects.GET_PIECE, link.PieceOrder(secret, 0, 99), hosting.guests["far"].peer)
        )


def test_a_host_works_only_the_fixtures_that_a_guest_lends_and_never_its_smoke():
    lab = Simulation(playground(), frame_rate=20, guests=["far"])
    far, fixtures = lab.guests["far"], {"lamp": {"type": "dimmer", "lend": True}, "house": {"type": "dimmer"}}
    fixtures |= {"smoke": {"type": "smoke", "lend": True, "max_on": 2, "rest": 5}}
    far.setup.site = Site.model_validate(far.site.model_dump() | {"fixtures": fixtures}).model_dump_json()
    with lab:
        far.tasks["effects"] = lab._loop.create_task(far.serve("effects"))
        lab.step(2)
        for name, table in fixtures.items():
            lab.run(
                lab.world._session.lab.bus.ask(
                    subjects.EDIT, Edit([edits.SetLevels(name, {"0": 1}, fixture_type=table["type"])])
                )
            )
        lab.step(0.5)
        told = {
            name: far.ask(subjects.EFFECTS_COMMAND, Command("fixture", {"name": name})) for name in fixtures
        }
        levels = {name: max(each.result["levels"].values()) for name, each in told.items()}
        assert levels == {"lamp": 1, "house": 0, "smoke": 0}


def _spoil(data, chance):
    """Plain data with one value, somewhere in it, replaced."""
    odd = [
        None,
        True,
        -1,
        0,
        7,
        2**40,
        1e300,
        float("nan"),
        "",
        "main.room",
        "far.main.head",
        "x" * 300,
        [],
        {},
        [[]],
    ]
    odd += ["f" * 64, {"a": 1}, (1, 2, 3), b"\0"]
    if not (isinstance(data, list | tuple | dict) and data) or chance.random() < 0.08:
        return chance.choice(odd)
    data = dict(data) if isinstance(data, dict) else list(data)
    key = chance.choice(list(data) if isinstance(data, dict) else range(len(data)))
    data[key] = _spoil(data[key], chance)
    return data


def test_no_commit_of_a_hosts_harms_a_guest(caplog):
    with Simulation("workshop", frame_rate=10, guests=["far"]) as lab:
        far, visit, chance = lab.guests["far"], visit_of(lab), random.Random(11)
        lab.step(1)
        original, sent = visit.mirror.original, 0
        entities, flow = deepcopy(list(original.by_name.values())), deepcopy(original.flow)
        while sent < 300:
            header = (original.id, original.revision + 1, 0, {}, lab._services["world"]._authority.now())
            commit = Commit(*header, [chance.choice(entities)], chance.sample(range(60), sent % 50 == 0))
            part = "flow" if sent % 4 == 0 else "entities"
            data = msgspec.to_builtins(replace(commit, flow=flow if part == "flow" else None))
            data[part] = _spoil(data[part], chance)
            try:
                commit = msgspec.convert(data, Commit)
            except msgspec.ValidationError:
                continue
            visit.is_linked, sent = True, sent + 1
            visit._commit(commit)
            lab.step(0.002 if sent % 10 else 0.1)
        lab.step(4)
        assert_equal_scenes(lab)
        assert far.report.faults == far.services["participant"].report().faults == []
        assert [record.getMessage() for record in caplog.records if record.exc_info] == []


def test_loops_and_great_depths_are_not_copied(lab):
    far, visit = lab.guests["far"], visit_of(lab)
    original = visit.mirror.original
    chain = [
        Entity(9000 + n, 1000 + n, f"e{n}", 1001 + n, "user", UNPLACED, (0, 0, 0), {}) for n in range(500)
    ]
    chain[-1].parent = 1000
    flow = deepcopy(original.flow)
    flow.processors["far.main-fly"] = ProcessorSpec("capture")
    time = lab._services["world"]._authority.now()
    visit._commit(Commit(original.id, original.revision + 1, 0, {}, time, chain, flow=flow))
    lab.step(0.01)
    assert max(len(list(far.scene.lineage(far.scene.find(each.name)))) for each in chain) == 100
    assert "no processor of the type 'capture'" in far.report.faults[0]
    assert place_at(far.scene, "main.room") == BESIDE_THE_HOST


def _record(end, kept):
    send = end._send

    def recording(peer, topic, payload):
        kept.setdefault(topic, deque(maxlen=20)).append(payload)
        send(peer, topic, payload)

    end._send = recording
    return send


def _damaged(payload, chance):
    """A question or a reply begins with its number."""
    number, message = (b"", payload) if payload[0] == wire.VERSION else (payload[:8], payload[8:])
    way = chance.random()
    if way < 0.1:
        return payload[: chance.randrange(len(payload))]
    if way < 0.2:
        return chance.randbytes(chance.randrange(60))
    with suppress(msgspec.DecodeError):  # a number that begins as a message does
        return number + wire.encode(_spoil(msgspec.msgpack.decode(message[1:]), chance))
    return payload


@pytest.mark.parametrize("sender", ["guest", "host"])
def test_damaged_messages_on_every_topic_of_the_link_do_no_harm(lab, sender, caplog):
    far, visit, hosting = lab.guests["far"], visit_of(lab), lab._services["world"].hosting
    end, peer = (visit.link, visit._peer) if sender == "guest" else (hosting.link, hosting.guests["far"].peer)
    kept, chance = {}, random.Random(sender)
    send = _record(end, kept)
    lab["bell"].image = Image.new("RGB", (4, 4))
    lab.click("ball", by="far.main")
    far.ask(subjects.EDIT, Edit([Update("main.body", {"color": "red"})]))
    visit.post(subjects.GOODBYE, link.Goodbye(visit._run))
    lab.step(3)
    sound = {topic: list(payloads) for topic, payloads in kept.items()}
    assert len(sound) >= 7, sound.keys()
    floor = lab._services["world"]._scene.find("floor")
    for _ in range(80):
        for topic, payloads in sound.items():
            send(peer, topic, _damaged(chance.choice(payloads), chance))
        lab.step(0.05)
    lab.step(12)
    assert far.is_linked and lab.faults == far.report.faults == []
    assert lab._services["world"]._scene.find("floor") is floor
    assert [record.getMessage() for record in caplog.records if record.exc_info] == []
    assert_equal_scenes(lab)


def test_no_name_of_a_hosts_stands_for_another_or_for_a_guests_camera():
    site = Site.model_validate({"name": "cave", "screens": {"side": {"projection": "camera"}}})
    names, words = (
        Names(site, "lab", "far", ["ann", "top"]),
        ["lab", "far", "main", "ann", "side", "top", "camera", "x"],
    )
    theirs = [".".join(parts) for count in (1, 2, 3, 4) for parts in product(words, repeat=count)]
    ours = list(map(names.inward, theirs))
    assert list(map(names.outward, ours)) == theirs and "side.camera" not in ours
