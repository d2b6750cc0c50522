from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama_core.scene.replica import Replica
from cyclorama_core.scene.store import Scene
from cyclorama_proto import subjects, wire
from cyclorama_proto.edits import Bind, Delete, Edit, Put, Update
from cyclorama_proto.errors import Refusal
from cyclorama_proto.motion import Motion, PoseRows
from cyclorama_proto.scene import Beacon
from tests.support.pipeline import Offline
from tests.support.sites import cave

names = st.sampled_from("abcde")
values = st.fixed_dictionaries(
    {},
    optional={
        "parent": st.none() | names,
        "position": st.tuples(*[st.integers(-9, 9)] * 3),
        "color": st.sampled_from(["red", None]),
    },
)
changes = st.one_of(
    st.builds(Put, names, values),
    st.builds(Put, names, st.just({})),
    st.builds(Update, names, values),
    st.builds(Delete, names),
    st.builds(Bind, names, st.sampled_from(["pose", "position"]), st.sampled_from([None, "art.body1"])),
)
fates = st.sampled_from(["delivered", "delivered", "lost", "twice", "late", "resync"])


def over_the_wire(message):
    return subjects.COMMITS.decode(wire.encode(message))


def state(scene):
    views = {name: scene.view(entity) for name, entity in scene.by_name.items()}
    slots = sorted(scene.by_slot)
    return views, scene.children, scene.flow, scene.parents[slots].tolist(), scene.writers[slots].tolist()


@settings(max_examples=50)
@given(st.lists(st.tuples(st.lists(changes, min_size=1, max_size=4), fates), max_size=25))
def test_a_replica_ends_equal_to_the_store_whatever_is_lost(history):
    lab = Offline(cave(1))
    editor, replica, late = lab.editor, Replica(Scene()), []
    replica.receive(over_the_wire(editor.scene.snapshot()))
    for edit, fate in history:
        with suppress(Refusal):
            editor.apply(commit := lab.prepare(Edit(edit)))
            for _ in range({"delivered": 1, "twice": 2}.get(fate, 0)):
                replica.receive(over_the_wire(commit))
            late += [commit] * (fate == "late")
        if fate == "resync":
            replica.receive(over_the_wire(editor.scene.snapshot()))
    for message in [*late, Beacon(editor.scene.id, editor.scene.revision, editor.scene.time)]:
        replica.receive(over_the_wire(message))
    if replica.stale.is_set():
        replica.receive(over_the_wire(editor.scene.snapshot()))
    assert state(replica.scene) == state(editor.scene)


def motion(scene, name, x, revision, bound=False):
    pose = np.array([x, 0, 0, 0, 1, 0, 0, 1], np.float32)
    return Motion(revision, 1, bound, PoseRows(np.uint32(scene.by_name[name].slot).tobytes(), pose.tobytes()))


def test_a_held_replica_waits_and_keeps_early_motion():
    lab = Offline(cave(1))
    editor, scene = lab.editor, Scene()
    replica = Replica(scene, scene.move)
    replica.receive(editor.scene.snapshot())
    replica.hold_at(scene.id, scene.revision)
    editor.apply(commit := lab.prepare(Edit([Put("ball", {})])))
    replica.receive(commit)
    for x in (np.nan, 4):  # the damaged one is skipped
        replica.receive_motion(motion(editor.scene, "ball", x, commit.revision))
    assert "ball" not in scene.by_name
    replica.release()
    assert scene.view(scene.find("ball")).position == (4, 0, 0)


def test_motion_counts_only_from_the_present_writer():
    lab = Offline(cave(1))
    scene = lab.editor.scene
    lab.edit(Put("ball", {}))
    ball, created = scene.find("ball"), scene.revision
    lab.edit(Update("ball", {"position": (1, 0, 0)}))
    scene.move(motion(scene, "ball", 2, created))
    assert scene.placement(ball)[:7] == (1, 0, 0, 0, 1, 0, 0), (
        "the position has a newer epoch, the rotation has not"
    )
    scene.move(motion(scene, "ball", 3, scene.revision, bound=True))
    lab.edit(Bind("ball", "pose", "art.body1"))
    scene.move(motion(scene, "ball", 4, scene.revision))
    assert scene.placement(ball)[0] == 1
    scene.move(motion(scene, "ball", 5, scene.revision, bound=True))
    assert scene.placement(ball)[0] == 5
    with pytest.raises(Refusal, match="not finite"):
        scene.move(motion(scene, "ball", np.nan, scene.revision, bound=True))


def test_a_snapshot_does_not_pull_the_participant_back():
    lab = Offline(cave(1))
    scene = lab.pipeline.scene
    scene.local[scene.find("main.head").slot, 0] = 0.7
    scene.apply(lab.editor.scene.snapshot())
    assert scene.view(scene.find("main.head")).position[0] == 0.7
