"""A glTF file's nodes, skins, lights and animations."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from cyclorama_core.models.builder import AT_REST, ModelBuilder
from cyclorama_core.models.folder import Folder
from cyclorama_core.models.gltf import schema
from cyclorama_core.models.gltf.container import Container
from cyclorama_core.models.gltf.fields import pick
from cyclorama_core.models.gltf.materials import Materials
from cyclorama_core.models.gltf.primitives import read_primitive
from cyclorama_core.models.gltf.vrm import expressions_of, humanoid_of
from cyclorama_core.models.limits import check_count
from cyclorama_core.models.mesh import SKINNED, TRIANGLES
from cyclorama_core.models.model import CUBIC, LINEAR, NODE_FLOATS, NONE, STEP, Lamp
from cyclorama_core.models.once import once
from cyclorama_proto.errors import Refusal

_PATHS = {"translation": (0, 3), "rotation": (3, 4), "scale": (7, 3)}
"""Where each is in a node's state, and its width."""
_MOST_CHANNELS = 500_000
_IDENTITY = np.eye(4).ravel().tolist()
_INTERPOLATIONS = {"STEP": STEP, "LINEAR": LINEAR, "CUBICSPLINE": CUBIC}
_INTENSITIES = {"point": (100, 500), "spot": (100, 500), "directional": (2, 20)}
"""One that suits a room, and the most that passes without a note. Blender's default lamp has 54,351."""


class _Shape(NamedTuple):
    geometry: int
    material: int
    joints_needed: int


def read_gltf(content: bytes, folder: Folder, builder: ModelBuilder) -> dict[str, int]:
    """Returns a VRM's node for each joint."""
    return _Reader(Container(content, folder), builder).read()


def _lamp(node: int, light: schema.Light) -> Lamp:
    red, green, blue = (max(0.0, light.intensity * channel) for channel in light.color)
    outer = min(math.pi / 2, max(0.0, light.spot.outer_cone_angle))
    inner = min(outer, max(0.0, light.spot.inner_cone_angle))
    return Lamp(node, light.type, (red, green, blue), max(0.0, light.range), inner, outer)


def _glare(lamps: list[Lamp]) -> list[str]:
    """Exporters give real candelas and lux, for an eye that adapts. Here, π makes white."""
    if not (glaring := [lamp for lamp in lamps if max(lamp.light) > _INTENSITIES[lamp.kind][1]]):
        return []
    factor, intensity = min(
        (_INTENSITIES[each.kind][0] / max(each.light), max(each.light)) for each in glaring
    )
    return [
        f"a lamp of intensity {intensity:,.0f} will turn all near it white, as π does at one metre; "
        f"dim the model's lamps with the entity's lamps={factor:.1g}"
    ]


class _Reader:
    def __init__(self, container: Container, builder: ModelBuilder) -> None:
        self._container, self._document, self._builder = container, container.document, builder
        self._materials = Materials(container, builder)
        self._numbers: dict[int, int] = {}
        """The model's number for each of the document's nodes."""
        self._weights: dict[int, tuple[int, int]] = {}
        self._geometries: dict[str, tuple[int, bool, int] | None] = {}

    def read(self) -> dict[str, int]:
        document, notes = self._document, self._builder.notes
        check_count(len(document.nodes), "nodes")
        notes += [f"the extension {name[:200]} is ignored" for name in self._container.ignored]
        children = {child for node in document.nodes for child in node.children}
        roots = [index for index in range(len(document.nodes)) if index not in children]
        shown = pick(document.scenes, document.scene, "scene").nodes if document.scenes else roots
        if len(document.scenes) > 1:
            notes.append(f"of its {len(document.scenes)} scenes, number {document.scene} is shown")
        in_scene = self._add_nodes(roots, set(shown))
        if missing := {*range(len(document.nodes)), *shown} - self._numbers.keys():
            pick(document.nodes, max(missing), "node")
            raise Refusal(f"node {min(missing)} is in a loop of parents")
        for index in in_scene:
            self._fill_node(index, document.nodes[index])
        notes += _glare(self._builder.lamps)
        self._add_clips()
        self._builder.expressions = expressions_of(document, self._weights)
        return {joint: self._numbers[node] for joint, node in humanoid_of(document).items()}

    def _add_clips(self) -> None:
        """One that has no name of its own is called by its number."""
        animations, names = self._document.animations, set[str]()
        check_count(sum(len(each.channels) for each in animations), "animation channels", _MOST_CHANNELS)
        for number, animation in enumerate(animations):
            name = animation.name if animation.name and animation.name not in names else str(number)
            while name in names:
                name += "'"
            names.add(name)
            self._builder.add_clip(name)
            for channel in animation.channels:
                self._add_channel(channel.target, pick(animation.samplers, channel.sampler, "sampler"))

    def _add_nodes(self, roots: list[int], shown: set[int]) -> list[int]:
        """All of them, since a joint need not be in the scene. Returns those that are."""
        waiting, in_scene = deque((root, NONE, False) for root in roots), []
        while waiting:
            index, parent, is_shown = waiting.popleft()
            node = pick(self._document.nodes, index, "node")
            if index in self._numbers:
                raise Refusal(f"node {index} has two parents")
            if node.matrix is None or node.matrix == _IDENTITY:
                state = node.translation + node.rotation + node.scale
                self._numbers[index] = self._builder.add_node(node.name, parent, state)
            else:
                base = np.reshape(node.matrix, (4, 4)).T[:3]
                self._numbers[index] = self._builder.add_node(node.name, parent, base=base)
            if is_shown := is_shown or index in shown:
                in_scene.append(index)
            waiting += [(child, self._numbers[index], is_shown) for child in node.children]
        return in_scene

    def _fill_node(self, index: int, node: schema.Node) -> None:
        builder, number = self._builder, self._numbers[index]
        if use := node.extensions.KHR_lights_punctual:
            light = pick(self._document.extensions.KHR_lights_punctual.lights, use.light, "light")
            builder.lamps.append(_lamp(number, light))
        if node.mesh is None:
            return
        mesh, weights = pick(self._document.meshes, node.mesh, "mesh"), 0
        if names := self._target_names(node.mesh):
            at_rest = (node.weights or mesh.weights)[: len(names)]
            weights = builder.add_weights(names, at_rest + [0.0] * (len(names) - len(at_rest)))
            self._weights[index] = (weights, len(names))
        skin = (0, 0) if node.skin is None else self._skin(node.skin)
        for place in self._instances(node, number):
            for shape in self._shapes(node.mesh):
                if 0 < skin[1] < shape.joints_needed:
                    raise Refusal(
                        f"mesh {node.mesh} needs {shape.joints_needed} joints; its skin has {skin[1]}"
                    )
                builder.add_part(place, *shape[:2], skin if shape.joints_needed else (0, 0), weights)

    @once
    def _target_names(self, index: int) -> list[str]:
        mesh = self._document.meshes[index]
        targets = max((len(primitive.targets) for primitive in mesh.primitives), default=0)
        extras = [mesh.extras, *(primitive.extras for primitive in mesh.primitives)]  # older VRMs use these
        named = next((e["targetNames"] for e in extras if isinstance(e, dict) and "targetNames" in e), None)
        if isinstance(named, list) and len(named) == targets and all(isinstance(name, str) for name in named):
            return named
        return [str(number) for number in range(targets)]

    def _instances(self, node: schema.Node, number: int) -> list[int]:
        instancing = node.extensions.EXT_mesh_gpu_instancing
        given = instancing.attributes if instancing else {}
        if not (paths := [path for path in _PATHS if path.upper() in given]):
            return [number]
        count = pick(self._document.accessors, given[paths[0].upper()], "accessor").count
        check_count(count, "nodes")
        states = np.tile(np.array(AT_REST, np.float32), (count, 1))
        for path in paths:
            first, width = _PATHS[path]
            states[:, first : first + width] = self._container.array(given[path.upper()], width, rows=count)
        return [self._builder.add_node("", number, state) for state in states]

    @once
    def _shapes(self, mesh: int) -> list[_Shape]:
        shapes = []
        check_count(len(self._document.meshes[mesh].primitives), "parts")
        for primitive in self._document.meshes[mesh].primitives:
            # Meshes that differ only in their material share their vertices.
            key = repr((primitive.attributes, primitive.indices, primitive.mode, primitive.targets))
            if key not in self._geometries:
                self._geometries[key] = self._add_geometry(primitive)
            if added := self._geometries[key]:
                geometry, lit, joints = added
                shapes.append(_Shape(geometry, self._materials.number(primitive.material, lit), joints))
        return shapes

    def _add_geometry(self, primitive: schema.Primitive) -> tuple[int, bool, int] | None:
        """Its number, whether it can be lit, and how many joints it needs."""
        if (geometry := read_primitive(self._container, primitive, self._builder)) is None:
            return None
        lit = geometry.corners == TRIANGLES or "NORMAL" in primitive.attributes
        joints = int(geometry.vertices["joints"].max()) + 1 if geometry.layout == SKINNED else 0
        return self._builder.add_geometry(geometry), lit, joints

    @once
    def _skin(self, index: int) -> tuple[int, int]:
        skin = pick(self._document.skins, index, "skin")
        pick(self._document.nodes, max(skin.joints), "node")
        binds = np.tile(np.eye(4), (len(skin.joints), 1, 1))
        if skin.inverse_bind_matrices is not None:
            binds = self._container.array(skin.inverse_bind_matrices, 16)[: len(binds)].reshape(-1, 4, 4)
            if len(binds) < len(skin.joints):
                raise Refusal(f"skin {index} has fewer inverse bind matrices than joints")
        joints = [self._numbers[joint] for joint in skin.joints]
        return self._builder.add_skin(joints, binds.transpose(0, 2, 1)[:, :3])

    def _add_channel(self, target: schema.Target, curve: schema.Curve) -> None:
        if target.node is None:
            return
        pick(self._document.nodes, target.node, "node")
        if target.path in _PATHS:
            first, width = _PATHS[target.path]
            first += self._numbers[target.node] * NODE_FLOATS
        elif target.path == "weights" and target.node in self._weights:
            weights, width = self._weights[target.node]
            first = self._builder.weights_target(weights)
        else:
            return
        times = self._container.array(curve.input, 1)[:, 0]
        values = self._container.array(curve.output, 1, width)
        interpolation = _INTERPOLATIONS[curve.interpolation]
        if not len(times) or values.size != len(times) * width * (3 if interpolation == CUBIC else 1):
            raise Refusal(f"accessor {curve.output} does not have a value for each of an animation's times")
        self._builder.expect(4 * (times.size + values.size))
        if not (times[1:] >= times[:-1]).all():
            raise Refusal(f"the times of an animation, in accessor {curve.input}, are out of order")
        self._builder.add_channel(first, width, target.path == "rotation", interpolation, times, values)
