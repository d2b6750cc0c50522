"""What a flow's plan rests on. Planning is slow, and most commits leave all of that as it is."""

from msgspec.structs import replace

from cyclorama_core.dataflow.sources import kind_of
from cyclorama_proto.scene import Flow


def names_in(flow: Flow) -> set[str]:
    """An entity of any other name can come or go without changing what a step reads or writes."""
    sources = {binding.source for binding in flow.bindings}
    sources.update(*(spec.inputs.values() for spec in flow.processors.values()))
    owners = {source.rpartition(".")[0] for source in sources}
    return sources | owners | {binding.entity for binding in flow.bindings}


def is_wired_alike(before: Flow, after: Flow) -> bool:
    """They differ at most in the values of their datasets, and not in those values' names or kinds."""
    if before.datasets.keys() != after.datasets.keys() or replace(before, datasets=after.datasets) != after:
        return False
    return all(
        _kinds(before, name) == _kinds(after, name)
        for name, dataset in after.datasets.items()
        if dataset.values is not before.datasets[name].values
    )


def _kinds(flow: Flow, dataset: str) -> dict[str, str]:
    return {key: kind_of(value) for key, value in flow.datasets[dataset].values.items()}
