"""An <agent>, a <prototype> or a <region>, as a kind of the engine's."""

import re
from collections.abc import Callable

from cyclorama_core.stories.kinds import START
from cyclorama_core.stories.machines import fingerprint
from cyclorama_core.stories.program import (
    Action,
    Call,
    Case,
    Do,
    Kind,
    Reflex,
    Statement,
    Timer,
    Trigger,
    Value,
    call,
)
from cyclorama_core.stories.xml.actions import Actions, action_name
from cyclorama_core.stories.xml.graphics import source_of
from cyclorama_core.stories.xml.machines import read_machine
from cyclorama_core.stories.xml.nodes import Node
from cyclorama_core.stories.xml.steps import amount, read_guards, timer_action
from cyclorama_core.stories.xml.survey import SYSTEM, Outline, Survey
from cyclorama_core.stories.xml.values import at
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.values import to_name

BUTTON = re.compile(r"(trigger|button[0-9]{1,2})(\.up)?")


class AgentReader:
    def __init__(self, story: Survey, outline: Outline, kind: Kind) -> None:
        self._story, self._outline, self._kind = story, outline, kind
        self._actions = Actions(story, outline, kind)
        self._parts: dict[str, Callable[[Node], None]] = {
            "init": self._init,
            "action": self._action,
            "trigger": self._trigger,
            "reflex": self._reflex,
            "timer": self._timer,
            "statemachine": lambda node: read_machine(node, self._actions),
        }

    def read(self, agent: Node) -> None:
        for node in agent.children:
            with self._story.problems.at(node.place):
                if node.name in self._parts:
                    self._parts[node.name](node)
                elif node.name != "stateset":
                    raise node.misplaced(f"<{agent.name}>", ["stateset", "include", *self._parts])

    def _init(self, node: Node) -> None:
        node.expect()
        action = self._kind.actions[self._actions.add(START, node)]
        if self._outline.prototypes:
            # An edit changes this name, and so has the engine run it again.
            self._kind.actions[own := f"init {fingerprint(action):x}"] = action
            both: list[Statement] = [Do(call("inherited", START)), Do(call("run", own))]
            self._kind.actions[START] = at(node.place, Action([Case(both)], private=True))

    def _action(self, node: Node) -> None:
        node.expect("name", "pick")
        signal = checked(to_name, node.need("name"), "name")
        name = self._actions.add(action_name(signal), node)
        if name != signal:
            self._kind.triggers.append(at(node.place, Trigger(signal, name)))
        if self._outline.name == SYSTEM:
            self._listen(node, SYSTEM, signal, name)

    def _trigger(self, node: Node) -> None:
        node.expect("name", "signal", "source", "action", "pick")
        signal = checked(to_name, node.need("signal"), "signal")
        for each in self._outline.family:
            each.hooked.add(node.get("action"))
        self._listen(
            node, node.get("source"), signal, self._actions.response(node, self._actions.unnamed(node))
        )

    def _listen(self, node: Node, source: str, signal: str, action: str) -> None:
        entity = source_of(self._story, source) if source not in ("", "SELF") else None
        if source == SYSTEM:
            is_button = BUTTON.fullmatch(signal.lower())
            entity, signal = ("wand", signal.lower()) if is_button else ("", signal)
        elif entity and "." not in entity:
            self._actions.scope().entity(Value(entity), node.place)
        self._kind.triggers.append(at(node.place, Trigger(signal, action, entity)))

    def _reflex(self, node: Node) -> None:
        node.expect("name", "state", "action", "pick")
        scope, state = self._actions.scope(), node.get("state")
        if not (state or node.named("guard")):
            raise Refusal('a <reflex> needs a <guard> to wait for, or state="..." to watch')
        guards = [] if state else read_guards(node.named("guard"), scope)
        watch = scope.read(Value(state), node.place) if state else Call("and", guards)
        action = self._actions.response(node, self._actions.unnamed(node), has_guards=bool(state))
        self._kind.reflexes.append(at(node.place, Reflex(watch, action, on_change=bool(state))))

    def _timer(self, node: Node) -> None:
        node.expect("name", "seconds", "repeat", "start", "action", "pick")
        name = timer_action(node.get("name")) if node.get("name") else self._actions.unnamed(node)
        self._actions.response(node, name)
        if node.flag("start", bool(node.get("seconds")) or not node.get("name")):
            seconds = amount(node.need("seconds"), "seconds", node, self._actions.scope())
            if not isinstance(seconds, Value):
                raise Refusal(
                    'its seconds are worked out, so give it start="n", and use <starttimer> in <init>'
                )
            self._kind.timers.append(at(node.place, Timer(seconds.value, name, node.flag("repeat"))))
