"""Two real labs of the same name, one the guest of the other."""

import pytest
from playwright.sync_api import expect

from tests.support.avatars import gltf_avatar
from tests.support.browser import checked_page, chromium, visit
from tests.support.lab import clean_environment, wait_for
from tests.support.links import linked_labs
from tests.support.shell import run_command

SITE = """
name = "studio"
frame_rate = 10
[devices.gear]
driver = "scripted"
[participants.main]
head = "gear.head"
wand = "gear.wand"
prediction = 0
"""
GUEST = f"""{SITE}body = {{avatar = "me.glb"}}
[screens.front]
lower_left = [-1.5, 0.5, -1.5]
lower_right = [1.5, 0.5, -1.5]
upper_left = [-1.5, 2.5, -1.5]
resolution = [60, 40]
"""
WORLD = """
from PIL import Image
from cyclorama import World

world = World("yard")
world.add("floor", shape="box", size=(20, 0.1, 20), position=(0, -0.05, 0), color="gray")
green = Image.new("RGB", (8, 8), "lime")
world.add("wall", shape="panel", size=20, position=(0, 1, -6), image=green, unlit=True)
ball = world.add("ball", shape="sphere", size=0.3, position=(1.05, 1.2, 0), color="red", grab=True)
visitor = world.participant()
visitor.place((0, 0, 2))
visitor.fly(speed=1)


@world.on_join
def greet(person):
    person.wand.button(1).on_press(lambda: ball.set(color="blue"))


world.run()
"""


@pytest.fixture(scope="module")
def labs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sites")
    (folder / "far").mkdir()
    (folder / "far" / "me.glb").write_bytes(gltf_avatar().glb())
    with linked_labs(folder, SITE, GUEST, WORLD, name="far", arguments=["--headless"]) as (host, guest):
        wait_until_linked(guest)
        yield host, guest


def wait_until_linked(guest):
    wait_for(
        lambda: guest.status()["services"]["world"].get("link", {}).get("linked"), what=lambda: guest.log
    )


def entity(lab, name):
    reply = lab.http.get(f"/entities/{name}")
    return reply.json() if reply.is_success else {}


def test_each_site_has_the_others_people_and_the_guests_screen_shows_the_world(labs):
    host, guest = labs
    model = wait_for(lambda: entity(host, "far.main.body").get("model"), what=lambda: guest.log + host.log)
    wait_for(lambda: entity(guest, "main.body").get("model") == model)
    assert entity(guest, "studio.main.body")["shape"] == "person"
    host.post("/devices/gear/set", head={"position": (-1, 1.6, -3)})
    wait_for(lambda: entity(guest, "studio.main.head").get("position") == pytest.approx((-1, 1.6, -3)))
    wait_for(lambda: tuple(guest.image("front")[7, 40, :3]) == (0, 255, 0))


def test_the_status_and_the_console_name_the_other_site(labs):
    host, guest = labs
    wait_for(lambda: host.status()["services"]["world"]["link"]["guests"].get("far", {}).get("round_trip_ms"))
    for lab, words in ((host, "Guests in the world: far.main"), (guest, "as the guest far")):
        assert words in run_command(lab.folder, clean_environment(), "status", "--url", lab.url).stdout
    assert "@studio" in [world["name"] for world in guest.get("/worlds")["worlds"]]
    with chromium() as browser, checked_page(browser) as page:
        for lab, words in ((host, "Guest far · "), (guest, "Guest of studio · ")):
            visit(page, lab)
            expect(page.locator("#lamps")).to_contain_text(words)


def test_a_guest_presses_and_carries_but_its_rest_changes_nothing_else(labs):
    host, guest = labs
    wait_until_linked(guest)
    red = wait_for(lambda: entity(guest, "ball").get("color"))
    guest.wait_frames(2)
    guest.post("/devices/gear/set", buttons=[0, 1])
    wait_for(lambda: entity(guest, "ball")["color"] == entity(host, "ball")["color"] != red)
    guest.post("/devices/gear/set", wand={"position": (0.25, 1.7, -0.35)})
    wait_for(lambda: entity(host, "ball")["position"] == pytest.approx((1.05, 1.7, 0), abs=0.01))
    guest.post("/devices/gear/set", buttons=[])
    for method, path, body in (
        ("PATCH", "/entities/ball", {"color": "white"}),
        ("PATCH", "/entities/studio.main.head", {"position": (0, 0, 0)}),
        ("DELETE", "/entities/floor", None),
        ("POST", "/cues/go", None),
        ("POST", "/scene/reset", None),
    ):
        reply = guest.http.request(method, path, json=body)
        assert reply.status_code == 409 and "guest in studio" in reply.text, (path, reply.text)


def test_a_guest_records_what_it_is_shown(labs):
    _, guest = labs
    wait_for(lambda: guest.status()["services"].get("recorder", {}).get("state") == "ready")
    guest.post("/recorder/start")
    guest.wait_frames(5)
    guest.post("/recorder/stop")
    assert "studio" in guest.http.get("/recordings").text


def test_a_guest_whose_world_service_is_killed_is_back_where_it_was_and_can_go_home(labs):
    host, guest = labs
    guest.post("/devices/gear/set", stick=(0, 1))
    wait_for(lambda: entity(host, "far.main.room").get("position", [2] * 3)[2] < 1.7)
    guest.post("/devices/gear/set", stick=(0, 0))

    def come_to_rest():
        before = entity(host, "far.main.room").get("position")
        guest.wait_frames(5)
        return before == pytest.approx(entity(guest, "main.room")["position"]) and before

    there = wait_for(come_to_rest)
    (killed := guest.child("serve", "world")).kill()
    wait_for(lambda: guest.status()["services"]["world"].get("pid") not in (None, killed.pid))
    wait_until_linked(guest)
    for lab, name in ((host, "far.main.room"), (guest, "main.room")):
        wait_for(lambda lab=lab, name=name: entity(lab, name).get("position") == pytest.approx(there))

    guest.http.put("/world", json={"name": "empty"}, timeout=120).raise_for_status()
    wait_for(lambda: host.http.get("/entities/far.main.body").status_code == 404)
    assert "Traceback" not in host.log + guest.log
