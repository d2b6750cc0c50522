import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama import Refusal, World
from cyclorama.science.axes import MOST_MARKS, Axis
from cyclorama.science.charts import LineChart, thinned
from cyclorama.testing import Simulation
from cyclorama_core.models.streams import geometry_of


def streamed(lab, name):
    return geometry_of(lab.world._session._streams[name][0], None).vertices


def words(labels):
    return [each.text for each in labels.entities if each.visible]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.floats(-1e30, 1e30) | st.just(np.nan), max_size=4))
def test_an_axis_holds_its_values_and_has_marks_that_differ(values):
    axis = Axis.of("x", values)
    assert not (np.abs(axis.places(values)) > 0.501).any()
    assert 2 <= len({words for _, words in axis.marks}) == len(axis.marks) <= MOST_MARKS


def test_an_axis_ends_at_round_numbers():
    assert [words for _, words in Axis.of("x", [32.1, 59.6]).marks] == list(map(str, range(30, 61, 5)))


def test_thinning_keeps_peaks_and_ends():
    values = np.zeros(100_003)
    values[[777, 90_001, 5]] = 9, -9, np.nan
    kept = thinned(values)
    assert {0, 777, 90_001, 100_002} <= set(kept) and len(kept) <= 1002


def test_a_chart_follows_its_data():
    chart = LineChart(world := World(), "chart", "Fitness", x_label="generation", y_label="food")
    with Simulation(world, frame_rate=10) as lab:
        chart.show({"best": [1]})
        chart.show({"best": [0, 5, 10, 20], "mean": [0, 2, np.nan, 4]}, x=[0, 10, 20, 30])
        lab.step(0.2)
        ends = streamed(lab, "chart.curves")["position"]
        heights = (ends[:, 1] - ends[0, 1]) / np.ptp(ends[:, 1])
        assert heights == pytest.approx([0, 0.25, 0.25, 0.5, 0.5, 1, 0, 0.1], abs=1e-5)
        assert words(chart._keys) == ["best", "mean"] and {"30", "20"} <= set(words(chart._marks))
        with pytest.raises(Refusal, match="of one length"):
            chart.show({"a": [1, 2], "b": [1]})
