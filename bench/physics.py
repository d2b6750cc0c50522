"""The solvers beside MuJoCo, and the way from a hand's hit to a wall."""

import numpy as np
import uvloop

from bench import hit_to_wall, queries, rigid_bodies, soft_bodies
from bench.rows import Row


def run():
    yield from soft_bodies.rows()
    times = uvloop.run(hit_to_wall.measure())
    yield Row("hit_to_wall", "ms", float(np.median(times)), note=f"at most {max(times):.1f}; target 25")
    yield from rigid_bodies.rows()
    yield from queries.rows()
