"""Reading and fetching assets takes no more memory or time than the job needs."""

import asyncio
import gc
import weakref

import pytest

from cyclorama_core.assets import library
from cyclorama_core.assets.store import AssetStore, digest_of
from cyclorama_core.bus.connection import Bus
from cyclorama_core.models import reading
from cyclorama_core.models.builder import ModelBuilder
from cyclorama_core.models.folder import ZipFolder
from cyclorama_proto.scene import Asset
from cyclorama_proto.subjects import Scope
from tests.support.avatars import gltf_avatar


@pytest.mark.parametrize("kind", ["glb", "obj"])
def test_nothing_of_a_file_waits_for_the_garbage_collector(kind, monkeypatch):
    content = gltf_avatar().glb() if kind == "glb" else b"o a\ng b\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
    alive = weakref.WeakSet()

    def noted(thing):
        alive.add(thing)
        return thing

    monkeypatch.setattr(reading, "ModelBuilder", lambda name: noted(ModelBuilder(name)))
    gc.disable()
    try:
        assert len(reading.read_model(content, f"a.{kind}", noted(ZipFolder())).parts)
        assert not list(alive)
    finally:
        gc.enable()


class Counter(Bus):
    """It notes how many questions are open at once."""

    def __init__(self, contents):
        super().__init__("test", Scope())
        self.assets, self.waiting, self.most = {digest_of(each): each for each in contents}, 0, 0

    async def insist(self, _, part):
        self.waiting += 1
        self.most = max(self.most, self.waiting)
        await asyncio.sleep(0.02)
        self.waiting -= 1
        return Asset(self.assets[part.digest])


async def test_many_are_fetched_a_few_at_a_time_and_the_cache_is_trimmed_by_their_size(tmp_path, monkeypatch):
    monkeypatch.setenv("CYCLORAMA_CACHE", str(tmp_path))
    monkeypatch.setattr(library, "_TRIM_AFTER_BYTES", 150)
    trims, got = [], []
    monkeypatch.setattr(AssetStore, "trim", lambda _, most: trims.append(most))
    bus = Counter(b"asset %4d" % number for number in range(40))
    assets = library.AssetLibrary(bus)
    for digest in bus.assets:
        assets.request(digest, bytes, got.append, pytest.fail)
    await assets.settle()
    assert sorted(got) == sorted(bus.assets.values())
    assert bus.most <= library.MOST_FETCHED_AT_ONCE and len(trims) == 3
