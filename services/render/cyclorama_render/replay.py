"""A wall's copy of the replay's scene, which it keeps for as long as the frames name one."""

from collections.abc import Callable

from cyclorama_core.assets.library import AssetLibrary
from cyclorama_core.display.driver import Stage
from cyclorama_core.recording.replay_link import ReplayLink
from cyclorama_core.scene.replica import Replica
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_core.service.lifecycle import Lab
from cyclorama_core.video.tuning import BusTuner


class WallReplay:
    def __init__(self, lab: Lab, assets: AssetLibrary) -> None:
        self.on_change: list[Callable[[SceneChange, Stage], None]] = []
        self._link, self._assets = ReplayLink(lab, assets), assets
        self._tuner = BusTuner(lab, is_recorded=True)
        self._kept: tuple[Stage, Replica] | None = None

    def hold_at(self, place: tuple[str, int] | None) -> Stage | None:
        """`place` is as in `FramePoses.replay`. Returns the replay's stage, if that is to be drawn."""
        if place is None:
            if self._kept:
                self.close()
            return None
        stage, replica = self._kept = self._kept or self._open()
        replica.hold_at(*place)
        return stage if place[0] else None

    def _open(self) -> tuple[Stage, Replica]:
        stage = Stage(Scene(), self._assets)
        stage.videos.tuner = self._tuner

        def changed(change: SceneChange) -> None:
            for listener in self.on_change:
                listener(change, stage)

        replica = Replica(stage.scene)
        replica.on_change.append(changed)
        self._link.open(replica.follow)
        return stage, replica

    def close(self) -> None:
        self._kept = None
        self._link.close()
