"""Reads a saved fit, which is JSON."""

import json
from functools import partial
from pathlib import Path

from cyclorama_proto.bodies import FitFile
from cyclorama_proto.errors import Refusal, checked

_LARGEST_FILE = 1 << 20


def read_fit(path: Path) -> FitFile:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise Refusal(f"{path}: is over 1 MB, which no fit is", "too_large")
        table = json.loads(path.read_bytes())
    except OSError as error:
        raise Refusal(f"{path}: {error.strerror}") from None
    except Refusal:
        raise
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{path}: is not JSON: {error}") from None
    return checked(partial(checked, FitFile.model_validate), table, str(path))
