import pytest

from cyclorama_core.scene.save_file import changes_for, describe
from cyclorama_proto.bodies import MOST_BODIES
from cyclorama_proto.edits import Bind, Delete, Edit, Put, SetDataset, SetProcessor, Update
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import SCRIPT, ProcessorSpec
from cyclorama_world.site_declaration import declare_site
from tests.support.pipeline import Offline
from tests.support.sites import cave

PLAIN, WITH_A_BODY = cave(1), cave(1, main='head = "art.body0"\nbody = true')
EMBODY = Put("main.body", {"parent": "main.room", "shape": "person", "body": {"person": "main", "height": 2}})


@pytest.fixture
def lab():
    return Offline(PLAIN)


def declare(lab, *changes):
    lab.submit(Edit(list(changes), SCRIPT, declares=True))


def load(lab, saved_by):
    lab.edit(*changes_for(describe(saved_by.editor.scene)))


def values(lab, name):
    return lab.editor.scene.find(name).values


def test_a_source_that_has_gone_stops_neither_a_change_nor_a_load(lab):
    lab.edit(Put("cup", {}), Put("actor", {"body": {"left_hand": "cup"}}))
    lab.edit(Delete("cup"))
    lab.edit(Update("actor", {"body": {"left_hand": "cup", "left_grip": 1}}))
    load(lab, lab)
    assert "body actor: left_hand" in lab.pipeline.bodies.faults()[0]
    with pytest.raises(Refusal, match="left_hand: .*'mug'"):
        lab.edit(Update("actor", {"body": {"left_hand": "mug"}}))


def test_a_world_that_names_a_sites_body_loads_at_a_site_without_one(lab):
    home = Offline(WITH_A_BODY)
    home.edit(Update("main.body", {"measures": {"height": 1.5}}))
    assert "main.body" not in describe(home.editor.scene).entities
    home.edit(EMBODY, Bind("main.room", "scale", "main.body.growth"))
    load(lab, home)
    assert values(lab, "main.body") == {"shape": "person", "body": {"person": "main", "height": 2}}


@pytest.mark.parametrize("site_is_first", [True, False])
def test_a_script_that_stops_embodying_leaves_the_sites_body_as_the_site_has_it(lab, site_is_first):
    site = declare_site(Offline(WITH_A_BODY).site, {"main": {"fit": {"keep_size": True}}})
    script = Edit([EMBODY, Update("main.body", {"fit": {"names": {"jaw": ""}}})], SCRIPT, declares=True)
    for edit in (site, script) if site_is_first else (script, site):
        lab.submit(edit)
    declare(lab)
    load(lab, lab)
    worn = {"shape": "person", "body": {"person": "main"}, "fit": {"keep_size": True}}
    assert values(lab, "main.body") == worn
    assert lab.editor.scene.parent_name(lab.editor.scene.find("main.body")) == "main.room"


def test_a_room_is_its_own_size_again_when_a_script_stops_embodying(lab):
    declare(lab, EMBODY, Bind("main.room", "scale", "main.body.growth"))
    lab.frame()
    lab.frame()
    room, scenes = lab.editor.scene.find("main.room"), (lab.editor.scene, lab.pipeline.scene)
    assert lab.pipeline.scene.placement(room)[7] > 1.1
    declare(lab)
    assert [scene.placement(room)[7] for scene in scenes] == [1, 1]


def test_a_body_is_not_taken_from_under_a_binding(lab):
    lab.edit(Put("actor", {"body": True}), Put("hat", {}), Bind("hat", "pose", "actor.head"))
    with pytest.raises(Refusal, match="would break binding hat"):
        lab.edit(Update("actor", {"body": None}))
    lab.edit(Delete("hat"), Update("actor", {"body": False}))
    assert "body" not in values(lab, "actor")


def test_a_body_notices_when_the_one_that_it_copies_goes_and_comes(lab):
    lab.edit(Put("actor", {"body": True}), Put("shadow", {"body": "actor.posture"}))
    lab.edit(Update("actor", {"body": None}))
    assert "body shadow: skeleton" in lab.pipeline.bodies.faults()[0]
    lab.edit(Update("actor", {"body": True}))
    assert not lab.pipeline.bodies.faults()


def test_a_datasets_new_value_is_given_only_to_the_bodies_that_read_it(lab, monkeypatch):
    lab.edit(SetDataset("panel", {"grip": 0.0}), Put("idle", {"body": True}))
    lab.edit(Put("actor", {"body": {"left_grip": "panel.grip"}}))
    company, connected = lab.pipeline.bodies, []
    monkeypatch.setattr(company, "_connect", lambda entity, _: connected.append(entity.name))
    lab.edit(SetDataset("panel", {"grip": 1.0}))
    assert connected == ["actor"]


def test_a_change_to_the_flow_connects_only_the_bodies_that_it_concerns(lab, monkeypatch):
    lab.edit(SetProcessor("tip", ProcessorSpec("offset", {"pose": "art.body1"})), Put("lamp", {}))
    lab.edit(Put("idle", {"body": True}), Put("actor", {"body": {"left_hand": "tip"}}))
    company, connected = lab.pipeline.bodies, []
    monkeypatch.setattr(company, "_connect", lambda entity, _: connected.append(entity.name))
    lab.edit(Bind("lamp", "pose", "tip"))
    lab.edit(SetProcessor("tip", ProcessorSpec("offset", {"pose": "art.body2"})))
    assert connected == ["actor"]


@pytest.mark.parametrize("is_bound_first", [False, True])
def test_a_body_is_posed_after_the_flow_once_a_sensor_carries_something_above_it(lab, is_bound_first):
    lab.edit(Put("cart", {}), Put("deck", {}), Put("actor", {"body": True, "parent": "deck"}))
    steps = [Update("deck", {"parent": "cart"}), Bind("cart", "pose", "art.body1")]
    for step in steps[:: -1 if is_bound_first else 1]:
        assert not lab.pipeline.bodies.follows_the_flow
        lab.edit(step)
    assert lab.pipeline.bodies.follows_the_flow


def test_bodies_past_the_limit_are_refused(lab):
    lab.edit(*(Put(f"extra{number}", {"body": True}) for number in range(MOST_BODIES)))
    with pytest.raises(Refusal, match="at most 2,000 bodies") as refused:
        lab.edit(Put("late", {"body": True}))
    assert refused.value.reason == "too_large"
    lab.edit(Delete("extra0"), Put("late", {"body": True}), Update("extra1", {"emotion": "tired"}))
    assert lab.editor.scene.find("late").slot in lab.pipeline.graph.readers.bodies


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"left_grip": 2}, r"body.left_grip: give a number from 0 to 1, or a source's name, not 2$"),
        ({"sensors": dict.fromkeys(("hips", "head", "jaw"), "art.body0")}, "no sensor can be worn on 'jaw'"),
    ],
)
def test_a_wrong_table_is_refused_plainly(lab, body, message):
    with pytest.raises(Refusal, match=message):
        lab.edit(Put("actor", {"body": body}))
