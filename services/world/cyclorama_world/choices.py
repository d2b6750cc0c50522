"""What the operator has chosen while the lab ran, in the data folder.

Each choice notes what it replaces, and lapses once the lab's owner has changed that.
"""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from cyclorama_core.files import write_atomically
from cyclorama_core.settings import refuse_unknown, setting_keys, value_at, with_settings
from cyclorama_proto.errors import Refusal
from cyclorama_proto.site import Site
from cyclorama_world.stored import read_stored

log = logging.getLogger(__name__)
FORMAT = 1
SETTINGS_FILE, WORLD_FILE, PASSAGES_FILE = "settings.json", "world.json", "passages.json"


class Choice(msgspec.Struct):
    value: Any
    replaces: Any


Choices = dict[str, Choice]


class _File(msgspec.Struct):
    format: int
    choices: Choices


def read_choices(path: Path) -> Choices:
    return stored.choices if (stored := read_stored(path, _File, FORMAT)) else {}


def write_choices(path: Path, choices: Choices) -> None:
    try:
        if choices:
            content = msgspec.json.encode(_File(FORMAT, choices))
            write_atomically(path, msgspec.json.format(content))
        else:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise Refusal(f"cannot keep that in the data folder: {error.strerror}", "unavailable") from None


class SettingRules:
    def __init__(self, in_file: Site) -> None:
        self._in_file, self._tables = in_file, in_file.model_dump(mode="json")
        self.keys = dict.fromkeys(setting_keys(in_file))

    def file_value(self, key: str) -> Any:
        return value_at(self._tables, key)

    def site(self, choices: Choices) -> Site:
        values = {key: choice.value for key, choice in choices.items()}
        return with_settings(self._in_file, values) if values else self._in_file

    def change(self, choices: Choices, values: Mapping[str, Any]) -> Choices:
        """The choices with all of these values, or a `Refusal`. None goes back to the site file's."""
        for key in values:
            refuse_unknown(key, self.keys)
        wanted = {key: choice.value for key, choice in choices.items()} | dict(values)
        wanted = {key: value for key, value in wanted.items() if value is not None}
        understood = with_settings(self._in_file, wanted).model_dump(mode="json")
        changed = {key: Choice(value_at(understood, key), self.file_value(key)) for key in wanted}
        return {key: choice for key, choice in changed.items() if choice.value != choice.replaces}

    def still_good(self, choices: Choices) -> Choices:
        """Those that the site file has not overtaken, and that it still allows."""
        current = {}
        for key, choice in choices.items():
            if key in self.keys and choice.replaces == self.file_value(key):
                current[key] = choice.value
            else:
                log.warning("%s is as the site file has it again, since it has been changed there", key)
        try:
            return self.change({}, current)
        except Refusal:
            return self._those_that_fit(current)

    def _those_that_fit(self, values: dict[str, Any]) -> Choices:
        kept: Choices = {}
        for key, value in values.items():
            try:
                kept = self.change(kept, {key: value})
            except Refusal as refusal:
                log.warning("%s is as the site file has it again: %s", key, refusal)
        return kept
