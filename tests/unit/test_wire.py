from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyclorama_core.bus import pieces
from cyclorama_proto import subjects, wire
from cyclorama_proto.edits import Bind, Edit, Put
from cyclorama_proto.errors import Refusal
from cyclorama_proto.motion import Motion, PoseRows

TOPICS = [topic for topic in vars(subjects).values() if isinstance(topic, subjects.Topic)]
EDIT = Edit([Put("a", {"position": [1, 2, 3]}), Bind("a", "pose", None)])
SAMPLES = [wire.encode(EDIT), wire.encode(Motion(1, 2, False, PoseRows(bytes(4), bytes(32))))]


def test_a_message_comes_back_the_same():
    assert subjects.EDIT.decode(wire.encode(EDIT)) == EDIT


def test_another_version_is_named():
    with pytest.raises(Refusal, match="message version 9, but this program speaks version 1"):
        subjects.EDIT.decode(b"\x09" + wire.encode(EDIT)[1:])


@given(st.sampled_from(SAMPLES), st.integers(1, 80), st.integers(0, 80), st.binary(max_size=20))
def test_damaged_bytes_are_a_message_or_a_refusal(sample, start, length, filler):
    for topic in TOPICS:
        with suppress(Refusal):
            assert isinstance(topic.decode(sample[:start] + filler + sample[start + length :]), topic.message)


@given(st.lists(st.tuples(st.binary(max_size=40), st.none() | st.integers(0, 9)), max_size=6))
def test_long_messages_arrive_whole_or_not_at_all(messages):
    joiner, received, intact = pieces.Joiner(), [], []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces, "PIECE_BYTES", 4)
        for payload, cut_after in messages:
            parts = list(pieces.split(payload))
            intact += [payload] * (parts[:cut_after] == parts)
            received += [joiner.add("subject", *part) for part in parts[:cut_after]]
    assert [payload for payload in received if payload is not None] == intact


def test_pieces_of_two_cut_messages_are_not_joined():
    first, second = (list(pieces.split(bytes([n]) * 2_500_000)) for n in (1, 2))
    joiner = pieces.Joiner()
    assert [joiner.add("subject", *part) for part in first[:1] + second[1:]] == [None] * 3
