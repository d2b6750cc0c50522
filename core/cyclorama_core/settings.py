"""The keys of a site that can be changed while the lab runs, and who must then start over.

None of them is a path, an address or a program, opens a microphone, or raises the limiter's ceiling.
"""

import json
from collections.abc import Collection, Iterator, Mapping
from functools import cache, reduce
from operator import getitem
from typing import Any, NamedTuple

from cyclorama_proto.audio import Audio, Headphones, Loudspeaker
from cyclorama_proto.errors import Refusal, checked, suggest
from cyclorama_proto.screens import OF_THE_WINDOW, Screen
from cyclorama_proto.site import Participant, Site
from cyclorama_proto.values import Settings

DRAWER = "screen"
"""Stands for the service that draws the screen in the key."""
_TABLES: dict[str, type[Settings]] = {
    "": Site,
    "screens": Screen,
    "participants": Participant,
    "loudspeakers": Loudspeaker,
    "headphones": Headphones,
    "audio": Audio,
}
_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum"}
"""Pydantic leaves its own names for these on a type that has a validator."""


class _Setting(NamedTuple):
    restarts: tuple[str, ...]
    about: str


_DRAWING, _VIEWING, _SOUND = (DRAWER,), ("participant", DRAWER), ("audio",)
_OF_A_FEED = {
    "gain_db": _Setting(_SOUND, "Louder or softer, in dB."),
    "delay": _Setting(_SOUND, "Seconds of delay, beside what its distance calls for."),
    "lag": _Setting(_SOUND, "Seconds that its amplifier or link takes. Sound is sent that much sooner."),
}
_SETTINGS: dict[str, dict[str, _Setting]] = {
    "": {"frame_rate": _Setting(("participant", "physics", "audio"), "Frames a second, for each eye.")},
    "screens": {
        "quality": _Setting(_DRAWING, "Lower is faster. By default it is high on a GPU, and else medium."),
        "antialiasing": _Setting(_DRAWING, "Samples per pixel. By default 4 at high quality, and else 0."),
        "stereo": _Setting(_VIEWING, "How the two eyes' pictures reach the display."),
        "swap_eyes": _Setting(_DRAWING, "Exchange the eyes, if depth looks inside out."),
        "flip": _Setting(_DRAWING, "Mirror the picture, for a projector behind the screen."),
        "fullscreen": _Setting(_DRAWING, "Fill the display."),
        "locked": _Setting(_VIEWING, "Whether the others wait for it. By default they do, but for a camera."),
        "viewer": _Setting(_VIEWING, "The participant whose eyes the picture is right for."),
        "field_of_view": _Setting(_VIEWING, "Degrees: across a fisheye, or up a camera's picture."),
    },
    "participants": {
        "eye_separation": _Setting((), "Metres between the eyes. Most people have about 0.064."),
        "prediction": _Setting((), 'Seconds that the head is predicted ahead, up to 0.1, or "auto".'),
    },
    "loudspeakers": _OF_A_FEED,
    "headphones": _OF_A_FEED,
    "audio": {
        "latency": _Setting(_SOUND, "Seconds of buffer to ask the sound card for. More stops crackles."),
        "block": _Setting(_SOUND, "Samples that are mixed at a time."),
        "follow": _Setting(_SOUND, "Whether panning, gains and delays follow the listener's head."),
        "crossover": _Setting(_SOUND, "Hertz, below which sound goes to subwoofers and shakers."),
        "picture_lag": _Setting(_SOUND, "Seconds that the displays take to show a frame."),
    },
}


def _split(key: str) -> tuple[str, str, str]:
    """The table, the name in it, and the key in that. The first two may be empty."""
    path, _, last = key.rpartition(".")
    table, _, name = path.partition(".")
    return table, name, last


def setting_keys(site: Site) -> list[str]:
    keys = []
    for table, settings in _SETTINGS.items():
        for name in [""] if table in ("", "audio") else getattr(site, table):
            fitting = [key for key in settings if table != "screens" or _fits_screen(site, name, key)]
            keys += [".".join(filter(None, (table, name, key))) for key in fitting]
    return keys


def _fits_screen(site: Site, name: str, key: str) -> bool:
    screen = site.screens[name]
    if key == "field_of_view":
        return screen.projection in ("camera", "fisheye")
    if key == "viewer":
        return len(site.participants) > 1 and screen.projection != "camera"
    return not (screen.window and key in OF_THE_WINDOW)


def value_at(tables: Mapping[str, Any], key: str) -> Any:
    return reduce(getitem, key.split("."), tables)


def with_settings(site: Site, settings: Mapping[str, Any]) -> Site:
    """Checked as a site file is."""
    tables, keys = site.model_dump(mode="json"), dict.fromkeys(setting_keys(site))
    for key, value in settings.items():
        refuse_unknown(key, keys)
        table, _, last = key.rpartition(".")
        (value_at(tables, table) if table else tables)[last] = value
    return checked(Site.model_validate, tables)


def refuse_unknown(key: str, keys: Collection[str]) -> None:
    if key not in keys:
        raise Refusal(f"{key[:200]!r} is not a setting that can be changed here; {suggest(key, keys)}")


def differences(before: str, after: str) -> list[str]:
    """The keys in which two sites, as JSON, differ."""

    def walk(old: Any, new: Any, path: tuple[str, ...]) -> Iterator[str]:
        if isinstance(old, dict) and isinstance(new, dict) and list(old) == list(new):
            for key in old:
                yield from walk(old[key], new[key], (*path, key))
        elif json.dumps(old) != json.dumps(new):  # the order of screens and participants counts
            yield ".".join(path)

    return list(walk(json.loads(before), json.loads(after), ()))


def concerns(key: str, kind: str, screens: Collection[str]) -> bool:
    """Whether a change of this key makes a service of this kind, which draws these screens, start over."""
    table, name, last = _split(key)
    setting = _SETTINGS.get(table, {}).get(last)
    return setting is None or kind in setting.restarts or (DRAWER in setting.restarts and name in screens)


def describe_setting(key: str, site: Site) -> dict[str, Any]:
    """Its JSON schema, what it means, and the kinds of service that a change makes start over."""
    table, name, last = _split(key)
    setting = _SETTINGS[table][last]
    schema = {"enum": list(site.participants)} if last == "viewer" else _schemas(table)[last]
    drawer = "participant" if name in site.local_screens else "render"
    restarts = dict.fromkeys(drawer if kind == DRAWER else kind for kind in setting.restarts)
    return {"schema": schema, "about": setting.about, "restarts": list(restarts)}


@cache
def _schemas(table: str) -> dict[str, Any]:
    properties = _TABLES[table].model_json_schema()["properties"]
    unwanted = ("title", "description")
    return {
        key: {_BOUNDS.get(k, k): v for k, v in each.items() if k not in unwanted}
        for key, each in properties.items()
    }
