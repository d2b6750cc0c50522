"""A world: what is in it, what happens in it, and how it is run."""

import asyncio
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Self, TypeVar, Unpack

import msgspec
from numpy.typing import ArrayLike

from cyclorama._entity import Attributes, Entity, Shape, VectorLike, plain, source_name
from cyclorama._flow import Dataset, Processor
from cyclorama._group import Group
from cyclorama._participant import Participant
from cyclorama._session import Session
from cyclorama._tasks import Tasks
from cyclorama_core.assets.mesh import Mesh
from cyclorama_core.assets.obj import load_obj
from cyclorama_core.bus.broker import Broker
from cyclorama_core.scene.attributes import check_values
from cyclorama_core.service.lifecycle import join
from cyclorama_core.service.process import run_until_stopped
from cyclorama_proto import subjects
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.scene import SCRIPT, ProcessorSpec, Put, SetProcessor
from cyclorama_proto.sensors import ButtonEvent, PacketOrder, SensorView
from cyclorama_proto.values import to_name

_Handle = TypeVar("_Handle", bound=Entity)
_Starter = TypeVar("_Starter", bound=Callable[[], object])
_Ticker = TypeVar("_Ticker", bound=Callable[[float], object])


class World:
    """Declare what is in the world, attach handlers, then call `run`."""

    def __init__(self, name: str = "world") -> None:
        self.name = name
        self._session, self._tasks = Session(), Tasks()
        self._handles: dict[str, Entity] = {}
        self._participants: dict[str, Participant] = {}

    def add(self, name: str, **attributes: Unpack[Attributes]) -> Entity:
        """An entity, in place of any that has this name. Without a shape, it only carries its children."""
        return self._put(Entity, name, attributes)

    def add_model(self, name: str, model: str | Path | Mesh, **attributes: Unpack[Attributes]) -> Entity:
        """An entity that shows a mesh, or an OBJ file, whose path is relative to the script."""
        return self._put(Entity, name, {**attributes, "model": self._asset(model)})

    def add_group(
        self,
        name: str,
        positions: ArrayLike,
        *,
        shape: Shape | None = None,
        model: str | Path | Mesh | None = None,
        rotations: ArrayLike | None = None,
        sizes: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        parent: Entity | None = None,
        unlit: bool = False,
    ) -> Group:
        """As many entities of one shape or model as there are positions. The other arrays have a row each."""
        shared = {
            "shape": shape,
            "model": None if model is None else self._asset(model),
            "unlit": unlit or None,
        }
        shared = check_values({key: value for key, value in shared.items() if value is not None})
        group = self._put(Group, name, {"parent": parent})
        group._populate(shared, positions, rotation=rotations, size=sizes, color=colors)
        return group

    def set_sky(
        self,
        *,
        zenith: str | VectorLike | None = None,
        horizon: str | VectorLike | None = None,
        sun: VectorLike | None = None,
        visibility: float | None = None,
    ) -> None:
        """A daylight backdrop, the direction towards the sun, and how many metres one can see."""
        given = {"zenith": zenith, "horizon": horizon, "sun": sun, "visibility": visibility}
        self._put(Entity, "sky", {"sky": {key: value for key, value in given.items() if value is not None}})

    def add_processor(
        self, name: str, type: str, inputs: Mapping[str, object], **settings: object
    ) -> Processor:
        """A node of the dataflow graph. `inputs` gives the source for each of its inputs."""
        sources = {port: source_name(source) for port, source in inputs.items()}
        self._session.change(SetProcessor(name, ProcessorSpec(type, sources, settings)))
        return Processor(self._session, name)

    def add_dataset(self, name: str, **values: object) -> Dataset:
        dataset = Dataset(self._session, name)
        dataset.set(**values)
        return dataset

    def entity(self, name: str) -> Entity:
        """The handle of an entity, whoever made it. There is one handle for each name."""
        return self._handle(Entity, name)

    def participant(self, name: str | None = None) -> Participant:
        """A person at the site: by default, its first."""
        lab = self._session.lab
        name = name or (
            next(iter(lab.site.participants)) if lab else os.environ.get("CYCLORAMA_PARTICIPANT", "main")
        )
        if name not in self._participants:
            self._participants[name] = Participant(self, name)
        return self._participants[name]

    def on_start(self, handler: _Starter) -> _Starter:
        """Call a function, plain or async, once the declared world is in the scene."""
        self._tasks.call(handler)
        return handler

    def every(self, seconds: float) -> Callable[[_Ticker], _Ticker]:
        """Call a function, plain or async, at this interval, with the seconds since it was first called."""
        if not seconds > 0:
            raise Refusal(f"the interval must be above zero, not {seconds}")

        def attach(handler: _Ticker) -> _Ticker:
            self._tasks.repeat(seconds, handler)
            return handler

        return attach

    async def packets(self, *sources: object) -> AsyncIterator[dict[str, Any]]:
        """The values of some sources by name: at most once a frame, and only as fast as they are taken.

        A pose comes as a `Reading`.
        """
        order = PacketOrder([source_name(source) for source in sources])
        await self.flush()
        while True:
            packet = await self._session.connected().bus.insist(subjects.PACKET, order)
            order.after = packet.frame
            yield {
                name: msgspec.convert(value, SensorView) if isinstance(value, dict) else value
                for name, value in packet.values.items()
            }

    async def flush(self) -> None:
        """Wait until the scene holds every change so far. Raises `Refusal` if one was turned down."""
        await self._session.flush()

    def run(self) -> None:
        """Run until stopped. Started with plain `python`, this opens the desktop simulator."""
        if os.environ.get("CYCLORAMA_BROKER"):
            hosted = bool(os.environ.get("CYCLORAMA_HOSTED"))
            run_until_stopped(self.name, self._run(Broker.from_environment(), hosted), watchdog=False)
            return
        command = [sys.executable, "-P", "-m", "cyclorama_cli", "up", sys.argv[0], *sys.argv[1:]]
        sys.stdout.flush()
        if sys.platform == "win32":
            sys.exit(subprocess.call(command))
        os.execv(sys.executable, command)

    async def _run(self, broker: Broker, hosted: bool) -> None:
        async with self._connected(broker, hosted):
            await asyncio.Future()

    @asynccontextmanager
    async def connect(self, broker: str, secret: str | Path) -> AsyncIterator[Self]:
        """Attach to a running lab, by its broker's address and its secret, or the file that holds that."""
        async with self._connected(Broker(broker, secret), hosted=False):
            yield self
            await self.flush()

    @asynccontextmanager
    async def _connected(self, broker: Broker, hosted: bool) -> AsyncIterator[None]:
        """The lab's own script declares the whole world. A guest only adds to it."""
        session = self._session
        async with join(broker, "script") as lab:
            work = [
                asyncio.create_task(each)
                for each in (session.replica.follow(lab.bus), lab.follow_site_clock())
            ]
            try:
                for participant in self._participants.values():
                    participant._listeners(
                        lab.site
                    )  # a wrong name should stop the script now, not at a press
                await lab.bus.listen(subjects.BUTTONS, self._pressed)
                await session.replica.reach(1)
                session.origin = SCRIPT if hosted else session.origin
                await session.send_changes(lab, declares=hosted)
                session.lab = lab
                work += map(
                    asyncio.create_task,
                    (session.keep_sending(lab), session.refresh_motion(lab), self._tasks.run()),
                )
                yield
            finally:
                session.lab = None
                for task in work:
                    task.cancel()
                await asyncio.gather(*work, return_exceptions=True)

    def _pressed(self, event: ButtonEvent) -> None:
        if lab := self._session.lab:
            for participant in self._participants.values():
                participant._dispatch(lab.site, event)

    def _handle(self, kind: type[_Handle], name: str) -> _Handle:
        handle = self._handles.get(name)
        if not isinstance(handle, kind):
            handle = self._handles[name] = kind(self, name)
        return handle

    def _put(self, kind: type[_Handle], name: str, values: Mapping[str, object]) -> _Handle:
        self._session.change(Put(checked(to_name, name), check_values(plain(values))))
        return self._handle(kind, name)

    def _asset(self, model: str | Path | Mesh) -> str:
        if not isinstance(model, Mesh):
            script = getattr(sys.modules["__main__"], "__file__", None)
            model = load_obj((Path(script).parent if script else Path()) / Path(model).expanduser())
        return self._session.add_asset(model)
