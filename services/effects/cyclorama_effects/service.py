"""The effects service on the bus. One of them works a site, and any others stand by."""

import asyncio
from typing import Any, Protocol

from cyclorama_core.plugins.commands import Commands
from cyclorama_core.service.leases import Lease
from cyclorama_core.service.lifecycle import Lab, Service, first_of
from cyclorama_effects.lights import Lights
from cyclorama_effects.links import links
from cyclorama_effects.mirror import Mirror
from cyclorama_effects.warmth import Warmth
from cyclorama_proto import subjects
from cyclorama_proto.control import Report


class Part(Protocol):
    """Something that only the service with the lease may do."""

    async def run(self) -> None: ...
    def faults(self) -> list[str]: ...
    def details(self) -> dict[str, Any]: ...


class EffectsService(Service):
    def __init__(self, lab: Lab, is_simulated: bool = False) -> None:
        """A simulation has no broker to keep leases and rests in."""
        super().__init__(lab)
        self.mirror, self._is_simulated, self._is_serving = Mirror(lab), is_simulated, False
        self._lights = Lights(lab, self.mirror, None if is_simulated else Warmth(lab.bus))
        self._parts: list[Part] = [self._lights, *links(lab, self.mirror)]

    async def run(self) -> None:
        if self._is_simulated:
            return await self._work()
        if self.lab.site.effects.node not in (None, self.lab.node):
            await asyncio.Future()
        lease = Lease(self.lab.bus, "effects")
        await lease.acquire([], ["effects"])
        try:
            await first_of(self._work(), self._keep(lease))
        finally:
            await lease.release()

    async def _keep(self, lease: Lease) -> None:
        await lease.keep()
        self._lights.is_deposed = True

    async def _work(self) -> None:
        await self.lab.bus.answer(subjects.EFFECTS_COMMAND, Commands(*self._parts).run)
        self._is_serving = True
        await first_of(self.mirror.run(), *(part.run() for part in self._parts))

    def report(self) -> Report:
        if not self._is_serving:
            return Report(f"effects-standby-{self.lab.bus.sender[-6:]}", "standby")
        details = {key: value for part in self._parts for key, value in part.details().items()}
        return Report("effects", "ready", [fault for part in self._parts for fault in part.faults()], details)


def simulated(lab: Lab) -> Service:
    return EffectsService(lab, is_simulated=True)
