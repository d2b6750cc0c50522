"""Asking about the agents of stories."""

from typing import Annotated, Any

from msgspec import Meta, Struct


class AgentOrder(Struct):
    """Asks for agents as they are now, which may be a little ahead of the scene."""

    names: list[str] | None = None
    """None asks for all. A name that is no agent's is left out."""
    containing: str = ""
    """Only those with this in their name or their kind's."""
    limit: Annotated[int, Meta(ge=0)] = 10_000


class AgentView(Struct):
    """An agent as people read it."""

    story: str
    kind: str
    state: dict[str, Any]
    signals: list[str]
    """Those for which it has an action."""
    timers: dict[str, float]
    """Seconds of world time until each is due."""
    stopped: bool
    faults: list[str]


class Agents(Struct, tag=True):
    """By name. Those with faults come first."""

    agents: dict[str, AgentView]
