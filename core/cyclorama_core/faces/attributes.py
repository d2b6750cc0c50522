"""The attributes of a body that speaks, nods and makes faces."""

import zlib
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictBool, StrictInt, model_validator

from cyclorama_core.faces.expressions import ExpressionName, mixture
from cyclorama_core.scene.attributes import Attribute, Contents
from cyclorama_core.sound.attributes import SOUND, SOUND_FILE
from cyclorama_proto.scene import Entity
from cyclorama_proto.values import AnyCase, Name, Number, Settings, shorthand_for

LONGEST_SPEECH_S = 600
HEAD_GESTURE_S = 1.3
HeadGestureName = Annotated[Literal["nod", "shake"], AnyCase]
_Share = Annotated[Number, Field(ge=0, le=1)]


class Expression(Settings):
    """The world fills in the last two, so that each screen can work out the change from one to the next."""

    name: ExpressionName
    strength: _Share = 1.0
    started: Number | None = None
    before: dict[ExpressionName, _Share] = Field(default_factory=dict)


class Line(Settings):
    """Something to say."""

    text: Annotated[str, Field(max_length=2000)] = ""
    sound: Name | None = None
    """An entity with a sound file, which is then played from the head."""
    caption: StrictBool = True

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.text.strip() and not self.sound:
            raise ValueError("give a `text`, a `sound` or both")
        return self


class Speech(Line):
    started: Number | None = None
    """The world time at which it was asked for."""


class Voicing(Settings):
    of: StrictInt
    """Which speech it is for."""
    started: Number = 0.0
    seconds: Annotated[Number, Field(ge=0)] = 0.0
    """It is 0 once all has been said."""
    mouth: Annotated[str, Field(pattern="^([0-9a-f]{2})*$", max_length=80 * LONGEST_SPEECH_S)] = ""
    sound: Name | None = None


class HeadGesture(Settings):
    name: HeadGestureName
    started: Number | None = None


def _start(wanted: dict[str, Any], before: Any, _: Contents, now: float) -> dict[str, Any]:
    """One that has a start was saved or has not changed, unless it is an edited copy of the one before."""
    is_edited = before and wanted != before and wanted["started"] == before["started"]
    return wanted | {"started": now} if wanted["started"] is None or is_edited else wanted


def _blend_in(wanted: dict[str, Any], before: Any, contents: Contents, now: float) -> dict[str, Any]:
    started = _start(wanted, before, contents, now)
    return wanted if started is wanted else started | {"before": mixture(before, now) if before else {}}


EXPRESSION = Attribute(
    "expression",
    Annotated[Expression, shorthand_for("name")],
    None,
    "What its body's face shows: a name, or `name` and `strength`.",
    fit=_blend_in,
)
SPEECH = Attribute(
    "speech",
    Annotated[Speech, shorthand_for("text")],
    None,
    "What its body says, once: a text, or `text`, `sound` and `caption`.",
    fit=_start,
)
VOICING = Attribute("voicing", Voicing, None, "How its mouth moves for that, which the world fills in.")
HEAD_GESTURE = Attribute(
    "head_gesture",
    Annotated[HeadGesture, shorthand_for("name")],
    None,
    "`nod` or `shake`, which its body does once.",
    fit=_start,
)
ATTRIBUTES = [EXPRESSION, SPEECH, VOICING, HEAD_GESTURE]


def number_of(speech: Mapping[str, Any]) -> int:
    """What its voicing knows it by."""
    return zlib.crc32(repr([speech[key] for key in Speech.model_fields]).encode())


def can_be_spoken(sound: Entity | None) -> bool:
    """One whose file could not be read can. It is named in the status, and the text stands in for it."""
    return bool(sound and (SOUND_FILE.of(sound.values) or (SOUND.of(sound.values) or {}).get("missing")))


def is_speaking(values: Mapping[str, Any]) -> bool:
    """Also while its speech is being prepared."""
    speech, voicing = SPEECH.of(values), VOICING.of(values)
    return bool(speech and (not voicing or voicing["of"] != number_of(speech) or voicing["seconds"]))
