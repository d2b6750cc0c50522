import random
import tracemalloc
from bisect import bisect_right

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama_core.recording.playback import Playback
from cyclorama_core.recording.reading import Recording
from cyclorama_proto.errors import Refusal
from cyclorama_recorder.replay.transport import Transport
from tests.support.recordings import making
from tests.support.replays import CUED, FRAME_RATE, FRAMES, GAP_AFTER, GAP_S, PAUSE, Stopwatch

PERIOD = 1 / FRAME_RATE


def opened(recording):
    return Transport(Playback(recording), clock := Stopwatch()), clock


def state(transport):
    return transport.playback.time, transport.playback.tableau.digest()


def play_out(transport, clock, turns):
    """Returns the values of the cues that were given."""
    transport.play()
    cues = []
    while transport.is_playing:
        clock.wait(turns())
        cues += [each.value for each in transport.advance() if not each.entity]
    return cues


@pytest.mark.parametrize("speed", [0.25, 1, 32])
def test_real_time_and_stepped_replay_of_a_recording_with_a_pause_end_in_the_same_state(made, speed):
    (recording, truth), chance = made, random.Random(speed)
    (played, clock), (stepped, _) = opened(recording), opened(recording)
    played.set_speed(speed)
    assert play_out(played, clock, lambda: chance.expovariate(30)) == list(CUED)
    stepped.step(FRAMES)
    assert state(played) == state(stepped) == truth[-1]
    drifter = played.playback.tableau.scene.by_name["drifter"]
    world_seconds = (FRAMES - len(PAUSE)) * PERIOD
    assert played.playback.tableau.scene.placement(drifter)[0] == pytest.approx(0.1 * world_seconds)


def test_each_step_gives_the_hash_that_the_frame_had_when_it_was_recorded(made):
    (transport, _), truth = opened(made[0]), made[1]
    for expected in truth:
        assert state(transport) == expected
        transport.step(1)
    for expected in truth[::-7]:
        assert state(transport) == expected
        transport.step(-7)
    assert state(transport) == truth[0]


moves = st.one_of(
    st.tuples(st.just("seek"), st.floats(0, 50)),
    st.tuples(st.just("step"), st.integers(-130, 130)),
    st.tuples(st.just("set_speed"), st.floats(0.01, 32)),
    st.tuples(st.just("wait"), st.floats(0, 2)),
    st.tuples(st.sampled_from(["play", "pause"])),
)


@settings(max_examples=60)
@given(st.lists(moves, max_size=14))
def test_whatever_is_done_the_state_is_that_of_a_frame_and_only_playing_gives_cues(made, script):
    recording, truth = made
    (transport, clock), times, at = opened(recording), [time for time, _ in truth], 0
    for name, *arguments in script:
        before, was_playing, cues = at, transport.is_playing, []
        if name == "wait":
            clock.wait(*arguments)
            cues = [each.value for each in transport.advance() if not each.entity]
        else:
            getattr(transport, name)(*arguments)
        at = times.index(transport.playback.time)
        assert state(transport) == truth[at]
        if name == "seek":
            assert at == bisect_right(times, recording.time_at(*arguments)) - 1
        elif name == "step":
            assert (at, transport.is_playing) == (min(max(before + arguments[0], 0), FRAMES - 1), False)
        elif name == "wait" and was_playing:
            assert at >= before and cues == [frame for frame in CUED if before < frame <= at]
        else:
            assert at == (0 if (name, before, was_playing) == ("play", FRAMES - 1, False) else before)
            assert not cues


@settings(max_examples=40)
@given(st.lists(st.tuples(st.floats(0.01, 4), st.floats(0, 0.2)), max_size=12))
def test_it_keeps_time_through_changes_of_speed(made, stretches):
    transport, clock = opened(made[0])
    transport.play()
    for speed, seconds in stretches:
        transport.set_speed(speed)
        clock.wait(seconds)
        transport.advance()
        assert transport.began <= clock() < transport.due
    behind = sum(speed * seconds for speed, seconds in stretches) - transport.seconds
    assert -1e-6 < behind < PERIOD + 1e-6


def test_time_spent_paused_is_not_made_up_for(made):
    transport, clock = opened(made[0])
    clock.wait(60)
    transport.advance()
    transport.play()
    clock.wait(1.01)
    transport.advance()
    assert transport.seconds == pytest.approx(1.0)


def test_after_a_stall_it_does_not_race(made):
    transport, clock = opened(made[0])
    transport.play()
    clock.wait(600)
    while transport.due <= clock():
        transport.advance()
    assert transport.is_playing and transport.seconds < 6


def test_the_seconds_that_it_reports_lead_back_to_the_same_frame(made):
    recording, truth = made
    transport, _ = opened(recording)
    for time, _ in truth[::13]:
        transport.seek(recording.seconds_at(time))
        assert transport.playback.time == time


def test_a_long_gap_is_held_for_a_second_and_then_skipped(made):
    transport, clock = opened(made[0])
    transport.seek(GAP_AFTER * PERIOD + GAP_S / 2)
    assert state(transport) == made[1][GAP_AFTER]
    transport.play()
    clock.wait(0.9)
    transport.advance()
    assert (state(transport), transport.leaps) == (made[1][GAP_AFTER], 1)
    clock.wait(0.11)
    transport.advance()
    assert (state(transport), transport.leaps) == (made[1][GAP_AFTER + 1], 2)


def test_a_recording_of_one_frame_plays_and_one_of_none_is_refused(tmp_path):
    with making(tmp_path / "one.mcap") as author:
        author.frame()
    transport, clock = opened(Recording(tmp_path / "one.mcap"))
    transport.step(-1)
    assert play_out(transport, clock, lambda: 0.1) == [] and transport.seconds == 0
    with making(tmp_path / "none.mcap"):
        pass
    with pytest.raises(Refusal, match="none.mcap holds no frames"):
        opened(Recording(tmp_path / "none.mcap"))


def spoilt(recording, folder, topic, number):
    chunk, content = recording._chunks_of(topic).places[number], bytearray(recording.path.read_bytes())
    middle = chunk.offset + chunk.length // 2
    content[middle : middle + 8] = bytes(255 - each for each in content[middle : middle + 8])
    (folder / "spoilt.mcap").write_bytes(content)
    return Recording(folder / "spoilt.mcap"), recording.seconds_at(chunk.end)


@pytest.mark.parametrize("number", [0, 3, 7])
def test_it_plays_on_after_damage_and_says_where_that_is(made, tmp_path, number):
    recording, within = spoilt(made[0], tmp_path, "frames", number)
    transport, clock = opened(recording)
    play_out(transport, clock, lambda: 0.1)
    assert state(transport) == made[1][-1]
    assert "spoilt.mcap is damaged after byte" in transport.fault
    transport.seek(within)
    assert state(transport) in made[1] and transport.seconds < within


def test_a_seek_goes_by_an_earlier_keyframe_when_the_nearest_is_damaged(made, tmp_path):
    recording, within = spoilt(made[0], tmp_path, "keyframes", 2)
    transport, _ = opened(recording)
    transport.seek(within + 0.5)
    assert state(transport) in made[1] and transport.seconds == pytest.approx(within + 0.5, abs=PERIOD * 1.1)


def test_a_file_that_a_crash_cut_short_plays_as_far_as_it_goes(made, tmp_path):
    content = made[0].path.read_bytes()
    (tmp_path / "cut.mcap").write_bytes(content[: len(content) // 2])
    transport, clock = opened(Recording(tmp_path / "cut.mcap"))
    play_out(transport, clock, lambda: 0.1)
    assert state(transport) in made[1][50:-1] and transport.fault is None


def test_a_file_that_vanishes_stops_the_replay_with_the_reason(made, tmp_path):
    (path := tmp_path / "gone.mcap").write_bytes(made[0].path.read_bytes())
    transport, clock = opened(Recording(path))
    path.unlink()
    play_out(transport, clock, lambda: 0.1)
    assert "cannot read gone.mcap" in transport.fault and state(transport) in made[1]


def test_in_an_hour_a_seek_reads_a_few_chunks_and_memory_stays_flat(tmp_path, monkeypatch):
    with making(tmp_path / "hour.mcap", frame_rate=2) as author:
        for frame in range(7200):
            author.move("main.head", (frame, 0, 0))
            author.frame()
    recording, unpacked = Recording(tmp_path / "hour.mcap"), []
    monkeypatch.setattr(
        recording, "_unpack", lambda at, real=recording._unpack: unpacked.append(1) or real(at)
    )
    transport, clock = opened(recording)
    for seconds in (3500, 20, 1801, 3599):
        unpacked.clear()
        transport.seek(seconds)
        assert transport.seconds == seconds and len(unpacked) <= 4
    transport.seek(0)
    tracemalloc.start()
    try:
        play_out(transport, clock, lambda: 10)
        assert transport.seconds == 3599.5 and tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()
