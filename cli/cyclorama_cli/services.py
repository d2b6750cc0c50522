"""Starts one service in this process."""

import os
import subprocess
import sys
from collections.abc import Coroutine
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from cyclorama_cli.broker import configure_broker
from cyclorama_cli.warm_up import PARTICIPANT, RENDERING, start_over_if_compiled
from cyclorama_core.bus.broker import Broker
from cyclorama_core.display.driver import WindowClosed
from cyclorama_core.plugins import registry
from cyclorama_core.service.lifecycle import serve
from cyclorama_core.service.process import EXIT_WINDOW_CLOSED, give_way, run_until_stopped
from cyclorama_core.site_file import load_site
from cyclorama_proto.control import Setup
from cyclorama_proto.errors import SetupError, checked
from cyclorama_proto.values import as_token


@dataclass(frozen=True)
class Options:
    world: str
    site: str
    host: str
    port: int
    data: Path | None
    headless: bool
    screen: str | None
    broker_listen: str

    def data_folder(self) -> Path:
        if self.data is None:
            raise SetupError("this service keeps data; name its folder with --data")
        return self.data


def world_name(given: str, script: Path) -> str:
    """Many scripts are called `world.py`, and each must have a scene of its own."""
    return given if given in registry.names("worlds") else as_token(f"{script.parent.name}-{script.stem}")


def run_service(name: str, options: Options) -> int:
    if name == "broker":
        _run_broker(options)
    try:
        run_until_stopped(name, _work(name, Broker.from_environment(), options))
    except WindowClosed:
        return EXIT_WINDOW_CLOSED
    return 0


def _work(name: str, broker: Broker, options: Options) -> Coroutine[Any, Any, None]:
    if name == "world":
        return _world(broker, options)
    if name == "participant":
        start_over_if_compiled(PARTICIPANT)
        from cyclorama_participant.service import ParticipantService

        return serve(broker, name, partial(ParticipantService, headless=options.headless))
    if name == "render":
        start_over_if_compiled(RENDERING)
        from cyclorama_render.service import RenderService

        return serve(
            broker, name, partial(RenderService, headless=options.headless, only_screen=options.screen)
        )
    if name == "audio":
        from cyclorama_audio.service import AudioService

        return serve(broker, name, AudioService)
    if name == "physics":
        from cyclorama_physics.service import PhysicsService

        return serve(broker, name, PhysicsService)
    if name == "recorder":
        from cyclorama_recorder.service import RecorderService

        give_way()
        return serve(broker, name, partial(RecorderService, data=options.data_folder()))
    if name == "tracker":
        from cyclorama_tracker.service import TrackerService

        return serve(broker, name, TrackerService)

    from cyclorama_gateway.server import run_gateway

    published_at, token = os.environ.get("CYCLORAMA_PUBLISHED_AT"), os.environ.get("CYCLORAMA_TOKEN")
    return run_gateway(broker, options.host, options.port, published_at or None, token or None)


def _world(broker: Broker, options: Options) -> Coroutine[Any, Any, None]:
    from cyclorama_audio.space.hrtf import asset_key, load_hrtfs
    from cyclorama_core.assets.store import digest_of
    from cyclorama_core.display.calibration import Calibration
    from cyclorama_core.display.calibration_files import load_calibrations
    from cyclorama_core.sensors.device_files import load_device_files
    from cyclorama_world.outfits import load_outfits
    from cyclorama_world.service import WorldService

    script, site = registry.locate("world", options.world).resolve(), load_site(options.site)
    site_file = registry.locate("site", options.site)
    found = load_calibrations(site, site_file)
    packed = {screen: checked(Calibration.pack, each, "screens", screen) for screen, each in found.items()}
    packed |= {asset_key(name): content for name, content in load_hrtfs(site, site_file).items()}
    digests = {key: digest_of(content) for key, content in packed.items()}
    assets = {digests[key]: content for key, content in packed.items()}
    assets |= {digest_of(file.content): file.content for file in load_device_files(site, site_file).values()}
    outfits = load_outfits(site, site_file)
    make = partial(
        WorldService, script=script, data=options.data_folder(), calibrations=assets, outfits=outfits
    )
    return serve(
        broker, "world", make, Setup(site.model_dump_json(), world_name(options.world, script), digests)
    )


def _run_broker(options: Options) -> NoReturn:
    data = options.data_folder()
    secret_file = Path(os.environ.get("CYCLORAMA_SECRET_FILE") or data / "secret")
    command, _ = configure_broker(load_site(options.site).token, data, secret_file, options.broker_listen)
    if sys.platform == "win32":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)
