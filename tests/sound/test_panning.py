"""Every loudspeaker's gain, for thousands of directions, on real, degenerate and random layouts."""

import numpy as np
import pytest

from cyclorama_cli.layouts.importing import import_layout
from cyclorama_core.site_file import load_site
from tests.support.panning import HARD, Array, scattered, sphere
from tests.support.sound import HEAD

REAL = ["Graz.json", "Aalto_subset_C.json", "other-terms/ZKM_Kubus.xml"]
REAL += ["other-terms/rostock_horizontal.asd", "other-terms/rounded_rectangle.asd"]
WAYS = sphere(2000)
NUDGE_DEGREES = 0.05


def mains(site):
    return [each.position for each in site.loudspeakers.values() if each.role == "main"]


@pytest.fixture(scope="module", params=[*HARD, *REAL, "dome", "cyberstage"])
def array(request):
    if request.param in REAL:
        return Array(
            mains(import_layout(request.getfixturevalue("shared_data") / "audio" / request.param).site)
        )
    return Array(HARD[request.param] if request.param in HARD else mains(load_site(request.param)))


def aside(array):
    return HEAD + np.linalg.norm(array.places - HEAD, axis=1).mean() * np.array([0.3, -0.05, 0.2])


def assert_sound(array):
    for head in (HEAD, aside(array), HEAD + (30, -5, 9), array.places[0]):
        gains = array.gains(WAYS, head)
        assert gains.min() >= 0 and np.abs(np.linalg.norm(gains, axis=1) - 1).max() < 1e-4
    elsewhere = np.linalg.norm(array.places - HEAD, axis=1) > 0.1
    assert array.gains(array.ways()).max(axis=0).min() > 0.1
    assert array.errors(array.ways()[elsewhere])[0].max() < 2.5


def steepest(array, head):
    """How much the gains change while a sound moves as far as the nearest two loudspeakers are apart."""
    across = np.cross(WAYS, np.random.default_rng(0).normal(size=WAYS.shape))
    nudged = WAYS + np.radians(NUDGE_DEGREES) * across / np.linalg.norm(across, axis=1, keepdims=True)
    change = np.linalg.norm(array.gains(WAYS, head) - array.gains(nudged, head), axis=1)
    return change.max() / NUDGE_DEGREES * array.spacing()


def test_no_direction_is_silent_and_no_loudspeaker_idle(array):
    assert_sound(array)


def test_the_gains_glide_as_a_sound_moves(array):
    assert steepest(array, HEAD) < 4.5 and steepest(array, aside(array)) < 7


def test_the_gains_glide_as_the_listener_walks_out_of_the_array(array):
    way = aside(array) - HEAD
    for head in HEAD + np.linspace(0, 5, 40)[:, None] * way:
        change = array.gains(WAYS[::20], head) - array.gains(WAYS[::20], head + 1e-4 * way)
        assert np.abs(change).max() < 0.02


def test_a_sound_is_heard_about_as_near_its_direction_as_a_loudspeaker_is(array):
    for head, leeway in ((HEAD, 15), (aside(array), 30)):
        error, nearest = array.errors(WAYS, head)
        assert (error - nearest)[nearest < 25].max() < leeway


@pytest.mark.parametrize("seed", range(30))
def test_a_random_layout(seed):
    assert_sound(array := Array(scattered(seed)))
    assert steepest(array, HEAD) < 8
