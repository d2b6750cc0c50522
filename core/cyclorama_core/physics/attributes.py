"""The attributes that the physics service reads. The first two may be stored as `{}`."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from cyclorama_core.scene.attributes import Attribute
from cyclorama_proto.physics import Nature
from cyclorama_proto.rigid import Rigid
from cyclorama_proto.soft import Soft
from cyclorama_proto.values import Settings


def _plain(value: object) -> object:
    if isinstance(value, str) and value.strip().lower() == "fixed":
        return {"fixed": True}
    return {} if value is True else None if value is False else value


def _stored(settings: Settings | None) -> object:
    return settings and settings.model_dump(mode="json", exclude_unset=True)


_SHORT = BeforeValidator(_plain), AfterValidator(_stored)
RIGID = Attribute(
    "rigid", Annotated[Rigid | None, *_SHORT], None, 'Its shape or model is solid: true, "fixed" or a table.'
)
SOFT = Attribute(
    "soft",
    Annotated[Soft | None, *_SHORT],
    None,
    "Its shape or model is masses and springs: true or a table.",
)
NATURE = Attribute("nature", Nature, None, "Gravity, wind, air and ground. The oldest entity's counts.")
ATTRIBUTES = [RIGID, SOFT, NATURE]
PHYSICAL = frozenset([RIGID.name, SOFT.name])
