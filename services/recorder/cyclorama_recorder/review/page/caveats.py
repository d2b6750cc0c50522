"""What a reader must know to trust the figures: the methods, and each trial's flaws."""

from collections.abc import Iterator

from cyclorama_recorder.review.distance import STRIDE
from cyclorama_recorder.review.dwell import MARGIN, SHORTEST_VISIT_S
from cyclorama_recorder.review.page.markup import clock, counted, duration, quoted
from cyclorama_recorder.review.plan import ANKLE, CHEST, Plan
from cyclorama_recorder.review.survey import LONGEST_FRAME_S
from cyclorama_recorder.review.track import FASTEST, Cause
from cyclorama_recorder.review.trial import Trial

METHODS = {
    "Path": "The head's place over the floor, in the frames that were shown, about 20 times a second. Head "
    f"direction is not gaze. The map shows what stood between {ANKLE:g} and {CHEST:g} m above the floor when "
    "the recording began.",
    "Distance": "Walking is the head's level motion in the physical room. It is measured through waypoints "
    f"{STRIDE:g} m apart, each then moved to the nearest corner, so that jitter, sway and looking about add "
    "nothing. Travel by stick, by vehicle or by teleport is counted apart.",
    "Regions": f"Time counts while the head is over a region. A visit has at least {SHORTEST_VISIT_S:g} s of "
    f"that, and ends when the head is seen more than {MARGIN:g} m outside.",
    "Tasks": "A task's time runs from its begin marker to its end marker, less any pauses. Time on task is "
    "the time during which any was under way. An error counts for its task, and for the task that this is a "
    "step of.",
    "Left out": f"Pauses, lost tracking, missing frames, over {LONGEST_FRAME_S:g} s without a frame, and "
    f"jumps of the head faster than {FASTEST:g} m/s add nothing to distance, region time or head direction. "
    "They are never filled in: the path is broken there, the timeline is shaded, and a "
    "task's distance is marked \N{GREATER-THAN OR EQUAL TO}.",
    "Trend": "Trials are in the order in which they were recorded. A trend is the slope of a least-squares "
    "line through the completed ones. It describes these trials, and is no test of significance.",
}
_CAUSES = {
    Cause.PAUSE: "The world was paused",
    Cause.GAP: "Frames are missing",
    Cause.ABSENT: "The subject was not in the scene",
    Cause.LOST: "Head tracking was lost",
    Cause.JUMP: "The head jumped implausibly",
}
_MOST_LISTED = 6


def caveats_of(trial: Trial, plan: Plan) -> Iterator[str]:
    person = trial.person
    if not person.left_out:
        yield f"Nothing is left out of the {duration(trial.length)} that were recorded."
    for cause, spans in person.left_out.items():
        total, times = sum(end - start for start, end in spans), [clock(each.start, 1) for each in spans]
        when = ", ".join(times[:_MOST_LISTED]) + " and later" * (len(times) > _MOST_LISTED)
        yield f"{_CAUSES[cause]} for {duration(total)} in all: {counted(len(spans), 'time')}, from {when}."
    if person.left_out.keys() - {Cause.PAUSE}:
        yield "So distance and region time may be too low."
    if person.teleports:
        yield f"Teleports covered {person.teleported_metres:.1f} m, which is in no other distance."
    if rates := sorted(trial.rates - {1.0}):
        pace = f"{rates[0]:g}" + f" to {rates[-1]:g}" * (len(rates) > 1)
        yield f"The world ran at {pace} times its usual speed. Times here are by the clock on the wall."
    for stray in trial.log.strays[:_MOST_LISTED]:
        yield f"{quoted(stray.text)} was ended at {clock(stray.seconds, 1)}, but was not under way."
    if trial.was_cut_off:
        yield "The recording's file was not finished: it was cut off, or was still being written."
    if plan.omitted:
        yield f"The map lacks {counted(plan.omitted, 'thing')}, as there were too many or models are missing."
