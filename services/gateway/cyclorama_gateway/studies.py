"""Where a study stands: what its script says, with what the world service has stored."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from typing import Any

from cyclorama_core.bus.connection import NotRunning
from cyclorama_core.studies.rosters import PATIENCE_S, next_code
from cyclorama_gateway.service import GatewayService
from cyclorama_proto import subjects
from cyclorama_proto.control import Command, Nothing
from cyclorama_proto.errors import Refusal
from cyclorama_proto.studies import Roster, StudyName, Subject, to_study_name

_COMMAND_S, _FRESH_START_S = 60, 120


async def ask_script(
    gateway: GatewayService, command: str, is_starting: bool = False, **arguments: Any
) -> Any:
    """A script that `is_starting` is waited for."""
    order, deadline = Command(command, arguments), time.monotonic() + PATIENCE_S * is_starting
    while True:
        try:
            return (await gateway.lab.bus.ask(subjects.STUDY_COMMAND, order, timeout_s=_COMMAND_S)).result
        except NotRunning:
            if time.monotonic() >= deadline:
                raise Refusal("no running script offers a study; see `world.study`", "conflict") from None
            await asyncio.sleep(0.05)


async def fresh_start(gateway: GatewayService) -> None:
    """A new script and scene for the next subject. Without `--study` the lab's own scene stays."""
    if gateway.lab.setup.study:
        await gateway.lab.bus.ask(subjects.FRESH_START, Nothing(), timeout_s=_FRESH_START_S)


async def _status(gateway: GatewayService) -> dict[str, Any]:
    """It asks twice, since a fresh start may end the script that was asked first."""
    ask = partial(gateway.lab.bus.ask, subjects.STUDY_COMMAND, Command("status"))
    with suppress(Refusal):
        return dict((await ask(timeout_s=1)).result)
    with suppress(NotRunning):
        return dict((await ask()).result)
    return {}


async def find_study(gateway: GatewayService, name: str | None) -> tuple[dict[str, Any], Roster]:
    """The status is empty unless the running script offers this study."""
    bus, status = gateway.lab.bus, await _status(gateway)
    name = status.get("study") if name is None else to_study_name(name)
    roster = await bus.ask(subjects.ROSTER, StudyName(name), timeout_s=PATIENCE_S)
    return status if status.get("study") == name else {}, roster


def describe_subject(subject: Subject, status: dict[str, Any]) -> dict[str, Any]:
    is_running = (status.get("running") or {}).get("subject") == subject.code
    same = ("group", "number", "done", "flagged", "measures", "fault", "design")
    return {
        "subject": subject.code,
        "state": "running" if is_running else subject.state,
        "date": subject.sittings[0].date,
        "total": max(subject.total, subject.done),  # a script may add trials
        "sittings": len(subject.sittings),
        "pilot": any(each.pilot for each in subject.sittings),
    } | {key: getattr(subject, key) for key in same}


async def progress(gateway: GatewayService, name: str | None) -> dict[str, Any]:
    status, roster = await find_study(gateway, name)
    design = status.get("design")
    if design and (others := [each.code for each in roster.subjects if each.design != design["hash"]]):
        design["notes"].append(f"the design has changed since {others[-1]} began; see the column design_hash")
    return {
        "study": roster.study,
        "studies": roster.studies,
        "design": design,
        "next_subject": next_code(roster),
        "running": status.get("running"),
        "subjects": [describe_subject(each, status) for each in roster.subjects],
        "deleted": roster.deleted,
        "faults": roster.faults,
    }
