"""Opens a stream on the sound card that the site asks for, as far as that card can give it."""

import atexit
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, get_args

from cyclorama_proto.audio import Audio

_SAFE_LATENCY_S, _SAFE_BLOCKS = 0.03, 4
_RATES = get_args(Audio.model_fields["sample_rate"].annotation)
_in_use = threading.Lock()


class NoCard(Exception):
    """Says why."""


class OtherRate(Exception):
    """The card lacks the sample rate, but has this one."""

    def __init__(self, sample_rate: int) -> None:
        self.sample_rate = sample_rate


@dataclass(frozen=True)
class Opened:
    stream: Any
    """It has not been started."""
    name: str
    outputs: int
    inputs: int
    latency: float
    input_latency: float = 0.0


@cache
def _sounddevice() -> Any:
    import sounddevice

    # PortAudio lists the cards only when it starts, and sounddevice has no public way to start it again.
    sounddevice._terminate()
    atexit.unregister(sounddevice._exit_handler)  # it would wait for a stream that cannot be closed
    return sounddevice


@contextmanager
def opened(audio: Audio, channels: int, callback: Callable[..., None]) -> Iterator[Opened]:
    """`callback` gets the input or None, the output, the times and the flags."""
    try:
        library = _sounddevice()
    except OSError:
        raise NoCard("PortAudio is not installed (on Debian, libportaudio2)") from None
    except Exception as error:  # it starts PortAudio as it is imported
        raise NoCard(str(error)) from None
    with _in_use:
        try:
            library._initialize()
            try:
                card = _open(library, audio, channels, callback)
                with closing(card.stream):
                    yield card
            finally:
                library._terminate()
        except library.PortAudioError as error:
            raise NoCard(f"the sound card cannot be used: {error}") from None


def _open(library: Any, audio: Audio, channels: int, callback: Callable[..., None]) -> Opened:
    card = _find(library, audio.device)
    outputs = channels if channels <= card["max_output_channels"] else min(2, card["max_output_channels"])
    rate = _rate(library, card, outputs, audio.sample_rate)
    if rate != audio.sample_rate:
        raise OtherRate(rate)
    safe = max(_SAFE_LATENCY_S, _SAFE_BLOCKS * audio.block / rate, card["default_low_output_latency"])
    common = {"samplerate": rate, "blocksize": audio.block, "dtype": "f4", "latency": audio.latency or safe}
    name = f"{card['name']}, {library.query_hostapis(card['hostapi'])['name']}"
    if audio.inputs:
        with suppress(
            ValueError, library.PortAudioError
        ):  # then it plays without them, and the status says so
            source = library.query_devices(audio.device, "input")
            inputs = min(audio.inputs, source["max_input_channels"])
            stream = library.Stream(
                device=(source["index"], card["index"]),
                channels=(inputs, outputs),
                callback=lambda heard, out, _, times, flags: callback(heard, out, times, flags),
                **common,
            )
            return Opened(stream, name, outputs, inputs, stream.latency[1], stream.latency[0])
    stream = library.OutputStream(
        device=card["index"],
        channels=outputs,
        callback=lambda out, _, times, flags: callback(None, out, times, flags),
        **common,
    )
    return Opened(stream, name, outputs, 0, stream.latency)


def _find(library: Any, wanted: str | int | None) -> Any:
    try:
        return library.query_devices(wanted, "output")
    except (ValueError, OverflowError, library.PortAudioError):
        cards = [each for each in library.query_devices() if each["max_output_channels"]]
        there = ", ".join(f"{each['index']} {each['name']!r}" for each in cards)
        if wanted is None:
            raise NoCard("there is no default sound card" if cards else "there is no sound card") from None
        if not cards:
            raise NoCard(f"there is no sound card {wanted!r}, nor any other") from None
        raise NoCard(f"there is no sound card {wanted!r}, or more than one; there are {there}") from None


def _rate(library: Any, card: Any, outputs: int, wanted: int) -> int:
    """If it takes none, opening it will say why."""
    for rate in (wanted, *sorted(_RATES, key=lambda each: each != card["default_samplerate"])):
        with suppress(library.PortAudioError):
            library.check_output_settings(card["index"], outputs, "f4", samplerate=rate)
            return rate
    return wanted
