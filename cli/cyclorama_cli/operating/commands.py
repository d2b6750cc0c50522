"""The commands that watch and steer a running lab. Each imports only what it needs."""

import json
from contextlib import suppress
from enum import StrEnum
from typing import Annotated

import typer

from cyclorama_cli.operating.arguments import pairs_of, path_of
from cyclorama_cli.operating.sending import send_app
from cyclorama_cli.options import OPERATING, USUAL_URL, Json, Url
from cyclorama_cli.terminal import plain, print_json, print_table
from cyclorama_proto.errors import SetupError

_Wait = Annotated[bool, typer.Option(help="Return only once that has been done.")]


class Seriousness(StrEnum):
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


def status(as_json: Json = False, url: Url = USUAL_URL) -> None:
    """Show the running lab's faults, services, screens and devices. Exits with 1 unless it is ready."""
    from cyclorama_cli.operating.status import print_status
    from cyclorama_cli.rest_client import get_json

    found = get_json(url, "/status")
    if as_json:
        print_json(found)
    else:
        print_status(found)
    raise typer.Exit(0 if found["ready"] else 1)


def logs(
    service: Annotated[
        str | None, typer.Argument(help="A service, a kind such as render, or script.", show_default="all")
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on printing, until Ctrl-C.")] = False,
    level: Annotated[
        Seriousness, typer.Option(case_sensitive=False, help="The least serious to print.")
    ] = Seriousness.INFO,
    lines: Annotated[int, typer.Option("--lines", "-n", min=1, max=5000, help="How many of the last.")] = 200,
    as_json: Annotated[bool, typer.Option("--json", help="Print each line as a JSON object.")] = False,
    url: Url = USUAL_URL,
) -> None:
    """Print what the services on all machines, and the world's script, have said."""
    from cyclorama_cli.operating.logs import print_logs

    with suppress(KeyboardInterrupt):
        print_logs(url, service, level, lines, follow, as_json)


def restart(
    name: Annotated[
        str, typer.Argument(help="A service as `cyclorama status` names it, a screen, or script.")
    ],
    wait: _Wait = True,
    url: Url = USUAL_URL,
) -> None:
    """Restart one service of the running lab, on whichever machine it is."""
    from cyclorama_cli.operating.waiting import has_restarted, wait_until
    from cyclorama_cli.rest_client import fetch, get_json

    before = get_json(url, "/status")
    if name not in before["services"] and name != "script" and name in before["screens"]:
        if "service" not in before["screens"][name]:
            raise SetupError(f"no service draws screen {name}, so there is none to restart")
        name = before["screens"][name]["service"]
    fetch(url, "POST", path_of("services", name, "restart"))
    is_spare = before["services"].get(name, {}).get("state") == "standby" and "-" in name
    if not wait or is_spare:  # a spare comes back under another name
        print(f"{plain(name)} is restarting")
        return
    after = wait_until(url, has_restarted(name, before), f"{name} is not back")
    entry = after["services"]["world"]["script"] if name == "script" else after["services"][name]
    if entry["state"] == "failed" or entry.get("fault"):
        raise SetupError("\n".join([f"{name} cannot start", *after["faults"]]))
    print(f"{plain(name)} is back")


def show(
    mute: Annotated[bool | None, typer.Option("--mute/--no-mute", help="Silence every loudspeaker.")] = None,
    blackout: Annotated[
        bool | None, typer.Option("--blackout/--no-blackout", help="Make every screen black.")
    ] = None,
    url: Url = USUAL_URL,
) -> None:
    """Mute or black out the running lab, or end that, and print how both stand."""
    from cyclorama_cli.rest_client import details, send_json

    switches = details(send_json(url, "PATCH", "/show", {"mute": mute, "blackout": blackout}))
    print(plain(", ".join(f"{name} {'on' if is_on else 'off'}" for name, is_on in switches.items())))


def microphones(
    mute: Annotated[
        bool | None, typer.Option("--mute/--no-mute", help="Send none of this site's voices to the others.")
    ] = None,
    url: Url = USUAL_URL,
) -> None:
    """Mute the participants' microphones, or end that, and print how they stand."""
    from cyclorama_cli.rest_client import details, fetch, send_json

    path = "/microphones"
    reply = fetch(url, "GET", path) if mute is None else send_json(url, "PATCH", path, {"mute": mute})
    print(f"mute {'on' if details(reply)['mute'] else 'off'}")


def world(
    name: Annotated[str | None, typer.Argument(help="The world to change to.")] = None,
    wait: _Wait = True,
    url: Url = USUAL_URL,
) -> None:
    """List the worlds that the running lab can show, or change to one."""
    from cyclorama_cli.operating.waiting import wait_until_ready
    from cyclorama_cli.rest_client import get_json, send_json

    if name is None:
        found = get_json(url, "/worlds")
        rows = (
            ["*" * (each["name"] == found["current"]), each["name"], each["about"]]
            for each in found["worlds"]
        )
        print_table(["", "WORLD", "ABOUT"], rows)
        return
    send_json(url, "PUT", "/world", {"name": name})
    if wait:
        after = wait_until_ready(url, f"{name} has been chosen")
        failure = after["services"]["world"]["script"]["fault"]
        if after["world"] != name or failure:
            raise SetupError("\n".join(after["faults"]))
        print(f"{plain(name)} is running")


def settings(
    changes: Annotated[
        list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="KEY=null undoes a change.")
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Undo all changes.")] = False,
    wait: _Wait = True,
    as_json: Json = False,
    url: Url = USUAL_URL,
) -> None:
    """List the site's settings that can be changed while the lab runs, or change them on every machine."""
    from cyclorama_cli.operating.waiting import wait_until_ready
    from cyclorama_cli.rest_client import details, get_json, send_json

    values, found = pairs_of(changes), get_json(url, "/settings")["settings"]
    if reset:
        values = {each["key"]: None for each in found if each["changed"]} | values
    if values or reset:
        found = details(send_json(url, "PATCH", "/settings", values))["settings"]
        found = [each for each in found if each["key"] in values]
    if as_json:
        print_json(found)
    else:
        rows = (
            [e["key"], _spell(e["value"]), _spell(e["file_value"]) if e["changed"] else ""] for e in found
        )
        print_table(["SETTING", "VALUE", "IN THE SITE FILE"], rows)
    if values and wait:
        wait_until_ready(url, "the change is kept (KEY=null undoes it)")


def _spell(value: object) -> str:
    return "(default)" if value is None else value if isinstance(value, str) else json.dumps(value)


def add_commands(app: typer.Typer) -> None:
    for command in (status, logs, restart, show, microphones, world, settings):
        app.command(rich_help_panel=OPERATING)(command)
    app.add_typer(send_app, name="send", rich_help_panel=OPERATING)
