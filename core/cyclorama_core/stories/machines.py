"""Spells out a state machine as actions, triggers and a reflex, so that it needs no engine of its own."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from cyclorama_core.stories import program as p
from cyclorama_core.stories.program import call
from cyclorama_proto.errors import Refusal


def fingerprint(part: object) -> int:
    """It changes with what a part says, but not with where it was written."""

    def unplaced(data: Any) -> Any:
        if isinstance(data, dict):
            return {key: unplaced(each) for key, each in data.items() if key not in ("file", "line")}
        return [unplaced(each) for each in data] if isinstance(data, list | tuple) else data

    return zlib.crc32(msgspec.json.encode(unplaced(msgspec.to_builtins(part))))


def spelt_out(variable: str, transitions: Sequence[p.Transition], others: Iterable[str]) -> p.Kind:
    """`others` are the names of its kind's actions."""
    by_signal: dict[str, list[p.Transition]] = {}
    by_wait: dict[str, list[p.Transition]] = {}
    for each in transitions:
        if (each.signal is None) == (each.after is None):
            raise Refusal(f"the transition to {each.target[:60]!r} needs either a signal or a time")
        if each.signal is not None:
            by_signal.setdefault(each.signal, []).append(each)
        else:
            by_wait.setdefault(f"{variable}:after:{fingerprint(each.after):x}", []).append(each)

    # Under a new name it runs again, as it must to start a wait that has been edited.
    changed = f"{variable}:changed:{fingerprint(sorted(by_wait)):x}"
    groups = {f"{variable}:on:{signal}": group for signal, group in by_signal.items()} | by_wait
    actions = {
        name: p.Action([_case(each, changed) for each in group], "weighted", private=True)
        for name, group in groups.items()
    }
    entering = p.Case(_entering(by_wait))
    actions[changed] = p.Action([entering], parameters=["new", "old"], private=True)
    is_watched = by_wait or any(name.startswith(("enter_", "leave_")) for name in others)
    return p.Kind(
        actions=actions,
        triggers=[p.Trigger(signal, f"{variable}:on:{signal}") for signal in by_signal],
        reflexes=[p.Reflex(p.State(variable), changed, on_change=True)] if is_watched else [],
        file=transitions[0].file,
        line=transitions[0].line,
    )


def _is_among(state: p.Expression, sources: list[str]) -> p.Expression:
    return call("or", *(call("==", state, each) for each in sources)) if sources else p.Value(True)


def _case(transition: p.Transition, changed: str) -> p.Case:
    state, target = p.State(transition.variable), transition.target
    again, move = p.Do(call("run", changed, [target, target])), p.Set(transition.variable, p.Value(target))
    may_stay = target in transition.sources or not transition.sources
    body: list[p.Statement] = [p.Do(call("handle", transition.action))] if transition.action else []
    body.append(p.If(call("==", state, target), [again], [move]) if may_stay else move)
    guards = [_is_among(state, transition.sources), *transition.guards]
    return p.Case(body, guards, weight=transition.weight, file=transition.file, line=transition.line)


def _entering(by_wait: dict[str, list[p.Transition]]) -> list[p.Statement]:
    """A wait repeats, so that one whose guards all fail is tried again."""
    new, old = p.Local("new"), p.Local("old")
    body: list[p.Statement] = [p.Do(call("handle", "leave_", old))]
    for name, group in by_wait.items():
        applies = call("or", *(_is_among(new, each.sources) for each in group))
        start, cancel = p.Do(call("every", group[0].after, name)), p.Do(call("cancel", name))
        body.append(p.If(applies, [start], [cancel], file=group[0].file, line=group[0].line))
    return [*body, p.Do(call("handle", "enter_", new))]
