"""A body from a head and two hands, beside the captures that it was tuned on."""

import numpy as np
import pytest

from bench import body_accuracy
from cyclorama_core.bodies import skeleton as s


@pytest.mark.skipif(not body_accuracy.FOLDER.is_dir(), reason="needs the captures in ../shared/data/motion")
@pytest.mark.parametrize("name", body_accuracy.TUNED_ON)
def test_it_is_nearer_to_a_real_person_than_a_mannequin_is(name):
    ours, mannequin = body_accuracy.errors(name)
    assert ours < min(0.14, 0.75 * mannequin)


def test_an_actors_walk_is_recovered_from_its_head_and_hands():
    clip = body_accuracy.generated_clip(5)
    found = np.array([figure[: s.THUMB, :3].copy() for figure in body_accuracy.solved(clip)])
    assert np.linalg.norm(found - clip.truth[:, : s.THUMB, :3], axis=2)[120:].mean() < 0.04
