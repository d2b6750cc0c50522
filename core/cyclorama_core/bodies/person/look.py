"""What can be chosen about the built-in body."""

from typing import Annotated, Literal, NamedTuple

from cyclorama_proto.values import AnyCase, Color, Settings

HairStyle = Literal["short", "bob", "bun", "bald"]
Physique = Literal["average", "slim", "broad", "full", "curvy"]


class Person(Settings):
    """How the built-in body looks. Its skeleton is always the standard one."""

    skin: Color = "#d6a07e"
    hair: Color = "#4a3222"
    eyes: Color = "#5b4630"
    shirt: Color = "#3f7fa6"
    trousers: Color = "#3a4152"
    shoes: Color = "#6b4a34"
    hair_style: Annotated[HairStyle, AnyCase] = "short"
    figure: Annotated[Physique, AnyCase] = "average"
    """`broad` is in the shoulders, and `curvy` in the hips and the bust."""


class Girths(NamedTuple):
    """Multiples of the average figure's."""

    hips: float = 1.0
    waist: float = 1.0
    chest: float = 1.0
    arms: float = 1.0
    legs: float = 1.0
    jaw: float = 1.0
    bust: float = 0.0
    """In metres, as is the belly."""
    belly: float = 0.0


GIRTHS: dict[Physique, Girths] = {
    "average": Girths(),
    "slim": Girths(hips=0.94, waist=0.88, chest=0.92, arms=0.87, legs=0.9, jaw=0.95),
    "broad": Girths(waist=1.03, chest=1.1, arms=1.17, legs=1.05, jaw=1.05),
    "full": Girths(hips=1.13, waist=1.22, chest=1.1, arms=1.15, legs=1.14, jaw=1.08, belly=0.025),
    "curvy": Girths(hips=1.08, waist=0.85, chest=0.9, arms=0.87, legs=1.02, jaw=0.92, bust=0.04),
}
