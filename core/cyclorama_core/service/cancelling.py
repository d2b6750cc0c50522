"""For tasks that talk to JetStream, whose requests can swallow a cancellation."""

import asyncio


def heed_cancellation() -> None:
    """nats-py waits with `asyncio.wait_for`. In Python 3.11, that ignores a cancel that comes with the reply.

    The task would then go on for good, and its service could neither stop nor start over.
    """
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError
