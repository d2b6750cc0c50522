"""Signals on their way between agents, and the running of the actions that they are for."""

import logging
from collections import deque
from typing import Any

from cyclorama_core.stories import limits
from cyclorama_core.stories.agent import Agent
from cyclorama_core.stories.frame import Code, Frame, Place
from cyclorama_core.stories.kinds import Watch
from cyclorama_core.stories.limits import STEPS_AN_ACTION, Runaway
from cyclorama_core.stories.values import CONTAINERS, copied
from cyclorama_proto.errors import Refusal

log = logging.getLogger("cyclorama.story")
_STEPS_A_TURN, _STEPS_A_DELIVERY = 4000, 10
_STEPS_A_FAULT = 3000
"""Finding the name that was meant takes long."""
_UNSEEN, _NOWHERE = object(), Place()


class Cause:
    """Something from outside, or a timer, with all the signals that follow from it. They keep their order."""

    __slots__ = ("author", "letters", "place", "signals", "steps")

    def __init__(self) -> None:
        self.letters: deque[tuple[Agent, Code, Any, str | None]] = deque()
        self.signals, self.steps = limits.SIGNALS_A_CAUSE, limits.STEPS_A_CAUSE
        self.author: Agent | None = None
        self.place = _NOWHERE
        """Who sent its latest signal, and where."""


class Mail:
    """A new cause goes before those that have had a turn, so that a storm keeps nobody waiting."""

    def __init__(self, frame: Frame) -> None:
        self.touched: dict[Agent, None] = {}
        """Those that have run since they were stored, oldest first."""
        self.troubled: dict[Agent, None] = {}
        self.waiting = self.delivered = 0
        self._frame = frame
        self._fresh: deque[Cause] = deque()
        self._lasting: deque[Cause] = deque()

    @property
    def is_behind(self) -> bool:
        return bool(self._fresh)

    def begin(self) -> Cause:
        self._fresh.append(cause := Cause())
        return cause

    def post(self, cause: Cause, agent: Agent, code: Code, value: Any, sender: str | None) -> None:
        cause.letters.append((agent, code, value, sender))
        cause.signals -= 1
        self.waiting += 1

    def nudge(self, agent: Agent, cause: Cause | None = None) -> None:
        """Have its reflexes look."""
        self.post(cause or self.begin(), agent, _nothing, None, None)

    def deliver(self) -> int:
        """Give one cause a turn. Returns the steps that it took, which are 0 only if nothing waits."""
        if not (self._fresh or self._lasting):
            return 0
        frame, touched, steps, count = self._frame, self.touched, 1, 0
        frame.cause = cause = (self._fresh or self._lasting).popleft()
        letters = cause.letters
        while letters and steps < _STEPS_A_TURN:
            agent, code, frame.value, frame.sender = letters.popleft()
            count += 1
            if agent.is_stopped:
                continue
            frame.agent, frame.steps, frame.depth = agent, STEPS_AN_ACTION, 0
            touched[agent] = None
            try:
                code(frame)
            except Exception as error:
                self.blame(agent, frame.place, error)
            if agent.kind.watches:
                self._let_reflexes_act(agent)
            steps += STEPS_AN_ACTION - frame.steps + _STEPS_A_DELIVERY
        self.waiting, self.delivered, cause.steps = (
            self.waiting - count,
            self.delivered + count,
            cause.steps - steps,
        )
        if letters and (storm := self._storm(cause)):
            culprit = (cause.author, cause.place) if cause.author else (frame.agent, frame.place)
            self.blame(*culprit, Runaway(f"a signal storm: {storm}"))
            self.waiting -= len(letters)
        elif letters:
            self._lasting.append(cause)
        return steps

    def _storm(self, cause: Cause) -> str | None:
        if cause.signals < 0:
            return f"one event led to over {limits.SIGNALS_A_CAUSE:,} signals"
        if cause.steps < 0:
            return f"one event led to over {limits.STEPS_A_CAUSE:,} steps"
        is_flooded = self.waiting > limits.MOST_WAITING and len(cause.letters) > 1
        return f"over {limits.MOST_WAITING:,} signals are waiting" if is_flooded else None

    def _let_reflexes_act(self, agent: Agent) -> None:
        frame, is_settled = self._frame, False
        frame.value = None
        while not is_settled:
            is_settled = True
            for watch in agent.kind.watches:
                if agent.is_stopped:
                    return
                frame.place, frame.locals, frame.depth = watch.place, {}, 0
                try:
                    is_settled &= not _acts(frame, watch)
                except Exception as error:
                    self.blame(agent, frame.place, error)

    def blame(self, agent: Agent, place: Place, error: Exception) -> None:
        self._frame.steps -= _STEPS_A_FAULT
        if isinstance(error, RecursionError):
            error = Runaway("endless recursion: its calls and expressions are nested too deeply")
        why = str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"
        if isinstance(error, Runaway):
            agent.is_stopped, why = True, f"it was stopped, for {why}"
        if not agent.has_left:
            self.troubled[agent] = None
        if agent.note_fault(place, why) == 1:
            log.error("%s", agent.described_faults()[-1])


def _acts(frame: Frame, watch: Watch) -> bool:
    frame.spend(watch.steps)
    now, before = watch.value(frame), frame.agent.seen.get(watch.key, _UNSEEN)
    if (now := copied(frame, now) if type(now) in CONTAINERS else now) == before:
        return False
    frame.agent.seen[watch.key] = now
    if watch.on_change or now:
        watch.routine.offer(frame, now, None if before is _UNSEEN else before)
    return True


def _nothing(_: Frame) -> None:
    pass
