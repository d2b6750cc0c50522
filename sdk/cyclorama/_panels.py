"""Panels for the operator, which the console shows. They are entities with no shape."""

from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar

from cyclorama._entity import Entity, source_name
from cyclorama._signals import H
from cyclorama._widgets import PushButton
from cyclorama_core.panels import Control, name_for
from cyclorama_proto.errors import Refusal, checked

if TYPE_CHECKING:
    from cyclorama._world import World

_Handle = TypeVar("_Handle", bound=Entity)
_orders = count()


class Setting(Entity):
    """A slider, a switch or a choice."""

    _control: Control

    @property
    def setting(self) -> Any:
        """A slider's number, a switch's True or False, or the chosen option."""
        return self._control.shown(self.value)

    @setting.setter
    def setting(self, given: Any) -> None:
        self.value = self._control.number_for(given)

    def on_set(self, handler: H) -> H:
        """The handler gets the new `setting`."""
        self.on_change("value")(lambda value: self._world._tasks.call(handler, self._control.shown(value)))
        return handler


class Panel(Entity):
    """With `of`, a control stands for a source, such as `lamp.source("lamps")` or a dataset's value."""

    _labels: set[str]

    def add_value(self, label: str, of: object = None, *, unit: str = "") -> Entity:
        """Shows its `text` if it has one, or else its `value`."""
        return self._add(Entity, _described("value", label, of, unit=unit))

    def add_button(self, label: str) -> PushButton:
        return self._add(PushButton, _described("button", label))

    def add_slider(
        self,
        label: str,
        low: float = 0.0,
        high: float = 1.0,
        *,
        value: float | None = None,
        step: float | None = None,
        unit: str = "",
        of: object = None,
    ) -> Setting:
        control = _described("slider", label, of, low=low, high=high, step=step, unit=unit)
        return self._add_setting(control, low if value is None else value)

    def add_switch(self, label: str, value: bool = False, *, of: object = None) -> Setting:
        return self._add_setting(_described("switch", label, of), value)

    def add_choice(
        self, label: str, options: Sequence[str], value: str | None = None, *, of: object = None
    ) -> Setting:
        control = _described("choice", label, of, options=options)
        return self._add_setting(control, options[0] if value is None else value)

    def _add_setting(self, control: Control, start: object) -> Setting:
        setting = self._add(Setting, control, value=control.number_for(start))
        setting._control = control
        return setting

    def _add(self, kind: type[_Handle], control: Control, **values: object) -> _Handle:
        label = control.label or ""
        if label in self._labels:
            raise Refusal(f"the panel {self.name} has a control {label!r} already")
        self._labels.add(label)
        name = f"{self.name}.{name_for(label)}"
        return self._world._put(kind, name, {"parent": self, "control": dict(control), **values})


def add_panel(world: "World", title: str) -> Panel:
    panel = world._put(Panel, name_for(title), {"control": dict(_described("panel", title))})
    panel._labels = set()
    return panel


def _described(kind: str, label: str, of: object = None, **more: object) -> Control:
    table = {"kind": kind, "label": label, "order": next(_orders), **more}
    return checked(Control.model_validate, table | {"of": of if of is None else source_name(of)}, label[:60])
