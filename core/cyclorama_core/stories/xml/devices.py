"""<devcommand>, and the DMX scripts that <sfxcommand> plays. Only the site file says where a device is."""

from functools import partial
from typing import Any

from cyclorama_core.effects import cue_scripts
from cyclorama_core.effects.cue_scripts import CueScript
from cyclorama_core.effects.levels import FIXTURE_TYPE, check_fade, to_channel
from cyclorama_core.stories.functions.paper import numeric
from cyclorama_core.stories.program import Do, Expression, Local, Statement, Value, call
from cyclorama_core.stories.xml.commands import Engine, Order
from cyclorama_core.stories.xml.expressions import substituted
from cyclorama_core.stories.xml.nodes import Node
from cyclorama_core.stories.xml.scope import Scope
from cyclorama_core.stories.xml.survey import Device, Outline, Survey
from cyclorama_core.stories.xml.values import at, computed, fixed, joined
from cyclorama_proto.errors import Refusal, checked, suggest
from cyclorama_proto.values import to_token

_PAPERS_DEVICES = {"hapticvest": "vest"}


def device_named(name: str, fixture: str) -> Device:
    return Device(name, checked(to_token, fixture, "fixture"), _PAPERS_DEVICES.get(name.lower()))


def declare_device(node: Node, story: Survey) -> None:
    node.expect("name", "fixture", "type", "first", children=False)
    name, first = node.need("name"), node.get("first")
    if first not in ("", "0", "1"):
        raise Refusal(f"first is the number of the device's first channel, 0 or 1, and not {first[:20]!r}")
    device = device_named(name, node.get("fixture", name))
    kind = FIXTURE_TYPE.check(node.get("type")) if node.get("type") else device.type
    story.devices[name.lower()] = device._replace(type=kind, first=int(first) if first else None)


def _setting(node: Node, scope: Scope) -> list[Expression]:
    """The fixture, its channel, the level and the seconds of the fade."""
    node.expect("device", "channel", "fade", "hold", text=True, children=False)
    node.flag("hold")
    texts = node.need("device"), node.get("channel", "1"), node.text, node.get("fade", "0")
    name, channel, level, fade = (substituted(text, node.place, scope) for text in texts)
    devices = scope.story.devices
    if (text := fixed(name)) is None:
        key = call("lower", call("str", name))
        firsts = {each: 0 for each, device in devices.items() if device.first == 0}
        fixture: Expression = call(
            "find", {each: device.fixture for each, device in devices.items()}, key, name
        )
        first: Expression = call("find", firsts, key, 1)
    else:
        device = devices[text.lower()] = devices.get(text.lower()) or device_named(text, text)
        fixture, first = Value(device.fixture), Value(_first(node, scope, device, channel))
    channel = computed("device_channel", channel, first) if node.get("channel") else Value("0")
    if isinstance(channel, Value):
        checked(to_channel, channel.value, "channel")
    if isinstance(fade := computed("numeric", fade), Value):
        check_fade(fade.value)
    return [fixture, channel, computed("from_dmx", level), fade]


def _first(node: Node, scope: Scope, device: Device, channel: Expression) -> int:
    """The paper's Figure 6 switches its vest's channels on from 1 to 8, and off in a loop from 0 to 7."""
    if device.first is not None:
        return device.first
    if not (isinstance(channel, Local) and channel.name in scope.from_zero):
        return 1
    scope.story.problems.note(
        node.place,
        f"channels count from 1, but the loop counts {channel.name} from 0, so 0 is taken as the first here; "
        f'count from 1, or say which you mean with <device name="{node.get("device")}" first="..."/>',
    )
    return 0


def set_device(node: Node, scope: Scope) -> list[Statement]:
    fixture, channel, level, fade = _setting(node, scope)
    return [at(node.place, Do(call("fixture", fixture, call("table", channel, level), fade)))]


def read_script(node: Node, story: Survey) -> CueScript | None:
    node.expect("name", "loop")
    scope, steps, seconds = Scope(story, Outline("")), list[dict[str, Any]](), 0.0
    errors = len(story.problems.errors)
    for child in node.children:
        with story.problems.at(child.place):
            if child.name == "wait":
                child.expect("seconds", children=False)
                if (wait := numeric(child.need("seconds"))) < 0:
                    raise Refusal(f"a wait cannot be {wait} seconds")
                seconds += wait
            elif child.name != "devcommand":
                raise child.misplaced("a <dmxscript>", ("devcommand", "wait"))
            elif "@" in "".join([child.text, *child.attributes.values()]):
                raise Refusal("a DMX script has no variables; write the value, or use an action")
            else:
                fixture, channel, level, fade = (
                    each.value for each in _setting(child, scope) if isinstance(each, Value)
                )
                steps.append({"at": seconds, "fixture": fixture, "levels": {channel: level}, "fade": fade})
    if len(story.problems.errors) > errors:
        return None
    length = max([seconds, *(step["at"] + step["fade"] for step in steps)])
    return checked(CueScript.model_validate, {"steps": steps, "loop": node.flag("loop"), "length": length})


def _cue(suffix: str, order: Order) -> Expression:
    script, scripts = order["SCRIPT"], order.scope.story.scripts
    if (name := fixed(script)) is not None and name not in scripts:
        raise Refusal(f"there is no <dmxscript> {name[:60]!r}; {suggest(name, scripts)}")
    return call("send", joined([Value(cue_scripts.PREFIX), script]), joined([script, Value(suffix)]))


EFFECTS = Engine("effects", {"play SCRIPT": partial(_cue, ""), "stop SCRIPT": partial(_cue, ".stop")})
