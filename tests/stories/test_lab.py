"""The rifle story in a real lab: REST, the console, and kill -9."""

from pathlib import Path

import msgspec
import pytest
from playwright.sync_api import expect

from cyclorama_core.stories import program as p
from tests.support.browser import checked_page, chromium, visit
from tests.support.lab import is_alive, running_lab, wait_for
from tests.support.panels import SITE

SPIN = p.Action([p.Case([p.While(p.Value(True), [], line=7)])], file="<b>top</b>.xml")
TOP = p.Program({"Top": p.Kind(actions={"spin": SPIN})}, {"top": p.Role("Top")})


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    script = Path(__file__).with_name("rifle.py").read_text()
    with running_lab(tmp_path_factory.mktemp("lab"), SITE, script) as running:
        yield running


@pytest.fixture(autouse=True)
def fresh(lab):
    lab.post("/agents/rifle/restart")


def refusal(lab, method, path, body=None):
    response = lab.http.request(method, path, json=body)
    return response.status_code, response.json()["detail"]


def test_agents_are_listed_read_set_and_signalled(lab):
    assert list(lab.get("/agents?containing=RIF")) == ["rifle"]
    assert lab.get("/agents/rifle")["signals"] == ["fire", "reload"]
    assert lab.patch("/agents/rifle/state", ammo=7) == {"ammo": 7, "buzzer": 0}
    lab.post("/agents/rifle/signals/fire")
    wait_for(lambda: lab.get("/entities/rifle")["state"]["ammo"] == 6)
    assert refusal(lab, "PATCH", "/agents/rifle/state", {"amo": 1}) == (
        422,
        "state: rifle has no variable 'amo'; did you mean 'ammo'?",
    )
    assert refusal(lab, "PATCH", "/agents/rifle/state", {"ammo": "x"})[0] == 422
    assert refusal(lab, "GET", "/agents/riffle") == (404, "there is no agent 'riffle'; did you mean 'rifle'?")
    assert lab.get("/description")["attributes"] and lab.http.get(f"{lab.url}/openapi.json").is_success


def test_a_panel_shows_and_sets_a_variable(lab):
    lab.post("/controls/Range.Ammo", value=12)
    assert lab.get("/agents/rifle/state")["ammo"] == 12
    lab.post("/agents/rifle/signals/fire")
    wait_for(lambda: lab.get("/panels")[0]["controls"][0]["value"] == 11)


def test_a_program_is_put_stopped_named_and_deleted(lab):
    lab.call("PUT", "/stories/toy", msgspec.to_builtins(TOP))
    assert lab.get("/stories")["toy"] == ["Top"]
    lab.post("/agents/top/signals/spin")
    wait_for(lambda: any("line 7: agent top: it was stopped" in each for each in lab.status()["faults"]))
    assert refusal(lab, "POST", "/agents/top/signals/spin")[0] == 409
    assert refusal(lab, "PUT", "/stories/toy", {"kinds": 1})[0] == 422
    lab.call("DELETE", "/stories/toy")
    wait_for(lambda: "top" not in lab.get("/agents"))  # its state goes in an edit of its own
    wait_for(lambda: lab.status()["faults"] == [] and not lab.get("/entities/top").get("memory"))


def test_the_console_shows_sets_and_signals(lab):
    lab.call("PUT", "/stories/toy", msgspec.to_builtins(TOP))
    lab.post("/agents/top/signals/spin")
    with chromium() as browser, checked_page(browser) as page:
        visit(page, lab, "agents/top")
        expect(page.get_by_role("region", name="top")).to_contain_text("<b>top</b>.xml, line 7: agent top")
        page.get_by_role("link", name="rifle").click()
        card = page.get_by_role("region", name="rifle")
        card.get_by_label("ammo").fill("20")
        card.get_by_label("ammo").press("Enter")
        wait_for(lambda: lab.get("/agents/rifle/state")["ammo"] == 20)
        card.get_by_role("button", name="fire").click()
        expect(card.get_by_label("ammo")).to_have_value("19")
        page.get_by_label("Search").fill("bul")
        expect(page.locator("main tbody tr")).to_have_count(1)
    lab.call("DELETE", "/stories/toy")


def test_state_and_timers_survive_kill_9(lab):
    lab.put("/time", rate=0)
    lab.patch("/agents/rifle/state", ammo=17)
    lab.post("/agents/bulb/signals/shot", value={"by": "me"})
    wait_for(lambda: lab.get("/entities/bulb")["color"] == "black")
    (world := lab.child("serve world")).kill()
    wait_for(lambda: not is_alive(world.pid))
    wait_for(lambda: lab.is_up("/agents/bulb"))
    bulb = lab.get("/agents/bulb")
    assert (bulb["state"], bulb["timers"]) == ({"mode": "out", "shooter": "me"}, {"mode": 5})
    assert lab.get("/agents/rifle/state")["ammo"] == 17
    lab.put("/time", rate=10)
    wait_for(lambda: lab.get("/entities/bulb")["color"] == "yellow")
