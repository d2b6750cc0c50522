"""The script's process: `python -m cyclorama_world.script_runner SCRIPT FOLDER`.

It loads the SDK, waits for its input to be closed, and then runs the script. An error is left in FOLDER.
"""

import os
import runpy
import sys
import traceback
from pathlib import Path

import cyclorama  # noqa: F401
from cyclorama_core.scene.attributes import attributes
from cyclorama_proto.errors import Refusal


def main(script: Path, folder: Path) -> None:
    attributes()
    sys.stdin.read()
    sys.dont_write_bytecode = True  # Python would miss a module that is saved twice within a second
    sys.argv = [str(script)]
    sys.path.insert(0, str(script.parent))  # as `python SCRIPT` does
    try:
        runpy.run_path(str(script), run_name="__main__")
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
