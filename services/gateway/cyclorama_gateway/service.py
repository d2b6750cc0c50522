"""The gateway's place on the bus. The HTTP server outlives it, so that it can say what is missing."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cyclorama_core.service.lifecycle import Lab, Service
from cyclorama_gateway.sharing import SharedRequests
from cyclorama_gateway.status import Overview
from cyclorama_proto import subjects
from cyclorama_proto.control import Report
from cyclorama_proto.edits import Change, Edit
from cyclorama_proto.scene import Accepted, Findings, Query
from cyclorama_proto.sensors import Packet, PacketOrder


@dataclass
class Link:
    """Holds the service while there is one."""

    service: "GatewayService | None" = None


class GatewayService(Service):
    def __init__(self, lab: Lab, link: Link) -> None:
        super().__init__(lab)
        self.shared = SharedRequests()
        self._link = link
        self._overview = Overview(lab.site, lab.setup.world, time.monotonic)

    async def run(self) -> None:
        async with self.lab.second_bus() as bus:  # a connection does not hear itself
            await bus.listen(subjects.HEARTBEATS, self._overview.hear)
            self._link.service = self
            try:
                await asyncio.Future()
            finally:
                self._link.service = None

    def report(self) -> Report:
        return Report("gateway", "ready")

    def status(self) -> dict[str, Any]:
        return self._overview.status(self.lab.bus.connected)

    async def edit(self, *changes: Change, show: str | None = None) -> Accepted:
        return await self.lab.bus.ask(
            subjects.EDIT, Edit(list(changes), show=show), timeout_s=10 + len(changes) / 2000
        )

    async def query(self, entities: Sequence[str] | None = (), flow: bool = False) -> Findings:
        return await self.lab.bus.ask(
            subjects.QUERY, Query(None if entities is None else list(entities), flow)
        )

    async def packet(
        self, sources: Sequence[str] = (), after: int | None = None, sensors: bool = False
    ) -> Packet:
        order = PacketOrder(list(sources), after, sensors)
        key = ("packet", *sources, after, sensors)
        return await self.shared.get(key, lambda: self.lab.bus.ask(subjects.PACKET, order, timeout_s=5))
