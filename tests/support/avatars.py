"""One mannequin of boxes, in each kind of file. Its head is red, its right hand green and its left blue."""

import io
import zipfile

import numpy as np
from scipy.spatial.transform import Rotation

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.avatars.assembly import joint_places
from cyclorama_core.bodies.figure import new_figure, settle
from cyclorama_core.models.mesh import Mesh
from cyclorama_core.models.primitives import primitive
from cyclorama_core.models.reading import read_model
from cyclorama_proto.skeleton import JOINT_ROWS, JOINTS
from tests.support.gltf import Gltf

AT = dict(zip(JOINTS, joint_places({}), strict=True))
_LIMBS = ["upper_leg", "lower_leg", "foot", "upper_arm", "lower_arm", "hand"]
BONES = ["hips", "spine", "head", *(f"{side}_{bone}" for side in ("left", "right") for bone in _LIMBS)]
COLORS = {"head": (1, 0, 0), "right_hand": (0, 1, 0), "left_hand": (0, 0, 1)}
_BOXES = {  # for the right side: the middle, from the joint; and the size
    "hips": ((0, 0, 0), (0.3, 0.2, 0.16)),
    "spine": ((0, 0.2, 0), (0.3, 0.4, 0.16)),
    "head": ((0, 0.045, 0), (0.18, 0.22, 0.2)),
    "upper_leg": ((0, -0.21, 0), (0.12, 0.42, 0.12)),
    "lower_leg": ((0, -0.21, 0), (0.1, 0.42, 0.1)),
    "foot": ((0, -0.04, -0.06), (0.1, 0.08, 0.24)),
    "upper_arm": ((0.14, 0, 0), (0.29, 0.08, 0.08)),
    "lower_arm": ((0.13, 0, 0), (0.25, 0.07, 0.07)),
    "hand": ((0.06, 0, 0), (0.12, 0.1, 0.1)),
}


def parent_of(bone):
    return JOINTS[bone] if JOINTS[bone] in (*BONES, None) else parent_of(JOINTS[bone])


def corners_of(bone):
    """Three for each triangle."""
    middle, size = _BOXES[bone.removeprefix("left_").removeprefix("right_")]
    box, side = primitive("box"), (s.OUTWARD[JOINT_ROWS[bone]], 1, 1)
    return box.vertices["position"][box.indices] * size + AT[bone] + np.multiply(middle, side)


def meshes():
    return {bone: Mesh(corners_of(bone), colors=COLORS.get(bone, (1, 1, 1))) for bone in BONES}


def camel(joint):
    first, *others = joint.split("_")
    return first + "".join(word.title() for word in others)


def gltf_avatar(skinned=True, name_of=camel, turn=(0, 180, 0), unit=1.0, saved_as=None):
    """`turn` and `unit` are its root's. `saved_as` turns some bones away from the bind pose."""
    file, binds = Gltf(), np.tile(np.eye(4), (len(BONES), 1, 1))
    binds[:, :3, 3] = [-AT[bone] / unit for bone in BONES]
    for bone in BONES:
        step = (AT[bone] - AT.get(parent_of(bone), 0)) / unit
        own = Rotation.from_euler("xyz", (saved_as or {}).get(bone, (0, 0, 0)), degrees=True).as_quat()
        below = [number for number, each in enumerate(BONES) if parent_of(each) == bone]
        file.node(name=name_of(bone), translation=step.tolist(), rotation=own.tolist(), children=below)
    rotation = Rotation.from_euler("xyz", turn, degrees=True).as_quat().tolist()
    file.node(children=[0], rotation=rotation, scale=[unit] * 3)
    skin = file.skin(list(range(len(BONES))), binds) if skinned else None
    for number, bone in enumerate(BONES):
        surface = {"baseColorFactor": [*COLORS.get(bone, (1, 1, 1)), 1], "metallicFactor": 0}
        fields = {"material": file.add("materials", pbrMetallicRoughness=surface)}
        if skinned:
            fields |= {"JOINTS_0": [(number, 0, 0, 0)] * 36, "WEIGHTS_0": [(1, 0, 0, 0)] * 36}
        if bone == "right_hand":
            fields["targets"] = [{"POSITION": [(0, 0.3 / unit, 0)] * 36}]
        mesh = file.mesh(file.primitive(corners_of(bone) / unit, **fields), extras={"targetNames": ["lift"]})
        if skinned:
            file.node(mesh=mesh, skin=skin)
        else:
            part = file.node(mesh=mesh, translation=binds[number, :3, 3].tolist())
            file.document["nodes"][number]["children"].append(part)
    return file


def vrm_avatar(version):
    """Its nodes' names say nothing."""
    file = gltf_avatar(name_of=lambda bone: f"b{BONES.index(bone)}", turn=(0, 180 * version, 0))
    if version:
        bones = {camel(bone): {"node": number} for number, bone in enumerate(BONES)}
        file.document["extensions"] = {"VRMC_vrm": {"specVersion": "1.0", "humanoid": {"humanBones": bones}}}
    else:
        bones = [{"bone": camel(bone), "node": number} for number, bone in enumerate(BONES)]
        file.document["extensions"] = {"VRM": {"humanoid": {"humanBones": bones}}}
    file.document["extensionsUsed"] = list(file.document["extensions"])
    return file


def segmented_files(unit=0.001):
    """The texts of an OBJ, of which each unit is so many metres, and of its HTR in millimetres."""
    obj = []
    for bone in BONES:
        red, green, blue = COLORS.get(bone, (1, 1, 1))
        obj += [f"v {x} {y} {z} {red} {green} {blue}" for x, y, z in corners_of(bone) / unit]
        obj += [f"g {camel(bone)}", *(f"f {at} {at + 1} {at + 2}" for at in range(-36, 0, 3))]
    htr = ["[Header]", "FileType htr", "DataType HTRS", "FileVersion 1", f"NumSegments {len(BONES)}"]
    htr += ["NumFrames 0", "DataFrameRate 60", "EulerRotationOrder ZYX", "CalibrationUnits mm"]
    htr += ["RotationUnits Degrees", "GlobalAxisofGravity Y", "BoneLengthAxis Y", "ScaleFactor 1"]
    htr += ["[SegmentNames&Hierarchy]", *(f"{camel(b)} {camel(parent_of(b) or 'GLOBAL')}" for b in BONES)]
    htr += ["[BasePosition]"]
    for bone in BONES:  # all are turned a quarter about z, along with the hips
        x, y, z = 1000 * (AT[bone] - AT.get(parent_of(bone), 0))
        htr += [f"hips {x} {y} {z} 0 0 90 100" if bone == "hips" else f"{camel(bone)} {y} {-x} {z} 0 0 0 100"]
    return "\n".join([*obj, ""]), "\n".join([*htr, "[EndOfFile]", ""])


def zipped(**texts):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in texts.items():
            archive.writestr(name.replace("_", "."), text)
    return read_model(content.getvalue())


def posture(build=1.0, at=(0, 0, 0), **degrees):
    """Each joint that is given is turned so about x, y and z, along with all that is under it."""
    figure = new_figure(build)
    figure[s.HIPS, :3] += at
    for row, joint in enumerate(JOINTS):
        above = Rotation.from_quat(figure[max(0, s.PARENTS[row]), s.ROTATION : s.REST])
        own = Rotation.from_euler("xyz", degrees.get(joint, (0, 0, 0)), degrees=True)
        figure[row, s.ROTATION : s.REST], figure[row, s.POSED] = (above * own).as_quat(), 1
    settle(figure)
    return figure
