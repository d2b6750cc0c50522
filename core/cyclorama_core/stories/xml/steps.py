"""The elements that a case is made of."""

from collections.abc import Callable, Sequence
from functools import partial

from cyclorama_core.stories.kinds import START
from cyclorama_core.stories.program import Case, Do, Expression, Statement, Value, call
from cyclorama_core.stories.xml.asl import read_asl
from cyclorama_core.stories.xml.audio import AUDIO
from cyclorama_core.stories.xml.devices import EFFECTS, set_device
from cyclorama_core.stories.xml.expressions import substituted
from cyclorama_core.stories.xml.graphics import GRAPHICS
from cyclorama_core.stories.xml.guards import read_guard, read_result, value_of
from cyclorama_core.stories.xml.nodes import Node
from cyclorama_core.stories.xml.scope import Scope
from cyclorama_core.stories.xml.survey import SYSTEM
from cyclorama_core.stories.xml.values import Declared, at, computed, fixed
from cyclorama_proto.errors import Refusal, checked, suggest
from cyclorama_proto.values import to_name


def amount(text: str, what: str, node: Node, scope: Scope) -> Expression:
    """Seconds, or a weight."""
    value = computed("numeric", substituted(text, node.place, scope))
    if isinstance(value, Value) and value.value < 0:
        raise node.mistake(f"{what} cannot be below 0, as {value.value} is")
    return value


def send(node: Node, scope: Scope, target_text: str, arguments: Expression | None = None) -> Statement:
    signal = substituted(node.need("signal"), node.place, scope)
    if (name := fixed(signal)) is not None:
        checked(to_name, name, "signal")
    if target_text == SYSTEM:
        return at(node.place, Do(call("cue", signal, arguments)))
    target = scope.entity(substituted(target_text, node.place, scope), node.place)
    takers = scope.outlines_of(target) if scope.story.problems.takes_notes else []
    if name and takers and not any(each.signals & {name, "*"} for each in takers):
        hint = suggest(name, sorted(takers[0].signals))
        scope.story.problems.note(node.place, f"{takers[0].name} has no action {name!r}; {hint}")
    return at(node.place, Do(call("send", target, signal, arguments)))


def _communicate(node: Node, scope: Scope) -> list[Statement]:
    node.expect("signal", "target")
    parts: list[object] = []
    for child in node.children:
        if child.name not in ("arg", "argument"):
            raise child.misplaced("<communicate>", ["arg"])
        child.expect("name", text=True, children=False)
        parts += [child.need("name"), value_of(child.text, Declared(), child.place, scope)]
    return [send(node, scope, node.get("target", "SELF"), call("table", *parts) if parts else None)]


def _asl(node: Node, scope: Scope) -> list[Statement]:
    if node.attributes or node.children:
        raise Refusal("<asl> holds only text; put all of it between <![CDATA[ and ]]>")
    origin = node.place._replace(line=node.text_line or node.place.line)
    return read_asl("".join(node.pieces), origin, scope, partial(read_step, scope=scope))


def timer_action(name: str) -> str:
    return f"timer {name}"


def _timer(node: Node, scope: Scope) -> list[Statement]:
    is_start = node.name == "starttimer"
    node.expect("name", *["seconds"] * is_start, children=False)
    name = node.need("name")
    timers = {key: timer for each in reversed(scope.outline.family) for key, timer in each.timers.items()}
    if name not in timers:
        raise Refusal(f"there is no <timer> {name[:60]!r}; {suggest(name, timers)}")
    if not is_start:
        return [at(node.place, Do(call("cancel", timer_action(name))))]
    usual, repeats = timers[name]
    seconds = amount(node.get("seconds", usual) or node.need("seconds"), "seconds", node, scope)
    return [at(node.place, Do(call("every" if repeats else "after", seconds, timer_action(name))))]


def _inherited(node: Node, scope: Scope) -> list[Statement]:
    node.expect(children=False)
    if scope.action == START:
        raise Refusal("a prototype's <init> runs first by itself; remove <inherited/>")
    if not scope.outline.prototypes:
        raise Refusal('<inherited/> needs a prototype; give the agent prototype="..."')
    return [at(node.place, Do(call("inherited", scope.action)))]


def _log(node: Node, scope: Scope) -> list[Statement]:
    node.expect(text=True, children=False)
    return [at(node.place, Do(call("note", substituted(node.text, node.place, scope))))]


STEPS: dict[str, Callable[[Node, Scope], list[Statement]]] = {
    "result": read_result,
    "communicate": _communicate,
    "gfxcommand": GRAPHICS.translate,
    "audcommand": AUDIO.translate,
    "devcommand": set_device,
    "sfxcommand": EFFECTS.translate,
    "asl": _asl,
    "starttimer": _timer,
    "stoptimer": _timer,
    "inherited": _inherited,
    "log": _log,
}


def read_step(node: Node, scope: Scope) -> list[Statement]:
    with scope.story.problems.at(node.place):
        if node.name not in STEPS:
            raise node.misplaced("what an agent does", STEPS)
        return STEPS[node.name](node, scope)
    return []


def read_guards(nodes: Sequence[Node], scope: Scope) -> list[Expression]:
    guards = []
    for node in nodes:
        with scope.story.problems.at(node.place):
            guards.append(read_guard(node, scope))
    return guards


def read_case(node: Node, scope: Scope, has_guards: bool = True) -> Case:
    """Without `has_guards`, its guards are left to the caller."""
    guards = read_guards(node.named("guard"), scope) if has_guards else []
    body = [each for child in node.children if child.name != "guard" for each in read_step(child, scope)]
    return at(node.place, Case(body, guards))
