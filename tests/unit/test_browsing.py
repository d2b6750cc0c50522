"""Pages of the scene, the flow as a graph, and the sources on offer."""

import asyncio

import pytest

from cyclorama_core.scene.writers import writers_of
from cyclorama_proto.browsing import PageOrder, SourceOrder, Wire
from cyclorama_proto.control import Nothing
from cyclorama_proto.edits import Attach, Bind, Delete, Put, SetDataset, Update
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import BehaviourSpec
from cyclorama_world.browsing import Browser
from tests.support.pipeline import Offline
from tests.support.sites import cave


class Browsed(Offline):
    browser = None

    def applied(self, change):
        self.browser = self.browser or Browser(self.site, self.editor.scene)
        self.browser.changed(change)

    def page(self, **order):
        page = asyncio.run(self.browser.page(PageOrder(**order)))
        return page.total, page.offset, [entity.name for entity in page.entities]

    def offer(self, *kinds, **order):
        offer = asyncio.run(self.browser.offer(SourceOrder(list(kinds), **order)))
        return [wire.source for wire in offer.sources]


@pytest.fixture
def lab():
    lab = Browsed(cave(5000, prediction="0.01"))
    lab.edit(Put("shelf", {}), *(Put(f"Book {number}", {"parent": "shelf"}) for number in range(25)))
    return lab


def test_children_come_in_pages_in_the_order_in_which_they_were_made(lab):
    assert lab.page() == (2, 0, ["main.room", "shelf"])
    assert lab.page(parent="shelf", offset=9, limit=2) == (25, 9, ["Book 9", "Book 10"])
    assert lab.page(parent="shelf", offset=999, limit=4) == (25, 24, ["Book 24"])
    assert lab.page(at="Book 11", limit=2) == (25, 10, ["Book 10", "Book 11"])
    assert lab.page(parent="Book 3") == (0, 0, [])
    with pytest.raises(Refusal, match="did you mean 'shelf'"):
        lab.page(parent="shelv")


def test_pages_and_searches_follow_the_scene(lab):
    assert lab.page(search="OOK 2", limit=2) == (6, 0, ["Book 2", "Book 20"])
    assert lab.page(parent="shelf", limit=1) == (25, 0, ["Book 0"])
    lab.edit(Delete("Book 2"), Update("Book 0", {"parent": None}))
    assert lab.page(search="OOK 2", limit=2) == (5, 0, ["Book 20", "Book 21"])
    assert lab.page(parent="shelf", limit=1) == (23, 0, ["Book 1"])


def test_the_wiring_says_what_each_source_is(lab):
    lab.edit(SetDataset("desk", {"lit": True}), Bind("shelf", "unlit", "main.wand.trigger"))
    wiring = asyncio.run(lab.browser.wiring(Nothing()))
    assert wiring.processors["main.head-prediction"].inputs["pose"].name == "art.body0"
    assert wiring.bindings[-1].input == Wire(
        "main.wand.trigger", "sensor", "art.flystick0", "trigger", "flag"
    )
    assert wiring.datasets == {"desk": {"lit": "flag"}}


def test_sources_are_offered_by_kind_and_all_can_be_bound(lab):
    lab.edit(SetDataset("desk", {"lit": True, "level": 0.5}))
    reported = ["art.body0", "art.body0.tracked"]
    assert lab.offer("pose", reported=reported, limit=3) == ["art.body0", "main.head-prediction", "main.room"]
    assert lab.offer("flag", reported=reported, limit=2) == ["art.body0.tracked", "desk.lit"]
    assert lab.offer("flag", search="wand.tri") == ["main.wand.trigger"]
    assert "Book 7.position" in lab.offer("vector", search="book 7")
    for source in lab.offer("flag", limit=40):
        lab.edit(Bind("Book 24", "unlit", source))


def test_each_writer_is_named(lab):
    spin = Attach("shelf", "spin", BehaviourSpec("rotation", {"speed": 10}))
    lab.edit(spin, Bind("shelf", "unlit", "main.wand.trigger"), Put("ball", {"shape": "sphere", "rigid": {}}))
    scene = lab.editor.scene
    assert writers_of(scene.view(scene.find("shelf"))) == {
        "rotation": {"by": "motor", "name": "spin"},
        "unlit": {"by": "binding", "name": "main.wand.trigger"},
    }
    assert writers_of(scene.view(scene.find("ball")))["position"]["by"] == "physics"


def test_a_search_in_a_large_scene_is_made_once_until_its_shape_changes(lab):
    class Counted(dict):
        scans = 0

        def items(self):
            self.scans += 1
            return super().items()

    names = lab.editor.scene.by_name = Counted(lab.editor.scene.by_name)
    for offset in range(3):
        lab.edit(Update("Book 1", {"color": "red", "value": offset}))
        assert lab.page(search="book", offset=offset)[0] == 25
    assert names.scans == 1
