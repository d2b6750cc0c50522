import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from cyclorama_cli.describe_model import describe_model
from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.avatars.assembly import assemble
from cyclorama_core.bodies.avatars.avatar import find_avatar
from cyclorama_core.bodies.avatars.checking import check_avatar
from cyclorama_core.bodies.avatars.fitting import fit_avatar
from cyclorama_core.bodies.figure import new_figure
from cyclorama_core.models.builder import model_of
from cyclorama_core.models.mesh import SKINNED, Lines, Mesh
from cyclorama_core.models.packed import pack_model, unpack_model
from cyclorama_core.models.posing import Rig
from cyclorama_core.models.primitives import primitive, shape_model
from cyclorama_core.models.reading import load_model, read_model
from cyclorama_proto.bodies import Fit
from cyclorama_proto.errors import Refusal
from tests.support.avatars import AT, BONES, gltf_avatar, meshes, segmented_files, vrm_avatar, zipped

SAMPLES = Path(__file__).parents[3] / "shared/data/models/gltf"


def test_the_built_in_person_is_the_standard_humanoid():
    avatar = find_avatar(shape_model("person"), {})
    assert avatar.height == pytest.approx(s.HEIGHT, abs=0.005)
    assert avatar.figure[:, :3] == pytest.approx(new_figure()[:, s.REST : s.POSED], abs=0.005)


@pytest.mark.parametrize("version", [0, 1])
def test_a_vrm_keeps_its_joints_once_packed(version, tmp_path):
    (path := tmp_path / "ANN.VRM").write_bytes(vrm_avatar(version).glb())
    model = unpack_model(pack_model(load_model(path)))
    assert {joint: model.node_names[node] for joint, node in model.humanoid.items()} == {
        bone: f"b{number}" for number, bone in enumerate(BONES)
    }
    assert not model.notes


def test_an_old_vrms_thumb_is_renamed_and_its_toon_materials_are_unlit():
    file = vrm_avatar(0)
    vrm = file.document["extensions"]["VRM"]
    for bone in ("Proximal", "Intermediate", "Distal"):
        vrm["humanoid"]["humanBones"].append({"bone": f"leftThumb{bone}", "node": file.node(name=bone)})
    vrm["humanoid"]["humanBones"] += [{"bone": "jaw", "node": -1}, {"bone": "tail", "node": 0}]
    vrm["materialProperties"] = [{"shader": "VRM/MToon"}, {"shader": "VRM_USE_GLTFSHADER"}]
    file.document["materials"][2]["extensions"] = {"VRMC_materials_mtoon": {"specVersion": "1.0"}}
    model = file.model()
    thumb = [model.humanoid[f"left_thumb_{bone}"] for bone in ("metacarpal", "proximal", "distal")]
    assert [model.node_names[node] for node in thumb] == ["Proximal", "Intermediate", "Distal"]
    assert "jaw" not in model.humanoid
    assert [each.shading for each in model.materials[:4]] == ["unlit", "shiny", "unlit", "shiny"]


def test_names_override_a_vrms_table():
    model = vrm_avatar(1).model()
    nodes = find_avatar(model, {"spine": "", "chest": "b1"}).nodes
    assert (nodes["chest"], "spine" in nodes) == (model.humanoid["spine"], False)


def test_a_joint_that_is_no_node_is_refused():
    file = vrm_avatar(1)
    model = file.model()
    file.document["extensions"]["VRMC_vrm"]["humanoid"]["humanBones"]["head"]["node"] = 999
    with pytest.raises(Refusal, match="node 999"):
        file.model()
    with pytest.raises(Refusal, match="joints are damaged"):
        unpack_model(pack_model(replace(model, humanoid={"head": 999})))


def test_other_models_are_packed_as_they_were():
    assert b"humanoid" not in (packed := pack_model(primitive("box")))
    assert unpack_model(packed).humanoid == {}


@pytest.mark.parametrize("unit", [0.001, 0.01, 1])
def test_an_obj_takes_the_skeleton_beside_it_and_looks_the_same(unit, tmp_path):
    obj, htr = segmented_files(unit)
    (path := tmp_path / "fairy.obj").write_text(obj)
    alone = load_model(path)
    with pytest.raises(Refusal, match="needs an HTR base pose"):
        check_avatar(alone, {})
    (tmp_path / "Fairy.HTR").write_text(htr.replace("\n", "\r\n"))
    model, parts = load_model(path), np.arange(len(BONES))
    assert Rig(model).triangles(parts) * unit == pytest.approx(Rig(alone).triangles(parts) * unit, abs=1e-5)
    assert find_avatar(model, {}).height * unit == pytest.approx(s.HEIGHT, abs=0.005)


def test_an_obj_opens_without_an_htr_that_cannot_be_used():
    obj, htr = segmented_files()
    assert "its HTR file is left out" in zipped(a_obj=obj, a_htr=htr[:300]).notes[0]
    assert "no group is named" in zipped(a_obj=obj.replace("g ", "g x"), a_htr=htr).notes[0]


def test_a_refusal_says_what_to_name():
    model = gltf_avatar(name_of=lambda bone: "Paw" if bone == "left_hand" else bone).model()
    with pytest.raises(Refusal, match=r'as left_hand; .*fit\.names = \{ left_hand = "Paw"'):
        check_avatar(model, {})
    with pytest.raises(Refusal, match="no bone 'Pow'"):
        check_avatar(model, {"left_hand": "Pow"})
    check_avatar(model, {"left_hand": "Paw"})
    with pytest.raises(Refusal, match="hips, head"):
        check_avatar(model_of(primitive("box")), {})


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the Khronos samples are not in ../shared/data")
def test_check_says_whether_a_model_can_be_an_avatar():
    man, fox = ("\n".join(describe_model(SAMPLES / name / f"{name}.glb")) for name in ("CesiumMan", "Fox"))
    assert "avatar: yes; skinned, 1.5" in man
    assert "left_hand = Skeleton_arm_joint_L__2_" in man
    assert "avatar: no; " in fox


def test_checking_and_assembling_load_no_compiler():
    code = "import sys, cyclorama_core.bodies.avatars.checking, cyclorama_core.bodies.avatars.assembly"
    subprocess.run(
        [sys.executable, "-c", f"{code}; assert 'numba' not in sys.modules"], check=True, timeout=60
    )


_WILD = st.lists(st.sampled_from([0.0, 1.0, -1.0, 1e-20, 1e6, -0.3]), min_size=3, max_size=3)
_CHANGES = st.tuples(st.integers(0, len(BONES)), st.sampled_from(["translation", "scale"]), _WILD)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.booleans(), st.lists(_CHANGES, max_size=4))
def test_any_skeleton_is_refused_or_gives_finite_tables(skinned, changes):
    file = gltf_avatar(skinned)
    for node, key, value in changes:
        file.document["nodes"][node][key] = value
    with suppress(Refusal):
        model = read_model(file.glb())
        bones, links, *_ = fit_avatar(find_avatar(model, {}), model, Fit())
        assert all(np.isfinite(table).all() for table in (bones["rest"], bones["reach"], links["matrix"]))


def test_smooth_parts_agree_at_their_seam_and_are_rigid_far_from_it():
    around = [(0, 0.04, 0), (0, 0, 0.04)]
    ends = {"right_upper_arm": -0.14, "right_lower_arm": 0.12}
    parts = {joint: Mesh(AT["right_lower_arm"] + [*around, (x, 0, 0)]) for joint, x in ends.items()}
    vertices = assemble(parts, smooth=True).vertices(SKINNED)
    shares = np.zeros((6, s.COUNT))
    np.put_along_axis(shares, vertices["joints"].astype(int), vertices["weights"] / 65535, axis=1)
    upper = shares[:, s.UPPER_ARM + s.RIGHT]
    assert upper == pytest.approx([0.5, 0.5, 1, 0.5, 0.5, 0], abs=1e-3)


def test_an_assembly_takes_lists_lines_and_other_proportions():
    parts = meshes() | {"Head": [meshes()["head"], Lines([(0, 1.7, 0), (0, 2.2, 0)])]}
    avatar = find_avatar(assemble(parts, joints={"right_lower_arm": (0.6, AT["right_hand"][1], 0)}), {})
    assert avatar.height == pytest.approx(s.HEIGHT)  # an antenna does not count
    assert avatar.figure[s.HAND + s.RIGHT, 0] == pytest.approx(0.855)


@pytest.mark.parametrize(
    ("parts", "joints", "why"),
    [
        ({"left_arm": primitive("box")}, None, "no joint 'left_arm'"),
        ({"head": "box"}, None, "must be a Mesh"),
        ({"head": primitive("box")}, {"head": (1, 2)}, "joints: "),
        ({}, None, "nothing in it"),
    ],
)
def test_a_wrong_assembly_is_refused(parts, joints, why):
    with pytest.raises(Refusal, match=why):
        assemble(parts, joints=joints)
