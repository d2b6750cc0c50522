"""Turns a program's tree into nested closures. No text of a story is ever read as Python."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

from cyclorama_core.stories import program as p
from cyclorama_core.stories.frame import Code, Frame, Place
from cyclorama_core.stories.functions.containers import items_of
from cyclorama_core.stories.functions.sensing import RAY_FUNCTIONS
from cyclorama_core.stories.limits import MOST_NODES, Meter
from cyclorama_core.stories.shortcuts import shortcut
from cyclorama_core.stories.terms import LAZY, applied, constant, local, state
from cyclorama_core.stories.values import CONTAINERS, copied
from cyclorama_core.stories.vocabulary import FUNCTIONS
from cyclorama_proto.errors import Refusal, suggest


class Jump(Enum):
    """What a statement gives, unless the next one follows. Anything else that it gives means nothing."""

    BREAK, CONTINUE, RETURN = range(3)


class Compiler:
    def __init__(self) -> None:
        self.place = Place()
        """Of what it is reading, for a `Refusal`."""
        self.looks_around = self.casts_rays = False
        self._nodes = self._unpaid = self._loops = 0

    def count(self, nodes: int = 1) -> None:
        self._nodes, self._unpaid = self._nodes + nodes, self._unpaid + nodes
        if self._nodes > MOST_NODES:
            raise Refusal(f"a story has at most {MOST_NODES:,} parts; divide it", "too_large")

    def at(self, part: p.Placed, around: Place) -> Place:
        self.place = Place(part.file or around.file, part.line or around.line)
        return self.place

    def priced(self, make: Callable[[], Any]) -> tuple[Any, int]:
        """What is made, and the steps that running it takes, less those of blocks, which pay their own."""
        before, self._unpaid = self._unpaid, 0
        made = make()
        steps, self._unpaid = self._unpaid, before
        return made, steps

    def expression(self, node: p.Expression) -> Code:
        self.count()
        match node:
            case p.Value(value):
                return constant(copied(Meter(), value))
            case p.Local(name):
                return local(name)
            case p.State(name):
                return state(name)
            case p.Each():
                return self._each(node)
        return self._call(node)

    def _call(self, node: p.Call) -> Code:
        name, arguments = node.function, [self.expression(each) for each in node.arguments]
        if name in LAZY:
            return LAZY[name](arguments)
        if name not in FUNCTIONS:
            raise Refusal(f"there is no function {name[:60]!r}; {suggest(name, FUNCTIONS)}")
        try:
            FUNCTIONS[name].signature.bind(None, *arguments)
        except TypeError as error:
            raise Refusal(f"{name}: {error}") from None
        self.looks_around |= FUNCTIONS[name].looks_around or name == "run"
        self.casts_rays |= name in RAY_FUNCTIONS
        return shortcut(node, arguments) or applied(FUNCTIONS[name].run, arguments)

    def _each(self, node: p.Each) -> Code:
        items, name = self.expression(node.items), _namer(node.name)
        parts = (node.value, node.test or p.Value(True))
        (value, test), steps = self.priced(lambda: [self.expression(each) for each in parts])

        def collect(frame: Frame) -> list[Any]:
            results = []
            for item in items_of(frame, items(frame)):
                frame.spend(steps)
                name(frame, item)
                if test(frame):
                    results.append(value(frame))
            return results

        return collect

    def block(self, statements: Sequence[p.Statement], around: Place) -> Code:
        lines, steps = self.priced(
            lambda: [(self.at(each, around), self._statement(each)) for each in statements]
        )

        def run(frame: Frame) -> Any:
            frame.steps -= steps  # only loops and calls can go on for ever, and they look
            for frame.place, line in lines:
                if type(jump := line(frame)) is Jump:
                    return jump
            return None

        if len(lines) != 1:
            return run
        ((place, only),) = lines

        def run_one(frame: Frame) -> Any:
            frame.steps -= steps
            frame.place = place
            return jump if type(jump := only(frame)) is Jump else None

        return run_one

    def _statement(self, node: p.Statement) -> Code:
        self.count()
        place = self.place
        match node:
            case p.Let(names, given):
                name, value = _namer(names), self.expression(given)
                return lambda frame: name(frame, value(frame))
            case p.Set(variable, given):
                return _setting(variable, self.expression(given))
            case p.Do(given):
                return self.expression(given)
            case p.If():
                test = self.expression(node.test)
                then, otherwise = self.block(node.then, place), self.block(node.otherwise, place)
                return lambda frame: then(frame) if test(frame) else otherwise(frame)
            case p.While():
                return self._while(node, place)
            case p.For():
                return self._for(node, place)
            case p.Return(given):
                return _returned(self.expression(given or p.Value(None)))
        jump = Jump.BREAK if isinstance(node, p.Break) else Jump.CONTINUE
        if not self._loops:
            raise Refusal(f"{jump.name.lower()} is not within a loop")
        return lambda _: jump

    def _loop_body(self, statements: Sequence[p.Statement], place: Place) -> Code:
        self._loops += 1
        body = self.block(statements, place)
        self._loops -= 1
        return body

    def _while(self, node: p.While, place: Place) -> Code:
        test, steps = self.priced(lambda: self.expression(node.test))
        body, step = self._loop_body(node.body, place), self.block(node.step, place)

        def repeat(frame: Frame) -> Any:
            while test(frame):
                if (jump := body(frame)) is Jump.BREAK:
                    break
                if jump is Jump.RETURN or step(frame) is Jump.RETURN:
                    return Jump.RETURN
                frame.place = place
                frame.spend(steps + 1)
            return None

        return repeat

    def _for(self, node: p.For, place: Place) -> Code:
        items, name = self.expression(node.items), _namer(node.name)
        body = self._loop_body(node.body, place)

        def repeat(frame: Frame) -> Any:
            for item in items_of(frame, items(frame)):
                frame.place = place
                frame.spend(2)
                name(frame, item)
                if (jump := body(frame)) is Jump.BREAK:
                    break
                if jump is Jump.RETURN:
                    return jump
            return None

        return repeat


def _namer(names: p.Names) -> Callable[[Frame, Any], None]:
    def name_one(frame: Frame, value: Any) -> None:
        frame.locals[names] = value  # type: ignore[index]

    def share_out(frame: Frame, value: Any) -> None:
        if len(items := items_of(frame, value)) != len(names):
            raise Refusal(f"{len(items)} items cannot be shared among {len(names)} names")
        frame.locals.update(zip(names, items, strict=True))

    return name_one if isinstance(names, str) else share_out


def _setting(variable: str, given: Code) -> Code:
    def run(frame: Frame) -> None:
        value, own = given(frame), frame.agent.state
        if variable in own and type(own[variable]) is type(value) not in CONTAINERS:
            own[variable] = value
        else:
            frame.agent.set(frame, variable, value)

    return run


def _returned(value: Code) -> Code:
    def run(frame: Frame) -> Jump:
        frame.result = value(frame)
        return Jump.RETURN

    return run
