"""The attributes that tell a review of a recording what to measure and what to call it."""

from typing import Annotated

from pydantic import Field, StrictBool

from cyclorama_core.scene.attributes import Attribute
from cyclorama_proto.values import Settings, shorthand_for

HEADROOM = 2.5
"""Metres above a region's bottom within which a head is in it, however flat it is."""
_Label = Annotated[str, Field(min_length=1, max_length=100)]


class Subject(Settings):
    name: _Label
    simulated: StrictBool = False
    """A program moves it, which reports then say."""


REGION = Attribute(
    "region", _Label, None, "The name of the part of the floor that its `size` covers, for dwell in reports."
)
LANDMARK = Attribute("landmark", _Label, None, "What the floor maps of reports call it.")
SUBJECT = Attribute(
    "subject",
    Annotated[Subject, shorthand_for("name")],
    None,
    "Reports follow it as a person's head, while it is visible: a name, or `name` and `simulated`.",
)
ATTRIBUTES = [REGION, LANDMARK, SUBJECT]
