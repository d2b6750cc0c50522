"""A MIDI port of this machine, through RtMidi."""

from collections.abc import Iterator
from contextlib import contextmanager

from cyclorama_proto.errors import SetupError, suggest

_NO_EXTRA = "MIDI needs an extra; in Cyclorama's folder, run: pip install '.[midi]'"


class MidiPort:
    """Whatever goes wrong is a `SetupError`."""

    def __init__(self, wanted: str, is_jack: bool) -> None:
        try:
            import rtmidi
        except ImportError as error:
            raise SetupError(
                _NO_EXTRA if error.name == "rtmidi" else f"RtMidi cannot load: {error}"
            ) from None
        self._error: type[Exception] = rtmidi.RtMidiError
        with self._explained():
            self._out = rtmidi.MidiOut(
                rtmidi.API_UNIX_JACK if is_jack else rtmidi.API_UNSPECIFIED, "Cyclorama"
            )
            names: list[str] = self._out.get_ports()
            fitting = [wanted] if wanted in names else [n for n in names if wanted.casefold() in n.casefold()]
            if len(fitting) != 1:
                self.close()
                many = "several ports are" if fitting else "no port is"
                raise SetupError(f"{many} called {wanted!r}; {suggest(wanted, fitting or names)}")
            self.name = fitting[0]
            self._out.open_port(names.index(self.name), "out")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self._error as error:
            raise SetupError(str(error)) from None

    def check(self) -> None:
        with self._explained():
            if self.name not in self._out.get_ports():
                raise SetupError(f"the port {self.name!r} has gone")

    def send(self, message: bytes) -> None:
        with self._explained():
            self._out.send_message(message)

    def close(self) -> None:
        with self._explained():
            self._out.close_port()
        self._out.delete()
