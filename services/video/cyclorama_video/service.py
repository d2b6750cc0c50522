"""Reads this machine's cameras and streams, and sends their pictures to whoever shows them.

It is a process of its own because FFmpeg can hang or crash on a device, and coding pictures takes a core:
neither may cost a tracker a sample, or a screen a frame.
"""

import asyncio
from typing import TYPE_CHECKING

from cyclorama_core.bus.connection import Bus
from cyclorama_core.service.lifecycle import Lab, Service, first_of
from cyclorama_core.video.sending import Demand
from cyclorama_proto.control import Report
from cyclorama_proto.subjects import Scope

if TYPE_CHECKING:
    from cyclorama_video.reader import Reader


class VideoService(Service):
    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self._names = lab.site.videos_on(lab.node)
        self._readers: list[Reader] = []

    async def run(self) -> None:
        if not self._names:
            await asyncio.Future()
        from cyclorama_video.reader import Reader  # a spare can do without FFmpeg

        lab = self.lab
        async with lab.second_bus() as bus, Bus.connect(lab.broker, lab.bus.sender, Scope()) as house:
            await (demand := Demand(lab.clock)).listen(bus)
            self._readers = [Reader(name, lab, house, demand) for name in self._names]
            await first_of(*(reader.run(bus) for reader in self._readers))

    def report(self) -> Report:
        is_pinned = any(self.lab.site.videos[name].node for name in self._names)
        return Report(
            f"video-{self.lab.node}" if is_pinned else "video",
            "ready" if self._readers else "starting" if self._names else "standby",
            [fault for reader in self._readers for fault in reader.faults()],
            {"videos": {reader.name: reader.status() for reader in self._readers}},
        )
