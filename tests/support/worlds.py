"""World scripts for tests and benchmarks."""


def swarm(count, shape="box", rate=60):
    """Entities that all move and turn independently, every frame."""
    return f"""
import numpy as np
from cyclorama import World

world = World("swarm")
random = np.random.default_rng(0)
homes, phases = random.uniform((-8, 0, -14), (8, 6, -3), ({count}, 3)), random.uniform(0, 6.28, ({count}, 3))
swarm = world.add_group("swarm", homes, shape={shape!r}, sizes=np.full({count}, 0.08))
steps = [np.sin(phases + 6.2832 * step / 32) for step in range(32)]
turns = [np.column_stack([step, np.ones({count})]) for step in steps]

@world.every(1 / {rate})
def stir(seconds):
    step = round(seconds * {rate}) % 32
    swarm.move_members(homes + 0.3 * steps[step], turns[step])

world.run()
"""


def spinning(count):
    """A script that declares some entities, and then computes for ever."""
    return swarm(count).replace("    step = round", "    while True:\n        pass\n    step = round")
