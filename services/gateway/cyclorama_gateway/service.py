"""The gateway's place on the bus. The HTTP server outlives it, so that it can say what is missing."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from cyclorama_core.bus.connection import NotRunning
from cyclorama_core.service.diary import unprinted
from cyclorama_core.service.lifecycle import Lab, Service, first_of
from cyclorama_core.service.serving import HEARTBEAT_S, checksum
from cyclorama_gateway.access.vetting import vet
from cyclorama_gateway.faults import Chronicle
from cyclorama_gateway.house import House
from cyclorama_gateway.reports import check_report
from cyclorama_gateway.sharing import SharedRequests
from cyclorama_gateway.status import Overview
from cyclorama_gateway.videos import VideoDesk
from cyclorama_proto import subjects
from cyclorama_proto.brokers import Links
from cyclorama_proto.control import Heartbeat, Nothing, Report
from cyclorama_proto.edits import Change, Edit, SetDevice
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import Accepted, DeviceChange, Findings, Query
from cyclorama_proto.sensors import Packet, PacketOrder
from cyclorama_proto.site import Device


@dataclass
class Link:
    """Holds the service while there is one."""

    service: "GatewayService | None" = None
    house: House | None = None
    is_study: bool = False


class GatewayService(Service):
    def __init__(self, lab: Lab, link: Link, expected: Sequence[str] = ()) -> None:
        super().__init__(lab)
        self.shared = SharedRequests()
        self.videos, self._link = VideoDesk(lab), link
        link.is_study = lab.setup.study
        self.site = lab.site.model_copy(update={"devices": dict(lab.site.devices)})
        """With the devices as they are now."""
        self._device_changes: dict[str, DeviceChange] = {}
        self.overview = Overview(self.site, lab.setup.world, time.monotonic, expected)
        self.overview.setup = checksum(lab.setup)
        lab.on_setup.append(self._take_settings)

    def _take_settings(self) -> None:
        self.site = self.overview.site = self.lab.site.model_copy(update={"devices": self.site.devices})
        self.overview.setup, self._link.is_study = checksum(self.lab.setup), self.lab.setup.study

    async def run(self) -> None:
        async with self.lab.second_bus() as bus:  # a connection does not hear itself
            await bus.listen(subjects.HEARTBEATS, self._hear)
            await self._learn_devices()
            await asyncio.sleep(1.2 * HEARTBEAT_S)  # so that the first status has every service in it
            self._link.service = self
            try:
                await first_of(self._follow_devices(), self._log_faults(), self.videos.run())
            finally:
                self._link.service = None

    def _hear(self, beat: Heartbeat) -> None:
        check_report(beat.report)
        self.overview.hear(beat)

    async def _follow_devices(self) -> None:
        while True:
            await asyncio.sleep(1)
            await self._learn_devices()

    async def _log_faults(self) -> None:
        chronicle = Chronicle()
        while True:
            await asyncio.sleep(1)
            status = self.status()
            for level, text in chronicle.look(status["ready"], status["faults"]):
                unprinted.log(level, "%s", text)

    async def _learn_devices(self) -> None:
        """While the world service is away, they stay as they were."""
        with suppress(Refusal):
            try:
                changes = (await self.lab.bus.ask(subjects.DEVICES, Nothing(), timeout_s=1)).devices
            except NotRunning:
                self.lab.bus.give_up_on(subjects.DEVICES.answerer)
                return
            if changes != self._device_changes:
                self._device_changes, devices = changes, self.site.devices
                devices.clear()
                devices.update(self.lab.site.devices)
                for name, change in changes.items():
                    if change.table is None:
                        devices.pop(name, None)
                    else:
                        devices[name] = Device.model_validate_json(change.table)

    async def set_device(self, name: str, table: dict[str, Any] | None, until_restart: bool = False) -> None:
        await self.edit(SetDevice(name, table, until_restart))
        await self._learn_devices()

    def report(self) -> Report:
        return Report("gateway", "ready")

    def status(self) -> dict[str, Any]:
        overrides = [name for name, change in self._device_changes.items() if change.run is None]
        status = self.overview.status(self.lab.bus.connected)
        status["faults"] += self._link.house.machines.faults() if self._link.house else []
        links = msgspec.to_builtins(self._link.house.links if self._link.house else Links())
        status["faults"] += links["faults"]
        return status | {
            "links": {key: links[key] for key in ("hosts", "guests", "brokers")},
            "changed_devices": overrides,
            "changed_settings": self.lab.setup.changed,
            "study_mode": self.lab.setup.study,
            "mute": self.lab.show.mute,
            "blackout": self.lab.show.blackout,
            "microphones": {
                "people": list(self.lab.site.microphones),
                "mute": self.lab.show.mute_microphones,
            },
        }

    async def edit(self, *changes: Change, show: str | None = None) -> Accepted:
        await vet(self.lab, changes)
        return await self.lab.bus.ask(
            subjects.EDIT, Edit(list(changes), show=show), timeout_s=10 + len(changes) / 2000
        )

    async def query(self, entities: Sequence[str] | None = (), flow: bool = False) -> Findings:
        if entities is None:
            return await self.lab.bus.ask(subjects.QUERY, Query(None, flow), timeout_s=60)
        return await self.lab.bus.ask(subjects.QUERY, Query(list(entities), flow))

    async def having(self, attribute: str) -> Findings:
        return await self.lab.bus.ask(subjects.QUERY, Query(None, having=attribute))

    async def revision(self) -> int:
        """So that a reply has every edit before it. Screens and lights go on without the world: then 0."""
        with suppress(Refusal):
            return (await self.lab.bus.ask(subjects.QUERY, Query(), timeout_s=2)).revision
        return 0

    async def packet(
        self, sources: Sequence[str] = (), after: int | None = None, sensors: bool | str = False
    ) -> Packet:
        order = PacketOrder(list(sources), after, sensors)
        key = ("packet", *sources, after, sensors)
        return await self.shared.get(key, lambda: self.lab.bus.ask(subjects.PACKET, order, timeout_s=5))
