"""One open recording: its transport, its settings, and what is to be sent. It reads the disk."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cyclorama_core.clock import NS
from cyclorama_core.recording.playback import Playback
from cyclorama_core.recording.reading import Recording
from cyclorama_proto.errors import Refusal
from cyclorama_proto.recording import Watch
from cyclorama_proto.replay import ReplayControls, ReplayFrame, RoomOrder
from cyclorama_proto.scene import Beacon, Commit, Signal
from cyclorama_recorder.replay.relay import Relay
from cyclorama_recorder.replay.transport import Transport

REPEAT_NS = NS // 4
_WATCHED_NS = 5 * NS


@dataclass
class News:
    """To be sent in this order. Only the cues are for the live lab."""

    commits: list[Commit | Beacon] = field(default_factory=list)
    frames: list[ReplayFrame] = field(default_factory=list)
    cues: list[Signal] = field(default_factory=list)


class Session:
    """One thread at a time may work it. Any may call `watch` and `order`."""

    def __init__(self, recording: Recording, now: Callable[[], int]) -> None:
        self.recording, self.settings = recording, ReplayControls()
        self.transport = Transport(playback := Playback(recording), now)
        self._relay, self._now, self._people = Relay(playback), now, list(recording.site.participants)
        self._signals: list[Signal] = []
        self._watched_until = self._repeat_due = self._wholes_asked = self._wholes_told = self._leaps = 0
        self._told: object = None

    def control(self, controls: ReplayControls, seconds: float | None) -> None:
        """`seconds` stands in for the controls' own."""
        transport, given = self.transport, {key: getattr(controls, key) for key in controls.model_fields_set}
        was_at = transport.seconds
        if seconds is not None:
            transport.seek(seconds)
        if controls.viewpoint and controls.viewpoint.follow:
            try:
                transport.playback.tableau.scene.find(controls.viewpoint.follow)
            except Refusal as refusal:
                where = f"viewpoint: at {transport.seconds:.1f} s"
                if seconds is not None:
                    transport.seek(was_at)
                raise Refusal(f"{where} {refusal}") from None
        if "speed" in given:
            transport.set_speed(controls.speed)
        if "playing" in given:
            (transport.play if controls.playing else transport.pause)()
        self.settings = self.settings.model_copy(update=given)

    def advance(self) -> None:
        self._signals += self.transport.advance()

    def digest(self) -> dict[str, Any]:
        tableau = self.transport.playback.tableau
        return {"hash": tableau.digest(), "seconds": self.transport.seconds, "frame": tableau.shown.frame}

    def watch(self, watch: Watch) -> None:
        self._watched_until = self._now() + _WATCHED_NS
        self._wholes_asked += watch.whole

    def snapshot(self) -> Commit:
        """Call after `watch` and `news`."""
        return self._relay.told.scene.snapshot()

    def news(self) -> News:
        """What has happened since the last call. A replay that nobody follows tells only its cues."""
        signals, self._signals, news = self._signals, [], News()
        if self.settings.cues:
            # Neither the recording's revisions nor its people need exist in the live lab.
            news.cues = [Signal("", each.name, each.value) for each in signals if not each.entity]
        if self.settings.room or self._now() < self._watched_until:
            self._tell_frame(news)
        return news

    def _tell_frame(self, news: News) -> None:
        transport, now, asked = self.transport, self._now(), self._wholes_asked
        speed, has_ghosts = transport.speed * transport.is_playing, self.settings.ghosts
        state = transport.playback.time, transport.leaps, speed, has_ghosts, asked
        is_due = now >= self._repeat_due
        if state != self._told or (is_due and not speed):
            has_leapt, is_whole = transport.leaps != self._leaps, asked != self._wholes_told
            stamp = transport.began if speed else now
            commit, shown = self._relay.tell(stamp, speed, has_ghosts, has_leapt, is_whole)
            self._told, self._leaps, self._wholes_told = state, transport.leaps, asked
            news.commits, news.frames = [commit] if commit else [], [shown]
        if is_due:
            self._repeat_due, scene = now + REPEAT_NS, self._relay.told.scene
            news.commits.append(Beacon(scene.id, scene.revision, scene.time))

    def order(self) -> RoomOrder:
        settings = self.settings
        viewpoint = settings.viewpoint.model_dump() if settings.viewpoint else None
        return RoomOrder(settings.room, self._people, viewpoint, settings.steady, settings.cues)

    def status(self) -> dict[str, Any]:
        transport = self.transport
        return self.settings.model_dump() | {
            "recording": self.recording.name,
            "seconds": transport.seconds,
            "length": self.recording.seconds,
            "playing": transport.is_playing,
            "frame": transport.playback.tableau.shown.frame,
            "leaps": transport.leaps,
            "fault": transport.fault,
        }
