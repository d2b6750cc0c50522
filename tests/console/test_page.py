"""The status page, in a real browser."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.lab import free_port, running_lab, wait_for
from tests.support.sites import cave
from tests.support.sound import pitch_of, rms, tone
from tests.support.sounding import PAIR, add_sound
from tests.support.tracker import body, datagram

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
TOKEN = "a-token-for-this-test"
MIDDLE_PIXEL = """image => {
    const context = new OffscreenCanvas(9, 9).getContext("2d");
    if (image.complete && image.naturalWidth) context.drawImage(image, 0, 0, 9, 9);
    return [...context.getImageData(4, 4, 1, 1).data];
}"""
SPY = """
    const start = AudioBufferSourceNode.prototype.start;
    window.pieces = [];
    AudioBufferSourceNode.prototype.start = function (when) {
        window.context = this.context;
        pieces.push({when, sides: [0, 1].map(side => [...this.buffer.getChannelData(side)])});
        start.call(this, when);
    };
"""
expect.set_options(timeout=60_000)


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, problems = browser.new_page(), []
        page.on("pageerror", problems.append)
        page.on(
            "request",
            lambda r: "//127.0.0.1:" in r.url or r.url.startswith("data:") or problems.append(r.url),
        )
        yield page
        browser.close()
        assert problems == []


def test_it_shows_each_screen_live_and_faults_as_text(tmp_path, page, controller):
    script = 'raise ValueError("<b>bold</b>")\n'
    with running_lab(tmp_path, cave(controller.port, ("front", "right")), script) as lab:
        page.goto(lab.url)
        expect(page.get_by_role("status")).to_have_text("ready")
        expect(page.locator("#faults")).to_contain_text("ValueError: <b>bold</b>")
        expect(page.locator("#latency")).to_contain_text("latch to walls")
        expect(page.locator("figure")).to_have_count(2)
        lab.put("/entities/ball", shape="sphere", size=2, position=[3, 1.5, 0], color="red", unlit=True)
        wait_for(lambda: page.get_by_alt_text("screen right").evaluate(MIDDLE_PIXEL)[0] > 240)

        page.get_by_role("link", name="REST API").click()
        expect(page.get_by_text("/api/entities/{name}").first).to_be_visible()


def test_it_asks_for_the_token_and_steers_the_simulator(tmp_path, page):
    with running_lab(tmp_path, "desktop", environment={"CYCLORAMA_TOKEN": TOKEN}) as lab:
        page.goto(lab.url)
        page.get_by_label("token").fill(TOKEN)
        page.get_by_role("button", name="Sign in").click()
        picture = page.get_by_alt_text("screen window")
        wait_for(lambda: picture.evaluate(MIDDLE_PIXEL)[3])
        picture.click()
        page.keyboard.down("w")
        wait_for(lambda: lab.get("/sensors/desktop.wand")["axes"] == [0, 1])
        page.keyboard.up("w")
        wait_for(lambda: lab.get("/sensors/desktop.wand")["axes"] == [0, 0])


def test_it_shows_each_devices_pace_and_the_outputs(tmp_path, page, controller):
    controller.stream(datagram(body(0, (0, 1.6, 0))))
    site = f"""name = "test"
    devices.art = {{driver = "dtrack", port = {controller.port}, interface = "127.0.0.1"}}
    outputs.engines = {{driver = "vrpn", port = {free_port()}}}
    """
    with running_lab(tmp_path, site) as lab:
        page.goto(lab.url)
        expect(page.locator("#outputs")).to_contain_text(
            re.compile(r"engines.*vrpn.*publishing.*127\.0\.0\.1")
        )
        cells = page.locator("#devices td")
        expect(cells).to_have_text(["art", "dtrack", "receiving", *[re.compile(r"^[\d.]+$")] * 4])


def test_it_shows_the_meters_and_listens_in(tmp_path, page):
    with running_lab(tmp_path, PAIR) as lab:
        page.add_init_script(SPY)
        page.goto(lab.url)
        add_sound(lab, "hum", tone(500), speakers=["s2"])
        expect(page.locator("#audio-notes")).to_contain_text("nothing is heard")
        left, right = (page.locator("#meters").get_by_label(channel) for channel in "12")
        wait_for(lambda: right.evaluate("meter => meter.value") > -20)
        assert left.evaluate("meter => meter.value") == -60

        page.get_by_role("button", name="Listen").click()
        wait_for(lambda: page.evaluate("pieces.length > 12 && context.currentTime > 0.2"))
        page.get_by_role("button", name="Listen", pressed=True).click()
        wait_for(lambda: page.evaluate("context.state") == "closed")
        pieces = page.evaluate("pieces")
    heard = np.hstack([piece["sides"] for piece in pieces]).T
    assert pitch_of(heard[:, 1]) == pytest.approx(500, abs=2)
    assert rms(heard)[1] > max(0.05, 1.5 * rms(heard)[0])
    gaps = np.diff([piece["when"] for piece in pieces]) * 48_000 - [len(p["sides"][0]) for p in pieces[:-1]]
    assert np.median(gaps) == pytest.approx(0, abs=1e-6)
