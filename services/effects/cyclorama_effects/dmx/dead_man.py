"""A small process that sends the safe levels if the effects service is killed, or freezes.

It reads one line of JSON, with each universe's target and safe levels, and then a byte for each heartbeat.
"""

import json
import sys
import threading
import time
from queue import Empty, SimpleQueue

from cyclorama_effects.dmx.lines import Target, open_line
from cyclorama_effects.dmx.pacing import PERIOD_S

PATIENCE_S = 1.5
"""Less than a lease, so that it has spoken before a standby does."""
_SEQUENCES = (0, 64, 128, 192)
"""The service's own is not known, and a receiver drops at most one of these as late."""


def make_safe(plan: list[tuple[Target, bytes]]) -> None:
    lines = [(open_line(target, exclusive=False), levels) for target, levels in plan]
    for sequence in _SEQUENCES:
        for line, levels in lines:
            line.sequence = sequence
            line.send(levels)
        time.sleep(PERIOD_S)
    for line, levels in lines:
        line.close(levels)


def _listen(beats: SimpleQueue[bool]) -> None:
    while sys.stdin.buffer.read(1):
        beats.put(True)
    beats.put(False)


def main() -> None:
    told = json.loads(sys.stdin.buffer.readline())
    plan = [(Target(**target), bytes.fromhex(levels)) for target, levels in told]
    beats: SimpleQueue[bool] = SimpleQueue()
    threading.Thread(target=_listen, args=(beats,), daemon=True).start()
    is_alive = True
    while is_alive:
        try:
            if not (is_alive := beats.get(timeout=PATIENCE_S)):
                make_safe(plan)
        except Empty:
            make_safe(plan)
            is_alive = beats.get()  # by then, a standby may have the lights


if __name__ == "__main__":
    main()
