"""Starts one service in this process."""

import os
import time
from collections.abc import Coroutine
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from cyclorama_cli.warm_up import PARTICIPANT, RENDERING, start_over_if_compiled
from cyclorama_core.bus.broker import Broker
from cyclorama_core.display.driver import WindowClosed
from cyclorama_core.plugins import registry
from cyclorama_core.service import copies
from cyclorama_core.service.attendant import Attendant
from cyclorama_core.service.children import stop_children
from cyclorama_core.service.lifecycle import this_node
from cyclorama_core.service.process import (
    EXIT_WINDOW_CLOSED,
    exit_promptly,
    give_way,
    log_to_terminal,
    run_until_stopped,
)
from cyclorama_core.service.serving import serve
from cyclorama_core.site_file import load_site
from cyclorama_proto.errors import SetupError, checked
from cyclorama_proto.link import Destination
from cyclorama_proto.site import Site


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
    worlds: Path | None

    def data_folder(self) -> Path:
        if self.data is None:
            raise SetupError("this service keeps data; name its folder with --data")
        return self.data


def run_service(name: str, options: Options) -> int:
    if name == "broker":
        return _run_broker(options)
    if name == "world" and copies.is_copy and not Destination.of(options.world):
        copies.fork_ahead(1)  # for the script, which a standby or a guest might never need
    broker, known_as = Broker.from_environment(), f"{name}-{options.screen}" if options.screen else name
    log_to_terminal(name)
    with Attendant(broker, str(name), str(known_as), this_node()).attending() as attendant:
        try:
            run_until_stopped(name, attendant.until_restart(_work(name, broker, options, attendant)))
        except WindowClosed:
            attendant.diary.write("info", "has stopped, since its window was closed")
            return EXIT_WINDOW_CLOSED
    if attendant.is_restarting:
        attendant.restart()
    return exit_promptly()


def _work(name: str, broker: Broker, options: Options, attendant: Attendant) -> Coroutine[Any, Any, None]:
    run = partial(serve, broker, name, attendant=attendant)
    if name == "world":
        return _world(broker, options, attendant)
    if name == "participant":
        start_over_if_compiled(PARTICIPANT)
        from cyclorama_participant.service import ParticipantService

        return run(partial(ParticipantService, headless=options.headless))
    if name == "render":
        start_over_if_compiled(RENDERING)
        from cyclorama_render.service import RenderService

        return run(partial(RenderService, headless=options.headless, only_screen=options.screen))
    if name == "audio":
        from cyclorama_audio.service import AudioService

        return run(AudioService)
    if name == "physics":
        from cyclorama_physics.service import PhysicsService

        return run(PhysicsService)
    if name == "effects":
        from cyclorama_effects.service import EffectsService

        return run(EffectsService)
    if name == "recorder":
        from cyclorama_recorder.service import RecorderService

        give_way()
        return run(partial(RecorderService, data=options.data_folder()))
    if name == "video":
        from cyclorama_video.service import VideoService

        return run(VideoService)
    if name == "tracker":
        from cyclorama_tracker.service import TrackerService

        return run(TrackerService)

    from cyclorama_gateway.server import run_gateway

    published_at, token = os.environ.get("CYCLORAMA_PUBLISHED_AT"), os.environ.get("CYCLORAMA_TOKEN")
    address, expected = (options.host, options.port), os.environ.get("CYCLORAMA_EXPECTED", "").split()
    return run_gateway(
        broker, attendant, address, published_at or None, token or None, expected, options.data
    )


def _world(broker: Broker, options: Options, attendant: Attendant) -> Coroutine[Any, Any, None]:
    from cyclorama_world.outfits import load_outfits
    from cyclorama_world.repertoire import Repertoire
    from cyclorama_world.standby.office import lab_checksum, seek_office
    from cyclorama_world.steward import Steward

    def identify() -> str:
        return lab_checksum(Repertoire(options.world, options.worlds), load_site(options.site))

    async def work() -> None:
        repertoire, site = Repertoire(options.world, options.worlds), load_site(options.site)
        site_file = registry.locate("site", options.site)
        calibrate, outfits = partial(_calibrations, site_file=site_file), load_outfits(site, site_file)
        await Steward(site, repertoire, options.data_folder(), calibrate, outfits).run(broker, attendant)

    return seek_office(broker, attendant, options.data_folder(), identify, work)


def _calibrations(site: Site, site_file: Path) -> tuple[dict[str, str], dict[str, bytes]]:
    """The digests that the setup names, and the assets that the site brings."""
    from cyclorama_audio.space.hrtf import asset_key, load_hrtfs
    from cyclorama_core.assets.store import digest_of
    from cyclorama_core.display.calibration import Calibration
    from cyclorama_core.display.calibration_files import load_calibrations
    from cyclorama_core.sensors.device_files import load_device_files

    found = load_calibrations(site, site_file)
    packed = {screen: checked(Calibration.pack, each, "screens", screen) for screen, each in found.items()}
    packed |= {asset_key(name): content for name, content in load_hrtfs(site, site_file).items()}
    digests = {key: digest_of(content) for key, content in packed.items()}
    assets = {digests[key]: content for key, content in packed.items()}
    assets |= {digest_of(file.content): file.content for file in load_device_files(site, site_file).values()}
    return digests, assets


def _run_broker(options: Options) -> int:
    from cyclorama_cli.broker import Node
    from cyclorama_cli.brokers.keeper import Keeper
    from cyclorama_cli.crew import note_stop_signals, tell_of_exit

    data, stopping = options.data_folder(), note_stop_signals()
    secret_file = Path(os.environ.get("CYCLORAMA_SECRET_FILE") or data / "secret")
    node = Node(load_site(options.site).token, data, secret_file, options.broker_listen)
    log_to_terminal("broker")
    try:
        with Keeper(node, lambda: load_site(options.site).hosting).keeping():
            while not stopping:
                if (status := node.child.tend()) is not None:
                    tell_of_exit(node.child, status)
                time.sleep(0.25)
    finally:
        stop_children([node.child], patience_s=5)
    return 0
