"""The forms that bodies are made from. What takes long to make is made in a thread, and waited for."""

from collections.abc import Callable, Iterable
from functools import partial
from weakref import WeakValueDictionary

from cyclorama_core.assets.library import Fetch
from cyclorama_core.physics.forms import Form, Recipe, model_form, shape_form
from cyclorama_physics.rigid.scenery import rigid_tree
from cyclorama_physics.soft.movers import soft_tree
from cyclorama_physics.solver import Shell
from cyclorama_proto.errors import Refusal

MOST_IN_A_STEP = 20_000
"""Triangles of a fixed model whose search trees are built in the step that first needs them."""
Model = tuple[str, tuple[str, ...]]
"""A digest, and the parts that are used."""


def _with_trees(shell: Shell, _: bytes) -> Shell:
    shell.tree(rigid_tree)
    shell.tree(soft_tree)
    return shell


class Stock:
    def __init__(self, fetch: Fetch, on_arrival: Callable[[], None]) -> None:
        self.loading: set[Model] = set()
        self._fetch, self._on_arrival = fetch, on_arrival
        self._models: dict[Model, Form | str] = {}
        """A form, or why there is none."""
        self._shells = WeakValueDictionary[Recipe, Shell]()
        self._ordered: dict[int, Shell] = {}
        """By the slot that it was built for, until that takes it."""

    def send_for(self, model: Model) -> None:
        if model not in self._models and model not in self.loading:
            self.loading.add(model)
            arrived: Callable[[Form | str], None] = partial(self._arrived, model)
            self._fetch(model[0], partial(model_form, model[1]), arrived, arrived)

    def _arrived(self, model: Model, form: Form | str) -> None:
        self.loading.remove(model)
        self._models[model] = form
        self._on_arrival()

    def form(self, recipe: Recipe) -> Form | None:
        """None while it is on its way."""
        form = (
            self._models.get((recipe.source, recipe.parts)) if recipe.is_model else shape_form(recipe.source)
        )
        if isinstance(form, str):
            raise Refusal(f"its model cannot be used: {form}")
        return form and form._replace(size=recipe.size)

    def shell(self, slot: int, recipe: Recipe, form: Form) -> Shell | None:
        """For a fixed entity. One that has changed again while it waited does not wait a second time."""
        shell, model = self._shells.get(recipe), (recipe.source, recipe.parts)
        has_waited = self._ordered.pop(slot, None) is not None
        if shell or has_waited or not recipe.is_model or len(form.triangles) <= MOST_IN_A_STEP:
            return self._shells.setdefault(recipe, shell or Shell(form.triangles, form.size))

        def built(shell: Shell) -> None:
            self._shells[recipe] = self._ordered[slot] = shell
            self.loading.remove(model)
            self._on_arrival()

        if model not in self.loading:
            self.loading.add(model)
            build = partial(_with_trees, Shell(form.triangles, form.size))
            self._fetch(recipe.source, build, built, partial(self._arrived, model))
        return None

    def keep_only(self, used: Iterable[Model | None]) -> None:
        """Call while nothing waits."""
        for model in self._models.keys() - used if self._models else ():
            del self._models[model]
        self._ordered.clear()
