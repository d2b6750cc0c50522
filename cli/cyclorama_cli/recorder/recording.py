"""`cyclorama record` and `cyclorama recordings`."""

import json
import secrets
from contextlib import suppress
from typing import Any

from rich.filesize import decimal

from cyclorama_cli.recorder.waiting import interruptible, polled, progress_bar
from cyclorama_cli.rest_client import fetch, get_json, send_json
from cyclorama_cli.room.wording import counted
from cyclorama_cli.terminal import plain, print_table
from cyclorama_proto.errors import SetupError


def _summary(take: dict[str, Any]) -> str:
    parts = [f"{take['seconds']:.1f} s", decimal(take["bytes"])]
    parts += [counted(take["frames"], "frame"), counted(take["samples"], "reading")]
    parts.append(counted(take["markers"], "marker"))
    if take["lost_frames"] or take["lost_samples"]:
        parts.append(
            f"LOST {counted(take['lost_frames'], 'frame')} and {counted(take['lost_samples'], 'reading')}"
        )
    return ", ".join(parts)


def start(url: str, order: dict[str, Any]) -> str:
    name = str(json.loads(send_json(url, "POST", "/recorder/start", order))["name"])
    print(plain(f"Recording {name}"), flush=True)
    return name


def stop(url: str) -> None:
    take = json.loads(fetch(url, "POST", "/recorder/stop"))
    print(plain(f"Recorded {take['name']}: {_summary(take)}"))


def print_status(url: str) -> None:
    deck = get_json(url, "/recorder")
    take = deck["recording"]
    print(plain(f"Recording {take['name']}: {_summary(take)}") if take else "Nothing is being recorded")
    if deck["alarm"]:
        print(plain(f"Alarm: {deck['alarm']}"))


def record_and_wait(url: str, order: dict[str, Any], seconds: float | None) -> None:
    """It stops no recording but its own, which a crash may have carried into another file."""
    owner = f"shell {secrets.token_hex(8)}"

    def own(deck: dict[str, Any]) -> dict[str, Any] | None:
        return deck["recording"] if deck["recording"] and deck["recording"]["owner"] == owner else None

    with suppress(KeyboardInterrupt), interruptible():
        start(url, order | {"owner": owner})
        lengths: dict[str, float] = {}
        with progress_bar("Ctrl-C stops it") as show:
            for deck in polled(url, "/recorder"):
                if not (take := own(deck)):
                    break
                lengths[take["name"]] = take["seconds"]
                if seconds is not None and sum(lengths.values()) >= seconds:
                    break
                show(sum(lengths.values()) / seconds if seconds else None, _summary(take))
    if take := own(deck := get_json(url, "/recorder")):
        stop(url)
    if deck["alarm"] or not take:
        raise SetupError(deck["alarm"] or "the recording was stopped from elsewhere")


def print_recordings(recordings: list[dict[str, Any]]) -> None:
    def row(each: dict[str, Any]) -> list[object]:
        date = each["date"][:19].replace("T", " ") if "date" in each else None
        seconds = f"{each['seconds']:.1f}" if "seconds" in each else None
        counts = [each.get(key) for key in ("world", "markers", "gaps")]
        return [each["name"], date, seconds, decimal(each["bytes"]), *counts, each.get("fault", "")]

    if recordings:
        print_table(["Name", "Date", "Seconds", "Size", "World", "Markers", "Gaps", ""], map(row, recordings))
    else:
        print("There are no recordings")
