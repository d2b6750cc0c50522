"""Agents and their faults, as people read them."""

import heapq

from cyclorama_core.stories.agent import Agent
from cyclorama_core.stories.attributes import STATE
from cyclorama_core.stories.stage import Stage
from cyclorama_proto.agents import AgentOrder, Agents, AgentView
from cyclorama_proto.errors import Refusal

_MOST_FAULTY = 20


def describe(stage: Stage, order: AgentOrder) -> Agents:
    """An entity whose `state` is kept by another behaviour, such as an actor, is listed too."""
    agents, stateful, words = stage.agents, stage.company.stateful, order.containing.casefold()
    names = agents.keys() | stateful if order.names is None else order.names
    kinds = {name: _kind(stage, name) for name in names if name in agents or name in stateful}
    found = (name for name, kind in kinds.items() if words in f"{name}\n{kind}".casefold())
    first = heapq.nsmallest(
        order.limit, found, key=lambda name: (not (name in agents and agents[name].faults), name)
    )
    return Agents({name: _view(stage, name, kinds[name]) for name in first})


def _kind(stage: Stage, name: str) -> str:
    if agent := stage.agents.get(name):
        return str(agent.settings["kind"])
    return ", ".join(spec.type for spec in stage.scene.by_name[name].behaviours.values() if not spec.run)


def _view(stage: Stage, name: str, kind: str) -> AgentView:
    if not (agent := stage.agents.get(name)):
        return AgentView("", kind, STATE.of(stage.scene.by_name[name].values), [], {}, False, [])
    try:
        state = agent.record().state
    except Refusal:  # it is about to be stopped for that
        state = agent.stored.state
    signals, timers, faults = sorted(agent.kind.handlers), _timers(stage, agent), agent.described_faults()
    return AgentView(agent.settings["story"], kind, state or {}, signals, timers, agent.is_stopped, faults)


def _timers(stage: Stage, agent: Agent) -> dict[str, float]:
    """The waits of a machine's transitions are shown as one, under its variable."""
    due = sorted((stage.timers.due_at(alarm), action) for action, alarm in agent.timers.items())
    return {action.partition(":")[0]: round(max(0, at - stage.scene.seconds), 1) for at, action in due[::-1]}


def faults_of(stage: Stage) -> list[str]:
    troubled = sorted(stage.mail.troubled, key=lambda agent: not agent.is_stopped)
    faults = [fault for agent in troubled[:_MOST_FAULTY] for fault in agent.described_faults()]
    more = len(troubled) - _MOST_FAULTY
    return faults + [f"{more} more agents have faults; see /api/agents"] * (more > 0)
