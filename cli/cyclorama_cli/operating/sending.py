"""`cyclorama send`: a message from the shell to any part of a running lab."""

import json
from typing import Annotated, Any

import typer

from cyclorama_cli.operating.arguments import pairs_of, path_of, value_of
from cyclorama_cli.options import USUAL_URL, Url
from cyclorama_cli.room.wording import listed
from cyclorama_proto.errors import SetupError

send_app = typer.Typer(help="Send a signal, a cue or a command to the running lab.", no_args_is_help=True)
_Value = Annotated[str | None, typer.Argument(help="JSON, or else text.")]
_Command = Annotated[str, typer.Argument(help="`describe` lists them.")]
_Pairs = Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="JSON, or else text.")]
_NEGATIVE_NUMBERS = {"ignore_unknown_options": True}


@send_app.command(context_settings=_NEGATIVE_NUMBERS)
def signal(entity: str, signal: str, value: _Value = None, url: Url = USUAL_URL) -> None:
    """A signal, such as press or next, to an entity's behaviours and handlers."""
    _send(url, "POST", path_of("entities", entity, "signals", signal), _carrying(value))


@send_app.command(context_settings=_NEGATIVE_NUMBERS)
def cue(name: str, value: _Value = None, url: Url = USUAL_URL) -> None:
    """A cue, to whatever in the world waits for it."""
    _send(url, "POST", path_of("cues", name), _carrying(value))


@send_app.command()
def entity(
    name: str,
    attributes: Annotated[list[str], typer.Argument(metavar="KEY=VALUE...", help="JSON, or else text.")],
    url: Url = USUAL_URL,
) -> None:
    """New attributes to an entity, such as a camera's position or a slider's value."""
    _send(url, "PATCH", path_of("entities", name), pairs_of(attributes))


@send_app.command()
def screen(name: str, command: _Command, arguments: _Pairs = None, url: Url = USUAL_URL) -> None:
    """A command to one screen, such as: pattern show=grid."""
    _command(url, path_of("screens", name, command), arguments)


@send_app.command()
def screens(command: _Command, arguments: _Pairs = None, url: Url = USUAL_URL) -> None:
    """The same command to every screen."""
    reply = _send(url, "POST", path_of("screens", command), pairs_of(arguments))
    _print({name: result for name, result in reply["results"].items() if result is not None} or None)
    if missed := reply["missed"]:
        raise SetupError(f"{listed(missed)} missed it: {listed(missed.values(), most=2)}")


@send_app.command()
def device(name: str, command: _Command, arguments: _Pairs = None, url: Url = USUAL_URL) -> None:
    """A command to a device, such as disable."""
    _command(url, path_of("devices", name, command), arguments)


@send_app.command()
def audio(command: _Command, arguments: _Pairs = None, url: Url = USUAL_URL) -> None:
    """A command to the audio service, such as: noise speaker=front_left."""
    _command(url, path_of("audio", command), arguments)


def _carrying(value: str | None) -> dict[str, Any]:
    return {"value": None if value is None else value_of(value)}


def _send(url: str, method: str, path: str, body: dict[str, Any]) -> dict[str, Any]:
    from cyclorama_cli.rest_client import details, send_json

    return details(send_json(url, method, path, body))


def _command(url: str, path: str, arguments: list[str] | None) -> None:
    _print(_send(url, "POST", path, pairs_of(arguments)).get("result"))


def _print(result: object) -> None:
    if result is not None:
        print(json.dumps(result, indent=1))
