"""Turns what authors pass, such as handles, files and meshes, into what the world stores."""

import io
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from cyclorama._session import Session
from cyclorama_core.assets.images import open_image
from cyclorama_core.assets.mesh import Mesh
from cyclorama_core.assets.obj import load_obj
from cyclorama_core.assets.store import DIGEST
from cyclorama_proto.errors import Refusal

ImageLike = str | Path | Image.Image
ModelLike = str | Path | Mesh


class Named:
    """A handle, which stands for its name."""

    @property
    def name(self) -> str:
        raise NotImplementedError


def plain(session: Session, value: Any, key: str = "") -> Any:
    if isinstance(value, Named):
        return value.name
    if isinstance(value, Mapping):
        return {plain(session, name): plain(session, item, str(name)) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(session, item, key) for item in value]
    if (
        key in ("model", "image", "images")
        and value is not None
        and not (isinstance(value, str) and DIGEST.fullmatch(value))
    ):
        content = _mesh(value).pack() if key == "model" else _image_file(value)
        return session.run(lambda: session.outbox.add_asset(content))
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _beside_script(path: str | Path) -> Path:
    script = getattr(sys.modules["__main__"], "__file__", None)
    return (Path(script).parent if script else Path()) / Path(path).expanduser()


def _mesh(model: ModelLike) -> Mesh:
    return model if isinstance(model, Mesh) else load_obj(_beside_script(model))


def _image_file(image: ImageLike) -> bytes:
    if isinstance(image, Image.Image):
        image.save(file := io.BytesIO(), "PNG")
        open_image(file.getvalue())
        return file.getvalue()
    try:
        open_image(content := _beside_script(image).read_bytes())
    except OSError as error:
        raise Refusal(f"{_beside_script(image)}: {error.strerror}") from None
    except Refusal as refusal:
        raise Refusal(f"{_beside_script(image)}: {refusal}") from None
    return content
