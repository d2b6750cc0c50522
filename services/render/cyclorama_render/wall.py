"""A wall's end of the conversation with the frame master."""

import asyncio
from collections.abc import Callable

import numpy as np

from cyclorama_core.clock import NS, SiteClock
from cyclorama_core.display.driver import Stage
from cyclorama_core.display.host import ScreenHost
from cyclorama_core.scene.replica import Replica
from cyclorama_core.scene.tables import put_rows
from cyclorama_proto.errors import Refusal
from cyclorama_proto.frames import (
    VIEW_FLOATS,
    FrameMessage,
    FramePoses,
    FrameSwap,
    FrameViews,
    WallMessage,
    WallNeedsPoses,
    WallReady,
)
from cyclorama_proto.motion import PoseRows, Slots

_STALE_NS = NS // 2
"""A wall with a backlog passes over frames older than this, or it would never catch up."""
_ASK_AGAIN_NS = NS // 4
_VIEW_BYTES = 2 * VIEW_FLOATS * 4


class Wall:
    """Messages only update its state. `_work` then does what the newest of them calls for."""

    def __init__(
        self,
        host: ScreenHost,
        index: int,
        stage: Stage,
        replica: Replica,
        clock: SiteClock,
        send: Callable[[WallMessage], None],
    ) -> None:
        """`index` is the screen's place in the site."""
        self._host, self._stage, self._replica, self._clock, self._send = host, stage, replica, clock, send
        self._own_views = slice(index * _VIEW_BYTES, (index + 1) * _VIEW_BYTES)
        self._poses: FramePoses | None = None
        """The frame in hand, or None if the world poses have a gap in them."""
        self._views: tuple[FrameViews, Slots] | None = None
        self._prepared = self._drawn = self._released = self._shown = False
        self._swapped = self._asked = self._heard = 0
        self._scheduled: asyncio.Handle | None = None

    def receive(self, message: FrameMessage) -> None:
        poses, self._heard = self._poses, self._clock.local()
        if isinstance(message, FramePoses):
            self._begin(message)
        elif poses is None or message.frame != poses.frame:
            return
        elif isinstance(message, FrameViews):
            if len(message.views) < self._own_views.stop:
                raise Refusal("a frame without this screen's views")
            self._views = (message, self._place(message.rows))
        elif isinstance(message, FrameSwap):
            self._released = True
            self._show_if_released()
            return
        self.wake()

    def _begin(self, poses: FramePoses) -> None:
        before = self._poses
        follows = before and self._views and (before.master, before.frame + 1) == (poses.master, poses.frame)
        self._poses = self._views = None
        self._prepared = self._drawn = self._released = self._shown = False
        if follows or poses.whole:
            self._place(poses.rows)
            self._poses = poses
        else:
            self._ask_for_poses()
        self._replica.hold_at(poses.scene, poses.revision)

    def _place(self, rows: PoseRows) -> Slots:
        slots, poses = rows.unpack()
        try:
            put_rows(self._stage.world_poses, slots, poses)
        except IndexError:
            raise Refusal("a frame with a slot out of range") from None
        return slots

    def wake(self) -> None:
        if self._scheduled is None:
            self._scheduled = asyncio.get_running_loop().call_soon(self._work)

    def _work(self) -> None:
        self._scheduled = None
        poses, scene, driver = self._poses, self._stage.scene, self._host.driver
        if poses is None or (scene.id, scene.revision) != (poses.scene, poses.revision) or self._drawn:
            return
        if self._clock.now() - poses.display_time > _STALE_NS:
            return
        if not self._prepared:
            scene.seconds, self._stage.highlighted = poses.world_time, poses.highlighted
            self._host.prepare(poses.frame, poses.display_time)
            self._prepared = True
        if self._views:
            message, latched = self._views
            driver.render(np.frombuffer(message.views[self._own_views], np.float32).reshape(2, -1), latched)
            submitted = self._clock.now()
            driver.finish()
            self._drawn = True
            self._send(WallReady(self._host.name, poses.master, poses.frame, submitted, self._swapped))
            self._show_if_released()

    def _show_if_released(self) -> None:
        if self._views and self._drawn and self._released and not self._shown:
            views, self._shown = self._views[0], True
            self._swapped = self._host.present(views.sampled)
            self._host.serve_capture(views.latched)

    def _ask_for_poses(self) -> None:
        if self._clock.local() - self._asked > _ASK_AGAIN_NS:
            self._asked = self._clock.local()
            self._send(WallNeedsPoses())

    async def run(self) -> None:
        """Keeps the window alive, and calls for frames whenever none are coming."""
        try:
            while True:
                self._host.driver.poll()
                if self._clock.local() - self._heard > NS:
                    self._ask_for_poses()
                await asyncio.sleep(0.05)
        finally:
            if self._scheduled:
                self._scheduled.cancel()
            self._poses = None
