"""Waits for the lab to do what it was told."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cyclorama_cli.rest_client import call, details
from cyclorama_proto.errors import SetupError

Status = dict[str, Any]
PATIENCE_S = 90


def wait_until(url: str, is_done: Callable[[Status], object], otherwise: str) -> Status:
    """The gateway may be away for a part of the time."""
    deadline, faults = time.monotonic() + PATIENCE_S, ["the lab does not answer"]
    while time.monotonic() < deadline:
        with suppress(SetupError):
            code, content = call(url, "GET", "/status", timeout_s=5)
            if code == 200:
                if is_done(status := details(content)):
                    return status
                faults = status["faults"]
        time.sleep(0.2)
    raise SetupError("\n".join([f"{otherwise} after {PATIENCE_S} s; see `cyclorama logs`", *faults]))


def wait_until_ready(url: str, done: str) -> Status:
    """It gives up at once if a service that the lab needs has failed."""

    def has_settled(status: Status) -> bool:
        failed = {name for name, each in status["services"].items() if each["state"] == "failed"}
        return bool(status["ready"] or failed - {"audio"})

    status = wait_until(url, has_settled, otherwise := f"{done}, but the lab is not ready")
    if not status["ready"]:
        raise SetupError("\n".join([otherwise, *status["faults"]]))
    return status


def has_restarted(name: str, before: Status) -> Callable[[Status], bool]:
    def script_is_new(status: Status) -> bool:
        old, new = (each["services"]["world"].get("script") or {} for each in (before, status))
        return bool(new) and new["runs"] != old.get("runs")

    def service_is_new(status: Status) -> bool:
        service = status["services"].get(name, {})
        is_new = service.get("started") not in (None, before["services"].get(name, {}).get("started"))
        return is_new and service["state"] in ("ready", "standby", "failed")

    return script_is_new if name == "script" else service_is_new
