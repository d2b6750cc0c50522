"""What VRM 0.x and 1.0 add to glTF: the joints' nodes, expressions, and which materials are toon-shaded."""

import re

from cyclorama_core.models.gltf import schema
from cyclorama_core.models.gltf.fields import pick
from cyclorama_proto.skeleton import JOINTS

_OLD_THUMB = {"thumb_proximal": "thumb_metacarpal", "thumb_intermediate": "thumb_proximal"}


def _joint(bone: str, is_old: bool) -> str:
    side, gap, rest = re.sub("([A-Z])", r"_\1", bone).lower().partition("_")
    return side + gap + (_OLD_THUMB.get(rest, rest) if is_old else rest)


def humanoid_of(document: schema.Document) -> dict[str, int]:
    """The document's node for each joint."""
    new, old = document.extensions.VRMC_vrm.humanoid, document.extensions.VRM.humanoid
    nodes = {_joint(name, False): bone.node for name, bone in new.human_bones.items()}
    nodes = nodes or {_joint(bone.bone, True): bone.node for bone in old.human_bones}
    nodes = {joint: nodes[joint] for joint in JOINTS if nodes.get(joint, -1) >= 0}
    for node in nodes.values():
        pick(document.nodes, node, "node")
    return nodes


def expressions_of(
    document: schema.Document, weights: dict[int, tuple[int, int]]
) -> dict[str, list[tuple[int, float]]]:
    """`weights` has each node's first morph weight and their number. A bind that meets none is left out."""
    new, old = document.extensions.VRMC_vrm.expressions, document.extensions.VRM.blend_shape_master
    showing = {document.nodes[node].mesh: node for node in weights}
    binds = {
        name: [(bind.node, bind.index, bind.weight) for bind in each.morph_target_binds]
        for name, each in new.preset.items()
    } or {
        each.preset_name.lower(): [(showing.get(b.mesh, -1), b.index, b.weight / 100) for b in each.binds]
        for each in old.blend_shape_groups
    }
    return {
        name: [
            (weights[node][0] + index, min(1.0, max(0.0, amount)))
            for node, index, amount in own
            if node in weights and 0 <= index < weights[node][1]
        ]
        for name, own in binds.items()
    }


def is_toon(document: schema.Document, material: int) -> bool:
    """MToon's specification allows it to be drawn unlit."""
    old = document.extensions.VRM.material_properties[material : material + 1]
    is_new = document.materials[material].extensions.VRMC_materials_mtoon is not None
    return is_new or any(each.shader.startswith(("VRM/MToon", "VRM/Unlit")) for each in old)
