"""The camera on real GL, with recordings that are made up."""

import asyncio
import math
from contextlib import asynccontextmanager, closing

import numpy as np
import pytest
from OpenGL import GL

from cyclorama_core.assets.library import AssetLibrary
from cyclorama_core.assets.store import AssetStore, digest_of
from cyclorama_core.recording.playback import Playback
from cyclorama_core.recording.reading import Recording
from cyclorama_proto.errors import Refusal
from cyclorama_proto.shots import Shot
from cyclorama_proto.values import from_angles
from cyclorama_recorder.library import Library
from cyclorama_recorder.viewing.camera import Camera
from cyclorama_recorder.viewing.cue import Cue
from cyclorama_recorder.viewing.extents import sphere_around
from cyclorama_recorder.viewing.pictures import MOST_WAITING, Pictures
from cyclorama_recorder.viewing.sources import Replayed
from tests.support.cameras import BLACK, BLUE, GREEN, RED, box_of, middle, square
from tests.support.recordings import making

BEFORE_THE_FACE = {"position": (0, 1.6, -1), "rotation": {"yaw": 180}}
WITH_A_WAND = {
    "name": "test",
    "devices": {"desk": {"driver": "desktop"}},
    "participants": {"main": {"wand": "desk.wand"}},
}


@asynccontextmanager
async def looking_at(file):
    playback = Playback(recording := Recording(file))
    playback.seek(recording.start)
    with closing(Camera(playback.tableau, AssetLibrary(recording), recording.site)) as camera:
        playback.on_change.append(camera.changed)

        async def take(viewpoint=None, width=160, height=90, **more):
            return np.asarray(
                await camera.take(Shot(viewpoint=viewpoint, width=width, height=height, **more))
            )

        yield take, playback, camera


async def test_things_are_where_a_pinhole_would_put_them_at_any_size_and_angle(file):
    with making(file) as author:
        author.put("card", (0.5, 0.25, -4), shape="panel", color="red", unlit=True, size=(1, 0.5, 1))
        author.frame()
    async with looking_at(file) as (take, *_):
        for width, height, angle in [(160, 90, 60), (91, 161, 60), (300, 200, 30), (64, 64, 120)]:
            picture = await take({"field_of_view": angle}, width, height)
            per_metre = height / 2 / math.tan(math.radians(angle / 2)) / 4
            expected = [width / 2, height / 2 - per_metre / 2, width / 2 + per_metre, height / 2]
            assert picture.shape == (height, width, 3)
            assert box_of(picture, RED) == pytest.approx(expected, abs=0.51)


async def test_it_is_carried_by_what_it_follows_and_looks_out_of_a_shape(file):
    with making(file) as author:
        author.put("ball", (5, 0, 0), shape="sphere", color="lime", unlit=True)
        author.put("north", (5, 0, -3), shape="box", color="red", unlit=True)
        author.put("west", (2, 0, 0), shape="box", color="blue", unlit=True)
        author.frame()
        author.move("ball", (5, 0, 0), from_angles(yaw=90))
        author.frame()
    async with looking_at(file) as (take, playback, _):
        assert middle(await take({"follow": "ball"})) == RED
        playback.step()
        assert middle(await take({"follow": "ball"})) == BLUE
        assert middle(await take({"follow": "ball", "position": (0, 0, 2)})) == GREEN
        with pytest.raises(Refusal, match="did you mean 'ball'"):
            await take({"follow": "bal"})


async def test_the_eyes_are_where_the_world_has_put_them(file):
    with making(file) as author:
        author.put("near", (0, 1.6, -2), shape="box", color="red", unlit=True)
        author.put("far", (50, 0, -2), shape="box", color="blue", unlit=True)
        author.put("drone", (50, 0, 0))
        author.frame()
        author.put("main.room", viewpoint="drone")
        author.frame()
    async with looking_at(file) as (take, playback, _):
        assert middle(await take()) == RED
        playback.step()
        assert middle(await take()) == BLUE


async def test_a_person_with_no_avatar_is_seen_by_all_but_themselves(file):
    with making(file, site=WITH_A_WAND) as author:
        author.frame()
    async with looking_at(file) as (take, playback, _):
        digest = playback.tableau.digest()
        assert middle(await take(BEFORE_THE_FACE)) != BLACK
        assert middle(await take({"follow": "main.wand", "position": (0, 0, 0.3)})) != BLACK
        assert not (
            await take({"follow": "main.head", "rotation": {"pitch": -45}, "field_of_view": 120})
        ).any()
        assert not (await take(BEFORE_THE_FACE, stand_ins=False)).any()
        assert playback.tableau.digest() == digest


async def test_there_is_no_stand_in_for_what_the_world_shows_itself(file):
    at_the_wand = {"follow": "main.wand", "position": (0, 0, 0.3)}
    with making(file, site=WITH_A_WAND) as author:
        author.put("torch", (0, -5, 0), parent="main.wand", shape="box")
        author.frame()
        author.put("main.body", (99, 0, 0), shape="box", body={"person": "main"})
        author.frame()
        author.put("main.body", (99, 0, 0), shape="box", body={"person": "main"}, visible=False)
        author.frame()
    async with looking_at(file) as (take, playback, _):
        assert middle(await take(at_the_wand)) == BLACK
        seen = [middle(await take(BEFORE_THE_FACE)) != BLACK]
        while playback.step():
            seen.append(middle(await take(BEFORE_THE_FACE)) != BLACK)
        assert seen == [True, False, True]


async def test_the_first_picture_has_the_models_that_the_recording_holds_and_no_others(file, monkeypatch):
    monkeypatch.setenv("CYCLORAMA_CACHE", str(file.parent))
    cache = AssetStore(file.parent / "assets")
    with making(file) as author:
        author.put("held", (0, 0, -2), model=(held := author.asset(square(GREEN))), unlit=True)
        author.put("cached", (0, 0, -1), model=cache.put(square(RED)), unlit=True)
        author.writer.attach(forged := digest_of(b"another"), author.now, square(BLUE))
        author.put("forged", (0, 0, -1), model=forged, unlit=True)
        author.frame()
    async with looking_at(file) as (take, *_):
        assert middle(await take({})) == GREEN
    assert held not in cache and forged not in cache


async def test_many_sizes_leave_only_a_few_framebuffers(file):
    with making(file) as author:
        author.put("glass", (0, 0, -2), shape="panel", mirror=1.0, size=9)
        author.put("ball", (0, 0, 2), shape="sphere", color="red", unlit=True)
        author.frame()
    async with looking_at(file) as (take, *_):
        for side in range(40, 70):
            assert middle(await take({}, side, side)) == RED
        assert sum(bool(GL.glIsFramebuffer(name)) for name in range(200)) <= 10


async def test_an_entity_is_measured_with_its_models_and_its_children(file):
    with making(file) as author:
        author.put("stall", (10, 0, 0))
        author.put("sign", (0, 2, 0), parent="stall", model=author.asset(square(RED, 3)), size=2)
        author.put("crate", (0, -1.5, 0), parent="stall", shape="box")
        author.frame()
    async with looking_at(file) as (_, playback, camera):
        camera.staging.update()
        centre, radius = await sphere_around(camera.staging.stage, playback.tableau.scene.find("stall"))
    assert centre == pytest.approx((10, 1.5, 0))
    assert radius == pytest.approx(math.hypot(6, 7, 1) / 2)


async def test_a_queue_that_is_full_refuses_more_and_serves_those_in_it(file):
    with making(file) as author:
        author.frame()
    source = Replayed(Library(file.parent))
    pictures, cue = (
        Pictures(source),
        Cue(recording="trial", seconds=0, playing=False, speed=1, viewpoint=None),
    )
    asking = [pictures.picture(Shot(width=16, height=16), "png", cue) for _ in range(MOST_WAITING + 1)]
    *served, refused = await asyncio.gather(*asking, return_exceptions=True)
    async with source.held(cue) as camera:
        camera.close()
    assert [frame for frame, _ in served] == [1] * MOST_WAITING
    assert refused.reason == "unavailable"


async def test_a_paused_replay_is_not_drawn_again_until_the_frame_or_the_shot_changes(file, monkeypatch):
    with making(file, frame_rate=1) as author:
        author.frame()
        author.frame()
    monkeypatch.setattr("cyclorama_recorder.viewing.pictures._KEPT_S", 3600)
    pictures, made = Pictures(source := Replayed(Library(file.parent))), []
    for seconds, width in [(0, 16), (0, 16), (1, 16), (1, 32)]:
        cue = Cue(recording="trial", seconds=seconds, playing=False, speed=1, viewpoint=None)
        made.append(await pictures.picture(Shot(width=width, height=16), "png", cue))
    async with source.held(cue) as camera:
        camera.close()
    assert [frame for frame, _ in made] == [1, 1, 2, 2]
    assert [content is made[at][1] for at, (_, content) in enumerate(made[1:])] == [True, False, False]
