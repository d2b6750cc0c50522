import re
from pathlib import Path

import pytest

from cyclorama_core.site_file import parse_site
from cyclorama_proto import site
from cyclorama_tracker.udp import UdpSettings
from scripts import message_reference
from tests.support.lab import running_lab, wait_for

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_message_reference_is_current():
    assert message_reference.PAGE.read_text() == message_reference.page()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_site_page_has_a_valid_example_and_every_key():
    assert parse_site(blocks("site.md", "toml")[0], Path()).walls == ["left"]
    text = (ROOT / "docs" / "site.md").read_text()
    models = (site.Screen, site.Device, site.Participant, site.Loudspeaker, site.Audio, UdpSettings)
    assert [key for model in models for key in model.model_fields if f"`{key}`" not in text] == []


def test_the_example_world_runs(tmp_path):
    with running_lab(tmp_path, "desktop", blocks("worlds.md", "python")[0]) as lab:
        lab.post("/devices/desktop/input", held=["mouse-left"])
        wait_for(lambda: lab.get("/entities/bell")["color"] == "gold")
        wait_for(lambda: lab.get("/entities/bell")["rotation"][2] > 0.1)
