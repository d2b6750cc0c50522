"""Finding a broker and getting a connection to it that comes back by itself."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from nats import errors
from nats.aio.client import Client

from cyclorama_proto.errors import SetupError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Broker:
    """An address such as `nats://127.0.0.1:4222`, and the secret or the file that holds it."""

    address: str
    secret: str | Path = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        address = os.environ.get("CYCLORAMA_BROKER")
        secret, secret_file = os.environ.get("CYCLORAMA_SECRET"), os.environ.get("CYCLORAMA_SECRET_FILE")
        if not address or not (secret or secret_file):
            raise SetupError(
                "set CYCLORAMA_BROKER to the broker's address (nats://HOST:PORT), and "
                "CYCLORAMA_SECRET or CYCLORAMA_SECRET_FILE to its secret"
            )
        return cls(address, secret or Path(str(secret_file)))

    def environment(self) -> dict[str, str]:
        """What a child process needs to find this broker."""
        secret, secret_file = ("", str(self.secret)) if isinstance(self.secret, Path) else (self.secret, "")
        return {
            "CYCLORAMA_BROKER": self.address,
            "CYCLORAMA_SECRET": secret,
            "CYCLORAMA_SECRET_FILE": secret_file,
        }

    async def read_secret(self) -> str:
        if isinstance(self.secret, str):
            return self.secret
        if not self.secret.exists():
            log.info("waiting for the broker to write its secret to %s", self.secret)
        while not self.secret.exists():
            await asyncio.sleep(0.1)
        return self.secret.read_text().strip()

    async def connect(self, name: str, on_reconnect: Callable[[], Awaitable[None]]) -> Client:
        """Waits for as long as it takes, since services start in any order."""
        client = Client()
        refused = asyncio.get_running_loop().create_future()
        failures = 0

        async def on_error(error: Exception) -> None:
            nonlocal failures
            if "authorization violation" in str(error).lower() and not refused.done():
                refused.set_result(None)
            elif isinstance(error, OSError | errors.Error):
                failures += 1
                if failures % 300 == 25:  # a broker that is only starting up is not worth a line
                    log.warning("cannot reach the broker at %s: %s; still trying", self.address, error)
            else:
                log.error("a message handler failed", exc_info=error)

        connecting = asyncio.create_task(
            client.connect(
                self.address,
                name=name,
                token=await self.read_secret(),
                error_cb=on_error,
                reconnected_cb=on_reconnect,
                reconnect_time_wait=0.2,  # type: ignore[arg-type]  # only ever passed to sleep()
                max_reconnect_attempts=-1,
                ping_interval=5,
                max_outstanding_pings=3,
                no_echo=True,
                pending_size=1 << 40,  # `Bus` sets the limit, by dropping rather than by waiting
                skip_subject_validation=True,
            )
        )
        try:
            await asyncio.wait([connecting, refused], return_when=asyncio.FIRST_COMPLETED)
            if refused.done():
                raise SetupError(f"the broker at {self.address} refused the secret")
            connecting.result()
        except errors.Error as error:
            raise SetupError(f"cannot use the broker address {self.address!r}: {error}") from None
        finally:
            connecting.cancel()
        return client
