import pytest

from cyclorama_core.recording.reading import Recording
from tests.support.replays import eventful


class Made(tuple):
    def __repr__(self):
        return "made"  # or a failure would print every hash


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """A recording, and the time and the hash of each of its frames."""
    path = tmp_path_factory.mktemp("made") / "eventful.mcap"
    truth = eventful(path)
    return Made((Recording(path), truth))
