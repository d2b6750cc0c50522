"""`cyclorama emulate`: stands in for a device."""

import sys
import threading
import tomllib
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cyclorama_proto.errors import SetupError, checked

if TYPE_CHECKING:
    from cyclorama_tracker.emulation.emulator import Emulator

_ADDRESS_HELP = "HOST:PORT to send to, or to listen on for a device that is a server."


def emulate(
    driver: Annotated[str, typer.Argument(help="The protocol to speak, by its driver's name.")],
    address: Annotated[
        str | None, typer.Option("--to", "--listen", help=_ADDRESS_HELP, show_default="this machine")
    ] = None,
    rate: Annotated[float | None, typer.Option(help="Frames a second.", show_default="the device's")] = None,
    bodies: Annotated[int, typer.Option(help="How many: a head, a wand, and then props.")] = 2,
    noise: Annotated[float, typer.Option(help="The standard deviation of positions, in metres.")] = 0.0,
    loss: Annotated[float, typer.Option(help="The share of messages to leave out, from 0 to 1.")] = 0.0,
    garbage: Annotated[float, typer.Option(help="The share of messages to send garbage before.")] = 0.0,
    controls: Annotated[bool, typer.Option("--controls", help="Work the buttons and the stick.")] = False,
    askew: Annotated[
        bool, typer.Option("--askew", help="Put the tracker and the wand's tip off, to be calibrated.")
    ] = False,
    by_hand: Annotated[
        bool,
        typer.Option("--by-hand", help="Hold the wand's tip at each X Y Z YAW PITCH ROLL that is typed."),
    ] = False,
    own: Annotated[
        list[str] | None, typer.Option("--set", help="KEY=VALUE: an option of this emulator's own.")
    ] = None,
) -> None:
    """Stand in for a device: a person who shifts about, sent in the device's real protocol.

    Prints the lines of a site file that read it.
    """
    from cyclorama_cli.broker import split_address
    from cyclorama_core.plugins import registry
    from cyclorama_core.service.process import run_until_stopped

    name = driver.lower()
    kind: type[Emulator] = registry.load("emulators", name)
    given: dict[str, Any] = {"rate": rate, "bodies": bodies, "controls": controls}
    given |= {"noise": noise, "loss": loss, "garbage": garbage, "askew": askew}
    given |= dict(_key_and_value(text, kind) for text in own or [])
    if address:
        given["host"], given["port"] = split_address(address)
    emulator = kind(checked(kind.options_type.model_validate, given))
    run_until_stopped("emulator", _run(name, emulator, by_hand))


def _key_and_value(text: str, kind: "type[Emulator]") -> tuple[str, object]:
    """The value is TOML, but text needs no quotes, even if it looks like a number, as version 2.10 does."""
    key, equals, value = text.partition("=")
    if not equals:
        raise SetupError(f"--set takes KEY=VALUE, not {text!r}")
    if (field := kind.options_type.model_fields.get(key.lower())) and field.annotation is str:
        return key, value.strip('"')
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value


async def _run(driver: str, emulator: "Emulator", by_hand: bool) -> None:
    async with emulator.opened():
        print(emulator.introduction(driver), end="", flush=True)
        if by_hand:
            threading.Thread(target=_follow_typing, args=[emulator], daemon=True).start()
        await emulator.perform()


def _follow_typing(emulator: "Emulator") -> None:
    from cyclorama_cli.calibration.points import parse_pose

    print("# Type X Y Z, and YAW PITCH ROLL if you like. An empty line lets go.", flush=True)
    # Unbuffered, since Python cannot exit while a thread holds the lock of `sys.stdin`.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as typed:
        for line in typed:
            text = line.decode(errors="replace").strip()
            try:
                emulator.performer.tip = parse_pose(text) if text else None
            except ValueError as error:
                print(f"Not moved: {error}", file=sys.stderr, flush=True)
