"""The attribute that says where paths may lead. It may be stored as `{}`."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from cyclorama_core.scene.attributes import Attribute
from cyclorama_proto.bodies import stored
from cyclorama_proto.queries import Walkable

_FLAG = BeforeValidator(lambda value: {} if value is True else None if value is False else value)
WALKABLE = Attribute(
    "walkable",
    Annotated[Walkable | None, _FLAG, AfterValidator(lambda table: table and stored(table))],
    None,
    "Paths lead over its faces that look up: true, or a table with the steepest `slope`.",
)
ATTRIBUTES = [WALKABLE]
