"""Made-up recordings of somebody whose every move is known."""

from contextlib import contextmanager

import numpy as np

from cyclorama_core.recording.reading import Recording
from cyclorama_proto.scene import Binding, Commit, ProcessorSpec
from cyclorama_proto.sensors import TRACKED
from cyclorama_proto.values import from_angles
from tests.support.recordings import making, readings_at

RATE = 20
SITE = {
    "name": "made-up",
    "devices": {"art": {"driver": "dtrack"}},
    "participants": {"main": {}, "guest": {}},
}


class Actor:
    """Moves `main`, and `guest` beside them. It starts at the origin, facing -Z."""

    def __init__(self, author):
        self.author, self.mark, self.put = author, author.mark, author.put
        self.head, self.room, self.guest = np.array([0, 1.6, 0.0]), np.zeros(3), np.array([1, 1.7, 1.0])
        self.yaw = self.pitch = self.room_yaw = 0
        self.is_tracked, self.guest_is, self.loses_frames = True, "tracked", False
        author.put("guest.room")
        author.put("guest.head", self.guest, parent="guest.room")
        scene = author.tableau.scene
        flow = scene.flow
        flow.processors["main.head-prediction"] = ProcessorSpec("prediction", {"pose": "art.body0"})
        flow.bindings += [
            Binding("main.head", "pose", "main.head-prediction"),
            Binding("guest.head", "pose", "art.body1"),
        ]
        scene.apply(Commit("", 0, 1, {}, scene.time, flow=flow))
        self._score_frame, author.score.frame = author.score.frame, self._tell

    def _tell(self, shown):
        shown.sampled = self.author.now * self.is_tracked
        if not self.loses_frames:
            self._score_frame(shown)

    def frame(self):
        author = self.author
        author.move("main.head", self.head, from_angles(self.yaw, self.pitch))
        author.move("main.room", self.room, from_angles(self.room_yaw))
        author.move("guest.head", self.guest)
        author.frame()
        if self.guest_is != "silent":
            readings = readings_at(author.now, [self.head, self.guest])
            readings[1, TRACKED] = self.guest_is == "tracked"
            author.samples("art", ["body0", "body1"], readings)

    def go(self, seconds, head=(0, 0), room=(0, 0), guest=(0, 0)):
        """By so much along X and Z."""
        count = round(seconds * RATE)
        for _ in range(count):
            for place, (x, z) in ((self.head, head), (self.room, room), (self.guest, guest)):
                place += x / count, 0, z / count
            self.frame()

    def region(self, name, x, z, width, depth, y=0, entity=None, **more):
        self.put(entity or name, (x, y, z), region=name, size=(width, 0.002, depth), **more)


@contextmanager
def acting(path):
    with making(path, site=SITE, frame_rate=RATE) as author:
        yield (actor := Actor(author))
    actor.recording = Recording(path)
