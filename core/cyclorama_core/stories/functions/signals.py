"""Signals, timers, and calls of an agent's own actions."""

import logging
from typing import Any

from cyclorama_core.stories.frame import Frame, function
from cyclorama_core.stories.limits import SHORTEST_TIMER_S, STEPS_AN_EDIT
from cyclorama_core.stories.values import CONTAINERS, copied, number, of_class
from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import to_name

log = logging.getLogger("cyclorama.story")
_STEPS_A_NOTE = 20 * STEPS_AN_EDIT

function("self")(lambda frame: frame.agent.name)
function("sender")(lambda frame: frame.sender)
function("value")(lambda frame: copied(frame, frame.value))
function("time", looks_around=True)(lambda frame: frame.stage.scene.seconds)


@function("send")
def send(frame: Frame, entity: Any, signal: Any, value: Any = None) -> None:
    if type(entity) is not str or type(signal) is not str:
        raise Refusal("a signal needs the name of an entity, and its own name")
    frame.stage.send(entity, signal, copied(frame, value) if type(value) in CONTAINERS else value)


@function("cue")
def _cue(frame: Frame, name: Any, value: Any = None) -> None:
    send(frame, "", name, value)


@function("run")
def _run(frame: Frame, action: Any, positional: Any = None, named: Any = None) -> Any:
    return frame.agent.kind.action(action).call(frame, positional or [], named)


@function("inherited")
def _inherited(frame: Frame, action: Any, positional: Any = None, named: Any = None) -> Any:
    routine = frame.agent.kind.inherited(of_class(action, str), frame.owner)
    return routine.call(frame, positional or [], named) if routine else None


@function("handle")
def _handle(frame: Frame, action: Any, ending: Any = "") -> Any:
    """Run an action, if the agent has it, as if this signal were for it."""
    routine = frame.agent.kind.actions.get(action + ending) if type(action) is type(ending) is str else None
    return routine.handle(frame) if routine else None


def _offer_timer(name: str, repeats: bool) -> None:
    @function(name)
    def start(frame: Frame, seconds: Any, action: Any, value: Any = None) -> None:
        if number(seconds) < 0:
            raise Refusal(f"a timer cannot run for {seconds} seconds")
        if of_class(action, str) not in frame.agent.kind.actions:
            to_name(action)  # then it is a signal, for whoever listens
        frame.spend(10)
        wait = max(seconds, SHORTEST_TIMER_S)
        frame.stage.timers.start(frame.agent, action, wait, repeats, copied(frame, value))


_offer_timer("after", repeats=False)
_offer_timer("every", repeats=True)


@function("cancel")
def _cancel(frame: Frame, action: Any) -> None:
    frame.agent.timers.pop(of_class(action, str), None)


@function("note")
def _note(frame: Frame, *parts: Any) -> None:
    frame.spend(_STEPS_A_NOTE)
    text = " ".join(map(str, copied(frame, parts)))[:500]
    log.info("%s: %s", frame.agent.name, "".join(each if each.isprintable() else " " for each in text))
