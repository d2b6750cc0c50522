"""Stories, lights, video and show control."""

from bench import agents, effects, keying, show, video


def run():
    for part in (agents, effects, video, keying, show):
        yield from part.run()
