"""Show control and DIS: from a controller's cue to the message that it causes, and reading PDUs."""

import socket
import statistics
import tempfile
import time

from opendis.PduFactory import createPdu

from bench.rows import Row
from cyclorama_core import osc
from cyclorama_effects.dis import pdu
from tests.support.lab import free_port, running_lab, wait_for
from tests.support.show import their_pdu

_SITE = """name = "show"
osc_in = {{ port = {port}, echo = 0 }}
osc_out.desk = {{ port = {desk}, send = {{ cue = "go", address = "/gone" }} }}
"""


def osc_round_trip(cues=200):
    """Milliseconds for each, through the world's log."""
    port, times = free_port(socket.SOCK_DGRAM), []
    with tempfile.TemporaryDirectory() as folder, socket.socket(type=socket.SOCK_DGRAM) as desk:
        desk.bind(("127.0.0.1", 0))
        desk.settimeout(10)
        with running_lab(folder, _SITE.format(port=port, desk=desk.getsockname()[1])) as lab:
            wait_for(lambda: lab.status()["services"].get("effects", {}).get("osc_in", {}).get("listening"))
            for number in range(cues):
                time.sleep(0.01)
                started = time.perf_counter()
                desk.sendto(osc.write("/cue/go", [number]), ("127.0.0.1", port))
                assert desk.recv(100) == osc.write("/gone", [number])
                times.append(1e3 * (time.perf_counter() - started))
    return times


def _microseconds(read, count=2000):
    datagram, started = their_pdu(1), time.process_time()
    for _ in range(count):
        assert read(datagram)
    return 1e6 * (time.process_time() - started) / count


def run():
    ours = _microseconds(lambda datagram: next(pdu.read(datagram)))
    yield Row(
        "dis_read", "us", ours, _microseconds(createPdu), "an Entity State PDU, beside Open-DIS for Python"
    )
    yield Row("osc_cue_to_osc", "ms", statistics.median(osc_round_trip()), note="median")
