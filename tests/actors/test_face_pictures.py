"""Close-ups on real GL."""

import numpy as np
import pytest

from cyclorama_core.faces.attributes import EXPRESSION
from cyclorama_core.faces.expressions import blink, mixture
from cyclorama_core.models.reading import read_model
from cyclorama_proto.edits import Delete
from tests.support.avatars import BONES, gltf_avatar, posture, vrm_avatar
from tests.support.screens import HEAD, drawn_room, wall

CLOSE_UP = ([-0.3, 1.2, -1.5], [0.3, 1.2, -1.5], [-0.3, 1.8, -1.5])
BROWS, EYES, MOUTH = np.s_[58:80, 50:150], np.s_[80:94, 50:150], np.s_[122:165, 70:130]
SHUT_THEN_OPEN = "07" * 30 + "f7" * 30


@pytest.fixture(scope="module")
def drawn():
    screens = (wall('quality = "low"\nantialiasing = 0', name, CLOSE_UP) for name in ("front", "twin"))
    with drawn_room("".join(screens)) as room:
        room.edit_head(HEAD)
        yield room


@pytest.fixture
def room(drawn):
    drawn.put("ann", shape="person", body=True, position=(0, -0.125, -0.82), rotation={"yaw": 180})
    drawn.pose(ann=posture())
    yield drawn
    drawn.edit(Delete("ann"))


def blinking(room):
    scene = room.pipeline.scene
    return blink(scene.time.at(room.clock.now()), scene.by_name["ann"].slot)


def picture(room, **values):
    """Once the change has set in, between blinks."""
    room.patch("ann", **values)
    room.wait(0.4)
    while blinking(room):
        room.wait(0.05)
    return room.image()


def changed(a, b, part=np.s_[:]):
    return int((abs(a - b).max(axis=2)[part] > 25).sum())


def speaking(room):
    return {
        "of": 0,
        "started": room.pipeline.scene.time.at(room.clock.now()),
        "seconds": 2,
        "mouth": SHUT_THEN_OPEN,
    }


def test_each_expression_can_be_told_from_the_others(room):
    plain = room.image()
    faces = {
        name: picture(room, expression=name) for name in ("smile", "frown", "surprise", "sad", "neutral")
    }
    assert not changed(plain, faces["neutral"])
    for name, face in faces.items():
        for other in faces.keys() - {name}:
            assert changed(face, faces[other]) > 100, (name, other)
    assert min(changed(plain, faces[name], MOUTH) for name in ("smile", "surprise", "sad")) > 40
    assert min(changed(plain, faces[name], BROWS) for name in ("frown", "surprise", "sad")) > 60


def test_a_blink_covers_the_eyes_and_nothing_else(room):
    awake = picture(room, expression="neutral")
    while blinking(room) < 0.99:
        room.wait(0.005)
    shut = room.image()
    whites = [(np.ptp(each[EYES], axis=2) < 22) & (each[EYES].min(axis=2) > 70) for each in (awake, shut)]
    assert whites[0][:, 10:-10].sum() > 20 > 5 * whites[1][:, 10:-10].sum()
    assert not changed(awake, shut, MOUTH)


def test_the_mouth_follows_world_time_alike_on_two_walls(room):
    plain = room.image()
    assert not changed(plain, picture(room, voicing=speaking(room)))
    room.wait(0.5)
    opened = picture(room)
    assert changed(plain, opened, MOUTH) > 150 and not changed(plain, opened, BROWS)
    assert (opened == room.last_image("twin")).all()
    room.wait(1)
    assert not changed(plain, picture(room))


def with_mouth_morph(kind):
    """The mannequin's one morph, which lifts its green hand, is named or bound as the open mouth."""
    file = gltf_avatar() if kind == "glTF" else vrm_avatar(int(kind == "VRM 1"))
    mesh, document = BONES.index("right_hand"), file.document
    node = next(number for number, each in enumerate(document["nodes"]) if each.get("mesh") == mesh)
    if kind == "glTF":
        document["meshes"][mesh]["extras"]["targetNames"] = ["blendShape1.jawOpen"]
    elif kind == "VRM 1":
        binds = [{"node": node, "index": 0, "weight": 1}, {"node": 999, "index": 5, "weight": 1}]
        document["extensions"]["VRMC_vrm"]["expressions"] = {"preset": {"aa": {"morphTargetBinds": binds}}}
    else:
        group = {"presetName": "a", "binds": [{"mesh": mesh, "index": 0, "weight": 100}]}
        document["extensions"]["VRM"]["blendShapeMaster"] = {"blendShapeGroups": [group]}
    return read_model(file.glb(), "a.glb")


@pytest.mark.parametrize("kind", ["glTF", "VRM 0", "VRM 1"])
def test_an_avatars_own_morph_is_its_mouth(room, kind):
    model = with_mouth_morph(kind)
    lifted = picture(room, model=room.model(model), position=(0, 0.5, -6), morphs={model.weight_names[0]: 1})
    plain = picture(room, morphs=None)
    assert changed(plain, lifted) > 50
    assert not changed(plain, picture(room, voicing=speaking(room)))
    room.wait(0.5)
    assert not changed(lifted, picture(room))


def test_an_expression_that_is_cut_short_does_not_jump():
    def given(name, before, now):
        return EXPRESSION.fit(EXPRESSION.check(name), before, None, now)

    smile = given("smile", None, 0.0)
    frown = given("frown", smile, 0.15)
    assert mixture(frown, 0.15) == mixture(smile, 0.15) == {"smile": 0.5}
    assert mixture(frown, 1.0) == {"frown": 1.0}
    assert given(frown, frown, 9.0) == frown
