"""Messages that only those who have the lab's own secret can read or write, which no invited machine has.

The broker's permissions cannot keep a subject from a machine: it may listen to every inbox, and have
JetStream copy any subject to it, or deliver to any.
"""

import hashlib
import secrets
from functools import cache
from typing import TYPE_CHECKING, Any

from cyclorama_proto import subjects, wire
from cyclorama_proto.brokers import Sealed
from cyclorama_proto.control import Command, Outcome
from cyclorama_proto.errors import Refusal

if TYPE_CHECKING:
    from cyclorama_core.bus.connection import Bus

ORDER, REPORT, DOOR = b"order", b"report", b"door"
"""What a message is for, so that none passes for another. A reply is for its request's `number`."""
_NUMBER_BYTES, _ORDER_S = 12, 20


@cache
def _key_of(secret: str) -> bytes:
    """Once, since glibc keeps the 16 MB of each later derivation, for each thread that makes one."""
    return hashlib.scrypt(secret.encode(), salt=b"cyclorama seal", n=1 << 14, r=8, p=1, dklen=32)


class Seal:
    def __init__(self, secret: str) -> None:
        """This takes a moment, since the secret may be one that a person chose."""
        from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

        self._cipher = ChaCha20Poly1305(_key_of(secret))

    def close(self, message: object, purpose: bytes) -> Sealed:
        number = secrets.token_bytes(_NUMBER_BYTES)
        return Sealed(number, self._cipher.encrypt(number, wire.encode(message), purpose))

    def open(self, sealed: Sealed, kind: Any, purpose: bytes) -> Any:
        from cryptography.exceptions import InvalidTag

        try:
            content = self._cipher.decrypt(sealed.number, sealed.content, purpose)
        except (InvalidTag, ValueError):
            raise Refusal("the message was not sealed with this lab's own secret", "conflict") from None
        return wire.Decoder(kind)(content)

    async def order(self, bus: "Bus", command: Command) -> Any:
        """Have the broker's keeper invite, revoke, link or unlink."""
        request = self.close(command, ORDER)
        reply = await bus.ask(subjects.CREDENTIALS, request, timeout_s=_ORDER_S)
        return self.open(reply, Outcome, request.number).result
