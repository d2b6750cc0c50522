from pathlib import Path

import numpy as np
import pytest

from cyclorama import Refusal
from cyclorama.testing import Simulation
from cyclorama_core.bodies import skeleton as s
from cyclorama_examples.worlds.hummingbird_parts.dance import ACT, posture_at

WALK = Path(__file__).parents[3] / "shared/data/motion/bvh/cmu_02_01_walk.bvh"


def joints(lab):
    return lab.run(lab.script["dancer"].joints())


def test_the_dancer_changes_form_with_each_act_round_and_round():
    with Simulation("hummingbird", frame_rate=10) as lab:
        dancer, avatars, heads = lab.script["dancer"], [], []
        lab.step(0.7)
        lab.world.resume(3)
        for act in range(5):
            avatars.append(dancer.avatar)
            heads.append(joints(lab)["head"][1])
            assert not act or np.median([lab[f"flakes.{each}"].position[1] for each in range(50)]) > 0
            lab.step(ACT / 3)
        assert len(set(avatars)) == 3 and avatars[3:] == avatars[:2]
        assert heads[0] < 1.45 < heads[1] and heads[3] == pytest.approx(heads[0], abs=0.08)
        assert not lab.faults


def test_the_dance_stands_on_planted_feet_turns_and_joins_up():
    figures = np.array([posture_at(seconds)._figure for seconds in np.linspace(0, 3 * ACT, 721)])
    toes = figures[:, [s.TOES, s.TOES + s.RIGHT], :3]
    is_planted = (np.linalg.norm(np.diff(toes, axis=0), axis=2) < 0.001) & (
        abs(toes[1:, :, 1] - 0.02) < 0.002
    )
    assert is_planted.any(axis=1).all() and 0.1 < 1 - is_planted.all(axis=1).mean() < 0.5
    assert abs(figures[:, s.HIPS, 4]).max() > 0.99  # its back is to the audience
    assert figures[0, :, :3] == pytest.approx(figures[-1, :, :3])
    assert np.linalg.norm(np.diff(figures[:, s.HEAD, :3], axis=0), axis=1).max() < 0.15


@pytest.mark.skipif(not WALK.exists(), reason="the captures in ../shared/data are not here")
def test_a_file_takes_the_place_of_the_dance(monkeypatch):
    monkeypatch.setenv("CYCLORAMA_OPTIONS", f"motion={WALK}")
    with Simulation("hummingbird", frame_rate=10) as lab:
        lab.step(0.5)
        before = joints(lab)["hips"]
        lab.step(0.8)
        assert abs(joints(lab)["hips"][2] - before[2]) > 0.7 and not lab.faults


@pytest.mark.parametrize(
    ("options", "complaint"),
    [("skeleton=suit.skeleton0", "is called 'suit.skeleton0'"), ("skeleton=a motion=b.bvh", "set one")],
)
def test_options_that_cannot_work_are_refused(monkeypatch, options, complaint):
    monkeypatch.setenv("CYCLORAMA_OPTIONS", options)
    with pytest.raises(Refusal, match=complaint), Simulation("hummingbird"):
        pass
