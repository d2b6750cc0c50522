"""The rules for settings and for the list of worlds, without a lab."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyclorama_core.plugins import registry
from cyclorama_core.settings import concerns, describe_setting, differences
from cyclorama_core.site_file import load_site
from cyclorama_proto.errors import Refusal, SetupError
from cyclorama_proto.site import Site
from cyclorama_world.choices import SettingRules, read_choices, write_choices
from cyclorama_world.repertoire import Repertoire

CYBERSTAGE = load_site("cyberstage")
RULES = SettingRules(CYBERSTAGE)
SCRIPT = "from cyclorama import World\nWorld().run()\n"
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.sampled_from(["low", "Mono", "auto", "/etc", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@pytest.mark.parametrize("name", registry.names("sites"))
def test_a_change_alters_nothing_else_in_a_built_in_site(name):
    rules = SettingRules(site := load_site(name))
    changed = rules.site(rules.change({}, {"frame_rate": 33}))
    assert differences(site.model_dump_json(), changed.model_dump_json()) == ["frame_rate"]
    assert all("$ref" not in json.dumps(describe_setting(key, site)) for key in rules.keys)


@given(st.dictionaries(st.sampled_from(list(RULES.keys)), VALUES, max_size=2))
def test_any_values_are_refused_or_make_a_site_and_can_be_undone(values):
    with suppress(Refusal):
        choices = RULES.change({}, values)
        text = RULES.site(choices).model_dump_json()
        assert Site.model_validate_json(text)
        assert set(differences(CYBERSTAGE.model_dump_json(), text)) == set(choices) <= set(values)
        assert RULES.still_good(choices) == choices and RULES.change(choices, dict.fromkeys(values)) == {}


@pytest.mark.parametrize(
    "key",
    [
        *("audio.file", "audio.device", "audio.inputs", "audio.max_gain", "audio.adm", "name", "screens", ""),
        *(f"screens.front.{key}" for key in ("warp", "renderer", "display", "node", "quality.x")),
        *("devices.art.port", "spare_connections", "screens.nowhere.quality"),
    ],
)
def test_nothing_with_reach_is_a_setting(key):
    for value in ("x", None):
        with pytest.raises(Refusal, match="is not a setting"):
            RULES.change({}, {key: value})


def test_a_bad_value_gets_the_site_files_own_message():
    with pytest.raises(Refusal, match="participants.main.eye_separation: is in metres, so 64 is too wide"):
        RULES.change({}, {"frame_rate": 30, "participants.main.eye_separation": 64})


def test_a_choice_lapses_only_when_its_own_value_changes_in_the_file():
    choices = RULES.change(
        {}, {"frame_rate": 31, "screens.left.swap_eyes": True, "screens.floor.flip": "both"}
    )
    screens = {name: screen for name, screen in CYBERSTAGE.screens.items() if name != "floor"}
    edited = CYBERSTAGE.model_copy(update={"frame_rate": 50.0, "screens": screens, "name": "other"})
    assert list(SettingRules(edited).still_good(choices)) == ["screens.left.swap_eyes"]


def test_a_new_order_of_screens_or_any_other_key_concerns_everyone():
    turned = CYBERSTAGE.model_copy(update={"screens": dict(reversed(CYBERSTAGE.screens.items()))})
    assert differences(CYBERSTAGE.model_dump_json(), turned.model_dump_json()) == ["screens"]
    assert all(
        concerns(key, "tracker", []) for key in ("screens", "devices.art.frame_rate", "screens.a.node")
    )
    assert [concerns("screens.left.quality", "render", [name]) for name in ("left", "right")] == [True, False]


def test_the_file_has_a_version_and_damage_is_named(tmp_path):
    path, choices = tmp_path / "settings.json", RULES.change({}, {"frame_rate": 31})
    write_choices(path, choices)
    assert read_choices(path) == choices
    for content, words in [
        (b'{"format": 2, "choices": 0}', "upgrade"),
        (b"\xff{", "settings.json: is damaged"),
    ]:
        path.write_bytes(content)
        with pytest.raises(SetupError, match=words):
            read_choices(path)


def test_a_folder_offers_its_worlds_and_not_their_modules(tmp_path):
    folder = tmp_path / "ours"
    (folder / "temple").mkdir(parents=True)
    files = {"a.py": SCRIPT, "temple/world.py": SCRIPT, "temple/b.py": SCRIPT, "test_a.py": SCRIPT}
    for name, text in (files | {"parts.py": "SIZE = 3", "broken.py": "World(.run(", "nul.py": "\0"}).items():
        (folder / name).write_text(text)
    repertoire = Repertoire(str(folder / "a.py"), folder)
    assert repertoire.scripts().keys() - set(registry.names("worlds")) == {"ours-a", "temple-world"}
    assert repertoire.first == "ours-a"
    with pytest.raises(SetupError, match="is not a folder"):
        Repertoire("empty", folder / "a.py")
