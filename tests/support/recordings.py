"""Recordings that are made up, through the recorder's own score, without a lab."""

from contextlib import contextmanager

import numpy as np

from cyclorama_core.assets.store import digest_of
from cyclorama_core.clock import NS
from cyclorama_core.recording import format as topics
from cyclorama_core.recording.tableau import Tableau
from cyclorama_core.recording.writing import Writer
from cyclorama_proto import sensors
from cyclorama_proto.motion import PoseRows
from cyclorama_proto.recording import Marker, Samples, Shown
from cyclorama_proto.scene import ROOT, USER, Commit, Entity, Signal, WorldTime
from cyclorama_proto.values import UNROTATED
from cyclorama_recorder.score import Score

START = 1000 * NS


class Author:
    """Values go in as they are stored. Each `frame` takes in what has been done since the last."""

    def __init__(self, path, site=None, frame_rate=60):
        self.now, self.rate, self.seconds, self._period = START, 1.0, 0.0, round(NS / frame_rate)
        site = site or {"name": "made-up", "participants": {"main": {}}}
        self.writer = Writer(path, topics.About(site, "made-up", START, "2027-01-01T12:00:00+00:00", "0"))
        self.tableau = Tableau()
        self.score = Score(self.writer, self.tableau, lambda: self.now)
        self._slots, self._entities, self._removed, self._moves, self._told = {}, [], [], {}, {}
        self.put("main.room")
        self.put("main.head", (0, 1.6, 0), parent="main.room")
        self.put("main.wand", (0.25, 1.2, -0.35), parent="main.room")

    def slot(self, name):
        return self._slots.setdefault(name, len(self._slots) + 1)

    def put(self, name, position=(0, 0, 0), rotation=UNROTATED, parent=None, behaviours=None, **values):
        slot, epochs = self.slot(name), (self.tableau.scene.revision + 1,) * 3
        placement, above = (*map(float, (*position, *rotation)), 1.0), self.slot(parent) if parent else ROOT
        self._entities.append(
            Entity(slot, slot, name, above, USER, placement, epochs, values, behaviours or {})
        )

    def remove(self, name):
        self._removed.append(self.slot(name))

    def move(self, name, position, rotation=UNROTATED):
        self._moves[self.slot(name)] = (*position, *rotation, 1.0)

    def asset(self, content):
        self.writer.attach(digest := digest_of(content), self.now, content)
        return digest

    def mark(self, text, kind="note", task=None, **details):
        self.score.mark(Marker(text, kind, task, details))

    def signal(self, entity, name, value=None):
        self.score.event(topics.SIGNALS, Signal(entity, name, value, None, self.tableau.scene.revision))

    def samples(self, device, names, readings, buttons=("trigger",)):
        """`readings` are rows as `cyclorama_proto.sensors` lays them out."""
        first = self._told.get(device, 0)
        self._told[device] = first + len(readings)
        self.score.take_samples(Samples(device, first, readings.tobytes(), list(names), list(buttons)))

    def frame(self, streams=(), postures=b"", rows=None):
        scene, number = self.tableau.scene, self.tableau.shown.number + 1
        self.now, self.seconds = self.now + self._period, self.seconds + self.rate * self._period / NS
        time = WorldTime(self.seconds, self.now, self.rate)
        if self._entities or self._removed:
            commit = Commit("made:up", scene.revision + 1, len(self._slots) + 1, {}, time, self._entities)
            commit.removed = self._removed
            scene.apply(commit)
            self.score.commit(commit)
        moves = np.array(list(self._moves), np.uint32), np.array(list(self._moves.values()), np.float32)
        rows = rows or PoseRows(*(each.tobytes() for each in moves))
        self._entities, self._removed, self._moves = [], [], {}
        shown = Shown(number, number, scene.id, scene.revision, time, 0, self.now, [], False, rows)
        shown.streams, shown.postures = list(streams), postures
        self.tableau.show(shown)
        self.score.frame(shown)
        if number % 24 == 0:
            self.writer.write(self.writer.take())


def readings_at(time, positions):
    """One tracked reading of each sensor."""
    rows = sensors.blank_readings(len(positions))
    rows[:, :3], rows[:, sensors.TRACKED], rows[:, [sensors.TIMESTAMP, sensors.HEARD]] = positions, 1, time
    return rows


@contextmanager
def making(path, **settings):
    author = Author(path, **settings)
    yield author
    author.writer.write(author.writer.take())
    author.writer.close()
