import json
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama_core.bodies.names import ESSENTIAL, joints_among, require_humanoid
from cyclorama_proto.errors import Refusal
from cyclorama_proto.skeleton import JOINTS

WANTED = (
    "hips spine neck head left_shoulder left_upper_arm left_lower_arm left_hand left_index_intermediate"
    " left_upper_leg left_lower_leg left_foot left_toes"
)
# Each one's bones for those joints, and after the semicolon, others that must not be taken for them.
RIGS = {
    "Mixamo": "mixamorig:{}|Hips Spine Neck Head LeftShoulder LeftArm LeftForeArm LeftHand LeftHandIndex2"
    " LeftUpLeg LeftLeg LeftFoot LeftToeBase; HeadTop_End LeftToe_End LeftHandIndex4",
    "Unreal": "{}|pelvis spine_01 neck_01 head clavicle_l upperarm_l lowerarm_l hand_l index_02_l"
    " thigh_l calf_l foot_l ball_l; root ik_hand_l ik_foot_l upperarm_twist_01_l",
    "Biped": "Bip01_{}|Pelvis Spine Neck Head L_Clavicle L_UpperArm L_Forearm L_Hand L_Finger11"
    " L_Thigh L_Calf L_Foot L_Toe0; Footsteps HeadNub L_Toe0Nub",
    "VRoid": "J_{}|Bip_C_Hips Bip_C_Spine Bip_C_Neck Bip_C_Head Bip_L_Shoulder Bip_L_UpperArm Bip_L_LowerArm"
    " Bip_L_Hand Bip_L_Index2 Bip_L_UpperLeg Bip_L_LowerLeg Bip_L_Foot Bip_L_ToeBase; Sec_L_Bust1",
    "Rigify": "{}|DEF-spine DEF-spine.001 DEF-spine.004 DEF-spine.006 DEF-shoulder.L DEF-upper_arm.L"
    " DEF-forearm.L DEF-hand.L DEF-f_index.02.L DEF-thigh.L DEF-shin.L DEF-foot.L DEF-toe.L;"
    " ORG-hand.L MCH-foot.L hips head DEF-thigh.L.001 DEF-pelvis.L DEF-spine.005",
    "Xsens": "{}|Pelvis L5 Neck Head LeftShoulder LeftUpperArm LeftForeArm LeftHand LeftSecondMP LeftUpperLeg"
    " LeftLowerLeg LeftFoot LeftToe; LeftCarpus",
    "MakeHuman": "{}|pelvis spine05 neck01 head clavicle.L upperarm01.L lowerarm01.L wrist.L finger2-2.L"
    " upperleg01.L lowerleg01.L foot.L toe1-1.L; shoulder01.L upperarm02.L pelvis.L",
    "Daz": "{}|hip abdomen neck head lCollar lShldr lForeArm lHand lIndex2 lThigh lShin lFoot lToe; lButtock",
    "SMPL": "{}|pelvis spine1 neck head left_collar left_shoulder left_elbow left_wrist left_index2 left_hip"
    " left_knee left_ankle left_foot; left_hand",
    "Motive": "Ann_R_{}|Hip Ab Neck Head LShoulder LUArm LFArm LHand LIndex2 LThigh LShin LFoot LToe;",
}


@pytest.mark.parametrize("serial", ["", "_0{}"])
@pytest.mark.parametrize("rig", RIGS)
def test_an_exporters_bones_are_recognised(rig, serial):
    pattern, bones = RIGS[rig].split("|")
    wanted, others = ([pattern.format(bone) for bone in part.split()] for part in bones.split(";"))
    names = others + wanted
    found = joints_among([name + serial.format(place) for place, name in enumerate(names)])
    assert {joint: names[bone] for joint, bone in found.items()} == dict(
        zip(WANTED.split(), wanted, strict=True)
    )


def test_the_joints_own_names_are_recognised():
    assert joints_among(list(JOINTS)) == {joint: row for row, joint in enumerate(JOINTS)}


@pytest.mark.parametrize(("model", "hand"), [("CesiumMan", "L__2_"), ("RiggedFigure", "L_3")])
def test_numbered_bones_are_told_apart_by_the_hierarchy(shared_data, model, hand):
    content = (shared_data / "models" / "gltf" / model / f"{model}.glb").read_bytes()
    nodes = json.loads(content[20:][: struct.unpack_from("<I", content, 12)[0]])["nodes"]
    above = {child: place for place, node in enumerate(nodes) for child in node.get("children", ())}
    names = [node["name"] for node in nodes]
    found = joints_among(names, [above.get(place, -1) for place in range(len(nodes))])
    assert found.keys() >= set(ESSENTIAL)
    for joint, ending in {"hips": "torso_joint_1", "head": "neck_joint_2", "left_hand": hand}.items():
        assert names[found[joint]].endswith(ending)


def test_given_names_come_first_and_a_wrong_one_is_named():
    names = ["rig:Hips", "rig:Kopf", "rig:Jaw"]
    assert joints_among(names, given={"head": "kopf", "jaw": ""}) == {"hips": 0, "head": 1}
    with pytest.raises(Refusal, match="names.head: there is no bone 'rig:Kopff'; did you mean 'rig:Kopf'"):
        joints_among(names, given={"head": "rig:Kopff"})
    with pytest.raises(
        Refusal, match='as head, left_upper_leg.*names = { head = "rig:Kopf" }.*left: rig:Kopf$'
    ):
        require_humanoid(names, joints_among(names))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from([*JOINTS, "spine6"]) | st.text(), st.integers(-1, 99)), max_size=30)
)
def test_no_bone_is_two_joints_even_in_a_tangled_hierarchy(bones):
    found = joints_among([name for name, _ in bones], [min(parent, len(bones) - 1) for _, parent in bones])
    assert len(set(found.values())) == len(found)
