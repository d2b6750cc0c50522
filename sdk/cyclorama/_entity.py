"""A handle on one entity."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np

from cyclorama._assets import Named, plain, plain_attributes
from cyclorama._attributes import Attributes, Field, Fields, RotationLike, VectorLike
from cyclorama._behaviour import Behaviour
from cyclorama._physics import Physical
from cyclorama._session import Members, Pending
from cyclorama._signals import H, Signal
from cyclorama._sound_files import SoundLike
from cyclorama_core.models.mesh import Geometry
from cyclorama_core.models.streams import to_stream
from cyclorama_core.pose.algebra import nest
from cyclorama_core.scene.attributes import attributes, check_values, find_attribute
from cyclorama_proto.edits import Attach, Bind, Delete, Send
from cyclorama_proto.errors import suggest
from cyclorama_proto.values import Placement, Quat, Vec3, as_token

if TYPE_CHECKING:
    from cyclorama._sound import Sound, SoundOptions
    from cyclorama._world import World

WAND_SIGNALS = ("press", "unpress", "hover", "unhover")


class Entity(Fields, Named, Physical):
    """Assigning an attribute publishes it at once, and the scene keeps it."""

    def __init__(self, world: "World", name: str) -> None:
        self._world, self._name, self._itself = world, name, Members([name])

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._name!r}>"

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_") and not isinstance(getattr(type(self), name, None), Field | property):
            known = [key for key in dir(type(self)) if isinstance(getattr(type(self), key), Field)]
            raise AttributeError(f"{self._name} has no attribute {name!r}; {suggest(name, known)}")
        super().__setattr__(name, value)

    def __getitem__(self, attribute: str) -> Any:
        """Any attribute by name, such as one that a plug-in declares."""
        value = self._world._session.value(self._name, find_attribute(attribute).name)
        return self._world.entity(value) if value and attributes()[attribute].refers_to == "entity" else value

    def __setitem__(self, attribute: str, value: object) -> None:
        self._update({attribute: value})

    def _update(self, values: Mapping[str, object]) -> None:
        self._world._session.update(self._name, plain_attributes(self._world._session, values))

    @property
    def name(self) -> str:
        return self._name

    @property
    def exists(self) -> bool:
        session = self._world._session
        return self._name in session.scene.by_name or self._name in session.outbox.values

    @property
    def holder(self) -> str | None:
        """The name of the person whose hand holds it. Meanwhile, nothing else may place it."""
        entity = self._world._session.scene.by_name.get(self._name)
        return entity.holder if entity else None

    @property
    def world_position(self) -> Vec3:
        return self._world_placement()[:3]

    @property
    def world_rotation(self) -> Quat:
        return self._world_placement()[3:7]

    def _world_placement(self) -> Placement:
        placement, parent = self.position + self.rotation + (self.scale,), self.parent
        return nest(parent._world_placement(), placement) if parent is not None else placement

    def set(self, **values: Unpack[Attributes]) -> None:
        """Assign several attributes together."""
        self._update(values)

    def move(
        self,
        position: VectorLike | None = None,
        rotation: RotationLike | None = None,
        scale: float | None = None,
    ) -> None:
        """Animate: call this again and again, at any steady rate from twice a second up.

        Screens fill in the frames between, by showing the entity one and a half of those intervals late.
        """
        given = check_values({"position": position, "rotation": rotation, "scale": scale})
        self._world._session.move(
            self._itself, {key: np.array([v]) for key, v in given.items() if v is not None}
        )

    def tween(
        self,
        duration: float = 1.0,
        *,
        position: VectorLike | None = None,
        rotation: RotationLike | None = None,
        scale: float | None = None,
        size: float | VectorLike | None = None,
        color: str | VectorLike | None = None,
        ease: Literal["linear", "in", "out", "smooth"] = "smooth",
    ) -> Behaviour:
        """Glide to these values. It starts at once, and can be awaited. A later write takes over from it."""
        given = {"position": position, "rotation": rotation, "scale": scale, "size": size, "color": color}
        goals = {key: value for key, value in given.items() if value is not None}
        return Behaviour(
            self, "tween", "-".join(["tween", *goals]), None, {**goals, "duration": duration, "ease": ease}
        )

    def play(
        self, clip: str | int | None = 0, *, speed: float = 1.0, loop: bool = True, fade: float = 0.25
    ) -> Pending[None]:
        """Cross-fade to a clip of its model, by name or number, or with None to its rest pose.

        It starts at once. Awaiting it waits until the clip has ended or, if it loops, has faded in.
        """
        self.animation = {"clip": clip, "speed": speed, "loop": loop, "fade": fade}
        session = self._world._session

        async def until_done() -> None:
            await session.flush()
            if self.exists and (playing := self.animation):
                await session.sleep((playing["ends"] or playing["started"] + fade) - session.seconds())

        return Pending(session, until_done)

    def add_sound(
        self,
        file: SoundLike | None = None,
        *,
        name: str | None = None,
        sample_rate: int | None = None,
        position: VectorLike = (0, 0, 0),
        **options: "Unpack[SoundOptions]",
    ) -> "Sound":
        """A child that sounds, as for `World.add_sound`. Its `name` is by default its file's or model's."""
        label = name or (Path(file).stem if isinstance(file, str | Path) else options.get("synth", "sound"))
        child = f"{self._name}.{as_token(label)}"
        return self._world.add_sound(
            child, file, sample_rate=sample_rate, parent=self, position=position, **options
        )

    def capture_background(self) -> Pending[None]:
        """Await this, with nobody in view, to keep what its video shows as its `background`."""
        from cyclorama_core.video.backgrounds import capture_background

        session = self._world._session

        async def capture() -> None:
            await session.flush()
            lab, values = session.connected(), session.scene.find(self._name).values
            self.background = await capture_background(lab, self._name, values, session.seconds())
            await session.flush()

        return Pending(session, capture)

    def stream(self, geometry: Geometry | None) -> None:
        """Show a `Mesh`, `Lines` or `Points` in place of its own shape. Call this again for each change.

        Nothing of it is stored, and wands do not meet it. None ends it, as does the end of the script.
        """
        self._world._session.stream(to_stream(self._name, geometry))

    def attach(
        self, behaviour: str, *, name: str | None = None, on: str | None = None, **settings: Any
    ) -> Behaviour:
        """Give it a behaviour. With `on`, that starts each time the signal or cue of that name is sent."""
        return Behaviour(self, behaviour, name or behaviour, on, settings)

    def detach(self, name: str) -> None:
        self._world._session.change(Attach(self._name, name, None))

    def bind(self, attribute: str, source: object) -> None:
        """Have an attribute follow a source, in the participant's loop. `pose` is position and rotation.

        The source is a processor, an entity, `entity.source("color")`, a dataset's value, or a name such
        as `"art.body1"`.
        """
        if attribute != "pose":
            find_attribute(attribute)
        self._world._session.change(Bind(self._name, attribute, source_name(source)))

    def unbind(self, attribute: str) -> None:
        self._world._session.change(Bind(self._name, attribute, None))

    def source(self, attribute: str) -> str:
        """One of its attributes, for something else to follow."""
        known = attribute if attribute in ("pose", "world_pose") else find_attribute(attribute).name
        return f"{self._name}.{known}"

    def on(self, signal: str) -> Callable[[H], H]:
        """Attach a handler, plain or async, which may take the `Signal`."""
        if signal in WAND_SIGNALS:
            self.interactive = True
        return self._world._listeners.on(self._name, signal)

    def on_press(self, handler: H) -> H:
        """A wand's trigger is pressed while it touches or points at this, or at anything under it."""
        return self.on("press")(handler)

    def on_change(self, attribute: str) -> Callable[[H], H]:
        """Attach a handler that gets the attribute's new value, whoever has set it."""

        def attach(handler: H) -> H:
            self._world._listeners.watch(self._name, find_attribute(attribute).name, handler)
            return handler

        return attach

    def next(self, signal: str) -> Pending[Signal]:
        """Await this to wait for a signal."""
        if signal in WAND_SIGNALS and not self.interactive:
            self.interactive = True
        return Pending(self._world._session, lambda: self._world._listeners.next(self._name, signal))

    def send(self, signal: str, value: object = None) -> None:
        """Send a signal to its behaviours and handlers."""
        self._world._session.change(Send(self._name, signal, plain(self._world._session, value)))

    def delete(self) -> None:
        """Delete it, and everything under it."""
        self._world._session.change(Delete(self._name))


def source_name(source: object) -> str:
    name = source if isinstance(source, str) else getattr(source, "name", None)
    if not isinstance(name, str):
        raise TypeError(f"a source is a name or a handle, not {source!r}")
    return name
