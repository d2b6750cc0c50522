"""Interpolates the postures that are sent for one body, just late enough that loss and jitter do not show."""

from collections import deque

from cyclorama_core.bodies.figure import mix
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.clock import NS

_REST_NS = 0.6 * NS
"""After a longer silence, the body glides to the next posture, and the timing starts afresh."""
_GLIDE_NS = 0.2 * NS
_FORGETTING_NS = 30 * NS
"""How long a bad moment on the network keeps the lag up."""
_FASTEST_SLEW = 0.08
"""The lag changes by no more than this share of real time, which is too little to see."""
_MOST_KEPT = 256


class Receiver:
    def __init__(self, figure: Figure) -> None:
        """It shows `figure` until something comes."""
        self._shown = figure.copy()
        self._samples: deque[tuple[float, Figure]] = deque(maxlen=_MOST_KEPT)
        self._heard = self._shown_at = self._newest = 0
        self._lag = self._needed = 0.0

    def receive(self, timestamp: int, figure: Figure, now: int) -> None:
        samples = self._samples
        if not samples or now - self._heard > _REST_NS or abs(timestamp - self._newest) > 10 * _REST_NS:
            samples.clear()
            samples.append((timestamp - _GLIDE_NS, self._shown.copy()))
            self._lag, self._needed, self._shown_at = now - timestamp + _GLIDE_NS, now - timestamp, now
        elif timestamp <= self._newest:
            return
        else:
            # To have had this one in time, the body would have had to be so far behind.
            needed = now - self._newest
            fading = min(1.0, (now - self._heard) / _FORGETTING_NS)
            self._needed = max(needed, self._needed + (needed - self._needed) * fading)
        samples.append((timestamp, figure.copy()))
        self._heard, self._newest = now, timestamp

    def show(self, now: int) -> Figure:
        samples = self._samples
        if len(samples) < 2:
            return self._shown
        slew, self._shown_at = (now - self._shown_at) * _FASTEST_SLEW, now
        self._lag += max(-slew, min(slew, self._needed - self._lag))
        moment = now - self._lag
        while len(samples) > 2 and samples[1][0] <= moment:
            samples.popleft()
        (start, earlier), (end, later) = samples[0], samples[1]
        if moment > end and now - self._heard < _REST_NS:  # it has run dry: wait, rather than leap later
            self._lag += moment - end
        mix(earlier, later, max(0.0, min(1.0, (moment - start) / (end - start))), self._shown)
        return self._shown
