"""The examples in the manual."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def script_of(first, *pieces):
    """With each piece above `world.run()`, as the guides say."""
    return first.replace("world.run()", "\n".join([*pieces, "world.run()"]))
