"""A world: what is in it, and what happens in it."""

import os
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable, Mapping
from contextlib import AbstractContextManager, asynccontextmanager
from pathlib import Path
from typing import Any, Self, TypeVar, Unpack
from weakref import WeakValueDictionary

import msgspec
from numpy.typing import ArrayLike

from cyclorama._assets import ImageLike, ModelLike, plain, plain_attributes
from cyclorama._attributes import Attributes, VectorLike
from cyclorama._body import Body, FitLike, body_values, optional_source
from cyclorama._company import Company
from cyclorama._entity import WAND_SIGNALS, Entity, source_name
from cyclorama._fixtures import CueScript, Fixture, Levels
from cyclorama._flow import Dataset, Processor
from cyclorama._gestures import Gestures
from cyclorama._group import Group
from cyclorama._options import Options
from cyclorama._origins import Origins
from cyclorama._panels import Panel, add_panel
from cyclorama._participant import Participant
from cyclorama._queries import Queries
from cyclorama._recorder_link import RecorderLink
from cyclorama._remote_people import RemotePeople
from cyclorama._results import Saving
from cyclorama._review import Review
from cyclorama._running import connected, run_script
from cyclorama._session import Pending, Session
from cyclorama._signals import H, Listeners, Signal
from cyclorama._sound import Sound, SoundOptions, sound_values
from cyclorama._sound_files import SoundLike
from cyclorama._stories import Playbook, Stories
from cyclorama._story_files import StoryFiles
from cyclorama._study.declaring import Studies
from cyclorama._tasks import Handler, Tasks
from cyclorama._time import Timeline, Timer
from cyclorama._timing import Timing
from cyclorama._video import Videos
from cyclorama._widgets import Widgets
from cyclorama._zone import Zone, add_zone
from cyclorama_core.behaviours.portal import ARRIVAL, DEPARTURE
from cyclorama_core.bus.broker import Broker
from cyclorama_core.scene.attributes import check_values
from cyclorama_core.scene.solids import Shape
from cyclorama_proto import subjects
from cyclorama_proto.edits import Put, Send, SetProcessor, SetRate
from cyclorama_proto.errors import checked
from cyclorama_proto.scene import ProcessorSpec
from cyclorama_proto.sensors import PacketOrder, SensorView
from cyclorama_proto.values import as_token, to_name

T = TypeVar("T")
_Handle = TypeVar("_Handle", bound=Entity)


class World(Queries, Review, Saving, Stories, StoryFiles, Studies, Timing, Videos, RemotePeople):
    """Declare what is in the world, attach handlers, then call `run`."""

    def __init__(self, name: str = "world") -> None:
        self.name = name
        self._session, self._tasks = Session(), Tasks()
        self._recorder, self._playbook = RecorderLink(self._session), Playbook(self)
        self.widgets, self._listeners = Widgets(self), Listeners(self)
        self._session.replica.on_change.append(self._listeners.changed)
        self._handles: WeakValueDictionary[str, Entity] = WeakValueDictionary()
        self._feeds, self._origins = {}, Origins()
        self._participants: dict[str, Participant] = {}
        self._company = Company(self)
        self._session.replica.on_change.append(self._company.changed)
        self._options = Options(os.environ.get("CYCLORAMA_OPTIONS", ""))

    def add(self, name: str, **attributes: Unpack[Attributes]) -> Entity:
        """An entity, in place of any that has this name. Without a shape, it only carries its children."""
        return self._put(Entity, name, attributes)

    def add_model(self, name: str, model: ModelLike, **attributes: Unpack[Attributes]) -> Entity:
        """An entity that shows a `Mesh`, `Lines`, `Points`, or a glTF, VRM, OBJ, PLY or STL file."""
        return self._put(Entity, name, {**attributes, "model": model})

    def add_body(
        self,
        name: str,
        avatar: ModelLike | None = None,
        *,
        skeleton: object = None,
        height: float | None = None,
        fit: FitLike | None = None,
        **attributes: Unpack[Attributes],
    ) -> Body:
        """A human figure, which walks as it is moved, or follows a `skeleton` such as `"suit.skeleton0"`.

        `avatar` is a `Person`, an `Avatar`, or a skinned glTF, a VRM or a segmented OBJ file.
        """
        values = body_values(avatar, fit, skeleton=optional_source(skeleton), height=height)
        return self._put(Body, name, {**values, **attributes})

    def body(self, name: str) -> Body:
        """The handle of a body, whoever made it."""
        return self._handle(Body, name)

    def add_sound(
        self,
        name: str,
        file: SoundLike | None = None,
        *,
        sample_rate: int | None = None,
        parent: Entity | None = None,
        position: VectorLike = (0, 0, 0),
        **options: Unpack[SoundOptions],
    ) -> Sound:
        """An entity that sounds: a file, an array of samples, a sound model as `synth`, or a live `input`.

        A file that cannot be read is named in the log and the status, and is silent.
        """
        values = sound_values(self._session, file, sample_rate, options)
        sound = self._put(Sound, name, values | {"parent": parent, "position": position})
        if parent is not None and options.get("on") in WAND_SIGNALS:
            parent.interactive = True
        return sound

    def sound(self, name: str) -> Sound:
        """The handle of a sound, whoever made it."""
        return self._handle(Sound, name)

    def add_group(
        self,
        name: str,
        positions: ArrayLike,
        *,
        shape: Shape | None = None,
        model: ModelLike | None = None,
        rotations: ArrayLike | None = None,
        sizes: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        parent: Entity | None = None,
        unlit: bool = False,
        look: Attributes | None = None,
    ) -> Group:
        """As many entities of one shape or model as there are positions. The other arrays have a row each.

        `look` has any other attributes that they share, such as `image`.
        """
        given = {"shape": shape, "model": model, "unlit": unlit or None, **(look or {})}
        shared = check_values(
            plain_attributes(self._session, {key: value for key, value in given.items() if value is not None})
        )
        with self.batch():
            group = self._put(Group, name, {"parent": parent})
            group._populate(shared, positions, rotation=rotations, size=sizes, color=colors)
        return group

    def add_zone(self, name: str, centre: VectorLike, radius: float, *, parent: Entity | None = None) -> Zone:
        """A parent for effects, which sleep while no head, of this site or a guest's, is within `radius`.

        It stands at its own parent's origin, so its children are placed as they would be without it.
        """
        return add_zone(self, name, centre, radius, parent)

    def set_sky(
        self,
        *,
        zenith: str | VectorLike | None = None,
        horizon: str | VectorLike | None = None,
        sun: VectorLike | None = None,
        visibility: float | None = None,
        fog: str | VectorLike | None = None,
        image: ImageLike | None = None,
        sunlight: float | None = None,
        daylight: float | None = None,
        exposure: float | None = None,
        shadows: bool | None = None,
        halos: float | None = None,
    ) -> Entity:
        """The backdrop, which also lights the world: a clear day, or an equirectangular `image`.

        Args:
            sun: The direction towards it.
            visibility: How many metres one can see, through haze or through `fog` of that colour.
            sunlight: Scales the sun. The default is 1, or 0 under an image, which has its own.
            daylight: Scales the sun and the sky. 0 is night.
            exposure: Scales those and all lamps.
            halos: How much the air glows around point lamps. 0.003 is a light mist.
        """
        given = {"zenith": zenith, "horizon": horizon, "sun": sun, "visibility": visibility, "fog": fog}
        given |= {"sunlight": sunlight, "daylight": daylight, "exposure": exposure, "shadows": shadows}
        given |= {"halos": halos}
        sky = {"sky": {key: value for key, value in given.items() if value is not None}}
        return self._put(Entity, "sky", sky if image is None else {**sky, "image": image})

    def set_nature(
        self,
        *,
        gravity: VectorLike | None = None,
        wind: VectorLike | None = None,
        air: float | None = None,
        ground: bool | None = None,
        ground_level: float | None = None,
        friction: float | None = None,
        bounce: float | None = None,
    ) -> Entity:
        """What rigid and soft bodies live in. `air` is a density; the last two are the ground's."""
        given = {"gravity": gravity, "wind": wind, "air": air, "ground": ground, "ground_level": ground_level}
        given |= {"friction": friction, "bounce": bounce}
        nature = {key: value for key, value in given.items() if value is not None}
        return self._put(Entity, "nature", {"nature": nature})

    def add_processor(
        self, name: str, type: str, inputs: Mapping[str, object], **settings: object
    ) -> Processor:
        """A node of the dataflow graph. `inputs` gives the source for each of its inputs."""
        sources = {port: source_name(source) for port, source in inputs.items()}
        self._session.change(SetProcessor(name, ProcessorSpec(type, sources, plain(self._session, settings))))
        return Processor(self._session, name)

    def gestures(self, name: str, glove: str | None = None, **settings: object) -> Gestures:
        """Recognise the gestures of a glove's sensor. With no glove, `name` is the site's own processor."""
        if glove or settings:
            self.add_processor(name, "gesture", {"glove": glove}, **settings)
        return Gestures(self, name)

    def add_panel(self, title: str) -> Panel:
        """Values, buttons and sliders for the operator, which the console shows."""
        return add_panel(self, title)

    def fixture(self, name: str, type: str | None = None) -> Fixture:
        """A light or an actuator. At a site that has none of this name, one of this `type` is simulated."""
        return Fixture(self, name, type)

    def add_cue_script(
        self,
        name: str,
        steps: Iterable[Levels],
        *,
        loop: bool = False,
        length: float | None = None,
        on: str | None = None,
    ) -> CueScript:
        """Each step is from `Fixture.step`. The cues `name` and `on` start it, and `name.stop` stops it."""
        return CueScript(self, name, steps, on, loop=loop, length=length)

    def add_dataset(self, name: str, **values: object) -> Dataset:
        dataset = Dataset(self._session, name)
        dataset.set(**values)
        return dataset

    def entity(self, name: str) -> Entity:
        """The handle of an entity, whoever made it. There is one handle for each name."""
        return self._handle(Entity, name)

    def participant(self, name: str | None = None) -> Participant:
        """A person at the site: by default, its first. A guest's person is called, say, `berlin.main`."""
        lab = self._session.lab
        name = name or (
            next(iter(lab.site.participants)) if lab else os.environ.get("CYCLORAMA_PARTICIPANT", "main")
        )
        if name not in self._participants:
            person = Participant(self, name)
            if lab:
                person._arrive(lab.site)
            self._participants[name] = person
        return self._participants[name]

    @property
    def participants(self) -> list[Participant]:
        """All who are in the running world: the site's own, and then guests in the order of their coming."""
        own = self._session.connected().site.participants
        return self._session.run(lambda: [self.participant(name) for name in (*own, *self._company.guests)])

    def on_join(self, handler: H) -> H:
        """Call a function with each person of another site who comes, or is here when the script starts.

        For one who is back where they were, a `place` in it does nothing.
        """
        self._session.run(lambda: self._company.on_join(handler))
        return handler

    def on_leave(self, handler: H) -> H:
        """Call a function with each who has gone. Their entities, and all under those, are gone too."""
        self._company.on_leave.append(handler)
        return handler

    def option(self, name: str, default: T) -> T:
        """What `cyclorama up --set NAME=VALUE` gave, as the default's type, or as text if that is None."""
        return self._options.value(name, default)

    def file_option(self, name: str) -> Path | None:
        """An option that names a file, from the folder in which the lab was started."""
        given: str | None = self._options.value(name, None)
        return Path(given).expanduser().absolute() if given else None

    def batch(self) -> AbstractContextManager[None]:
        """Apply this `with` block's changes together or, if one is wrong or it raises, not at all."""
        return self._session.batch()

    def on_start(self, handler: H) -> H:
        """Call a function, plain or async, once the declared world is in the scene."""
        self._session.run(lambda: self._tasks.call(handler))
        return handler

    @property
    def time(self) -> float:
        """Seconds of world time. It is saved with the scene, and stands still while paused or off."""
        return self._session.seconds()

    def pause(self) -> None:
        """Stop world time, and so all motors and timers. People can still move."""
        self._session.change(SetRate(0.0))

    def resume(self, rate: float = 1.0) -> None:
        self._session.change(SetRate(rate))

    def sleep(self, seconds: float) -> Pending[None]:
        return Pending(self._session, lambda: self._session.sleep(seconds))

    def every(self, seconds: float) -> Callable[[Handler], Timer]:
        """Call a function, plain or async, at this interval. It may take the world time."""
        return lambda handler: Timer(self, seconds, handler, repeats=True)

    def after(self, seconds: float) -> Callable[[Handler], Timer]:
        """Call a function once."""
        return lambda handler: Timer(self, seconds, handler, repeats=False)

    def timeline(self) -> Timeline:
        return Timeline(self)

    def cue(self, name: str, value: object = None) -> None:
        """Give a cue to every handler and behaviour that waits for it."""
        self._session.change(Send("", checked(to_name, name), plain(self._session, value)))

    def on_cue(self, name: str) -> Callable[[H], H]:
        return self._listeners.on("", name)

    def on_arrival(self, handler: H) -> H:
        """Call a function when a portal has brought `people` or `things` from another `world`.

        Those are the keys of the signal's value.
        """
        return self.on_cue(ARRIVAL)(handler)

    def on_departure(self, handler: H) -> H:
        """As `on_arrival`, once the other world has them."""
        return self.on_cue(DEPARTURE)(handler)

    def on_speech(self, phrase: str, *others: str) -> Callable[[H], H]:
        """Call a function when one of these is said, at a site that listens. The signal's value is which."""
        phrases = dict.fromkeys((phrase, *others), "heard")
        return self.add(f"speech.{as_token(' | '.join(map(str, phrases)))}", phrases=phrases).on("heard")

    def next_cue(self, name: str) -> Pending[Signal]:
        return Pending(self._session, lambda: self._listeners.next("", name))

    async def packets(self, *sources: object) -> AsyncGenerator[dict[str, Any], None]:
        """The values of some sources by name: at most once a frame, and only as fast as they are taken.

        A pose comes as a `Reading`.
        """
        order = PacketOrder([source_name(source) for source in sources])
        await self.flush()
        flushed = self._session.scene.revision
        while True:
            # A participant that has only just started knows no entity yet. A restore turns revisions back.
            order.revision = min(flushed, self._session.scene.revision)
            packet = await Pending(
                self._session, lambda: self._session.connected().bus.insist(subjects.PACKET, order)
            )
            order.after = packet.frame
            yield {
                name: msgspec.convert(value, SensorView) if isinstance(value, dict) else value
                for name, value in packet.values.items()
            }

    def flush(self) -> Pending[None]:
        """Wait until the scene holds every change so far. Raises `Refusal` if one was turned down."""
        return Pending(self._session, self._session.flush)

    def run(self) -> None:
        """Run until stopped. Started with plain `python`, this opens the desktop simulator."""
        self._options.refuse_unknown()
        self._playbook.declare()
        run_script(self)

    @asynccontextmanager
    async def connect(self, broker: str, secret: str | Path) -> AsyncIterator[Self]:
        """Attach to a running lab, by its broker's address and its secret, or a `Path` to that."""
        async with connected(self, Broker(broker, secret), hosted=False):
            yield self
            await self.flush()

    def _handle(self, kind: type[_Handle], name: str) -> _Handle:
        handle = self._handles.get(name)
        if not isinstance(handle, kind):
            handle = self._handles[name] = kind(self, name)
        return handle

    def _put(self, kind: type[_Handle], name: str, values: Mapping[str, object]) -> _Handle:
        self._session.change(
            Put(checked(to_name, name), check_values(plain_attributes(self._session, values)))
        )
        return self._handle(kind, name)
