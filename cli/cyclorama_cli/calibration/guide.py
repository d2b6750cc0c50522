"""Takes a person through some steps, and measures each in a running lab."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urlencode

import numpy as np

from cyclorama_cli.calibration.fitting import BadSample, mean_pose
from cyclorama_cli.rest_client import get_json
from cyclorama_cli.room import wording
from cyclorama_proto.errors import Refusal, SetupError
from cyclorama_proto.values import Pose

Sample = TypeVar("Sample")
T = TypeVar("T")
_POLL_S, _PATIENCE_S = 0.01, 3.0
_FEWEST_READINGS = 3
_MOST_SHAKE_M, _MOST_SHAKE_DEGREES = 0.01, 3.0


@dataclass(frozen=True)
class Guide:
    url: str
    hold_s: float
    source_for: Callable[[str], str]
    """Where a sensor's pose is read from."""
    button_of: str | None = None
    """The sensor whose buttons take a sample, in place of Enter."""

    def run(
        self,
        steps: Sequence[str],
        measure: Callable[[int], Sample],
        solve: Callable[[list[Sample]], T],
        set_up: Callable[[int], None] = lambda _: None,
    ) -> T:
        """A step is repeated if `measure` refuses, or if `solve` blames it."""
        cue = f"a button of {self.button_of}" if self.button_of else "Enter"
        undo = "" if self.button_of else "Type b to go back a step. "
        print(f"At each step, press {cue} and hold still for {self.hold_s:g} s. {undo}Ctrl-C gives up.\n")
        samples: dict[int, Sample] = {}
        while True:
            while missing := [index for index in range(len(steps)) if index not in samples]:
                set_up(index := missing[0])
                if not self._wait(f"{index + 1}/{len(steps)} {steps[index]} "):
                    samples.pop(index - 1, None)
                    continue
                try:
                    samples[index] = measure(index)
                except Refusal as refusal:
                    print(f"    Not taken: {refusal}.")
                else:
                    print("    Taken." + "\a" * bool(self.button_of))
            try:
                return solve([samples[index] for index in range(len(steps))])
            except BadSample as bad:
                print(f"Step {bad.index + 1} looks wrong: {bad}. Take it again.")
                del samples[bad.index]

    def _wait(self, prompt: str) -> bool:
        """Returns False to go back."""
        if self.button_of is None:
            try:
                return input(prompt).strip().lower() not in ("b", "back")
            except EOFError:
                raise SetupError("the input ended before the last step; nothing was changed") from None
        print(prompt, flush=True)
        for wanted in (True, False):  # pressing shakes the wand, so wait for the release too
            while self._is_pressed(self.button_of) != wanted:
                time.sleep(_POLL_S)
        return True

    def _is_pressed(self, sensor: str) -> bool:
        try:
            return any(self._values(sensor)[sensor]["buttons"].values())
        except Refusal:
            return False

    def _values(self, *sources: str) -> Any:
        """Not from `/sensors`, for which the participant reads out every one."""
        return self._ask(f"/packet?{urlencode({'source': sources}, doseq=True)}")["values"]

    def _ask(self, path: str) -> Any:
        try:
            return get_json(self.url, path)
        except SetupError as error:  # a lab that restarts should not cost the samples so far
            raise Refusal(str(error)) from None

    def poses(self, *names: str) -> list[Pose]:
        """The mean of each sensor while it is held still."""
        sources = {name: self.source_for(name) for name in names}

        def read() -> dict[str, tuple[int, Pose]]:
            values = self._values(*sources.values())
            sensors = {name: values[source] or {} for name, source in sources.items()}
            if lost := [name for name in names if not sensors[name].get("tracked")]:
                raise Refusal(f"{lost[0]} is not tracked; bring it into view")
            return {
                n: (sensors[n]["timestamp"], (*sensors[n]["position"], *sensors[n]["rotation"]))
                for n in names
            }

        means = []
        for name, poses in self._fresh(read).items():
            mean, metres, degrees = mean_pose(poses)
            if metres > _MOST_SHAKE_M or degrees > _MOST_SHAKE_DEGREES:
                raise Refusal(f"{name} moved by {wording.length(metres)} and {degrees:.1f}°; hold it still")
            means.append(mean)
        return means

    def raw(self, device: str) -> list[float]:
        """A glove's mean readings, before its range is applied."""

        def read() -> dict[str, tuple[int, list[int]]]:
            status = self._ask("/status")["devices"].get(device, {})
            if status.get("state") != "receiving" or not status.get("raw"):
                raise Refusal(f"{device} sends nothing; `cyclorama devices` says why")
            return {device: (status["samples"], status["raw"])}

        return list(np.mean(self._fresh(read)[device], axis=0).tolist())

    def _fresh(self, read: Callable[[], dict[str, tuple[int, T]]]) -> dict[str, list[T]]:
        """Readings by their stamps, each once. The first is from before the step, and is left out."""
        found: dict[str, dict[int, T]] = {}
        end = time.monotonic() + self.hold_s
        while True:
            for name, (stamp, value) in read().items():
                found.setdefault(name, {})[stamp] = value
            slow = [name for name, readings in found.items() if len(readings) <= _FEWEST_READINGS]
            if time.monotonic() > end and not slow:
                return {name: list(readings.values())[1:] for name, readings in found.items()}
            if time.monotonic() > end + _PATIENCE_S:
                raise Refusal(f"{slow[0]} has stopped sending")
            time.sleep(_POLL_S)
