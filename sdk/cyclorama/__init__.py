"""Write a world for Cyclorama.

    from cyclorama import World

    world = World("hello")
    ball = world.add("ball", shape="sphere", size=0.3, position=(0, 1.5, -2))

    @world.participant().wand.trigger.on_press
    def gild(press):
        ball.color = "gold"

    world.run()

Space is right-handed with Y up and -Z forward, in metres. Quaternions are x, y, z, w.
"""

from cyclorama._entity import Attributes, Entity
from cyclorama._flow import Dataset, Processor
from cyclorama._group import Group
from cyclorama._participant import Button, Participant, Press, Wand
from cyclorama._world import World
from cyclorama_core.assets.mesh import Mesh
from cyclorama_proto.errors import Refusal
from cyclorama_proto.sensors import SensorView as Reading
from cyclorama_proto.values import from_angles as rotation

__all__ = [
    "Attributes",
    "Button",
    "Dataset",
    "Entity",
    "Group",
    "Mesh",
    "Participant",
    "Press",
    "Processor",
    "Reading",
    "Refusal",
    "Wand",
    "World",
    "rotation",
]
