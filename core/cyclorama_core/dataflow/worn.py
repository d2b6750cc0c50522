"""Which sensor a participant's head or wand is on: the site file's, or a spare that stands in for it."""

from cyclorama_proto.scene import Flow
from cyclorama_proto.site import Site


def sensors_in_file(site: Site) -> dict[str, str]:
    """By the entity that each carries, such as `main.head`."""
    return {
        f"{name}.{part}": mount.sensor
        for name, participant in site.participants.items()
        for part, mount in participant.mounts.items()
    }


def worn_sensors(site: Site, flow: Flow) -> dict[str, str]:
    """The same, with the spares that are in use."""
    return {entity: sensor_in_use(flow, entity, sensor) for entity, sensor in sensors_in_file(site).items()}


def sensor_in_use(flow: Flow, entity: str, in_file: str) -> str:
    return flow.spares[entity].sensor if entity in flow.spares else in_file
