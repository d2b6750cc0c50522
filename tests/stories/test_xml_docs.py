import re
from pathlib import Path

from cyclorama_core.stories.xml.audio import AUDIO
from cyclorama_core.stories.xml.devices import EFFECTS
from cyclorama_core.stories.xml.expressions import FUNCTIONS
from cyclorama_core.stories.xml.graphics import GRAPHICS
from cyclorama_core.stories.xml.steps import STEPS
from tests.support.story_files import write

PAGE = (Path(__file__).parents[2] / "docs" / "story-xml.md").read_text("utf-8")


def test_every_command_step_and_function_is_documented():
    wanted = [f"`{form}`" for engine in (GRAPHICS, AUDIO, EFFECTS) for form in engine.forms]
    wanted += [f"`<{step}" for step in STEPS] + [f"`{function}" for function in FUNCTIONS]
    assert [each for each in wanted if each not in PAGE] == []


def test_the_examples_run(lab, tmp_path):
    for number, story in enumerate(re.findall(r"```xml\n(.*?)```", PAGE, re.DOTALL)):
        lab.world.load_story(write(tmp_path, story, f"example{number}.xml"))
    lab.step(0.2)
    for _ in range(4):
        lab.click("bell")
    assert (lab.world.agent("bell").state, lab["bell"].color) == ({"rings": 3}, "gray")
    lab["mine"].send("press")
    lab.step(0.6)
    assert 0.2 < lab.levels("lamp")["red"] < 0.8
    assert lab.faults == []
