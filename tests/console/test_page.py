"""The first page as the README promises it, on a lab with a token: fly in the picture, and listen."""

import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.browser import TABLET, checked_page, middle_pixel, visit
from tests.support.lab import running_lab, wait_for
from tests.support.sound import pitch_of, rms, tone
from tests.support.sounding import add_sound

TOKEN = "a-token-for-this-test"
SIGNED_IN = f"sessionStorage.token = '{TOKEN}'"
SITE = """name = "test"
frame_rate = 10
devices.desktop.driver = "desktop"
participants.main = {head = "desktop.head", wand = "desktop.wand"}
loudspeakers.s1 = {position = [-1, 1.6, -2], channel = 1}
loudspeakers.s2 = {position = [1, 1.6, -2], channel = 2}
[screens.window]
lower_left = [-0.8, 1.15, -1]
lower_right = [0.8, 1.15, -1]
upper_left = [-0.8, 2.05, -1]
resolution = [160, 90]
"""
SPY = """
    const start = AudioBufferSourceNode.prototype.start;
    window.pieces = [];
    AudioBufferSourceNode.prototype.start = function (when) {
        window.context = this.context;
        pieces.push({when, sides: [0, 1].map(side => [...this.buffer.getChannelData(side)])});
        start.call(this, when);
    };
"""
UNBROKEN = """() => {
    const follows = (a, b) => Math.abs((a.when - b.when) * 48000 - b.sides[0].length) < 1e-3;
    const last = pieces.slice(-6);
    return last.length == 6 && last.slice(1).every((piece, n) => follows(piece, last[n])) && last;
}"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(
        tmp_path_factory.mktemp("page"), SITE, environment={"CYCLORAMA_TOKEN": TOKEN}
    ) as running:
        yield running


@pytest.fixture(scope="module")
def tab(tab):
    tab.add_init_script(SIGNED_IN)
    return tab


def stick(lab):
    return lab.get("/sensors/desktop.wand")["axes"]


def test_it_asks_for_the_token_until_it_is_right_and_puts_it_in_no_address(lab, fresh_page):
    page, addresses = fresh_page, []
    page.on("request", lambda request: addresses.append(request.url))
    page.on("websocket", lambda socket: addresses.append(socket.url))
    visit(page, lab, "show")
    for wrong in ("wrong", "töken ✓"):
        page.get_by_label("Token").fill(wrong)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("dialog")).to_contain_text("not this lab's token")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("#where")).to_have_text("World empty at test")
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save scene").click()
    assert saving.value.suggested_filename == "empty.cyclorama"
    assert "scene.json" in zipfile.ZipFile(saving.value.path()).namelist()
    assert any("/api/live?ticket=" in address for address in addresses)
    assert TOKEN not in str(addresses) + saving.value.url + lab.log

    page.get_by_role("link", name="REST API").click()
    expect(page.get_by_text("/api/entities/{name}").first).to_be_visible()


def test_keys_over_the_picture_steer_the_simulator_until_the_page_is_left(lab, page):
    visit(page, lab)
    picture = page.get_by_alt_text("screen window")
    wait_for(lambda: middle_pixel(picture)[3])
    picture.click()
    page.keyboard.down("w")
    wait_for(lambda: stick(lab) == [0, 1])
    page.keyboard.up("w")
    wait_for(lambda: stick(lab) == [0, 0])
    page.keyboard.down("s")
    wait_for(lambda: stick(lab) == [0, -1])
    visit(page, lab, "show")
    wait_for(lambda: stick(lab) == [0, 0])


def test_a_tablet_steers_with_buttons(lab, browser):
    with checked_page(browser, TABLET, has_touch=True) as page:
        page.add_init_script(SIGNED_IN)
        visit(page, lab)
        page.get_by_role("button", name="Forward").hover()
        page.mouse.down()
        wait_for(lambda: stick(lab) == [0, 1])
        page.mouse.up()
        wait_for(lambda: stick(lab) == [0, 0])


def test_it_listens_in(lab, page):
    page.evaluate(f"() => {{{SPY}}}")
    add_sound(lab, "hum", tone(500), speakers=["s2"])
    visit(page, lab)
    page.get_by_role("button", name="Listen").click()
    wait_for(lambda: page.evaluate("pieces.length > 12 && context.currentTime > 0.2"))
    pieces = wait_for(lambda: page.evaluate(UNBROKEN))  # on a busy machine, some come too late
    page.get_by_role("button", name="Listen", pressed=True).click()
    wait_for(lambda: page.evaluate("context.state") == "closed")
    heard = np.hstack([piece["sides"] for piece in pieces]).T
    assert pitch_of(heard[:, 1]) == pytest.approx(500, abs=2)
    assert rms(heard)[1] > max(0.05, 1.5 * rms(heard)[0])
