"""The attributes of an entity that has a body. Its `model` or its `shape` is the avatar."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field

from cyclorama_core.bodies.skeleton import MEASURES
from cyclorama_core.scene.attributes import Attribute, Contents
from cyclorama_proto.bodies import DriveLike, Emotion, Fit, Measures, Playback, stored
from cyclorama_proto.errors import suggest
from cyclorama_proto.values import Number

_STORED = AfterValidator(lambda settings: settings and stored(settings))


def _known_lengths(measures: Measures) -> Measures:
    for name in measures.lengths.keys() - set(MEASURES):
        raise ValueError(f"lengths: there is no measure {name[:60]!r}; {suggest(name, MEASURES)}")
    return measures


def _start(wanted: dict[str, Any], before: Any, _: Contents, now: float) -> dict[str, Any]:
    if wanted["started"] is not None and not (
        before and wanted != before and wanted["started"] == before["started"]
    ):
        return wanted  # it was saved, or has not changed
    if before and wanted["at"] in (None, before["at"] if wanted["started"] is not None else None):
        return wanted | {"started": now, "at": before["at"] + (now - before["started"]) * before["speed"]}
    return wanted | {"started": now, "at": wanted["at"] or 0.0}


BODY = Attribute(
    "body",
    Annotated[DriveLike, _STORED],
    None,
    "Makes it a human body: true, a device's skeleton, or a table of what moves it.",
)
EMOTION = Attribute("emotion", Emotion, "neutral", "A posture that is blended on top of its body.", ("text",))
CROUCH = Attribute(
    "crouch", Annotated[Number, Field(ge=0, le=1)], 0.0, "For a body without a head sensor.", ("number",)
)
MOTION = Attribute("motion", str, None, "An asset's id: a capture that its body plays.", refers_to="asset")
PLAYBACK = Attribute("playback", Playback, None, "`speed`, `loop` and `at`, for its `motion`.", fit=_start)
MEASURED = Attribute(
    "measures",
    Annotated[Measures, AfterValidator(_known_lengths), _STORED],
    None,
    "The person's `height`, `lengths` and sensor `mounts`.",
)
FIT = Attribute("fit", Annotated[Fit, _STORED], None, "How its avatar sits on its body.")
ATTRIBUTES = [BODY, EMOTION, CROUCH, MOTION, PLAYBACK, MEASURED, FIT]
