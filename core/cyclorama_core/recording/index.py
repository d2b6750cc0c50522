"""Finds what is where in an MCAP file, whether it was finished, is being written, or was cut short."""

import io
import struct
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from mcap import records
from mcap.data_stream import ReadDataStream, RecordBuilder
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.summary import Summary

from cyclorama_core.recording.chunks import Place, place_at
from cyclorama_proto.errors import Refusal

MAGIC = b"\x89MCAP0\r\n"
HEAD = struct.Struct("<BQ")
"""Of every record: its opcode, and the length of the rest."""
DAMAGE = (McapError, struct.error, UnicodeError, ValueError, OverflowError, MemoryError)
_CHUNK_HEAD = struct.Struct("<QQQII")
_MESSAGE_INDEX_HEAD, _MESSAGE_INDEX_ROW = struct.Struct("<HI"), 16
_FOOTER = struct.Struct("<BQQ12x8s")
"""With where the summary starts, and the closing magic."""
_LARGEST_SUMMARY = 1 << 28


def packed(*these: records.McapRecord) -> bytes:
    builder = RecordBuilder()
    for record in these:
        record.write(builder)
    return bytes(builder.end())  # type: ignore[no-untyped-call]


ENDING = packed(records.DataEnd(0), records.Footer(0, 0, 0)) + MAGIC
"""Makes a whole file of whatever comes before it, though one without an index."""


def read_index(file: BinaryIO) -> tuple[Summary, list[Place], bool]:
    """The chunks come apart from the rest. It also says whether the file has an index of its own."""
    if file.read(len(MAGIC)) != MAGIC:
        raise Refusal("it is not an MCAP file")
    with suppress(*DAMAGE, OSError):
        end = file.seek(-_FOOTER.size, io.SEEK_END)
        opcode, _, start, magic = _FOOTER.unpack(file.read())
        if (opcode, magic) == (Opcode.FOOTER, MAGIC) and start and 0 <= end - start <= _LARGEST_SUMMARY:
            file.seek(start)
            places, others = _parted(file.read(end - start))
            rest = io.BytesIO(MAGIC + others + packed(records.Footer(len(MAGIC), 0, 0)) + MAGIC)
            if summary := SeekingReader(rest, record_size_limit=1 << 24).get_summary():
                return summary, places, True
    summary, _ = _scan(file)
    return summary, _parted(packed(*summary.chunk_indexes))[0], False


def _parted(section: bytes) -> tuple[list[Place], bytes]:
    """A summary's chunks, and its other records as they are."""
    places, others, start, chunk_index = [], bytearray(), 0, int(Opcode.CHUNK_INDEX)
    while start < len(section):
        opcode, length = HEAD.unpack_from(section, start)
        if (end := start + HEAD.size + length) > len(section) or not opcode:
            raise ValueError("a damaged summary")
        if opcode == chunk_index:
            places.append(place_at(section, start + HEAD.size))
        else:
            others += section[start:end]
        start = end
    return places, bytes(others)


def seal(path: Path) -> None:
    """Give a file its index, and cut off a last record that is not whole."""
    with path.open("r+b") as file:
        summary, end = _scan(file)
        data_end = packed(records.DataEnd(0))
        index = packed(
            *summary.schemas.values(),
            *summary.channels.values(),
            *filter(None, [summary.statistics]),
            *summary.chunk_indexes,
            *summary.attachment_indexes,
            *summary.metadata_indexes,
        )
        footer = packed(records.Footer(end + len(data_end), 0, 0))
        file.seek(end)
        try:
            file.write(data_end + index + footer + MAGIC)
            file.truncate()
        except OSError:  # the disk is full, but the plain ending has been here before
            with suppress(OSError):
                file.close()
            end_at(path, end)
            raise


def end_at(path: Path, end: int) -> None:
    with path.open("r+b") as file:
        file.seek(end)
        file.write(ENDING)
        file.truncate()


def _whole_records(file: BinaryIO) -> Iterator[tuple[int, int, int]]:
    """Each one's opcode, start and end, with the file placed at its content."""
    size, start = file.seek(0, io.SEEK_END), len(MAGIC)
    while start + HEAD.size <= size:
        file.seek(start)
        opcode, length = HEAD.unpack(file.read(HEAD.size))
        end = start + HEAD.size + length
        if end > size or opcode in (0, Opcode.DATA_END):  # a power cut can leave zeros
            return
        yield opcode, start, end
        start = end


def _scan(file: BinaryIO) -> tuple[Summary, int]:
    """The index, and where the last whole record ends. No chunk is unpacked."""
    summary, counts, good = Summary(), Counter[int](), len(MAGIC)
    with suppress(*DAMAGE, IndexError):
        for opcode, start, end in _whole_records(file):
            if opcode == Opcode.MESSAGE_INDEX:
                channel, length = _MESSAGE_INDEX_HEAD.unpack(file.read(_MESSAGE_INDEX_HEAD.size))
                chunk = summary.chunk_indexes[-1]
                chunk.message_index_offsets[channel] = start
                chunk.message_index_length += end - start
                counts[channel] += length // _MESSAGE_INDEX_ROW
            else:
                _note(summary, file, opcode, start, end)
            good = end
    chunks = summary.chunk_indexes
    if chunks and not chunks[-1].message_index_offsets:
        good = chunks.pop().chunk_start_offset
    summary.statistics = records.Statistics(
        attachment_count=len(summary.attachment_indexes),
        channel_count=len(summary.channels),
        channel_message_counts=dict(counts),
        chunk_count=len(chunks),
        message_count=counts.total(),
        message_end_time=max((chunk.message_end_time for chunk in chunks), default=0),
        message_start_time=min((chunk.message_start_time for chunk in chunks), default=0),
        metadata_count=len(summary.metadata_indexes),
        schema_count=len(summary.schemas),
    )
    return summary, good


def _note(summary: Summary, file: BinaryIO, opcode: int, start: int, end: int) -> None:
    stream = ReadDataStream(file)
    if opcode == Opcode.CHUNK:
        first, last, size, _, letters = _CHUNK_HEAD.unpack(file.read(_CHUNK_HEAD.size))
        compression = file.read(min(letters, 16)).decode()
        summary.chunk_indexes.append(
            records.ChunkIndex(
                chunk_length=end - start,
                chunk_start_offset=start,
                compression=compression,
                compressed_size=stream.read8(),
                message_end_time=last,
                message_index_length=0,
                message_index_offsets={},
                message_start_time=first,
                uncompressed_size=size,
            )
        )
    elif opcode == Opcode.SCHEMA:
        schema = records.Schema.read(stream)
        summary.schemas[schema.id] = schema
    elif opcode == Opcode.CHANNEL:
        channel = records.Channel.read(stream)
        summary.channels[channel.id] = channel
    elif opcode == Opcode.METADATA:
        name = stream.read_prefixed_string()
        summary.metadata_indexes.append(records.MetadataIndex(offset=start, length=end - start, name=name))
    elif opcode == Opcode.ATTACHMENT:
        summary.attachment_indexes.append(
            records.AttachmentIndex(
                offset=start,
                length=end - start,
                log_time=stream.read8(),
                create_time=stream.read8(),
                name=stream.read_prefixed_string(),
                media_type=stream.read_prefixed_string(),
                data_size=stream.read8(),
            )
        )
