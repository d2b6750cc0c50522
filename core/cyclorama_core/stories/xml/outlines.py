"""A first pass over the agents, for their state and their signals, so that any may name any other."""

import re
from collections.abc import Iterator, Mapping

from cyclorama_core.stories.limits import MOST_ITEMS, MOST_NODES, MOST_PROTOTYPES
from cyclorama_core.stories.program import Variable
from cyclorama_core.stories.xml.graphics import PLAIN_TYPES
from cyclorama_core.stories.xml.nodes import Node
from cyclorama_core.stories.xml.scope import RESERVED
from cyclorama_core.stories.xml.survey import Outline, Survey
from cyclorama_core.stories.xml.values import TYPES, Declared, at
from cyclorama_proto.errors import Refusal, suggest

_MOST_INHERITED = 8 * MOST_NODES
_VARIABLE = re.compile(r"[^\W\d]\w{0,63}")


def names_in(text: str) -> list[str]:
    return [name.strip() for name in text.split("," if "," in text else None) if name.strip()]


def _variable(node: Node, declared: Declared) -> Variable:
    node.expect("name", "array", "size", text=True, children=False)
    value = declared.read(node.text) if node.text else declared.empty
    if size := node.get("size"):
        if not (size.isdecimal() and len(size) < 9 and len(value) <= int(size) <= MOST_ITEMS):
            raise Refusal(f"size must be from {len(value)} to {MOST_ITEMS:,}, not {size[:20]!r}")
        value += [declared.item.empty] * (int(size) - len(value))
    return at(node.place, Variable("list" if declared.is_array else declared.type, value))


def _declarations(agent: Node, story: Survey) -> Iterator[Node]:
    for child in agent.named("stateset"):
        with story.problems.at(child.place):
            child.expect()
        yield from child.children
    yield from agent.named("statemachine")


def read_state(agent: Node, outline: Outline, story: Survey) -> dict[str, Variable]:
    state: dict[str, Variable] = {}
    for node in _declarations(agent, story):
        with story.problems.at(node.place):
            is_machine = node.name == "statemachine"
            name = node.get("name", "mode") if is_machine else node.need("name")
            if not _VARIABLE.fullmatch(name):
                raise Refusal(f"{name[:70]!r} cannot name a state; use up to 64 letters, digits and _")
            if name in RESERVED:
                raise Refusal(f"every agent has {name} already; remove this, and set it in <init> if need be")
            if name in outline.variables:
                raise Refusal(f"the state {name} is declared twice; remove one")
            outline.variables[name] = Declared("str" if is_machine else "any")
            if is_machine:
                first = next((each.get("name") for each in node.named("state")), "")
                state[name] = at(node.place, Variable("str", node.get("start", first)))
            elif node.name in TYPES:
                outline.variables[name] = Declared(
                    TYPES[node.name], node.flag("array", "size" in node.attributes)
                )
                if node.get("size") and not outline.variables[name].is_array:
                    raise Refusal('size is for an array; remove array="n"')
                state[name] = _variable(node, outline.variables[name])
            else:
                raise node.misplaced("a <stateset>", TYPES)
    return state


def sketch(agent: Node, outline: Outline, agents: Mapping[str, Node]) -> None:
    machines = [
        each for machine in agent.named("statemachine") for each in (machine, *machine.named("state"))
    ]
    hooks = [*agent.named("trigger"), *(each for holder in machines for each in holder.named("transition"))]
    outline.actions = {each.get("name") for each in agent.named("action")}
    outline.signals = outline.actions | {each.get("signal") for each in hooks if each.get("signal")}
    outline.signals |= {"*"} if agent.get("delegate") else set()
    outline.timers = {
        each.get("name"): (each.get("seconds"), each.flag("repeat")) for each in agent.named("timer")
    }
    states: dict[str, Node] = {}
    for state in (each for each in machines if each.name == "state" and each.get("name")):
        if states.setdefault(state.get("name"), state) is not state:
            raise state.mistake("an agent cannot have two of <state> with one name; rename one")
    kind = agent.get("type", "model")
    for name in [*([] if kind.lower() in PLAIN_TYPES else [kind]), *names_in(agent.get("prototype"))]:
        if name not in agents:
            raise Refusal(f"there is no type or prototype {name[:60]!r}; {suggest(name, ['model', *agents])}")
        outline.prototypes.append(name)


def inherit(story: Survey, agents: Mapping[str, Node]) -> None:
    """Give each outline what its prototypes have, and tell those of their heirs."""
    above: dict[str, list[str]] = {}
    parts = 0

    def ancestors(name: str, below: list[str]) -> list[str]:
        if name in below:
            circle = " -> ".join([*below[below.index(name) :], name])
            raise agents[name].mistake(f"its prototypes go round in a circle: {circle}; break it")
        if name not in above and len(below) <= MOST_PROTOTYPES:
            lines = ([each, *ancestors(each, [*below, name])] for each in story.outlines[name].prototypes)
            above[name] = list(dict.fromkeys(each for line in lines for each in line))
        if name not in above or len(above[name]) > MOST_PROTOTYPES:
            raise agents[name].mistake(f"an agent has at most {MOST_PROTOTYPES} prototypes in all")
        return above[name]

    for name, node in agents.items():
        outline = story.outlines[name]
        with story.problems.at(node.place):
            for prototype in (story.outlines[each] for each in ancestors(name, [])):
                parts += len(prototype.variables) + len(prototype.signals) + len(prototype.timers)
                if parts > _MOST_INHERITED:
                    raise Refusal(f"a story's agents inherit at most {_MOST_INHERITED:,} parts in all")
                prototype.heirs.append(outline)
                outline.variables = prototype.variables | outline.variables
                outline.timers = prototype.timers | outline.timers
                outline.actions |= prototype.actions
                outline.signals |= prototype.signals
        if name not in above:  # one report of a circle is enough
            outline.prototypes = []
