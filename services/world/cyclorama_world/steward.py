"""Decides the lab's setup: which world runs, and how the site differs from its file.

It outlasts the world services that it makes, and answers whatever state they are in.
"""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cyclorama_core.behaviours.behaviour import Behaviour
from cyclorama_core.bus.broker import Broker
from cyclorama_core.bus.connection import Bus
from cyclorama_core.dataflow.site_flow import site_flow
from cyclorama_core.plugins.commands import Commands, command
from cyclorama_core.service.attendant import Attendant
from cyclorama_core.service.lifecycle import Lab, first_of
from cyclorama_core.service.serving import serve
from cyclorama_core.settings import describe_setting, value_at
from cyclorama_proto import subjects
from cyclorama_proto.brokers import MOST_WORLDS
from cyclorama_proto.control import Nothing, Report, Setup
from cyclorama_proto.errors import Refusal, SetupError
from cyclorama_proto.link import Destination
from cyclorama_proto.site import Site
from cyclorama_proto.video import VideoAddress
from cyclorama_world import study_mode
from cyclorama_world.choices import (
    PASSAGES_FILE,
    SETTINGS_FILE,
    WORLD_FILE,
    Choice,
    Choices,
    SettingRules,
    read_choices,
    write_choices,
)
from cyclorama_world.open_worlds import OpenWorlds, RoomsWorld
from cyclorama_world.outfits import Outfit
from cyclorama_world.repertoire import Repertoire
from cyclorama_world.scene_service import SceneService
from cyclorama_world.script_host import Script
from cyclorama_world.service import WorldService, service_for
from cyclorama_world.standby.tenure import secure
from cyclorama_world.storage import Deposed

if TYPE_CHECKING:
    from cyclorama_world.portals.hub import Hub

log = logging.getLogger(__name__)
Calibrations = tuple[dict[str, str], dict[str, bytes]]
"""The digests that the setup names, and the assets by digest."""


class Steward:
    def __init__(
        self,
        in_file: Site,
        repertoire: Repertoire,
        data: Path,
        calibrate: Callable[[Site], Calibrations],
        outfits: Mapping[str, Outfit],
    ) -> None:
        self._repertoire, self._data, self._calibrate, self._outfits = repertoire, data, calibrate, outfits
        self._rules = SettingRules(in_file)
        self._streams = {name: video.stream for name, video in in_file.videos.items() if video.stream}
        self._settings = self._rules.still_good(stored := read_choices(data / SETTINGS_FILE))
        if self._settings != stored:
            write_choices(data / SETTINGS_FILE, self._settings)
        self._is_study, site = study_mode.is_wanted(), self._rules.site(self._settings)
        self._site = study_mode.fixed_site(site) if self._is_study else site
        if self._is_study:
            log.info("%s", study_mode.announcement(site))
        self._calibrations = calibrate(self._site)
        self._site_assets = dict(self._calibrations[1])
        """Every open world serves these, and outlasts a change of them."""
        self._world = repertoire.first if self._is_study else self._chosen_before()
        self._hub: Hub | None = None
        self._has_hub = asyncio.Event()
        self._fault: str | None = None
        self._one_at_a_time = asyncio.Lock()

    def _chosen_before(self) -> str:
        repertoire, choice = self._repertoire, read_choices(self._data / WORLD_FILE).get("world")
        if choice and choice.replaces == repertoire.first:
            if Destination.of(name := str(choice.value)):
                return name
            if script := repertoire.scripts().get(name):
                repertoire.found[name] = script
                return name
            log.warning("the world %s is no longer there, so %s runs", name, repertoire.first)
        write_choices(self._data / WORLD_FILE, {})
        return repertoire.first

    def setup(self) -> Setup:
        return self._setup

    async def run(self, broker: Broker, attendant: Attendant) -> None:
        async def tell(_: Nothing) -> Setup:
            return self._setup

        self._broker, hosting = broker, self._site.hosting
        self._worlds = OpenWorlds(
            broker, self.setup, self._make, hosting.most_worlds if hosting else MOST_WORLDS
        )
        async with Bus.connect(broker, attendant.target, subjects.Scope()) as self._bus:
            self._announce()
            if hosting or (self._data / PASSAGES_FILE).exists():
                self._portals()
            await self._bus.answer(subjects.SETUP, tell)
            await self._bus.answer(subjects.VIDEO_ADDRESS, self._tell_address)
            await self._bus.answer(subjects.OPERATE, Commands(self).run)
            await first_of(self._serve(broker, attendant), self._worlds.run(), self._run_hub())

    def _portals(self) -> "Hub":
        if self._hub is None:
            from cyclorama_world.portals.hub import Hub

            self._hub = Hub(
                self._site,
                self._broker,
                self._bus,
                self._worlds,
                self._repertoire,
                self._data,
                self._pass_into,
            )
            self._has_hub.set()
        return self._hub

    async def _run_hub(self) -> None:
        await self._has_hub.wait()
        await self._portals().run()

    def _at_a_portal(self, service: WorldService, portal: Behaviour, person: str, is_near: bool) -> None:
        self._portals().entered(service, portal, person, is_near)

    async def _pass_into(self, world: str) -> None:
        async with self._one_at_a_time:
            self._fault = None
            await self._take_world(world)

    def _amend(self, report: Report) -> Report:
        report.faults = [
            *filter(None, [self._fault]),
            *report.faults,
            *(self._hub.faults() if self._hub else ()),
        ]
        if others := self._worlds.services.keys() - {self._world}:
            report.details["also_open"] = sorted(others)
        return report

    async def _tell_address(self, name: VideoAddress) -> VideoAddress:
        """The setup lacks it, since that goes to REST and into recordings."""
        if name.text not in self._streams:
            raise Refusal(f"the site file names no stream {name.text[:64]!r}", "unknown")
        return VideoAddress(self._streams[name.text])

    async def _serve(self, broker: Broker, attendant: Attendant) -> None:
        """A choice must never leave the lab without the service that could undo it."""
        while True:
            try:
                front = partial(RoomsWorld, worlds=self._worlds, amend=self._amend)
                await serve(broker, "world", front, attendant, self.setup)
            except Deposed:
                raise
            except SetupError as error:
                predictions = {key: None for key in self._settings if key.endswith(".prediction")}
                if self._world != self._repertoire.first:
                    self._fault = f"{self._world} cannot run, so {self._repertoire.first} does: {error}"
                    await self._take_world(self._repertoire.first)
                elif predictions and not self._is_study:
                    self._fault = f"prediction is as the site file has it again: {error}"
                    await self._take_settings(self._rules.change(self._settings, predictions))
                else:
                    raise
                log.error("%s", self._fault)

    def _make(self, lab: Lab) -> SceneService:
        if Destination.of(world := lab.setup.world):
            from cyclorama_world.link.deputy import Deputy

            self._portals()  # which hears of the host's, and has the host start the world
            return Deputy(lab, self._data, self._site_assets, outfits=self._outfits)
        script = Script(self._repertoire.found[world], takes_options=world == self._repertoire.first)
        service = service_for(lab)(lab, script, self._data, self._site_assets, outfits=self._outfits)
        service.surroundings.on_portal = partial(self._at_a_portal, service)
        return service

    def _announce(self) -> None:
        site = self._site.model_dump_json()
        self._setup = Setup(site, self._world, self._calibrations[0], list(self._settings), self._is_study)
        self._worlds.take_setup()
        self._bus.post(subjects.NEW_SETUP, Nothing())

    def _running(self) -> SceneService:
        if (service := self._worlds.services.get(self._world)) is None:
            raise Refusal("the world is starting; try again in a moment", "unavailable")
        return service

    @command
    async def worlds(self) -> dict[str, Any]:
        worlds, hosts = await asyncio.to_thread(self._repertoire.describe), list[str]()
        with suppress(Refusal):
            hosts += (await self._bus.ask(subjects.LINKS, Nothing(), timeout_s=1)).hosts
        for name in sorted({f"@{host}" for host in hosts} | {self._world}):
            if visited := Destination.of(name):
                worlds.append({"name": name, "about": f"Be a guest of the site {visited.host}."})
        return {"current": self._world, "worlds": worlds}

    @command
    async def choose(self, name: str) -> dict[str, Any]:
        async with self._one_at_a_time:
            if name != self._world:
                if not Destination.of(name):
                    await asyncio.to_thread(self._repertoire.find, name)
                left, self._fault = self._world, None
                await self._take_world(name)
                self._worlds.dismiss(left)
                log.info("the operator has chosen the world %s", name)
        return await self.worlds()

    async def _take_world(self, name: str) -> None:
        first = self._repertoire.first
        choices = {} if name == first else {"world": Choice(name, first)}
        await asyncio.to_thread(write_choices, self._data / WORLD_FILE, choices)
        await secure(self._data / WORLD_FILE)
        await self._worlds.hand_room_to(name)
        self._world = name
        self._announce()

    @command
    def settings(self) -> dict[str, Any]:
        in_force = self._site.model_dump(mode="json")

        def entry(key: str) -> dict[str, Any]:
            in_file, choice = self._rules.file_value(key), self._settings.get(key)
            values = {"value": value_at(in_force, key), "file_value": in_file}
            return {"key": key, **values, "changed": choice is not None, **describe_setting(key, self._site)}

        return {"settings": [entry(key) for key in self._rules.keys]}

    @command
    async def change(self, values: dict[str, Any]) -> dict[str, Any]:
        async with self._one_at_a_time:
            before, settings = self._site, self._rules.change(self._settings, values)
            if settings != self._settings:
                rewires = site_flow(site := self._rules.site(settings)) != site_flow(before)
                if rewires:
                    await self._running().declare(site)
                try:
                    await self._take_settings(settings)
                except Refusal:
                    if rewires:
                        await self._running().declare(before)
                    raise
                told = (
                    f"{key} to {settings[key].value if key in settings else 'that of the file'}"
                    for key in values
                )
                log.info("the operator has set %s", ", ".join(told))
        return self.settings()

    async def _take_settings(self, settings: Choices) -> None:
        site, calibrations = self._rules.site(settings), self._calibrations
        if any(each.soft_edges and each != self._site.screens[name] for name, each in site.screens.items()):
            try:  # screens blend only with those that show the same eyes
                calibrations = await asyncio.to_thread(self._calibrate, site)
            except SetupError as error:
                raise Refusal(str(error)) from None
        await asyncio.to_thread(write_choices, self._data / SETTINGS_FILE, settings)
        await secure(self._data / SETTINGS_FILE)
        self._settings, self._site, self._calibrations = settings, site, calibrations
        self._site_assets.clear()
        self._site_assets.update(calibrations[1])
        self._announce()

    @command
    def portals(self) -> dict[str, Any]:
        return {"open": self._worlds.describe(), "passages": self._hub.passages() if self._hub else []}

    @command
    async def give_up(self, passage: str) -> None:
        await self._portals().give_up(passage)

    @command
    def restart_script(self) -> None:
        self._running().run_script_again()
