"""A replay that is closed takes its assets along, even one that is half fetched."""

from cyclorama_audio.shelf import Files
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


def test_so_is_a_sound():
    loads, got = [], []
    files = Files(lambda _, deliver: loads.append(deliver))
    files.hold("sound", got.append)
    loads.pop()("it is missing")
    files.hold("sound", second := lambda file: got.append(file))
    assert got == ["it is missing"] * 2 and not loads
    for holder in (got.append, second):
        files.let_go("sound", holder)
    files.hold("sound", got.append)
    loads.pop()(file := object())
    assert got[2:] == [file]
