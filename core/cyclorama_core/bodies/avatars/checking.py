"""Says whether a model can be an avatar. Nothing here needs numba."""

from collections.abc import Mapping

from cyclorama_core.bodies.avatars.avatar import find_avatar
from cyclorama_core.models.model import Model


def check_avatar(model: Model, names: Mapping[str, str]) -> None:
    """`names` are a fit's. The `Refusal` says which joints could not be mapped, or what else is wrong."""
    find_avatar(model, names)
