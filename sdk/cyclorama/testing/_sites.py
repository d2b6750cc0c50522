"""The rooms that simulations run in. They have people and devices, and nothing that shows or sounds."""

from collections.abc import Sequence
from pathlib import Path

from cyclorama_core.assets.store import digest_of
from cyclorama_core.sensors.device_files import completed, load_device_files
from cyclorama_proto.site import Site


def scripted_site(participants: Sequence[str], frame_rate: float) -> Site:
    return Site.model_validate(
        {
            "name": "simulation",
            "frame_rate": frame_rate,
            "devices": {f"{name}-gear": {"driver": "scripted"} for name in participants},
            "participants": {
                name: {"head": f"{name}-gear.head", "wand": f"{name}-gear.wand", "prediction": 0}
                for name in participants
            },
        }
    )


def recorded_site(path: Path) -> tuple[Site, dict[str, bytes]]:
    """With what its devices play, by digest."""
    from cyclorama_core.recording.reading import Recording

    recording = Recording(path)
    device = {"driver": "recorded", "file": path.name, "loop": False, "paused": True}
    names = dict.fromkeys([*recording.site.devices, *recording.devices])
    kept = {key: recording.about.site.get(key) for key in ("frame_rate", "participants", "processors")}
    table = {"name": "simulation", "devices": {name: device | {"device": name} for name in names}}
    site = completed(Site.model_validate(table | {key: each for key, each in kept.items() if each}), path)
    return site, {digest_of(file.content): file.content for file in load_device_files(site, path).values()}
