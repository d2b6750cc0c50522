"""`cyclorama logs`: what the services on all nodes have said."""

import json
import sys
import time
from datetime import date, datetime
from typing import Any
from urllib.parse import urlencode

from cyclorama_cli.rest_client import get_json
from cyclorama_cli.terminal import plain
from cyclorama_proto.errors import SetupError

_LOOK_S, _PAGE = 0.5, 1000


def print_logs(url: str, service: str | None, level: str, count: int, follow: bool, as_json: bool) -> None:
    def print_more(**query: int) -> int:
        reply = get_json(url, f"/logs?{urlencode({'service': service or '', 'level': level, **query})}")
        for line in reply["lines"]:
            print(json.dumps(line) if as_json else spell_line(line), flush=True)
        if service and "after" not in query and not reply["lines"]:
            print(f"cyclorama: the log has no such lines from {plain(service)}", file=sys.stderr)
        return int(reply["last"])

    last, is_away = print_more(limit=count), False
    while follow:
        time.sleep(_LOOK_S)
        try:
            last, is_away = print_more(after=last, limit=_PAGE), False
        except SetupError:  # the gateway may be restarting, and the broker keeps what is said meanwhile
            if not is_away:
                print("cyclorama: the lab does not answer; waiting for it", file=sys.stderr)
            is_away = True


def spell_line(line: dict[str, Any]) -> str:
    """Further lines of a text are indented, so that none can pass for another service's."""
    when = datetime.fromtimestamp(line["time"])
    stamp = f"{when:%H:%M:%S}" if when.date() == date.today() else f"{when:%Y-%m-%d %H:%M:%S}"
    level = "" if line["level"] == "info" else f" {line['level'].upper()}"
    text = "\n    ".join(map(plain, line["text"].expandtabs(4).split("\n")))
    return plain(f"{stamp} {line['service']}@{line['node']}{level}: ") + text
