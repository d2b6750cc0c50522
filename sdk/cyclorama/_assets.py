"""Turns what authors pass, such as handles, files and meshes, into what the world stores."""

import logging
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from cyclorama._session import Session
from cyclorama._sound_files import read_sound
from cyclorama_core.assets.images import image_asset, open_image, to_png
from cyclorama_core.assets.store import DIGEST
from cyclorama_core.models.mesh import Geometry
from cyclorama_core.models.packed import pack_model
from cyclorama_core.video.files import video_info
from cyclorama_proto.errors import Refusal, checked

log = logging.getLogger("cyclorama")


class Made(ABC):
    """An asset that a script generates. It does not change, so it is converted once."""

    @abstractmethod
    def _pack(self) -> bytes: ...


ImageLike = str | Path | Image.Image
ModelLike = str | Path | Geometry | Made
_FREELY_NAMED = ("morphs", "sound")
"""Within these, a key such as `image` stands for no asset."""


class Named:
    """A handle, which stands for its name."""

    @property
    def name(self) -> str:
        raise NotImplementedError


def plain(session: Session, value: Any, key: str = "") -> Any:
    if isinstance(value, Named):
        return value.name
    if isinstance(value, Mapping):
        return {
            plain(session, name): plain(session, item, _key_within(key, str(name), item))
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [plain(session, item, key) for item in value]
    if key in _CONVERTERS and value is not None and not (isinstance(value, str) and DIGEST.fullmatch(value)):
        return _asset(session, value, _CONVERTERS[key])
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _key_within(outer: str, name: str, item: object) -> str:
    """In a signal's value or a setting, a text under `video_file` stays a text."""
    if outer in _FREELY_NAMED:
        return outer
    return "" if name == "video_file" and not isinstance(item, Path | Made) else name


def plain_attributes(session: Session, values: Mapping[str, Any]) -> Any:
    """Only as an attribute is `background` an image. In a signal's value, it is anybody's word."""
    keys = {"background": "image"}
    return {name: plain(session, value, keys.get(name, name)) for name, value in values.items()}


def _asset(session: Session, given: Any, convert: Callable[[Any], bytes]) -> str:
    """A forest is often one mesh or file, many times over, and is converted once."""
    convert = type(given)._pack if isinstance(given, Made) else convert
    origin = convert, _fingerprint(given)
    if digest := session.outbox.digests.get(origin):
        return digest
    content = convert(given)
    return session.run(lambda: session.outbox.add_asset(content, origin))


def _fingerprint(given: ModelLike | ImageLike) -> Hashable:
    """It changes with the content, since a script may draw on an image and assign it again."""
    if isinstance(given, Made):
        return given
    if isinstance(given, Geometry):
        return given.corners, given.layout, hash(given.vertices.tobytes()), hash(given.indices.tobytes())
    if isinstance(given, Image.Image):
        palette = (*(given.getpalette() or ()), given.info.get("transparency"))
        return given.mode, given.size, palette, hash(given.tobytes())
    return _version(beside_script(given))


def _version(path: Path) -> tuple[Path, int]:
    return path, path.stat().st_mtime_ns if path.is_file() else 0


def beside_script(path: str | Path) -> Path:
    script = getattr(sys.modules["__main__"], "__file__", None)
    return (Path(script).parent if script else Path()) / Path(path).expanduser()


def _model_file(model: str | Path | Geometry) -> bytes:
    if isinstance(model, Geometry):
        return pack_model(model)
    return _read_model(*_version(beside_script(model)))


@lru_cache(maxsize=8)
def _read_model(path: Path, _modified: int) -> bytes:
    from cyclorama_core.models.reading import load_model  # which many scripts can start without

    model = load_model(path)
    for remark in model.faults + model.notes:
        log.warning("%s: %s", path, remark)
    return checked(pack_model, model, str(path))


def _image_file(image: ImageLike) -> bytes:
    if isinstance(image, Image.Image):
        open_image(content := to_png(image))
        return content
    try:
        return image_asset(beside_script(image).read_bytes())
    except OSError as error:
        raise Refusal(f"{beside_script(image)}: {error.strerror}") from None
    except Refusal as refusal:
        raise Refusal(f"{beside_script(image)}: {refusal}") from None


def _sound_file(path: str | Path) -> bytes:
    return read_sound(beside_script(path))


def video_file(path: str | Path) -> bytes:
    try:
        content = beside_script(path).read_bytes()
    except OSError as error:
        raise Refusal(f"{beside_script(path)}: {error.strerror}") from None
    checked(video_info, content, str(beside_script(path)))
    return content


def motion_file(path: str | Path, **overrides: Any) -> bytes:
    from cyclorama_core.bodies.files.performance import motion_asset, unpack_motion

    path = beside_script(path)
    try:
        content = motion_asset(path.read_bytes(), path.name, **overrides)
    except OSError as error:
        raise Refusal(f"{path}: {error.strerror}") from None
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from None
    for remark in unpack_motion(content).notes:
        log.warning("%s: %s", path, remark)
    return content


_CONVERTERS: dict[str, Callable[[Any], bytes]] = {"model": _model_file, "sound_file": _sound_file}
_CONVERTERS |= {"video_file": video_file}
_CONVERTERS |= {"motion": motion_file, **dict.fromkeys(("image", "images"), _image_file)}
