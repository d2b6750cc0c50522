"""Stories in XML, written where a test can load them."""

import shutil
from pathlib import Path

from cyclorama_core.stories.xml.folder import Folder
from cyclorama_core.stories.xml.loading import load_story
from cyclorama_core.stories.xml.survey import Wiring

GALLERY = Path(__file__).parents[1] / "stories" / "gallery" / "story.xml"


def copy_gallery(folder):
    return Path(shutil.copytree(GALLERY.parent, folder / "gallery")) / GALLERY.name


def write(folder, text, name="story.xml"):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def read(path):
    """Each asset's id is its file's name."""
    return load_story(path.name, Folder(path.parent, lambda _, file: file.name), Wiring())


def tell(lab, folder, text, **options):
    lab.world.load_story(write(folder, f"<story>{text}</story>"), **options)
    lab.step(0.2)


def send(lab, agent, signal, **arguments):
    """Gives the agent's state afterwards."""
    lab.world.agent(agent).send(signal, **arguments)
    lab.step(0.2)
    return lab.world.agent(agent).state
