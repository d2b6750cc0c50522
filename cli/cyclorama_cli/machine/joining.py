"""From an invitation to a machine at work."""

import asyncio
import os
import sys
from contextlib import suppress
from getpass import getpass
from json import detect_encoding
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec.structs import replace

from cyclorama_cli.crew import COMMAND, drawing
from cyclorama_cli.machine import booting
from cyclorama_cli.machine.agent import Agent, TurnedAway
from cyclorama_cli.machine.membership import FILE, Membership, StandbyWorld, read_membership, write_membership
from cyclorama_core.bus.broker import Broker
from cyclorama_core.bus.connection import Bus
from cyclorama_core.plugins import registry
from cyclorama_core.service.process import run_until_stopped
from cyclorama_core.site_file import load_site
from cyclorama_proto.errors import SetupError
from cyclorama_proto.invitations import MOST_CHARACTERS, Invitation
from cyclorama_proto.subjects import Scope

_TRIAL_S = 5


def standby_world(world: str, site: str, worlds: Path | None, options: str) -> StandbyWorld:
    """Checked now, and not at the moment when it is needed."""
    from cyclorama_world.repertoire import Repertoire

    load_site(site)
    repertoire = Repertoire(world, worlds)
    return StandbyWorld(
        world if world == repertoire.first else str(repertoire.found[repertoire.first]),
        site if site in registry.names("sites") else str(registry.locate("site", site).resolve()),
        str(worlds.resolve()) if worlds else "",
        options,
    )


def join(
    given: str | None,
    folder: Path,
    kinds: list[str],
    standby: StandbyWorld | None,
    headless: bool,
    at_boot: bool,
) -> None:
    """`given` is an invitation, a file that holds one, or `-`. Without it, the one that was kept serves."""
    from_environment = os.environ.pop("CYCLORAMA_INVITATION", None)  # the services have no use for it
    kept = membership = read_membership(folder)
    if given or from_environment or not membership:
        membership = _accept(_read(given or from_environment or "-"), kept)
    membership.wishes.update(dict.fromkeys(kinds, "on"))
    membership.standby = standby or membership.standby
    command = [*COMMAND, "join", "--data", str(folder), *drawing(headless)]
    if at_boot:
        booting.check_user()
        write_membership(folder, membership)
        print(booting.install(command, has_windows=not headless))
        return
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "machine.lock", timeout=0).acquire()
    except Timeout:
        raise SetupError(f"`cyclorama join` is running already with {folder}; stop that first") from None
    with lock:
        if given or from_environment or kinds or standby or not kept:
            write_membership(folder, membership)
        if not given or sys.platform == "win32":
            run_until_stopped("machine", Agent(folder, membership, headless, booting.is_installed()).run())
            return
    os.execv(command[0], command)  # which takes the invitation out of the list of processes


def _read(given: str) -> Invitation:
    if given == "-" and sys.stdin.isatty():
        return Invitation.parse(getpass("Paste the invitation, which is not shown: "), "machine")
    if given != "-" and not os.path.isfile(given):  # noqa: PTH113  # unlike Path's, it takes any length
        return Invitation.parse(given, "machine")
    with sys.stdin.buffer if given == "-" else Path(given).open("rb") as file:
        content = file.read(4 * MOST_CHARACTERS)
    if not content:
        raise SetupError(
            "no invitation was given. On the main machine, run `cyclorama invite machine NAME`, "
            "and give what it prints to `cyclorama join`"
        )
    return Invitation.parse(content.decode(detect_encoding(content), errors="replace"), "machine")


def _accept(invitation: Invitation, kept: Membership | None) -> Membership:
    """One that the lab refuses does not replace the one that is kept. A lab that is off is waited for."""

    async def try_it() -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_TRIAL_S), Bus.connect(Broker.invited(invitation), "trial", Scope()):
                return
        print(f"{invitation.host} does not answer yet at {', '.join(invitation.addresses)}", flush=True)

    if kept and kept.invitation == invitation.text:
        return kept
    try:
        asyncio.run(try_it())
    except SetupError as error:
        raise TurnedAway(invitation, error) from None
    before = Invitation.parse(kept.invitation, "machine") if kept else None
    is_same = before and (before.host, before.name) == (invitation.host, invitation.name)
    return replace(kept, invitation=invitation.text) if kept and is_same else Membership(invitation.text)


def leave(folder: Path) -> None:
    if not (folder / FILE).exists():
        raise SetupError(f"this machine has joined no lab, as far as {folder} knows")
    if booting.is_installed():
        print(booting.remove())
    (folder / FILE).unlink()
    print("This machine has left. Its invitation holds until `cyclorama revoke NAME` is run on the main one.")
