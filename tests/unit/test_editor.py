import math
import re

import pytest

from cyclorama_core.site_file import parse_site
from cyclorama_proto.edits import (
    Attach,
    Bind,
    Delete,
    Derive,
    Edit,
    Grab,
    Put,
    SetDataset,
    SetProcessor,
    Update,
)
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import SCRIPT, BehaviourSpec, ProcessorSpec, WorldTime
from cyclorama_world.editor import Editor
from cyclorama_world.site_declaration import declare_site
from tests.support.pipeline import Offline
from tests.support.sites import cave


@pytest.fixture
def lab():
    lab = Offline(cave(1))
    lab.edit(Put("table", {"position": (0, 1, 0), "color": "red"}), Put("cup", {"parent": "table"}))
    return lab


def view(lab, name):
    return lab.editor.scene.view(lab.editor.scene.find(name))


@pytest.mark.parametrize(
    ("change", "reason", "message"),
    [
        (Update("table", {"parent": "cup"}), "invalid", "a cycle: table → cup → table"),
        (Update("cup", {"parent": "cup"}), "invalid", "a cycle: cup → cup"),
        (Update("cup", {"parent": "tabel"}), "invalid", "no entity 'tabel'; did you mean 'table'?"),
        (Update("cup", {"position": (0, math.nan, 0)}), "invalid", "cup: position: numbers must be finite"),
        (Update("cup", {"rotation": (0, 0, 0, 0)}), "invalid", "a quaternion of zeros"),
        (Update("cup", {"colour": "red"}), "invalid", "did you mean 'color'?"),
        (Update("cup", {"color": (255, 0, 0)}), "invalid", "divide by 255"),
        (Update("cup", {"size": 0}), "invalid", "above zero"),
        (Update("cup", {"model": "../../etc/passwd"}), "invalid", "no asset has the id"),
        (Update("mug", {}), "unknown", "no entity 'mug'"),
        (Put("a/b", {}), "invalid", "is not a name"),
        (Update("main.head", {"position": (0, 0, 0)}), "conflict", "written by art.body0"),
        (Bind("main.head", "position", "cup"), "conflict", "remove the binding main.head/pose"),
        (Delete("main.room"), "conflict", "belongs to the site file"),
        (Bind("cup", "pose", "nobody.body0"), "invalid", "no sensor, processor, dataset or entity"),
        (Bind("cup", "pose", "art.foot0"), "invalid", "art has no sensor 'foot0'"),
        (Bind("cup", "visible", "art.body0"), "invalid", "art.body0 is a pose, but a flag is needed"),
        (Bind("cup", "parent", "table"), "invalid", "parent cannot be bound"),
        (Update("main.head", {"parent": None}), "invalid", "stays in its room"),
        (Update("cup", {"shows": "table"}), "invalid", "within itself"),
        (Attach("cup", "b", BehaviourSpec("rotaton")), "invalid", "did you mean 'rotation'?"),
        (Attach("cup", "b", BehaviourSpec("wave", {"period": 0})), "invalid", "wave.period: input should be"),
        (Attach("main.head", "b", BehaviourSpec("rotation")), "conflict", "written by art.body0"),
        (Grab("cup", "main"), "conflict", "cannot be grabbed"),
        (Bind("cup", "pose", None), "unknown", "is not bound"),
        (SetProcessor("p", ProcessorSpec("predict")), "invalid", "did you mean 'prediction'?"),
        (SetProcessor("p", ProcessorSpec("prediction")), "invalid", "needs the input 'pose'"),
        (SetProcessor("p", ProcessorSpec("prediction", {"pose": "p"})), "invalid", "follow itself"),
        (
            SetProcessor("p", ProcessorSpec("prediction", {"pose": "cup"}, {"horizon": 9})),
            "invalid",
            "horizon",
        ),
        (SetDataset("d", {"v": [1, math.inf, 0]}), "invalid", "v: numbers must be finite"),
    ],
)
def test_one_bad_change_refuses_the_whole_edit(lab, change, reason, message):
    before = lab.editor.scene.snapshot()
    with pytest.raises(Refusal, match=re.escape(message)) as refusal:
        lab.edit(Put("new", {}), Update("table", {"color": "blue"}), change)
    assert refusal.value.reason == reason
    assert lab.editor.scene.snapshot() == before


def test_put_replaces_and_update_merges(lab):
    lab.edit(Update("table", {"shape": "box"}))
    assert view(lab, "table").values == {"color": "red", "shape": "box"}
    lab.edit(Put("table", {"size": 2}))
    assert (view(lab, "table").values, view(lab, "table").position) == ({"size": 2}, (0, 0, 0))
    assert view(lab, "cup").parent == "table"


def test_numbers_read_back_as_they_were_typed(lab):
    lab.edit(Update("cup", {"position": (0.1, 0.2, -1.7)}))
    assert (view(lab, "cup").position, view(lab, "cup").world_position) == (
        (0.1, 0.2, -1.7),
        (0.1, 1.2, -1.7),
    )


def test_slots_are_reused_but_ids_are_not(lab):
    cup = lab.editor.scene.find("cup")
    lab.edit(Delete("cup"))
    lab.edit(Put("cup", {}))
    again = lab.editor.scene.find("cup")
    assert again.slot == cup.slot and again.id > cup.id


def test_deleting_takes_children_and_bindings_but_lets_people_off(lab):
    lab.edit(
        Bind("cup", "pose", "art.body1"), Update("main.room", {"parent": "table", "position": (1, 0, 0)})
    )
    lab.edit(Put("spoon", {"parent": "cup"}), Delete("table"))
    assert set(lab.editor.scene.by_name) == {"main.room", "main.head", "main.wand"}
    assert {binding.entity for binding in lab.editor.scene.flow.bindings} == {"main.head", "main.wand"}
    assert (view(lab, "main.room").parent, view(lab, "main.room").position) == (None, (1, 1, 0))


def test_what_is_followed_cannot_be_removed(lab):
    lab.edit(Put("shadow", {}), Bind("shadow", "position", "cup.world_pose"))
    with pytest.raises(Refusal, match="would break binding shadow/position") as refusal:
        lab.edit(Delete("cup"))
    assert refusal.value.reason == "conflict"


def test_a_processor_goes_with_the_entities_that_it_lay_between_and_with_no_others(lab):
    def along(name, source):
        return SetProcessor(name, ProcessorSpec("along", {"vector": f"{source}.position"}, {}))

    lab.edit(Put("lamp", {}), along("inner", "cup"), along("outer", "lamp"), along("spare", "cup"))
    lab.edit(Bind("table", "value", "inner"), Bind("cup", "value", "outer"), Bind("lamp", "value", "inner"))
    with pytest.raises(Refusal, match="would break processor spare"):
        lab.edit(Bind("lamp", "value", None), Delete("table"))
    lab.edit(SetProcessor("spare", None))
    with pytest.raises(Refusal, match="would break binding lamp/value"):
        lab.edit(Delete("table"))
    lab.edit(Bind("lamp", "value", None), Delete("table"))
    assert lab.editor.scene.flow.processors.keys() & {"inner", "outer"} == {"outer"}


def test_position_and_rotation_have_their_own_writers(lab):
    lab.edit(Bind("cup", "position", "art.body1"), Update("cup", {"rotation": {"yaw": 90}}))
    assert view(lab, "cup").bindings == {"position": "art.body1"}
    lab.edit(Bind("cup", "position", None), Update("cup", {"position": (1, 0, 0)}))
    assert view(lab, "cup").position == (1, 0, 0)


def test_a_value_from_a_former_writer_is_ignored(lab):
    lab.edit(
        Bind("cup", "visible", "art.body1.tracked"), Derive("cup", "visible", "art.body2.tracked", False)
    )
    assert view(lab, "cup").values == {}


def test_nesting_has_a_limit(lab):
    with pytest.raises(Refusal, match="100 levels deep"):
        lab.edit(Put("n0", {}), *(Put(f"n{depth + 1}", {"parent": f"n{depth}"}) for depth in range(5000)))


def test_the_limit_counts_what_is_under_an_entity_that_gets_a_parent(lab):
    lab.edit(Put("n0", {}), *(Put(f"n{depth + 1}", {"parent": f"n{depth}"}) for depth in range(98)))
    with pytest.raises(Refusal, match="over 100 levels deep"):
        lab.edit(Update("n0", {"parent": "cup"}))
    lab.edit(Update("n0", {"parent": "table"}))
    with pytest.raises(Refusal, match="over 100 levels deep"):
        lab.edit(Put("floor", {}), Update("table", {"parent": "floor"}))


def declare(lab, *changes):
    lab.submit(Edit(list(changes), SCRIPT, declares=True))


def test_only_what_has_changed_in_a_declaration_is_applied(lab):
    def script(bat_size, ball_color="red"):
        ball = Put("ball", {"color": ball_color, "position": (0, 1, 0)})
        return (
            ball,
            Put("bat", {}),
            Update("bat", {"size": bat_size}),
            Update("main.room", {"position": (5, 0, 0)}),
        )

    declare(lab, *script(2))
    lab.edit(Update("ball", {"color": "gold", "position": (1, 1, 1)}), Delete("bat"))
    lab.edit(Update("main.room", {"position": (9, 0, 0)}))
    declare(lab, *script(2))
    assert view(lab, "ball").values == {"color": "gold"} and "bat" not in lab.editor.scene.by_name
    declare(lab, *script(3, "blue"))
    assert (view(lab, "ball").values, view(lab, "bat").values) == ({"color": "blue"}, {"size": 3})
    assert (view(lab, "ball").position, view(lab, "main.room").position) == ((1, 1, 1), (9, 0, 0))


def test_a_changed_child_brings_back_its_deleted_parent(lab):
    declare(lab, Put("cart", {"color": "red"}), Put("wheel", {"parent": "cart"}))
    lab.edit(Delete("cart"))
    declare(lab, Put("cart", {"color": "red"}), Put("wheel", {"parent": "cart", "size": 2}))
    assert (view(lab, "wheel").parent, view(lab, "cart").values) == ("cart", {"color": "red"})


def test_a_declared_motor_runs_on_unless_it_or_its_start_has_changed(lab):
    def script(x, color):
        return Put("buoy", {"position": (x, 0, 0), "color": color}), Attach(
            "buoy", "bob", BehaviourSpec("wave")
        )

    declare(lab, *script(0, "red"))
    first = view(lab, "buoy").behaviours["bob"].run
    declare(lab, *script(0, "blue"))
    assert view(lab, "buoy").behaviours["bob"].run == first
    declare(lab, *script(7, "blue"))
    assert view(lab, "buoy").behaviours["bob"].run.base[:3] == (7, 0, 0)
    declare(lab, script(7, "blue")[0])
    assert (view(lab, "buoy").behaviours, view(lab, "buoy").position) == ({}, (7, 0, 0))


def test_an_entity_cannot_take_a_sensors_name_or_a_deleted_ones_place(lab):
    lab.edit(
        Put("art", {}), Put("art.body0", {"position": (9, 9, 9)}), Update("main.room", {"viewpoint": "cup"})
    )
    lab.edit(Delete("cup"))
    lab.frame()
    assert lab.world_pose("main.head")[0] == 0 and view(lab, "main.room").values == {}


def test_an_entity_that_is_made_again_is_bound_again(lab):
    lab.edit(Bind("cup", "pose", "table"))
    lab.edit(Delete("cup"), Put("cup", {}), Bind("cup", "pose", "table"))
    lab.frame()
    assert lab.pipeline.hierarchy.bound.tolist()[-1] == lab.editor.scene.find("cup").slot
    assert lab.world_pose("cup")[1] == 1


def test_a_changed_declaration_wins_and_removes_only_its_own(lab):
    spec = ProcessorSpec("prediction", {"pose": "art.body1"})
    declare(lab, Put("ball", {}), Put("bat", {}), SetProcessor("p", spec), Bind("ball", "pose", "p"))
    declare(lab, Put("ball", {"position": (0, 2, 0)}))
    assert {"ball", "table"} <= set(lab.editor.scene.by_name) and "bat" not in lab.editor.scene.by_name
    assert (view(lab, "ball").position, lab.editor.scene.flow.processors) == ((0, 2, 0), {})


def test_a_binding_to_a_device_that_left_the_site_is_kept_and_blocks_nothing(lab):
    lab.edit(Bind("cup", "pose", "art.body1"))
    editor = Editor(site := parse_site('name = "test"', None), lab.assets)
    editor.apply(lab.editor.scene.snapshot())
    for edit in (declare_site(site), Edit([Put("new", {})])):
        editor.apply(editor.prepare(edit, WorldTime())[0])
    assert [binding.source for binding in editor.scene.flow.bindings] == ["art.body1"]
