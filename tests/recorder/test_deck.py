"""Orders that cross, with a take to which no frame ever comes."""

import asyncio
from types import SimpleNamespace

import pytest

from cyclorama_proto.errors import Refusal
from cyclorama_proto.recording import Marker
from cyclorama_recorder import deck
from cyclorama_recorder.library import Library
from cyclorama_recorder.take import Order


class FramelessTake:
    def __init__(self, lab, path, order):
        self.path, self.has_begun, stopped = path, asyncio.Event(), asyncio.Event()
        self.stop, self.run, self.status = stopped.set, stopped.wait, lambda: {"seconds": 0.0}
        path.touch()


async def test_a_stop_before_the_first_frame_answers_the_start_and_waiting_markers(tmp_path, monkeypatch):
    monkeypatch.setattr(deck, "Take", FramelessTake)
    monkeypatch.setattr(deck, "_FIRST_FRAME_S", 3600)
    lab = SimpleNamespace(site=None, setup=SimpleNamespace(world="empty"))
    recorder = deck.Deck(lab, library := Library(tmp_path))
    starting = asyncio.create_task(recorder.start(Order(name="trial")))
    marking = asyncio.create_task(recorder.mark(Marker("early")))
    await asyncio.sleep(0)
    with pytest.raises(Refusal, match="stop it first"):
        await recorder.start(Order())
    await recorder.stop()
    for order in (starting, marking):
        with pytest.raises(Refusal, match="before its first frame"):
            await asyncio.wait_for(order, 30)
    assert library.names() == [] and recorder.path is None
