import io
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from cyclorama.testing import Simulation
from cyclorama_core.behaviours.behaviour import behaviour_type
from cyclorama_core.plugins import registry
from cyclorama_core.scene import save_file
from cyclorama_core.scene.attributes import attributes
from cyclorama_core.site_file import parse_site
from cyclorama_core.sound import attributes as sound
from cyclorama_proto import bodies
from cyclorama_tracker.udp import UdpSettings
from scripts import references
from scripts.references.markdown import anchor
from tests.support.docs import blocks, script_of
from tests.support.lab import NULL_DRIVER, clean_environment, running_lab, wait_for
from tests.support.pipeline import Offline
from tests.support.shell import Shell
from tests.support.sites import desktop

ROOT = Path(__file__).parents[2]
PAGES = sorted(ROOT.glob("docs/*.md"))


def keys_missing(page, *models):
    text = (ROOT / "docs" / page).read_text()
    return [key for model in models for key in model.model_fields if not re.search(f"`{key}[` ]", text)]


@pytest.mark.parametrize("name", references.PAGES)
def test_the_references_are_current_and_explain_everything(name):
    page = references.page(name)
    assert (references.DOCS / name).read_text("utf-8") == page, "run `python -m scripts.references`"
    if name in ("routes.md", "site-keys.md"):
        assert [row for row in page.splitlines() if row.endswith("|  |")] == [], "give these a docstring"


def links(page):
    return re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())


def anchors(page):
    return [anchor(heading) for heading in re.findall("^#+ (.*)", page.read_text(), re.MULTILINE)]


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = [(page.parent / file if file else page, part) for file, part in links(page)]
    assert [file for file, _ in targets if not file.exists()] == []
    assert [(file.name, part) for file, part in targets if part and part not in anchors(file)] == []


def test_the_index_reaches_every_page():
    reached = {file for file, _ in links(ROOT / "docs" / "README.md")}
    assert {page.name for page in PAGES} - reached == {"README.md"}


def test_the_site_files_of_the_site_page_and_the_operators_guide_are_valid():
    assert parse_site(blocks("site.md", "toml")[0], Path()).walls == ["left"]
    assert parse_site('name = "lab"\n' + blocks("guide-operators.md", "toml")[0], Path()).mounts


def test_the_keys_that_no_reference_lists_are_on_their_pages():
    assert not keys_missing("sound.md", sound.Acoustics, sound.Surface)
    assert not keys_missing("motion-capture.md", UdpSettings)
    assert not keys_missing("bodies.md", bodies.OwnBody) + keys_missing("avatars.md", bodies.Adjustment)


def test_the_rest_page_has_every_attribute():
    assert [name for name in attributes() if f"`{name}`" not in (ROOT / "docs" / "rest.md").read_text()] == []


@pytest.mark.parametrize("name", registry.names("behaviours"))
def test_the_behaviours_page_has_every_setting(name):
    (row,) = re.findall(f"^\\| `{name}` .*", (ROOT / "docs" / "behaviours.md").read_text(), re.MULTILINE)
    assert [key for key in behaviour_type(name).settings_type.model_fields if f"`{key}`" not in row] == []


def test_the_example_of_a_saved_world_loads():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("scene.json", blocks("saving.md", "json")[0])
    lab = Offline('name = "test"')
    lab.edit(*save_file.changes_for(save_file.unpack(file.getvalue())[0]))
    assert lab.editor.scene.find("fan").behaviours["spin"].run.started == 12.5


def test_the_world_of_the_authors_guide_runs(tmp_path):
    (tmp_path / "world.py").write_text(script_of(*blocks("guide-authors.md", "python")))
    (tmp_path / "statue.obj").write_text("v -1 -1 0\nv 1 -1 0\nv 0 2 0\nf 1 2 3\n")
    with Simulation(tmp_path / "world.py", frame_rate=20) as lab:
        lab.click((0, 1, -4))
        lab.step(7)
        assert lab.levels("lamp") == {"red": 1, "green": 0, "blue": 0}
        assert lab["ring"].position[1] < 0.5 and not lab.faults


def test_the_tutorial_from_start_to_finish(tmp_path):
    def python(*arguments):
        own = clean_environment(XDG_DATA_HOME=str(tmp_path), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
        subprocess.run([sys.executable, *arguments], cwd=tmp_path, env=own, check=True)

    tree, *pieces, test, prompt = blocks("tutorial.md", "python")
    Shell(tmp_path)("new", "orchard")
    python("-m", "pytest", "-q", "orchard")
    (tmp_path / "cyclorama").mkdir()
    (tmp_path / "cyclorama" / "desktop").symlink_to(tmp_path / "data")  # where attach() looks

    with running_lab(tmp_path, desktop(frame_rate=10), "orchard/world.py", NULL_DRIVER) as lab:
        assert "gem" in lab.get("/entities")
        for count, newest in [(0, "crown"), (1, "apple 2"), (3, "again")]:
            (tmp_path / "orchard" / "world.py").write_text(script_of(tree, *pieces[:count]))
            wait_for(lambda newest=newest: newest in lab.get("/entities"))
        lab.post("/entities/crown/signals/press")
        wait_for(lambda: lab.get("/entities/apple 1")["position"][1] < 0.2)
        assert "gem" not in lab.get("/entities")
        lab.wait_until_faultless()
        python("-P", "-c", prompt)

    (tmp_path / "orchard" / "test_world.py").write_text(test)
    python("-P", "-m", "pytest", "-q", "orchard")

    with running_lab(tmp_path, desktop(frame_rate=10), "orchard/world.py", NULL_DRIVER) as lab:
        assert lab.get("/entities/crown")["color"] == "orange"
        cyclorama = Shell(tmp_path, lab.url)
        cyclorama("save", "autumn.cyclorama")
        cyclorama("check", "autumn.cyclorama")
        cyclorama("reset")
        wait_for(lambda: "crown" in (entities := lab.get("/entities")) and "moon" not in entities)
        cyclorama("load", "autumn.cyclorama")
        assert lab.get("/entities/moon")["behaviours"] and lab.get("/entities/apple 1")["position"][1] < 0.2
