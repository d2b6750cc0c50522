"""What the soft and the rigid solver have in common. They have no I/O, and know only the world's axes."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.physics.forms import Form
from cyclorama_proto.motion import Slots
from cyclorama_proto.physics import Nature
from cyclorama_proto.values import Pose, Vec3

BOX, SPHERE, CYLINDER, MESH = range(4)
COLLIDER = np.dtype(
    [
        ("id", "i8"),  # the same for as long as its kind, size and mesh are
        ("slot", "i8"),  # its entity's. An avatar has twenty colliders with one slot
        ("kind", "i8"),
        ("mesh", "i8"),  # its key among the meshes
        (
            "half",
            "f8",
            3,
        ),  # half its size, but for a mesh. A cylinder stands along Y, and a plane is a thin box
        ("before", "f8", 7),  # its pose as the step starts
        ("after", "f8", 7),  # and as it ends. After a teleport they are equal
        ("friction", "f8"),
        ("bounce", "f8"),
        ("inverse_mass", "f8"),  # 0 for one that nothing can push
        ("impulse", "f8", 3),  # what soft bodies gave it in this step
        ("twist", "f8", 3),  # and the moment of that about its origin
    ]
)
"""Something that bodies bounce off. Of two things, the bounces multiply and the lesser friction counts."""
Colliders = NDArray[np.void]
GROUND = 0
S_contra = TypeVar("S_contra", contravariant=True)

_Tree = TypeVar("_Tree")


class Shell:
    """Triangles as (count, 3, 3), which need not be closed or convex. Many colliders may share one."""

    def __init__(self, triangles: NDArray[np.float32], size: Vec3 = (1.0, 1.0, 1.0)) -> None:
        """Multiplied by `size`, they are in metres about the collider's origin."""
        self.triangles, self._size = triangles, np.array(size, np.float32)
        self._trees: dict[object, Any] = {}

    def tree(self, build: Callable[[NDArray[np.float32]], _Tree]) -> _Tree:
        """A solver's own, which is built once, from a copy."""
        if build not in self._trees:
            self._trees[build] = build(np.multiply(self.triangles, self._size, dtype=np.float32, order="C"))
        return self._trees[build]  # type: ignore[no-any-return]


Meshes = Mapping[int, Shell]


class Contact(NamedTuple):
    """Two things have begun to touch, or touch with a new blow. Lying or rolling is none."""

    slot: int
    other: int
    """A slot, or `GROUND`."""
    collider: int
    """The other's id, if it is among the colliders; else 0."""
    impulse: float
    speed: float
    """At which they met, along the normal."""
    point: Vec3


class Drift(NamedTuple):
    velocity: Vec3
    spin: Vec3
    mass: float
    resting: bool


class Solver(Protocol[S_contra]):
    """Bodies are known by their entities' slots. The same calls in the same order give the same result."""

    def add(self, slot: int, form: Form, settings: S_contra, pose: Pose) -> None:
        """In place of any that has this slot. Raises `Refusal`."""

    def remove(self, slot: int) -> None: ...

    def place(self, slot: int, pose: Pose) -> None:
        """It jumps there, and is still."""

    def hold(self, slot: int, pose: Pose, grip: Vec3) -> None:
        """During the next step a hand or its pins carry it to this pose. Without such a call, it is free.

        `grip` is where the hand is.
        """

    def launch(self, slot: int, velocity: Vec3 | None, spin: Vec3 | None) -> None:
        """None keeps what it has."""

    def push(self, slot: int, impulse: Vec3, point: Vec3 | None) -> None: ...

    def step(self, seconds: float, nature: Nature, colliders: Colliders, meshes: Meshes) -> list[Contact]:
        """`colliders` and `meshes` are the same objects for as long as they hold the same things."""

    def poses(self) -> tuple[Slots, NDArray[np.float64]]:
        """Those that moved in the last step, as (count, 7)."""

    def drift(self, slot: int) -> Drift: ...

    def save(self, slot: int) -> bytes: ...

    def restore(self, slot: int, saved: bytes) -> None:
        """Just after `add`. It keeps the pose given there, and takes its motion and deformation from this.

        What does not fit is ignored.
        """

    def faults(self) -> dict[int, str]:
        """By slot."""
