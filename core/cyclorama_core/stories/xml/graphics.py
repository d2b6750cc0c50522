"""The commands of <gfxcommand>. The audio engine shares those that make and place an agent."""

import re
from typing import get_args

from cyclorama_core.scene.solids import Shape
from cyclorama_core.stories.program import Expression, Value, call
from cyclorama_core.stories.xml.commands import Engine, Order
from cyclorama_core.stories.xml.scope import SELF
from cyclorama_core.stories.xml.survey import Survey
from cyclorama_core.stories.xml.values import computed, fixed, joined, pattern_of, table
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.values import to_name

GRAPHICS = Engine("graphics")
PLAIN_TYPES = ("model", "abstract", "sound", "audio")
_STREAM = re.compile(r"([0-9]{1,6})(@.*)?")
_MODES = {"occlude": True, "stand-in": "stand-in", "normal": False}
_STAND_IN_M = 0.2


def made(order: Order) -> Expression:
    """Gives the name. An agent is in the scene from the start, so only other things need making."""
    story, name, kind = order.scope.story, order["NAME"], fixed(order["TYPE"])
    if name == SELF or fixed(name) in story.outlines:
        return order.scope.entity(name, order.place)
    if (text := fixed(name)) is not None:
        to_name(text)
    story.made.add(pattern_of(name))
    if kind is None or kind in story.outlines:
        making = call("spawn", call("lookup", "made name"), order["TYPE"])
    elif kind.lower() in PLAIN_TYPES:
        making = call("make", call("lookup", "made name"))
    else:
        raise Refusal(f"there is no type {kind[:60]!r}; {suggest(kind, [*PLAIN_TYPES, *story.outlines])}")
    return call("if", call("exists", call("keep", "made name", name)), call("lookup", "made name"), making)


def source_of(story: Survey, text: str) -> str:
    """The host and the port of a stream are dropped here, so nothing can contact them."""
    return story.stream(int(stream[1])) if (stream := _STREAM.fullmatch(text)) else text


@GRAPHICS.command("system make NAME as TYPE")
def _make(order: Order) -> Expression:
    """As in the paper, it is unseen until it is shown. A prototype's own <init> sees to that."""
    is_plain = (fixed(order["TYPE"]) or "").lower() in PLAIN_TYPES
    return call("show", made(order), False) if is_plain else made(order)


@GRAPHICS.command("AGENT set control SOURCE")
def _control(order: Order) -> Expression:
    story, agent = order.scope.story, order.agent
    return call("control", agent, _source(order), f"{story.given.participant}.room")


def _source(order: Order) -> Expression:
    story, given = order.scope.story, order["SOURCE"]
    if fixed(given) is None and not _STREAM.fullmatch(pattern_of(given)):
        sources = {str(number): each for number, each in story.streams.items()}
        head = call("item", call("split", call("str", given), "@"), 0)
        return call("item", sources, head) if "@" in pattern_of(given) else call("find", sources, head, head)
    if (source := source_of(story, pattern_of(given))).lower() == "none":
        return Value(None)
    for outline in order.scope.outlines_of(order.agent) if source.endswith(".wand") else ():
        outline.wands.add(source)
    return Value(source) if "." in source else order.scope.entity(Value(source), order.place)


def _asset(order: Order, attribute: str) -> Expression | None:
    name, folder = order["FILE"], order.scope.story.folder
    if not (assets := folder.assets(attribute, pattern_of(name))):
        return None
    return Value(*assets.values()) if fixed(name) else call("item", assets, call("lower", call("str", name)))


@GRAPHICS.command("AGENT set model FILE...")
def _model(order: Order) -> Expression:
    if model := _asset(order, "model"):
        return order.set(model=model)
    if (shape := (fixed(order["FILE"]) or "").lower()) in get_args(Shape):
        return order.set(model=None, shape=shape)
    order.note(f"a box stands in, since {order.scope.story.folder.lack('model', pattern_of(order['FILE']))}")
    return order.set(model=None, shape="box", size=_STAND_IN_M)


@GRAPHICS.command("AGENT set image FILE...")
def _image(order: Order) -> Expression:
    if not (image := _asset(order, "image")) and fixed(order["FILE"]) != "none":
        order.note(
            f"it has no image, since {order.scope.story.folder.lack('image', pattern_of(order['FILE']))}"
        )
    return order.set(image=image)


@GRAPHICS.command("world set mode MODE for [agent] AGENT")
def _mode(order: Order) -> Expression:
    if (mode := fixed(order["MODE"])) is None:
        return order.set(occluder=call("item", _MODES, order["MODE"]))
    if mode.lower() not in _MODES:
        raise Refusal(f"there is no mode {mode[:60]!r}; {suggest(mode, _MODES)}")
    return order.set(occluder=_MODES[mode.lower()])


@GRAPHICS.command("world set mask ON for [agent] AGENT")
def _mask(order: Order) -> Expression:
    return order.set(mask=computed("flag", order["ON"]))


def _glide(order: Order, **goal: Expression) -> Expression:
    return call("tween", order.agent, computed("numeric", order["SECONDS"]), table(**goal))


def _animate(order: Order, loop: bool) -> Expression:
    clip = fixed(order["CLIP"])
    return call(
        "animate", order.agent, int(clip) if clip and clip.isdecimal() else order["CLIP"], {"loop": loop}
    )


GRAPHICS.forms |= {
    "system destroy [agent] AGENT": lambda order: call("destroy", order.agent),
    "world add [agent] AGENT": lambda order: call("get", order.agent, "name"),
    "world remove [agent] AGENT": lambda order: call("show", order.agent, False),
    "world show [agent] AGENT": lambda order: call("show", order.agent, True),
    "world hide [agent] AGENT": lambda order: call("show", order.agent, False),
    "AGENT set position POINT...": lambda order: order.set(
        position=computed("from_millimetres", order["POINT"])
    ),
    "AGENT set orientation ANGLES...": lambda order: order.set(
        rotation=computed("from_heading", order["ANGLES"])
    ),
    "AGENT move to POINT... in SECONDS": lambda order: _glide(
        order, position=computed("from_millimetres", order["POINT"])
    ),
    "AGENT turn to ANGLES... in SECONDS": lambda order: _glide(
        order, rotation=computed("from_heading", order["ANGLES"])
    ),
    "AGENT set size SIZE...": lambda order: order.set(size=computed("size_in_metres", order["SIZE"])),
    "AGENT set scale FACTOR": lambda order: order.set(scale=computed("numeric", order["FACTOR"])),
    "AGENT set opacity SHARE": lambda order: order.set(opacity=computed("numeric", order["SHARE"])),
    "AGENT set color COLOR": lambda order: order.set(color=order["COLOR"]),
    "AGENT set text WORDS...": lambda order: order.set(text=joined([order["WORDS"]])),
    "AGENT play [animation] CLIP...": lambda order: _animate(order, loop=False),
    "AGENT loop [animation] CLIP...": lambda order: _animate(order, loop=True),
    "AGENT stop [animation]": lambda order: order.set(animation=None),
}
