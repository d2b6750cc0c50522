"""Messages as bytes: one version byte, then MessagePack."""

from typing import Any, Generic, TypeVar

import msgspec

from cyclorama_proto.errors import Reason, Refusal

VERSION = 1
_PREFIX = bytes([VERSION])
_ENCODER = msgspec.msgpack.Encoder()
T = TypeVar("T")


class Refused(msgspec.Struct, tag=True):
    """The reply to any request that was turned down."""

    message: str
    reason: Reason


def encode(message: object) -> bytes:
    try:
        return _PREFIX + _ENCODER.encode(message)
    except (TypeError, OverflowError, UnicodeError, RecursionError) as error:
        raise Refusal(f"this value cannot be sent: {error}") from None


class Decoder(Generic[T]):
    """Reads one type of message. Anything else is a `Refusal`."""

    def __init__(self, message_type: Any) -> None:
        self._decode = msgspec.msgpack.Decoder(message_type).decode

    def __call__(self, data: bytes) -> T:
        if data[:1] != _PREFIX:
            found = data[0] if data else "none"
            raise Refusal(f"message version {found}, but this program speaks version {VERSION}")
        try:
            message: T = self._decode(memoryview(data)[1:])
        except (msgspec.DecodeError, UnicodeError, RecursionError, TypeError) as error:
            raise Refusal(f"malformed message: {error}") from None
        return message
