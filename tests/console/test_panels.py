from playwright.sync_api import expect

from tests.support.browser import visit
from tests.support.lab import running_lab, wait_for
from tests.support.panels import SITE, WORLD


def test_a_worlds_panel_is_worked_and_follows_its_state(page, tmp_path):
    with running_lab(tmp_path, SITE, WORLD) as lab:
        visit(page, lab, "show")
        panel = page.get_by_role("region", name="Lamp & <b>bell</b>")
        panel.get_by_role("button", name="Ring").click()
        expect(panel.get_by_label("Rings")).to_have_text("1")
        panel.get_by_label("Mood").select_option("<i>wild</i>")
        expect(panel.get_by_label("Said")).to_have_text("now <i>wild</i>")
        panel.get_by_label("Brightness").press("ArrowRight")
        wait_for(lambda: lab.get("/entities/lamp")["lamps"] == 2.5)
        lab.patch("/entities/lamp", visible=False, value=0.125)
        expect(panel.get_by_label("Lamp on?")).not_to_be_checked()
        expect(panel.get_by_label("Height")).to_have_text("0.125 m")
