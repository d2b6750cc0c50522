"""What a stretch of a recording adds to its frames, for the ear: signals, and people's voices."""

from collections import deque
from collections.abc import Iterator

from cyclorama_core.clock import NS
from cyclorama_core.recording.format import FRAMES, SIGNALS, VOICES
from cyclorama_core.recording.reading import Recording
from cyclorama_proto.errors import Refusal
from cyclorama_proto.hearing import Excerpt, Passage
from cyclorama_proto.scene import Signal

_MARGIN_NS = NS // 4
"""Of voices on either side. It is more than one message of them, and more than a block at any speed."""
_LONGEST_NS, _LONGEST_WAIT_NS = 10 * NS, NS // 2
_MOST_SIGNALS = 4096
_Timed = tuple[int, Signal]


def passage_of(recording: Recording, excerpt: Excerpt) -> Passage:
    start, end = excerpt.start, excerpt.end
    if end - start > _LONGEST_NS:
        raise Refusal(f"a passage is at most {_LONGEST_NS // NS} s long", "too_large")
    entries = recording.read(SIGNALS, start=excerpt.since, end=end - 1)
    signals = deque(((each.time, each.message) for each in entries), _MOST_SIGNALS)
    earlier = [each for each in signals if each[0] < start]
    voices = recording.read(VOICES, start=start - _MARGIN_NS, end=end + _MARGIN_NS)
    return Passage(
        [*earlier, *_with_their_frames(recording, deque(each for each in signals if each[0] >= start))],
        [each.message for each in voices],
    )


def _with_their_frames(recording: Recording, signals: deque[_Timed]) -> Iterator[_Timed]:
    """A signal is heard with the next frame that shows the scene which its sender knew."""
    if not signals:
        return
    for frame in recording.read(FRAMES, start=signals[0][0], end=signals[-1][0] + 2 * _LONGEST_WAIT_NS):
        waiting = []
        while signals and signals[0][0] < frame.time:
            came, signal = signals.popleft()
            if signal.revision <= frame.message.revision or frame.time > came + _LONGEST_WAIT_NS:
                yield frame.time, signal
            else:
                waiting.append((came, signal))
        signals.extendleft(reversed(waiting))
        if not signals:
            return
