"""Configures the real `nats-server` for a site."""

import json
import os
import secrets
import shutil
from pathlib import Path

from cyclorama_core.files import write_atomically
from cyclorama_core.service.ports import listen, local_url
from cyclorama_proto.errors import SetupError


def split_address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise SetupError(f"{text!r} is not an address; write it as HOST:PORT, such as 127.0.0.1:4222")
    return host.strip("[]"), int(port)


def configure_broker(site_name: str, data: Path, secret_file: Path, address: str) -> tuple[list[str], str]:
    """Returns the command that runs the broker, and the address at which this machine reaches it."""
    # Debian installs it where only root's PATH looks.
    program = shutil.which("nats-server", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
    if program is None:
        raise SetupError(
            "nats-server is not installed; on Debian or Ubuntu, `sudo apt-get install nats-server`"
        )
    host, port = split_address(address)
    with listen(host, port, "the broker") as probe:
        port = probe.getsockname()[1]
    if not secret_file.exists() or not secret_file.read_text().strip():
        write_atomically(secret_file, secrets.token_hex(24).encode())
    folder = data.resolve() / "broker"
    settings = {
        "host": host,
        "port": port,
        "authorization": {"token": secret_file.read_text().strip()},
        "jetstream": {"store_dir": str(folder), "domain": site_name},
        # NATS stalls a publisher once half of `max_pending` waits for one subscriber.
        # With these, a frozen subscriber is cut off well before that.
        "write_deadline": "1s",
        "max_pending": 512 << 20,
    }
    write_atomically(folder / "broker.conf", json.dumps(settings, ensure_ascii=False, indent=2).encode())
    return [program, "--config", str(folder / "broker.conf")], local_url("nats", host, port)
