import time
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacn.messages.data_packet import DataPacket

from cyclorama_effects.dmx import packets
from cyclorama_effects.dmx.dead_man import make_safe
from cyclorama_effects.dmx.lines import Target, open_line
from cyclorama_effects.dmx.pacing import PERIOD_S, Pace
from tests.support.dmx import Enttec, SacnNode
from tests.support.lab import wait_for

quickly = settings(max_examples=60, derandomize=True, deadline=None)
levels, sequences = st.binary(min_size=1, max_size=512), st.integers(0, 10**9)


@quickly
@given(levels, st.integers(1, 63999), sequences, st.text(max_size=100), st.integers(0, 200), st.booleans())
def test_the_sacn_package_reads_our_packets(data, universe, sequence, name, priority, ends):
    packet = packets.sacn(data, universe, sequence, bytes(range(16)), name, priority, ends)
    read = DataPacket.make_data_packet(list(packet))
    assert bytes(read.dmxData) == data.ljust(512, b"\0")
    assert (read.universe, read.sequence, read.priority) == (universe, sequence % 256, priority)
    assert read.option_StreamTerminated == ends and packet[107] == 0
    assert name.startswith(packet[44:108].decode().rstrip("\0"))
    assert [int.from_bytes(packet[at : at + 2]) - 0x7000 + at for at in (16, 38, 115)] == [len(packet)] * 3


def test_a_whole_universe_is_the_sacn_packages_own_bytes():
    data = bytes(range(256)) * 2
    theirs = DataPacket(tuple(range(16)), "lab", 7, tuple(data), priority=90, sequence=3)
    assert packets.sacn(data, 7, 3, bytes(range(16)), "lab", 90) == bytes(theirs.getBytes())


@quickly
@given(levels, st.integers(0, 32767), sequences)
def test_art_net_has_its_layout(data, universe, sequence):
    packet = packets.artnet(data, universe, sequence)
    assert packet[:12] == b"Art-Net\0" + bytes.fromhex("0050000E") and packet[12] and not packet[13]
    assert (packet[14], packet[15]) == (universe % 256, universe // 256)
    assert packet[16] * 256 + packet[17] == len(packet) - 18 and len(packet) % 2 == 0
    assert packet[18:] in (data, data + b"\0")


@quickly
@given(levels)
def test_an_enttec_frame_has_its_layout(data):
    frame = packets.enttec(data)
    assert (frame[0], frame[1], frame[4], frame[-1]) == (0x7E, 6, 0, 0xE7)
    assert frame[2] + 256 * frame[3] == len(frame) - 5 >= 25 and frame[5:].startswith(data)


def sent_at(levels_at, seconds):
    pace = Pace()
    return [ms / 1000 for ms in range(1000 * seconds) if pace.admits(levels_at(ms), ms / 1000)]


def test_constant_change_goes_out_at_44_hz():
    times = sent_at(lambda ms: ms.to_bytes(2), 10)
    assert len(times) == 440 and min(b - a for a, b in pairwise(times)) > PERIOD_S - 0.001


def test_universes_that_began_apart_fall_into_step():
    early, late = (sent_at(lambda ms, start=start: max(ms, start).to_bytes(2), 1) for start in (203, 311))
    assert early[-15:] == late[-15:] and min(b - a for a, b in pairwise(late)) > PERIOD_S - 0.001


def test_a_change_goes_out_at_once_and_is_repeated_then_refreshed():
    times = sent_at(lambda ms: bytes([ms >= 500]), 3)
    assert times[3:] == pytest.approx([0.5, 0.523, 0.546, 1.346, 2.146, 2.946], abs=0.003)


def test_an_enttec_that_is_unplugged_is_a_fault_until_it_is_back(tmp_path):
    line = open_line(Target("enttec", str(tmp_path / "usb")))

    def keep_sending(level, until):
        wait_for(lambda: line.send(bytes([level]) * 512) or time.sleep(0.02) or until())

    keep_sending(1, lambda: line.fault)
    assert "is it plugged in" in line.fault
    for level in (2, 3):
        with Enttec(tmp_path / "usb") as box:
            keep_sending(level, lambda box=box, level=level: box.at(512) == [level] and not line.fault)
        keep_sending(level, lambda: line.fault)
    line.close(None)


def test_a_network_that_cannot_be_used_is_a_fault_and_no_error():
    with SacnNode() as node:
        line = open_line(Target("sacn", "127.0.0.1", 0, 1))  # the kernel refuses port 0
        line.send(bytes(512))
        assert line.fault
        line.target = Target("sacn", "127.0.0.1", node.port, 1, interface="127.0.0.1")
        line.send(bytes([9]) * 512)
        wait_for(lambda: node.at(1) == [9])
        assert line.fault is None
        line.close(bytes(512))
        wait_for(lambda: not node.is_available)


@pytest.mark.parametrize("sequence", [0, 10, 70, 200, 255])
def test_the_dead_man_is_heard_whatever_sequence_the_service_had_reached(sequence):
    with SacnNode() as node:
        line = open_line(target := Target("sacn", "127.0.0.1", node.port, 1))
        line.sequence = sequence
        line.send(bytes([255]) * 512)
        line.close(None)
        make_safe([(target, bytes([7]) * 512)])
        wait_for(lambda: len(node.packets) == 8)
    assert node.at(1) == [7] and not node.is_available
