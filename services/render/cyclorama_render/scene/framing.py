"""How a video's pictures are laid into a texture."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cyclorama_core.scene.solids import SIZE
from cyclorama_core.video.attributes import VIDEO, Fit, channel_of
from cyclorama_core.video.stills import Still
from cyclorama_proto.values import triple
from cyclorama_proto.video import LONGEST_SIDE, Channel

_UP_AXIS = {"panel": 1, "box": 1, "plane": 2}
_BY_THE_BARE_PICTURE = frozenset(["crop", "background", "live_face"])
"""These are about the camera's own picture, without bars."""
_QUARTER_TURN = np.array([[0, -1], [1, 0]])
"""From a place in the upright picture to that in the stored one, about their middles and with v down."""


class Framing(NamedTuple):
    channel: Channel
    aspect: float | None = None
    """The texture's width over its height. With None, it is the bare picture."""
    fit: Fit = "contain"
    has_placeholder: bool = True

    def layout(self, still: Still) -> tuple[tuple[int, int], np.ndarray]:
        """The texture's size, and the matrix from a place in it to one in the picture."""
        wider = (self.aspect or still.aspect) / still.aspect
        spans = np.array((wider, 1.0) if (wider > 1) == (self.fit == "contain") else (1.0, 1 / wider))
        size = spans * still.size
        width, height = np.maximum(1, np.round(size * min(1.0, LONGEST_SIDE / size.max()))).tolist()
        return (int(width), int(height)), np.linalg.matrix_power(_QUARTER_TURN, still.turns) * spans


def framing_of(name: str, values: Mapping[str, Any]) -> Framing | None:
    """A hidden entity has none, so that its source can rest."""
    if (channel := channel_of(name, values)) is None or values.get("visible") is False:
        return None
    fit, up = VIDEO.of(values)["fit"], None if values.get("model") else _UP_AXIS.get(values.get("shape", ""))
    has_placeholder = VIDEO.of(values).get("placeholder", True)
    if fit == "stretch" or up is None or not _BY_THE_BARE_PICTURE.isdisjoint(values):
        return Framing(channel, has_placeholder=has_placeholder)
    size = triple(SIZE.of(values))
    return Framing(channel, float(f"{size[0] / size[up]:.3g}"), fit, has_placeholder)
