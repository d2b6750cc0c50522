"""Runs a world's agents: routes signals, rings timers, and gathers the edits that they ask for. No I/O."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any

from cyclorama_core.behaviours.behaviour import Surroundings
from cyclorama_core.stories.agent import Agent
from cyclorama_core.stories.attributes import Alarm
from cyclorama_core.stories.company import Company
from cyclorama_core.stories.frame import Frame, Place
from cyclorama_core.stories.kinds import START
from cyclorama_core.stories.limits import MOST_WAITING, SHORTEST_TIMER_S, STEPS_A_STATE, Meter, Runaway
from cyclorama_core.stories.machines import fingerprint
from cyclorama_core.stories.mail import Cause, Mail
from cyclorama_core.stories.outbox import Outbox
from cyclorama_core.stories.timers import Timers
from cyclorama_core.stories.values import copied
from cyclorama_proto.edits import Update
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.scene import Signal
from cyclorama_proto.values import to_name

_STEPS_A_SLICE, _MOST_DELEGATIONS = 6000, 16


class Stage:
    def __init__(self, world: Surroundings) -> None:
        self.world, self.scene, self._frame = world, world.scene, Frame()
        self._frame.stage, self._frame.place, self._frame.owner = self, Place(), ""
        self.mail, self.timers, self.outbox = Mail(self._frame), Timers(self.scene), Outbox(self.scene)
        self.company = Company(self.scene, self.mail, self._raise_curtain)
        self.agents, self.kind = self.company.agents, self.company.kind

    def _raise_curtain(self, agent: Agent) -> None:
        if agent.kind.casts_rays:
            self.world.rays()  # now, rather than at its first shot
        for action in list(agent.timers):
            self.timers.resume(agent, action)
        self.mail.post(self.mail.begin(), agent, self._start, None, None)

    def _start(self, frame: Frame) -> None:
        """What has run, or has been set going, does so again only if the story has changed it."""
        agent, kind = frame.agent, frame.agent.kind
        marks = {f"timer {action}": fingerprint(timer) for action, timer in kind.timers.items()}
        before, agent.hooked = agent.hooked, marks | {START: kind.start_mark}
        for key in before.keys() - agent.hooked.keys():
            agent.timers.pop(key.removeprefix("timer "), None)
        for action, timer in kind.timers.items():
            if before.get(f"timer {action}") != marks[f"timer {action}"]:
                self.timers.start(agent, action, max(timer.seconds, SHORTEST_TIMER_S), timer.repeats)
        if START in kind.actions and before.get(START) != kind.start_mark:
            kind.actions[START].hear(frame)

    def hear(self, entity: str, signal: str, value: Any, sender: str | None) -> None:
        """A signal from outside the story."""
        agent, listeners = self.agents.get(entity), self.company.listeners.get((entity, signal))
        if not (listeners or (agent and (signal in agent.kind.handlers or agent.kind.delegate))):
            return
        try:
            if self.mail.waiting > 2 * MOST_WAITING:
                raise Refusal("too many are waiting")
            value = copied(Meter(), value)
        except Refusal as refusal:
            blamed = agent or next(iter(listeners or ()))
            self.mail.blame(
                blamed, Place(), Refusal(f"it was not given the signal {signal[:60]!r}: {refusal}")
            )
            return
        self._route(self.mail.begin(), entity, signal, value, sender)

    def send(self, entity: str, signal: str, value: Any) -> None:
        """For the agent that is running. The bus is spared a signal that only agents listen for."""
        frame = self._frame
        cause, agent = frame.cause, frame.agent
        cause.author, cause.place = agent, frame.place
        if not self._route(cause, entity, signal, value, agent.name):
            self.outbox.announce(
                frame, Signal(entity and self.outbox.existing(entity), checked(to_name, signal), value)
            )
            if entity in self.outbox.coming and entity not in self.agents:
                self.outbox.coming[entity].append((signal, value, agent.name))

    def _route(self, cause: Cause, entity: str, signal: str, value: Any, sender: str | None) -> bool:
        """Returns whether an agent has taken it, and nothing outside the story listens for it."""
        company, mail = self.company, self.mail
        taker = agent = self.agents.get(entity)
        if agent and signal not in agent.kind.handlers:
            taker = self._delegate(agent, signal)
        if taker:
            mail.post(cause, taker, taker.kind.handlers[signal], value, sender)
        if company.listeners and (listeners := company.listeners.get((entity, signal))):
            self._frame.steps -= len(listeners)
            for listener, code in listeners.items():
                mail.post(cause, listener, code, value, sender)
        if agent is None or taker is None or signal in company.sound_cues:
            return False
        return not (agent.overheard and (signal in agent.overheard or "*" in agent.overheard))

    def _delegate(self, agent: Agent, signal: str) -> Agent | None:
        for _ in range(_MOST_DELEGATIONS):
            delegate = self.agents.get(agent.kind.delegate or "")
            if delegate is None or signal in delegate.kind.handlers:
                return delegate
            agent = delegate
        return None

    def look_around(self) -> None:
        for agent in self.company.watchful if not self.mail.is_behind else ():
            self.mail.nudge(agent)

    def perform(self) -> None:
        """Work for a few milliseconds, or until all is done."""
        mail, steps = self.mail, _STEPS_A_SLICE
        for agent, action, alarm in self.timers.due() if not mail.is_behind else ():
            mail.post(mail.begin(), agent, partial(self._ring, action, alarm), alarm[2], agent.name)
        while steps > 0 and (taken := mail.deliver()):
            steps -= taken

    def _ring(self, action: str, alarm: Alarm, frame: Frame) -> None:
        agent = frame.agent
        if agent.timers.get(action) is not alarm:
            return
        if alarm[1] is None:
            del agent.timers[action]
        frame.place = agent.kind.place
        if routine := agent.kind.actions.get(action):
            routine.hear(frame)
        elif ":" in action:  # the wait of a transition that the story no longer has
            agent.timers.pop(action, None)
        else:
            self.send(agent.name, action, frame.value)

    def seconds_free(self) -> float:
        """World time until it has something to do."""
        return 0 if self.mail.waiting else max(0, self.timers.next_due() - self.scene.seconds)

    def to_store(self, first: Sequence[Agent], others: int) -> list[tuple[Agent, Update]]:
        """The changed state of these agents, and of so many others as have waited longest."""
        touched, updates, size = self.mail.touched, [], 0
        free = (each for each in touched if each not in self.outbox.authors)  # those go with their edits
        for index, agent in enumerate([*first, *islice(free, others)]):
            if index >= len(first) and size > STEPS_A_STATE:
                break
            if touched.pop(agent, False) is False:
                continue
            try:
                agent.storing = self.company.record(agent)
            except Refusal as refusal:
                agent.restore(agent.stored)
                self.mail.blame(agent, agent.kind.place, Runaway(f"state that grows without end: {refusal}"))
            size += agent.size
            if agent.storing != agent.stored:
                updates.append((agent, Update(agent.name, agent.storing._asdict())))
        return updates
