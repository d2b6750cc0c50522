"""A glTF file's document, and the arrays and files that it refers to."""

import base64
import struct
from urllib.parse import unquote

import msgspec
import numpy as np

from cyclorama_core.models.folder import Folder
from cyclorama_core.models.gltf import schema
from cyclorama_core.models.gltf.fields import pick
from cyclorama_core.models.limits import check_count
from cyclorama_core.models.once import once
from cyclorama_proto.errors import Refusal

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}
_MOST_UNPACKED_BYTES = 500_000_000
"""Of sparse and normalised accessors, and of embedded images. They can be huge in a tiny file."""
_MOST_OBJECTS = 5_000_000


def _split_glb(content: bytes) -> tuple[bytes, memoryview | None]:
    """The JSON, and the binary chunk."""
    if not content.startswith(b"glTF"):
        return content, None
    version, length = struct.unpack("<II", content[4:12].ljust(8, b"\xff"))
    if length > len(content):
        raise Refusal(f"it is cut off after {len(content):,} bytes")
    if version != 2:
        raise Refusal(f"it is glTF {version}; export it again as glTF 2.0")
    chunks, at = dict[bytes, memoryview](), 12
    while at + 8 <= length and len(chunks) < 2:  # any others come after these
        size, kind = struct.unpack_from("<I4s", content, at)
        if kind in chunks or at + 8 + size > len(content):
            raise Refusal(f"it is cut off or damaged after {at:,} bytes")
        chunks[kind] = memoryview(content)[at + 8 : at + 8 + size]
        at += 8 + size
    return bytes(chunks.get(b"JSON", b"")).rstrip(b"\0"), chunks.get(b"BIN\0")


class Container:
    def __init__(self, content: bytes, folder: Folder) -> None:
        encoded, self._binary = _split_glb(content)
        check_count(encoded.count(b"{"), "objects in its JSON", _MOST_OBJECTS)
        try:
            text = encoded.decode("utf-8-sig", "replace")
            preamble = msgspec.json.decode(text, type=schema.Preamble)
            if not str(preamble.asset.version).startswith("2"):
                raise Refusal(f"it is glTF {preamble.asset.version}; export it again as glTF 2.0")
            if lacking := sorted(set(preamble.extensions_required) - schema.SUPPORTED):
                raise Refusal(
                    f"it needs the extension {', '.join(lacking)[:200]}; export it again without that"
                )
            # Not strict, because whole numbers may be written as 3.0.
            self.document = msgspec.json.decode(text, type=schema.Document, strict=False)
        except (msgspec.DecodeError, RecursionError) as error:
            raise Refusal(f"it is cut off, or is not glTF: {error}") from None
        self.ignored = sorted(set(preamble.extensions_used) - schema.SUPPORTED)
        self._folder, self._allowance = folder, _MOST_UNPACKED_BYTES

    def _spend(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise Refusal(f"its data unpacks to over {_MOST_UNPACKED_BYTES // 10**6} MB", "too_large")

    @once
    def embedded(self, index: int) -> bytes:
        self._spend(len(content := self.view(index)))
        return bytes(content)

    def file(self, uri: str) -> bytes | None:
        if not uri.startswith("data:"):
            return self._folder.read(unquote(uri)) or self._folder.read(uri)
        try:
            return base64.b64decode(uri.partition(",")[2])
        except ValueError:
            raise Refusal("some data that is embedded in it is cut off or damaged") from None

    @once
    def _buffer(self, index: int) -> memoryview:
        buffer = pick(self.document.buffers, index, "buffer")
        name = buffer.uri[:200] if buffer.uri and not buffer.uri.startswith("data:") else f"buffer {index}"
        content = self._binary if buffer.uri is None else self.file(buffer.uri)
        if content is None:
            raise Refusal(f"it needs {name}, which is not in its folder")
        if len(content) < buffer.byte_length:
            raise Refusal(f"{name} is cut off: it has {len(content):,} of {buffer.byte_length:,} bytes")
        return memoryview(content)

    def view(self, index: int) -> memoryview:
        view = pick(self.document.buffer_views, index, "buffer view")
        content = self._buffer(view.buffer)[view.byte_offset :][: view.byte_length]
        if len(content) < view.byte_length:
            raise Refusal(f"buffer view {index} runs past the end of its buffer")
        return content

    def array(self, index: int, *widths: int, rows: int | None = None) -> np.ndarray:
        """An accessor's rows, which must have one of these widths. Normalised integers become floats."""
        accessor = pick(self.document.accessors, index, "accessor")
        if _WIDTHS[accessor.type] not in widths or rows not in (None, accessor.count):
            raise Refusal(f"accessor {index}, of {accessor.count} {accessor.type}, does not fit its use")
        return self._values(index)

    @once
    def _values(self, index: int) -> np.ndarray:
        """Unless it is sparse or normalised, this is a view, which costs nothing however large it is."""
        accessor = self.document.accessors[index]
        dtype, shape = (
            np.dtype(_COMPONENTS[accessor.component_type]),
            (accessor.count, _WIDTHS[accessor.type]),
        )
        is_fraction = accessor.normalized and dtype.kind != "f"
        if is_fraction or accessor.sparse:
            self._spend(4 * shape[0] * shape[1])
        if accessor.buffer_view is None:
            values = np.broadcast_to(np.zeros((), dtype), shape)
        else:
            values = self._rows(index, accessor.buffer_view, accessor.byte_offset, dtype, *shape)
        if accessor.sparse:
            values = self._substitute(index, accessor.sparse, values)
        return np.maximum(values / np.float32(np.iinfo(dtype).max), -1) if is_fraction else values

    def _substitute(self, index: int, sparse: schema.Sparse, dense: np.ndarray) -> np.ndarray:
        where, what = sparse.indices, sparse.values
        index_type = np.dtype(_COMPONENTS[where.component_type])
        places = self._rows(index, where.buffer_view, where.byte_offset, index_type, sparse.count, 1).ravel()
        if len(places) > len(dense) or (places >= len(dense)).any():
            raise Refusal(f"sparse accessor {index} sets a row beyond its end")
        values = dense.copy()
        values[places] = self._rows(
            index, what.buffer_view, what.byte_offset, dense.dtype, sparse.count, dense.shape[1]
        )
        return values

    def _rows(
        self, accessor: int, view: int, offset: int, dtype: np.dtype, count: int, width: int
    ) -> np.ndarray:
        content = self.view(view)[offset:]
        stride = self.document.buffer_views[view].byte_stride or width * dtype.itemsize
        if count and (count - 1) * stride + width * dtype.itemsize > len(content):
            raise Refusal(f"accessor {accessor} runs past the end of its buffer view")
        if not count:
            return np.zeros((0, width), dtype)
        return np.ndarray((count, width), dtype, content, 0, (stride, dtype.itemsize))
