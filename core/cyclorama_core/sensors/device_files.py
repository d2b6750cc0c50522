"""The files that a site's devices need. They are read where the site file is, and travel as assets."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cyclorama_core.assets.store import digest_of
from cyclorama_core.bodies.files.tables import read_content
from cyclorama_core.sensors.catalogue import DeviceKind
from cyclorama_proto.errors import Refusal, SetupError
from cyclorama_proto.site import Device, Site


@dataclass(frozen=True)
class DeviceFile:
    name: str
    content: bytes
    description: list[str]


@contextmanager
def _content(device: str, kind: DeviceKind, file: str, site_file: Path) -> Iterator[bytes]:
    path = site_file.parent / file.replace("\\", "/")
    try:
        if not path.is_file():
            raise Refusal("there is no such file; its path starts from the site file's folder")
        yield kind.driver.excerpt(kind.settings, path) or read_content(path)
    except (Refusal, OSError) as error:
        raise SetupError(f"{site_file}: devices.{device}.file: {path}: {error}") from None


def _with_files(site: Site) -> Iterator[tuple[str, DeviceKind, str]]:
    for name, device in site.devices.items():
        try:
            kind = DeviceKind.of(device)
        except ValueError:  # the site's own check says what is wrong
            continue
        if file := kind.driver.file_of(kind.settings):
            yield name, kind, file


def completed(site: Site, site_file: Path) -> Site:
    """With each file's `digest`, and the settings that follow from what is in it."""
    devices = dict(site.devices)
    for name, kind, file in _with_files(site):
        if kind.device.up:
            raise SetupError(f"{site_file}: devices.{name}.up: a file's own up axis is given as `vertical`")
        with _content(name, kind, file, site_file) as content:
            found = kind.driver.settings_from_file(kind.settings, content) | {"digest": digest_of(content)}
        devices[name] = Device.model_validate(kind.device.table | found)
    return site.model_copy(update={"devices": devices})


def load_device_files(site: Site, site_file: Path) -> dict[str, DeviceFile]:
    """By device. One that its driver cannot use is refused."""
    files = {}
    for name, kind, file in _with_files(site):
        with _content(name, kind, file, site_file) as content:
            files[name] = DeviceFile(file, content, kind.driver.describe_file(kind.settings, content))
    return files
