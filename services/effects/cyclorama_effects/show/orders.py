"""What the messages of a show controller ask for. It has no I/O."""

from collections import OrderedDict
from collections.abc import Hashable
from itertools import count
from typing import Any, NamedTuple

from cyclorama_core.effects.levels import set_levels
from cyclorama_core.osc import Message
from cyclorama_core.panels import Control
from cyclorama_proto.edits import Change, Send
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.fixtures import COLOR
from cyclorama_proto.show_control import SWITCHES, OscIn, Target, to_target

MOST_WAITING = 1000


class Order(NamedTuple):
    target: Target
    values: tuple[Any, ...]

    @property
    def event(self) -> tuple[str, str] | None:
        """The entity and name of the signal that it may send."""
        kind, names = self.target
        if kind == "control":
            return names[0], "click"
        return ("", names[0]) if kind == "cue" else (names[0], names[1]) if kind == "signal" else None


def order_for(message: Message, settings: OscIn) -> Order | None:
    """None for a button's release. An address that means nothing is refused."""
    values: tuple[Any, ...] = message.values
    if (alias := settings.map.get(message.address)) is None:
        if not settings.plain:
            raise Refusal("it is not in [osc_in.map]")
        return Order(checked(to_target, message.address), values)
    target = to_target(alias.to)
    is_button = alias.value is not None or target.kind in ("cue", "signal")
    if is_button and values == (0,) and not alias.zero:
        return None
    return Order(target, tuple(map(alias.scaled, values)) if alias.value is None else (alias.value,))


def switch_for(order: Order) -> dict[str, bool]:
    if order.values not in ((0,), (1,)):
        raise Refusal(f"{order.target.kind} takes 1 or 0")
    return {order.target.kind: bool(order.values[0])}


def changes_for(order: Order) -> list[Change]:
    """For a cue, a signal or a fixture."""
    values = list(order.values)
    if order.event:
        return [Send(*order.event, values if len(values) > 1 else next(iter(values), None))]
    fixture, channel = order.target.names
    width = 3 if channel == COLOR and values and not isinstance(values[0], str) else 1
    if len(values) - width not in (0, 1):
        raise Refusal("a fixture takes a level or a colour, and then perhaps the seconds of a fade")
    return [set_levels(fixture, {channel: values[:3] if width == 3 else values[0]}, *values[width:])]


def value_for(control: Control, order: Order) -> Any:
    """As the console would give it. A choice also takes an option's place, from 0."""
    value = next(iter(order.values), None)
    if control.kind == "choice" and value in range(len(control.options)):
        return control.options[int(value or 0)]
    if control.kind == "slider" and isinstance(value, float):  # its end may not be exact in 32 bits
        return next(
            (end for end in (control.low, control.high) if abs(value - end) <= 1e-6 * abs(end)), value
        )
    return value


class Backlog:
    """Orders in turn. Of those that set one level only the newest waits, so a fader never lags."""

    def __init__(self) -> None:
        self._waiting: OrderedDict[Hashable, tuple[float, Order]] = OrderedDict()
        self._numbers = count()

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def add(self, order: Order, now: float, is_level: bool = False) -> None:
        is_level |= order.target.kind in ("fixture", *SWITCHES)
        key = order.target if is_level else next(self._numbers)
        if self._waiting.pop(key, None) is None and len(self._waiting) >= MOST_WAITING:
            raise Refusal(f"{MOST_WAITING} orders are waiting already", "unavailable")
        self._waiting[key] = now, order

    def pop(self) -> tuple[float, Order]:
        """The oldest, and when it came."""
        return self._waiting.popitem(last=False)[1]
