"""The commands that make, keep and replay recordings. Each imports only what it needs."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cyclorama_cli.operating.arguments import pairs_of, path_of
from cyclorama_cli.options import RECORDINGS, USUAL_URL, Json, Url
from cyclorama_cli.recorder.export_commands import Force, export, given, report
from cyclorama_cli.terminal import plain, print_json
from cyclorama_proto.errors import SetupError

recordings_app = typer.Typer(help="List, fetch, rename and delete the running lab's recordings.")


class Action(StrEnum):
    START = "start"
    STOP = "stop"
    STATUS = "status"


class MarkerKind(StrEnum):
    NOTE = "note"
    BEGIN = "begin"
    END = "end"
    ERROR = "error"


def record(
    action: Annotated[
        Action | None, typer.Argument(help="With one of these, it returns at once.", show_default=False)
    ] = None,
    name: Annotated[str | None, typer.Argument(show_default="the world and the date")] = None,
    named: Annotated[str | None, typer.Option("--name", help="The name, where there is no action.")] = None,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after so long.")] = None,
    cameras: Annotated[
        list[str] | None, typer.Option("--camera", metavar="SCREEN", help="Keep this screen's pictures too.")
    ] = None,
    videos: Annotated[
        list[str] | None, typer.Option("--video", help="Keep this live video source's pictures too.")
    ] = None,
    voices: Annotated[bool, typer.Option("--voices", help="Keep the sound card's inputs too.")] = False,
    url: Url = USUAL_URL,
) -> None:
    """Record the running lab until Ctrl-C, or for a time; or start or stop a recording."""
    from cyclorama_cli.recorder import recording

    order = given(name=name or named, cameras=cameras, videos=videos, voices=voices or None)
    if action and seconds is not None:
        raise SetupError(f"--seconds waits for the end; leave out `{action}`")
    if order and action in (Action.STOP, Action.STATUS):
        raise SetupError(f"`record {action}` takes no name, --video, --camera or --voices")
    match action:
        case None:
            recording.record_and_wait(url, order, seconds)
        case Action.START:
            recording.start(url, order)
        case Action.STOP:
            recording.stop(url)
        case Action.STATUS:
            recording.print_status(url)


def mark(
    text: str,
    kind: Annotated[MarkerKind, typer.Option(help="The last three are a task's.")] = MarkerKind.NOTE,
    task: Annotated[str | None, typer.Option(help="The task that it belongs to.")] = None,
    details: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A detail.")] = None,
    url: Url = USUAL_URL,
) -> None:
    """Mark this moment in the recording that is being made."""
    from cyclorama_cli.rest_client import send_json

    marker = given(text=text, kind=kind, task=task, details=pairs_of(details))
    marked = json.loads(send_json(url, "POST", "/markers", marker))
    print(plain(f"Marked {marked['recording']} at {marked['seconds']:.3f} s"))


def replay(
    name: Annotated[
        str | None, typer.Argument(help="A recording to open.", show_default="the one that is open")
    ] = None,
    room: Annotated[bool | None, typer.Option(help="Show it on the walls and loudspeakers.")] = None,
    at: Annotated[float | None, typer.Option(metavar="SECONDS", help="Go there.")] = None,
    speed: Annotated[float | None, typer.Option(help="1 is as it happened.")] = None,
    follow: Annotated[str | None, typer.Option(metavar="ENTITY", help="See and hear it from there.")] = None,
    cues: Annotated[bool | None, typer.Option(help="Give the recorded cues again, in the live lab.")] = None,
    playing: Annotated[bool | None, typer.Option("--play/--pause", help="Return at once.")] = None,
    step: Annotated[int | None, typer.Option(metavar="FRAMES", help="Pause, and go on or back.")] = None,
    with_hash: Annotated[bool, typer.Option("--hash", help="Print only the hash of the scene.")] = False,
    close: Annotated[bool, typer.Option("--close", help="End it, and give the room back.")] = False,
    url: Url = USUAL_URL,
) -> None:
    """Play a recording to its end or until Ctrl-C; or, without a name, work the replay that is open."""
    from cyclorama_cli.recorder import replaying

    viewpoint = {"follow": follow} if follow else None
    controls = given(room=room, seconds=at, speed=speed, viewpoint=viewpoint, cues=cues, playing=playing)
    if close:
        if name or controls or step is not None or with_hash:
            raise SetupError("--close goes alone")
        replaying.close(url)
    elif name and playing is None and step is None and not with_hash:
        replaying.play_through(url, name, controls)
    else:
        replaying.work(url, name, controls, step, with_hash)


@recordings_app.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, as_json: Json = False, url: Url = USUAL_URL) -> None:
    if context.invoked_subcommand is None:
        list_recordings(as_json, url)
    elif as_json or getattr(context.get_parameter_source("url"), "name", "") == "COMMANDLINE":
        raise SetupError(f"put the options after `{context.invoked_subcommand}`")


@recordings_app.command("list")
def list_recordings(as_json: Json = False, url: Url = USUAL_URL) -> None:
    """The finished ones, newest first."""
    from cyclorama_cli.recorder.recording import print_recordings
    from cyclorama_cli.rest_client import get_json

    found = get_json(url, "/recordings")
    if as_json:
        print_json(found)
    else:
        print_recordings(found)


@recordings_app.command()
def get(
    name: str,
    output: Annotated[Path | None, typer.Option("--output", "-o", show_default="NAME.mcap")] = None,
    force: Force = False,
    url: Url = USUAL_URL,
) -> None:
    """Download one."""
    from cyclorama_cli.recorder.exporting import fetch_recording

    fetch_recording(url, name, output, force)


@recordings_app.command()
def rename(name: str, to: str, url: Url = USUAL_URL) -> None:
    """Give one another name."""
    from cyclorama_cli.rest_client import send_json

    send_json(url, "PATCH", path_of("recordings", name), {"name": to})


@recordings_app.command()
def delete(
    names: list[str],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    url: Url = USUAL_URL,
) -> None:
    """Delete some, for good."""
    from cyclorama_cli.rest_client import fetch

    if not yes:
        typer.confirm(plain(f"Delete {', '.join(names)} for good?"), abort=True)
    for name in names:
        fetch(url, "DELETE", path_of("recordings", name))
        print(plain(f"Deleted {name}"))


def add_recorder_commands(app: typer.Typer) -> None:
    for command in (record, mark, replay, export, report):
        app.command(rich_help_panel=RECORDINGS)(command)
    app.add_typer(recordings_app, name="recordings", rich_help_panel=RECORDINGS)
