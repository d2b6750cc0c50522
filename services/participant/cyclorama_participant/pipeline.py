"""From scene and sensors to world poses and eye matrices. No I/O, and time is passed in."""

from collections.abc import Callable

from cyclorama_core.dataflow.processor import Tick
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_core.scene.tables import pose_table
from cyclorama_participant.graph import Graph
from cyclorama_participant.hierarchy import Hierarchy
from cyclorama_participant.sensors import SensorDatabase
from cyclorama_participant.smoothing import Smoother
from cyclorama_participant.views import Viewer
from cyclorama_proto.motion import Slots
from cyclorama_proto.scene import Derive
from cyclorama_proto.site import Site


class Pipeline:
    def __init__(self, site: Site, sensors: SensorDatabase, derive: Callable[[Derive], None]) -> None:
        self.scene = Scene(writes_bound_poses=True)
        self.world_poses = pose_table()
        self.tick = Tick(now=1)
        self.smoother = Smoother(self.scene)
        self.graph = Graph(site, self.scene, sensors, self.tick, derive)
        self.hierarchy = Hierarchy(self.scene, self.world_poses)
        self.viewer = Viewer(site, self.scene, self.world_poses)
        self._scene_changed = False

    def changed(self, change: SceneChange) -> None:
        self.smoother.forget(change.placed + [entity.slot for entity in change.removed])
        self.graph.changed(change)
        self.hierarchy.stale |= change.reshaped or change.rewired
        self._scene_changed = True

    def prepare(self, now: int, display_time: int) -> Slots:
        """The bulk of a frame, which can be done before the head is read. Returns the slots that moved."""
        if self._scene_changed:
            self._scene_changed = False
            self.viewer.find_viewers()
        self.smoother.show(now, display_time)
        return self.hierarchy.resolve_all()

    def latch(self, now: int, display_time: int) -> None:
        """The part that is on the way from the sensor to the eye."""
        self.tick.now, self.tick.display_time = now, display_time
        self.graph.evaluate()
        self.hierarchy.resolve_latched()
        self.viewer.update()
