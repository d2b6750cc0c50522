"""Agents' timers, in the order in which they are due."""

import heapq
import math
from collections.abc import Iterator
from itertools import count
from typing import Any

from cyclorama_core.scene.store import Scene
from cyclorama_core.stories.agent import Agent
from cyclorama_core.stories.attributes import Alarm

_Entry = tuple[float, int, Agent, str, Alarm]
_SLACK = 1024


class Timers:
    """What an agent stores of a timer never changes while it runs, so a beat costs no edit."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._order, self._tidy_at = scene, count(), _SLACK
        self._heap: list[_Entry] = []

    def start(self, agent: Agent, action: str, seconds: float, repeats: bool, value: Any = None) -> None:
        agent.timers[action] = (self._scene.seconds + seconds, float(seconds) if repeats else None, value)
        self.resume(agent, action)

    def resume(self, agent: Agent, action: str) -> None:
        first, interval, value = agent.timers[action]
        agent.timers[action] = alarm = (first, interval, value)  # a new one, so that no older entry counts
        heapq.heappush(self._heap, (self.due_at(alarm), next(self._order), agent, action, alarm))
        if len(self._heap) > self._tidy_at:
            self._heap = sorted(filter(_is_running, self._heap))
            self._tidy_at = 2 * len(self._heap) + _SLACK

    def due_at(self, alarm: Alarm) -> float:
        """Beats that have been missed are left out."""
        (first, interval, _), now = alarm, self._scene.seconds
        if interval is None or first > now:
            return first
        return now + (interval - (now - first) % interval)

    def next_due(self) -> float:
        while self._heap and not _is_running(self._heap[0]):
            heapq.heappop(self._heap)
        return self._heap[0][0] if self._heap else math.inf

    def due(self) -> Iterator[tuple[Agent, str, Alarm]]:
        for _ in range(len(self._heap)):
            if self.next_due() > self._scene.seconds:
                return
            due, _, agent, action, alarm = heapq.heappop(self._heap)
            if alarm[1] is not None:
                beat = due + alarm[1] * (1 + (self._scene.seconds - due) // alarm[1])
                heapq.heappush(self._heap, (beat, next(self._order), agent, action, alarm))
            yield agent, action, alarm


def _is_running(entry: _Entry) -> bool:
    _, _, agent, action, alarm = entry
    return agent.timers.get(action) is alarm and not agent.is_stopped
