"""Running the show and changing the site, and the events that the socket carries."""

import json
import re
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from tests.support.browser import shows_for_a_while, visit
from tests.support.lab import wait_for


def accept(page, label):
    page.get_by_role("dialog").get_by_role("button", name=label).click()


def tab_to(page, target):
    found = target.element_handle()  # once: a search by role is dear
    for _ in range(80):
        page.keyboard.press("Tab")
        if found.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"the Tab key never reaches {target}")


@contextmanager
def subscribed(lab, events):
    with connect(f"ws{lab.url.removeprefix('http')}/api/live", open_timeout=60, proxy=None) as client:
        client.send(json.dumps({"type": "subscribe", "id": 1, "events": events}))
        assert json.loads(client.recv(60)) == {"type": "events", "id": 1, "events": []}
        yield client


def take_events(client, count):
    events = []
    while len(events) < count:
        client.send('{"type": "ack", "id": 1}')
        events += json.loads(client.recv(60))["events"]
    return events


def test_a_slow_subscriber_gets_every_signal_in_order(lab):
    with subscribed(lab, "signals") as client:
        for number in range(40):
            lab.post("/cues/count", value=number)
        assert [signal["value"] for signal in take_events(client, 40)] == list(range(40))


def test_button_events_are_never_merged(lab):
    with subscribed(lab, "buttons") as client:
        for buttons in ([0], []) * 3:
            lab.post("/devices/pad/set", buttons=buttons)
        assert [event["pressed"] for event in take_events(client, 6)] == [True, False] * 3


def test_time_is_paused_and_the_scene_saved_reset_and_loaded(lab, page, tmp_path):
    lab.put("/entities/kept", shape="box")
    visit(page, lab, "show")
    page.get_by_role("button", name="2\N{MULTIPLICATION SIGN}").click()
    expect(page.get_by_role("button", name="2\N{MULTIPLICATION SIGN}", pressed=True)).to_be_visible()
    for rate in (0, 2):
        page.get_by_role("button", name="Pause").click()
        expect(page.get_by_role("button", name="Pause", pressed=not rate)).to_be_visible()
        wait_for(lambda rate=rate: lab.get("/time")["rate"] == rate)

    with page.expect_download() as saving:
        page.get_by_role("button", name="Save scene").click()
    saving.value.save_as(tmp_path / "<b>.cyclorama")
    page.get_by_role("button", name="Reset").click()
    with shows_for_a_while(page, "The world was reset"):
        accept(page, "Reset")
    assert "kept" not in lab.get("/entities")

    (tmp_path / "wrong.cyclorama").write_text("not a saved world")
    for name, outcome in (("wrong.cyclorama", "saved world"), ("<b>.cyclorama", "Loaded <b>.cyclorama")):
        with page.expect_file_chooser() as choosing:
            page.get_by_role("button", name="Load scene").click()
        choosing.value.set_files(tmp_path / name)
        with shows_for_a_while(page, outcome):
            accept(page, "Load")
    assert "kept" in lab.get("/entities")


def test_the_keyboard_alone_gives_a_cue_mutes_and_cancels(lab, page):
    page.goto("about:blank")  # so that the keyboard starts from the top
    visit(page, lab)
    tab_to(page, page.get_by_role("link", name="Show", exact=True))
    page.keyboard.press("Enter")
    expect(page.get_by_label("World time")).not_to_be_empty()
    with subscribed(lab, "signals") as client:
        tab_to(page, page.get_by_label("Cue", exact=True))
        page.keyboard.type("lights-up")
        page.keyboard.press("Tab")
        page.keyboard.type("<i>soft</i>\n")
        (cue,) = take_events(client, 1)
    assert (cue["name"], cue["value"]) == ("lights-up", "<i>soft</i>")
    expect(page.get_by_label("Signals")).to_contain_text('Cue lights-up "<i>soft</i>"')

    page.reload()
    expect(page.get_by_role("button", name="lights-up")).to_be_visible()
    tab_to(page, page.get_by_role("button", name="Mute"))
    page.keyboard.press("Space")
    wait_for(lambda: lab.get("/show")["mute"])
    tab_to(page, reset := page.get_by_role("button", name="Reset"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    page.keyboard.press("Escape")
    expect(reset).to_be_focused()


def test_the_recording_is_in_sight_on_another_page(lab, page):
    visit(page, lab, "settings")
    lab.post("/recorder/start", name="trial")
    expect(page.get_by_role("link", name=re.compile(r"Recording \d+:\d\d"))).to_be_visible()
    lab.post("/recorder/stop")
    expect(page.locator("#lamps .recording")).to_be_hidden()
    lab.put("/replay", recording="trial", room=True)
    expect(page.get_by_text("The room shows the recording trial")).to_be_visible()
    page.get_by_role("button", name="Back to live").click()
    expect(page.get_by_text("The room shows the recording trial")).to_be_hidden()
    wait_for(lambda: lab.get("/replay")["room"] is False)
    lab.call("DELETE", "/replay")


def test_the_recorders_alarm_stays_in_sight_until_it_is_dismissed(lab, page):
    visit(page, lab, "screens")
    lab.post("/recorder/start", name="cut short")
    psutil.Process(lab.status()["services"]["recorder"]["pid"]).kill()
    alarm = page.get_by_role("alert").filter(has_text="cut short was cut off")
    expect(alarm).to_be_visible(timeout=120_000)
    alarm.get_by_role("button", name="Dismiss").click()
    expect(alarm).to_be_hidden()
    lab.http.post("/recorder/stop")


def test_the_examples_in_the_docs_run(lab, page, capsys):
    text = (Path(__file__).parents[3] / "docs" / "console.md").read_text()
    python, script = (re.search(f"```{kind}\n(.*?)```", text, re.DOTALL)[1] for kind in ("python", "js"))
    exec(python.replace("127.0.0.1:8000", lab.url.removeprefix("http://")), {})
    assert len(set(capsys.readouterr().out.split())) == 3
    page.route("**/pages/sound.js", lambda route: route.fulfill(body=script, content_type="text/javascript"))
    visit(page, lab, "sound")
    expect(page.get_by_role("region", name="Outputs").get_by_text("Nothing here yet")).to_be_visible()


def test_settings_are_refused_whole_applied_together_and_put_back(lab, page):
    def qualities():
        screens = lab.status()["screens"] if lab.is_healthy() else {}
        return [screens.get(name, {}).get("quality") for name in ("front", "right")]

    visit(page, lab, "settings")
    bar = page.get_by_role("region", name="Changes to apply")
    page.get_by_label("Which of the screens").select_option("All 3")
    page.get_by_label("Quality", exact=True).select_option("low")
    page.get_by_label("Frame rate").fill("-5")
    page.keyboard.press("Tab")
    expect(bar).to_contain_text("3 changes will restart participant")
    bar.get_by_role("button", name="Apply").click()
    expect(bar.get_by_role("alert")).to_contain_text("Frame rate: ")
    assert lab.status()["changed_settings"] == []

    page.get_by_label("Frame rate").fill("10")
    page.keyboard.press("Tab")
    expect(bar).to_contain_text("2 changes")
    bar.get_by_role("button", name="Apply").click()
    expect(bar).to_be_hidden()
    wait_for(lambda: qualities() == ["low", "low"], 120)

    expect(page.get_by_text("They differ")).to_have_count(1)  # in another setting
    page.get_by_role("button", name="Put back Quality of right").click()
    expect(page.get_by_text("They differ")).to_have_count(2)
    bar.get_by_role("button", name="Apply").click()
    wait_for(lambda: qualities() == ["low", "medium"], 120)
    expect(page.get_by_role("region", name="Changed from the site file").locator("tbody tr")).to_have_count(1)


def test_another_world_is_chosen_and_the_page_follows_it(lab, page):
    visit(page, lab, "show")
    home = lab.status()["world"]
    page.get_by_role("button", name="Run empty").click()
    accept(page, "Change world")
    expect(page.locator("#where")).to_contain_text("World empty at", timeout=120_000)
    expect(page.get_by_role("button", name=f"Run {home}")).to_be_visible()
    signals = page.get_by_label("Signals")
    wait_for(lambda: lab.http.post("/cues/again") and "again" in signals.inner_text())
