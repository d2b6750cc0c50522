"""Where a scene is kept: a snapshot file, and a JetStream log of the commits since."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

import msgspec
from nats import errors
from nats.js import api
from nats.js.errors import APIError, NotFoundError

from cyclorama_core.bus.connection import Bus
from cyclorama_core.bus.pieces import Joiner, split
from cyclorama_core.files import write_atomically
from cyclorama_proto import subjects, wire
from cyclorama_proto.errors import Refusal, SetupError
from cyclorama_proto.scene import Commit
from cyclorama_world.standby.tenure import secure
from cyclorama_world.stored import read_stored

FORMAT = 1
SCENE_STREAMS = "SCENE~"
STUDY = "~study"
"""Ends the names of a study's own folder and log, which leave the world's as they are."""
_WRONG_LAST_SEQUENCE, _ASK_AGAIN_S = 10071, 0.25
_EXPECTED = api.Header.EXPECTED_LAST_SEQUENCE.value
_decode_commit: wire.Decoder[Commit] = wire.Decoder(Commit)


class _SnapshotFile(msgspec.Struct):
    format: int
    scene: Commit


def read_snapshot(path: Path) -> Commit | None:
    remedy = "restore it, or move it away to start afresh"
    stored = read_stored(path, _SnapshotFile, FORMAT, remedy, msgspec.msgpack.decode)
    return stored.scene if stored else None


async def write_snapshot(path: Path, snapshot: Commit) -> None:
    content = msgspec.msgpack.encode(_SnapshotFile(FORMAT, snapshot))
    await asyncio.to_thread(write_atomically, path, content)


class Deposed(SetupError):
    """Another world service has written to the log."""

    def __init__(self) -> None:
        super().__init__("another world service has taken over this world")


class Log:
    """Each append states the sequence that it expects, so of two writers only one gets through."""

    def __init__(self, bus: Bus, is_study: bool = False) -> None:
        self.sequence = 0
        self.in_doubt = True
        """The log may hold something that this writer has not seen. `catch_up` settles it."""
        self._is_unconfirmed = False
        """An append of its own may be under way yet, and land even after `catch_up` has looked."""
        self._jetstream = bus.client.jetstream(timeout=5)
        self._client, self._replicas = bus.client, bus.replicas
        self._stream = f"{SCENE_STREAMS}{bus.scope.site}~{bus.scope.world}{STUDY * is_study}"
        self._subject = bus.scope.subject(subjects.LOG, subjects.ALL, "study" if is_study else "world")

    async def catch_up(self) -> AsyncIterator[Commit]:
        """The commits after the last that this writer knows of. A half-written one is passed over."""
        try:
            try:
                info = await (self._ask_on() if self._is_unconfirmed else self._info())
            except NotFoundError:
                info = await self._jetstream.add_stream(
                    name=self._stream, subjects=[self._subject], num_replicas=self._replicas
                )
            joiner, state = Joiner(), info.state
            known = self.sequence if self.sequence <= state.last_seq else 0
            for sequence in range(max(known + 1, state.first_seq), state.last_seq + 1):
                try:
                    entry = await self._jetstream.get_msg(self._stream, sequence)
                except NotFoundError:  # a write that failed; a commit that is missing shows in the revisions
                    continue
                if _is_stray(entry):
                    continue
                if payload := joiner.add(self._subject, entry.data or b"", entry.headers):
                    yield _decode_commit(payload)
        except errors.Error as error:
            raise _unavailable(error) from None
        self.sequence, self.in_doubt = state.last_seq, False

    async def _info(self) -> api.StreamInfo:
        return await self._jetstream.stream_info(self._stream)

    async def _ask_on(self) -> api.StreamInfo:
        """While three brokers elect a leader they drop questions, so ask again without giving up on any."""
        asked: list[asyncio.Task[api.StreamInfo]] = []
        try:
            while True:
                asked.append(asyncio.create_task(self._info()))
                done, _ = await asyncio.wait(asked, timeout=_ASK_AGAIN_S, return_when=asyncio.FIRST_COMPLETED)
                if done:
                    return done.pop().result()
        finally:
            for task in asked:
                task.cancel()
                task.add_done_callback(lambda ended: ended.cancelled() or ended.exception())

    async def append(self, commit: Commit) -> None:
        pieces = list(split(wire.encode(commit)))
        await secure()
        self.in_doubt = True
        try:
            for piece, headers in pieces:
                await self._publish(piece, headers or {})
        except errors.Error as error:
            last = _last_sequence(error)
            is_overtaken = last is not None and last >= self.sequence
            if is_overtaken and not self._is_unconfirmed:
                raise Deposed from None
            is_silent_again = self._is_unconfirmed and isinstance(error, errors.TimeoutError)
            self._is_unconfirmed = not is_overtaken
            if is_silent_again or (last is not None and not is_overtaken):
                await self._ask_for_another_leader()
            raise _unavailable(error) from None
        self.in_doubt = self._is_unconfirmed = False

    async def _ask_for_another_leader(self) -> None:
        """In nats-server 2.9, a copy that has missed an append refuses the rest, and can be elected."""
        if self._replicas > 1:
            with suppress(errors.Error):
                await self._client.request(f"$JS.API.STREAM.LEADER.STEPDOWN.{self._stream}")

    async def _publish(self, piece: bytes, headers: dict[str, str]) -> None:
        while True:
            expected = {_EXPECTED: str(self.sequence), **headers}
            try:
                self.sequence = (await self._jetstream.publish(self._subject, piece, headers=expected)).seq
                return
            except APIError as error:
                if _last_sequence(error) is None or not await self._next_is_stray():
                    raise
                self.sequence += 1

    async def _next_is_stray(self) -> bool:
        with suppress(NotFoundError):
            return _is_stray(await self._jetstream.get_msg(self._stream, self.sequence + 1))
        return False

    async def forget_through(self, sequence: int) -> None:
        await secure()
        try:
            await self._jetstream.purge_stream(self._stream, seq=sequence + 1)
        except errors.Error as error:
            raise _unavailable(error) from None


class MemoryLog:
    """For simulations. Its entries outlast a world service, as the broker's do."""

    def __init__(self, entries: list[bytes]) -> None:
        self.sequence, self.in_doubt, self._entries = 0, True, entries

    async def catch_up(self) -> AsyncIterator[Commit]:
        for entry in filter(None, self._entries[self.sequence :]):
            yield _decode_commit(entry)
        self.sequence, self.in_doubt = len(self._entries), False

    async def append(self, commit: Commit) -> None:
        self._entries.append(wire.encode(commit))
        self.sequence += 1

    async def forget_through(self, sequence: int) -> None:
        self._entries[:sequence] = [b""] * sequence


def _last_sequence(error: errors.Error) -> int | None:
    """What the broker takes it to be, if that is why it refused an append."""
    if isinstance(error, APIError) and error.err_code == _WRONG_LAST_SEQUENCE:
        return int((error.description or "").rpartition(" ")[2])
    return None


def _is_stray(entry: api.RawStreamMsg) -> bool:
    """No world service wrote it: it states no sequence, and is no commit."""
    if _EXPECTED in (entry.headers or {}):
        return False
    try:
        _decode_commit(entry.data or b"")
    except Refusal:
        return True
    return False


def _unavailable(error: Exception) -> Refusal:
    return Refusal(f"the broker did not confirm the scene's log: {error}", "unavailable")
