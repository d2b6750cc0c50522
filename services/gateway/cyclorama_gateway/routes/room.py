"""The room as shapes, for drawing a plan of it."""

import asyncio
from functools import partial
from typing import Any

import numpy as np
from fastapi import APIRouter, Response

from cyclorama_core.assets.library import fetch_asset
from cyclorama_core.display import shapes
from cyclorama_core.display.calibration import Calibration
from cyclorama_gateway.routes.common import Gateway, reply
from cyclorama_proto import subjects
from cyclorama_proto.site import Site

router = APIRouter(tags=["lab"])
_VISOR = np.array([(-0.1, -0.05, -0.12), (0.1, -0.05, -0.12), (-0.1, 0.05, -0.12)])


def shape_of(site: Site, name: str, calibration: bytes | None) -> dict[str, Any]:
    screen, head = site.screens[name], f"{site.viewer_of(name)}.head"
    carriers = [head] if screen.mounted_on == "head" or screen.projection == "headset" else []
    face, lines, dots = np.zeros((0, 3)), list[np.ndarray](), np.zeros((0, 3))
    match screen.projection:
        case "flat":
            face, lines = shapes.outline(np.array(screen.corners)), shapes.tile_lines(screen)
        case "headset":
            face = shapes.outline(_VISOR)
        case "camera":
            lines, carriers = shapes.camera_lines(screen), [f"{name}.camera", *carriers]
        case "fisheye" | "equirectangular":
            lines = shapes.dome_lines(screen)
        case "surface" if calibration:
            dots = shapes.thinned(shapes.surface_points(Calibration.unpack(calibration)))
    return {
        "carried_by": carriers,
        "face": face.round(4).tolist(),
        "lines": [line.round(4).tolist() for line in lines],
        "dots": dots.round(4).tolist(),
    }


@router.get("/room")
async def get_room(gateway: Gateway) -> Response:
    """Each screen's shape: a `face`, `lines` and `dots`, in metres.

    They are relative to the first of the entities that it is `carried_by`, that to the next, and the last
    to the room.
    """
    lab, found = gateway.lab, {}
    for name, screen in (site := lab.site).screens.items():
        digest = lab.setup.calibrations.get(name) if screen.projection == "surface" else None
        calibration = await fetch_asset(digest, partial(lab.bus.ask, subjects.GET_ASSET)) if digest else None
        found[name] = await asyncio.to_thread(shape_of, site, name, calibration)
    return reply(found)
