"""The file: what goes in comes out, for our reader and the stock one, wherever it was cut."""

import json
import random
import resource
import signal
from contextlib import contextmanager

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.reader import NonSeekingReader, make_reader
from mcap.writer import Writer as StockWriter

from cyclorama_core.clock import NS
from cyclorama_core.recording import format as topics
from cyclorama_core.recording.index import seal
from cyclorama_core.recording.playback import Playback
from cyclorama_core.recording.reading import Recording
from cyclorama_core.recording.writing import Writer
from cyclorama_proto.errors import Refusal
from cyclorama_proto.recording import Marker, Samples
from cyclorama_proto.scene import Signal
from tests.support.recordings import Author, making, readings_at

ABOUT = topics.About({"name": "lab"}, "world", 0, "2027-01-01T12:00:00+00:00", "0")
EVENT = st.tuples(st.sampled_from([topics.MARKERS, topics.SIGNALS]), st.integers(0, 50), st.text(max_size=8))


def act(author, frames):
    for number in range(frames):
        if number % 50 == 0:
            author.put(f"thing{number % 150}", (number, 0, 0), color=(number % 7 / 7, 0, 0))
            author.mark(f"at {number}")
        author.move("main.head", (number / 100, 1.6, 0))
        author.samples("art", ["body0"], readings_at(author.now, [(number, 0, 0)]))
        author.frame()


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    with making(path := tmp_path_factory.mktemp("file") / "sample.mcap") as author:
        author.asset(b"an asset")
        act(author, 500)
    return path


def stock_topics(path, reader=make_reader):
    with path.open("rb") as file:
        return [channel.topic for _, channel, _ in reader(file, validate_crcs=True).iter_messages()]


@given(st.lists(st.lists(EVENT, max_size=6), max_size=6), st.integers(0, 50), st.integers(0, 50))
@settings(max_examples=60)
def test_messages_come_back_in_order_of_time_however_they_were_written(tmp_path_factory, batches, start, end):
    writer = Writer(path := tmp_path_factory.mktemp("order") / "a.mcap", ABOUT)
    for batch in [*batches, []]:
        for topic, time, text in batch:
            writer.add(topic, time, Marker(text) if topic == topics.MARKERS else Signal("", text))
        writer.write(writer.take())
    writer.close()
    entries = Recording(path).read(topics.MARKERS, topics.SIGNALS, start=start, end=end)
    found = [
        (e.topic, e.time, e.message.text if e.topic == topics.MARKERS else e.message.name) for e in entries
    ]
    assert sorted(found) == sorted(each for batch in batches for each in batch if start <= each[1] <= end)
    assert [each[1] for each in found] == sorted(each[1] for each in found)


def test_the_stock_reader_finds_schemas_messages_and_assets(sample):
    with sample.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        schema, channel, message = next(reader.iter_messages(topics=["markers"]))
        assert (channel.message_encoding, schema.encoding) == ("msgpack", "jsonschema")
        marker = msgspec.msgpack.decode(message.data)
        assert marker["text"] == "at 0"
        assert marker.keys() == json.loads(schema.data)["$defs"]["Marker"]["properties"].keys()
        assert [each.data for each in reader.iter_attachments()] == [b"an asset"]
        assert reader.get_summary().statistics.message_count == len(stock_topics(sample))
    assert stock_topics(sample).count("frames") == 500


def test_a_file_that_was_never_closed_opens_in_both_readers(tmp_path):
    act(Author(path := tmp_path / "a.mcap"), 100)
    assert Recording(path).counts["frames"] == 96
    assert stock_topics(path).count("frames") == stock_topics(path, NonSeekingReader).count("frames") == 96


def test_a_file_cut_anywhere_keeps_what_came_before(sample, tmp_path):
    content, path, kept = sample.read_bytes(), tmp_path / "cut.mcap", []
    for size in sorted(random.Random(1).sample(range(len(content) // 4, len(content)), 40)):
        path.write_bytes(content[:size] + bytes(size % 2 * 100))  # a power cut can leave zeros
        frames = [entry.message.number for entry in Recording(path).read(topics.FRAMES)]
        assert frames == list(range(1, len(frames) + 1))
        seal(path)
        assert stock_topics(path).count("frames") == len(frames) and Recording(path).is_sealed
        kept.append(len(frames))
    assert kept == sorted(kept) and kept[0] > 24 and kept[-1] == 500


def test_damage_is_refused_or_harmless(sample, tmp_path):
    content, path, dice, refused = sample.read_bytes(), tmp_path / "damaged.mcap", random.Random(2), 0
    for _ in range(150):
        damaged = bytearray(content)
        damaged[dice.randrange(len(content))] ^= 1 << dice.randrange(8)
        path.write_bytes(damaged)
        try:
            recording = Recording(path)
            places = [batch.readings[0, 0] for batch in recording.samples()]
            assert set(places) <= set(range(500))
            Playback(recording).seek(recording.end)
        except Refusal:
            refused += 1
    assert refused > 10


@contextmanager
def files_of_at_most(size):
    before, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_write_that_does_not_fit_leaves_the_file_as_it_was(tmp_path):
    act(author := Author(path := tmp_path / "a.mcap"), 48)
    with files_of_at_most(path.stat().st_size + 200):
        with pytest.raises(OSError):
            act(author, 24)
        with pytest.raises(OSError):
            author.writer.close()
    assert Recording(path).counts["frames"] == stock_topics(path).count("frames") == 48


def test_nothing_is_written_after_a_write_that_was_lost(tmp_path):
    act(author := Author(path := tmp_path / "a.mcap"), 48)
    author.signal("", "this one's channel is lost with it")
    with files_of_at_most(path.stat().st_size + 200), pytest.raises(OSError):
        act(author, 24)
    author.signal("", "so no reader could place this one")
    with pytest.raises(OSError):
        act(author, 24)
    author.writer.close()
    assert stock_topics(path).count("frames") == 48


def test_a_seek_gives_the_state_that_stepping_gives(sample):
    stepped, leaping, digests = Playback(recording := Recording(sample)), Playback(recording), {}
    stepped.seek(0)
    while stepped.step():
        digests[stepped.time] = stepped.tableau.digest()
    assert len(recording.keyframes) == 3 and len(set(digests.values())) == 499
    for time in [*random.Random(3).sample(list(digests), 30), *recording.keyframes[1:]]:
        leaping.seek(time + 1000)
        assert leaping.tableau.digest() == digests[time]


def test_what_did_not_arrive_is_noted_as_a_gap(tmp_path):
    with making(path := tmp_path / "a.mcap") as author:
        act(author, 5)
        author.tableau.shown.number += 3
        author.score.take_samples(Samples("art", 12, readings_at(author.now, [(0, 0, 0)]).tobytes()))
        author.frame()
    gaps = [entry.message for entry in Recording(path).read(topics.GAPS)]
    assert [(gap.topic, gap.count) for gap in gaps] == [("sensors/art", 7), ("frames", 3)]
    assert all(author.now - NS < gap.since <= author.now for gap in gaps)


def test_parents_in_a_ring_are_refused(tmp_path):
    with making(path := tmp_path / "a.mcap") as author:
        author.frame()
        author.put("main.room", parent="main.head")
        author.frame()
    with pytest.raises(Refusal, match="their own ancestors"):
        Playback(recording := Recording(path)).seek(recording.end)


def test_other_files_are_refused_for_what_they_are(tmp_path):
    (tmp_path / "text.mcap").write_text("time,x\n")
    with (tmp_path / "robot.mcap").open("wb") as file:
        writer = StockWriter(file)
        writer.start()
        writer.finish()
    newer = Writer(tmp_path / "newer.mcap", msgspec.structs.replace(ABOUT, format=2))
    newer.write(newer.take())
    newer.close()
    for name, why in [("text", "not an MCAP file"), ("robot", "not a recording"), ("newer", "upgrade")]:
        with pytest.raises(Refusal, match=why):
            Recording(tmp_path / f"{name}.mcap")
