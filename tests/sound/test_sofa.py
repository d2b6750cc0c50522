"""Reading SOFA files, and packing them for the audio service."""

import io
import subprocess
import sys
from contextlib import suppress

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from cyclorama_audio.space.hrtf import MOST_DIRECTIONS, load_hrtfs, read_hrtf, unpack_hrtf
from cyclorama_audio.space.sofa import read_sofa
from cyclorama_core.site_file import parse_site
from cyclorama_proto.errors import Refusal, SetupError
from tests.support.sofa import GRID, SHADOW_DB, cartesian, hrtf_of, responses, sofa_bytes, woodworth

_RIGHT = -cartesian(GRID)[:, 1] / 1.5
_TURNED = np.column_stack([-GRID[:, 0], 0 * _RIGHT, 1 + 0 * _RIGHT])
_SWAPPED = ([[[0], [-0.09], [0]], [[0], [0.09], [0]]], "cartesian")
_WAYS = {
    "plain": {},
    "cartesian": {"SourcePosition": (cartesian(GRID), "Cartesian")},
    "no distance": {"SourcePosition": (GRID * (1, 1, 0), "spherical")},
    "only what is needed": dict.fromkeys(
        ("Data.Delay", "ListenerPosition", "ListenerView", "ListenerUp", "ReceiverPosition")
    ),
    "delays apart": {
        "Data.IR": responses(radius=0),
        "Data.Delay": 30 + np.outer(woodworth(_RIGHT), (0.5, -0.5)) * 48_000,
    },
    "right ear first": {"Data.IR": responses()[:, ::-1], "ReceiverPosition": _SWAPPED},
    "ears stated wrongly": {"ReceiverPosition": _SWAPPED},
    "listener elsewhere": {
        "SourcePosition": (cartesian(GRID) + (1, 2, 3), "cartesian"),
        "ListenerPosition": ([[1, 2, 3]], "cartesian"),
    },
    "listener turns": {
        "SourcePosition": (GRID * (0, 1, 1), "spherical"),
        "ListenerView": (_TURNED, "spherical"),
    },
    "late, inverted and long": {"Data.IR": -1e4 * np.pad(responses(), ((0, 0), (0, 0), (900, 3000)))},
}


def _assert_is_the_made_up_head(hrtf):
    ahead, left, up = cartesian(GRID).T / 1.5
    assert hrtf.directions == pytest.approx(np.column_stack([-left, up, -ahead]), abs=1e-6)
    assert hrtf.delays == pytest.approx(woodworth(_RIGHT), abs=4e-6)
    assert hrtf.levels[:, 1, 20] - hrtf.levels[:, 0, 20] == pytest.approx(SHADOW_DB * _RIGHT, abs=0.1)
    assert hrtf.radius == pytest.approx(0.0875, rel=0.08)


@pytest.mark.parametrize("way", _WAYS)
def test_every_way_of_storing_a_head_gives_the_same_head(way):
    _assert_is_the_made_up_head(hrtf_of(_WAYS[way]))


@pytest.mark.parametrize("rate", [22_050, 44_100, 96_000, 192_000])
def test_any_sample_rate_gives_the_same_head(rate):
    _assert_is_the_made_up_head(hrtf_of(rate=rate))


def test_without_a_shadow_the_receivers_positions_say_which_ear_is_which():
    pulses = responses() / responses().sum(axis=2, keepdims=True)
    hrtf = hrtf_of({"Data.IR": pulses[:, ::-1], "ReceiverPosition": _SWAPPED})
    assert hrtf.delays == pytest.approx(woodworth(_RIGHT), abs=4e-6)


def test_of_several_distances_the_farthest_full_one_is_used():
    hrtf = hrtf_of(places=np.vstack([GRID * (1, 1, 0.2), GRID, GRID[:3] * (1, 1, 2), GRID * (1, 1, 0.5)]))
    _assert_is_the_made_up_head(hrtf)
    assert "1.5 m away" in hrtf.describe()


def test_a_dense_set_is_thinned_evenly():
    dense = np.array([(around, up, 1) for up in range(-88, 90, 4) for around in range(0, 360, 4)], float)
    directions = hrtf_of(places=dense, rate=16_000).directions
    assert 0.8 * MOST_DIRECTIONS < len(directions) <= MOST_DIRECTIONS
    assert directions.mean(axis=0) == pytest.approx(0, abs=0.01)


def test_the_mit_kemar_is_understood(shared_data):
    hrtf = unpack_hrtf(read_hrtf(shared_data / "audio" / "MIT_KEMAR_normal_pinna.sofa"))
    assert hrtf.describe() == (
        "710 directions at elevations from -40° to 90°, measured 1.4 m away at 44100 Hz; "
        "a head of 0.55 m round"
    )
    assert hrtf.delays == pytest.approx(woodworth(hrtf.directions[:, 0]), abs=180e-6)


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (lambda: b"RIFF and so on", "cannot be read as a SOFA file"),
        (lambda: sofa_bytes()[:3000], "cannot be read as a SOFA file"),
        (lambda: sofa_bytes(Conventions="CF-1.8"), "not a SOFA file"),
        (lambda: sofa_bytes(SOFAConventions="MultiSpeakerBRIR"), "'MultiSpeakerBRIR', and only Simple"),
        (lambda: sofa_bytes({"Data.IR": None}), "no Data.IR"),
        (lambda: sofa_bytes({"Data.IR": np.ones((48, 4, 8))}), "two ears"),
        (lambda: sofa_bytes({"Data.IR": np.zeros((48, 2, 8))}), "96 of its responses are silent"),
        (lambda: sofa_bytes({"Data.IR": np.full((48, 2, 8), np.nan)}), "not a number"),
        (lambda: sofa_bytes({"Data.IR": h5py.ExternalLink("other.sofa", "Data.IR")}), "in the file itself"),
        (lambda: sofa_bytes({"Data.SamplingRate": [48]}), "one rate from 8000"),
        (lambda: sofa_bytes({"Data.SamplingRate": "fast"}), "does not hold numbers"),
        (lambda: sofa_bytes({"Data.Delay": [[0, 4800]]}), "101 ms apart"),
        (lambda: sofa_bytes({"SourcePosition": GRID[:5]}), "1 or 48 rows"),
        (lambda: sofa_bytes({"SourcePosition": (GRID, "spherical harmonics")}), "not cartesian or spherical"),
        (lambda: sofa_bytes({"ListenerView": [[0, 0, 1]]}), "two different directions"),
        (lambda: sofa_bytes(places=GRID[:6]), "both the left and the right"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_reason(content, why):
    with pytest.raises(Refusal, match=why):
        read_sofa(io.BytesIO(content()))


def test_a_small_file_that_claims_a_huge_array_is_refused_unread():
    with h5py.File(content := io.BytesIO(sofa_bytes({"Data.IR": None})), "r+") as file:
        file.create_dataset("Data.IR", (48, 2, 10**9), "f8", chunks=(1, 1, 1024))
    with pytest.raises(Refusal, match="the limit is 100,000,000"):
        read_sofa(content)


_SHAPES = array_shapes(min_dims=0, min_side=0, max_side=3) | st.sampled_from(
    [(1, 3), (48, 3), (1, 2), (48, 2), (48, 2, 3), (2, 3, 1)]
)
_VARIABLES = [*_WAYS["only what is needed"], "Data.IR", "Data.SamplingRate", "SourcePosition"]


@settings(max_examples=50)
@given(st.sampled_from(_VARIABLES), arrays(float, _SHAPES), st.sampled_from(["cartesian", "spherical"]))
def test_any_numbers_in_any_variable_are_refused_or_give_a_head(name, numbers, kind):
    with suppress(Refusal):
        hrtf = hrtf_of({name: (numbers, kind)})
        assert np.isfinite(unpack_hrtf(hrtf.pack()).levels).all()


@settings(max_examples=2)
@given(st.randoms(use_true_random=False))
def test_damaged_bytes_are_refused_or_give_a_head(tmp_path_factory, random):
    content = bytearray(sofa_bytes())
    for _ in range(20):
        content[random.randrange(8, 2500)] = random.randrange(256)
    (path := tmp_path_factory.mktemp("sofa") / "damaged.sofa").write_bytes(content)
    try:
        assert len(unpack_hrtf(read_hrtf(path)).directions)
    except Refusal as refusal:
        assert "Error" not in str(refusal)


_PACKED = hrtf_of().pack()


@given(st.integers(0, 400), st.binary(min_size=1, max_size=4), st.booleans())
def test_a_damaged_asset_is_refused_or_gives_a_head(at, damage, is_cut):
    with suppress(Refusal):
        hrtf = unpack_hrtf(_PACKED[:at] + damage + _PACKED[at + len(damage) :] * (not is_cut))
        assert np.isfinite(hrtf.levels).all() and hrtf.levels.shape[0] == len(hrtf.directions)


def test_a_sites_files_are_found_beside_it_and_a_bad_one_is_named_by_its_key(tmp_path):
    def load(written):
        text = f"name = 'a'\n[headphones.one]\nhrtf = '{written}'\n[headphones.two]\nchannels = [3, 4]"
        return load_hrtfs(parse_site(text, tmp_path / "lab.toml"), tmp_path / "lab.toml")

    (tmp_path / "Köpfe.SOFA").write_bytes(sofa_bytes())
    (tmp_path / "room.sofa").write_bytes(sofa_bytes(SOFAConventions="SingleRoomDRIR"))
    assert load(r"C:\heads\köpfe.sofa") == {"one": _PACKED}
    for written, why in (
        ("room.sofa", "its convention is 'SingleRoomDRIR'"),
        ("none.sofa", "there is no such"),
    ):
        with pytest.raises(SetupError, match=f"lab.toml: headphones.one.hrtf: {written}: {why}"):
            load(written)


def test_the_world_service_loads_no_large_library_for_it():
    check = "import sys, cyclorama_audio.space.hrtf; print({'numba', 'scipy', 'h5py'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"
