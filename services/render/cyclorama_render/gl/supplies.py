"""The shelves of models, pictures and panoramas, and how each is fetched, loaded and freed."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from OpenGL import GL

from cyclorama_core.assets.images import open_image, placeholder_file
from cyclorama_core.assets.library import AssetLibrary
from cyclorama_core.assets.store import DIGEST
from cyclorama_core.bodies.avatars.avatar import find_avatar
from cyclorama_core.models.builder import model_of
from cyclorama_core.models.materials import Sampler
from cyclorama_core.models.mesh import Geometry, make_vertices
from cyclorama_core.models.packed import unpack_model
from cyclorama_core.models.posing import Rig
from cyclorama_core.models.primitives import shape_model
from cyclorama_render.gl.bodies import Bodies, without_bulk
from cyclorama_render.gl.calls import Calls
from cyclorama_render.gl.loader import Job, Loader
from cyclorama_render.gl.textures import upload_image, upload_layers
from cyclorama_render.gl.videos import VideoTextures
from cyclorama_render.mixed.face_finder import FaceFinder, texture_for_a_head
from cyclorama_render.mixed.mixing import Search
from cyclorama_render.scene.framing import Framing
from cyclorama_render.scene.guises import Casting, Lettering, Picture, Source, Streamed
from cyclorama_render.scene.panorama import read_panorama
from cyclorama_render.scene.shelf import Shelf
from cyclorama_render.scene.styles import Body
from cyclorama_render.scene.tables import Tables
from cyclorama_render.scene.wearers import Costume

T = TypeVar("T")
_KEPT_FOR_S = 10.0


class SkyImage(NamedTuple):
    picture: int
    blurred: int
    horizon: np.ndarray


def _kept_for_s(key: object) -> float:
    return 0.0 if not isinstance(key, str) else _KEPT_FOR_S if DIGEST.fullmatch(key) else math.inf


class Supplies:
    def __init__(
        self,
        loader: Loader,
        assets: AssetLibrary,
        tables: Tables,
        calls: Calls,
        videos: VideoTextures,
        anisotropy: int,
    ) -> None:
        self._loader, self._assets, self._tables, self._calls = loader, assets, tables, calls
        self._uploader, self._anisotropy = Bodies(anisotropy), anisotropy
        self._failures: dict[object, str] = {}
        self._videos = videos
        self.face_finder = FaceFinder()
        self.bodies = Shelf[Source, Body | None](self._load_body, self._free_body, _kept_for_s)
        self.pictures = Shelf[Picture, int](self._load_picture, self._free_picture, _kept_for_s)
        self.sky_images = Shelf[str, SkyImage | None](self._load_sky_image, self._free_sky_image, _kept_for_s)
        self.costumes = Shelf[Casting, Costume | None](
            self._load_costume, lambda _: None, lambda _: _KEPT_FOR_S
        )
        self._shelves = (self.bodies, self.pictures, self.sky_images, self.costumes)

    def sweep(self) -> None:
        for shelf in self._shelves:
            shelf.sweep()

    def faults(self) -> list[str]:
        shelves, failures = self._shelves, self._failures.items()
        self._failures = {key: why for key, why in failures if any(key in each.ready for each in shelves)}
        models = [body.rig.model for body in self.bodies.held() if body]
        return [
            *(why for key, why in failures if any(each.is_held(key) for each in shelves)),
            *(f"{m.name or 'a model'}: {fault}" for m in models for fault in m.faults),
        ]

    def fetch(
        self,
        digest: str,
        job: Callable[[bytes], Job[T]],
        deliver: Callable[[T], None],
        instead: Callable[[], None],
    ) -> None:
        """Give an asset to a job. `instead` is called if it cannot be had or used."""

        def missing(why: str) -> None:
            for shelf in self._shelves:
                shelf.note_missing(digest)
            self._failed(digest, instead, why)

        self._assets.request(
            digest, bytes, lambda content: self._run(digest, job(content), deliver, instead), missing
        )

    def _run(
        self, key: object, job: Job[T], deliver: Callable[[T], None], instead: Callable[[], None]
    ) -> None:
        self._loader.submit(job, deliver, partial(self._failed, key, instead))

    def _failed(self, key: object, instead: Callable[[], None], why: str) -> None:
        name = f"asset {key[:12]}" if isinstance(key, str) else key
        self._failures[key] = f"{name} cannot be used: {why}"
        instead()

    def _load_body(self, source: Source, deliver: Callable[[Body | None], None]) -> None:
        def uploaded(body: Body) -> None:
            body.pose_at = self._tables.add_pose(body.rig.rest, body.rig.rest_palette)
            deliver(body)

        if isinstance(source, str) and DIGEST.fullmatch(source):
            self.fetch(source, self._stored_body, uploaded, partial(deliver, None))
        else:
            self._run(source, self._made_body(source), uploaded, partial(deliver, None))

    def _stored_body(self, content: bytes) -> Job[Body]:
        return (yield from self._uploader.upload(unpack_model(content)))

    def _made_body(self, source: Source) -> Job[Body]:
        if isinstance(source, Streamed):  # a stand-in, whose buffer each frame's geometry then replaces
            vertices = make_vertices(np.zeros((1, 3)), colors=(0, 0, 0), layout=source.layout)
            return (
                yield from self._uploader.upload(
                    model_of(Geometry(source.corners, vertices, [0] * source.corners)), True
                )
            )
        return (yield from self._uploader.upload(shape_model(source)))

    def _load_costume(self, casting: Casting, deliver: Callable[[Costume | None], None]) -> None:
        def job(content: bytes | None) -> Job[Costume]:
            yield
            model = shape_model(casting.source) if content is None else unpack_model(content)
            return Costume(find_avatar(model, dict(casting.names)), Rig(without_bulk(model)))

        def refused(why: str) -> None:
            name = f"asset {casting.source[:12]}" if DIGEST.fullmatch(casting.source) else casting.source
            self._failures[casting] = f"{name} cannot be an avatar, and is shown at rest: {why}"
            deliver(None)

        def start(content: bytes | None) -> None:
            self._loader.submit(job(content), deliver, refused)

        def missing(_: str) -> None:
            self.costumes.note_missing(casting)
            deliver(None)

        if DIGEST.fullmatch(casting.source):
            self._assets.request(casting.source, bytes, start, missing)
        else:
            start(None)

    def _free_body(self, body: Body | None) -> None:
        if body:
            self._tables.remove_pose(body.pose_at, body.rig.rest, body.rig.rest_palette)
            self._calls.unbind_buffers()
            self._run(None, self._uploader.free(body), lambda _: None, lambda: None)

    def _load_picture(self, picture: Picture, deliver: Callable[[int], None]) -> None:
        def show_placeholder() -> None:
            self._run(picture, self._image(placeholder_file()), deliver, partial(deliver, 0))

        if isinstance(picture, Lettering):
            self._run(picture, self._lettering(picture), deliver, show_placeholder)
        elif isinstance(picture, Framing):
            opened = partial(self._videos.start, picture, deliver)
            self._run(picture, self._videos.blank(), opened, partial(deliver, 0))
        elif isinstance(picture, Search):
            started = partial(self.face_finder.start, picture, deliver)
            self._run(picture, texture_for_a_head(), started, partial(deliver, 0))
        else:
            self.fetch(picture, self._image, deliver, show_placeholder)

    def _free_picture(self, texture: int) -> None:
        self._videos.forget(texture)
        GL.glDeleteTextures([texture])

    def _image(self, content: bytes) -> Job[int]:
        return (yield from upload_image(open_image(content), anisotropy=self._anisotropy))

    def _lettering(self, lettering: Lettering) -> Job[int]:
        from cyclorama_render.scene.lettering import letter  # a world without text can spare the font engine

        return (yield from upload_image(letter(lettering), anisotropy=self._anisotropy))

    def _load_sky_image(self, digest: str, deliver: Callable[[SkyImage | None], None]) -> None:
        def job(content: bytes) -> Job[SkyImage]:
            panorama = read_panorama(content)
            picture = yield from upload_image(panorama.picture, Sampler(("repeat", "clamp")))
            return SkyImage(picture, upload_layers(panorama.blurred), panorama.horizon)

        self.fetch(digest, job, deliver, partial(deliver, None))

    def _free_sky_image(self, sky_image: SkyImage | None) -> None:
        if sky_image:
            GL.glDeleteTextures([sky_image.picture, sky_image.blurred])
