"""Reads a recording. Only the chunks that are asked for are unpacked, and any thread may ask."""

import heapq
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.stream_reader import breakup_chunk
from zstandard import ZstdError

from cyclorama_core.assets.store import digest_of
from cyclorama_core.clock import NS
from cyclorama_core.recording.chunks import Chunks, Place
from cyclorama_core.recording.format import ABOUT, FORMAT, FRAMES, KEYFRAMES, KINDS, SENSORS, About, kind_of
from cyclorama_core.recording.index import DAMAGE, HEAD, read_index
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.scene import ASSET_PART_BYTES
from cyclorama_proto.sensors import COLUMNS, Reading
from cyclorama_proto.site import Site

FOREVER = 2**64
_LARGEST_CHUNK = 2_000_000_000
_CRC_BYTES = 4


class Entry(NamedTuple):
    time: int
    topic: str
    message: Any
    channel: int


class SampleBatch(NamedTuple):
    """`readings[:, ROW]` says which of the `sensors` each is."""

    device: str
    sensors: list[str]
    buttons: list[str]
    readings: Reading


@cache
def _decoder(kind: str) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(KINDS[kind].message)


class Recording:
    """Times are on the site clock. A file that is still being written is read as it was when opened."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.stem
        with self._reading(0), path.open("rb") as file:
            self._index, self._places, self.is_sealed = read_index(file)
        found = [each for each in self._index.metadata_indexes if each.name == ABOUT]
        if not found:
            raise Refusal(f"{path.name} is an MCAP file, but not a recording of Cyclorama's")
        with self._reading(found[0].offset + HEAD.size) as stream:
            facts = {key: json.loads(value) for key, value in records.Metadata.read(stream).metadata.items()}
            if facts.get("format") != FORMAT:
                raise Refusal(
                    f"its format is {facts.get('format')}, and this program reads {FORMAT}; upgrade"
                )
            self.about = msgspec.convert(facts, About)
        self._chunks: dict[tuple[str, ...], Chunks] = {}
        self.assets = {each.name: each for each in self._index.attachment_indexes}
        self.keyframes = [place.start for place in self._chunks_of(KEYFRAMES).places]
        """The times that a seek can start from."""
        self.start = self.keyframes[0] if self.keyframes else self.about.started
        """Of the first frame. Seconds that people see count from here."""
        self.end = max(self.start, self._chunks_of(FRAMES).end)

    @property
    def seconds(self) -> float:
        return self.seconds_at(self.end)

    def seconds_at(self, time: int) -> float:
        return (time - self.start) / NS

    def time_at(self, seconds: float) -> int:
        return self.start + round(seconds * NS)

    @cached_property
    def site(self) -> Site:
        return checked(Site.model_validate, self.about.site, "site")

    @property
    def counts(self) -> dict[str, int]:
        """Messages by topic."""
        statistics, counts = self._index.statistics, dict[str, int]()
        for each in self._index.channels.values():
            number = statistics.channel_message_counts.get(each.id, 0) if statistics else 0
            counts[each.topic] = counts.get(each.topic, 0) + number
        return counts

    @property
    def devices(self) -> list[str]:
        """Those that have readings."""
        return self.named(SENSORS)

    def named(self, kind: str) -> list[str]:
        """Those of a kind that have a topic of their own, such as `art` for `sensors/art`."""
        return [topic.partition("/")[2] for topic in self.counts if kind_of(topic) == kind]

    def read(self, *topics: str, start: int = 0, end: int = FOREVER) -> Iterator[Entry]:
        """In order of time, with both ends. `sensors` stands for all of `sensors/...`."""
        channels, order = self._channels_of(*topics), count()
        waiting: list[tuple[int, int, records.Message]] = []

        def due(before: int) -> Iterator[Entry]:
            while waiting and waiting[0][0] < before:
                time, _, message = heapq.heappop(waiting)
                topic = channels[message.channel_id].topic
                try:
                    decoded = _decoder(kind_of(topic)).decode(message.data)
                except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
                    raise Refusal(f"{self.path.name} has a damaged message in {topic}: {error}") from None
                yield Entry(time, topic, decoded, message.channel_id)

        for place in self._chunks_of(*topics).between(start, end):
            yield from due(place.start)
            for each in self._unpack(place):
                if each.channel_id in channels and start <= each.log_time <= end:
                    heapq.heappush(waiting, (each.log_time, next(order), each))
        yield from due(FOREVER)

    def samples(self, device: str | None = None, start: int = 0, end: int = FOREVER) -> Iterator[SampleBatch]:
        """`start` and `end` go by when a batch was written, which is a frame or so after its readings."""
        names: dict[int, tuple[list[str], list[str]]] = {}
        for entry in self.read(f"{SENSORS}/{device}" if device else SENSORS, start=start, end=end):
            if entry.channel not in names:
                metadata = self._index.channels[entry.channel].metadata
                names[entry.channel] = metadata["sensors"].split(), metadata["buttons"].split()
            readings = np.frombuffer(entry.message.readings, "<f8").reshape(-1, COLUMNS)
            yield SampleBatch(entry.message.device, *names[entry.channel], readings)

    def asset(self, digest: str) -> bytes:
        with self._reading(self._attachment(digest).offset + HEAD.size) as stream:
            content: bytes = records.Attachment.read(stream).data
        if digest_of(content) != digest:
            raise Refusal("the recording holds a damaged copy of it", "unknown")
        return content

    def asset_part(self, digest: str, offset: int) -> bytes:
        """As `AssetPart` asks. Whoever joins the parts checks the hash."""
        place = self._attachment(digest)
        left = max(0, place.data_size - offset)
        with self._reading(place.offset + place.length - _CRC_BYTES - left) as stream:
            return stream.read(min(left, ASSET_PART_BYTES))

    def _attachment(self, digest: str) -> records.AttachmentIndex:
        if digest not in self.assets:
            raise Refusal("the recording does not hold it", "unknown")
        return self.assets[digest]

    def _channels_of(self, *topics: str) -> dict[int, records.Channel]:
        return {
            number: each
            for number, each in self._index.channels.items()
            if kind_of(each.topic) in KINDS and (each.topic in topics or kind_of(each.topic) in topics)
        }

    def _chunks_of(self, *topics: str) -> Chunks:
        if topics not in self._chunks:
            wanted = set(self._channels_of(*topics))
            self._chunks[topics] = Chunks(each for each in self._places if each.channels & wanted)
        return self._chunks[topics]

    def _unpack(self, place: Place) -> list[records.Message]:
        with self._reading(place.offset + HEAD.size) as stream:
            chunk = records.Chunk.read(stream)
            if chunk.uncompressed_size > _LARGEST_CHUNK:
                raise Refusal("it has a chunk of over 2 GB, which is the limit", "too_large")
            return [each for each in breakup_chunk(chunk, True) if isinstance(each, records.Message)]

    @contextmanager
    def _reading(self, offset: int) -> Iterator[ReadDataStream]:
        try:
            with self.path.open("rb") as file:
                file.seek(offset)
                yield ReadDataStream(file)
        except Refusal as refusal:
            raise Refusal(f"{self.path.name}: {refusal}", refusal.reason) from None
        except OSError as error:
            raise Refusal(f"cannot read {self.path.name}: {error.strerror}", "unknown") from None
        except (*DAMAGE, ZstdError, msgspec.ValidationError) as error:
            raise Refusal(f"{self.path.name} is damaged after byte {offset:,}: {error}") from None
