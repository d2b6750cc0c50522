"""Says what Cyclorama makes of a file."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from cyclorama_core.assets.images import open_image
from cyclorama_core.assets.obj import load_obj
from cyclorama_core.scene import save_file
from cyclorama_core.sensors.catalogue import DeviceKind
from cyclorama_core.site_file import load_site
from cyclorama_proto.errors import SetupError, checked
from cyclorama_proto.site import Site


def describe_file(name: str) -> list[str]:
    suffix = Path(name).suffix.lower()
    if suffix == ".obj":
        mesh = load_obj(Path(name))
        low, high = mesh.vertices["position"].min(axis=0), mesh.vertices["position"].max(axis=0)
        size = " x ".join(f"{length:.4g}" for length in high - low)
        return [f"model: {len(mesh.indices) // 3} triangles, {size} m, centred on {_point((low + high) / 2)}"]
    if suffix in (".png", ".jpg", ".jpeg"):
        image = checked(open_image, Path(name).read_bytes(), name)
        return [f"image: {image.width} x {image.height} pixels"]
    if suffix in (".cyclorama", ".zip"):
        saved, assets = checked(save_file.unpack, Path(name).read_bytes(), name)
        behaviours = sum(len(entity.behaviours) for entity in saved.entities.values())
        return [f"saved world: {len(saved.entities)} entities, {behaviours} behaviours, {len(assets)} assets"]
    if suffix not in (".toml", ""):
        raise SetupError(
            f"{name}: {suffix} files are not supported; use .toml, .obj, .png, .jpg or .cyclorama"
        )
    return list(_describe_site(load_site(name)))


def _point(point: Iterable[float]) -> str:
    return "(" + ", ".join(f"{value + 0.0:.4g}" for value in point) + ")"


def _describe_site(site: Site) -> Iterator[str]:
    yield f"site {site.name}: {site.frame_rate:g} frames a second"
    for name, screen in site.screens.items():
        width, height = (
            math.dist(screen.lower_left, corner) for corner in (screen.lower_right, screen.upper_left)
        )
        centre = [(a + b) / 2 for a, b in zip(screen.lower_right, screen.upper_left, strict=True)]
        drawer = "the participant" if name in site.local_screens else "a render service"
        mount = " from the head" if screen.mounted_on == "head" else ""
        yield (
            f"screen {name}: {width:.4g} x {height:.4g} m centred at {_point(centre)}{mount}, "
            f"{screen.resolution[0]} x {screen.resolution[1]} pixels, {screen.stereo}, "
            f"for {site.viewer_of(name)}, drawn by {drawer}{_on(screen.node)}"
        )
    for name, device in site.devices.items():
        kind = DeviceKind.of(device)
        settings = "".join(f", {key} {value}" for key, value in kind.settings if value is not None)
        up, reader = (device.up or kind.driver.up).upper(), device.runs_in + _on(device.node)
        yield f"device {name}: {device.driver}, {up} up{settings}, read by the {reader}"
    for name, person in site.participants.items():
        worn = ", ".join(f"{part} {mount.sensor}" for part, mount in person.mounts.items()) or "untracked"
        eyes = f"eyes {person.eye_separation:g} m apart"
        yield f"participant {name}: {worn}, {eyes}, prediction {person.prediction}"
    for name, speaker in site.loudspeakers.items():
        yield f"loudspeaker {name}: channel {speaker.channel} at {_point(speaker.position)} (not played)"


def _on(node: str | None) -> str:
    return f" on node {node}" if node else ""
