"""A Simulation with the real recorder's deck, which makes real recordings on the virtual clock."""

import asyncio
from concurrent.futures import Future
from contextlib import contextmanager
from unittest import mock

from cyclorama.testing import Simulation
from cyclorama_core.plugins.commands import Commands
from cyclorama_proto import subjects
from cyclorama_recorder.deck import Deck
from cyclorama_recorder.library import Library


class _AtOnce:
    """In place of the disk's thread, which would take an unknown amount of virtual time."""

    def submit(self, work, *arguments):
        (future := Future()).set_result(work(*arguments))
        return future

    def shutdown(self, wait):
        pass


@contextmanager
def filming(world, folder, **settings):
    lab = Simulation(world, **settings)
    lab.library = Library(folder)

    async def serve(joined):
        lab.deck = deck = Deck(joined, lab.library)
        await joined.bus.answer(subjects.RECORDER_COMMAND, Commands(deck).run, "deck")
        await joined.bus.answer(subjects.MARK, deck.mark)
        await asyncio.Future()

    lab._recorder.serve = serve
    with (
        mock.patch("cyclorama_recorder.take.ThreadPoolExecutor", lambda _: _AtOnce()),
        mock.patch("cyclorama_core.recording.writing.Writer.sync"),
        lab,
    ):
        yield lab
