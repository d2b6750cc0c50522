"""A channel's decoded pictures in one process. A thread decodes them, and the frame loop only picks."""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager

from cyclorama_core.clock import NS
from cyclorama_core.video.coding import Decoder
from cyclorama_core.video.stills import Still
from cyclorama_proto.errors import Refusal
from cyclorama_proto.video import VideoPicture

SILENCE_S = 3.0
"""A live source that sends nothing for so long is lost."""
MOST_HELD = 16
_MOST_WAITING = 8
_MOST_DELAYED_A_SECOND = 120
_LEAP = 32


def roundness(count: int) -> float:
    """Screens that cannot keep up drop all but the roundest, and so keep the same ones without a word."""
    return count & -count or math.inf


def roundest(low: int, high: int) -> int:
    """Of the whole numbers from `low` to `high`."""
    shift = ((low - 1) ^ high).bit_length() - 1
    return high >> shift << shift if low else 0


class Reel(ABC):
    """What `collect` has returned stays until the next `collect`, whatever arrives meanwhile."""

    lead: int
    """How far beyond the picture that is due it decodes."""

    def __init__(self) -> None:
        self.shown: Still | None = None
        self.trouble: str | None = None
        self._held: dict[int, tuple[float, Still]] = {}
        self._arrivals: deque[tuple[float, Still]] = deque(maxlen=MOST_HELD)
        self._due: float | None = None
        self._news, self._is_closed = threading.Condition(), False

    def close(self) -> None:
        with self._news:
            self._is_closed = True
            self._news.notify()

    def wind(self, due: float) -> None:
        if due != self._due:
            with self._news:
                self._wind(due)
                self._due = due
                self._news.notify()

    def _wind(self, due: float) -> None:  # noqa: B027  # only a file can be anywhere
        """Called under the lock."""

    def show(self, number: int) -> Still | None:
        """A screen that is not waited for may lack it, and then gets the nearest before."""
        earlier = [each for each in self._held if each <= number]
        self.shown = self._held[max(earlier)][1] if earlier else None
        return self.shown

    def collect(self) -> list[int]:
        """Take in what has been decoded, and let go of what no frame can name any more."""
        held, due = self._held, self._due or 0
        while self._arrivals:
            arrival = self._arrivals.popleft()
            held[arrival[1].number] = arrival
        shown = self.shown.number if self.shown else -1
        oldest = shown if shown in held and shown <= due else 0
        for number in [n for n in held if n != shown and not oldest <= n <= due + self.lead]:
            del held[number]
        if len(held) > MOST_HELD:
            older = [number for number in sorted(held)[: -MOST_HELD // 2] if number != shown]
            for number in sorted(older, key=lambda each: held[each][0])[: len(held) - MOST_HELD]:
                del held[number]
        return list(held)

    @abstractmethod
    def is_behind(self) -> bool:
        """Whether waiting would bring a picture that is due."""

    def _start(self, work: Callable[[], None]) -> None:
        threading.Thread(target=work, name="video", daemon=True).start()


class FileReel(Reel):
    """For pictures that can be had by number: a file's, or the test card's."""

    lead = 6

    def __init__(self) -> None:
        super().__init__()
        self._next = 0

    def start(self, footage: AbstractContextManager[Callable[[int], Still]]) -> None:
        def work() -> None:
            try:
                with footage as still:
                    while (number := self._await_turn()) is not None:
                        self._arrivals.append((roundness(number), still(number)))
            except Refusal as refusal:
                self.fail(str(refusal))
            except Exception as error:
                self.fail(f"decoding has failed: {error!r}")
                raise

        self._start(work)

    def fail(self, why: str) -> None:
        self.trouble = why

    def collect(self) -> list[int]:
        return [] if self.trouble else super().collect()

    def is_behind(self) -> bool:
        return not self.trouble and self._due not in self._held

    def _wind(self, due: float) -> None:
        if self._due is None or not 0 <= due - self._due <= _LEAP:
            self._next = int(due)

    def _await_turn(self) -> int | None:
        with self._news:
            while not self._is_closed:
                if self._due is not None and self._next <= self._due + self.lead:
                    number = roundest(self._next, max(self._next, int(self._due)))
                    self._next = number + 1
                    return number
                self._news.wait()
        return None


class LiveReel(Reel):
    lead = NS // 10

    def __init__(self, delay: float, can_fall_silent: bool) -> None:
        super().__init__()
        self._can_fall_silent, self._heard, self._newest = can_fall_silent, -math.inf, -1
        room = _MOST_WAITING + math.ceil(delay * _MOST_DELAYED_A_SECOND)
        self._waiting: deque[VideoPicture] = deque(maxlen=room)
        self._is_decoding = self._went_back = False
        self._start(self._work)

    def receive(self, picture: VideoPicture | None) -> None:
        """None says that the source is lost."""
        self._heard = time.monotonic() if picture else -math.inf
        if picture and picture.captured != self._newest:
            with self._news:
                if picture.captured < self._newest:  # a seek in a replay, or another clock
                    self._went_back = True
                    self._waiting.clear()
                self._newest = picture.captured
                self._waiting.append(picture)
                self._news.notify()

    def collect(self) -> list[int]:
        """A lost source's last picture stays until a frame names the placeholder, but is not offered."""
        super().collect()
        if self._went_back:
            self._held = {number: each for number, each in self._held.items() if number <= self._newest}
            self._went_back = self._is_decoding
        silent = time.monotonic() - self._heard
        if silent < (SILENCE_S if self._can_fall_silent else math.inf):
            return list(self._held)
        self._held = {number: each for number, each in self._held.items() if each[1] is self.shown}
        self._newest = -1
        return []

    def is_behind(self) -> bool:
        with self._news:
            return bool(self._is_decoding or self._arrivals or self._ripe())

    def _ripe(self) -> list[VideoPicture]:
        due = -math.inf if self._due is None else self._due
        return [each for each in self._waiting if each.captured <= due + self.lead]

    def _work(self) -> None:
        decoder = Decoder()
        while picture := self._await_turn():
            try:
                self._arrivals.append((roundness(picture.count), decoder.decode(picture)))
                self.trouble = None
            except Refusal as refusal:
                self.trouble = str(refusal)

    def _await_turn(self) -> VideoPicture | None:
        with self._news:
            self._is_decoding = False
            self._news.wait_for(lambda: self._is_closed or self._ripe())
            if self._is_closed:
                return None
            chosen = max(reversed(self._ripe()[-_MOST_WAITING:]), key=lambda each: roundness(each.count))
            while self._waiting.popleft() is not chosen:
                pass
            self._is_decoding = True
            return chosen
