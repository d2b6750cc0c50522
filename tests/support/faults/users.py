"""What goes on in the lab through every fault: somebody edits, and people move their heads and wands."""

import io
import math
import socket
import threading
import time
import wave
from itertools import count

import httpx
import numpy as np
from PIL import Image

from tests.support.tracker import body, datagram, flystick

_NOTES_LAST_S = 4


class _Busy:
    """Takes one step after another in a thread, but not while somebody holds its `pause`."""

    def __init__(self, interval_s):
        self.pause, self._stop = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._run, args=[interval_s])

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()

    def _run(self, interval_s):
        while not self._stop.wait(interval_s):
            with self.pause:
                self.step()


def _picture(number):
    noise = np.random.default_rng(number).integers(0, 256, (32, 32, 3), np.uint8)
    Image.fromarray(noise).resize((256, 256), Image.Resampling.NEAREST).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _sound(number):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(np.random.default_rng(number).integers(-3000, 3000, 2000, "<i2").tobytes())
    return file.getvalue()


class Writer(_Busy):
    """Makes numbered notes, some with a new picture or sound, and deletes the oldest.

    It asks for each change until that is acknowledged, and never again. So `notes` is what must be there.
    """

    def __init__(self, rest, interval_s):
        super().__init__(interval_s)
        self._most_notes = round(_NOTES_LAST_S / interval_s)
        self.notes, self.wrongs = {}, []
        self.acknowledged = self.failures = self.uploaded_bytes = 0
        self.next_number, self.last_number = 0, -1
        """Of the note that it has yet to begin, and of the last that was acknowledged."""
        self.is_settled = True
        """No change is in doubt."""
        self._http, self._work = rest.http, self._edit()

    def step(self):
        next(self._work)

    def _edit(self):
        for number in count():
            self.next_number = number + 1
            note = {"shape": "box", "size": 0.1, "position": [number % 9 - 4, 3, -3], "value": number}
            if number % 10 == 3:
                note["image"] = yield from self._upload(_picture(number), "image")
            elif number % 10 == 8:
                note["sound_file"] = yield from self._upload(_sound(number), "sound_file")
                note["playing"] = True
            yield from self._insist("PUT", f"/entities/note-{number}", json=note)
            self.notes[f"note-{number}"], self.last_number = note, number
            if len(self.notes) > self._most_notes:
                yield from self._insist("DELETE", f"/entities/{(oldest := next(iter(self.notes)))}")
                del self.notes[oldest]
            if number % 50 == 0:
                yield from self._insist("PATCH", "/entities/ball", json={"position": [-2, 2, -2]})
            yield

    def _upload(self, content, attribute):
        reply = yield from self._insist("POST", "/assets", content=content)
        self.uploaded_bytes += len(content)
        return reply.json().get(attribute)

    def _insist(self, method, path, **content):
        failures = self.failures
        while True:
            try:
                reply = self._http.request(method, path, **content)
            except httpx.TransportError:
                reply = None
            if reply is not None and reply.status_code != 503:
                break
            self.failures, self.is_settled = self.failures + 1, False
            yield
        was_done_unanswered = self.failures > failures and (method, reply.status_code) == ("DELETE", 404)
        if not (reply.is_success or was_done_unanswered):
            self.wrongs.append(f"{method} {path}: {reply.status_code} {reply.text}")
        self.acknowledged, self.is_settled = self.acknowledged + 1, True
        return reply


class Eye:
    """Counts the viewpoints that a screen shows."""

    def __init__(self, folder, screen):
        self.screen, self.moves, self.longest_stall_s = screen, 0, 0.0
        self._file, self._seen, self._moved = folder / f"{screen}.eye", b"", time.monotonic()
        self._file.touch()

    def look(self):
        now = time.monotonic()
        self.longest_stall_s = max(self.longest_stall_s, now - self._moved)
        if self._seen != (seen := self._file.read_bytes()):
            self.moves, self._seen, self._moved = self.moves + 1, seen, now


class Person(_Busy):
    """Sways before DTrack controllers, each on a host's loopback, with a wand that points at `prop`."""

    def __init__(self, name, prop, x, controllers, eyes, interval_s):
        super().__init__(interval_s)
        self.name, self.prop, self.x, self.is_pressing = name, prop, x, False
        self._eyes, self._controllers = eyes, []
        for host, port in controllers:
            with host.inside():
                self._controllers.append((socket.socket(type=socket.SOCK_DGRAM), ("127.0.0.1", port)))

    def __exit__(self, *_):
        super().__exit__()
        for controller, _ in self._controllers:
            controller.close()

    def step(self):
        sway, dip = math.sin(time.monotonic()), math.cos(time.monotonic())
        wand = flystick((self.x, 1 + 0.04 * sway, 0), buttons=int(self.is_pressing))
        sample = datagram(body(0, (self.x + 0.1 * sway, 1.6 + 0.05 * dip, 0.5)), more=[wand])
        for controller, address in self._controllers:
            controller.sendto(sample, address)
        for eye in self._eyes:
            eye.look()
