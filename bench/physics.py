"""The solvers beside MuJoCo, and the way from a hand's hit to a wall."""

import numpy as np
import uvloop

from bench import hit_to_wall, queries, rigid_bodies, soft_bodies, stages
from bench.rows import Row

_SHOWN = {
    "tori_50_shown": """
place = lambda number: (number % 5 - 2, 1 + number // 25, -4 - number // 5 % 5)
tori = [world.add(f"t{n}", shape="torus", size=0.8, position=place(n), soft=True) for n in range(50)]
world.every(1)(lambda: [each.launch((0, 4, 0), (3, 1, 0)) for each in tori])""",
    "cloth_shown": """
world.set_nature(wind=(5, 0, 2))
world.add("flag", shape="panel", size=2, position=(0, 2, -3), soft={"pins": "left", "resolution": 100})""",
}
"""In a whole lab, for what showing them costs the participant."""


def run():
    yield from soft_bodies.rows()
    times = uvloop.run(hit_to_wall.measure())
    yield Row("hit_to_wall", "ms", float(np.median(times)), note=f"at most {max(times):.1f}; target 25")
    for name, world in _SHOWN.items():
        status = stages.measure(
            f"from cyclorama import World\nworld = World()\n{world}\nworld.run()", ["front"]
        )
        step = status["services"]["physics"]["step_ms"]
        note = f"{status['dropped_frames']} frames dropped; a step takes {step:.1f} ms"
        yield Row(name, "ms", status["latency"]["frame_work"]["p50"], note=note)
    yield from rigid_bodies.rows()
    yield from queries.rows()
