"""The effects service on the bus."""

from cyclorama_core.service.leases import Lease
from cyclorama_core.service.lifecycle import Lab, Service, first_of
from cyclorama_proto.control import Report


class EffectsService(Service):
    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)

    async def run(self) -> None:
        lease = Lease(self.lab.bus, "effects")
        await lease.acquire([], ["effects"])
        try:
            await first_of(lease.keep())
        finally:
            await lease.release()

    def report(self) -> Report:
        return Report("effects", "ready")
