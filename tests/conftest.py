import gc
import os
import signal
import socket
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.support.lab import free_port
from tests.support.tracker import Controller

os.environ["GOMAXPROCS"] = "1"  # a broker then wakes half as often, and no test gives it much to do
# A shell's background job ignores Ctrl-C, and so would every program that a test means to interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=150,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")
# Hypothesis also draws the literals of whichever of our modules have been imported so far, and has no setting
# against it. A test's examples would then depend on the tests before it, and on every edit of the source.
providers.is_local_module_file = lambda _: False


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Every worker imports all the tests, and would spend most of that time on two things.

    One is to rewrite their assertions anew under PYTHONDONTWRITEBYTECODE. The other is to look for garbage
    among a million objects that are there for good.
    """
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, False
    gc.disable()
    try:
        return (yield)
    finally:
        sys.dont_write_bytecode = before
        gc.freeze()
        gc.set_threshold(10_000)
        gc.enable()


def _shares_with_its_folder(test):
    return any(each[-1].scope == "package" for each in test._fixtureinfo.name2fixturedefs.values())


def _length(test):
    mark = test.get_closest_marker("long")
    return mark.kwargs.get("minutes", 1) if mark else 0


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A worker takes a whole file, or all the files that share a folder's fixture. The longest go first."""
    if not hasattr(config, "workerinput"):
        return
    sharing = {test.path for test in items if _shares_with_its_folder(test)}
    for test in items:
        group = test.path.parent if test.path in sharing else test.path
        test.add_marker(pytest.mark.xdist_group(f"{group.parent.name}.{group.stem}"))
    items.sort(key=_length, reverse=True)


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public sample files are not at ../shared/data")
    return folder


@pytest.fixture
def controller():
    """A DTrack sender on a free port."""
    with Controller(free_port(socket.SOCK_DGRAM)) as sender:
        yield sender
