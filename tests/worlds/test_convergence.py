"""Under random edits, lost messages and restarts, every replica ends equal to the store."""

import asyncio
import random
from contextlib import suppress

import msgspec
import numpy as np
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from cyclorama import Refusal, World
from cyclorama.testing import Simulation
from cyclorama.testing._memory_broker import MemoryBroker

names, numbers = st.sampled_from("abcd"), st.integers(1, 9)
ACTIONS = {
    "add": lambda world, a, b, n: world.add(a, position=(n, 0, 0), shape="box"),
    "adopt": lambda world, a, b, n: world.entity(a).set(parent=world.entity(b)),
    "paint": lambda world, a, b, n: world.entity(a).set(size=n),
    "move": lambda world, a, b, n: world.entity(a).move((0, n, 0)),
    "delete": lambda world, a, b, n: world.entity(a).delete(),
    "show": lambda world, a, b, n: world.entity(a).set(shows=world.entity(b)),
    "spin": lambda world, a, b, n: world.entity(a).attach("rotation", speed=n),
    "tween": lambda world, a, b, n: world.entity(a).tween(n / 10, position=(0, 0, n), color="red"),
    "bind": lambda world, a, b, n: world.entity(a).bind("size", world.entity(b).source("size")),
    "count": lambda world, a, b, n: world.add(
        f"{a}{len(world._session.scene.by_name)}-{world._session.scene.revision}"
    ),
}
steps = st.tuples(
    st.sampled_from([*ACTIONS, "add", "add", "kill world", "kill participant"]), names, names, numbers
)


def state(scene):
    scene.seconds = 0.0
    views = {name: scene.view(entity) for name, entity in scene.by_name.items()}
    poses = {name: np.round(view.position + view.rotation, 4).tolist() for name, view in views.items()}
    exact = {
        name: (view.id, view.parent, view.values, view.bindings, view.behaviours)
        for name, view in views.items()
    }
    return msgspec.msgpack.decode(
        msgspec.msgpack.encode((scene.revision, exact, scene.flow, scene.echoes.tolist(), poses))
    )


def kill(lab, kind):
    """As `kill -9` does: the service gets no chance to save anything."""

    async def restart():
        service = lab._services[kind]
        if kind == "world":
            service._deposed.cancel()
        lab._tasks[kind].cancel()
        await asyncio.wait([lab._tasks[kind]])
        lab._tasks[kind] = asyncio.create_task(lab._serve(kind))

    lab.run(restart())


@settings(max_examples=30, phases=[Phase.generate])
@given(st.lists(steps, min_size=5, max_size=30), st.sampled_from([0, 0.1, 0.4]), st.integers())
def test_every_replica_ends_equal_to_the_store(history, loss, seed):
    lab, chance, losing, acknowledged = Simulation(World(), frame_rate=10), random.Random(seed), [0], set()
    lab._home.broker = MemoryBroker(loses=lambda subject: chance.random() < losing[0])
    with lab:
        losing[0] = loss
        for action, a, b, n in history:
            with suppress(Refusal):
                if action.startswith("kill"):
                    kill(lab, action.split()[1])
                elif action == "count":
                    made = ACTIONS[action](lab.world, a, b, n)
                    lab.run(lab.world.flush())
                    acknowledged.add(made.name)
                else:
                    ACTIONS[action](lab.world, a, b, n)
                lab.step(n / 20)
        losing[0] = 0
        with suppress(Refusal):
            lab.run(lab.world.flush())
        lab.step(3)
        store = lab._services["world"]._scene
        replicas = (lab.world._session.scene, lab._services["participant"]._pipeline.scene)
        lab.step_until(lambda: all(state(replica) == state(store) for replica in replicas), timeout=70)
        assert acknowledged <= store.by_name.keys()
