"""A replay on the room's loudspeakers: the real mixer, told a recording in place of the live world."""

from dataclasses import dataclass

import numpy as np
import pytest

from cyclorama_audio.reprise import Prompter
from cyclorama_core.recording.playback import Playback
from cyclorama_core.recording.reading import Recording
from cyclorama_core.scene.hierarchy import Hierarchy
from cyclorama_core.scene.tables import pose_table
from cyclorama_core.sound.attributes import Acoustics
from cyclorama_core.sound.passages import passage_of
from cyclorama_core.sound.retelling import Hearer, Retelling
from cyclorama_proto import subjects, wire
from cyclorama_proto.control import Nothing
from cyclorama_proto.scene import WorldTime
from tests.support.recordings import making
from tests.support.sound import HEAD, RATE, Hall, click, layout, ring_of, rms, roughest, tone
from tests.support.sounding import level_at
from tests.support.soundtracks import LEFT, go_on, place_in_sweep, playing, put_sound, send, speak, sweep

FRONT, RIGHT_SIDE, BACK, LEFT_SIDE, SHAKER = range(5)
SITE = layout([*ring_of(4), (0, 0, 0)], *[""] * 4, 'role = "shaker"') + "[audio]\ninputs = 1\n"
STRAIGHT, TURNED = (0, 0, 0, 1), (0, 1, 0, 0)


@dataclass
class Controls:
    speed: float = 1.0
    cues: bool = False
    rotation: tuple = STRAIGHT


class Room(Hall):
    """While it has `controls`, frames come from the recording. Passages come `lag` frames late."""

    controls, lag = None, 0

    def replay(self, path, seconds=0.0, **controls):
        self.recording, self.controls, self._asked = Recording(path), Controls(**controls), []
        self._playback, self._prompter = Playback(self.recording), Prompter()
        for digest in self.recording.assets:
            self.assets.put(self.recording.asset(digest))
        self._playback.seek(self.recording.start)
        scene, world = self._playback.tableau.scene, pose_table()
        self._hierarchy, self._retelling = Hierarchy(scene, world), Retelling(scene, world, ["main"], None)
        self._playback.on_change.append(self._retelling.changed)
        self.seek(seconds)

    def seek(self, seconds):
        self._playback.seek(self.recording.time_at(seconds) + 1000)
        self._retelling.leap()

    def go_live(self):
        self.controls = None
        self.ears.start_over(Nothing())

    def _show_frame(self):
        if not (controls := self.controls):
            return super()._show_frame()
        self._hierarchy.stale = True
        self._hierarchy.resolve_all()
        room, ears = ((0, height, 0, *controls.rotation, 1) for height in (0, 1.6))
        hearers, time = [Hearer("main", room, ears, tuple(HEAD.tolist()))], self._playback.time
        world_time = WorldTime(self._playback.tableau.scene.seconds, self._next_frame, controls.speed)
        hearing = self._retelling.hearing(time, world_time, controls.speed, hearers, controls.cues)
        self.stage.hear(subjects.HEARING.decode(wire.encode(hearing)))
        self._asked.append(None)
        if excerpt := self._prompter.wanted(hearing.replayed, time):
            passage = subjects.PASSAGE.decode_reply(wire.encode(passage_of(self.recording, excerpt)))
            self._asked[-1] = self._prompter.got(hearing.replayed, excerpt, passage)
        if len(self._asked) > self.lag and (script := self._asked.pop(0)):
            self.stage.rehearse(script)
        for _ in range(round(controls.speed)):
            self._playback.step()
        self._next_frame += round(1e9 / 60)
        return None


@pytest.fixture(scope="module")
def humming(tmp_path_factory):
    """Its hum has the slot and the id that the live world's first sound gets."""
    with making(path := tmp_path_factory.mktemp("hum") / "hum.mcap") as author:
        put_sound(author, "hum", tone(50), LEFT, {"playing": playing()}, loop=True)
        author.put("hall", size=[20, 8, 20], acoustics=dict(Acoustics(decay=3, level=0.05)))
        go_on(author, 5)
    return path


def test_the_replay_takes_the_live_worlds_place_and_gives_it_back_without_a_click(humming):
    room = Room(SITE)
    room.loop("whine", tone(150), (0, 1.6, -1), tier="static")
    pieces = [room.settled()]
    room.replay(humming)
    pieces.append(room.listen(0.5))
    room.controls.rotation = TURNED
    pieces.append(room.listen(0.5))
    room.go_live()
    pieces.append(room.listen(0.3))
    before, replayed, turned, after = (each[-9600:] for each in pieces)
    assert level_at(replayed, 150).max() < 0.001 and level_at(replayed, 50)[LEFT_SIDE] > 0.15
    assert level_at(turned, 50).argmax() == RIGHT_SIDE
    assert rms(after) == pytest.approx(rms(before), abs=0.001) and level_at(after, 50).max() < 1e-4
    assert roughest(np.vstack(pieces)) < 0.002


def test_shakers_feel_nothing_of_a_replay_unless_it_gives_cues(humming):
    room = Room(SITE)
    room.replay(humming)
    pieces = [room.listen(0.6)]
    room.go_live()
    pieces.append(room.listen(0.6))
    assert rms(pieces[0][:, LEFT_SIDE]) > 0.1 and np.abs(np.vstack(pieces)[:, SHAKER]).max() < 1e-9
    room.replay(humming, cues=True)
    assert level_at(room.settled(), 50)[SHAKER] > 0.1


def test_a_pause_is_silent_even_in_a_hall_and_the_live_worlds_signals_are_not_heard(humming):
    room = Room(SITE)
    room.replay(humming)
    room.listen(0.5)
    room.controls.speed = 0
    room.listen(0.1)
    for seconds in (1, 2):
        room.seek(seconds)
        room.send("hum")
        assert np.abs(room.listen(0.2)).max() < 1e-6
    room.controls.speed = 1
    room.listen(0.1)
    room.send("hum")
    assert level_at(room.settled(), 50)[LEFT_SIDE] == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize("lag", [0, 30])
def test_a_one_shot_goes_on_after_a_pause_and_a_seek_and_nothing_comes_in_a_burst(tmp_path, lag):
    with making(path := tmp_path / "take.mcap") as author:
        put_sound(author, "sweep", sweep(10), speakers=["s1"])
        put_sound(author, "tick", click(), speakers=["s3"])
        go_on(author, 1)
        send(author, "sweep")
        for _ in range(20):
            send(author, "tick")
            go_on(author, 0.1)
        go_on(author, 4)
    room = Room(SITE)
    room.lag = lag
    for seconds, pause in [(3, False), (5, True)]:
        room.replay(path, seconds, speed=0 if pause else 1)
        room.listen(0.2 * pause)
        room.controls.speed = 1
        samples = room.listen(1)
        assert place_in_sweep(samples[-9600:, FRONT]) == pytest.approx(seconds - 1 + 0.9, abs=0.04)
        assert np.abs(samples[:, BACK]).max() < 1e-6


def test_a_replay_has_its_own_voices_and_never_the_live_microphone(tmp_path):
    with making(path := tmp_path / "take.mcap") as author:
        author.put("mouth", sound={"input": [1], "speakers": ["s2"]}, playing=playing())
        speak(author, tone(1000, 1)[:, None], go_on(author, 3))
    room = Room(SITE)
    room.input = tone(500, 5)[:, None]
    room.put("microphone", sound={"input": 1, "speakers": ["s2"]}, playing=True)
    assert level_at(room.settled(), 500)[RIGHT_SIDE] == pytest.approx(0.2, rel=0.01)
    room.replay(path)
    samples = room.listen(2)[RATE // 10 :]
    assert level_at(samples[: RATE // 2], 1000) == pytest.approx(0.2 * np.eye(5)[RIGHT_SIDE], abs=0.002)
    assert np.abs(samples[RATE:]).max() < 1e-6 and room.stage.faults() == []
    room.go_live()
    assert level_at(room.settled(), 500)[RIGHT_SIDE] == pytest.approx(0.2, rel=0.01)
