"""A handle on one entity."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, TypedDict, TypeVar, Unpack, overload

import numpy as np

from cyclorama_core.pose.algebra import compose
from cyclorama_core.scene.attributes import attributes, check_values
from cyclorama_proto.errors import suggest
from cyclorama_proto.scene import Bind, Delete
from cyclorama_proto.values import Pose, Quat, Vec3

if TYPE_CHECKING:
    from cyclorama._world import World

VectorLike = Sequence[float] | np.ndarray
RotationLike = VectorLike | Mapping[str, float]
"""A quaternion, or `{"yaw": ..., "pitch": ..., "roll": ...}` in degrees."""
Shape = Literal["box", "sphere", "cylinder", "cone", "plane"]
Read = TypeVar("Read")
Written = TypeVar("Written")


class Attributes(TypedDict, total=False):
    """What can be given for an entity. Its position and rotation are relative to its parent."""

    parent: "Entity | None"
    position: VectorLike
    rotation: RotationLike
    shape: Shape | None
    size: float | VectorLike
    color: str | VectorLike
    unlit: bool
    visible: bool


def plain(values: Mapping[str, object]) -> dict[str, object]:
    """Handles become names."""
    return {key: value.name if isinstance(value, Entity) else value for key, value in values.items()}


class _Field(Generic[Read, Written]):
    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, entity: None, _: type) -> Self: ...
    @overload
    def __get__(self, entity: "Entity", _: type) -> Read: ...
    def __get__(self, entity: "Entity | None", _: type) -> Any:
        if entity is None:
            return self
        value = entity._world._session.value(entity.name, self._name)
        return (
            entity._world.entity(value) if value and attributes()[self._name].refers_to == "entity" else value
        )

    def __set__(self, entity: "Entity", value: Written) -> None:
        entity._world._session.update(entity.name, plain({self._name: value}))


class Entity:
    """Assigning an attribute publishes it at once, and the scene keeps it. For animation, use `move`."""

    parent: "_Field[Entity | None, Entity | None]" = _Field()
    position: _Field[Vec3, VectorLike] = _Field()
    rotation: _Field[Quat, RotationLike] = _Field()
    shape: _Field[Shape | None, Shape | None] = _Field()
    size: _Field[float | Vec3, float | VectorLike] = _Field()
    color: _Field[str | Vec3, str | VectorLike] = _Field()
    unlit: _Field[bool, bool] = _Field()
    visible: _Field[bool, bool] = _Field()

    def __init__(self, world: "World", name: str) -> None:
        self._world, self._name = world, name

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._name!r}>"

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_") and not hasattr(type(self), name):
            known = [key for key in dir(type(self)) if isinstance(getattr(type(self), key), _Field)]
            raise AttributeError(f"{self._name} has no attribute {name!r}; {suggest(name, known)}")
        super().__setattr__(name, value)

    @property
    def name(self) -> str:
        return self._name

    @property
    def world_position(self) -> Vec3:
        return self._world_pose()[:3]

    @property
    def world_rotation(self) -> Quat:
        return self._world_pose()[3:]

    def _world_pose(self) -> Pose:
        pose, parent = self.position + self.rotation, self.parent
        return compose(parent._world_pose(), pose) if parent else pose

    def set(self, **values: Unpack[Attributes]) -> None:
        """Assign several attributes together."""
        self._world._session.update(self._name, plain(values))

    def move(self, position: VectorLike | None = None, rotation: RotationLike | None = None) -> None:
        """Animate: call this again and again, at any steady rate from twice a second up.

        Screens fill in the frames between, by showing the entity one and a half of those intervals late.
        """
        session = self._world._session
        given = {
            key: value for key, value in (("position", position), ("rotation", rotation)) if value is not None
        }
        if not session.is_settled([self._name]):
            session.update(self._name, given)
            return
        session.refuse_if_bound(self._name, given)
        valid, slot = check_values(given), session.scene.find(self._name).slot
        now = session.scene.pose(slot)
        pose = valid.get("position", now[:3]) + valid.get("rotation", now[3:])
        session.move(np.array([slot], np.uint32), np.array([pose], np.float32))

    def bind(self, attribute: str, source: object) -> None:
        """Have an attribute follow a source, in the participant's loop. `pose` is position and rotation.

        The source is a processor, an entity, a dataset's value, or a name such as `"art.body1"`.
        """
        self._world._session.change(Bind(self._name, attribute, source_name(source)))

    def unbind(self, attribute: str) -> None:
        self._world._session.change(Bind(self._name, attribute, None))

    def delete(self) -> None:
        """Delete it, and everything under it."""
        self._world._session.change(Delete(self._name))


def source_name(source: object) -> str:
    name = source if isinstance(source, str) else getattr(source, "name", None)
    if not isinstance(name, str):
        raise TypeError(f"a source is a name or a handle, not {source!r}")
    return name
