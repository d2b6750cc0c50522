"""A world's link to the lab: what it reads, what it changes and the motion that it sends."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from cyclorama._alarms import Alarms
from cyclorama._outbox import Outbox
from cyclorama_core.models.streams import REPEAT_S
from cyclorama_core.scene.attributes import attributes, check_values
from cyclorama_core.scene.replica import Replica
from cyclorama_core.scene.store import Scene, as_typed
from cyclorama_core.scene.tables import PART_COLUMNS, put_rows, slot_table
from cyclorama_core.scene.writers import PARTS, objection
from cyclorama_core.service.lifecycle import Lab
from cyclorama_proto import subjects
from cyclorama_proto.edits import Change, Update
from cyclorama_proto.errors import Refusal
from cyclorama_proto.motion import Motion, PoseRows, Postures, Slots, Stream
from cyclorama_proto.scene import POSE_PARTS, Entity

T = TypeVar("T")
P = ParamSpec("P")
Columns = Mapping[str, NDArray[np.float64]]
_REFRESH_S = 1.0


def rows_of(columns: Columns) -> Iterator[dict[str, Any]]:
    for row in zip(*(column.tolist() for column in columns.values()), strict=True):
        yield dict(zip(columns, row, strict=True))


def _for_reading(attribute: str, value: Any) -> Any:
    return (
        attributes()[attribute].default
        if value is None
        else tuple(value)
        if isinstance(value, list)
        else value
    )


@dataclass(eq=False)
class Members:
    """Entities that are moved together."""

    names: list[str]
    known_at: int = -1
    slots: Slots = field(default_factory=lambda: np.zeros(0, np.uint32))


def on_loop(method: Callable[Concatenate["Session", P], T]) -> Callable[Concatenate["Session", P], T]:
    """From a prompt, a call goes over to the world's thread, and returns once its changes are confirmed."""

    @wraps(method)
    def call(session: "Session", /, *arguments: P.args, **keywords: P.kwargs) -> T:
        if not session.is_outside_its_thread:
            return method(session, *arguments, **keywords)

        async def there() -> T:
            result = method(session, *arguments, **keywords)
            if session.outbox.has_work.is_set():
                await session.flush()
            return result

        return Pending(session, there).wait()

    return call


class Pending(Generic[T]):
    """Something to `await`. At a plain prompt, call `wait` instead."""

    def __init__(self, session: "Session", make: Callable[[], Coroutine[Any, Any, T]]) -> None:
        self._session, self._make = session, make

    def __await__(self) -> Generator[Any, None, T]:
        work: Awaitable[T] = (
            self._make() if not self._session.is_outside_its_thread else asyncio.wrap_future(self._start())
        )
        return work.__await__()

    def wait(self) -> T:
        if not self._session.is_outside_its_thread:
            raise Refusal("wait() would stop the world's own loop; use await")
        return self._start().result()

    def _start(self) -> Future[T]:
        assert self._session.thread is not None
        return asyncio.run_coroutine_threadsafe(self._make(), self._session.thread[1])


class Session:
    def __init__(self) -> None:
        self.scene = Scene()
        self.replica = Replica(self.scene, self.scene.move)
        self.outbox = Outbox(self.replica)
        self.lab: Lab | None = None
        self.thread: tuple[threading.Thread, asyncio.AbstractEventLoop] | None = None
        """Set if the world runs in the background, behind a prompt."""
        self.sleep = Alarms(self.seconds, lambda: self.scene.time.rate).sleep
        self._moved_at = slot_table(np.int64)
        self._unsent: list[tuple[Slots, int]] = []
        self._has_moved = asyncio.Event()
        self._streams: dict[str, tuple[Stream, int]] = {}
        self._postures: dict[str, tuple[Callable[[int], bytes], int]] = {}

    @property
    def is_outside_its_thread(self) -> bool:
        return self.thread is not None and self.thread[0] is not threading.current_thread()

    def connected(self) -> Lab:
        if self.lab is None:
            raise Refusal("the world is not running yet; do this in a handler, or after connecting")
        return self.lab

    def seconds(self) -> float:
        return self.scene.time.at(self.lab.clock.now()) if self.lab else 0.0

    @on_loop
    def run(self, work: Callable[[], T]) -> T:
        return work()

    @on_loop
    def change(self, *changes: Change) -> None:
        self.outbox.add(*changes)

    @contextmanager
    def batch(self) -> Iterator[None]:
        try:
            with self.outbox.collecting() as changes:
                yield
        except BaseException:
            self.run(self.outbox.take_stock)
            raise
        self.change(*changes)

    @on_loop
    def update(self, name: str, values: Mapping[str, Any]) -> None:
        valid = check_values(values)
        if self.lab and name not in self.outbox.values:
            self.scene.find(name)
        if (entity := self.scene.by_name.get(name)) and name not in self.outbox.rewired:
            for attribute in valid:
                if refusal := objection(entity, attribute, self.scene.bindings):
                    raise refusal
        self.outbox.add(Update(name, valid))

    @on_loop
    def value(self, name: str, attribute: str) -> Any:
        if self.outbox.sets(name, attribute) or self.lab is None:
            return _for_reading(attribute, self.outbox.values.get(name, {}).get(attribute))
        return self.stored(self.scene.find(name), attribute)

    def stored(self, entity: Entity, attribute: str) -> Any:
        scene = self.scene
        scene.seconds = self.seconds()
        if attribute in PARTS:
            part = list(as_typed(scene.placement(entity)))[PART_COLUMNS[POSE_PARTS[attribute][0]]]
            return part[0] if attribute == "scale" else tuple(part)
        return (
            scene.parent_name(entity)
            if attribute == "parent"
            else _for_reading(attribute, scene.values(entity).get(attribute))
        )

    @on_loop
    def source_of(self, name: str, attribute: str) -> str | None:
        binding = self.scene.bindings.get((name, attribute))
        return self.outbox.sources.get((name, attribute), binding.source if binding else None)

    @on_loop
    def move(self, members: Members, columns: Columns) -> None:
        outbox = self.outbox
        outbox.afterwards.pop(members, None)
        if self.lab is None:
            outbox.add(*map(Update, members.names, rows_of(columns)))
        elif outbox.placed and not outbox.placed.isdisjoint(members.names):  # it would be of the old epoch
            outbox.afterwards[members] = partial(self._move_now, self.lab, members, columns)
            outbox.has_work.set()
        else:
            self._move_now(self.lab, members, columns)

    def _move_now(self, lab: Lab, members: Members, columns: Columns) -> None:
        scene = self.scene
        if members.known_at != scene.removals:
            members.slots = np.array([scene.find(name).slot for name in members.names], np.uint32)
            members.known_at = scene.removals
        before, writers = scene.local.take(members.slots, axis=0), scene.writers.take(members.slots, axis=0)
        after = before.copy()
        for attribute, column in columns.items():
            (part,) = POSE_PARTS[attribute]
            after[:, PART_COLUMNS[part]] = column.reshape(len(after), -1)
            for row in np.flatnonzero(writers[:, part]):
                if scene.find(members.names[row]).holder:  # the hand has it for now
                    after[row] = before[row]
                else:  # this ends a tween, or says who the writer is
                    self.update(members.names[row], {attribute: column[row].tolist()})
        put_rows(scene.local, members.slots, after)
        self._moved_at[members.slots] = now = lab.clock.now()
        self._unsent.append((members.slots[(after != before).any(axis=1)], now))
        self._has_moved.set()

    async def keep_moving(self, lab: Lab) -> None:
        """All that is moved in one turn of the loop goes in one message, which every replica must take in."""
        while True:
            await self._has_moved.wait()
            self._has_moved.clear()
            (parts, times), self._unsent = zip(*self._unsent, strict=True), []
            self._send_motion(lab, np.unique(np.concatenate(parts)) if parts[1:] else parts[0], times[0])

    def _send_motion(self, lab: Lab, slots: Slots, now: int) -> None:
        if len(slots):
            lab.bus.post(
                subjects.MOTION,
                Motion(self.scene.revision, now, False, PoseRows.pack(slots, self.scene.local)),
            )

    @on_loop
    def stream(self, stream: Stream) -> None:
        self._streams[stream.entity] = (stream, self.lab.clock.now() if self.lab else 0)
        if self.lab:
            self.lab.bus.post(subjects.STREAMS, stream)
        if not stream.indices:
            del self._streams[stream.entity]

    @on_loop
    def pose(self, name: str, pack: Callable[[int], bytes] | None) -> None:
        """`pack` gives the body's record, for its slot. With None, it is not sent again."""
        self._postures.pop(name, None)
        if pack is None:
            return
        entity, is_confirmed = self.scene.by_name.get(name), name not in self.outbox.values
        if self.lab and entity and is_confirmed:
            self._postures[name] = (pack, now := self.lab.clock.now())
            self.lab.bus.post(subjects.POSTURES, Postures(self.scene.revision, now, False, pack(entity.slot)))
        elif not (self.lab and is_confirmed):
            self._postures[name] = (pack, 0)
            self.outbox.afterwards[name] = partial(self._repeat_postures, 0)

    def _repeat_postures(self, now: int) -> None:
        for name, (pack, sent) in list(self._postures.items()):
            if not sent or now - sent > _REFRESH_S * 1e9:
                self.pose(name, pack)

    def _repeat_streams(self, now: int) -> None:
        for name, (stream, sent) in list(self._streams.items()):
            if name not in self.scene.by_name and name not in self.outbox.values:
                del self._streams[name]
            elif not sent or now - sent > REPEAT_S * 1e9:
                self.stream(stream)

    async def refresh_motion(self, lab: Lab) -> None:
        """A lost message is mended by the next, but the last has no next, so it is sent again for a while."""
        while True:
            self._repeat_streams(lab.clock.now())
            self._repeat_postures(lab.clock.now())
            await asyncio.sleep(_REFRESH_S)
            now, moved_at = lab.clock.now(), self._moved_at[: self.scene.rows]
            resting_s = (now - moved_at) / 1e9
            due = (moved_at > 0) & (resting_s > _REFRESH_S) & (resting_s < 10 * _REFRESH_S)
            self._send_motion(lab, np.flatnonzero(due).astype(np.uint32), now)

    async def keep_sending(self, lab: Lab) -> None:
        while True:
            await self.outbox.has_work.wait()
            await self.outbox.send(lab.bus)

    async def flush(self) -> None:
        await self.outbox.send(self.connected().bus)
        self.outbox.raise_if_refused()
