"""Checks a program, and joins each kind with its prototypes."""

from functools import lru_cache, partial
from typing import Any

import msgspec
from msgspec.structs import replace

from cyclorama_core.stories import program as p
from cyclorama_core.stories.compiler import Compiler
from cyclorama_core.stories.frame import Place
from cyclorama_core.stories.kinds import START, Kind, Watch, in_turn
from cyclorama_core.stories.limits import DEEPEST_PROGRAM, MOST_AGENTS, MOST_NODES, MOST_PROTOTYPES
from cyclorama_core.stories.machines import fingerprint, spelt_out
from cyclorama_core.stories.routine import Routine
from cyclorama_core.stories.values import first_value
from cyclorama_proto.errors import Refusal, suggest

_PARTS_A_NODE = 10


def read_program(data: Any) -> p.Program:
    level, parts = [data], 0
    for _ in range(DEEPEST_PROGRAM):
        holders = (each for each in level if isinstance(each, dict | list | tuple))
        level = [part for each in holders for part in (each.values() if isinstance(each, dict) else each)]
        if (parts := parts + len(level)) > _PARTS_A_NODE * MOST_NODES:
            raise Refusal(f"a story has at most {MOST_NODES:,} parts; divide it", "too_large")
    if level:
        raise Refusal("the story is nested too deeply; divide its longest action", "too_large")
    if isinstance(data, dict) and data.get("format", p.FORMAT) != p.FORMAT:
        raise Refusal(f"the story is of format {str(data['format'])[:20]}, and this version reads {p.FORMAT}")
    try:
        return msgspec.convert(data, p.Program)
    except msgspec.ValidationError as error:
        raise Refusal(f"this is not a story: {str(error)[:400]}") from None


def kinds_of(program: p.Program) -> dict[str, Kind]:
    """Raises `Refusal`, with the file and the line, if the program cannot run."""
    try:
        return _linked(msgspec.msgpack.encode(program))
    except (TypeError, OverflowError, UnicodeError, RecursionError) as error:
        raise Refusal(f"the story has a value that cannot be stored: {error}") from None


@lru_cache(maxsize=32)
def _linked(packed: bytes) -> dict[str, Kind]:
    """The world checks a story as it is given, and then needs it again to run it."""
    linker = _Linker(read_program(msgspec.msgpack.decode(packed)))
    try:
        return linker.link()
    except Refusal as refusal:
        where = filter(None, [str(linker.compiler.place), linker.subject.rpartition("/")[2][:130]])
        raise Refusal(": ".join([*where, str(refusal)]), refusal.reason) from None


class _Linker:
    def __init__(self, program: p.Program) -> None:
        self.compiler, self.subject, self._program = Compiler(), "", program
        self._lineages: dict[str, list[str]] = {}
        self._routines: dict[str, dict[str, Routine]] = {}
        self._starts: dict[str, int] = {}
        self._only_prototypes = {each for kind in program.kinds.values() for each in kind.prototypes}
        """These may lack a variable or an action that their heirs have."""
        self._only_prototypes -= {role.kind for role in program.agents.values()}

    def link(self) -> dict[str, Kind]:
        for name, own in self._program.kinds.items():
            self.subject = name
            self._routines[name] = self._compiled(name, own)
            self._lineage(name)
            self._starts[name] = fingerprint(own.actions[START]) if START in own.actions else 0
        kinds = {}
        for name in self._program.kinds:
            try:
                kinds[name] = self._kind(name)
            except Refusal as refusal:
                if refusal.reason == "too_large" or name not in self._only_prototypes:
                    raise
        if len(self._program.agents) > MOST_AGENTS:
            raise Refusal(f"a world has at most {MOST_AGENTS:,} agents", "too_large")
        for name, role in self._program.agents.items():
            self.subject = name
            self.compiler.at(role, Place())
            if role.kind is not None:
                self.compiler.count(len(kinds[self._known(role.kind)].first_values(role.state)) // 8)
        for kind in kinds.values():
            kind.casts_rays = self.compiler.casts_rays
        return kinds

    def _known(self, kind: str) -> str:
        if kind not in self._program.kinds:
            raise Refusal(f"there is no kind {kind[:60]!r}; {suggest(kind, self._program.kinds)}")
        return kind

    def _compiled(self, name: str, own: p.Kind) -> dict[str, Routine]:
        place = self.compiler.at(own, Place())
        for key, variable in own.state.items():
            self.compiler.at(variable, place)
            first_value(key, variable.type, variable.value)
        return {key: Routine(key, each, name, self.compiler, place) for key, each in own.actions.items()}

    def _lineage(self, name: str, heirs: tuple[str, ...] = ()) -> list[str]:
        """Left to right and depth first, but a prototype comes after all of its heirs."""
        if name in heirs:
            raise Refusal(f"its prototypes go round in a circle: {' → '.join([*heirs, name])[:300]}")
        if name not in self._lineages and len(heirs) <= MOST_PROTOTYPES:
            prototypes = dict.fromkeys(self._program.kinds[self._known(name)].prototypes)
            above = [each for own in prototypes for each in self._lineage(own, (*heirs, name))]
            self.compiler.count(len(above) // 8)
            self._lineages[name] = [name, *reversed(dict.fromkeys(reversed(above)))]
        if name not in self._lineages or len(self._lineages[name]) > MOST_PROTOTYPES + 1:
            raise Refusal(f"a kind has at most {MOST_PROTOTYPES} prototypes in all", "too_large")
        return self._lineages[name]

    def _hooks(self, parts: list[p.Kind], sort: str) -> list[Any]:
        """A kind's own for an action take the place of its prototypes' for that action."""
        hooks: list[Any] = []
        for part in parts:
            taken, own = {each.action for each in hooks} - {None}, getattr(part, sort)
            self.compiler.count(len(own))
            hooks += [replace(each, file=each.file or part.file) for each in own if each.action not in taken]
        return hooks

    def _kind(self, name: str) -> Kind:
        compiler, kinds, self.subject = self.compiler, self._program.kinds, name
        kind = Kind(name, self._program.seed, compiler.at(kinds[name], Place()))
        kind.lineage = {each: self._routines[each] for each in self._lineage(name)}
        parts = [kinds[each] for each in kind.lineage]
        for each in reversed(kind.lineage):
            compiler.count((len(kinds[each].state) + len(kinds[each].actions)) // 8)
            kind.variables |= kinds[each].state
            kind.actions |= self._routines[each]
            kind.delegate = kinds[each].delegate or kind.delegate
        kind.start_mark = fingerprint([self._starts[each] for each in kind.lineage if self._starts[each]])
        parts += self._machines(kind, self._hooks(parts, "transitions"))
        self._add_handlers(kind, self._hooks(parts, "triggers"))
        for reflex in self._hooks(parts, "reflexes"):
            place, compiler.looks_around = compiler.at(reflex, kind.place), False
            watched = reflex.watch if reflex.on_change else p.call("bool", reflex.watch)
            value, steps = compiler.priced(partial(compiler.expression, watched))
            key = f"{fingerprint(reflex):x}"
            kind.watches.append(Watch(key, value, steps, kind.action(reflex.action), reflex.on_change, place))
            kind.looks_around |= compiler.looks_around
        for timer in self._hooks(parts, "timers"):
            compiler.at(timer, kind.place)
            if not 0 <= timer.seconds <= 1e9:
                raise Refusal(f"a timer cannot run for {timer.seconds} seconds")
            kind.timers[kind.action(timer.action).name] = timer
        return kind

    def _machines(self, kind: Kind, transitions: list[p.Transition]) -> list[p.Kind]:
        by_variable: dict[str, list[p.Transition]] = {}
        for each in transitions:
            self.compiler.at(each, kind.place)
            if each.variable not in kind.variables:
                raise Refusal(f"a transition needs the variable {each.variable[:60]!r}, for its state")
            if each.action is not None:
                kind.action(each.action)
            by_variable.setdefault(each.variable, []).append(each)
        machines = [spelt_out(variable, group, kind.actions) for variable, group in by_variable.items()]
        for machine in machines:
            kind.actions |= self._compiled(kind.name, machine)
        return machines

    def _add_handlers(self, kind: Kind, triggers: list[p.Trigger]) -> None:
        heard: dict[tuple[str | None, str], list[Routine]] = {
            (None, name): [routine]
            for name, routine in kind.actions.items()
            if not routine.action.private and name != START
        }
        for trigger in triggers:
            self.compiler.at(trigger, kind.place)
            routines = heard.setdefault((trigger.entity, trigger.signal), [])
            if (routine := kind.action(trigger.action)) not in routines:
                routines.append(routine)
        for (entity, signal), routines in heard.items():
            if entity is None:
                kind.handlers[signal] = in_turn(routines)
            else:
                kind.triggers[entity, signal] = in_turn(routines)
