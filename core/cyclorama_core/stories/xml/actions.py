"""An agent's actions: those that it names, and those that its triggers, reflexes and the like hold."""

from dataclasses import dataclass
from typing import Literal

from cyclorama_core.stories.kinds import START
from cyclorama_core.stories.program import Action, Case, Do, Kind, call
from cyclorama_core.stories.xml.nodes import Node
from cyclorama_core.stories.xml.scope import Scope
from cyclorama_core.stories.xml.steps import amount, read_case
from cyclorama_core.stories.xml.survey import Outline, Survey
from cyclorama_core.stories.xml.values import at
from cyclorama_proto.errors import Refusal, suggest

_PICKS: dict[str, Literal["first", "all", "weighted"]] = {
    "first": "first",
    "all": "all",
    "random": "weighted",
}


def action_name(signal: str) -> str:
    """The engine's `start` is the story's <init>."""
    return f"on {signal}" if signal == START else signal


@dataclass
class Actions:
    story: Survey
    outline: Outline
    kind: Kind

    def scope(self, action: str = "") -> Scope:
        return Scope(self.story, self.outline, action)

    def add(self, name: str, node: Node, has_guards: bool = True) -> str:
        """An action of the node's cases or, if it has none, of the node as the one case."""
        if name in self.kind.actions:
            first = self.kind.actions[name]
            raise Refusal(
                f"this <{node.name}> is in {first.file}, line {first.line} too; rename or join them"
            )
        cases = []
        for child in node.children if node.named("case") else ():
            with self.story.problems.at(child.place):
                if has_guards or child.name != "guard":
                    cases.append(self._case(name, child, node))
        cases = cases if node.named("case") else [read_case(node, self.scope(name), has_guards)]
        pick = node.get("pick", "random" if any(case.weight for case in cases) else "first").lower()
        if pick not in _PICKS:
            raise Refusal(f"pick cannot be {pick[:60]!r}; {suggest(pick, _PICKS)}")
        self.kind.actions[name] = at(node.place, Action(cases, _PICKS[pick], private=node.name != "action"))
        return name

    def _case(self, action: str, node: Node, holder: Node) -> Case:
        if node.name != "case":
            raise Refusal(f"this <{holder.name}> has cases, so put <{node.name[:60]}> in one of them")
        node.expect("name", "weight")
        case = read_case(node, scope := self.scope(action))
        case.name = node.get("name")
        case.weight = amount(node.get("weight"), "a weight", node, scope) if node.get("weight") else None
        return case

    def response(self, node: Node, name: str, has_guards: bool = True) -> str:
        """The action of a trigger, a reflex, a timer or a transition: the one it names, or what it holds."""
        if not (named := node.get("action")):
            return self.add(name, node, has_guards)
        if len(node.named("guard")) < len(node.children):
            raise Refusal(f"this <{node.name}> names an action and holds steps too; keep one or the other")
        if not any(named in each.actions for each in self.outline.family):
            raise Refusal(
                f"there is no action {named[:60]!r}; {suggest(named, sorted(self.outline.actions))}"
            )
        self.add(name, node, has_guards)
        self.kind.actions[name].cases[0].body.append(at(node.place, Do(call("handle", action_name(named)))))
        return name

    def unnamed(self, node: Node) -> str:
        """One with a name takes the place of a prototype's of that name."""
        return f"{node.name} {node.get('name') or f'{len(self.kind.actions)} of {self.outline.name}'}"
