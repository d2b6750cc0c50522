"""What a session tells, taken in by a plain follower."""

import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama_core.recording.following import Follower
from cyclorama_core.recording.reading import Recording
from cyclorama_proto import subjects, wire
from cyclorama_proto.errors import Refusal
from cyclorama_proto.recording import Watch
from cyclorama_proto.replay import ReplayControls
from cyclorama_proto.scene import Commit, Signal
from cyclorama_recorder.replay.session import Session
from tests.support.recordings import making
from tests.support.replays import CUED, Stopwatch


class Audience:
    def __init__(self, recording, **controls):
        self.clock, self.follower = Stopwatch(), Follower()
        self.session, self.scene = Session(recording, self.clock), self.follower.tableau.scene
        self.control(**{"room": True, "ghosts": False} | controls)

    def control(self, **controls):
        self.session.control(ReplayControls(**controls), controls.get("seconds"))
        return self.hear()

    def wait(self, seconds):
        self.clock.wait(seconds)
        self.session.advance()
        return self.hear()

    def hear(self):
        """Frames first, since they may overtake their commits."""
        news = self.session.news()
        for frame in news.frames:
            self.follower.receive(subjects.SHOWN.decode(wire.encode(frame)))
        for commit in news.commits:
            self.follower.replica.receive(subjects.COMMITS.decode(wire.encode(commit)))
        return news


controls = st.fixed_dictionaries(
    {}, optional={"seconds": st.floats(0, 46), "speed": st.floats(0.1, 32), "playing": st.booleans()}
)


@settings(max_examples=50)
@given(st.lists(controls | st.floats(0, 0.7), max_size=12))
def test_a_follower_has_the_recorded_state_whatever_is_done(made, script):
    audience, truth = Audience(made[0], playing=True), dict(made[1])
    for action in script:
        audience.control(**action) if isinstance(action, dict) else audience.wait(action)
        assert audience.follower.tableau.digest() == truth[audience.session.transport.playback.time]
        assert not (audience.follower.replica.stale.is_set() or audience.follower.wants_whole)


def test_a_late_follower_catches_up_from_a_snapshot_and_a_whole_frame(made):
    audience = Audience(made[0], seconds=2, playing=True)
    audience.wait(1)
    audience.follower = Follower()
    audience.session.watch(Watch(whole=True))
    audience.follower.replica.receive(audience.session.snapshot())
    audience.hear()
    assert audience.follower.tableau.digest() == audience.session.digest()["hash"]


def test_frames_are_stamped_with_the_present_and_the_speed_and_repeated_while_paused(made):
    audience = Audience(made[0], playing=True, speed=2)
    (frame,) = audience.wait(0.11).frames
    assert (frame.time.rate, frame.speed, frame.recorded) == (2, 2, made[1][4][0])
    assert frame.time.stamp == pytest.approx(audience.clock() - 10**7, abs=10)
    assert audience.control(playing=False).frames[0].time.rate == 0
    assert not audience.wait(0.01).frames
    (again,) = audience.wait(0.3).frames
    assert (again.number, again.time.stamp, again.rows.slots) == (frame.number + 2, audience.clock(), b"")


def test_a_seek_is_told_as_a_leap_with_only_what_differs(made):
    audience = Audience(made[0])
    number, news = audience.follower.tableau.shown.number, audience.control(seconds=9)
    (commit,) = [each for each in news.commits if isinstance(each, Commit)]
    assert not commit.whole and {each.name[:5] for each in commit.entities} == {"thing"}
    assert news.frames[0].whole and news.frames[0].number > number + 1


def test_a_replay_that_nobody_follows_tells_nothing(made):
    audience = Audience(made[0], room=False, playing=True)
    news = audience.wait(3)
    assert (news.commits, news.frames, news.cues) == ([], [], [])
    audience.session.watch(Watch(whole=True))
    assert audience.wait(0.1).frames and not audience.wait(6).frames


def test_cues_are_given_only_if_asked_and_only_by_playing(made):
    audience = Audience(made[0], playing=True)
    assert not audience.wait(1).cues
    assert not audience.control(cues=True, seconds=4).cues
    assert audience.wait(0.3).cues == [Signal("", "bell", CUED[3])]
    audience.session.transport.step(100)
    assert not audience.hear().cues and not audience.control(seconds=0).cues


def test_a_viewpoint_on_nothing_is_refused_and_changes_nothing(made):
    audience = Audience(made[0], seconds=2)
    before = audience.session.status() | {"leaps": 0}
    with pytest.raises(Refusal, match="at 5.0 s there is no entity 'drfter'.*drifter"):
        audience.control(seconds=5, speed=2, viewpoint={"follow": "drfter"})
    assert audience.session.status() | {"leaps": 0} == before


def test_a_closed_replay_is_freed_at_once(made):
    audience = Audience(made[0], seconds=3)
    scenes = weakref.ref(audience.scene), weakref.ref(audience.session.transport.playback.tableau.scene)
    audience.follower.close()
    del audience
    assert [scene() for scene in scenes] == [None, None]


def test_ghosts_ride_on_the_head_and_the_wand_and_make_way_for_the_recording(tmp_path):
    site = {
        "name": "a",
        "devices": {"d": {"driver": "desktop"}},
        "participants": {"main": {"wand": "d.wand"}},
    }
    with making(tmp_path / "a.mcap", site=site, frame_rate=1) as author:
        author.frame()
        for number in range(300):
            author.put(f"box{number}", shape="box")
        author.frame()
        author.put("main.body", shape="person")
        author.frame()
    audience = Audience(Recording(tmp_path / "a.mcap"), ghosts=True)

    def haunted():
        return {
            audience.scene.parent_name(each) for name, each in audience.scene.by_name.items() if ":" in name
        }

    assert haunted() == {"main.head", "main.wand"}
    audience.control(seconds=1.5)
    assert haunted() == {"main.head", "main.wand"} and len(audience.scene.by_name) == 303 + 5
    audience.control(seconds=2.5)
    assert haunted() == {"main.wand"}
    audience.control(ghosts=False)
    assert audience.follower.tableau.digest() == audience.session.digest()["hash"]
