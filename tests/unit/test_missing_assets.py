"""A replay that is closed takes its assets along, even one that is half fetched."""

from cyclorama_render.scene.shelf import Shelf


def test_what_was_missing_is_tried_again_by_its_next_holder():
    loads = []
    shelf = Shelf(lambda _, deliver: loads.append(deliver), lambda _: None, lambda _: 3600)
    shelf.hold("model")
    shelf.note_missing("model")
    loads.pop()(None)
    shelf.sweep()
    assert shelf.ready == {"model": None}
    for _ in range(2):
        shelf.let_go("model")
        shelf.sweep()
        shelf.hold("model")
        if loads:
            loads.pop()("loaded")
        assert shelf.ready == {"model": "loaded"}
    shelf.let_go("model")
    shelf.sweep()
    assert shelf.ready == {"model": "loaded"}
