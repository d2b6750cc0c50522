"""The hand-over's logic: a thing is in exactly one world, whatever dies and whenever."""

import random
from itertools import count

import pytest

from cyclorama_proto import portals
from cyclorama_proto.edits import Attach, Bind, Clear, Delete, Grab, Put, SetDataset, Update
from cyclorama_proto.errors import Refusal
from cyclorama_proto.parcels import MOST_THINGS, Parcel, Passport, Thing, Ticket
from cyclorama_proto.scene import BehaviourSpec
from cyclorama_proto.values import UNPLACED
from tests.support.passages import GUEST, WORLDS, Mesh, picture, run

PICTURE = picture(260)  # two parts, between sites


def lamp(image=None, **changed):
    return [
        Put("table", {"shape": "box"}),
        Put("door", {}),
        Put("lamp", {"parent": "table", "grab": True, "text": "the lamp", "position": (0, 1, -1)} | changed),
        Put("lamp.shade", {"parent": "lamp", "text": "the shade", "image": image, "position": (0, 0.2, 0)}),
        Attach("lamp.shade", "spin", BehaviourSpec("rotation", {"speed": 10})),
    ]


def places_of(mesh, text):
    return [
        (world, entity)
        for world in WORLDS
        for entity in mesh[world].scene.by_name.values()
        if entity.values.get("text") == text
    ]


def watch(mesh):
    """At every step, it is in one scene, or else in a ledger."""

    def check():
        parcels = [each.parcel for world in WORLDS for each in mesh[world].scene.ledger.outgoing.values()]
        packed = any(thing.values.get("text") == "the lamp" for each in parcels for thing in each.things)
        assert len(places_of(mesh, "the lamp")) in ((0, 1) if packed else (1,))

    mesh.check = check


async def furnish(mesh, world="hall"):
    digest = mesh[world].authority.assets.put(PICTURE)
    await mesh.calmly(mesh[world].declare(*lamp(digest)))
    await mesh[world].authority.checkpoint()
    mesh.room = world
    watch(mesh)
    return digest


async def come_to_rest(mesh, digest):
    mesh.fault = lambda step: None
    await mesh.resume()
    for errand in mesh.late:
        await mesh.deliver_late(errand)
    assert not mesh.courier.journal.passages and not mesh.courier.held_up
    assert not any(mesh[world].scene.ledger.outgoing for world in WORLDS)
    ((world, found),), ((beside, shade),) = places_of(mesh, "the lamp"), places_of(mesh, "the shade")
    assert beside == world and shade.parent == found.slot and shade.behaviours["spin"].run
    assert mesh[world].authority.assets.get(digest) == PICTURE
    return world, found


@pytest.mark.parametrize("fault", ["death", "power cut", "cut"])
@pytest.mark.parametrize(
    "way", [("hall", "garden"), ("hall", "plaza@far"), ("plaza@far", "hall"), ("plaza@far", "cellar@far")]
)
def test_whichever_step_fails_the_thing_ends_in_one_world_with_its_carrier(tmp_path, way, fault):
    async def attempt(failing):
        async with Mesh(tmp_path / str(failing)) as mesh:
            digest = await furnish(mesh, way[0])
            await mesh.pick_up("lamp")
            mesh.fault = lambda step: fault if step == failing else None
            await mesh.walk(way[1])
            steps, (world, _) = mesh.steps, await come_to_rest(mesh, digest)
            assert world == mesh.room
            return world, steps < failing

    ends = set()
    for failing in count(1):
        world, was_spared = run(attempt(failing))
        ends.add(world)
        if was_spared:
            break
    assert world == way[1] and failing > 10
    assert ends == set(way) or (fault, way) == ("cut", ("hall", "garden"))


@pytest.mark.parametrize("seed", range(6))
def test_it_stays_one_through_any_story_of_faults_scripts_and_late_messages(tmp_path, seed):
    chance = random.Random(seed)

    async def story():
        async with Mesh(tmp_path) as mesh:
            digest = await furnish(mesh)
            for world in WORLDS[1:]:
                await mesh.calmly(mesh[world].declare(Put("lamp", {})))
                await mesh[world].authority.checkpoint()
            mesh.fault = lambda _: chance.choices([None, "death", "power cut", "cut"], [60, 1, 1, 3])[0]
            for _ in range(25):
                for world, found in places_of(mesh, "the lamp"):
                    mesh.room = world
                    await mesh.pick_up(found.name)
                mesh.far.forbidden = {chance.choice(["bring", "take", *"......"])}
                await mesh.walk(chance.choice(WORLDS))
                mesh.seconds += chance.choice([0, 0, 100])
                await mesh.calmly(mesh["hall"].declare(*lamp(digest, size=chance.random() + 1)))
                if chance.random() < 0.6:
                    await mesh.resume()
                for errand in chance.sample(mesh.late[-30:], min(3, len(mesh.late))):
                    await mesh.deliver_late(errand)
            mesh.far.forbidden, mesh.late = set(), mesh.late[-30:]
            await come_to_rest(mesh, digest)

    run(story())


@pytest.fixture
def in_the_hall(tmp_path):
    def play(story):
        async def whole():
            async with Mesh(tmp_path) as mesh:
                await mesh["hall"].declare(*lamp())
                await mesh.pick_up("lamp")
                await story(mesh, mesh["hall"], mesh["garden"])

        run(whole())

    return play


def test_a_script_waits_for_what_is_abroad_and_knows_it_again(in_the_hall):
    @in_the_hall
    async def story(mesh, hall, garden):
        await garden.declare(Put("lamp", {"text": "another"}))
        assert await mesh.walk("garden") is None
        assert garden.scene.find("lamp-2").holder == "main" and garden.scene.find("lamp").holder is None
        changed = [*lamp(color="red"), Put("moth", {"parent": "lamp.shade"}), Put("rug", {})]
        await hall.declare(*changed)
        assert hall.scene.by_name.keys() & {"lamp", "lamp.shade", "moth", "rug"} == {"rug"}
        assert await mesh.walk("hall") is None
        await hall.declare(*changed)
        assert hall.scene.find("lamp").values["color"] == "red" and "moth" in hall.scene.by_name
        assert not (hall.scene.ledger.abroad or hall.scene.ledger.passports or garden.scene.ledger.passports)
        told = [(each.name, each.value) for each in garden.signals if not each.entity]
        value = {"world": "hall", "things": ["lamp-2"], "people": ["main", "other"]}
        assert told == [("portal.arrival", value), ("portal.departure", value)]


def test_a_visitor_makes_way_for_a_name_that_the_script_comes_to_want(in_the_hall):
    @in_the_hall
    async def story(mesh, hall, garden):
        await mesh.walk("garden")
        await garden.declare(Put("lamp", {"text": "another"}))
        assert garden.scene.find("lamp").values == {"text": "another"}
        assert garden.scene.parent_name(garden.scene.find("lamp.shade")) == "lamp-2"
        await mesh.walk("hall")
        assert [world for world, _ in places_of(mesh, "the lamp")] == ["hall"] and hall.scene.find("lamp")


def test_connections_follow_new_names_and_those_left_at_home_are_made_again(in_the_hall):
    @in_the_hall
    async def story(mesh, hall, garden):
        await garden.edit(Put("lamp", {}), Put("lamp.shade", {}))
        await hall.edit(
            SetDataset("dial", {"level": 0.5}),
            Bind("lamp", "opacity", "dial.level"),
            Bind("lamp.shade", "opacity", "lamp.opacity"),
            Attach("lamp", "switch", BehaviourSpec("switch", {"scenes": ["lamp.shade"]})),
        )
        await mesh.walk("garden")
        assert garden.scene.find("lamp-2").behaviours["switch"].settings["scenes"] == ["lamp.shade-2"]
        assert garden.scene.bindings["lamp.shade-2", "opacity"].source == "lamp-2.opacity"
        assert ("lamp-2", "opacity") not in garden.scene.bindings
        await mesh.walk("hall")
        assert hall.scene.bindings["lamp", "opacity"].source == "dial.level"
        await mesh.walk("garden")
        await hall.edit(SetDataset("dial", None))
        assert await mesh.walk("hall") is None and ("lamp", "opacity") not in hall.scene.bindings


def test_everybody_arrives_at_the_place_with_what_they_hold(in_the_hall):
    @in_the_hall
    async def story(mesh, hall, garden):
        await hall.edit(Put("cup", {"grab": True}), Put("lever", {"grab": "line"}), Grab("cup", "other"))
        await hall.edit(Grab("lever", "other"))
        await mesh.walk("garden", at=(5, 1, 5), facing=90)
        scene = garden.scene
        for person in ("main", "other"):
            assert scene.view(scene.find(f"{person}.room")).position == (5, 1, 5)
        assert scene.view(scene.find("lamp")).position == pytest.approx((4, 2, 5), abs=1e-5)
        assert scene.find("cup").holder == "other" and "lever" in hall.scene.by_name


def test_a_sound_goes_on_from_where_it_was(in_the_hall):
    @in_the_hall
    async def story(mesh, hall, garden):
        await garden.edit(Clear(500.0))
        await hall.edit(Update("lamp", {"sound": {"synth": "wood"}, "playing": {"started": -20}}))
        await mesh.walk("garden")
        started = garden.scene.find("lamp").values["playing"]["started"]
        assert garden.scene.seconds - started == pytest.approx(hall.scene.seconds + 20, abs=5)


def crowd(size):
    return [Put(f"bead {number}", {"parent": "lamp", "text": "x" * 200}) for number in range(size)]


@pytest.mark.parametrize(
    ("to", "changes", "settings", "why"),
    [
        ("attic", [], {}, "'attic' is not among"),
        ("garden", [], {"at": "gait"}, "it has no 'gait' to arrive at"),
        ("garden", crowd(MOST_THINGS), {}, "the limit is 1,000"),
        ("plaza@far", crowd(500), {}, "over 100 kB of attributes, the limit between sites"),
        ("garden", [Update("lamp", {"shows": "door"})], {}, "lamp needs door, which would stay behind"),
        ("garden", [Bind("door", "color", "lamp.color")], {}, "that would break"),
        ("plaza@far", [Update("lamp", {"sound": {"input": 1}})], {}, "`input` in its `sound`"),
        ("plaza@far", [Update("lamp", {"video": "webcam"})], {}, "`source` in its `video`"),
        ("plaza@far", [Update("lamp", {"sky": {}})], {}, "the attribute `sky`"),
        ("plaza@far", [Attach("lamp", "p", BehaviourSpec("portal"))], {}, "the behaviour `portal`"),
        (None, [], {}, "nobody here has come through a portal"),
    ],
)
def test_a_portal_that_cannot_work_changes_nothing_and_says_why(in_the_hall, to, changes, settings, why):
    @in_the_hall
    async def story(mesh, hall, garden):
        await hall.edit(*changes)
        before = [mesh[world].scene.snapshot().entities for world in WORLDS]
        assert why in await mesh.walk(to, **settings)
        assert before == [mesh[world].scene.snapshot().entities for world in WORLDS] and mesh.room == "hall"
        assert (hall.signals[-1].name, why in hall.signals[-1].value) == ("blocked", True)


def test_what_is_turned_away_at_the_last_moment_is_back_in_the_hand(in_the_hall):
    @in_the_hall
    async def story(mesh, hall, garden):
        mesh.check = lambda: hall.scene.ledger.outgoing and mesh.far.forbidden.add("bring")
        assert await mesh.walk("plaza@far") == "guests may not bring"
        view = hall.scene.view(hall.scene.find("lamp"))
        assert (view.parent, view.position, view.holder, mesh.room) == ("table", (0, 1, -1), "main", "hall")
        assert not hall.scene.ledger.abroad


def test_a_thing_comes_back_if_its_world_was_closed_to_guests_during_a_cut(in_the_hall):
    @in_the_hall
    async def story(mesh, hall, garden):
        mesh.fault = lambda _: "cut" if hall.scene.ledger.outgoing else None
        assert "held up" in await mesh.walk("plaza@far")
        mesh.fault, mesh.far.forbidden = lambda _: None, {"enter"}
        await mesh.resume()
        assert "lamp" in hall.scene.by_name and not mesh.courier.journal.passages


def test_after_a_long_cut_the_thing_goes_on_alone(in_the_hall):
    @in_the_hall
    async def story(mesh, hall, garden):
        mesh.fault = lambda _: "cut" if hall.scene.ledger.outgoing else None
        assert "held up" in await mesh.walk("plaza@far")
        mesh.fault, mesh.seconds = lambda _: None, 100
        await mesh.resume()
        assert mesh.room == "hall" and mesh["plaza@far"].scene.find("lamp").holder is None


def test_a_guest_takes_nothing_without_a_portal_and_no_name_that_a_site_needs(in_the_hall):
    @in_the_hall
    async def story(mesh, hall, garden):
        ticket = Ticket("0" * 16, "door", "main", None)
        with pytest.raises(Refusal, match="nobody has entered a portal"):
            await mesh.ask("plaza@far", portals.Depart(ticket.id, "hall"))
        names = ("main.head", "lisbon.main.room", f"{GUEST}.main.wand")
        things = [
            Thing(name, Passport("elsewhere", name), None, UNPLACED, {"text": "false"}) for name in names
        ]
        await mesh.ask("plaza@far", portals.Arrive(Parcel(ticket, 0, things=things), "hall", True))
        assert [each.name for _, each in places_of(mesh, "false")] == [f"{name}-2" for name in names]


def test_a_visitor_that_is_deleted_stays_so_until_its_home_is_reset(in_the_hall):
    @in_the_hall
    async def story(mesh, hall, garden):
        await mesh.walk("garden")
        await garden.edit(Delete("lamp"))
        await hall.declare(*lamp(size=2))
        assert "lamp" not in hall.scene.by_name
        await hall.edit(Clear(forget_declarations=True))
        await hall.declare(*lamp(size=2))
        assert "lamp.shade" in hall.scene.by_name
