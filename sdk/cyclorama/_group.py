"""Many entities that are made and moved with arrays."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclorama._entity import Entity
from cyclorama_core.scene.tables import PART_COLUMNS
from cyclorama_proto.errors import Refusal
from cyclorama_proto.motion import Slots
from cyclorama_proto.scene import Put, Update
from cyclorama_proto.values import LARGEST

if TYPE_CHECKING:
    from cyclorama._world import World

_WIDTHS = {"position": (3,), "rotation": (4,), "size": (3, None), "color": (3,)}


def _columns(count: int, **arrays: ArrayLike | None) -> dict[str, NDArray[np.float64]]:
    """The arrays that were given, checked, by the attribute that they are for."""
    columns = {}
    for attribute, given in arrays.items():
        if given is None:
            continue
        array = np.asarray(given, np.float64)
        shapes = [(count, width) if width else (count,) for width in _WIDTHS[attribute]]
        if array.shape not in shapes:
            raise Refusal(
                f"{attribute}s must have the shape {' or '.join(map(str, shapes))}, not {array.shape}"
            )
        if not np.abs(array).max(initial=0) <= LARGEST:
            raise Refusal(f"{attribute}s must be finite and within ±{LARGEST:g}")
        if attribute == "rotation":
            lengths = np.sqrt(np.einsum("ij,ij->i", array, array))
            if lengths.min(initial=1) < 1e-6:
                raise Refusal("a quaternion of zeros is no rotation; use [0, 0, 0, 1]")
            array = array / lengths[:, None]
        columns[attribute] = array
    return columns


def _rows(columns: Mapping[str, NDArray[np.float64]]) -> Iterator[dict[str, Any]]:
    for row in zip(*(column.tolist() for column in columns.values()), strict=True):
        yield dict(zip(columns, row, strict=True))


class Group(Entity):
    """An entity whose children, `NAME.0`, `NAME.1` and so on, are its members."""

    def __init__(self, world: "World", name: str) -> None:
        super().__init__(world, name)
        self._members: list[str] = []
        self._slots: tuple[int, Slots] | None = None

    def _populate(self, shared: Mapping[str, Any], positions: ArrayLike, **arrays: ArrayLike | None) -> None:
        columns = _columns(len(np.asarray(positions)), position=positions, **arrays)
        self._members, self._slots = (
            [f"{self.name}.{index}" for index in range(len(columns["position"]))],
            None,
        )
        for member, values in zip(self._members, _rows(columns), strict=True):
            self._world._session.change(Put(member, {**shared, "parent": self.name, **values}))

    def __len__(self) -> int:
        return len(self._members)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: int) -> Entity:
        return self._world.entity(self._members[index])

    def move_members(self, positions: ArrayLike | None = None, rotations: ArrayLike | None = None) -> None:
        """`Entity.move` for every member at once, with a row each. Rotations are quaternions."""
        session, columns = self._world._session, _columns(len(self), position=positions, rotation=rotations)
        if not columns:
            return
        if not session.is_settled(self._members):
            for member, values in zip(self._members, _rows(columns), strict=True):
                session.change(Update(member, values))
            return
        slots = self._member_slots()
        poses, bound = session.scene.local.take(slots, axis=0), session.scene.bound.take(slots, axis=0)
        for part, attribute in enumerate(("position", "rotation")):
            if attribute in columns:
                if bound[:, part].any():
                    session.refuse_if_bound(self._members[bound[:, part].argmax()], [attribute])
                poses[:, PART_COLUMNS[part]] = columns[attribute]
        session.move(slots, poses)

    def _member_slots(self) -> Slots:
        scene = self._world._session.scene
        if self._slots is None or self._slots[0] != scene.removals:
            self._slots = (
                scene.removals,
                np.array([scene.find(name).slot for name in self._members], np.uint32),
            )
        return self._slots[1]
