"""All that is made of one recording."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from cyclorama_core.recording.format import MARKERS
from cyclorama_core.recording.reading import Recording
from cyclorama_proto.errors import Refusal, checked, suggest
from cyclorama_recorder.review.dwell import Region
from cyclorama_recorder.review.movement import Movement, measure
from cyclorama_recorder.review.spans import Span, covered_until, merged
from cyclorama_recorder.review.survey import Survey
from cyclorama_recorder.review.tasks import Log, read_log


@dataclass
class Trial:
    name: str
    date: datetime
    world: str
    site: str
    length: float
    person: Movement
    """Whom it is about."""
    others: list[Movement]
    log: Log
    """Without the others' tasks."""
    others_logs: list[Log]
    regions: list[Region]
    pauses: list[Span]
    rates: set[float]
    was_cut_off: bool

    @property
    def seconds(self) -> float:
        """While any task was under way or, if there was none, the whole length. Pauses do not count."""
        spans = merged(Span(task.begin, task.end) for task in self.log.tasks) or [Span(0, self.length)]
        paused = covered_until(self.pauses, spans)
        return sum(end - start for start, end in spans) - float((paused[:, 1] - paused[:, 0]).sum())

    @property
    def outcome(self) -> str | None:
        """That of the first whole task which was not done, or else `done`. None if there was no task."""
        tasks = [task for task in self.log.tasks if task.within is None] or self.log.tasks
        return min(tasks, key=lambda task: task.is_done).outcome if tasks else None

    @property
    def is_complete(self) -> bool:
        return all(task.is_done for task in self.log.tasks if task.within is None)

    @property
    def is_simulated(self) -> bool:
        return self.person.track.simulated


def analyse(
    recording: Recording, person: str | None = None, progress: Callable[[float], None] = lambda _: None
) -> Trial:
    """It is about `person`; or else whoever has most tasks; or else the first participant."""
    survey, about = Survey(recording, progress), recording.about
    markers = ((recording.seconds_at(entry.time), entry.message) for entry in recording.read(MARKERS))
    log, regions = read_log(markers, recording.seconds, survey.pauses), survey.regions()
    people = {track.name: measure(track, regions) for track in survey.tracks()}
    if not people:
        raise Refusal(f"there is nobody in {recording.name}: it has no participant and no `subject`")
    if person is not None and person not in people:
        raise Refusal(f"person: {recording.name} has no {person!r}; {suggest(person, people)}")
    tasks = Counter(task.by for task in log.tasks)
    chosen = people.pop(person or max(people, key=lambda name: tasks[name]))
    return Trial(
        recording.name,
        checked(datetime.fromisoformat, about.date, recording.name, "date"),
        about.world,
        str(about.site.get("name", "")),
        recording.seconds,
        chosen,
        list(people.values()),
        log.without(people),
        [log.only(name) for name in people],
        regions,
        survey.pauses,
        survey.rates,
        not recording.is_sealed,
    )
