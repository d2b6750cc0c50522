"""Tells a story from other XML files, such as display layouts, even if it is broken."""

import re
from pathlib import Path

from cyclorama_core.xml import LARGEST_FILE, marked_encoding

SUFFIX = ".xml"
WHOLE_STORIES = ("story", "script")
WRAPPERS = (*WHOLE_STORIES, "component")
AGENTS = ("agent", "prototype", "region")
PARTS = (*AGENTS, "scene", "gui", "dmxscript", "device", "stream", "include")
_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<(?:\w++:)?([^\W\d]\w*)", re.DOTALL)


def _tags(path: Path) -> list[str]:
    with path.open("rb") as file:
        content = file.read(LARGEST_FILE)
    text = content.decode(marked_encoding(content) or "latin-1", "replace").replace("\0", "")
    return [tag.lower() for tag in _TAG.findall(text) if tag] or [""]


def is_story(path: Path) -> bool:
    """Or a component of one."""
    tags = _tags(path)
    return tags[0] in (*WRAPPERS, *PARTS) or "agent" in tags


def is_whole_story(path: Path) -> bool:
    return _tags(path)[0] in WHOLE_STORIES
