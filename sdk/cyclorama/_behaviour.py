"""A handle on a behaviour that is attached to an entity."""

from collections.abc import Generator, Mapping
from typing import TYPE_CHECKING, Any

from cyclorama._assets import plain
from cyclorama._session import Pending
from cyclorama_core.behaviours.behaviour import behaviour_type, check_settings
from cyclorama_core.behaviours.motor import Motor
from cyclorama_proto.edits import Attach, Tune
from cyclorama_proto.errors import checked
from cyclorama_proto.scene import BehaviourSpec
from cyclorama_proto.values import to_name

if TYPE_CHECKING:
    from cyclorama._entity import Entity


class Behaviour:
    """Await it to wait until it is done."""

    def __init__(
        self,
        entity: "Entity",
        type: str,
        name: str,
        on: str | None,
        settings: Mapping[str, Any],
        members: bool = False,
    ) -> None:
        self.entity, self.type, self.name = entity, type, checked(to_name, name, "name")
        self._session, self._on, self._members = entity._world._session, on, members
        self._settings: dict[str, Any] = plain(self._session, settings)
        check_settings(type, self._settings)
        self._session.change(
            Attach(entity.name, name, BehaviourSpec(type, dict(self._settings), on), members)
        )

    def __repr__(self) -> str:
        return f"<Behaviour {self.name!r} of {self.entity.name!r}>"

    def tune(self, **settings: Any) -> None:
        """Change some settings, and keep the rest."""
        given = plain(self._session, settings)
        check_settings(self.type, self._settings | given)
        self._settings |= given
        self._session.change(Tune(self.entity.name, self.name, given, self._members))

    def then(self, type: str, *, name: str | None = None, **settings: Any) -> "Behaviour":
        """Chain another, which starts each time that this one is done."""
        name = name or (type if type != self.type else f"{self.name}-next")
        return Behaviour(self.entity, type, name, f"{self.name}.done", settings, self._members)

    def detach(self) -> None:
        """The entity stays as the behaviour left it."""
        self._session.change(Attach(self.entity.name, self.name, None, self._members))

    def __await__(self) -> Generator[Any, None, None]:
        return Pending(self._session, self._until_done).__await__()

    def wait(self) -> None:
        """Like awaiting it, at a plain prompt."""
        Pending(self._session, self._until_done).wait()

    async def _until_done(self) -> None:
        session, scene = self._session, self._session.scene
        if self._on or not issubclass(behaviour_type(self.type), Motor):
            await self.entity._world._listeners.next(self.entity.name, f"{self.name}.done")
            return
        await session.outbox.send(session.connected().bus)
        owner = scene.by_name.get(self.entity.name)
        slots = [] if owner is None else scene.children.get(owner.slot, ()) if self._members else [owner.slot]
        runs = [(slot, spec.run) for slot in slots if (spec := scene.by_slot[slot].behaviours.get(self.name))]
        for slot, run in runs:  # until it ends, gives way to another writer, or loses its entity
            while (
                slot in scene.by_slot
                and (spec := scene.by_slot[slot].behaviours.get(self.name))
                and spec.run == run
            ):
                await session.replica.reach(scene.revision + 1)
