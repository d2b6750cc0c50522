"""Inviting, linking and muting as an operator does: on the command line and in the console."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import checked_page, chromium, visit
from tests.support.lab import running_lab, wait_for
from tests.support.links import hosting, running_broker
from tests.support.shell import Shell


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    site = f'name = "home"\nframe_rate = 15\n[participants.main]\nmicrophone = 1{hosting()}'
    with running_lab(tmp_path_factory.mktemp("lab"), site) as running:
        yield running


@pytest.fixture(scope="module")
def page():
    with chromium() as browser, checked_page(browser) as page:
        yield page


def test_a_site_is_a_host_and_a_guest_at_once(lab, tmp_path):
    cyclorama = Shell(tmp_path, lab.url)
    invitation = cyclorama("invite", "site", "geneva")
    assert "invited already" in cyclorama("invite", "machine", "geneva", status=1)
    assert "@home" in cyclorama("link", "-", "--data", str(tmp_path / "data"), typed=invitation)
    assert "is running" in cyclorama("unlink", "x", "--data", str(lab.data), status=1)
    with running_broker(tmp_path, f'name = "far"{hosting()}') as far:
        wait_for(lambda: lab.status()["links"]["guests"]["geneva"]["state"] == "up")
        assert "Linked to far as paris" in cyclorama("link", far.invite("paris"))
        far.order("revoke", name="paris")
        wait_for(lambda: any("link to far" in fault for fault in lab.status()["faults"]))
        assert "refused" in cyclorama("links")
        assert "refused" in cyclorama("status")
        cyclorama("unlink", "@far")
        cyclorama("revoke", "geneva")
        far.wait_for_link("home", "refused")
    wait_for(lambda: lab.status()["links"] == {"hosts": {}, "guests": {}, "brokers": {}})
    assert lab.http.delete("/invitations/geneva").status_code == 404
    assert lab.http.post("/links", json={"invitation": invitation[:-9]}).status_code == 422
    assert lab.http.post("/invitations", json={"kind": "site", "name": "a.>"}).status_code == 422
    assert "Traceback" not in lab.log


def test_the_console_invites_links_and_revokes(lab, page, tmp_path):
    with running_broker(tmp_path, f'name = "far"{hosting()}') as far:
        visit(page, lab, "links")
        dialog = page.get_by_role("dialog")
        page.get_by_role("button", name="Invite a site").click()
        dialog.get_by_label("Name").fill("lyon")
        dialog.get_by_role("button", name="Invite").click()
        command = page.get_by_label("Run this at lyon").input_value()
        page.get_by_role("button", name="Done").click()
        far.order("link", invitation=command.removeprefix("cyclorama link "))
        expect(page.locator("[data-key=lyon] .badge")).to_have_text("up", timeout=60_000)

        page.get_by_role("button", name="Link to a host").click()
        dialog.get_by_label("Invitation").fill(f"cyclorama link {far.invite('paris')}")
        dialog.get_by_role("button", name="Link").click()
        expect(page.locator("[data-key=far] .badge")).to_have_text("up", timeout=60_000)
        far.order("revoke", name="paris")
        expect(page.locator("[data-key=far] .badge")).to_have_text("refused", timeout=60_000)

        for action, name in (("Revoke", "lyon"), ("Unlink", "far")):
            page.get_by_role("button", name=f"{action} {name}").click()
            dialog.get_by_role("button", name=action).click()
            expect(page.locator(f"[data-key={name}]")).to_have_count(0, timeout=60_000)


def test_the_operator_mutes_the_microphones_which_nothing_opens_while_the_site_is_alone(lab, page):
    visit(page, lab, "sound")
    expect(page.get_by_role("row", name="main")).to_contain_text("not sent")
    assert lab.status()["services"]["audio"]["state"] == "standby"
    page.get_by_role("button", name="Mute microphones").click()
    expect(page.get_by_role("button", name="Mute microphones", pressed=True)).to_be_visible()
    assert lab.get("/microphones") == {"mute": True} and not lab.get("/show")["mute"]
    lab.patch("/microphones", mute=False)
    expect(page.get_by_role("button", name="Mute microphones", pressed=False)).to_be_visible()
    assert lab.http.patch("/microphones", json={"mute": "yes"}).is_client_error
