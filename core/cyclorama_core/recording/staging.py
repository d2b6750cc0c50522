"""Makes a tableau into what a renderer draws from."""

from cyclorama_core.assets.library import AssetLibrary
from cyclorama_core.display.driver import Stage
from cyclorama_core.models.streams import take_stream
from cyclorama_core.recording.tableau import Tableau
from cyclorama_core.scene.hierarchy import Hierarchy
from cyclorama_core.scene.store import SceneChange
from cyclorama_proto.motion import Slots, Stream


class Staging:
    def __init__(self, tableau: Tableau, assets: AssetLibrary) -> None:
        self.tableau, self.stage = tableau, Stage(tableau.scene, assets)
        self.hierarchy = Hierarchy(tableau.scene, self.stage.world_poses)
        self._streams: dict[str, Stream] = {}

    def changed(self, change: SceneChange) -> None:
        self.hierarchy.stale |= change.reshaped or change.rewired

    def update(self) -> tuple[Slots, list[Stream]]:
        """Returns the slots that have moved in the world, and the streams that have changed or ended."""
        tableau, stage = self.tableau, self.stage
        streams, self._streams = tableau.streams_since(self._streams), dict(tableau.streams)
        for stream in streams:
            take_stream(stream, stage.streams)
        stage.postures, stage.highlighted = tableau.shown.postures, tableau.shown.highlighted
        stage.display_time = tableau.shown.time.stamp
        tableau.run_motors()
        return self.hierarchy.resolve_all(), streams
