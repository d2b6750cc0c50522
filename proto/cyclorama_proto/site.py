"""The site file's schema: one physical room, described once."""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from cyclorama_proto.errors import suggest
from cyclorama_proto.values import (
    ORIGIN,
    UNROTATED,
    AnyCase,
    Number,
    Rotation,
    Settings,
    Token,
    Transform,
    Vector,
    as_token,
)

LONGEST_PREDICTION_S = 0.1
_MOST_SKEW_DEGREES = 10
_Pixels = Annotated[int, Field(ge=1, le=16384)]


class Screen(Settings):
    """A flat display surface, by three corners as the viewer sees them."""

    lower_left: Vector
    lower_right: Vector
    upper_left: Vector
    resolution: tuple[_Pixels, _Pixels] = (1024, 1024)
    """Pixels for each eye."""
    stereo: Annotated[Literal["mono", "side-by-side"], AnyCase] = "mono"
    swap_eyes: bool = False
    viewer: Token | None = None
    """The participant whose eyes the picture is right for. The default is the first."""
    mounted_on: Annotated[Literal["room", "head"], AnyCase] = "room"
    """What the corners are relative to."""
    runs_in: Annotated[Literal["participant", "render"], AnyCase] | None = None
    node: str | None = None
    """The only machine that may draw this screen."""
    renderer: str = "opengl"
    display: Annotated[int, Field(ge=0)] | str | None = None
    """A monitor's number, from 0, or an X display such as ":0.1"."""
    fullscreen: bool = False
    viewport: tuple[int, int, _Pixels, _Pixels] | None = None
    """Left, top, width and height of a borderless window on that display."""
    antialiasing: Literal[0, 2, 4, 8] | None = None
    """Samples per pixel. The default is 4 on a GPU and 0 on a software rasteriser."""

    @property
    def output_size(self) -> tuple[int, int]:
        """Pixels for both eyes together."""
        return self.resolution[0] * (1 if self.stereo == "mono" else 2), self.resolution[1]

    @model_validator(mode="after")
    def _corners_make_a_rectangle(self) -> Self:
        across = np.subtract(self.lower_right, self.lower_left)
        up = np.subtract(self.upper_left, self.lower_left)
        for corner, edge in (("lower_right", across), ("upper_left", up)):
            if np.linalg.norm(edge) < 1e-4:
                raise ValueError(f"{corner} is the same point as lower_left; give three different corners")
        cosine = across @ up / np.linalg.norm(across) / np.linalg.norm(up)
        angle = math.degrees(math.acos(np.clip(cosine, -1, 1)))
        if abs(angle - 90) > _MOST_SKEW_DEGREES:
            raise ValueError(
                f"the edges meet at {angle:.0f}° at lower_left, not 90°; "
                "check lower_right and upper_left, which are the two corners next to it"
            )
        return self


class Device(Settings):
    """A piece of input hardware. Keys that are not listed here belong to its driver."""

    model_config = ConfigDict(extra="allow")

    driver: Annotated[str, AnyCase]
    up: Annotated[Literal["y", "z"], AnyCase] | None = None
    """The device's up axis. With "z", its +Y is the site's -Z. The default is the driver's."""
    transform: Transform = Transform()
    """From the device's origin to the site's, in site axes and metres."""
    buttons: Annotated[list[Token], Field(max_length=32)] = Field(default_factory=list)
    """Names for the buttons, in the device's order."""
    runs_in: Annotated[Literal["participant", "tracker"], AnyCase] = "participant"
    node: str | None = None
    """The machine whose tracker service reads it."""

    @model_validator(mode="after")
    def _node_needs_the_tracker_service(self) -> Self:
        if self.node is not None and self.runs_in == "participant":
            raise ValueError('a device on another node is read there; add runs_in = "tracker"')
        if len(set(self.buttons)) < len(self.buttons):
            raise ValueError("buttons has a name twice; give each its own")
        return self

    @property
    def driver_settings(self) -> dict[str, Any]:
        return self.model_extra or {}


class Mount(Settings):
    """A sensor, and the way from it to the point that matters, in the sensor's own axes."""

    sensor: str
    offset: Vector = ORIGIN
    rotation: Rotation = UNROTATED


def _mount(value: object) -> object:
    return {"sensor": value} if isinstance(value, str) else value


def _prediction(value: object) -> object:
    if isinstance(value, str) and value.lower() == "auto":
        return "auto"
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float)
        or not 0 <= value <= LONGEST_PREDICTION_S
    ):
        raise ValueError(f'use "auto", or seconds from 0 to {LONGEST_PREDICTION_S}, not {value!r}')
    return value


def _eye_separation(value: float) -> float:
    if isinstance(value, int | float) and value > 0.2:
        raise ValueError(f"is in metres, so {value} is too wide; most people have about 0.064")
    return value


Horizon = Annotated[Literal["auto"] | float, BeforeValidator(_prediction)]
EyeSeparation = Annotated[Number, Field(ge=0), BeforeValidator(_eye_separation)]


class Participant(Settings):
    """One person's interface."""

    head: Annotated[Mount, BeforeValidator(_mount)] | None = None
    wand: Annotated[Mount, BeforeValidator(_mount)] | None = None
    eye_separation: EyeSeparation = 0.064
    prediction: Horizon = "auto"
    """Seconds that the head is predicted ahead. "auto" follows the measured latency."""

    @property
    def mounts(self) -> dict[str, Mount]:
        return {part: mount for part, mount in (("head", self.head), ("wand", self.wand)) if mount}


class Loudspeaker(Settings):
    position: Vector
    channel: Annotated[int, Field(ge=1)]
    gain_db: Number = 0.0
    delay: Annotated[Number, Field(ge=0)] = 0.0


class Audio(Settings):
    node: str | None = None
    device: str | int | None = None
    latency: Annotated[Number, Field(gt=0)] | None = None
    max_gain: Number | None = None


class Site(Settings):
    """A room. Its origin is the centre of its floor."""

    format: Literal[1] = 1
    name: Annotated[str, Field(min_length=1, max_length=100)]
    frame_rate: Annotated[Number, Field(ge=1, le=1000)] = 60.0
    """Frames a second, for each eye."""
    screens: Annotated[dict[Token, Screen], Field(max_length=256)] = Field(default_factory=dict)
    devices: Annotated[dict[Token, Device], Field(max_length=256)] = Field(default_factory=dict)
    participants: Annotated[dict[Token, Participant], Field(min_length=1, max_length=64)] = Field(
        default_factory=lambda: {"main": Participant()}
    )
    loudspeakers: dict[Token, Loudspeaker] = Field(default_factory=dict)
    audio: Audio = Audio()

    @model_validator(mode="after")
    def _screens_can_be_served(self) -> Self:
        for name, screen in self.screens.items():
            if screen.viewer is not None and screen.viewer not in self.participants:
                hint = suggest(screen.viewer, self.participants)
                raise ValueError(f"screens.{name}.viewer: no participant is called {screen.viewer!r}; {hint}")
            if screen.node is not None and screen.runs_in == "participant":
                raise ValueError(f'screens.{name}.node: a pinned screen needs runs_in = "render"')
        return self

    @property
    def token(self) -> str:
        """The name as it appears in subjects and paths."""
        return as_token(self.name)

    @property
    def local_screens(self) -> list[str]:
        """The screens that the participant draws itself: by default the first, unless it is pinned."""
        return [
            name
            for index, (name, screen) in enumerate(self.screens.items())
            if screen.runs_in == "participant" or (index == 0 and not screen.runs_in and not screen.node)
        ]

    @property
    def walls(self) -> list[str]:
        """The screens that render services draw."""
        local = self.local_screens
        return [name for name in self.screens if name not in local]

    def viewer_of(self, screen: str) -> str:
        return self.screens[screen].viewer or next(iter(self.participants))

    def tracker_devices(self, node: str) -> list[str]:
        """The devices that the tracker service on `node` reads."""
        return [
            name
            for name, device in self.devices.items()
            if device.runs_in == "tracker" and device.node in (None, node)
        ]
