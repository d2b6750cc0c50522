"""The engine under more work than it has time for."""

import numpy as np
import pytest
from msgspec.structs import replace

from cyclorama_audio.budget import Budget
from cyclorama_proto import subjects, wire
from cyclorama_proto.edits import Delete, Put, Update
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import WorldTime
from tests.support.sound import HEAD, Hall, layout, ring_of, rms, sound_file, tone


def test_the_budget_settles_where_the_block_fits_and_ignores_one_slow_block():
    budget, loads = Budget(), []
    for cost in [1 / 4000] * 50 + [1 / 1000] * 50:
        loads.append(0.05 + cost * (heard := min(budget.voices, 10_000)))
        budget.spent(loads[-1], heard, 10_000)
    assert max(loads[:50]) < 0.65 and loads[49] > 0.55 and 0.5 < max(loads[54:]) < 0.75
    before = budget.voices
    budget.spent(3.0, before, 10_000)
    assert budget.voices == before


def test_changes_that_come_faster_than_they_can_be_made_do_not_pile_up():
    hall = Hall(layout(ring_of(1)))
    values = {
        "sound_file": hall.assets.put(sound_file(tone(375))),
        "sound": {"loop": True},
        "position": HEAD.tolist(),
    }
    hall.edit(*(Put(f"bee {n}", values | {"playing": True, "volume": 0}) for n in range(20)))
    hall.listen(0.1)
    hall.engine.chores_s = 0  # one chore a block: about three for each frame
    for step in range(200):
        hall.edit(*(Update(f"bee {n}", {"volume": 0.05 * (step + 1) / 200}) for n in range(20)))
        hall.listen(0.016)
    hall.listen(0.5)
    assert rms(hall.listen(0.016)) == pytest.approx(0.1414, rel=0.01)


def test_nothing_is_kept_of_sounds_that_have_come_and_gone():
    hall = Hall(layout(ring_of(1)))
    for number in range(30):
        hall.loop("song", tone(100 + number, 0.05))
        hall.put("knock", sound={"synth": "wood", "every": 0.02, "on": "press"}, playing=True)
        hall.listen(0.03)
        hall.edit(Delete("song"), Delete("knock"))
    assert np.abs(hall.listen(11)[-100:]).max() < 1e-9
    assert not hall.engine.mixers[0].ear["voices"] and not hall.engine._events
    assert not hall.engine.files._ready and not hall.stage._listening


@pytest.mark.parametrize(
    "absurd",
    [
        {"time": WorldTime(1e30, 0, 1.0)},
        {"time": WorldTime(0.0, 0, 1e30)},
        {"time": WorldTime(1e12, 2**62, 1e-320)},
        {"display_time": 2**62},
        {"display_time": -(2**62)},
    ],
)
def test_a_rhythm_goes_on_after_frames_with_absurd_times(absurd, caplog):
    hall = Hall(layout(ring_of(1)))
    hall.put("knock", sound={"synth": "wood", "every": 0.1, "settings": {"decay": 0.05}}, playing=True)
    hall.listen(0.1)
    hear, hall.engine.chores_s = hall.stage.hear, 0.2  # or beats without end would hang the test
    hall.stage.hear = lambda hearing: hear(replace(hearing, **absurd))
    hall.listen(0.04)
    hall.stage.hear = hear
    hall.listen(0.05)
    assert not hall.engine._chores and not caplog.records
    assert rms(hall.settled()) > 1e-3


def test_a_frame_time_that_no_clock_has_is_refused():
    hall = Hall()
    hall.put("knock", sound="wood")
    with pytest.raises(Refusal):
        subjects.HEARING.decode(wire.encode(hall.ears.hearing(2**63)))
