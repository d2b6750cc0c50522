"""Two screens in two processes, which look at the same four videos."""

import io
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from cyclorama_core.video.cards import GROUND, numbered_card
from cyclorama_recorder.exports.options import VideoOptions
from cyclorama_recorder.exports.video import export
from cyclorama_recorder.library import Library
from tests.support.browser import checked_page, chromium, middle_pixel, visit
from tests.support.lab import frozen, running_lab, wait_for
from tests.support.screens import wall
from tests.support.video import card_number, encoded
from tests.video.streams import LOGIN, NetworkCamera, jpeg

SCREENS = ("front", "second")
WORLD = """
import numpy as np
from cyclorama import Movie, World
from cyclorama_core.video.cards import numbered_card

world = World()
stretched = {"shape": "panel", "size": (1.5, 1, 1), "unlit": True}
for name, x, y in (("live", -1, 2.5), ("door", -1, 1.5), ("slides", 1, 1.5), ("fed", -1, 0.5)):
    world.add(name, video={"source": name, "fit": "stretch"}, position=(0.75 * x, y, -1.5), **stretched)
film = Movie((numbered_card(number, (192, 128))[..., :3] for number in range(125)), 25)
world.add_video("film", film, position=(0.75, 2.5, -1.5), **stretched)
world.video_feed("fed").show(np.full((8, 8, 3), (12, 34, 56), np.uint8), exact=True)
world.run()
"""
PLACES = {"live": (0, 0), "film": (0, 1), "door": (1, 0), "slides": (1, 1), "fed": (2, 0), "spare": (2, 1)}


def part(image, name):
    (row, column), height, width = PLACES[name], image.shape[0] // 3, image.shape[1] // 2
    return image[row * height : (row + 1) * height, column * width : (column + 1) * width]


def shows(image, name, color, tolerance=5):
    """Near its top, where the placeholder has no words."""
    return np.abs(part(image, name)[8, 50, :3].astype(int) - color).max() <= tolerance


def all_show(lab, name, color, tolerance=5):
    wait_for(
        lambda: all(shows(lab.image(screen), name, color, tolerance) for screen in SCREENS),
        what=lambda: f"{name}: {part(lab.image('front'), name)[8, 50]} {lab.get('/videos')}\n{lab.log}",
    )


@pytest.fixture(scope="module")
def camera():
    (camera := NetworkCamera()).start("red")
    yield camera
    camera.stop()


@pytest.fixture(scope="module")
def lab(tmp_path_factory, camera):
    site = 'name = "test"\nframe_rate = 6\n' + "".join(wall('quality = "low"', name) for name in SCREENS)
    site += f"""
[videos.live]
generated = true
resolution = [192, 128]
rate = 10
[videos.door]
stream = "{camera.address()}"
"""
    with running_lab(tmp_path_factory.mktemp("video"), site, WORLD) as lab:
        yield lab


def pictures_of_one_frame(lab):
    def capture(screen):
        response = lab.http.get(f"/screens/{screen}/image.png")
        assert response.status_code == 200, response.text
        return response.headers["X-Frame"], np.asarray(Image.open(io.BytesIO(response.content)))

    def together():
        with ThreadPoolExecutor(len(SCREENS)) as pool:
            frames, images = zip(*pool.map(capture, SCREENS), strict=True)
        return len(set(frames)) == 1 and images

    return wait_for(together)


def drops_once_all_are_locked(lab):
    def all_locked():
        screens = lab.status()["screens"].values()
        return all(each["state"] == "running" for each in screens) and screens

    return sum(each["drops"] for each in wait_for(all_locked))


def watch_them_agree(lab, pictures):
    """Until each video has been seen with so many different pictures.

    A busy machine drops walls. One that is not waited for may lack a picture, which is the only excuse.
    """
    seen, drops = {"live": set(), "film": set()}, [drops_once_all_are_locked(lab)]

    def enough():
        images = pictures_of_one_frame(lab)
        shown = {name: {card_number(part(image, name)) for image in images} for name in seen}
        if any(len(numbers) > 1 for numbers in shown.values()):
            wait_for(lambda: drops_once_all_are_locked(lab) > drops[-1], 20, lambda: f"an excuse for {shown}")
            drops.append(drops_once_all_are_locked(lab))
            return False
        for name, numbers in seen.items():
            numbers |= shown[name]
        return all(len(numbers) >= pictures for numbers in seen.values())

    wait_for(enough, what=lambda: seen)


def test_every_screen_draws_the_same_picture_in_a_frame(lab):
    watch_them_agree(lab, 8)


def test_a_wall_that_starts_again_or_wakes_up_agrees_with_the_others(lab):
    before = lab.status()["screens"]["second"]["pid"]
    with frozen(before):
        first = card_number(part(lab.image("front"), "live"))
        wait_for(lambda: card_number(part(lab.image("front"), "live")) > first + 10)
    watch_them_agree(lab, 4)
    os.kill(before, signal.SIGKILL)
    wait_for(lambda: lab.status()["screens"]["second"].get("pid") not in (None, before) and lab.is_healthy())
    watch_them_agree(lab, 4)
    all_show(lab, "fed", (12, 34, 56), 0)  # it was given only once


def test_a_stream_that_dies_is_a_fault_and_comes_back(lab, camera):
    all_show(lab, "door", (255, 0, 0))
    camera.stop()
    wait_for(lambda: lab.get("/videos")["door"]["state"] == "lost")
    all_show(lab, "door", GROUND)
    fault = f"video: no picture from stream door (http://127.0.0.1:{camera.port})"
    wait_for(lambda: any(each.startswith(fault) for each in lab.status()["faults"]))
    told = [lab.http.get(path).text for path in ("/site", "/status", "/videos", "/settings", "/logs")]
    assert LOGIN.partition(":")[2] not in "".join(told) + lab.log
    camera.start("blue")
    all_show(lab, "door", (0, 0, 255))
    wait_for(lambda: not any("door" in each for each in lab.status()["faults"]))
    back = {"state": "running", "resolution": [320, 180], "screens": list(SCREENS)}
    wait_for(lambda: back.items() <= lab.get("/videos")["door"].items(), what=lambda: lab.get("/videos"))


def test_a_stream_that_nothing_shows_is_closed(lab, camera):
    lab.patch("/entities/door", visible=False)
    wait_for(lambda: not camera.viewers and lab.get("/videos")["door"]["state"] == "idle")
    lab.patch("/entities/door", visible=True)
    wait_for(lambda: camera.viewers)


def test_pictures_are_shared_over_rest_by_one_sender_at_a_time(lab):
    def put(name, content, by="ann"):
        return lab.http.put(f"/videos/{name}/picture", content=content, params={"by": by})

    wait_for(
        lambda: (
            put("slides", jpeg("yellow")).is_success and shows(lab.image("second"), "slides", (255, 255, 0))
        )
    )
    assert put("slides", jpeg("yellow")).json() == {"wanted": True}
    refused = [put("slides", jpeg("red"), "bob"), put("door", jpeg("red")), put("slides", b"words")]
    refused += [put("a.b", jpeg("red")), put("slides", jpeg("red", (5000, 16)))]
    assert [each.status_code for each in refused] == [409, 409, 422, 422, 413]
    assert lab.http.get("/videos/nothing/image.jpg").status_code == 404
    lab.call("DELETE", "/videos/slides/picture?by=ann")
    all_show(lab, "slides", GROUND)


def test_a_replay_has_the_files_and_only_the_live_pictures_that_were_asked_for(lab):
    lab.patch("/entities/film", video={"paused": True, "at": 2.02})
    lab.post("/recorder/start", name="meeting", videos=["fed"])
    wait_for(lambda: lab.get("/recorder")["recording"]["seconds"] > 3)
    lab.post("/recorder/stop")
    lab.patch("/entities/film", video={"paused": False, "at": 4})
    assert LOGIN.encode() not in lab.http.get("/recordings/meeting/file").content

    def is_as_recorded(image):
        is_right = shows(image, "fed", (12, 34, 56)) and shows(image, "live", GROUND)
        return is_right and card_number(part(image, "film")) == 50

    lab.put("/replay", recording="meeting", seconds=2.5, room=True)
    wait_for(lambda: all(is_as_recorded(lab.image(screen)) for screen in SCREENS), what=lambda: lab.log)
    lab.call("DELETE", "/replay")
    square = {"position": [0, 1.5, 0], "field_of_view": 90}
    options = {"viewpoint": square, "width": 200, "height": 200, "start": 2.5, "end": 2.7, "stand_ins": False}
    (file,), film = lab.data.rglob("meeting.mcap"), lab.folder / "meeting.mp4"
    export([Library(file.parent).open("meeting")], VideoOptions(**options), film, lambda _: None)
    with av.open(film) as movie:
        assert is_as_recorded(next(movie.decode(video=0)).to_ndarray(format="rgb24"))
    watch_them_agree(lab, 3)


def test_chromium_shares_its_camera_and_its_screen_from_the_console(lab):
    fakes = ("--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream", "--disable-gpu")
    with chromium(*fakes, program="chromium") as browser, checked_page(browser) as page:
        visit(page, lab, "video")
        live, slides = (page.get_by_role("region", name=name, exact=True) for name in ("live", "slides"))
        expect(live).to_contain_text("192 × 128")  # noqa: RUF001
        wait_for(lambda: middle_pixel(live.get_by_role("img"))[3])
        for kind in ("camera", "screen"):
            slides.get_by_role("button", name=f"Share this {kind}").click()
            expect(slides).to_contain_text("Shared from here")
            wait_for(
                lambda: (part(lab.image("second"), "slides")[..., :3].mean(axis=(0, 1)) @ (-1, 1, 0)) > 60
            )
            wait_for(lambda: lab.get("/videos").get("slides", {}).get("kind") == "shared")
            slides.get_by_role("button", name="Stop sharing").click()
            all_show(lab, "slides", GROUND)


def test_an_uploaded_file_plays_with_its_sound(lab):
    """It is the last, since the mixer works from then on."""
    cards = [numbered_card(number, (192, 128))[..., :3] for number in range(20)]
    told = lab.http.post("/assets", content=encoded(cards, sound=np.zeros(96_000))).json()
    assert (told["seconds"], told["rate"], told["aspect"]) == (2, 10, 1.5)
    files = {key: told[key] for key in ("video_file", "sound_file")}
    panel = {"shape": "panel", "size": [1.5, 1, 1], "unlit": True, "position": [0.75, 0.5, -1.5]}
    made = lab.put("/entities/spare", **files, **panel, video={"paused": True, "at": 1.35})
    assert (made["sound_seconds"], made.get("playing", False)) == (2, False)
    wait_for(lambda: {card_number(part(each, "spare")) for each in pictures_of_one_frame(lab)} == {13})
    lab.call("DELETE", "/entities/spare")
    playlist = lab.http.post("/assets?name=list.mp4", content=b"ffconcat version 1.0\nfile site.toml\n")
    assert playlist.status_code == 422 and "not an MP4" in playlist.text
