"""What the devices that play a file have in common.

None of them opens a path. The world service reads the file with the site, and it comes here as an asset.
"""

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, Protocol, TypeVar

from pydantic import Field, StrictBool

from cyclorama_core.clock import NS
from cyclorama_core.plugins.commands import command
from cyclorama_core.sensors.driver import SensorDriver
from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import Number, Settings

if TYPE_CHECKING:
    from cyclorama_core.assets.library import Fetch


class PlayerSettings(Settings):
    file: Annotated[str, Field(min_length=1, max_length=1000)]
    """Relative to the site file."""
    digest: str | None = None
    """Of the file. It is filled in as the site file is read."""
    loop: StrictBool = True
    speed: Annotated[Number, Field(ge=-100, le=100)] = 1.0
    paused: StrictBool = False
    """It waits at its start for the command `play`."""


class _Lasting(Protocol):
    @property
    def seconds(self) -> float: ...


_Loaded = TypeVar("_Loaded", bound=_Lasting)


class Player(SensorDriver, Generic[_Loaded]):
    settings: PlayerSettings
    choosing: ClassVar[tuple[str, ...]] = ("file",)
    """The settings that decide what is read."""

    @classmethod
    def file_of(cls, settings: PlayerSettings) -> str:
        return settings.file

    def init(self) -> None:
        self._loaded: _Loaded | None = None
        self._at, self._since, self._is_paused = 0.0, self.clock.now(), self.settings.paused

    def load(self, fetch: "Fetch") -> None:
        in_site = (device.driver_settings for device in self.site.devices.values())
        chosen = [getattr(self.settings, key) for key in self.choosing]
        digests = [each.get("digest") for each in in_site if list(map(each.get, self.choosing)) == chosen]
        if digest := next(filter(None, digests), None):
            fetch(digest, self._decode, self._start, self._refused)
        else:
            self._refused("no device in the site file plays it; add one there, and start the lab again")

    @abstractmethod
    def _decode(self, content: bytes) -> _Loaded:
        """Called in a thread."""

    def _start(self, loaded: _Loaded) -> None:
        self._loaded, self._since = loaded, self.clock.now()

    def _refused(self, why: str) -> None:
        self.trouble = f"{self.settings.file}: {why}"

    def _seconds(self, now: int) -> float:
        """Into the motion."""
        if not self._loaded:
            return self._at
        seconds = self._at + (0 if self._is_paused else (now - self._since) / NS * self.settings.speed)
        length = self._loaded.seconds
        return seconds % length if self.settings.loop else min(max(seconds, 0.0), length)

    def shutdown(self) -> None:
        self._loaded = None

    def _go(self, seconds: float | None, is_paused: bool) -> None:
        now = self.clock.now()
        self._at = self._seconds(now) if seconds is None else seconds
        self._since, self._is_paused = now, is_paused
        self.read()

    @command
    def pause(self) -> None:
        """Hold the pose. The sensors stay tracked."""
        self._go(None, True)

    @command
    def play(self) -> None:
        """Go on from where it is."""
        self._go(None, False)

    @command
    def seek(self, seconds: Annotated[Number, Field(ge=0)]) -> None:
        """Go to so many seconds from the start. If it is paused, it stays so."""
        if self._loaded and seconds > self._loaded.seconds:
            raise Refusal(f"seconds: {self.settings.file} lasts only {self._loaded.seconds:.4g} s")
        self._go(seconds, self._is_paused)

    def source(self) -> str:
        return self.settings.file

    def status(self) -> dict[str, Any]:
        loaded = self._loaded
        return {
            "at": round(self._seconds(self.clock.now()), 3),
            "seconds": loaded and round(loaded.seconds, 3),
            "paused": self._is_paused,
        }
