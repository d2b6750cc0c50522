"""The pages on devices and processors are complete, and their examples run."""

import json
import re
from pathlib import Path

import pytest

from cyclorama_core.plugins import registry
from cyclorama_core.site_file import parse_site
from cyclorama_participant.processors.language.vocabulary import FUNCTIONS, PARTS
from cyclorama_proto.edits import SetProcessor
from cyclorama_proto.scene import ProcessorSpec
from tests.support.docs import DOCS, blocks
from tests.support.pipeline import Offline
from tests.support.sites import cave
from tests.unit.test_expressions import expression

SERIAL = "fastrak isotrak liberty patriot flock motionstar logitech 5dt spaceball button-box gamepad"
PROCESSORS = "one_euro hemisphere pose_dead_zone offset dead_zone prediction gesture expression"


def missing_from(page, words):
    text = (DOCS / page).read_text()
    return [word for word in words if not re.search(rf"`\.?{word}\b", text)]


def test_every_driver_has_a_row_that_says_what_it_was_tested_against():
    rows = re.findall(r"^\| (\[`.*?) \|", (DOCS / "devices.md").read_text(), re.MULTILINE)
    assert sorted(re.findall("`(.*?)`", " ".join(rows))) == registry.names("sensor_drivers")


@pytest.mark.parametrize(
    ("page", "group", "names"),
    [("serial-devices.md", "sensor_drivers", SERIAL), ("processors.md", "processors", PROCESSORS)],
)
def test_every_setting_is_described(page, group, names):
    keys = [key for name in names.split() for key in registry.load(group, name).settings_type.model_fields]
    assert missing_from(page, keys + names.split()) == []


def test_the_whole_language_is_described():
    assert missing_from("processors.md", [*FUNCTIONS, *PARTS]) == []


@pytest.mark.parametrize("page", ["devices.md", "serial-devices.md", "processors.md"])
def test_the_site_files_are_valid(page):
    for text in blocks(page, "toml"):
        site = parse_site(text if text.startswith("name") else f'name = "lab"\n{text}', Path())
        assert site.devices or site.spare_connections


def test_the_processors_examples_are_accepted():
    lab, text = Offline(cave(1)), (DOCS / "processors.md").read_text()
    inputs = {"head": "main.head", "wand": "main.wand", "stick": "main.wand.y"}
    formulas = re.findall(r"^\| `(.*)` \| (number|text|vector|pose) \|", text, re.MULTILINE)
    specs = [expression(formula, output, **inputs) for formula, output in formulas]
    specs += [ProcessorSpec(**json.loads(body)) for body in re.findall("-d '(.*?)'", text, re.DOTALL)]
    lab.edit(*(SetProcessor(f"example{place}", spec) for place, spec in enumerate(specs)))
    lab.frame()
    assert (len(specs), lab.pipeline.graph.faults) == (6, {})
