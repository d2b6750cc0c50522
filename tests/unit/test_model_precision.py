import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama_core.models.mesh import Lines, Mesh, Points
from cyclorama_core.models.reading import read_model
from cyclorama_proto.errors import Refusal
from tests.support.models import corners

SHAPE = np.array([(0.01, 0.01, 0), (1.02, 0.12, 0), (0.03, 1.23, 0.5)])
SURVEYED = SHAPE + (500_000, 5_400_000, 100)
XYZ = "".join(f"property double {axis}\n" for axis in "xyz")
FORMS = {  # the start, each vertex, and the end
    "a.ply": (f"ply\nformat ascii 1.0\nelement vertex 3\n{XYZ}end_header\n", "", ""),
    "a.obj": ("", "v ", "f 1 2 3\n"),
    "cloud.obj": ("", "v ", ""),
    "a.stl": ("solid\nfacet\nouter loop\n", "vertex ", "endloop\nendfacet\nendsolid\n"),
}


def read(name, points):
    """Where its vertices are, and the offset that its note tells."""
    start, keyword, end = FORMS[name]
    rows = "".join(f"{keyword}{x} {y} {z}\n" for x, y, z in points.tolist())
    model = read_model((start + rows + end).encode(), name)
    told = re.search(r"offset \((.*?)\)", " ".join(model.notes))
    return corners(model)["position"], np.array(told[1].split(",") if told else [0] * 3, float)


@pytest.mark.parametrize("name", FORMS)
@settings(max_examples=50)
@given(st.sampled_from([1, 30, 1000]), st.integers(-5000, 5000))
def test_a_surveyed_tile_keeps_its_shape_and_tells_its_place(name, size, north):
    points = SHAPE * size + (500_000.013, 5_400_000.017 + north, 100)
    shown, offset = read(name, points)
    assert np.abs(shown + offset - points).max() < 1e-4
    assert np.abs(shown).max() < 2 * size


@pytest.mark.parametrize("points", [SHAPE + 40_000, SHAPE * 1e6, SHAPE * 1e-6 + 1, SURVEYED[[0, 0, 0]]])
def test_what_rounding_does_not_harm_stays_where_it_is(points):
    assert np.array_equal(read("a.ply", points)[0], points.astype(np.float32))
    assert np.array_equal(Points(points).vertices["position"], points.astype(np.float32))


@pytest.mark.parametrize("kind", [Mesh, Lines, Points])
def test_surveyed_arrays_are_refused_with_the_mend(kind):
    with pytest.raises(Refusal, match=r"subtract \(500001, 5400001, 100\)"):
        kind(SURVEYED)
    assert len(kind(SURVEYED - (500001, 5400001, 100)).vertices) == 3
