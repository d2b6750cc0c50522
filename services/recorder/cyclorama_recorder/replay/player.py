"""The replay on the bus. The disk is read in a thread, by one piece of work at a time."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from cyclorama_core.clock import NS
from cyclorama_core.plugins.commands import Commands, command
from cyclorama_core.service.lifecycle import Lab, first_of
from cyclorama_core.sound.passages import passage_of
from cyclorama_proto import subjects
from cyclorama_proto.control import Nothing
from cyclorama_proto.errors import Refusal
from cyclorama_proto.hearing import Excerpt, Passage
from cyclorama_proto.recording import Watch
from cyclorama_proto.replay import Frames, ReplayControls, RoomOrder
from cyclorama_proto.scene import Asset, AssetPart, Commit
from cyclorama_proto.site import Site
from cyclorama_recorder.deck import Deck
from cyclorama_recorder.library import Library
from cyclorama_recorder.replay.session import REPEAT_NS, News, Session
from cyclorama_recorder.replay.videos import ReplayedVideos

log = logging.getLogger(__name__)
T = TypeVar("T")
_SHORTEST_TURN_NS = NS // 250
"""At high speeds, the frames that are due within this time are told as one."""


def _is_desktop(site: Site) -> bool:
    """At a monitor nobody feels the world turn, and nobody can turn to look."""
    return any(device.driver == "desktop" for device in site.devices.values())


class Player:
    def __init__(self, lab: Lab, library: Library, deck: Deck) -> None:
        self._lab, self._library, self._deck = lab, library, deck
        self._bus = lab.bus.in_world(subjects.REPLAY)
        self._session: Session | None = None
        self._status: dict[str, Any] | None = None
        self._lock, self._stirred, self._is_in_room = asyncio.Lock(), asyncio.Event(), asyncio.Event()
        self._wanted, self._ordered = deque[float](maxlen=1), RoomOrder()
        deck.on_begin.append(self._order_room)

    async def serve(self) -> None:
        await self._lab.bus.answer(subjects.RECORDER_COMMAND, Commands(self).run, "player")
        await self._bus.answer(subjects.SNAPSHOT, self._snapshot)
        await self._bus.answer(subjects.GET_ASSET, self._asset)
        await self._bus.answer(subjects.PASSAGE, self._passage)
        await self._bus.listen(subjects.WATCH, self._watch)

    async def run(self) -> None:
        videos = ReplayedVideos(self._bus, self._lab.clock, lambda: self._session)
        try:
            await first_of(self._keep_playing(), self._keep_ordering(), videos.run())
        finally:
            self._replace(None)

    @property
    def path(self) -> Path | None:
        return self._session.recording.path if self._session else None

    @command
    def status(self) -> dict[str, Any] | None:
        """As of the last piece of work, so never of the middle of a seek."""
        return self._status and self._status | {"room": self._ordered.is_on}

    @command
    async def open(self, recording: str, controls: ReplayControls) -> dict[str, Any] | None:
        """In place of any that is open."""

        def load() -> Session:
            if self._library.path(recording) == self._deck.path:
                raise Refusal(f"{recording} is being recorded; stop it first", "conflict")
            session = Session(self._library.open(recording), self._lab.clock.now)
            session.settings = ReplayControls(steady=not _is_desktop(self._lab.site))
            session.control(controls, controls.seconds or None)
            return session

        self._check_room(controls)
        async with self._lock:
            self._replace(await asyncio.to_thread(load))
        return self.status()

    @command
    async def control(self, controls: ReplayControls) -> dict[str, Any] | None:
        """Seeks do not queue: the first whose turn comes goes where the newest wants, for all of them."""

        def apply(session: Session) -> None:
            session.control(controls, self._wanted.pop() if is_seek and self._wanted else None)

        self._check_room(controls)
        if is_seek := "seconds" in controls.model_fields_set:
            self._wanted.append(controls.seconds)
        await self._work(apply)
        self._stirred.set()
        return self.status()

    @command
    async def step(self, frames: Frames) -> dict[str, Any] | None:
        await self._work(lambda session: session.transport.step(frames))
        return self.status()

    @command
    async def hash(self) -> dict[str, Any]:
        return await self._work(Session.digest)

    @command
    async def close(self) -> None:
        async with self._lock:
            self._replace(None)

    def faults(self) -> list[str]:
        return [f"replay: {self._status['fault']}"] if self._status and self._status["fault"] else []

    def _check_room(self, controls: ReplayControls) -> None:
        if controls.room and (path := self._deck.path):
            raise Refusal(f"{path.stem} is being recorded, so the room must show the live world", "conflict")

    def _replace(self, session: Session | None) -> None:
        self._session, self._status = session, session.status() if session else None
        self._order_room()
        self._stirred.set()

    def _order_room(self) -> None:
        """A recording has to hold what the person saw, so it takes the replay out of the room."""
        session = self._session
        if session and self._deck.path:
            session.settings = session.settings.model_copy(update={"room": False})
        order = session.order() if session and session.settings.room else RoomOrder()
        if order != self._ordered:
            self._ordered = order
            self._lab.bus.post(subjects.ROOM, order)
            (self._is_in_room.set if order.is_on else self._is_in_room.clear)()

    async def _keep_ordering(self) -> None:
        while await self._is_in_room.wait():
            self._lab.bus.post(subjects.ROOM, self._ordered)
            await asyncio.sleep(REPEAT_NS / NS)

    def _opened(self) -> Session:
        if self._session is None:
            raise Refusal("no replay is open", "conflict")
        return self._session

    async def _work(self, action: Callable[[Session], T]) -> T:
        async with self._lock:
            session = self._opened()
            result, news = await asyncio.to_thread(lambda: (action(session), session.news()))
            self._status = session.status()
            self._send(news)
            self._order_room()
            return result

    def _send(self, news: News) -> None:
        for commit in news.commits:
            self._bus.post(subjects.COMMITS, commit)
        for shown in news.frames:
            self._bus.post(subjects.REPLAY_FRAMES, shown)
        for cue in news.cues:
            self._lab.bus.post(subjects.SIGNALS, cue)

    async def _keep_playing(self) -> None:
        while True:
            self._stirred.clear()
            wait = await self._turn(self._session) if self._session else None
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await self._stirred.wait()

    async def _turn(self, session: Session) -> float:
        """Returns the seconds until the next."""
        began = self._lab.clock.now()
        try:
            await self._work(Session.advance)
        except Exception as error:  # a file from elsewhere must not stop a recording that is being made
            if self._session is session:
                log.exception("the replay of %s has stopped", session.recording.name)
                session.transport.pause()
                session.transport.fault = f"{session.recording.path.name} cannot be played on: {error!r}"
                self._status = session.status()
        due = min(session.transport.due or began + REPEAT_NS, began + REPEAT_NS)
        return (max(due, began + _SHORTEST_TURN_NS) - self._lab.clock.now()) / NS

    def _watch(self, watch: Watch) -> None:
        if self._session:
            self._session.watch(watch)
            if watch.whole:
                self._stirred.set()

    async def _snapshot(self, _: Nothing) -> Commit:
        try:
            self._opened().watch(Watch())
            await self._work(lambda _: None)
            return await self._work(Session.snapshot)
        except Refusal as refusal:
            raise Refusal(str(refusal), "unavailable") from None  # which a follower waits out

    async def _passage(self, excerpt: Excerpt) -> Passage:
        return await asyncio.to_thread(passage_of, self._opened().recording, excerpt)

    async def _asset(self, part: AssetPart) -> Asset:
        return Asset(await asyncio.to_thread(self._opened().recording.asset_part, part.digest, part.offset))
