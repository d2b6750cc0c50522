"""A head and a wand that are posed by command, for tests and rehearsals."""

from typing import Annotated

from pydantic import Field

from cyclorama_core.plugins.commands import command
from cyclorama_core.sensors.driver import SensorDriver
from cyclorama_proto.values import Number, Settings, Transform

_BUTTONS = 8


class Scripted(SensorDriver):
    """Its sensors are `head` and `wand`."""

    @classmethod
    def sensor_names(cls, settings: Settings) -> list[str]:
        return ["head", "wand"]

    def init(self) -> None:
        self._head, self._wand = Transform(position=(0, 1.6, 0)), Transform(position=(0.25, 1.2, -0.35))
        self._buttons: list[int] = []
        self._stick = (0.0, 0.0)

    @command
    def set(
        self,
        head: Transform | None = None,
        wand: Transform | None = None,
        buttons: list[Annotated[int, Field(ge=0, lt=_BUTTONS)]] | None = None,
        stick: tuple[Number, Number] | None = None,
    ) -> None:
        """Poses in the room, the numbers of the buttons that are down, and the stick. The rest stays."""
        self._head, self._wand, self._stick = head or self._head, wand or self._wand, stick or self._stick
        self._buttons = self._buttons if buttons is None else buttons
        self.read()

    def read(self) -> None:
        now, down = self.clock.now(), [button in self._buttons for button in range(_BUTTONS)]
        self.sensors.report("head", now, self._head.pose)
        self.sensors.report("wand", now, self._wand.pose, down, self._stick)

    def shutdown(self) -> None:
        """There is nothing to close."""
