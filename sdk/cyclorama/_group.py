"""Many entities that are made and moved with arrays."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclorama._behaviour import Behaviour
from cyclorama._entity import Entity
from cyclorama._session import Members, rows_of
from cyclorama_proto.edits import Put, Update
from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import LARGEST

if TYPE_CHECKING:
    from cyclorama._world import World

_WIDTHS = {"position": (3,), "rotation": (4,), "size": (3, None), "color": (3,), "scale": (None,)}


def _columns(count: int, **arrays: ArrayLike | None) -> dict[str, NDArray[np.float64]]:
    """The arrays that were given, checked, by the attribute that they are for."""
    columns = {}
    for attribute, given in arrays.items():
        if given is None:
            continue
        array = np.array(given, np.float64)
        shapes = [(count, width) if width else (count,) for width in _WIDTHS[attribute]]
        if array.shape not in shapes:
            raise Refusal(
                f"{attribute}s must have the shape {' or '.join(map(str, shapes))}, not {array.shape}"
            )
        if not np.abs(array).max(initial=0) <= LARGEST:
            raise Refusal(f"{attribute}s must be finite and within ±{LARGEST:g}")
        if attribute in ("size", "scale") and array.min(initial=1) <= 0:
            raise Refusal(f"{attribute}s must be above zero")
        if attribute == "color" and not 0 <= array.min(initial=0) <= array.max(initial=0) <= 1:
            raise Refusal("colors run from 0 to 1; divide by 255")
        if attribute == "rotation":
            lengths = np.sqrt(np.einsum("ij,ij->i", array, array))
            if lengths.min(initial=1) < 1e-6:
                raise Refusal("a quaternion of zeros is no rotation; use [0, 0, 0, 1]")
            array = array / lengths[:, None]
        columns[attribute] = array
    return columns


class Group(Entity):
    """An entity whose children, `NAME.0`, `NAME.1` and so on, are its members."""

    def __init__(self, world: "World", name: str) -> None:
        super().__init__(world, name)
        self._members = Members([])

    def _populate(self, shared: Mapping[str, Any], positions: ArrayLike, **arrays: ArrayLike | None) -> None:
        columns = _columns(len(np.asarray(positions)), position=positions, **arrays)
        self._members = Members([f"{self.name}.{index}" for index in range(len(columns["position"]))])
        values = ({**shared, "parent": self.name, **row} for row in rows_of(columns))
        self._world._session.change(*map(Put, self._members.names, values))

    @property
    def members(self) -> list[Entity]:
        return [self._world.entity(name) for name in self._members.names]

    def member(self, index: int) -> Entity:
        return self._world.entity(self._members.names[index])

    def move_members(
        self,
        positions: ArrayLike | None = None,
        rotations: ArrayLike | None = None,
        scales: ArrayLike | None = None,
    ) -> None:
        """`Entity.move` for every member at once, with a row each. Rotations are quaternions."""
        columns = _columns(len(self._members.names), position=positions, rotation=rotations, scale=scales)
        if columns and self._members.names:
            self._world._session.move(self._members, columns)

    def set_members(
        self,
        *,
        positions: ArrayLike | None = None,
        rotations: ArrayLike | None = None,
        sizes: ArrayLike | None = None,
        colors: ArrayLike | None = None,
    ) -> None:
        """Assign to every member at once, with a row each."""
        names = self._members.names
        columns = _columns(len(names), position=positions, rotation=rotations, size=sizes, color=colors)
        self._world._session.change(*map(Update, names, rows_of(columns)))

    def attach_members(
        self, behaviour: str, *, name: str | None = None, on: str | None = None, **settings: Any
    ) -> Behaviour:
        """`Entity.attach` for every member."""
        return Behaviour(self, behaviour, name or behaviour, on, settings, members=True)
