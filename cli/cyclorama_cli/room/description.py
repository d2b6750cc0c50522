"""Says in words what a site file describes."""

from collections.abc import Iterator, Mapping
from pathlib import PureWindowsPath

import numpy as np

from cyclorama_cli.room.findings import MOST_FINDINGS, Finding
from cyclorama_cli.room.fixtures import describe_fixtures
from cyclorama_cli.room.geometry import TOLERANCE_M, Room, Wall
from cyclorama_cli.room.links import describe_links
from cyclorama_cli.room.seams import seams
from cyclorama_cli.room.sound import describe_sound
from cyclorama_cli.room.tiles import uneven_joints
from cyclorama_cli.room.toml_lines import table_lines
from cyclorama_cli.room.wording import counted, length, listed, point
from cyclorama_core.display.calibration import Calibration, overlaps
from cyclorama_core.display.shapes import surface_points
from cyclorama_core.outputs.catalogue import OutputKind, wanted_sources
from cyclorama_core.pose.algebra import rotate
from cyclorama_core.sensors.catalogue import DeviceKind
from cyclorama_proto.screens import Screen
from cyclorama_proto.site import Site
from cyclorama_proto.video import without_secrets


def describe_site(
    site: Site, calibrations: Mapping[str, Calibration], hrtfs: Mapping[str, str]
) -> Iterator[str]:
    """`hrtfs` are described already, by their headphones."""
    yield f"site {site.name}: {site.frame_rate:g} frames a second"
    for name, screen in site.screens.items():
        calibration = calibrations.get(name)
        parts = [_shape(screen, calibration), *_output(site, name), *_corrections(site, name, calibration)]
        yield f"screen {name}: {', '.join(parts)}"
    for name, device in site.devices.items():
        kind = DeviceKind.of(device)
        settings = "".join(_setting(key, value) for key, value in kind.settings)
        up, reader = (device.up or kind.driver.up).upper(), device.runs_in + _on(device.node)
        yield f"device {name}: {device.driver}, {up} up{settings}, read by the {reader}"
    for name, person in site.participants.items():
        worn = ", ".join(f"{part} {mount.sensor}" for part, mount in person.mounts.items())
        worn = worn or f"untracked at {point(person.head_at_rest)}"
        eyes = f"eyes {person.eye_separation:g} m apart"
        yield f"participant {name}: {worn}, {eyes}, prediction {person.prediction}"
    for name, output in site.outputs.items():
        yield f"output {name}: {_published(OutputKind.of(output, site))}"
    for name, video in site.videos.items():
        where = without_secrets(video.stream) if video.stream else video.camera
        yield " ".join(
            filter(None, [f"video {name}: {video.kind}", where, video.node and f"on {video.node}"])
        )
    yield from describe_sound(site)
    yield from describe_fixtures(site)
    yield from describe_links(site)
    yield from (f"HRTF of {name}: {words}" for name, words in hrtfs.items())
    if summary := describe_room(Room(site)):
        yield f"room: {summary}"


def _setting(key: str, value: object) -> str:
    if isinstance(value, dict):
        value = listed(value) if value else None
    return "" if value is None else f", {key} {value}"


def _published(kind: OutputKind) -> str:
    names = []
    for name, publication in kind.publish.items():
        parts = [text for text, _ in wanted_sources(publication)]
        parts += [f"prediction {publication.prediction:g}"] * bool(publication.prediction)
        names.append(f"{name} ({', '.join(parts)})")
    output = kind.output
    return f"{output.driver}, {kind.place}, {output.coordinates} in {output.units}: {listed(names)}"


def _on(node: str | None) -> str:
    return f" on node {node}" if node else ""


def _shape(screen: Screen, calibration: Calibration | None) -> str:
    mount = " from the head" if screen.mounted_on == "head" else ""
    place = point(screen.position) + mount
    aim = point(rotate(screen.rotation, (0, 1, 0) if screen.projection == "fisheye" else (0, 0, -1)))
    radius = f" with a radius of {screen.radius:g} m" if screen.radius else ""
    match screen.projection:
        case "flat":
            (width, height), (columns, rows) = screen.size, screen.tiles
            bezels = " and ".join(length(gap) for gap in dict.fromkeys(screen.bezel) if gap)
            tiles = f" in {columns} x {rows} tiles" if screen.gives("tiles") else ""
            tiles += f" {bezels} apart" if bezels else ""
            centre = point(np.mean(screen.corners[1:], axis=0))
            return f"{width:.4g} x {height:.4g} m centred at {centre}{mount}{tiles}"
        case "camera":
            stand = f"at {place} looking along {aim}"
            stand = f"steered by {screen.steered_by.sensor}" if screen.steered_by else stand
            return f"a camera of {screen.field_of_view or 50:g}° {stand}"
        case "fisheye":
            return f"a fisheye of {screen.field_of_view or 180:g}° about {place} toward {aim}{radius}"
        case "equirectangular":
            return f"an equirectangular panorama about {place} toward {aim}{radius}"
        case "surface":
            assert calibration is not None
            points = surface_points(calibration)
            size = " x ".join(f"{side:.4g}" for side in np.ptp(points, axis=0))
            return f"a measured surface that spans {size} m about {point(points.mean(axis=0))}{mount}"
        case "headset":
            return "a headset"


def _output(site: Site, name: str) -> Iterator[str]:
    screen = site.screens[name]
    if screen.projection != "headset":
        yield f"{screen.resolution[0]} x {screen.resolution[1]} pixels"
        yield screen.stereo + " with the eyes swapped" * screen.swap_eyes
    yield f"for {site.viewer_of(name)}"
    drawer = "the participant" if name in site.local_screens else "a render service"
    yield f"drawn by {drawer}{_on(site.window_of(name).node)}"
    if screen.window or screen.gives("area"):
        window = f"the window of {screen.window}" if screen.window else "its window"
        yield f"in the area {point(screen.area)} of {window}"
    if screen.swap_group:
        yield "in the swap group"


def _corrections(site: Site, name: str, calibration: Calibration | None) -> Iterator[str]:
    screen = site.screens[name]
    if screen.gives("flip"):
        yield f"flipped ({screen.flip})"
    if screen.warp and calibration:
        triangles = counted(len(calibration.mesh.triangles), "triangle")
        yield f"warped by {PureWindowsPath(screen.warp.file).name} ({triangles})"
    if calibration and calibration.blend:
        yield f"with a blend mask for gamma {calibration.blend.gamma:g}"
    if calibration and calibration.black_level:
        yield "with a black-level mask"
    if screen.soft_edges:
        others = [other for other, _ in overlaps(site, name)]
        yield f"with soft edges into {listed(others)}" if others else "with soft edges that overlap nothing"


def describe_room(room: Room) -> str:
    """Its size, and whether its walls close. Nothing, for a site without walls."""
    if not room.walls:
        return ""
    width, height, depth = np.subtract(*room.bounds[::-1]).round(3)
    uprights = [wall for wall in room.walls if wall.is_upright]
    level = [wall for wall in room.walls if not wall.is_upright]
    parts = [counted(len(uprights), "wall")] * bool(uprights) + [_level_kind(wall, room) for wall in level]
    sides = ((width, "wide"), (depth, "deep"), (height, "high"))
    size = listed(f"{side:.4g} m {way}" for side, way in sides if side)
    return f"{size}, with {listed(parts)}{_closure(room)}"


def _level_kind(wall: Wall, room: Room) -> str:
    """By its height, since its corners may be mirrored."""
    height, (low, high) = wall.centre[1], room.bounds
    eyes = room.site.participants[wall.panels[0].viewer].head_at_rest[1]
    tops_the_walls = height > high[1] - TOLERANCE_M and high[1] - low[1] > 1
    return "a ceiling" if height > eyes or tops_the_walls else "a table" if height > 0.5 else "a floor"


def _closure(room: Room) -> str:
    found = seams(room)
    is_whole = all(wall.is_whole for wall in room.walls) and not any(uneven_joints(room))
    if not (is_whole and all(seam.is_tight for seam in found)):
        return "; its screens do not all meet"
    if len(room.walls) == 1:
        return ""
    if any(all(edge.wall is not wall for seam in found for edge in seam) for wall in room.walls):
        return "; some stand apart"
    joined = [edge.wall for seam in found if all(e.wall.is_upright for e in seam) for edge in seam]
    is_ring = bool(joined) and all(joined.count(wall) >= 2 for wall in room.walls if wall.is_upright)
    return "; its walls close all round" if is_ring else "; its walls meet, but do not close all round"


def describe_findings(findings: list[Finding]) -> Iterator[str]:
    for number, finding in enumerate(findings, 1):
        yield ""
        yield f"warning {number}: {finding.message}." + " To mend it, set:" * bool(finding.mend)
        for lines in table_lines(finding.mend):
            yield from (f"    {line}" for line in lines)
    if len(findings) > 1:
        yield ""
        more = " There may be more warnings after these." * (len(findings) >= MOST_FINDINGS)
        yield f"Each mend builds on those before it.{more}"
