"""The attributes that the participant reads, on a person's `room` entity."""

from cyclorama_core.scene.attributes import Attribute
from cyclorama_proto.site import EyeSeparation
from cyclorama_proto.values import Name

EYE_SEPARATION = Attribute(
    "eye_separation",
    EyeSeparation,
    None,
    "On a participant's room: metres between the eyes, if not the site's.",
    ("number",),
)
VIEWPOINT = Attribute(
    "viewpoint",
    Name,
    None,
    "On a participant's room: an entity to see from, not the head.",
    refers_to="entity",
)
ATTRIBUTES = [EYE_SEPARATION, VIEWPOINT]
