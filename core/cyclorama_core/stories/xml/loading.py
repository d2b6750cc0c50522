"""Reads a story's file into a program."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cyclorama_core.effects.cue_scripts import CueScript
from cyclorama_core.stories import casting
from cyclorama_core.stories.functions.paper import from_millimetres
from cyclorama_core.stories.functions.peers import clip_of, voice_of
from cyclorama_core.stories.program import Kind, Program, Role, Trigger, Value, Variable
from cyclorama_core.stories.xml.agents import AgentReader
from cyclorama_core.stories.xml.components import Components
from cyclorama_core.stories.xml.devices import declare_device, device_named, read_script
from cyclorama_core.stories.xml.folder import Folder
from cyclorama_core.stories.xml.gui import read_gui
from cyclorama_core.stories.xml.nodes import Node
from cyclorama_core.stories.xml.outlines import inherit, read_state, sketch
from cyclorama_core.stories.xml.problems import Place, TooMany, listed
from cyclorama_core.stories.xml.recognising import AGENTS, PARTS
from cyclorama_core.stories.xml.scope import Scope
from cyclorama_core.stories.xml.survey import SYSTEM, Device, Outline, Survey, Wiring
from cyclorama_core.stories.xml.values import Declared, at
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.values import to_name, to_token

_USUAL_EVENTS = {"fire": "trigger", "reload": "button1.up"}
"""What the paper's SYSTEM sends to the thing in a participant's hand."""


@dataclass
class LoadedStory:
    program: Program
    scripts: dict[str, CueScript]
    streams: dict[int, str]
    """Those that it uses."""
    devices: list[Device]
    files: list[str]
    """Itself, its components and its assets."""
    notes: list[str]


def load_story(name: str, folder: Folder, wiring: Wiring) -> LoadedStory:
    """Raises `Refusal`, with a line for each problem."""
    story, program = Survey(folder, wiring), Program()
    problems = story.problems
    with suppress(TooMany), problems.at(Place(name, 1)):
        _read(Components(story).read(story.folder.root / name), story, program)
        for place, check in story.checks:
            with problems.at(place):
                check()
    if problems.errors:
        raise problems.refusal()
    checked(casting.check, program, name)
    return LoadedStory(
        program,
        {title: script for title, script in story.scripts.items() if script},
        {number: story.streams[number] for number in sorted(story.streams_used)},
        list(story.devices.values()),
        list(map(story.folder.name_of, story.folder.used)),
        listed(problems.notes),
    )


def _parts(holder: Node, story: Survey) -> Iterator[Node]:
    for node in holder.children:
        with story.problems.at(node.place):
            if node.name not in PARTS:
                raise node.misplaced("a story", PARTS)
            if node.name == "scene":
                node.expect("name")
        yield from _parts(node, story) if node.name == "scene" else [node]


def _read(root: Node, story: Survey, program: Program) -> None:
    parts = Node("story", {}, root.place, list(_parts(root, story)))
    with story.problems.at(root.place):
        root.expect("name", "seed", "version")
        program.seed = checked(Declared("int").read, root.get("seed", "0"), "seed")
    _connect(parts, story)
    agents = _outline(parts, story, program)
    for name, node in agents.items():
        AgentReader(story, story.outlines[name], program.kinds[name]).read(node)
    for number, name in enumerate(program.agents, 1):
        _hear_wand(story, story.outlines[name], program.kinds[name])
        if story.reads_channel:
            program.kinds[name].state["channel"] = Variable("int", number)
    for node in parts.named("gui"):
        with story.problems.at(node.place):
            read_gui(node, story, program)
    for (agent, clip), source in story.clips.items():  # so that each is loaded before it is first played
        program.agents.setdefault(voice_of(agent), Role(attributes={"parent": agent}))
        program.agents[clip_of(agent, clip)] = Role(attributes={"parent": voice_of(agent), **source})


def _connect(parts: Node, story: Survey) -> None:
    """As in the paper, the first stream is the first user, and the second is what that person holds."""
    given = story.given
    story.streams = {1: f"{given.participant}.head", 2: f"{given.participant}.wand"}
    for node in parts.named("stream", "device"):
        with story.problems.at(node.place):
            if node.name == "device":
                declare_device(node, story)
            else:
                node.expect("number", "source", children=False)
                story.streams[Declared("int").read(node.need("number"))] = to_name(node.need("source"))
    story.streams |= given.streams
    for name, fixture in given.devices.items():
        declared = story.devices.get(name.lower(), device_named(name, fixture))
        story.devices[name.lower()] = declared._replace(fixture=checked(to_token, fixture, "devices"))
    for node in parts.named("dmxscript"):
        with story.problems.at(node.place):
            if (name := checked(to_token, node.need("name"), "name")) in story.scripts:
                raise Refusal(f"there is a <dmxscript> {name} already; rename one")
            story.scripts[name] = None
            story.scripts[name] = read_script(node, story)


def _outline(parts: Node, story: Survey, program: Program) -> dict[str, Node]:
    agents: dict[str, Node] = {}
    for node in parts.named(*AGENTS):
        with story.problems.at(node.place):
            if (name := checked(to_name, node.need("name"), "name")) in agents:
                raise Refusal(f"it is in {agents[name].place._replace(agent='')} too; rename one")
            agents[name], story.outlines[name] = node, Outline(name, has_entity=node.name != "prototype")
    for name, node in agents.items():
        outline = story.outlines[name]
        kind = Kind(
            outline.prototypes, read_state(node, outline, story), delegate=node.get("delegate") or None
        )
        program.kinds[name] = at(node.place, kind)
        with story.problems.at(node.place):
            sketch(node, outline, agents)
            node.expect("name", "type", "prototype", "delegate", *("c1", "c2") * (node.name == "region"))
            if kind.delegate:
                Scope(story, outline).entity(Value(kind.delegate), node.place)
            if outline.has_entity:
                program.agents[name] = at(node.place, Role(name, attributes=_box(node)))
    inherit(story, agents)
    for name, node in agents.items():
        for action, signal in {"ENTERED": "enter", "EXITED": "exit"}.items() if node.name == "region" else ():
            for spelt in sorted(each for each in story.outlines[name].actions if each.upper() == action):
                program.kinds[name].triggers.append(at(node.place, Trigger(signal, spelt)))
    return agents


def _box(node: Node) -> dict[str, Any]:
    if node.name != "region":
        return {}
    corners = list(
        zip(*(checked(from_millimetres, node.need(key), key) for key in ("c1", "c2")), strict=True)
    )
    if any(a == b for a, b in corners):
        raise Refusal("c1 and c2 are opposite corners of a box, so make all three of their numbers differ")
    size, middle = [abs(a - b) for a, b in corners], [(a + b) / 2 for a, b in corners]
    return {"region": node.get("name")[:100], "position": middle, "size": size}


def _hear_wand(story: Survey, outline: Outline, kind: Kind) -> None:
    """Unless the story has said for itself what that button does."""
    system = {name.lower() for name in story.outlines.get(SYSTEM, Outline("")).signals}
    for action, button in _USUAL_EVENTS.items():
        is_spoken_for = action in outline.hooked or system & {button, button.removesuffix(".up")}
        if action in outline.actions and not is_spoken_for:
            kind.triggers += [Trigger(button, action, wand) for wand in sorted(outline.wands)]
