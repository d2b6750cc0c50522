"""Changing the scene. Each of these asks for an ordinary edit."""

from typing import Any

from cyclorama_core.behaviours.behaviour import check_settings
from cyclorama_core.effects import levels
from cyclorama_core.scene.attributes import check_values
from cyclorama_core.sound.files import LONGEST_IN_MEMORY_S
from cyclorama_core.sound.lengths import length_of
from cyclorama_core.stories.frame import Frame, function
from cyclorama_core.stories.functions.sensing import get
from cyclorama_core.stories.functions.signals import send
from cyclorama_core.stories.limits import MOST_AGENTS, Runaway
from cyclorama_core.stories.values import copied, number, of_class
from cyclorama_proto.edits import Attach, Bind, Delete, Put, Update
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.scene import BehaviourSpec
from cyclorama_proto.values import to_name

_THE_ENGINES_OWN = ("story", "state", "memory")


def _table(frame: Frame, values: Any) -> Any:
    return {} if values is None else copied(frame, of_class(values, dict))


def _attributes(frame: Frame, values: Any) -> dict[str, Any]:
    values = _table(frame, values)
    for name in values.keys() & _THE_ENGINES_OWN:
        raise Refusal(f"a story cannot set the attribute {name}")
    return check_values(values)


@function("set")
def set_values(frame: Frame, name: Any, values: Any) -> None:
    """Another agent's variables, attributes, or the channels of a fixture's entity."""
    if type(name) is str and name.startswith(levels.PREFIX):
        _fixture(frame, name, values)
        return
    stage, values = frame.stage, _table(frame, values)
    if agent := stage.agents.get(stage.outbox.existing(name)):
        variables = [key for key in values if key in agent.state]
        for key in variables:
            agent.set(frame, key, values.pop(key))
        if variables and agent is not frame.agent:
            stage.mail.nudge(agent, frame.cause)
    if values:
        stage.outbox.ask(frame, Update(name, _attributes(frame, values)))


@function("fixture")
def _fixture(frame: Frame, name: Any, channels: Any, fade: Any = 0) -> None:
    fixture = of_class(name, str).removeprefix(levels.PREFIX)
    frame.stage.outbox.ask(frame, levels.set_levels(fixture, _table(frame, channels), number(fade)))


@function("make")
def _make(frame: Frame, name: Any, values: Any = None) -> Any:
    frame.stage.outbox.ask(frame, Put(checked(to_name, of_class(name, str)), _attributes(frame, values)))
    return name


@function("spawn")
def _spawn(frame: Frame, name: Any, kind: Any, values: Any = None, state: Any = None) -> Any:
    stage, story, state = frame.stage, frame.agent.settings["story"], _table(frame, state)
    stage.kind(story, of_class(kind, str)).first_values(state)
    if len(stage.agents) + len(stage.outbox.coming) >= MOST_AGENTS:
        raise Runaway(f"it would make over {MOST_AGENTS:,} agents")
    _make(frame, name, values)
    spec = BehaviourSpec("agent", {"story": story, "kind": kind, "state": state})
    stage.outbox.ask(frame, Attach(name, "agent", spec))
    stage.outbox.coming[name] = []
    return name


@function("delete")
def _delete(frame: Frame, name: Any) -> None:
    frame.stage.outbox.ask(frame, Delete(frame.stage.outbox.existing(name)))


@function("bind")
def _bind(frame: Frame, name: Any, attribute: Any, source: Any) -> None:
    outbox = frame.stage.outbox
    outbox.ask(frame, Bind(outbox.existing(name), of_class(attribute, str), of_class(source, str)))


@function("unbind")
def _unbind(frame: Frame, name: Any, attribute: Any) -> None:
    outbox = frame.stage.outbox
    outbox.ask(frame, Bind(outbox.existing(name), of_class(attribute, str), None))


@function("attach")
def _attach(frame: Frame, name: Any, behaviour: Any, settings: Any = None, label: Any = None) -> None:
    outbox, spec = frame.stage.outbox, BehaviourSpec(of_class(behaviour, str), _table(frame, settings))
    check_settings(behaviour, spec.settings)
    outbox.ask(frame, Attach(outbox.existing(name), of_class(label or behaviour, str), spec))


@function("detach")
def _detach(frame: Frame, name: Any, label: Any) -> None:
    frame.stage.outbox.ask(frame, Attach(frame.stage.outbox.existing(name), of_class(label, str), None))


@function("tween")
def _tween(frame: Frame, name: Any, seconds: Any, goals: Any) -> None:
    """It is named as the SDK names one, so `tween-position.done` follows."""
    label = "-".join(["tween", *(key for key in _table(frame, goals) if key != "ease")])
    _attach(frame, name, "tween", {"ease": "smooth", **goals, "duration": seconds}, label)


@function("animate")
def _animate(frame: Frame, name: Any, clip: Any = 0, options: Any = None) -> None:
    set_values(frame, name, {"animation": {**_table(frame, options), "clip": clip}})


def _is_short(frame: Frame, name: Any) -> bool:
    """What lasts is kept in the scene, and not played by a signal, so that it outlives the audio service."""
    values = {key: get(frame, name, key) for key in ("sound", "sound_seconds", "pitch")}
    return bool(length_of(values) * values["pitch"] <= LONGEST_IN_MEMORY_S)


@function("play")
def _play(frame: Frame, name: Any, how: Any = None, options: Any = None) -> None:
    """A sound at a strength, or a clip of an entity that has a model."""
    if not (get(frame, name, "sound") or get(frame, name, "sound_file")):
        _animate(frame, name, 0 if how is None else how, options)
    elif _is_short(frame, name):
        send(frame, name, "play", {"strength": 1.0 if how is None else number(how), "at": None})
    else:
        set_values(frame, name, {"playing": {"started": None}})


@function("stop")
def _stop(frame: Frame, name: Any) -> None:
    if get(frame, name, "playing"):
        set_values(frame, name, {"playing": False})
    send(frame, name, "stop")
