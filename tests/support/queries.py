"""The physics service's queries, on a scene without a broker."""

import asyncio

from cyclorama import Mesh
from cyclorama_core.models.packed import pack_model
from cyclorama_physics.queries.answers import Queries
from cyclorama_proto.edits import Put
from cyclorama_proto.queries import Journey, Rays, pack_rays
from tests.support.pipeline import Offline
from tests.support.sites import cave


def block(x, y, z, **values):
    """A box, by its range along each axis."""
    spans = x, y, z
    return {
        "shape": "box",
        "position": [(low + high) / 2 for low, high in spans],
        "size": [high - low for low, high in spans],
        **values,
    }


def floor(x=(-5, 5), z=(-5, 5), level=0.0, **values):
    return block(x, (level - 0.1, level), z, **{"walkable": True, **values})


class Stage:
    def __init__(self, **entities):
        self.lab = lab = Offline(cave(1))
        self.scene = lab.pipeline.scene
        self.queries = Queries(self.scene, ["main.room"], lab.assets.fetch)
        tell_rays = lab.pipeline.rays.changed
        lab.pipeline.rays.changed = lambda change: (tell_rays(change), self.queries.changed(change))
        self.put(**entities)

    def put(self, **entities):
        for values in entities.values():
            if isinstance(values.get("model"), Mesh):
                values["model"] = self.lab.assets.put(pack_model(values["model"]))
        if entities:
            self.lab.edit(*(Put(name, values) for name, values in entities.items()))

    def cast(self, origins, directions, **options):
        """The hits, and the name of each one's entity."""
        crossings = asyncio.run(self.queries.rays(Rays(pack_rays(origins, directions), **options)))
        hits = crossings.unpack()
        return hits, [crossings.entities[index] for index in hits["entity"]]

    def path(self, start, goal, ignoring=(), **walker):
        return asyncio.run(self.queries.path(Journey(start, goal, walker, list(ignoring))))
