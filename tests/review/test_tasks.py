"""Tasks from markers, and trends from trials."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyclorama_proto.recording import Marker
from cyclorama_recorder.review.spans import Span
from cyclorama_recorder.review.tasks import read_log
from cyclorama_recorder.review.trend import trend_of


def log_of(*markers, pauses=()):
    return read_log([(at, Marker(text, kind, *more)) for at, kind, text, *more in markers], 100, list(pauses))


def rows(log):
    return [(task.name, task.seconds, task.errors, task.outcome) for task in log.tasks]


def test_overlapping_tasks_each_have_their_own_time_and_errors():
    log = log_of(
        (10, "begin", "Tea"),
        (15, "begin", "", "Toast"),
        (16, "error", "spilt", "Tea"),
        (17, "error", "burnt"),
        (30, "end", "Tea"),
        (31, "error", "burnt again"),
        (45, "end", "gave up", "Toast", {"outcome": "abandoned"}),
        (50, "error", "tripped"),
        (60, "begin", "Wash up"),
    )
    assert rows(log) == [
        ("Tea", 20, 1, "done"),
        ("Toast", 30, 2, "abandoned"),
        ("Wash up", 40, 0, "unfinished"),
    ]
    assert [error.task and error.task.name for error in log.errors] == ["Tea", "Toast", "Toast", None]
    assert [note.text for note in log.notes] == ["gave up"]


def test_pauses_do_not_count():
    pauses = [Span(0, 12), Span(14, 15), Span(19, 40)]
    assert rows(log_of((10, "begin", "Tea"), (20, "end", ""), pauses=pauses)) == [("Tea", 6, 0, "done")]


def test_tasks_of_one_name_are_told_apart_by_their_ids_or_else_nest():
    first, second = {"id": "a", "by": "main"}, {"id": "b", "by": "guest"}
    log = log_of(
        (0, "begin", "", "Tea", first), (1, "begin", "", "Tea", second), (5, "end", "", "Tea", first)
    )
    assert rows(log) == [("Tea", 5, 0, "done"), ("Tea", 99, 0, "unfinished")]
    assert rows(log.without(["guest"])) == rows(log.only("main")) == rows(log)[:1]
    log = log_of((0, "begin", "Tea"), (1, "begin", "Tea"), (5, "end", "Tea"), (9, "end", "Tea"))
    assert [task.seconds for task in log.tasks] == [9, 4]


def test_a_steps_errors_count_for_the_whole():
    log = log_of(
        (0, "begin", "Breakfast"),
        (1, "begin", "Bowl", None, {"within": "Breakfast"}),
        (2, "end", "Bowl"),
        (3, "error", "noticed late", "Bowl", {"type": "Wrong place", "position": [1, 0, 2]}),
    )
    assert [task.errors for task in log.tasks] == [1, 1]
    assert (log.errors[0].type, log.errors[0].position) == ("Wrong place", (1, 0, 2))


def test_an_end_with_no_beginning_ends_nothing_else():
    log = log_of((0, "begin", "Tea"), (1, "end", "", "Toast"), (2, "end", "Tea"), (3, "end", "Tea"))
    assert rows(log) == [("Tea", 2, 0, "done")]
    assert [(stray.seconds, stray.text) for stray in log.strays] == [(1, "Toast"), (3, "Tea")]


_words = st.sampled_from(["", "a", "b"])
_values = st.one_of(_words, st.none(), st.integers(), st.floats(), st.lists(st.floats(), max_size=4))
_details = st.dictionaries(st.sampled_from(["id", "within", "by", "outcome", "type", "position"]), _values)


@given(st.lists(st.tuples(st.sampled_from(["begin", "end", "error", "note"]), _words, _words, _details)))
def test_any_markers_make_a_log_that_adds_up(markers):
    log = log_of(*((at, *marker) for at, marker in enumerate(markers)))
    kinds = [kind for kind, *_ in markers]
    assert (len(log.tasks), len(log.errors)) == (kinds.count("begin"), kinds.count("error"))
    assert sum(task.outcome != "unfinished" for task in log.tasks) + len(log.strays) == kinds.count("end")
    assert sum(task.errors for task in log.tasks if not task.within) == sum(bool(e.task) for e in log.errors)


def test_a_trend_passes_over_what_is_missing():
    trend = trend_of([None, 100, None, 60, 40])
    assert trend == pytest.approx((100, 40, -20)) and trend.share == -0.6
    assert trend_of([0, 3]).share is None and trend_of([5, None]) is None
