"""Uploading models, images and sounds."""

import asyncio
import re
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import TypeAdapter

from cyclorama_core.assets.images import image_asset, is_image
from cyclorama_core.bodies.files.performance import is_motion_file, motion_asset, unpack_motion
from cyclorama_core.models.packed import pack_model
from cyclorama_core.models.reading import model_kind, read_model
from cyclorama_core.sound.files import SUFFIXES, sound_info
from cyclorama_core.video import files as videos
from cyclorama_core.video.soundtrack import soundtrack_of
from cyclorama_gateway.routes.common import Gateway
from cyclorama_proto import subjects
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.scene import Asset

router = APIRouter(tags=["entities"])
_FILE_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}
_Name = Annotated[str, Query(max_length=200, description="The file's name, for messages about it.")]
_Overrides = Annotated[str, Query(max_length=10_000, description="For a motion, as JSON.")]
_TABLE = TypeAdapter(dict[str, Any])
_SOUND_START = re.compile(rb"(?s)(RIF[FX]|RF64)....WAVE|FORM....AIF|riff|fLaC|OggS|caff|ID3|\xff[\xe0-\xff]")


def _image(content: bytes) -> bytes:
    try:
        return image_asset(content)
    except Refusal as refusal:
        if refusal.reason == "too_large":
            raise
        models = "nor a glTF, VRM, OBJ, PLY or STL model, nor a zip file of one"
        raise Refusal(f"it is {refusal}, {models}, nor a sound, nor a BVH or HTR motion") from None


def _convert(content: bytes, name: str, overrides: dict[str, Any]) -> tuple[str, bytes, dict[str, Any]]:
    """The attribute that it is for, the asset, and what else there is to tell."""
    if is_image(content):
        return "image", content, {}
    try:
        if videos.is_video(content) or name.lower().endswith(videos.SUFFIXES):
            info = videos.video_info(content)
            track = soundtrack_of(content, info)
            facts = {"seconds": info.seconds, "rate": info.rate, "aspect": info.aspect}
            return "video_file", content, {**facts, **({"sound_file": track} if track else {})}
        if is_motion_file(content, name):
            motion = unpack_motion(packed := motion_asset(content, name, **overrides))
            notes = {"notes": motion.notes} if motion.notes else {}
            return "motion", packed, {"seconds": motion.seconds, **notes}
        is_model = model_kind(content, name) is not None
        if name.lower().endswith(SUFFIXES) or (not is_model and _SOUND_START.match(content)):
            return "sound_file", content, sound_info(content)._asdict()
        if not is_model:
            return "image", _image(content), {}
        model = read_model(content, name)
        told = {"clips": [clip.name for clip in model.clips], "faults": model.faults, "notes": model.notes}
        return "model", pack_model(model), {key: names for key, names in told.items() if names}
    except Refusal as refusal:
        raise Refusal(f"{name or 'the body'}: {refusal}", refusal.reason) from None


@router.post("/assets", openapi_extra=_FILE_BODY)
async def upload_asset(
    request: Request, gateway: Gateway, name: _Name = "", overrides: _Overrides = "{}"
) -> dict[str, Any]:
    """Store an image, a sound, a video, a motion, a model, or a zip file of a model's folder.

    The reply has the value for an entity's `image`, `sound_file`, `motion` or `model`. A sound's adds
    `seconds`, `channels` and `sample_rate`, a motion's `seconds`, and a model's any
    `clips`, `faults` and `notes`.

    A video's has `video_file`, `seconds`, `rate`, `aspect` and any `sound_file`.
    """
    kind, content, told = await asyncio.to_thread(
        _convert, await request.body(), name, checked(_TABLE.validate_json, overrides, "overrides")
    )
    stored = await gateway.lab.bus.ask(subjects.PUT_ASSET, Asset(content), timeout_s=60)
    if "sound_file" in told:
        track = Asset(told["sound_file"])
        told["sound_file"] = (await gateway.lab.bus.ask(subjects.PUT_ASSET, track, timeout_s=60)).digest
    return {kind: stored.digest, **told}
