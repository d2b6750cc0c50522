"""A <statemachine>, as the engine's transitions."""

from cyclorama_core.stories.program import Transition
from cyclorama_core.stories.xml.actions import Actions
from cyclorama_core.stories.xml.nodes import Node
from cyclorama_core.stories.xml.outlines import names_in
from cyclorama_core.stories.xml.steps import amount, read_guards
from cyclorama_core.stories.xml.values import at
from cyclorama_proto.errors import Refusal, suggest

_AMOUNTS = ("after", "weight")


def read_machine(machine: Node, actions: Actions) -> None:
    machine.expect("name", "start")
    variable, states = machine.get("name", "mode"), [each.need("name") for each in machine.named("state")]
    _check_states([machine.get("start", states[0] if states else "")], states)
    inner = [(each, [state.get("name")]) for state in machine.named("state") for each in state.children]
    for node, sources in [*inner, *((each, []) for each in machine.children)]:
        with actions.story.problems.at(node.place):
            if node.name == "transition":
                _transition(node, actions, variable, sources, states)
            elif sources and node.name in ("enter", "leave"):
                node.expect("pick")
                actions.add(f"{node.name}_{sources[0]}", node)
            elif node.name == "state" and not sources:
                node.expect("name")
            else:
                allowed = ["transition", *(["enter", "leave"] if sources else ["state"])]
                raise node.misplaced("a <state>" if sources else "a <statemachine>", allowed)


def _transition(node: Node, actions: Actions, variable: str, sources: list[str], states: list[str]) -> None:
    node.expect("to", "signal", "after", "weight", "action", "pick", *["from"] * (not sources))
    sources, scope = sources or names_in(node.get("from")), actions.scope()
    _check_states([*sources, node.need("to")], states)
    if bool(node.get("signal")) == bool(node.get("after")):
        raise Refusal('a <transition> needs either signal="..." or after="SECONDS"')
    after, weight = (amount(text, key, node, scope) if (text := node.get(key)) else None for key in _AMOUNTS)
    guards = read_guards(node.named("guard"), scope)
    action = actions.response(node, actions.unnamed(node), has_guards=False)
    signal = node.get("signal") or None
    actions.kind.transitions.append(
        at(node.place, Transition(sources, node.get("to"), signal, after, guards, weight, action, variable))
    )


def _check_states(named: list[str], states: list[str]) -> None:
    for name in named:
        if name not in states:
            raise Refusal(f"the machine has no <state> {name[:60]!r}; {suggest(name, states)}")
