"""The participant's pipeline and the world's rules, wired together in one process without a broker."""

from pathlib import Path

from cyclorama_core.clock import SiteClock
from cyclorama_core.site_file import parse_site
from cyclorama_participant.pipeline import Pipeline
from cyclorama_participant.sensors import SensorDatabase
from cyclorama_proto import subjects, wire
from cyclorama_proto.scene import Commit, Edit
from cyclorama_world.editor import Editor
from cyclorama_world.site_declaration import declare_site


class Offline:
    def __init__(self, site_text, clock=None):
        self.site, self.clock = parse_site(site_text, Path("site.toml")), clock or SiteClock()
        self.sensors = SensorDatabase(self.site, self.clock)
        self.derived = []
        self.pipeline = Pipeline(self.site, self.sensors, self.derived.append)
        self.editor = Editor(self.site, assets=())
        self.editor.apply(Commit("scene", 0, 1, {}, whole=True))
        self.submit(declare_site(self.site))

    def submit(self, edit):
        commit = self.editor.prepare(subjects.EDIT.decode(wire.encode(edit)))
        self.editor.apply(commit)
        self.pipeline.changed(self.pipeline.scene.apply(subjects.COMMITS.decode(wire.encode(commit))))

    def edit(self, *changes):
        self.submit(Edit(list(changes)))

    def frame(self, ahead=0):
        now = self.clock.now()
        self.pipeline.prepare(now, now + ahead)
        self.pipeline.latch(now, now + ahead)

    def world_pose(self, name):
        return self.pipeline.world_poses[self.pipeline.scene.by_name[name].slot].copy()
