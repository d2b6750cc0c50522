import numpy as np
import pytest
from pydantic import ValidationError

from cyclorama_core.physics.forms import shape_form
from cyclorama_core.physics.lattices.building import build_lattice
from cyclorama_core.physics.lattices.nets import torus, volume_of
from cyclorama_proto.errors import Refusal
from cyclorama_proto.soft import Soft
from tests.physics.soft_stage import form, model

CUBE = shape_form("box").triangles


def test_the_torus_is_the_papers():
    net = build_lattice(form("torus", 0.8), Soft()).net
    assert (len(net.places), len(np.unique(np.sort(net.springs), axis=0)), len(net.faces)) == (126, 1022, 224)
    assert np.ptp(net.places, axis=0).max() == pytest.approx(0.8)
    assert np.hypot(*net.places[:, ::2].T).min() == pytest.approx(0.16)


@pytest.mark.parametrize(
    ("shape", "volume"), [("torus", 0.155), ("sphere", 0.524), ("box", 1), ("cone", 0.262)]
)
def test_shapes_and_their_lattices_enclose_the_same(shape, volume):
    net, corners = build_lattice(form(shape, 1), Soft()).net, shape_form(shape).triangles.reshape(-1, 3)
    assert volume_of(net.places, net.faces) == pytest.approx(volume, rel=0.13)
    assert volume_of(corners, np.arange(len(corners)).reshape(-1, 3)) == pytest.approx(volume, rel=0.06)


def test_a_mesh_that_is_inside_out_is_turned():
    net = build_lattice(model(CUBE[:, ::-1]), Soft()).net
    assert volume_of(net.places, net.faces) == pytest.approx(1)


@pytest.mark.parametrize(
    ("pins", "caught"),
    [
        ("top", [0, 1, 2]),
        ("Top-Left, bottom right", [0, 8]),
        ("top corners", [0, 2]),
        ("corners", [0, 2, 6, 8]),
        (["left", (0.1, 0, 0)], [0, 3, 4, 6]),
    ],
)
def test_pins(pins, caught):
    assert build_lattice(form("panel", 2), Soft(pins=pins, resolution=3)).pins.tolist() == caught


def test_greater_stiffness_gets_more_substeps():
    soft, stiff = (build_lattice(form("torus", 0.8), Soft(stiffness=each)) for each in (1000, 100_000))
    assert stiff.rate == pytest.approx(10 * soft.rate)


def fine_mesh():
    nets = [torus(np.ones(3), 80) for _ in range(2)]
    return model(np.concatenate([net.places[net.faces] + 2 * at for at, net in enumerate(nets)]))


@pytest.mark.parametrize(
    ("made", "soft", "reason"),
    [
        (form("torus", 1), {"mass": 1e-12}, "mass must be from"),
        (form("torus", 1), {"stiffness": 1e9}, r"substeps.*keep under"),
        (form("torus", (1, 0, 1)), {}, "degenerate"),
        (form("torus", 1e4), {}, "from 0.02 to 200 m across"),
        (form("plane", 1), {"resolution": 256}, "65536 masses, and the most is 16384"),
        (form("plane", 1), {"pins": "top"}, "catches nothing; its sides are left, right, back, front"),
        (form("panel", 1), {"pins": "middle"}, "not made of the words"),
        (form("panel", 1), {"pins": [(0, 3, 0)]}, "catches nothing: the nearest mass is 2.5 m"),
        (form("box", 1), {"form": "rope"}, "cylinder"),
        (model(CUBE[2:]), {}, "open: 4 edges"),
        (model(CUBE * 0), {}, "degenerate"),
        (model(CUBE * np.nan), {}, "degenerate"),
        (model(CUBE * (1, 0, 0)), {}, "degenerate"),
        (model([CUBE[0], CUBE[0, ::-1]]), {}, "encloses nothing"),
        (model(lines=[(0, 0, 0), (1, 0, 0), (1, 0, 0), (1, 0, 0)]), {}, "no length"),
        (model(), {}, "no triangles or lines"),
        (fine_mesh(), {}, "the most is 4096"),
    ],
)
def test_refusals_give_the_reason(made, soft, reason):
    with pytest.raises(Refusal, match=reason):
        build_lattice(made, Soft(**soft))


def test_a_zero_mass_is_refused():
    with pytest.raises(ValidationError, match=r"mass\s+Input should be greater than 0"):
        Soft(mass=0)
