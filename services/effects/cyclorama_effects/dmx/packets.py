"""A universe's levels as one packet of sACN, of Art-Net, or for an Enttec DMX USB Pro."""

import struct

_SACN_ROOT = struct.Struct(">HH12sHI16s")
_SACN_FRAMING = struct.Struct(">HI64sBHBBH")
_SACN_VALUES = struct.Struct(">HBBHHHx")
_FLAGS, _STREAM_ENDED = 0x7000, 0x40
_LONGEST_NAME = 63
_ENTTEC_SEND, _ENTTEC_FEWEST = 6, 24


def sacn(
    levels: bytes, universe: int, sequence: int, source: bytes, name: str, priority: int, ends: bool = False
) -> bytes:
    """`source` is the sender's 16-byte id."""
    values = _SACN_VALUES.size + len(levels)
    framing = _SACN_FRAMING.size + values
    label = name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore").encode()
    options = _STREAM_ENDED * ends
    return b"".join(
        (
            _SACN_ROOT.pack(0x10, 0, b"ASC-E1.17", _FLAGS | framing + 22, 4, source),
            _SACN_FRAMING.pack(_FLAGS | framing, 2, label, priority, 0, sequence % 256, options, universe),
            _SACN_VALUES.pack(_FLAGS | values, 2, 0xA1, 0, 1, len(levels) + 1),
            levels,
        )
    )


def artnet(levels: bytes, universe: int, sequence: int) -> bytes:
    """On the wire, a sequence of 0 would turn ordering off."""
    even = levels.ljust(max(2, len(levels) + len(levels) % 2), b"\0")
    head = struct.pack("<8sHxBBxH", b"Art-Net", 0x5000, 14, sequence % 255 + 1, universe)
    return head + struct.pack(">H", len(even)) + even


def enttec(levels: bytes) -> bytes:
    data = b"\0" + levels.ljust(_ENTTEC_FEWEST, b"\0")
    return struct.pack("<BBH", 0x7E, _ENTTEC_SEND, len(data)) + data + b"\xe7"
