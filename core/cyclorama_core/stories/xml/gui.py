"""The paper's Remote GUI: a <gui> is a panel of the console, and an agent that hears its buttons."""

from typing import Any

from cyclorama_core.panels import Control, name_for
from cyclorama_core.stories.functions.paper import numeric
from cyclorama_core.stories.program import Kind, Program, Role, Trigger
from cyclorama_core.stories.xml.actions import Actions
from cyclorama_core.stories.xml.nodes import Node
from cyclorama_core.stories.xml.outlines import names_in
from cyclorama_core.stories.xml.steps import send
from cyclorama_core.stories.xml.survey import Outline, Survey
from cyclorama_core.stories.xml.values import at
from cyclorama_proto.errors import Refusal, checked, suggest

_CONTROLS = {
    "value": ("value", ("unit",), ()),
    "slider": ("slider", ("unit", "min", "max", "step"), ("int", "float")),
    "checkbox": ("switch", (), ("bool",)),
    "choice": ("choice", ("options",), ("str",)),
}
"""For each element: the console's kind, its further attributes, and the types of state that it can set."""


def read_gui(gui: Node, story: Survey, program: Program) -> None:
    gui.expect("title", "agent")
    panel = _add(gui, name_for(gui.need("title")), {"kind": "panel", "label": gui.get("title")}, program)
    actions = Actions(story, Outline(panel), at(gui.place, Kind()))
    for node in gui.children:
        with story.problems.at(node.place):
            agent = node.get("agent", gui.get("agent"))
            control = _button(node) if node.name == "button" else _bound(node, agent, story)
            name = _add(node, f"{panel}.{name_for(control['label'])}", control, program, parent=panel)
            if node.name == "button":
                _on_click(node, name, agent, actions)
    if actions.kind.actions:
        program.kinds[panel], program.agents[panel].kind = actions.kind, panel


def _add(node: Node, name: str, control: dict[str, Any], program: Program, **more: str) -> str:
    if name in program.agents or name in program.kinds:
        raise Refusal(f"the story has something called {name!r} already; give this another title or label")
    valid = checked(Control.model_validate, control | {"order": len(program.agents)})
    program.agents[name] = at(node.place, Role(attributes={"control": dict(valid), **more}))
    return name


def _button(node: Node) -> dict[str, Any]:
    node.expect("label", "agent", "signal", "pick")
    return {"kind": "button", "label": node.get("label") or node.need("signal")}


def _on_click(node: Node, name: str, agent: str, actions: Actions) -> None:
    action = actions.kind.actions[actions.add(name, node)]
    if node.get("signal") or not node.children:
        for case in action.cases:
            case.body.append(send(node, actions.scope(), agent or node.need("agent")))
    actions.kind.triggers.append(at(node.place, Trigger("click", name, name)))


def _bound(node: Node, agent: str, story: Survey) -> dict[str, Any]:
    if node.name not in _CONTROLS:
        raise node.misplaced("a <gui>", [*_CONTROLS, "button"])
    kind, further, types = _CONTROLS[node.name]
    node.expect("label", "agent", "state", *further, children=False)
    story.check_entity(agent := agent or node.need("agent"))
    state, outline = node.need("state"), story.outlines.get(agent)
    if outline and not outline.may_have(state):
        raise Refusal(f"{agent} has no state {state[:60]!r}; {suggest(state, outline.variables)}")
    declared = outline.variables.get(state) if outline else None
    if declared and types and (declared.is_array or declared.type not in types):
        raise Refusal(f"a <{node.name}> cannot set {state}, which is of another type; show it with <value>")
    control: dict[str, Any] = {
        "kind": kind,
        "label": node.get("label", state),
        "of": f"{agent}.state.{state}",
    }
    if kind == "slider":
        step = node.get("step", "1" if declared and declared.type == "int" else "")
        control |= {"low": numeric(node.get("min", "0")), "high": numeric(node.need("max"))}
        control["step"] = numeric(step) if step else None
    return control | {"unit": node.get("unit"), "options": names_in(node.get("options"))}
