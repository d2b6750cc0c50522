"""`cyclorama replay`."""

import json
from contextlib import suppress
from typing import Any

from cyclorama_cli.recorder.waiting import interruptible, polled, progress_bar
from cyclorama_cli.rest_client import fetch, get_json, send_json
from cyclorama_cli.terminal import plain
from cyclorama_proto.errors import SetupError


def _summary(replay: dict[str, Any]) -> str:
    state = f"playing at {replay['speed']:g}x" if replay["playing"] else "paused"
    where = "in the room" if replay["room"] else "in the console only"
    return f"{replay['seconds']:.3f} of {replay['length']:.3f} s, {state}, {where}"


def close(url: str) -> None:
    fetch(url, "DELETE", "/replay")


def work(url: str, name: str | None, controls: dict[str, Any], step: int | None, with_hash: bool) -> None:
    if name:
        send_json(url, "PUT", "/replay", {"recording": name} | controls)
    elif controls:
        send_json(url, "PATCH", "/replay", controls)
    if step is not None:
        send_json(url, "POST", "/replay/step", {"frames": step})
    if with_hash:
        print(plain(get_json(url, "/replay/hash")["hash"]))
    else:
        replay = get_json(url, "/replay")
        print(plain(f"{replay['recording']}: {_summary(replay)}") if replay else "No replay is open")


def play_through(url: str, name: str, controls: dict[str, Any]) -> None:
    """The console can pause or seek meanwhile. If it opens another recording, that one is left to it."""
    fault = None
    with suppress(KeyboardInterrupt), interruptible(), progress_bar(name) as show:
        opened = json.loads(send_json(url, "PUT", "/replay", {"recording": name, "playing": True} | controls))
        print(plain(f"Replaying {name}: {_summary(opened)}"), flush=True)
        for replay in polled(url, "/replay"):
            if not replay or replay["recording"] != name:
                break
            if (fault := replay["fault"]) or replay["seconds"] >= replay["length"]:
                break
            show(replay["seconds"] / replay["length"], _summary(replay))
    if (get_json(url, "/replay") or {}).get("recording") == name:
        close(url)
    if fault:
        raise SetupError(fault)
