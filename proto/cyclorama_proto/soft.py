"""What says how a soft body behaves."""

from cyclorama_proto.rigid import Amount, Share
from cyclorama_proto.values import Positive, Settings, Vector


class Soft(Settings):
    mass: Positive | None = None
    """Kilograms."""
    friction: Amount = 0.6
    bounce: Share = 0.3
    pins: str | list[Vector] | None = None
    """Masses that stay with the entity, which then belongs to its author and not to physics."""
