"""Serves HTTP and joins the bus, each regardless of the other."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import uvicorn
from starlette.types import ASGIApp

from cyclorama_core.bus.broker import Broker
from cyclorama_core.service.lifecycle import first_of, serve
from cyclorama_core.service.ports import listen, require_token_if_open
from cyclorama_core.service.process import give_way
from cyclorama_gateway.app import make_app
from cyclorama_gateway.live.protocol import MOST_ORDER_BYTES
from cyclorama_gateway.service import GatewayService, Link


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the process, as in every other service."""
        yield


def configure(app: ASGIApp) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        lifespan="off",
        log_config=None,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        timeout_graceful_shutdown=1,
        ws_max_size=MOST_ORDER_BYTES,
        ws_per_message_deflate=False,  # most of the bytes are JPEG already
    )


async def run_gateway(
    broker: Broker, host: str, port: int, published_at: str | None, token: str | None
) -> None:
    """In a container, `published_at` is the address at which others really reach it."""
    require_token_if_open(published_at or host, token)
    link = Link()
    config = configure(make_app(link, token))
    give_way()
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listen(host, port, "REST")]))

    async def http() -> None:
        await asyncio.shield(serving)

    try:
        await first_of(http(), serve(broker, "gateway", partial(GatewayService, link=link)))
    finally:
        server.should_exit = True
        await serving
