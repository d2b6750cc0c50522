"""The XML language's commands that depend on how things stand: showing, control, and an agent's sounds.

The paper hides an agent's picture and its sound apart. So its sounds are under an entity of their own,
which stands beside the agent, and not under it, for as long as that is hidden.
"""

from typing import Any

from cyclorama_core.stories.frame import FUNCTIONS, Frame, function
from cyclorama_core.stories.functions.scenery import set_values
from cyclorama_core.stories.functions.sensing import exists, get
from cyclorama_core.stories.values import of_class
from cyclorama_proto.values import ORIGIN, UNROTATED, as_token

_AT_ITS_PARENT = {"position": list(ORIGIN), "rotation": list(UNROTATED)}


def voice_of(agent: str) -> str:
    return f"{agent}.sounds"


def clip_of(agent: str, clip: str) -> str:
    return f"{voice_of(agent)}.{as_token(clip.lower().replace('.', '-'))}"


def _do(frame: Frame, name: str, *arguments: Any) -> None:
    FUNCTIONS[name].run(frame, *arguments)


def _change(frame: Frame, name: str, values: dict[str, Any]) -> None:
    set_values(frame, name, {key: value for key, value in values.items() if get(frame, name, key) != value})


@function("voice")
def _voice(frame: Frame, agent: Any) -> str:
    place = {"parent": agent, "position": list(ORIGIN)}
    if not get(frame, of_class(agent, str), "visible"):
        place = {key: get(frame, agent, key) for key in place}
    if exists(frame, voice := voice_of(agent)):
        _change(frame, voice, place)
    else:
        _do(frame, "make", voice, place)
    return voice


def _clips(frame: Frame, agent: str) -> list[str]:
    scene, outbox, start = frame.stage.scene, frame.stage.outbox, f"{voice_of(agent)}."
    voice = scene.by_name.get(voice_of(agent))
    slots = sorted(scene.children.get(voice.slot, ())) if voice else []
    names = [*(scene.by_slot[slot].name for slot in slots), *outbox.values]
    frame.spend(len(names))
    return [name for name in dict.fromkeys(names) if name.startswith(start) and exists(frame, name)]


@function("clip")
def _clip(frame: Frame, agent: Any, clip: Any, source: Any, loops: Any = None) -> str:
    """The entity that plays it, on the agent's channel."""
    voice, name = _voice(frame, agent), clip_of(agent, of_class(clip, str))
    if not exists(frame, name):
        _do(frame, "make", name, {"parent": voice, "volume": get(frame, voice, "volume")})
    before = get(frame, name, "sound") or {}
    wanted = {"synth": None, "missing": None} | of_class(source, dict).get("sound", {})
    wanted["group"] = (get(frame, voice, "sound") or {}).get("group")
    wanted["loop"] = before.get("loop", False) if loops is None else loops
    if not before or any(before[key] != value for key, value in wanted.items()):
        set_values(frame, name, {"sound": before | wanted})
    _change(frame, name, {"sound_file": source.get("sound_file")})
    return name


@function("silence")
def _silence(frame: Frame, agent: Any) -> None:
    for name in _clips(frame, frame.stage.outbox.existing(agent)):
        _do(frame, "stop", name)


@function("set_volume")
def _set_volume(frame: Frame, agent: Any, volume: Any) -> None:
    for name in (_voice(frame, agent), *_clips(frame, agent)):
        _change(frame, name, {"volume": volume})


@function("show")
def _show(frame: Frame, agent: Any, is_shown: Any) -> None:
    set_values(frame, agent, {"visible": is_shown})
    if exists(frame, voice_of(agent)):
        _voice(frame, agent)


@function("destroy")
def _destroy(frame: Frame, agent: Any) -> None:
    if exists(frame, voice_of(of_class(agent, str))):
        _do(frame, "delete", voice_of(agent))
    _do(frame, "delete", agent)


@function("placement", looks_around=True)
def _placement(frame: Frame, agent: Any, part: Any) -> Any:
    """In the world. For one that nothing carries, that includes what this action has set."""
    return get(frame, agent, f"world_{part}" if get(frame, agent, "parent") else part)


@function("control")
def _control(frame: Frame, agent: Any, source: Any, room: Any) -> None:
    """An entity, such as a wand, simply carries it. A sensor's pose is in the room's frame."""
    carrier, sensor = (source, None) if source is None or exists(frame, source) else (room, source)
    binding = frame.stage.scene.bindings.get((of_class(agent, str), "position"))
    if binding and binding.source != sensor:
        _do(frame, "unbind", agent, "pose")
    if get(frame, agent, "parent") != carrier or (binding and not sensor):
        here = {part: _placement(frame, agent, part) for part in _AT_ITS_PARENT}
        placed = {} if sensor else _AT_ITS_PARENT if carrier else here
        set_values(frame, agent, {"parent": carrier, **placed})
    if sensor:
        _do(frame, "bind", agent, "pose", sensor)
    if exists(frame, voice_of(agent)):
        _voice(frame, agent)
