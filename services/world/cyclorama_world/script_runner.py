"""The script's process: `python -m cyclorama_world.script_runner SCRIPT FOLDER`.

It loads the SDK, waits for its input to be closed, and then runs the script. An error is left in FOLDER,
and so is a list of the files that its stories have read.
"""

# ruff: noqa: E402
import gc

gc.set_threshold(50_000)  # importing makes many objects, and little garbage

import json
import os
import sys
import traceback
from functools import partial
from pathlib import Path

from cyclorama._origins import note_reading
from cyclorama._story_files import ON_READ, run_world
from cyclorama_core.bus.muzzle import MAY_SPEAK
from cyclorama_core.scene.attributes import attributes
from cyclorama_proto.errors import Refusal
from cyclorama_world.script_host import stamp_of
from cyclorama_world.standby.term import TERM_FILE, Term


def _note_file(notes: Path, path: Path) -> None:
    with notes.open("a", encoding="utf-8") as file:
        print(json.dumps([str(path), stamp_of(path)]), file=file)


def main(script: Path, folder: Path) -> None:
    attributes()
    sys.stdin.read()
    sys.dont_write_bytecode = True  # Python would miss a module that is saved twice within a second
    sys.argv = [str(script)]
    sys.path.insert(0, str(script.parent))  # as `python SCRIPT` does
    ON_READ.append(partial(_note_file, folder / f"read-{os.getpid()}.txt"))
    ON_READ.append(note_reading)
    if term_file := os.environ.get(TERM_FILE):
        MAY_SPEAK.set(Term(Path(term_file)).is_running_by_file)
    try:
        run_world(script)
    except Exception as error:
        report = traceback.TracebackException.from_exception(error)
        own = [index for index, frame in enumerate(report.stack) if frame.filename == str(script)]
        where = f" at line {report.stack[own[-1]].lineno}" if own else ""
        if isinstance(error, SyntaxError) and not own:
            where = f" at line {error.lineno}"
        del report.stack[: own[0] if own else len(report.stack)]
        if isinstance(error, Refusal):  # it says what is wrong, and the SDK's own frames would bury the line
            while report.stack and not Path(report.stack[-1].filename).is_relative_to(script.parent):
                report.stack.pop()
        print("".join(report.format()), file=sys.stderr, end="")
        error_file = folder / f"error-{os.getpid()}.txt"
        error_file.write_text(f"failed{where}: {type(error).__name__}: {error}"[:1000], "utf-8")
        sys.exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
