"""From what the participant tells of the scene to blocks of samples. It has no I/O, and time is passed in."""

import heapq
import logging
import math
import sys
import time
from collections import deque
from collections.abc import Callable, Mapping
from itertools import count

import numpy as np
from numpy.typing import NDArray

from cyclorama_audio.budget import Budget
from cyclorama_audio.dubbing import Dubbing
from cyclorama_audio.gate import Gate
from cyclorama_audio.groups import Group, groups_of
from cyclorama_audio.mix.limiter import LOOK_AHEAD, Limiter
from cyclorama_audio.mix.mixer import Mixer
from cyclorama_audio.mix.places import advance, take_frame
from cyclorama_audio.mix.tables import PLACE, SOUND
from cyclorama_audio.orchestra import Orchestra
from cyclorama_audio.shelf import Deliver, Files
from cyclorama_audio.sources import ring
from cyclorama_audio.space.hrtf import Hrtf
from cyclorama_audio.streaming import Streaming
from cyclorama_audio.talk.rings import TalkRings
from cyclorama_core.clock import NS
from cyclorama_core.scene.tables import slot_table
from cyclorama_core.sound.attributes import LOWEST_PITCH
from cyclorama_proto.hearing import Hearing, Replayed
from cyclorama_proto.scene import WorldTime
from cyclorama_proto.site import Site
from cyclorama_proto.values import Vec3

log = logging.getLogger(__name__)
_CHORES_SHARE = 0.2
"""Of a block's time, for taking in changes. The rest of them wait for the next."""
_MOST_EVENTS, _AGES_S = 100_000, 1e9
_work_time = (
    time.perf_counter if sys.platform == "win32" else time.thread_time
)  # which there has steps of 16 ms


class Engine:
    """Only the thread that calls `render` touches it. Others leave it work with `between_blocks`."""

    def __init__(self, site: Site, hrtfs: Mapping[str, Hrtf], load: Callable[[str, Deliver], None]) -> None:
        self.site, self.sample_rate, self.block = site, site.audio.sample_rate, site.audio.block
        self.sounds, self.places = slot_table(SOUND), slot_table(PLACE)
        self.groups = list(groups_of(site, hrtfs))
        self.mixers = [
            Mixer(each.space, self.sounds, self.places, self.sample_rate, self.block) for each in self.groups
        ]
        self._orchestra = Orchestra(self.sample_rate)
        self.models, self.faults = self._orchestra.models, self._orchestra.faults
        self.chores_s = _CHORES_SHARE * self.block / self.sample_rate
        self._chores: deque[Callable[[], None]] = deque()
        self.between_blocks = self._chores.append
        self.files, self.streaming = Files(load), Streaming(self.between_blocks)
        self.input = ring(site.audio.inputs, self.sample_rate, self.block)
        self.dubbing, self.gate = Dubbing(self.sample_rate, self.block), Gate(self.sample_rate, self.block)
        self.is_visiting = False
        """The world is another site's, which gets none of this one's inputs."""
        self.talk = TalkRings(self.sample_rate, self.block)
        self.replayed: Replayed | None = None
        self.stand_ins: dict[str, Vec3 | None] = {}
        """Loudspeakers of another site, by the direction that they are heard from. A shaker has none."""
        self.time, self.budget, self.now = WorldTime(), Budget(), 0
        """`now` is the earliest site time that every group can still sound at."""
        self._started = self.framed = 0
        self._slots = np.frombuffer(b"", np.uint32)
        self._events: list[tuple[float, int, float, Callable[[int], None]]] = []
        self._order = count()

        links = np.zeros(
            1 + max(channel for each in self.groups for channel in each.space.channels), np.int64
        )
        for number, group in enumerate(self.groups):
            links[group.space.channels] = number
        self.limiter = Limiter(links, site.audio.ceiling, self.sample_rate)
        self._channels = np.zeros((len(links), self.block), np.float32)
        own = LOOK_AHEAD / self.sample_rate - site.audio.picture_lag
        self._leads = {mixer: round((mixer.space.lead + own) * NS) for mixer in self.mixers}

    @property
    def channels(self) -> int:
        return len(self._channels)

    @property
    def seconds(self) -> float:
        """The world time of `now`."""
        return self.time.at(self.now)

    @property
    def speed(self) -> float:
        """Of a replay. What goes by world time has it in that time's rate already."""
        return self.replayed.speed if self.replayed else 1.0

    @property
    def foresight(self) -> int:
        """Nanoseconds from a block's start to the last moment that it can begin to sound."""
        return max(self._leads.values()) + round(self.block / self.sample_rate * NS)

    def cut(self) -> None:
        """What comes next has nothing to do with what came before."""
        self._events.clear()
        self.dubbing.cut()
        self.places["stamp"][self._slots] = 0

    def plays_in(self, wanted: str | None, group: Group) -> bool:
        """A sound for a group that this site lacks is heard in all."""
        return wanted == group.name or all(wanted != each.name for each in self.groups)

    def wait(self, mixer: Mixer, moment: int) -> int:
        """Samples from the start of the coming block until one that is heard at that site time."""
        return round(
            (moment - self._started - self._leads[mixer]) * self.sample_rate / NS / float(mixer.ear["pace"])
        )

    def moment_of(self, seconds: float) -> int:
        """The site time of a world time, while that runs. It may all but stand still."""
        world = self.time
        return world.stamp + round(min(max((seconds - world.seconds) / world.rate, -_AGES_S), _AGES_S) * NS)

    def frame_from(self, moment: int) -> int:
        """When the first frame at or after that site time is expected to be shown."""
        period = NS / self.site.frame_rate / max(self.speed or 1, LOWEST_PITCH)
        return self.framed + round(math.ceil((moment - self.framed) / period - 1e-6) * period)

    def schedule(self, seconds: float, notice: float, action: Callable[[int], None]) -> None:
        """Call `action` with the site time of a world time, in the last block before it and its `notice`."""
        if len(self._events) < _MOST_EVENTS:
            heapq.heappush(
                self._events, (seconds - notice * self.time.rate, next(self._order), seconds, action)
            )

    def take_poses(self, hearing: Hearing) -> None:
        self._slots, poses = hearing.rows.unpack()
        self.time, self.framed = hearing.time, hearing.display_time
        self.replayed = replayed = hearing.replayed
        take_frame(self.places, self._slots, poses, hearing.display_time)
        for group, mixer in zip(self.groups, self.mixers, strict=True):
            group.space.may_shake = replayed is None or replayed.cues
            if group.listener < len(hearing.listeners):
                person = hearing.listeners[group.listener]
                frame = person.ears if group.space.turns_with_head else person.room
                mixer.ear["place"], mixer.ear["frame"] = person.ears, frame
                group.space.follow(person.head)

    def render(
        self, started: int, pace: float, heard: NDArray[np.float32] | None, out: NDArray[np.float32]
    ) -> None:
        """Fill `out`, whose first sample leaves the sound card at the site time `started`.

        `pace` is how much longer a sample takes on the site clock than it should. `heard` is the input.
        """
        began, seconds = _work_time(), self.block / self.sample_rate
        self._started, self.now = started, started + max(self._leads.values())
        if heard is not None:
            self.input.write(heard)
        self.dubbing.write(self.replayed, self.now, pace)
        self.talk.advance(self.now)
        self._do_chores(began + self.chores_s)
        self.files.sweep()
        ended = self.now + round(seconds * NS)
        advance(self.places, self._slots, ended, seconds)
        chores = _work_time() - began
        for mixer, lead in self._leads.items():
            mixer.ear["lead"], mixer.ear["pace"] = (started + lead - self.now) / NS, pace
            mixer.ear["budget"] = self.budget.voices
            mixer.run(self._orchestra.render, self._channels)
        self.gate.run(self._channels)
        self.limiter.run(self._channels, out)
        most = (max(int(mixer.ear[key]) for mixer in self.mixers) for key in ("heard", "wanted"))
        self.budget.spent((_work_time() - began - chores) / seconds, *most)

    def _do_chores(self, deadline: float) -> None:
        due = self.now + round(self.block / self.sample_rate * NS)
        while True:
            world = self.time
            try:
                if self._events and world.rate and self._events[0][0] < world.at(due):
                    _, _, seconds, action = heapq.heappop(self._events)
                    action(self.moment_of(seconds))
                elif self._chores:
                    self._chores.popleft()()
                else:
                    return
            except Exception:  # the rest must play on
                log.exception("a change could not be made")
            if _work_time() > deadline:
                return
