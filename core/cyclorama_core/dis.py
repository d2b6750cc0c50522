"""How the scene marks an entity that stands for another simulator's."""

from typing import Annotated

from pydantic import Field

from cyclorama_core.scene.attributes import Attribute
from cyclorama_proto.values import Settings

_Words = Annotated[str, Field(max_length=40)]


class Identity(Settings):
    type: _Words
    force: _Words
    marking: _Words


DIS = Attribute("dis", Identity, None, "It is another simulator's entity, of this type, force and marking.")
ATTRIBUTES = [DIS]
