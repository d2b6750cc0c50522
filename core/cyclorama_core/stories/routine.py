"""An action, ready to run."""

from typing import Any

from cyclorama_core.stories import program as p
from cyclorama_core.stories.compiler import Compiler, Jump
from cyclorama_core.stories.frame import Code, Frame, Place
from cyclorama_core.stories.functions.chance import draw_by_weight
from cyclorama_core.stories.limits import DEEPEST_CALLS, Meter, Runaway
from cyclorama_core.stories.values import CONTAINERS, copied, of_class
from cyclorama_proto.errors import Refusal, suggest

_STEPS_A_CALL, _RETURN = 5, Jump.RETURN


class Routine:
    def __init__(self, name: str, action: p.Action, owner: str, compiler: Compiler, around: Place) -> None:
        self.name, self.action, self.place = name, action, compiler.at(action, around)
        self._owner, self._parameters = owner, action.parameters
        self._defaults = copied(Meter(), action.defaults)
        self._cases, steps = compiler.priced(lambda: [self._case(each, compiler) for each in action.cases])
        self._steps = 1 + steps + len(action.parameters)
        is_plain = len(action.cases) == 1 and not action.cases[0].guards and action.pick != "weighted"
        picks = {"first": self._first, "all": self._all, "weighted": self._weighted}
        self._run: Code = self._cases[0][3] if is_plain else picks[action.pick]
        if action.pick == "weighted" and not any(each.weight for each in action.cases):
            self._run = self._even

    def _case(self, case: p.Case, compiler: Compiler) -> tuple[Place, Code, Code, Code]:
        place = compiler.at(case, self.place)
        guard = compiler.expression(p.Call("and", case.guards))
        return place, guard, compiler.expression(case.weight or p.Value(1)), compiler.block(case.body, place)

    def _first(self, frame: Frame) -> Any:
        for frame.place, guard, _, body in self._cases:
            if guard(frame):
                return body(frame)
        return None

    def _enabled(self, frame: Frame) -> list[tuple[Any, Code]]:
        enabled = []
        for frame.place, guard, weight, body in self._cases:
            if guard(frame):
                enabled.append((weight(frame), body))
        return enabled

    def _all(self, frame: Frame) -> Any:
        return next((jump for _, body in self._enabled(frame) if (jump := body(frame))), None)

    def _weighted(self, frame: Frame) -> Any:
        enabled = self._enabled(frame)
        if len(enabled) == 1 and enabled[0][0] == 1:
            return enabled[0][1](frame)
        index = draw_by_weight(frame, [weight for weight, _ in enabled])
        return None if index is None else enabled[index][1](frame)

    def _even(self, frame: Frame) -> Any:
        """The usual step of a machine: no case has a weight, and just one is enabled, which needs no draw."""
        bodies = []
        for frame.place, guard, _, body in self._cases:
            if guard(frame):
                bodies.append(body)
        index = 0 if len(bodies) == 1 else draw_by_weight(frame, [1] * len(bodies))
        return None if index is None else bodies[index](frame)

    def hear(self, frame: Frame) -> None:
        """Run it for the frame's signal."""
        frame.place, frame.owner = self.place, self._owner
        frame.steps -= self._steps
        frame.locals = self._from_signal(frame) if self._parameters else {}
        self._run(frame)

    def _from_signal(self, frame: Frame) -> dict[str, Any]:
        value, parameters = frame.value, self._parameters
        if len(parameters) == 1 and value is not None and type(value) not in CONTAINERS:
            return {parameters[0]: value}
        named = {key: value[key] for key in parameters if key in value} if type(value) is dict else {}
        if named or ((value is None or type(value) is dict) and parameters[0] in self._defaults):
            return self._bound(frame, [], copied(frame, named))
        return self._bound(frame, [copied(frame, value)], {})

    def handle(self, frame: Frame) -> Any:
        """As `hear`, from within another action."""
        return self._within(frame, self._from_signal(frame) if self._parameters else {})

    def call(self, frame: Frame, positional: Any, named: Any) -> Any:
        if not named and type(positional) is list and len(positional) == len(self._parameters):
            if len(positional) == 1:
                return self._within(frame, {self._parameters[0]: positional[0]})
            return self._within(frame, dict(zip(self._parameters, positional, strict=True)))
        return self._within(
            frame, self._bound(frame, of_class(positional, list), of_class(named or {}, dict))
        )

    def offer(self, frame: Frame, *values: Any) -> None:
        """Call it with as many of these as it takes."""
        taken = values[: len(self._parameters)]
        self.call(frame, [copied(frame, each) if type(each) in CONTAINERS else each for each in taken], None)

    def _within(self, frame: Frame, own: dict[str, Any]) -> Any:
        if frame.depth >= DEEPEST_CALLS:
            raise Runaway(f"endless recursion: {self.name} is called over {DEEPEST_CALLS} deep")
        frame.steps -= self._steps + _STEPS_A_CALL
        if frame.steps < 0:
            raise frame.exhausted()
        outer, place, owner = frame.locals, frame.place, frame.owner
        frame.locals, frame.place, frame.owner = own, self.place, self._owner
        frame.depth += 1
        result = frame.result if self._run(frame) is _RETURN else None
        frame.locals, frame.place, frame.owner = outer, place, owner
        frame.depth -= 1
        return result

    def _bound(self, frame: Frame, positional: list[Any], named: dict[str, Any]) -> dict[str, Any]:
        parameters = self._parameters
        if len(positional) > len(parameters):
            raise Refusal(f"{self.name} takes {len(parameters)} arguments, not {len(positional)}")
        bound: dict[str, Any] = copied(frame, self._defaults) if self._defaults else {}
        bound |= dict(zip(parameters, positional, strict=False)) | named
        if len(bound) != len(parameters) or not all(name in bound for name in parameters):
            for name in bound.keys() - parameters:
                raise Refusal(f"{self.name} has no parameter {name[:60]!r}; {suggest(name, parameters)}")
            for name in parameters:
                if name not in bound:
                    raise Refusal(f"{self.name} was not given its {name!r}")
        return bound
