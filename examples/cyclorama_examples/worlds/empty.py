"""Nothing at all: a blank scene to fill over REST."""

from cyclorama import World

World("empty").run()
