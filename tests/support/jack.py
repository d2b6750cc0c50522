"""A JACK server of the test's own, on the dummy back end: a sound card that keeps time and makes no noise."""

import secrets
import subprocess
from contextlib import ExitStack
from pathlib import Path

import soundfile

from tests.support.lab import clean_environment, wait_for

DEVICE = "system, JACK Audio Connection Kit"


class Jack(ExitStack):
    def __init__(self, folder, outputs=8, rate=48_000, period=1024):
        super().__init__()
        self._folder, self._name, self.server = Path(folder), f"cyclorama-{secrets.token_hex(4)}", None
        self._card = ["-d", "dummy", "-C", "2", "-P", str(outputs), "-r", str(rate), "-p", str(period)]
        self.environment = {"JACK_DEFAULT_SERVER": self._name, "JACK_NO_START_SERVER": "1"}
        self.callback(self._sweep)

    def start(self, *changes):
        """`changes` are options of the back end, for a card that differs from the first."""
        self.server = self.spawn("jackd", "-n", self._name, *self._card, *changes)
        wait_for(lambda: "system:playback_1" in self.ports(), what=(self._folder / "jack.log").read_text)

    def spawn(self, *command):
        with (self._folder / "jack.log").open("ab") as log:
            environment = clean_environment(**self.environment)
            process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        self.callback(process.wait, 20)
        self.callback(process.terminate)
        return process

    def run(self, *command):
        environment = clean_environment(**self.environment)
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=30).stdout

    def ports(self):
        return self.run("jack_lsp").splitlines()

    def capture(self, channels):
        """A second of what reaches the card's first playback ports."""
        feeding = [self.run("jack_lsp", "-c", f"system:playback_{n + 1}").split()[1] for n in range(channels)]
        file = self._folder / "captured.wav"
        self.run("jack_rec", "-f", str(file), "-d", "1", "-B", "100000", *feeding)
        return soundfile.read(file, always_2d=True)[0]

    def _sweep(self):
        """A server that was killed leaves its semaphores behind."""
        for file in Path("/dev/shm").glob(f"jack*{self._name}*"):
            file.unlink(missing_ok=True)
