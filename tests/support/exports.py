"""Runs an export in this process, and makes up moving bodies."""

import codecs
import csv
import io
import zipfile

import numpy as np
import psutil
from scipy.spatial.transform import Rotation

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import new_figure, settle
from cyclorama_core.bodies.wire import Unpacker, pack_figures
from cyclorama_core.recording.reading import Recording
from cyclorama_recorder.exports.kinds import KINDS
from tests.support.lab import command_of
from tests.support.recordings import making, readings_at


def export(kind, source, progress=lambda share: None, **options):
    """Returns the path of the file, which is beside the recording."""
    recordings, path = [Recording(source)], source.with_suffix(KINDS[kind].suffix)
    KINDS[kind].run(recordings, KINDS[kind].check(recordings, options), path, progress)
    return path


def short_trial(path, marker="toast"):
    """Two seconds of a head, a body and a sensor."""
    with making(path, frame_rate=10) as author:
        author.put("main.body")
        for index in range(21):
            author.move("main.head", (index / 10, 1.6, 0))
            author.frame(postures=dancing(author.slot("main.body"), index / 10)[0])
            author.samples("art", ["body0"], readings_at(author.now, [(index, 0, 0)]))
            if index == 5:
                author.mark(marker)
    return path


def workers(parent=None):
    return [each for each in (parent or psutil.Process()).children() if "exports.worker" in command_of(each)]


def csv_rows(archive, table):
    """As Python's own reader sees them."""
    with zipfile.ZipFile(archive) as opened:
        content = opened.read(f"{table}.csv")
    assert content.startswith(codecs.BOM_UTF8)
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""), strict=True))


def dancing(slot, seconds, build=1.0, vigour=1.0):
    """A record in which every joint sways and the whole body spins, and the figure that it holds."""
    figure, axes = new_figure(build), np.random.default_rng(5).normal(size=(s.COUNT, 3))
    turns = [Rotation.from_euler("y", 3 * seconds)]
    for joint in range(1, s.COUNT):
        sway = Rotation.from_rotvec(axes[joint] * 0.2 * vigour * np.sin(2 * seconds + joint))
        turns.append(turns[s.PARENTS[joint]] * sway)
    figure[:, s.ROTATION : s.REST], figure[:, s.POSED] = Rotation.concatenate(turns).as_quat(), 1
    figure[s.HIPS, 0] = 0.5 * seconds
    settle(figure)
    record = pack_figures(np.array([slot], np.uint32), figure[None])
    return record, Unpacker()(record)[1][0]
