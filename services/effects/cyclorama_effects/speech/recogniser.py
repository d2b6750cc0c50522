"""The model's own process. Only the gist of a declared phrase ever leaves it, and never a transcript.

Each line of its input is a question in JSON, and each line of its output an answer. The first answer
is not asked for, and says that the model is loaded. It ends with its input.
"""

import signal
import sys

import msgspec
import numpy as np

from cyclorama_core.service.process import give_way
from cyclorama_core.speech import gist
from cyclorama_effects.speech.moonshine import Moonshine
from cyclorama_proto.errors import SetupError
from cyclorama_proto.speech import Speech

_NO_EXTRA = "speech needs an extra; in Cyclorama's folder, run: pip install '.[speech]'"


class Question(msgspec.Struct):
    samples: bytes
    """As float32."""
    sample_rate: int
    gists: list[str]


class Answer(msgspec.Struct):
    gist: str | None = None
    fault: str | None = None


def _say(answer: Answer) -> None:
    print(msgspec.json.encode(answer).decode(), flush=True)


def main(settings: Speech) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # its parent ends it
    give_way()
    try:
        model = Moonshine(settings)
    except (ModuleNotFoundError, SetupError) as error:
        _say(Answer(fault=str(error) if isinstance(error, SetupError) else _NO_EXTRA))
        return
    _say(Answer())
    for line in sys.stdin.buffer:
        question = msgspec.json.decode(line, type=Question)
        said = gist(model.transcribe(np.frombuffer(question.samples, np.float32), question.sample_rate))
        _say(Answer(said if said in question.gists else None))


if __name__ == "__main__":
    main(Speech.model_validate_json(sys.argv[1]))
