"""Buttons, sliders, menus and text panels, made of ordinary entities. They face +Z."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from cyclorama._attributes import Attributes
from cyclorama._entity import Entity
from cyclorama._signals import H
from cyclorama_proto.errors import Refusal, suggest

if TYPE_CHECKING:
    from cyclorama._world import World

_PLATE, _FACE, _ACCENT = "#232b36", "#3b6ea8", "#f2b134"
_ROW, _DEPTH = 0.1, 0.02


class PushButton(Entity):
    def on_click(self, handler: H) -> H:
        return self.on("click")(handler)


class Slider(Entity):
    """Its `value` follows the knob in the participant's loop, so other attributes can follow that."""

    _range, _travel = (0.0, 1.0), 1.0

    @property
    def value(self) -> float:
        low, high = self._range  # a knob's place has only seven digits, and the last would make 0 into 2e-08
        return round(float(self["value"]), 6 - math.ceil(math.log10(abs(high - low)))) + 0.0

    @value.setter
    def value(self, value: float) -> None:
        self._world.entity(f"{self.name}.knob").position = self._knob_at(value)

    def _knob_at(self, value: float) -> tuple[float, float, float]:
        low, high = self._range
        if not min(low, high) <= value <= max(low, high):
            raise Refusal(f"{self.name}: the value must be from {low} to {high}, not {value}")
        return ((value - low) / (high - low) - 0.5) * self._travel, -0.04, _DEPTH

    def on_slide(self, handler: H) -> H:
        """The handler gets the new value."""
        return self.on_change("value")(handler)


class Menu(Entity):
    """Its `value` is the number of the chosen option."""

    _options: Sequence[str] = ()

    @property
    def chosen(self) -> str:
        return self._options[round(self.value) % len(self._options)]

    @chosen.setter
    def chosen(self, option: str) -> None:
        if option not in self._options:
            raise Refusal(f"{self.name} has no option {option!r}; {suggest(option, self._options)}")
        self.value = self._options.index(option)

    def on_choose(self, handler: H) -> H:
        """The handler gets the option, each time that one is pressed."""
        for number, option in enumerate(self._options):
            self._world.entity(f"{self.name}.{number}").on("click")(partial(self._chose, handler, option))
        return handler

    def _chose(self, handler: H, option: str, _: object) -> None:
        self._world._tasks.call(handler, option)


class Widgets:
    """`world.widgets`. Each call takes any attributes too, such as `parent`, `position` and `color`."""

    def __init__(self, world: "World") -> None:
        self._world = world

    def text(
        self, name: str, words: str, width: float = 1.0, height: float = 0.3, **attributes: Unpack[Attributes]
    ) -> Entity:
        """Change it later by assigning to `text`."""
        return self._world._put(Entity, name, {**self._plate(width, height), "text": words, **attributes})

    def button(
        self,
        name: str,
        label: str,
        width: float = 0.4,
        toggle: bool = False,
        **attributes: Unpack[Attributes],
    ) -> PushButton:
        """A toggle keeps 0 or 1 in its `value`."""
        with self._world.batch():
            look: dict[str, Any] = {
                "shape": "box",
                "size": (width, _ROW, _DEPTH),
                "color": _FACE,
                "unlit": True,
            }
            button = self._world._put(PushButton, name, {**look, "text": label, **attributes})
            button.attach("button", toggle=toggle)
        return button

    def slider(
        self,
        name: str,
        label: str,
        low: float = 0.0,
        high: float = 1.0,
        start: float | None = None,
        width: float = 0.6,
        **attributes: Unpack[Attributes],
    ) -> Slider:
        if low == high:
            raise Refusal(f"{name}: a slider's ends must differ")
        world, travel = self._world, width - 0.1
        start = attributes.get("value", low if start is None else start)
        with world.batch():
            slider = world._put(Slider, name, {**self._plate(width, 2 * _ROW), "value": start, **attributes})
            slider._range, slider._travel = (low, high), travel
            caption = self.text(
                f"{name}.label",
                f"{label}: {start:.3g}",
                travel,
                0.08,
                parent=slider,
                position=(0, 0.045, 0.002),
            )
            world.add(
                f"{name}.track",
                parent=slider,
                shape="box",
                size=(travel, 0.012, 0.01),
                position=(0, -0.04, 0),
                color="#97a3b1",
            )
            grab = {"mode": "line", "axis": "x", "limits": (-travel / 2, travel / 2)}
            knob = world.add(
                f"{name}.knob", parent=slider, shape="sphere", size=0.07, color=_ACCENT, grab=grab
            )
            knob.position = slider._knob_at(start)
            place = world.add_processor(f"{name}-place", "along", {"vector": knob.source("position")})
            ranges = {"from_range": grab["limits"], "to_range": (low, high)}
            slider.bind("value", world.add_processor(f"{name}-value", "map", {"value": place}, **ranges))
        slider.on_slide(lambda: caption.set(text=f"{label}: {slider.value:.3g}"))
        return slider

    def menu(
        self, name: str, options: Sequence[str], width: float = 0.4, **attributes: Unpack[Attributes]
    ) -> Menu:
        if not options:
            raise Refusal(f"{name}: a menu needs at least one option")
        world, pitch = self._world, _ROW + 0.02
        top = (len(options) - 1) * pitch / 2
        with world.batch():
            menu = world._put(
                Menu, name, {**self._plate(width + 0.12, len(options) * pitch + 0.04), **attributes}
            )
            menu._options = list(options)
            for number, option in enumerate(options):
                self.button(
                    f"{name}.{number}",
                    option,
                    width,
                    parent=menu,
                    position=(0.03, top - number * pitch, _DEPTH),
                )
            dot = world.add(
                f"{name}.mark", parent=menu, shape="sphere", size=0.035, color=_ACCENT, unlit=True
            )
            ends = {"start": (-width / 2 - 0.015, top, 0), "end": (-width / 2 - 0.015, -top, 0)}
            chosen = {"value": menu.source("value")}
            dot.bind(
                "position",
                world.add_processor(
                    f"{name}-mark", "blend", chosen, from_range=(0, len(options) - 1), **ends
                ),
            )
        menu.on_choose(lambda option: setattr(menu, "chosen", option))
        return menu

    def _plate(self, width: float, height: float) -> dict[str, Any]:
        return {"shape": "panel", "size": (width, height, 1), "color": _PLATE, "unlit": True}
