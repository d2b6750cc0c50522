"""A world of this site's own: its script, behaviours, stories and guests."""

import asyncio
from collections.abc import Coroutine, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cyclorama_core.scene.people import remote_people
from cyclorama_core.scene.store import SceneChange
from cyclorama_core.service.lifecycle import Lab, Service
from cyclorama_core.stories.describing import faults_of
from cyclorama_proto import subjects
from cyclorama_proto.agents import AgentOrder, Agents
from cyclorama_proto.control import Nothing, Report
from cyclorama_proto.edits import Clear, Edit
from cyclorama_proto.link import Destination
from cyclorama_proto.motion import Motion
from cyclorama_proto.queries import PATIENCE_S
from cyclorama_proto.scene import SCRIPT, Accepted, Commit, Signal
from cyclorama_proto.sensors import ButtonEvent
from cyclorama_world.adm.receiver import Receiver
from cyclorama_world.engine import Engine
from cyclorama_world.outfits import Outfit
from cyclorama_world.scene_service import SceneService
from cyclorama_world.script_host import Script, ScriptHost
from cyclorama_world.speakers import Speakers
from cyclorama_world.storage import MemoryLog
from cyclorama_world.stories import Stories
from cyclorama_world.surroundings import WorldSurroundings
from cyclorama_world.ticker import Ticker
from cyclorama_world.vacancy import Occupancy, refuse_guests

if TYPE_CHECKING:
    from cyclorama_world.link.hosting import Hosting


class WorldService(SceneService):
    occupancy: Occupancy

    def __init__(
        self,
        lab: Lab,
        script: Script | None,
        data: Path,
        calibrations: Mapping[str, bytes],
        commits: MemoryLog | None = None,
        outfits: Mapping[str, Outfit] | None = None,
    ) -> None:
        super().__init__(lab, data, calibrations, commits, outfits, is_seen=lab.site.hosting is not None)
        self.hosting: Hosting | None = None
        authority, people = self._authority, list(lab.site.participants)
        ask_the_way = partial(lab.bus.ask, subjects.PATH, timeout_s=PATIENCE_S)
        self.surroundings = surroundings = WorldSurroundings(
            self._scene, people, authority.assets, lab.clock.now, self._send_motion, ask_the_way
        )
        self._engine = Engine(surroundings)
        self._ticker = Ticker(self._engine, authority, self._commit)
        self.occupancy = Occupancy(lab, surroundings, self._commit)
        self._stories = Stories(lab.site, surroundings, authority.now, self._commit_gathered, self._announce)
        authority.vet = self._vet
        adm = lab.site.audio.adm
        self._adm = Receiver(adm, lab, self._scene, self._move, self._commit) if adm else None
        self._speakers = Speakers(authority, self._commit)
        self._script = ScriptHost(script, self._folder, lab) if script else None
        self._declaring = asyncio.Lock()

    @property
    def is_declared(self) -> bool:
        return not (self._script and self._script.state == "starting")

    @property
    def why_unmade(self) -> str | None:
        return self._script.fault if self._script and SCRIPT not in self._scene.declared else None

    @property
    def people(self) -> list[str]:
        return self.surroundings.people

    def _vet(self, edit: Edit) -> Edit:
        return self._stories.stage.company.vetted(edit)

    async def _prepare(self) -> None:
        self._engine.start()
        if self.lab.site.hosting or remote_people(self._scene):
            from cyclorama_world.link.hosting import Hosting

            self.hosting = Hosting(self._desk(), self._is_open_to_guests, self._pass_on, self._pass_on_button)
        await self.lab.bus.answer(subjects.CURTAIN, self.occupancy.await_company)

    def _duties(self) -> list[Coroutine[Any, Any, None]]:
        duties = [each.run() for each in (self._speakers, self._stories, self._script) if each]
        duties += [self._ticker.run(), self.occupancy.run(self._adm.run if self._adm else None)]
        return duties + ([self.hosting.run(lambda: self.is_the_rooms)] if self.hosting else [])

    def _is_open_to_guests(self, is_here: bool) -> bool:
        """A newcomer waits for the script, which places and greets them. The site file may refuse all."""
        refuse_guests(self.lab.site.hosting, "enter", self.lab.setup.world, self.occupancy.had_room)
        is_made = SCRIPT in self._scene.declared or bool(self._script and self._script.fault)
        return is_made and (is_here or self.is_declared)

    async def _settle(self) -> None:
        await self._stories.settle()

    async def _agents(self, order: AgentOrder) -> Agents:
        return await self._stories.describe(order)

    def _each_second(self) -> None:
        self._engine.check_motors()
        self._ticker.wake()

    def _publish(self, commit: Commit) -> None:
        super()._publish(commit)
        if self.hosting:
            self.hosting.announce(commit)

    def _changed(self, change: SceneChange) -> None:
        if self.hosting:
            self.hosting.changed(change)
        self._engine.changed(change)
        self._stories.changed(change)
        super()._changed(change)
        self._speakers.changed(change)
        if self._adm:
            self._adm.objects.changed(change)

    def run_script_again(self) -> None:
        if self._script:
            self._script.run_again()

    def _committed(self, signals: list[Signal]) -> None:
        for signal in signals:
            self._pass_on(signal)
        self._ticker.wake()

    def _pass_on(self, signal: Signal) -> None:
        self._announce(signal)
        self._stories.hear(signal)

    def _announce(self, signal: Signal) -> None:
        self.lab.bus.post(subjects.SIGNALS, signal)
        self._queue(signal)

    def _hear(self, signal: Signal) -> None:
        self._stories.hear(signal)
        self._queue(signal)

    def _queue(self, signal: Signal) -> None:
        self._ticker.hear(signal)
        if self.hosting:
            self.hosting.tell(signal)

    def _press(self, event: ButtonEvent) -> None:
        self._stories.press(event)

    def _pass_on_button(self, event: ButtonEvent) -> None:
        self.lab.bus.post(subjects.BUTTONS, event)
        self._press(event)

    async def _make(self, edit: Edit) -> None:
        if not (edit.declares and edit.origin == SCRIPT):
            await self._commit(edit)
            return
        async with self._declaring:
            await self._declare_script(edit)
        if self._script:
            self._script.on_declared()
            self._engine.faults.clear()
        self._pedigree.on_declared(self._script.pid if self._script else None)

    async def _declare_script(self, edit: Edit) -> None:
        await self._commit(edit)

    async def _forget(self) -> None:
        await self._commit(Edit([Clear(forget_declarations=True)]))
        await self._commit(self._declare_site())

    async def _reset(self, _: Nothing) -> Accepted:
        await self._forget()
        self.run_script_again()
        return Accepted(self._scene.revision)

    def _move(self, motion: Motion) -> None:
        super()._move(motion)
        if self.hosting:
            self.hosting.moved(motion)

    def _send_motion(self, motion: Motion) -> None:
        self.lab.bus.post(subjects.MOTION, motion)
        if self.hosting:
            self.hosting.moved(motion)

    def report(self) -> Report:
        report, script = super().report(), self._script
        faults = [script.fault if script else None, self._pedigree.fault, *report.faults]
        faults += self._engine.faults
        faults += [self._adm.fault if self._adm else None, *faults_of(self._stories.stage)]
        report.faults = [fault for fault in faults if fault]
        report.state = "ready" if self.is_declared else "starting"
        report.details |= {
            "script": script.status() if script else None,
            **({"link": self.hosting.status()} if self.hosting else {}),
            **({"adm": dict(self._adm.counts)} if self._adm else {}),
        }
        return report


def service_for(lab: Lab) -> type[WorldService]:
    from cyclorama_world.study_service import StudyService  # which imports this

    return StudyService if lab.setup.study else WorldService


def simulated(lab: Lab, data: Path, commits: list[bytes], files: dict[str, bytes]) -> Service:
    """The same service, without a broker's log or a script of its own."""
    if Destination.of(lab.setup.world):
        from cyclorama_world.link.deputy import Deputy

        return Deputy(lab, data, files, MemoryLog(commits))
    return service_for(lab)(lab, None, data, files, MemoryLog(commits))
