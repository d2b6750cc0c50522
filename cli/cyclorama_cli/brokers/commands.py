"""The commands that invite machines and sites, and link to hosts. Each imports only what it needs."""

import sys
import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import typer

from cyclorama_cli.options import MACHINES, USUAL_URL, Json, Url
from cyclorama_cli.terminal import plain, print_json, print_table
from cyclorama_proto.errors import SetupError

_PATIENCE_S = 10
_Site = Annotated[str | None, typer.Option(help="For a lab that is not running: its site.")]
_Data = Annotated[Path | None, typer.Option(help="For a lab that is not running: its data folder.")]


class Invitee(StrEnum):
    MACHINE = "machine"
    SITE = "site"


def invite(
    kind: Annotated[Invitee, typer.Argument(case_sensitive=False)],
    name: Annotated[str, typer.Argument(help="What this lab is to call it, such as wall-2 or geneva.")],
    address: Annotated[
        str | None,
        typer.Option(help="HOST or HOST:PORT at which it reaches this lab.", show_default="a guess"),
    ] = None,
    url: Url = USUAL_URL,
) -> None:
    """Print an invitation for another machine of this lab, or for a guest site. It is a secret."""
    from cyclorama_cli.rest_client import details, send_json

    made = details(send_json(url, "POST", "/invitations", {"kind": kind, "name": name, "address": address}))
    print(plain(made["invitation"]), flush=True)
    there = "join" if kind == Invitee.MACHINE else "link"
    print(f"\nSend it privately. At {name}, give it to `cyclorama {there}`.", file=sys.stderr)
    if made["note"]:
        print(f"{plain(made['note'])}.", file=sys.stderr)


def revoke(name: str, url: Url = USUAL_URL) -> None:
    """Cut an invited machine or site off, at once and for good."""
    from cyclorama_cli.rest_client import fetch

    fetch(url, "DELETE", f"/invitations/{quote(name, safe='')}")


def link(
    invitation: Annotated[
        str, typer.Argument(help="The host's. With -, it is read from the standard input, unseen by others.")
    ],
    address: Annotated[
        str | None, typer.Option(help="HOST or HOST:PORT of the host.", show_default="the invitation's")
    ] = None,
    site: _Site = None,
    data: _Data = None,
    url: Url = USUAL_URL,
) -> None:
    """Link this site to a host, whose world can then be chosen as @HOST."""
    from cyclorama_cli.brokers.offline import change_credentials, is_for_a_folder
    from cyclorama_cli.brokers.orders import read_invitation
    from cyclorama_cli.rest_client import get_json, send_json
    from cyclorama_proto.invitations import MOST_CHARACTERS

    text = sys.stdin.read(MOST_CHARACTERS + 1) if invitation == "-" else invitation
    host = (accepted := read_invitation(text, address)).host
    if is_for_a_folder(site, data, url):
        folder = change_credentials(site, data, lambda credentials: credentials.link(accepted))
        print(f"Kept in {folder}. That lab enters the host's world with: cyclorama up @{host}")
        return
    send_json(url, "POST", "/links", {"invitation": text, "address": address})
    deadline = time.monotonic() + _PATIENCE_S
    while (peer := get_json(url, "/links")["hosts"][host])[
        "state"
    ] == "connecting" and time.monotonic() < deadline:
        time.sleep(0.1)
    if peer["state"] != "up":
        raise SetupError(f"the link to {host} is kept and tried again, but is not up: {peer['why']}")
    print(f"Linked to {host} as {accepted.name}. Enter its world with: cyclorama world @{host}")


def unlink(host: str, site: _Site = None, data: _Data = None, url: Url = USUAL_URL) -> None:
    """End the link to a host, and forget its invitation."""
    from cyclorama_cli.brokers.offline import change_credentials, is_for_a_folder
    from cyclorama_cli.rest_client import fetch

    host = host.removeprefix("@")
    if is_for_a_folder(site, data, url):
        change_credentials(site, data, lambda credentials: credentials.unlink(host))
    else:
        fetch(url, "DELETE", f"/links/{quote(host, safe='')}")


def links(
    as_json: Json = False,
    url: Url = USUAL_URL,
) -> None:
    """List the invited machines and guests, and the hosts, with why any link is down."""
    from cyclorama_cli.rest_client import get_json

    found = get_json(url, "/links")
    if as_json:
        print_json(found)
    elif not print_links(found, "machine", "guest", "host"):
        print("Nobody is invited, and there is no link. See `cyclorama invite` and `cyclorama link`.")


def print_links(found: dict[str, Any], *kinds: str, before: str = "") -> bool:
    """Whether there were any."""
    rows = [
        [name, kind, peer["state"], peer["rtt_ms"], peer["why"]]
        for kind in kinds
        for name, peer in found[f"{kind}s"].items()
    ]
    if rows:
        print(end=before)
        print_table(["LINK", "KIND", "STATE", "ROUND TRIP MS", "WHY"], rows)
    return bool(rows)


def add_link_commands(app: typer.Typer) -> None:
    for command in (invite, revoke, link, unlink, links):
        app.command(rich_help_panel=MACHINES)(command)
