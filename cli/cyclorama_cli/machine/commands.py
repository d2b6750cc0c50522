"""The commands that add a machine to a lab, and steer it from afar. Each imports only what it needs."""

import os
import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cyclorama_cli.options import MACHINES, USUAL_URL, Json, Url
from cyclorama_cli.terminal import plain, print_json
from cyclorama_proto.errors import SetupError

_Folder = Annotated[
    Path | None, typer.Option("--data", envvar="CYCLORAMA_DATA", help="The folder that keeps the invitation.")
]
_AS_MAIN = "With --standby: as on the main machine."
_Services = list[str] | None


class Role(StrEnum):
    RENDER = "render"
    AUDIO = "audio"
    TRACKER = "tracker"
    VIDEO = "video"
    EFFECTS = "effects"


def join(
    invitation: Annotated[
        str | None,
        typer.Argument(
            help="What `cyclorama invite machine NAME` printed, a file that holds it, or - to read it in.",
            show_default="CYCLORAMA_INVITATION, or the one that was kept",
        ),
    ] = None,
    run: Annotated[
        list[Role] | None, typer.Option(case_sensitive=False, help="Run this too, though it is not pinned.")
    ] = None,
    headless: Annotated[
        bool, typer.Option("--headless", help="Open no window, and need no desktop.")
    ] = False,
    at_boot: Annotated[
        bool | None, typer.Option("--at-boot/--no-at-boot", help="Start with the machine, or no longer.")
    ] = None,
    data: _Folder = None,
    standby: Annotated[
        str | None, typer.Option(metavar="WORLD", help="Stand by for the world service of a lab started so.")
    ] = None,
    site: Annotated[str, typer.Option(envvar="CYCLORAMA_SITE", help=_AS_MAIN)] = "desktop",
    worlds: Annotated[Path | None, typer.Option(envvar="CYCLORAMA_WORLDS", help=_AS_MAIN)] = None,
    options: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help=_AS_MAIN)] = None,
) -> None:
    """Make this machine a part of a lab, and run what the site pins to it, until Ctrl-C."""
    from cyclorama_cli.machine import agent, boot_files, booting, joining, membership

    if at_boot is False:
        print(booting.remove())
        return
    folder, kinds = (data or membership.usual_folder()).resolve(), [role.value for role in run or ()]
    spelt = shlex.join(options) if options else os.environ.get("CYCLORAMA_OPTIONS", "")
    world = joining.standby_world(standby, site, worlds, spelt) if standby else None
    try:
        joining.join(invitation, folder, kinds, world, headless, bool(at_boot))
    except agent.TurnedAway as error:
        print("\n".join(f"cyclorama: {plain(line)}" for line in str(error).splitlines()), file=sys.stderr)
        raise typer.Exit(boot_files.EXIT_TURNED_AWAY) from None


def leave(data: _Folder = None) -> None:
    """Stop this machine's services, forget its invitation, and no longer start at boot."""
    from cyclorama_cli.machine import joining, membership

    joining.leave(data or membership.usual_folder())


def machines(
    name: Annotated[str | None, typer.Argument(help="One machine.", show_default="all")] = None,
    start: Annotated[_Services, typer.Option(metavar="SERVICE", help="Run this there.")] = None,
    stop: Annotated[_Services, typer.Option(metavar="SERVICE", help="Do not run this there.")] = None,
    auto: Annotated[_Services, typer.Option(metavar="SERVICE", help="Run it if the site pins it.")] = None,
    as_json: Json = False,
    url: Url = USUAL_URL,
) -> None:
    """List the machines that have joined the running lab, or start and stop services on one."""
    from cyclorama_cli.machine.listing import print_machines
    from cyclorama_cli.operating.arguments import path_of
    from cyclorama_cli.rest_client import get_json, send_json

    for wish, services in (("off", stop), ("auto", auto), ("on", start)):
        for service in services or ():
            if name is None:
                raise SetupError("name the machine too, as in `cyclorama machines wall-2 --start audio`")
            send_json(url, "PUT", path_of("machines", name, "services", service), {"wish": wish})
    found = {name: get_json(url, path_of("machines", name))} if name else get_json(url, "/machines")
    if as_json:
        print_json(found[name] if name else found)
    else:
        print_machines(found, with_idle=name is not None)


def add_machine_commands(app: typer.Typer) -> None:
    for command in (join, leave, machines):
        app.command(rich_help_panel=MACHINES)(command)
