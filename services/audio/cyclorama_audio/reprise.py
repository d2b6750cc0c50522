"""What a replay needs beyond its frames: its signals at their times, and the voices that no entity plays."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from cyclorama_audio.dubbing import Tape
from cyclorama_audio.engine import Engine
from cyclorama_audio.player import Player
from cyclorama_core.clock import NS
from cyclorama_core.sound import attributes as a
from cyclorama_proto.hearing import Audible, Excerpt, Passage, Replayed
from cyclorama_proto.scene import Signal

_PASSAGE_NS = NS
_AHEAD_NS = NS // 2
"""Of the site's time, by which a passage is asked for before it is needed."""
_BEHIND_NS = NS // 5
"""A frame can be shown this long after its sound is due, or before."""
_ALWAYS = dict(a.Playing())


class Script(NamedTuple):
    """A passage, made ready away from the thread that mixes."""

    cut: int
    signals: list[tuple[int, Signal]]
    tape: Tape | None


class Prompter:
    """Says which passage is needed next."""

    def __init__(self) -> None:
        self._cut, self._until = -1, 0

    def wanted(self, replayed: Replayed, time: int) -> Excerpt | None:
        """The replay has got to that time of the recording."""
        start = time - _BEHIND_NS
        if not replayed.speed:
            return None
        if replayed.cut != self._cut or self._until < start:
            since = self._until if replayed.cut == self._cut else start - replayed.memory
            return Excerpt(since, start, time + _PASSAGE_NS)
        if self._until < time + _AHEAD_NS * replayed.speed:
            return Excerpt(self._until, self._until, self._until + _PASSAGE_NS)
        return None

    def got(self, replayed: Replayed, excerpt: Excerpt, passage: Passage) -> Script:
        self._cut, self._until = replayed.cut, excerpt.end
        tape = Tape(excerpt.start, excerpt.end, passage.voices) if passage.voices else None
        # A replay's revisions are its own. This one says only that the scene must have been told.
        return Script(replayed.cut, [(at, replace(each, revision=1)) for at, each in passage.signals], tape)


class Reprise:
    def __init__(self, engine: Engine, first_slot: int) -> None:
        self._engine, self._first_slot = engine, first_slot
        self._signals: deque[tuple[int, Signal]] = deque()
        self._plain: list[Player] = []
        """For each recorded input."""

    def cut(self) -> None:
        for player in self._plain:
            player.end()
        self._signals, self._plain = deque(), []

    def add(self, script: Script) -> None:
        engine = self._engine
        if engine.replayed and engine.replayed.cut == script.cut:
            self._signals = deque(sorted([*self._signals, *script.signals], key=lambda each: each[0]))
            if script.tape:
                engine.dubbing.tapes.append(script.tape)
                self._plain += map(self._plain_player, range(len(self._plain), script.tape.channels))

    def due(self, replayed: Replayed, display_time: int) -> Iterator[tuple[Signal, int]]:
        """Those up to this frame, each with the site time of its own."""
        while self._signals and self._signals[0][0] <= replayed.frame_time:
            time, signal = self._signals.popleft()
            moment = display_time + round((time - replayed.frame_time) / replayed.speed)
            is_loose = time < replayed.time - _BEHIND_NS  # a passage finds no frames for those before it
            yield signal, self._engine.frame_from(moment) if is_loose else moment

    def fill_in(self, players: Iterable[Player]) -> None:
        """An input that no entity makes heard comes from all around."""
        if not self._plain:
            return
        heard = {number for each in players if each.is_sounding for number in each.sound["input"]}
        for number, player in enumerate(self._plain, 1):
            sound = {"input": [number], "tier": "ambient"}
            values = {"sound": sound, "playing": _ALWAYS, "muted": number in heard}
            if values != player.entity.values:
                player.update(replace(player.entity, values=values))

    def _plain_player(self, channel: int) -> Player:
        return Player(self._engine, Audible(self._first_slot + channel, 0, "a recorded voice", None, {}), 0)
