"""Variables whose names are made at run time."""

from typing import Any

from cyclorama_core.stories.frame import Frame, function
from cyclorama_core.stories.functions.scenery import set_values
from cyclorama_core.stories.functions.sensing import get
from cyclorama_core.stories.values import CLASSES, copied, number, of_class, room_for
from cyclorama_proto.errors import Refusal, suggest


@function("keep")
def _keep(frame: Frame, name: Any, value: Any) -> Any:
    frame.locals[of_class(name, str)] = value
    return value


@function("lookup", looks_around=True)
def _lookup(frame: Frame, name: Any) -> Any:
    agent = frame.agent
    if of_class(name, str) in frame.locals:
        return frame.locals[name]
    if name in agent.state:
        return agent.state[name]
    if name == "SELF":
        return agent.name
    if name == "ARGS":
        return copied(frame, frame.value)
    owner, _, last = name.rpartition(".")
    if owner == "ARGS":
        arguments = {"SOURCE": frame.sender} | (frame.value if type(frame.value) is dict else {})
        frame.spend(len(arguments))
        if last not in arguments:
            raise Refusal(f"the signal has no argument {last[:60]!r}; {suggest(last, arguments)}")
        return copied(frame, arguments[last])
    if not owner:
        raise Refusal(f"there is no variable {name[:60]!r}; {suggest(name, [*frame.locals, *agent.state])}")
    return get(frame, agent.name if owner == "SELF" else owner, last)


@function("assign")
def _assign(frame: Frame, name: Any, value: Any) -> None:
    """Unlike `Set`, it converts the value to the variable's type, and makes a variable that is missing."""
    agent, (owner, _, last) = frame.agent, of_class(name, str).rpartition(".")
    if name in frame.locals:
        frame.locals[name] = value
    elif name in agent.state:
        agent.set(frame, name, _converted(agent.type_of(name), value))
    elif owner:
        owner = agent.name if owner == "SELF" else owner
        other = frame.stage.agents.get(owner)
        set_values(frame, owner, {last: _converted(other.type_of(last), value) if other else value})
    else:
        room_for(len(agent.state) + 1)
        agent.state[name] = copied(frame, value)


def _converted(wanted: Any, value: Any) -> Any:
    if wanted == "bool" and type(value) is str:
        return value.strip().lower() not in ("", "0", "false", "no", "n", "off")
    if wanted in ("bool", "int", "float", "str") and type(value) in (bool, int, float, str):
        is_numeral = type(value) is str and wanted != "str"
        return CLASSES[wanted](number(float(value)) if is_numeral else value)
    return value
