import subprocess
import sys

import numpy as np
import pytest

from cyclorama_cli.check import describe_file
from cyclorama_core.assets.store import digest_of
from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import new_figure
from cyclorama_core.bodies.files import performance
from cyclorama_core.dataflow.processor import Tick
from cyclorama_participant.processors.performing import Perform
from cyclorama_proto.errors import Refusal, SetupError
from tests.support.motions import PLAYING_SITE, waving, waving_htr, with_takes


@pytest.fixture(scope="module")
def motion():
    return performance.motion_asset(waving().encode(), "takes/wave.bvh")


@pytest.fixture
def folder(tmp_path):
    return with_takes(tmp_path)


def performer(content, **settings):
    """A function from world time to the figure."""
    processor = Perform(Perform.Options(motion=digest_of(content), **settings))

    def fetch(digest, decode, deliver, if_refused):
        deliver(decode(content))

    return lambda seconds: processor.evaluate(Tick(seconds=seconds, fetch=fetch)).copy()


def test_a_stored_motion_says_what_it_is_and_refuses_damage(motion):
    stored = performance.unpack_motion(motion)
    assert (stored.name, stored.seconds, stored.notes) == ("wave", 3.0, [])
    assert performance.is_packed_motion(motion)
    assert performance.is_motion_file(waving_htr().encode(), "upload")
    assert not performance.is_motion_file(motion, "wave.bvh")
    for at in range(0, len(motion), 13):
        for damaged in (motion[:at], motion[:at] + bytes([motion[at] ^ 4]) + motion[at + 1 :]):
            with pytest.raises(Refusal):
                performance.unpack_motion(damaged)


def test_looking_at_a_stored_motion_needs_no_numba(motion):
    code = (
        f"import sys, {performance.__name__} as p, {Perform.__module__}, cyclorama_tracker.playback.drivers"
    )
    code += "; p.unpack_motion(c := sys.stdin.buffer.read()); p.is_motion_file(c, '')"
    subprocess.run(
        [sys.executable, "-c", code + "; assert 'numba' not in sys.modules"], input=motion, check=True
    )


def test_it_follows_world_time_between_frames_and_holds_its_ends(motion):
    at = performer(motion, started=100, at=0.5, speed=2, loop=False)
    travelled = [at(seconds)[s.HIPS, 2] - at(0)[s.HIPS, 2] for seconds in (100, 100.025, 101, 1e6)]
    assert travelled == pytest.approx([-0.05, -0.055, -0.25, -0.29], abs=1e-3)


def test_a_loop_has_no_jump_and_keeps_its_length(motion):
    at = performer(motion)
    places = np.array([at(seconds)[:, :3] for seconds in np.arange(-1, 7, 1 / 60)])
    assert np.linalg.norm(np.diff(places, axis=0), axis=2).max() < 0.04  # the ends are 0.7 m apart
    assert at(1.25) == pytest.approx(at(301.25), abs=1e-5)


def test_generated_figures_that_are_a_cycle_play_as_they_are():
    figures = np.tile(new_figure(), (20, 1, 1))
    figures[:, :, 0] += (sway := 0.2 * np.sin(np.arange(20) * np.pi / 10))[:, None]
    at = performer(performance.pack_figures_as_motion(figures, 0.1))
    assert [at(frame / 10)[s.HIPS, 0] for frame in range(20)] == pytest.approx(sway, abs=1e-4)
    with pytest.raises(Refusal, match="finite"):
        performance.pack_figures_as_motion(figures * np.nan, 0.1)


def test_a_motion_that_is_playing_is_not_loaded_again(motion):
    expected = (playing := performer(motion))(1.0)
    faster = Perform(Perform.Options(motion=digest_of(motion), speed=2))
    assert faster.evaluate(Tick(seconds=0.5)) == pytest.approx(expected)
    assert playing(1.0) == pytest.approx(expected)


def test_it_stands_while_it_loads_and_says_why_it_cannot():
    processor, asked = Perform(Perform.Options(motion="0" * 64)), []
    for _ in range(2):
        assert processor.evaluate(Tick(fetch=lambda *request: asked.append(request))) == pytest.approx(
            new_figure()
        )
    [(*_, refuse)] = asked
    refuse("it is gone")
    assert "it is gone" in processor.fault


@pytest.mark.parametrize(
    ("right", "wrong", "why"),
    [
        ("wave.bvh", "none.bvh", "devices.dancer.file: .*none.bvh: there is no such file"),
        ("wave.bvh", "dots.trc", "neither a BVH nor an HTR"),
        ("top_head", "top_hed", "did you mean 'top_head'"),
        ("loop = false", 'up = "z"', "devices.far.up: .*`vertical`"),
        ('driver = "trc"', 'driver = "trc"\nmarkers = ["top_head", "heel"]', "no marker 'heel'"),
    ],
)
def test_a_sites_files_are_checked(folder, right, wrong, why):
    (site := folder / "site.toml").write_text(PLAYING_SITE)
    assert "device dancer plays takes/wave.bvh; 3 s" in describe_file(str(site))
    site.write_text(PLAYING_SITE.replace(right, wrong))
    with pytest.raises(SetupError, match=why):
        describe_file(str(site))
