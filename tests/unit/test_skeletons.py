import pytest

from cyclorama_core.bodies.names import joints_among
from cyclorama_proto.sensors import SensorView
from cyclorama_proto.skeleton import JOINT_ROWS, JOINTS, gather_skeletons

JOINTS_IN_ORDER = (
    "hips spine chest neck head left_shoulder left_upper_arm left_lower_arm left_hand"
    " right_upper_leg right_lower_leg right_foot right_toes"
)
CONVENTIONS = [
    "Hip Ab Chest Neck Head LShoulder LUArm LFArm LHand RThigh RShin RFoot RToe",
    "Hips Spine Spine1 Neck Head LeftShoulder LeftArm LeftForeArm LeftHand"
    " RightUpLeg RightLeg RightFoot RightToeBase",
    "Hips Chest Chest2 Neck Head LeftCollar LeftShoulder LeftElbow LeftWrist"
    " RightHip RightKnee RightAnkle RightToe",
    "Hips Waist Chest Neck Head LeftCollar LeftShoulder LeftElbow LeftWrist"
    " RightHip RightKnee RightAnkle RightFoot",
]


def test_there_are_vrms_55_joints_with_parents_first():
    assert len(JOINTS) == 55
    assert all(JOINT_ROWS[parent] < JOINT_ROWS[joint] for joint, parent in JOINTS.items() if parent)


@pytest.mark.parametrize("prefix", ["", "Ann_Lee_", "rig:"])
@pytest.mark.parametrize("bones", CONVENTIONS)
def test_each_naming_convention_gives_the_same_joints(bones, prefix):
    found = joints_among([prefix + bone for bone in bones.split()])
    assert found == {joint: place for place, joint in enumerate(JOINTS_IN_ORDER.split())}


def test_fingers_a_long_spine_and_bones_that_are_no_joints():
    bones = "Ab Spine2 Spine3 Chest LeftForeArmRoll RPinky3 LeftHandThumb1 LeftFinger11 Tail"
    assert joints_among(bones.split()) == {
        "spine": 0,
        "chest": 1,
        "upper_chest": 3,
        "right_little_distal": 5,
        "left_thumb_metacarpal": 6,
        "left_index_intermediate": 7,
    }


def test_joints_are_gathered_under_the_nearest_ancestor_that_is_reported():
    names = ["a.body0", "a.skeleton0_hips", "a.skeleton0_head", "a.skeleton0_tail", "b.skeleton1_left_hand"]
    found = gather_skeletons(dict.fromkeys(names, SensorView((0, 1, 0), (0, 0, 0, 1), True, 1, 0.0)))
    parents = {name: {joint: view.parent for joint, view in each.items()} for name, each in found.items()}
    assert parents == {"a.skeleton0": {"hips": None, "head": "hips"}, "b.skeleton1": {"left_hand": None}}
