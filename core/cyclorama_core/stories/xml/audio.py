"""The commands of <audcommand>."""

from typing import Any

from cyclorama_core.plugins import registry
from cyclorama_core.sound.attributes import VOLUME
from cyclorama_core.stories.program import Expression, Value, call
from cyclorama_core.stories.xml.commands import Engine, Order
from cyclorama_core.stories.xml.graphics import GRAPHICS, made
from cyclorama_core.stories.xml.values import computed, fixed, pattern_of, table
from cyclorama_proto.values import to_token

_MOST_KEPT_READY = 32
"""Of the sounds that one name may turn out to mean. Others are loaded as they are first played."""
_SHARED = ("AGENT set control", "AGENT set position", "AGENT set orientation", "AGENT move", "AGENT turn")
AUDIO = Engine("audio", {form: each for form, each in GRAPHICS.forms.items() if form.startswith(_SHARED)})


def _sources(order: Order) -> dict[str, dict[str, Any]]:
    """The attributes that give each sound that may be meant, by its name in lower case."""
    folder, pattern = order.scope.story.folder, pattern_of(order["CLIP"])
    if assets := folder.assets("sound_file", pattern):
        return {name: {"sound_file": digest} for name, digest in assets.items()}
    if pattern.lower() in registry.names("sound_models"):
        return {pattern.lower(): {"sound": {"synth": pattern.lower()}}}
    order.note(f"it is silent, since {folder.lack('sound_file', pattern)}")
    missing = f"{str(order.place)[-100:]}: {folder.lack('sound_file', pattern)[:390]}"
    return {pattern.lower(): {"sound": {"missing": missing}}}


def _clip(order: Order, loops: bool | None = None) -> Expression:
    agent, sources = order.agent, _sources(order)
    for outline in order.scope.outlines_of(agent) if len(sources) <= _MOST_KEPT_READY else ():
        for text in sources if outline.has_entity else ():
            order.scope.story.clips.setdefault((outline.name, text), sources[text])
    if fixed(order["CLIP"]) is not None:
        return call("clip", agent, *sources.popitem(), loops)
    name = call("lower", call("str", order["CLIP"]))
    return call("clip", agent, name, call("item", sources, name), loops)


def _volume(order: Order) -> Expression:
    if isinstance(gain := computed("numeric", order["GAIN"]), Value):
        VOLUME.check(gain.value)
    return gain


@AUDIO.command("CHANNEL show [agent] AGENT")
def _show(order: Order) -> Expression:
    channel = fixed(order["CHANNEL"])
    group = order["CHANNEL"] if channel is None else None if channel.lower() == "world" else to_token(channel)
    sound = table(group=group) if group else None
    return call("set", call("voice", order.agent), table(visible=True, sound=sound))


@AUDIO.command("CHANNEL hide [agent] AGENT", "CHANNEL remove [agent] AGENT")
def _hide(order: Order) -> Expression:
    return call("set", call("voice", order.agent), {"visible": False})


AUDIO.forms |= {
    "system make NAME as TYPE": made,
    "system destroy [agent] AGENT": lambda order: call("delete", call("voice", order.agent)),
    "CHANNEL add [agent] AGENT": GRAPHICS.forms["world add [agent] AGENT"],
    "AGENT play CLIP...": lambda order: call("play", _clip(order, loops=False)),
    "AGENT loop CLIP...": lambda order: call("play", _clip(order, loops=True)),
    "AGENT stop": lambda order: call("silence", order.agent),
    "AGENT stop CLIP...": lambda order: call("stop", _clip(order)),
    "AGENT set volume GAIN": lambda order: call("set_volume", order.agent, _volume(order)),
    "AGENT set volume GAIN for CLIP...": lambda order: call(
        "set", _clip(order), table(volume=_volume(order))
    ),
}
