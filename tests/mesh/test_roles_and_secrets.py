"""A locked lab: what each role can reach through the scene and the console, and where secrets end up."""

import io
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import psutil
import pytest
from mcap.reader import make_reader
from playwright.sync_api import expect

from tests.support.browser import checked_page, chromium, visit
from tests.support.lab import Rest, clean_environment, command_of, free_port, running_lab, wait_for
from tests.support.links import hosting
from tests.support.shell import run_command
from tests.support.sites import cave

OWNERS, PASSWORD = "a-planted-token-for-this-test", "a-planted-password"
CARELESS_WORLD = """
import os, pathlib
from cyclorama import World

world = World("careless")
secrets = os.environ["CYCLORAMA_TOKEN"], pathlib.Path(os.environ["CYCLORAMA_SECRET_FILE"]).read_text()
print("my secrets are", *secrets)
if pathlib.Path(__file__).with_name("fail").exists():
    raise ValueError(f"failed with {secrets}")
world.run()
"""


def command(lab, *words):
    ended = run_command(lab.folder, clean_environment(CYCLORAMA_URL=lab.url, CYCLORAMA_TOKEN=OWNERS), *words)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def holder(lab, role):
    return Rest(lab.http.base_url.port, lab.post("/tokens", name=role, role=role)["token"])


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    site = cave(free_port(), resolution=(32, 32), top="frame_rate = 8")
    site += f"[audio]\nblock = 512{hosting()}"
    with running_lab(
        tmp_path_factory.mktemp("roles"), site, CARELESS_WORLD, {"CYCLORAMA_TOKEN": OWNERS}
    ) as lab:
        lab.viewer, lab.author = holder(lab, "viewer"), holder(lab, "author")
        things = {
            "fixture.smoke": {"fixture_type": "smoke"},
            "fixture.smoke.output": {},
            "lever": {},
            "microphone": {"sound": {"input": 1}},
            "toy": {"shape": "box"},
        }
        lab.call("PATCH", "/entities?replace=true", things)
        lab.patch("/datasets/desk", level=0.0)
        lab.put("/bindings/lever/value", source="desk.level")
        lab.put(
            "/processors/scaled",
            type="map",
            inputs={"value": "lever.value"},
            settings={"from_range": [0, 1], "to_range": [0, 1]},
        )
        lab.put("/bindings/fixture.smoke.output/level", source="scaled")
        lab.put("/cue-scripts/puff", steps=[{"fixture": "smoke", "levels": {"0": 1}}])
        yield lab


def test_an_author_builds_a_scene_that_a_viewer_sees(lab):
    author, viewer = lab.author, lab.viewer
    ball = author.put("/entities/ball", shape="sphere", parent="main.wand", sound="wood")
    author.call("PUT", "/entities/ball", ball | {"color": "gold"})
    author.put("/entities/ball/behaviours/rotation")
    author.patch("/entities/ball/behaviours/rotation", settings={"speed": 10})
    author.patch("/datasets/mine", size=2.0)
    author.put("/bindings/toy/scale", source="mine.size")
    author.post("/entities/ball/signals/press")
    assert viewer.get("/entities/ball")["behaviours"]["rotation"]["settings"]["speed"] == 10
    assert viewer.image("front").shape == (32, 32, 3)
    author.call("DELETE", "/entities/ball")


@pytest.mark.parametrize(
    ("request_line", "body"),
    [
        ("PATCH /entities/fixture.smoke", {"levels": {"0": [1, 1, 0, 0, 0]}}),
        ("PATCH /entities?replace=true", {"harmless": {}, "fixture.new": {}}),
        ("PATCH /entities", {"fixture.smoke": None}),
        ("PUT /bindings/fixture.smoke.output/level", {"source": "toy.value"}),
        ("PATCH /datasets/desk", {"level": 1.0}),
        ("DELETE /bindings/lever/value", None),
        ("PUT /processors/scaled", {"type": "map", "inputs": {"value": "toy.value"}}),
        ("POST /entities/cues.puff/signals/puff", None),
        ("PUT /entities/mine", {"cue_script": {"steps": [{"fixture": "smoke", "levels": {"0": 1}}]}}),
        ("PUT /entities/toy/behaviours/cue-player", {}),
        ("PATCH /entities", {"toy": {"story": {}}}),
        ("PUT /entities/toy/behaviours/agent", {"settings": {"story": "any", "kind": "any"}}),
        ("PATCH /entities/toy", {"sound": {"input": 1}, "playing": True}),
        ("PATCH /entities", {"toy": {"sound": {"Input": [2]}}}),
        ("PATCH /entities/microphone", {"playing": True}),
        ("PATCH /entities/toy", {"video": "door"}),
        ("PATCH /entities", {"toy": {"video": {"source": "door"}}}),
        ("PATCH /entities/toy", {"phrases": {"hello": "heard"}}),
        ("PATCH /entities/main.room", {"position": [0, 100, 0]}),
        ("PUT /bindings/main.head/pose", {"source": "toy"}),
    ],
)
def test_an_author_cannot_reach_equipment_or_people_through_the_scene(lab, request_line, body):
    before = lab.get("/entities").keys(), lab.get("/flow")
    reply = lab.author.http.request(*request_line.split(), json=body)
    assert reply.status_code == 403 and "needs the role operator" in reply.text, reply.text
    assert (lab.get("/entities").keys(), lab.get("/flow")) == before


def test_the_console_offers_each_role_what_it_may_do_and_makes_and_revokes_tokens(lab):
    def sign_in(page, token):
        visit(page, lab, "access")
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Sign in").click()

    with chromium() as browser, checked_page(browser) as operators, checked_page(browser) as guests:
        sign_in(operators, OWNERS)
        operators.get_by_role("button", name="Make a token").click()
        operators.get_by_label("Name").fill("lobby")
        operators.get_by_role("button", name="Make it").click()
        token = operators.get_by_role("textbox", name="Token").input_value()
        operators.get_by_role("button", name="Done").click()

        refused = []
        guests.on("response", lambda reply: reply.status == 403 and refused.append(reply.url))
        guests.on(
            "websocket",
            lambda socket: socket.on(
                "framereceived", lambda sent: '"status":403' in str(sent) and refused.append(sent)
            ),
        )
        sign_in(guests, token)
        expect(guests.get_by_role("button", name="Viewer · lobby")).to_be_visible()
        expect(guests.locator("#pages a")).to_have_text(["Overview", "Screens", "Camera", "Room", "REST API"])
        expect(guests.get_by_role("button", name="Blackout")).to_be_disabled()
        for name, sight in (("room", "svg"), ("screens", "img[src]"), ("overview", "img[src]")):
            visit(guests, lab, name)
            expect(guests.locator(f"[data-page={name}] {sight}").first).to_be_visible()
            expect(guests.get_by_role("button", name="Restart")).to_have_count(0)
        assert refused == []

        operators.get_by_role("button", name="Revoke lobby").click()
        operators.get_by_role("dialog").get_by_role("button", name="Revoke").click()
        expect(guests.get_by_role("dialog")).to_contain_text("This lab is locked")


def test_a_viewer_gets_no_picture_that_could_show_a_recording_or_a_live_video(lab):
    def status(path):
        return lab.viewer.http.get(path).status_code

    lab.post("/recorder/start", name="people")
    lab.post("/recorder/stop")
    lab.put("/replay", recording="people", room=True)
    assert status("/camera/image.jpg?of=replay") == status("/camera/entities?of=replay") == 403
    wait_for(lambda: status("/screens/front/image.jpg") == 403)
    lab.call("DELETE", "/replay")
    wait_for(lambda: status("/screens/front/image.jpg") == 200)
    lab.put("/entities/monitor", shape="panel", video="shared", position=[0, 1.5, -2])
    wait_for(lambda: status("/screens/front/image.jpg") == 403)
    assert status("/camera/image.png") == 403
    wait_for(lambda: lab.is_up("/screens/front/image.jpg"))


def test_no_planted_secret_comes_out(lab):
    with (lab.folder / "site.toml").open("a") as site:  # only now, since it takes all pictures from viewers
        site.write(
            f'[videos.door]\nstream = "http://ann:{PASSWORD}@127.0.0.1:{free_port()}/video?key={PASSWORD}"'
        )
    lab.post("/services/world/restart")
    wait_for(lambda: "video" in lab.http.get("/status").json().get("services", {}) and lab.is_healthy())
    lab.put("/entities/monitor", shape="panel", video="door", position=[0, 1.5, -2])
    lab.post("/recorder/start", name="all")
    token = command(lab, "token", "make", "ann", "--role", "author").strip()
    invitation = lab.post("/invitations", kind="site", name="far", address="127.0.0.1")["invitation"]
    secrets = [
        OWNERS,
        PASSWORD,
        token,
        lab.broker[1].read_text().strip(),
        invitation[len(invitation) // 2 :][:40],
    ]
    (lab.folder / "fail").touch()
    lab.post("/services/script/restart")
    wait_for(lambda: "failed with" in str(lab.status()["faults"]))
    wait_for(lambda: "failed with" in str(lab.get("/logs")) and "door" in str(lab.status()["faults"]))
    lab.post("/recorder/stop")

    found = {"listing": command(lab, "token", "list").encode()}
    assert re.search(b"ann +author", found["listing"])
    for path, operations in lab.http.get(f"{lab.url}/openapi.json").json()["paths"].items():
        if "get" in operations and "{" not in path and "camera" not in path:
            found[path] = lab.http.get(lab.url + path).content
    for path in ("/screens/front/image.png", "/screens/front/image.jpg", "/videos/door/image.jpg"):
        found[path] = lab.http.get(path).content
    found["wrong token"] = lab.http.get("/me", headers={"Authorization": f"Bearer {token}x"}).content
    found["token for name"] = lab.http.delete(f"/tokens/{token}").content
    found["cut invitation"] = lab.http.post("/links", json={"invitation": invitation[:-9]}).content
    found["misplaced"] = lab.http.post("/tokens", json={"name": "x", "role": OWNERS}).content
    with zipfile.ZipFile(io.BytesIO(found["/api/scene"])) as saved:
        found |= {name: saved.read(name) for name in saved.namelist()}
    recording = make_reader(io.BytesIO(lab.http.get("/recordings/all/file").content))
    found["messages"] = b"".join(message.data for _, _, message in recording.iter_messages())
    found["attachments"] = str([*recording.iter_attachments(), *recording.iter_metadata()]).encode()
    found["processes"] = str([command_of(p) for p in psutil.Process(lab.process.pid).children(True)]).encode()
    assert "Revoked ann" in command(lab, "token", "revoke", "ann")
    found["terminal"] = lab.log.encode()
    for file in lab.data.rglob("*"):
        if file.is_file() and (file.stat().st_mode & 0o077 or file.suffix in (".log", ".blk", ".mcap")):
            found[str(file)] = file.read_bytes()
    assert b"my secrets are [secret] [secret]" in found["terminal"] and len(found["messages"]) > 100
    leaks = [
        (where, secret) for where, text in found.items() for secret in secrets if secret[:30].encode() in text
    ]
    assert leaks == []


@pytest.mark.skipif(not shutil.which("podman"), reason="needs podman")
def test_a_labs_own_files_are_not_built_into_the_image(tmp_path):
    source, built = tmp_path / "source", tmp_path / "built"
    private = [".env", "lab.toml", "data/secret", "examples/.env", "examples/lab.key", "cli/data/secret"]
    private += ["cli/data/tokens.json", "cli/data/credentials.json", "cli/data/broker/broker.conf"]
    for name in [*private, "cli/brokers/keeper.py"]:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).touch()
    shutil.copy(Path(__file__).parents[2] / ".dockerignore", source)
    (source / "Dockerfile").write_text("FROM scratch\nCOPY . /\n")
    podman = ["podman", "--root", tmp_path / "store", "--storage-driver", "vfs"]
    if subprocess.run([*podman, "info"], capture_output=True).returncode:
        pytest.skip("podman does not work here")
    subprocess.run([*podman, "build", "--output", built, source], check=True, capture_output=True)
    assert [file.name for file in built.rglob("*") if file.is_file()] == ["keeper.py"]
