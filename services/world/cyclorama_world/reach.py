"""What a device that is set while the lab runs may open and contact.

Whoever can edit the world is trusted less than whoever can edit the site file. Any text in a driver's
settings could be a path or an address, so unless it is known to be neither, the site file must have it too.
"""

from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from ipaddress import ip_address
from typing import Literal, get_origin

from pydantic import BaseModel

from cyclorama_core.sensors.catalogue import DeviceKind
from cyclorama_proto.errors import Refusal

_HARMLESS_KEYS = {
    *("interface", "sender", "multicast"),  # where to listen
    *("tracker", "sensors", "bodies", "skeletons", "joints", "serials", "mapping"),  # names on the wire
    *("names", "markers"),  # names in a file
}
_HOST_KEYS = ("host", "controller")


class Reach:
    def __init__(self, kinds: Iterable[DeviceKind], spare_connections: Iterable[str]) -> None:
        self._named = {text for kind in kinds for _, text in _free_texts(kind)} | set(spare_connections)

    def check(self, kind: DeviceKind) -> None:
        for key, text in _free_texts(kind):
            if text not in self._named and not (key in _HOST_KEYS and _is_this_machine(text)):
                raise Refusal(
                    f"{key}: the site file does not name {text[:80]!r}, so the lab will not open or "
                    "contact it; add it to `spare_connections` there"
                )


def _free_texts(kind: DeviceKind) -> Iterator[tuple[str, str]]:
    fields = type(kind.settings).model_fields
    for key, value in kind.settings:
        field = fields.get(key)
        is_given = not field or (value != field.default and get_origin(field.annotation) is not Literal)
        if is_given and key not in _HARMLESS_KEYS:
            yield from ((key, text) for text in _texts_in(value))


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, BaseModel | Mapping):
        value = list(dict(value).values())
    if isinstance(value, list | tuple | set | frozenset):
        for each in value:
            yield from _texts_in(each)
    elif not isinstance(value, int | float | Enum | None):
        yield str(value)


def _is_this_machine(address: str) -> bool:
    try:
        return address == "localhost" or ip_address(address).is_loopback
    except ValueError:
        return False
