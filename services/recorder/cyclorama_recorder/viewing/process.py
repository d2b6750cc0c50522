"""A viewing process: `python -m cyclorama_recorder.viewing.process ROLE NAME FOLDER`.

It answers the recorder's commands under its NAME, until the recorder ends it.
"""

import asyncio
import sys
from pathlib import Path

from cyclorama_core.bus.broker import Broker
from cyclorama_core.plugins.commands import Commands
from cyclorama_core.service.lifecycle import join
from cyclorama_core.service.process import give_way, run_until_stopped
from cyclorama_proto import subjects
from cyclorama_recorder.library import Library


async def _serve(role: str, name: str, library: Library) -> None:
    async with join(Broker.from_environment(), "viewer") as lab:

        async def offer(part: object) -> None:
            await lab.bus.answer(subjects.RECORDER_COMMAND, Commands(part).run, name)

        if role == "sound":  # each role loads only its own kernels
            from cyclorama_recorder.viewing.listening import Listening

            await offer(Listening(library))
        else:
            from cyclorama_recorder.viewing.pictures import Pictures
            from cyclorama_recorder.viewing.sources import Live, Replayed

            source = Live(lab) if role == "live" else Replayed(library)
            await offer(Pictures(source))
            if isinstance(source, Live):
                await source.follower.run(lab.bus)
        await asyncio.Future()


def main(role: str, name: str, folder: str) -> None:
    if role != "sound":
        give_way(5)  # to the recorder too
    run_until_stopped("camera", _serve(role, name, Library(Path(folder))))


if __name__ == "__main__":
    main(*sys.argv[1:])
