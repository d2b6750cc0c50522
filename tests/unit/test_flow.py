import numpy as np
import pytest

from cyclorama_core.clock import NS, SiteClock
from cyclorama_core.dataflow.plan import Step, make_plan
from cyclorama_participant.processors.prediction import Prediction
from cyclorama_proto.edits import Bind, Derive, Put, SetDataset, SetProcessor, Update
from cyclorama_proto.errors import Refusal
from cyclorama_proto.motion import Motion, PoseRows
from cyclorama_proto.scene import MAX_ENTITIES, ProcessorSpec
from cyclorama_proto.values import IDENTITY, UNROTATED, from_angles
from tests.support.pipeline import Offline
from tests.support.sites import cave


class Timed(Offline):
    def __init__(self, **site):
        self.time = NS
        super().__init__(cave(1, **site), SiteClock(lambda: self.time))

    def sample(self, sensor, position, rotation=UNROTATED, **controls):
        millimetres = tuple(1000 * value for value in position)
        self.sensors.banks["art"].report(sensor, self.time, millimetres + rotation, **controls)

    def run(self, frames, rate=60):
        for _ in range(frames):
            self.time += NS // rate
            self.frame()


@pytest.fixture
def lab():
    return Timed(art='up = "y"')


def test_children_of_a_bound_entity_move_within_the_latch(lab):
    lab.edit(Put("tip", {"parent": "main.wand", "position": (0, 0, -1)}))
    lab.edit(Update("main.room", {"position": (10, 0, 0)}))
    lab.pipeline.prepare(lab.time, lab.time)
    lab.sample("flystick0", (0, 1, 0), from_angles(90))
    lab.pipeline.latch(lab.time, lab.time)
    assert lab.world_pose("tip")[:3] == pytest.approx((9, 1, 0), abs=1e-6)


def test_a_parent_made_after_its_child_is_still_resolved_first(lab):
    lab.edit(Put("child", {}), Put("parent", {"position": (1, 2, 3)}), Update("child", {"parent": "parent"}))
    lab.frame()
    assert lab.world_pose("child")[:3] == pytest.approx((1, 2, 3))


def test_the_head_rests_until_it_is_heard_from_and_then_carries_its_timestamp(lab):
    lab.frame()
    assert (lab.world_pose("main.head")[1], lab.pipeline.graph.head_sampled()) == (pytest.approx(1.6), 0)
    lab.sample("body0", (0, 1.2, 0))
    lab.run(1)
    assert (lab.world_pose("main.head")[1], lab.pipeline.graph.head_sampled()) == (pytest.approx(1.2), NS)


def test_the_mount_leads_from_the_sensor_to_the_eyes():
    head = 'head = {sensor = "art.body0", offset = [0, 0, -0.1], rotation = {yaw = -90}}'
    lab = Timed(art='up = "y"', main=head, prediction='"auto"')
    lab.sample("body0", (0, 1.7, 0), from_angles(90))
    lab.frame()
    assert lab.world_pose("main.head") == pytest.approx((-0.1, 1.7, 0, 0, 0, 0, 1), abs=1e-6)
    assert lab.pipeline.graph.head_sampled() == NS


def test_plain_world_data_is_eager_and_sensor_data_is_lazy(lab):
    lab.edit(Put("lamp", {}), SetDataset("panel", {"color": "red"}), Bind("lamp", "color", "panel.color"))
    assert lab.derived == [Derive("lamp", "color", "panel.color", "red")]
    lab.edit(Bind("lamp", "value", "main.wand.x"))
    lab.derived.clear()
    lab.sample("flystick0", (0, 1, 0), axes=[0.5])
    assert lab.derived == []
    lab.run(3)
    assert lab.derived == [Derive("lamp", "value", "main.wand.x", 0.5)]


def test_a_processor_that_asks_sees_every_sample_through_what_feeds_it(lab, monkeypatch):
    seen, evaluations = [], []
    monkeypatch.setattr(Prediction, "observe", lambda _, pose: seen.append(round(pose[0], 6)))
    monkeypatch.setattr(Prediction, "evaluate", lambda _, tick, pose: evaluations.append(tick.now) or pose)
    lab.edit(
        SetDataset("arm", {"end": {"position": (10, 0, 0)}}),
        SetProcessor("tip", ProcessorSpec("hierarchy", {"parent": "art.body1", "child": "arm.end"})),
        SetProcessor("ahead", ProcessorSpec("prediction", {"pose": "tip"})),
    )
    for x in (1, 2, 3):
        lab.sample("body1", (x, 0, 0))
    lab.frame()
    assert (seen, len(evaluations)) == ([11, 12, 13], 1)


def test_steps_run_in_the_order_of_their_data_not_of_their_making(lab):
    lab.edit(Put("a", {}), Put("b", {}), Put("c", {"parent": "b", "position": (0, 0, 1)}))
    lab.edit(Bind("a", "position", "c.world_pose"), Bind("b", "pose", "art.body1"))
    lab.sample("body1", (5, 0, 0))
    lab.frame()
    assert lab.world_pose("a")[:3] == pytest.approx((5, 0, 1))


@pytest.mark.parametrize("rate", [10, 120])
def test_movement_goes_by_time_not_by_frames(lab, rate):
    movement = ProcessorSpec("movement", {"pose": "main.room", "velocity": "drive.velocity"})
    lab.edit(SetDataset("drive", {"velocity": (0, 0, -2)}), Update("main.room", {"rotation": {"yaw": 90}}))
    lab.edit(SetProcessor("move", movement), Bind("main.room", "pose", "move"))
    lab.run(1 + rate, rate)
    lab.edit(SetDataset("drive", {"velocity": (0, 1, 0)}))
    lab.run(rate, rate)
    assert lab.world_pose("main.room")[:3] == pytest.approx((-2, 1, 0), abs=1e-4)


def test_turning_keeps_the_head_where_it_is(lab):
    inputs = {"pose": "main.room", "velocity": "fly", "turn": "main.wand.x", "pivot": "main.head.position"}
    lab.edit(
        SetProcessor(
            "fly", ProcessorSpec("fly", {"direction": "main.wand.rotation", "throttle": "main.wand.y"})
        ),
        SetProcessor("move", ProcessorSpec("movement", inputs, {"turn_rate": 90})),
        Bind("main.room", "pose", "move"),
    )
    lab.sample("body0", (1, 1.6, 0))
    lab.sample("flystick0", (0, 1, 0), axes=[1.0, 0.05])
    lab.run(61)
    assert lab.world_pose("main.head") == pytest.approx((1, 1.6, 0, *from_angles(-90)), abs=1e-4)


def test_a_loop_of_attributes_goes_round_once_a_frame(lab):
    lab.edit(Put("a", {}), Put("b", {}), SetDataset("step", {"up": {"position": (0, 1, 0)}}))
    lab.edit(
        SetProcessor("above", ProcessorSpec("hierarchy", {"parent": "a", "child": "step.up"})),
        Bind("b", "pose", "above"),
        Bind("a", "pose", "b"),
    )
    lab.run(5)
    assert lab.world_pose("b")[1] == 5 and lab.pipeline.graph.faults == {}


def test_two_attributes_that_follow_each_other_settle(lab):
    lab.edit(Put("a", {"color": "red"}), Put("b", {"color": "blue"}))
    lab.edit(Bind("a", "color", "b.color"), Bind("b", "color", "a.color"))
    lab.run(5)
    assert len(lab.derived) == 1


def test_a_plan_opens_each_loop_once_without_starting_its_search_again(lab, monkeypatch):
    pairs = [(f"a{n}", f"b{n}") for n in range(100)]
    lab.edit(*(Put(name, {}) for pair in pairs for name in pair))
    lab.edit(*(Bind(one, "color", f"{other}.color") for pair in pairs for one, other in (pair, pair[::-1])))
    reads = []
    counted = property(
        lambda step: reads.append(1) or vars(step)["after"], lambda step, to: vars(step).update(after=to)
    )
    monkeypatch.setattr(Step, "after", counted, raising=False)
    plan = make_plan(lab.pipeline.graph.sources(), lambda name: [name])
    assert len(reads) < 15 * len(plan.steps) and plan.broken == {}
    opened = {step.label for step in plan.steps if not step.after}
    assert all(f"binding {a}/color" in opened and f"binding {b}/color" not in opened for a, b in pairs)


def test_a_site_without_a_wand_has_one_at_rest():
    lab = Timed(main="")
    lab.edit(Put("lamp", {}), Bind("lamp", "visible", "main.wand.trigger"))
    lab.frame()
    assert lab.derived == [Derive("lamp", "visible", "main.wand.trigger", False)]


def test_a_failing_processor_is_left_out_and_the_rest_go_on(lab, monkeypatch):
    monkeypatch.setattr(Prediction, "evaluate", lambda *_: 1 / 0)
    lab.edit(Put("prop", {}), SetProcessor("bad", ProcessorSpec("prediction", {"pose": "art.body1"})))
    lab.edit(Bind("prop", "pose", "bad"))
    lab.sample("body0", (0, 1.1, 0))
    lab.run(2)
    assert lab.world_pose("main.head")[1] == pytest.approx(1.1)
    assert "ZeroDivisionError" in lab.pipeline.graph.faults["processor bad"]
    assert "needs processor bad" in lab.pipeline.graph.faults["binding prop/pose"]


def test_a_nan_from_a_driver_or_a_processor_never_reaches_the_scene(lab, monkeypatch):
    monkeypatch.setattr(Prediction, "evaluate", lambda _, tick, pose: pose * np.nan)
    lab.edit(Put("prop", {}), SetProcessor("bad", ProcessorSpec("prediction", {"pose": "art.body0"})))
    lab.edit(Bind("prop", "pose", "bad"))
    lab.sample("body0", (0, 1.1, 0))
    lab.sample("body0", (0, np.nan, 0))
    lab.frame()
    assert (lab.world_pose("main.head")[1], tuple(lab.world_pose("prop"))) == (pytest.approx(1.1), IDENTITY)


def ride(lab, updates_per_s, jitter_s, seconds=4):
    """A train at 10 m/s whose updates arrive unevenly. Returns its position in each frame at 60 Hz."""
    lab.edit(Put("train", {}))
    scene, random = lab.pipeline.scene, np.random.default_rng(1)
    slot, shown = np.array([scene.find("train").slot], np.uint32), []
    stamps = np.arange(0, seconds, 1 / updates_per_s)
    arrivals = list(zip(stamps + random.uniform(0, jitter_s, len(stamps)), stamps, strict=True))
    for frame in range((seconds + 1) * 60):
        while arrivals and arrivals[0][0] <= frame / 60:
            arrived, sent = arrivals.pop(0)
            rows = PoseRows(slot.tobytes(), np.array([10 * sent, *IDENTITY[1:], 1], np.float32).tobytes())
            motion = Motion(scene.revision, int((1 + sent) * NS), False, rows)
            lab.pipeline.smoother.receive(motion, int((1 + arrived) * NS))
        lab.time = NS + frame * NS // 60
        lab.frame(ahead=NS // 100)
        shown.append(lab.world_pose("train")[0])
    return np.array(shown), 10 * stamps[-1]


@pytest.mark.parametrize(("rate", "jitter_s"), [(2, 0.05), (10, 0.03), (60, 0.004), (200, 0.001)])
def test_what_is_moved_seldom_is_shown_smoothly_and_comes_to_rest(lab, rate, jitter_s):
    shown, end = ride(lab, rate, jitter_s)
    assert np.diff(shown[60:220]) * 60 == pytest.approx(10, rel=0.03)
    assert 10 * 180 / 60 - shown[180] < 10 * (1.5 / rate + jitter_s + 0.001)
    assert shown[-1] == pytest.approx(end)


def move(lab, slots, rows, age=0):
    motion = PoseRows(np.array(slots, np.uint32).tobytes(), np.array(rows, np.float32).tobytes())
    lab.pipeline.smoother.receive(
        Motion(lab.pipeline.scene.revision - age, lab.time, False, motion), lab.time
    )


@pytest.mark.parametrize(
    ("slots", "rows"),
    [
        ([], []),
        ([MAX_ENTITIES + 1], [*IDENTITY, 1]),
        ([9], [*IDENTITY, 0]),
        ([9], [np.nan, *IDENTITY[1:], 1]),
        ([9], [np.inf, -np.inf, *IDENTITY[2:], 1]),
        ([9], [*IDENTITY, np.inf]),
    ],
)
def test_unsound_motion_is_refused(lab, slots, rows):
    with pytest.raises(Refusal):
        move(lab, slots, rows)


def test_motion_from_before_a_placement_is_dropped(lab):
    lab.edit(Put("moved", {}), Put("placed", {}))
    lab.edit(Update("placed", {"position": (-5, 0, 0)}))
    move(
        lab,
        [lab.pipeline.scene.find(name).slot for name in ("moved", "placed")],
        [3, *IDENTITY[1:], 1] * 2,
        1,
    )
    lab.run(1)
    assert (lab.world_pose("moved")[0], lab.world_pose("placed")[0]) == (3, -5)


def test_placing_is_a_jump(lab):
    ride(lab, 10, 0, seconds=1)
    lab.edit(Update("train", {"position": (-5, 0, 0)}))
    lab.run(1)
    assert lab.world_pose("train")[0] == -5
