"""Goes through a recording once, and keeps only what a review needs."""

from collections.abc import Callable
from itertools import pairwise

from cyclorama_core.recording.attributes import REGION, SUBJECT
from cyclorama_core.recording.playback import Playback
from cyclorama_core.recording.reading import Recording
from cyclorama_core.scene.store import SceneChange
from cyclorama_proto.errors import Refusal
from cyclorama_proto.recording import Shown
from cyclorama_recorder.review.dwell import Region
from cyclorama_recorder.review.observers import PersonObserver, RegionObserver
from cyclorama_recorder.review.spans import Span, extend
from cyclorama_recorder.review.track import Cause, Track
from cyclorama_recorder.review.tracking import lost_spans

SAMPLE_S, LONGEST_FRAME_S = 0.045, 1.0
MOST_PEOPLE, MOST_REGIONS = 32, 200
_HOW = {"desktop": "mouse and keys", "scripted": "a script", "dtrack-simulated": "a simulated or real DTrack"}


class Survey:
    def __init__(self, recording: Recording, progress: Callable[[float], None]) -> None:
        self.pauses: list[Span] = []
        self.gaps: list[Span] = []
        self.rates: set[float] = set()
        """At which world time ran."""
        self._recording, self._playback = recording, Playback(recording)
        self._scene = self._playback.tableau.scene
        self._participants = list(recording.about.site.get("participants", {}))
        self._people = {name: PersonObserver(name, False) for name in self._participants}
        self._regions: dict[tuple[str, str], RegionObserver] = {}
        self._first_head_lost: list[Span] = []
        self._marked: set[int] = set()
        """The slots of regions and subjects."""
        self._watched: set[int] = set()
        """Those, the heads, and all that carries them."""
        self._is_stale = True
        self._playback.on_change.append(self._changed)
        self._run(progress)

    def tracks(self) -> list[Track]:
        doubts, pace = {Cause.PAUSE: self.pauses, Cause.GAP: self.gaps}, max([1.0, *self.rates])
        tracks = [
            person.track(self._source_of(person), doubts | {Cause.LOST: self._lost(person)}, pace)
            for person in self._people.values()
        ]
        return [track for track in tracks if track]

    def regions(self) -> list[Region]:
        found: dict[str, Region] = {}
        for (name, _), observer in self._regions.items():
            found.setdefault(name, Region(name)).parts.append(observer.history)
        return list(found.values())

    def _run(self, progress: Callable[[float], None]) -> None:
        playback, recording = self._playback, self._recording
        playback.seek(recording.start)
        self._sample(then := 0.0)
        before, sampled = playback.tableau.shown, then
        while moment := playback.step():
            now = recording.seconds_at(moment.time)
            self._judge(before, moment.shown, Span(then, now))
            if now - sampled >= SAMPLE_S or playback.upcoming is None:
                self._sample(sampled := now)
            if int(now) != int(then):
                progress(now / recording.seconds)
            before, then = moment.shown, now

    def _judge(self, before: Shown, shown: Shown, span: Span) -> None:
        if shown.number != before.number + 1 or span.end - span.start > LONGEST_FRAME_S:
            extend(self.gaps, span)
        if before.time.rate:
            self.rates.add(before.time.rate)
        else:
            extend(self.pauses, span)
        if not (before.sampled and shown.sampled):
            extend(self._first_head_lost, span)

    def _changed(self, change: SceneChange) -> None:
        changed = {each.slot for each in change.entities + change.removed}
        marked = {each.slot for each in change.entities if REGION.of(each.values) or SUBJECT.of(each.values)}
        self._marked = self._marked - changed | marked
        self._is_stale |= bool(marked or changed & self._watched) or change.rewired or change.reshaped

    def _sample(self, seconds: float) -> None:
        if self._is_stale:
            self._follow(seconds)
        for person in self._people.values():
            person.sample(self._scene, seconds)
        for region in self._regions.values():
            region.sample(self._scene, seconds)

    def _follow(self, seconds: float) -> None:
        scene, self._is_stale = self._scene, False
        heads, places = {name: scene.by_name.get(f"{name}.head") for name in self._participants}, {}
        for entity in sorted((scene.by_slot[slot] for slot in self._marked), key=lambda each: each.id):
            if (subject := SUBJECT.of(entity.values)) and subject["name"] not in heads:
                heads[name := subject["name"]] = entity
                self._people.setdefault(name, PersonObserver(name, False)).simulated |= subject["simulated"]
            if label := REGION.of(entity.values):
                places[label, entity.name] = entity
                self._regions.setdefault((label, entity.name), RegionObserver())
        if len(self._people) > MOST_PEOPLE or len(self._regions) > MOST_REGIONS:
            limits = f"{MOST_PEOPLE} people and {MOST_REGIONS} regions"
            raise Refusal(f"{self._recording.name}: a review takes at most {limits}", "too_large")
        followed = filter(None, [*heads.values(), *places.values()])
        self._watched = {above.slot for entity in followed for above in scene.lineage(entity)}
        rooms = {f"{name}.room" for name in self._participants}
        for name, person in self._people.items():
            person.follow(scene, heads.get(name), rooms, seconds)
        for key, region in self._regions.items():
            region.follow(scene, places.get(key), seconds)

    def _lost(self, person: PersonObserver) -> list[Span]:
        """Frames say whether the first participant's head was tracked, which spares reading the sensors."""
        if not any(sensor for _, sensor in person.sensors):
            return []
        if person.name in self._participants[:1]:
            return self._first_head_lost
        changes = pairwise([*person.sensors, (self._recording.seconds, None)])
        worn = [(sensor, Span(start, end)) for (start, sensor), (end, _) in changes if sensor]
        return [span for sensor, during in worn for span in lost_spans(self._recording, sensor, during)]

    def _source_of(self, person: PersonObserver) -> str:
        devices, words = self._recording.about.site.get("devices", {}), []
        for sensor in dict.fromkeys(sensor for _, sensor in person.sensors if sensor):
            driver = devices.get(sensor.partition(".")[0], {}).get("driver")
            words.append(f"{sensor} ({_HOW.get(driver, driver)})" if driver else sensor)
        return ", then ".join(words) or ("the world's script" if person.simulated else "no sensor")
