"""Ray casts and paths, from a script's call to its answer, on a real lab."""

import socket
import statistics
import tempfile
import time

import numpy as np
import uvloop

from bench.rows import Row
from cyclorama import Mesh, World
from tests.support.lab import NULL_DRIVER, free_port, running_lab
from tests.support.sites import cave


def rows():
    site = cave(free_port(socket.SOCK_DGRAM), ("front",))
    with tempfile.TemporaryDirectory() as folder, running_lab(folder, site, environment=NULL_DRIVER) as lab:
        yield from uvloop.run(_measure(lab))


async def _median_ms(ask, times):
    """The first call loads the kernels and the models, and is left out."""
    durations = []
    for number in range(times + 1):
        started = time.perf_counter()
        await ask(number)
        durations.append(time.perf_counter() - started)
    return 1000 * statistics.median(durations[1:])


async def _measure(lab):
    async with World().connect(*lab.broker) as world:
        found = []
        for triangles, things in ((1_000, 10), (100_000, 1), (100_000, 10_000)):
            found += await _rays(world, triangles, things)
        for side, things in ((10, 10), (50, 500)):
            found += await _paths(world, side, things)
        return found


async def _rays(world, triangles, things):
    """Each ray is aimed at a thing. They are behind the walls' viewer, so that drawing takes little."""
    random, each = np.random.default_rng(0), triangles // things
    corners = random.uniform(-2, 2, (each, 1, 3)) + random.normal(0, 0.04 if things == 1 else 1, (each, 3, 3))
    places, size = random.uniform((-8, 0, 5), (8, 6, 16), (things, 3)), 1 if things == 1 else 0.1
    group = world.add_group("things", places, model=Mesh(corners.reshape(-1, 3)), sizes=np.full(things, size))
    aims = places[random.integers(things, size=10_000)] + random.normal(0, size, (10_000, 3))
    one = await _median_ms(lambda number: world.cast((0, 0, 0), aims[number]), 100)
    many = await _median_ms(lambda _: world.cast_many((0, 0, 0), aims), 5)
    hits = await world.cast_many((0, 0, 0), aims)
    group.delete()
    scene = f"{triangles}_in_{things}"
    return [
        Row(f"ray_{scene}", "ms", one),
        Row(f"rays_10000_{scene}", "ms", many, note=f"{len(hits.ray)} hits"),
    ]


async def _paths(world, side, things):
    """From corner to corner of a furnished floor."""
    random, half = np.random.default_rng(0), side / 2
    floor = world.add("floor", shape="box", size=(side, 0.1, side), position=(0, -0.05, 0), walkable=True)
    places = random.uniform((1.5 - half, 0.4, 1.5 - half), (half - 1.5, 0.4, half - 1.5), (things, 3))
    group = world.add_group("furniture", places, shape="box", sizes=np.full(things, 0.8))
    ends = (0.5 - half, 0, 1 - half), (half - 0.5, 0, half - 0.5)

    async def after_a_change(number):
        floor.position = (0.001 * (number + 1), -0.05, 0)
        await world.find_path(*ends)

    kept, fresh = await _median_ms(lambda _: world.find_path(*ends), 20), await _median_ms(after_a_change, 5)
    route = await world.find_path(*ends)
    assert route, route.why
    group.delete()
    note = f"{len(route.points)} points, {route.length:.1f} m"
    return [Row(f"path_{side}m", "ms", kept, note=note), Row(f"path_{side}m_new_map", "ms", fresh)]
