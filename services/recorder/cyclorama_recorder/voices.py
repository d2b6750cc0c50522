"""Records the sound card's inputs. The audio service sends them only in answer to these questions."""

import asyncio
from collections.abc import Callable

from cyclorama_core.bus.connection import Bus
from cyclorama_core.clock import NS
from cyclorama_core.recording.format import VOICES
from cyclorama_proto import subjects
from cyclorama_proto.errors import Refusal
from cyclorama_proto.hearing import Overhear
from cyclorama_proto.recording import SEAM_NS
from cyclorama_recorder.reel import Reel
from cyclorama_recorder.score import Score

_ASK_S, _PATIENCE_S = 0.1, 2.0


class Microphones:
    def __init__(self, score: Score) -> None:
        self.reel, self.seconds = Reel(score, VOICES, "voice", SEAM_NS), 0.0
        self.shortfall: str | None = None
        """Why some inputs are silent while others are recorded."""

    async def run(self, bus: Bus, now: Callable[[], int]) -> None:
        after = now()
        while True:
            try:
                heard = await bus.ask(subjects.OVERHEAR, Overhear(after), timeout_s=_PATIENCE_S)
            except Refusal as refusal:
                self.reel.why_not, self.shortfall = str(refusal), None
            else:
                after = heard.end
                for voices in heard.voices:
                    self.reel.add(voices, voices.timestamp, voices.end)
                    self.seconds += (voices.end - voices.timestamp) / NS
                if heard.voices:
                    self.shortfall = heard.shortfall
                elif heard.shortfall:
                    self.reel.why_not, self.shortfall = heard.shortfall, None
            await asyncio.sleep(_ASK_S)
