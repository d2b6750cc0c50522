import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyclorama_core.clock import NS, SiteClock
from cyclorama_core.service.latency import lull_after
from cyclorama_participant.barrier import Barrier
from cyclorama_participant.pacer import Pacer
from cyclorama_proto.frames import WallReady

MS, PERIOD = 1_000_000, NS // 60


class Cluster:
    def __init__(self):
        self.barrier, self.frame, self.now = Barrier(["a", "b"], PERIOD), 0, NS

    def run(self, frames=1, **drawing_ms):
        """Walls that are not named say nothing. Returns how long the last frame was waited for, in ms."""
        for _ in range(frames):
            self.frame, latched = self.frame + 1, self.now
            self.barrier.open(self.frame, latched)
            for wall, duration in drawing_ms.items():
                self.now = max(self.now, latched + duration * MS)
                self.barrier.ready(WallReady(wall, 0, self.frame, 0, 0), latched + duration * MS)
            if self.barrier.awaited:
                self.now = self.barrier.deadline()
            self.barrier.close()
            waited, self.now = self.now - latched, max(self.now, latched + PERIOD)
        return waited / MS

    def states(self):
        return [lock.state for lock in self.barrier.locks().values()]


def test_a_silent_wall_is_waited_for_once_and_rejoins():
    cluster = Cluster()
    cluster.run(a=5)
    assert cluster.states() == ["joining", "vacant"]
    cluster.run(5, a=5, b=5)
    assert (cluster.run(a=5), cluster.states()) == (pytest.approx(50), ["running", "dropped"])
    assert cluster.run(a=5) == 5
    cluster.run(2, a=5, b=5)
    assert [(lock.frame, lock.drops) for lock in cluster.barrier.locks().values()] == [(10, 0), (10, 1)]


def test_the_deadline_follows_recent_frame_times():
    cluster = Cluster()
    cluster.run(5, a=5, b=200)
    assert 400 < cluster.run(a=5) < 450
    cluster.run(5, a=5, b=200)
    cluster.run(200, a=5, b=5)
    assert cluster.run(a=5) == pytest.approx(50)


def test_a_report_from_long_ago_does_not_admit_a_wall():
    cluster = Cluster()
    cluster.run(600, a=5)
    for frame in (1, 2, 3):
        cluster.barrier.ready(WallReady("b", 0, frame, 0, 0), cluster.now)
    assert cluster.states() == ["running", "vacant"]


def test_a_wall_that_leaves_is_not_waited_for():
    cluster = Cluster()
    cluster.run(5, a=5, b=5)
    cluster.barrier.leave("b")
    assert (cluster.run(a=5), cluster.states()) == (5, ["running", "vacant"])


def pace(drawing_ms, refresh_hz=None, frames=600):
    pacer, now, rows = Pacer(60, follows_refresh=bool(refresh_hz)), NS, []
    for _ in range(frames):
        schedule = pacer.next_frame(now)
        latched = max(max(now, schedule.prepare_at) + MS // 2, schedule.latch_at)
        now = drawn = latched + drawing_ms * MS
        if refresh_hz:
            now = int(np.ceil(drawn * refresh_hz / NS) * NS / refresh_hz)
        pacer.record(MS // 2, drawn - latched, now)
        rows.append((latched, schedule.display_time, now))
    return pacer, *np.array(rows[60:]).T


@pytest.mark.parametrize(("preparing", "drawing"), [(3600 * NS, MS), (MS, 3600 * NS)])
def test_an_hour_that_passes_within_one_frame_does_not_hold_up_the_next(preparing, drawing):
    pacer, *_, swapped = pace(3)
    pacer.record(preparing, drawing, now := int(swapped[-1]) + 3600 * NS)
    assert pacer.next_frame(now).display_time < now + NS / 2


@pytest.mark.parametrize("refresh_hz", [59.94, 60, 60.2])
def test_frames_lock_on_to_the_refresh_and_latch_late(refresh_hz):
    _, latched, expected, swapped = pace(3, refresh_hz)
    assert np.diff(swapped) == pytest.approx(NS / refresh_hz, abs=10)
    assert (swapped - latched).max() < 6 * MS
    assert np.abs(swapped - expected).max() < MS / 2


@pytest.mark.parametrize(("drawing_ms", "rate"), [(2, 60), (12, 60), (100, 9.3)])
def test_without_a_refresh_the_display_time_follows_the_measured_latency(drawing_ms, rate):
    pacer, _, expected, swapped = pace(drawing_ms)
    assert pacer.frame_rate() == pytest.approx(rate, abs=0.1)
    assert np.abs(swapped - expected).max() < MS / 2
    assert (pacer.dropped > 10) == (rate < 60)


@pytest.mark.parametrize("since_swap_ms", [0, 3, 9, 16])
def test_a_report_waits_until_the_walls_have_swapped_and_is_over_before_the_next_frame(since_swap_ms):
    pacer, *_, swapped = pace(2)
    wait = lull_after(0.25, pacer.swaps, now := int(swapped[-1]) + since_swap_ms * MS)
    assert 0.25 <= wait < 0.25 + 1 / 60
    assert 2 * MS < (now + wait * NS - swapped[-1]) % PERIOD < 5 * MS


delays = st.lists(st.tuples(st.integers(0, 50 * MS), st.integers(0, 50 * MS)), min_size=1)


@given(st.integers(-1000 * NS, 1000 * NS), delays)
def test_a_clock_is_right_to_within_the_error_that_it_states(offset, exchanges):
    now = [0]
    clock = SiteClock(lambda: now[0])
    for out, back in exchanges:
        asked, now[0] = now[0], now[0] + out + back
        clock.correct(asked, asked + out + offset, now[0])
    assert abs(clock.offset - offset) <= clock.error
    assert offset or clock.offset == 0
