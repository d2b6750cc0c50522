"""What the commands that take a while share."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich import progress
from rich.console import Console

from cyclorama_cli.rest_client import get_json
from cyclorama_cli.terminal import plain
from cyclorama_proto.errors import SetupError

_POLL_S, _PATIENCE_S = 0.1, 30


@contextmanager
def interruptible() -> Iterator[None]:
    """SIGTERM too is then a `KeyboardInterrupt`, so that what was begun is put away."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[..., None]]:
    """Gives a function of the share that is done, if that is known, and of a note. A pipe gets nothing."""
    console = Console(stderr=True)
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bars:
        task = bars.add_task(plain(label), total=None, note="")

        def show(share: float | None, note: str = "") -> None:
            bars.update(task, total=None if share is None else 1, completed=share, note=plain(note))

        yield show


def polled(url: str, path: str) -> Iterator[Any]:
    """Its content, again and again. The recorder may be away for a while, as at a change of world."""
    answered = time.monotonic()
    while True:
        try:
            content, answered = get_json(url, path), time.monotonic()
        except SetupError:
            if time.monotonic() > answered + _PATIENCE_S:
                raise
        else:
            yield content
        time.sleep(_POLL_S)
