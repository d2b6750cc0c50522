"""glTF's materials, textures and samplers."""

import math
from typing import Literal
from urllib.parse import unquote

from cyclorama_core.models.builder import ModelBuilder
from cyclorama_core.models.gltf import material_schema as schema
from cyclorama_core.models.gltf.container import Container
from cyclorama_core.models.gltf.fields import pick
from cyclorama_core.models.gltf.vrm import is_toon
from cyclorama_core.models.materials import Map, MapName, Material, Sampler, Wrap
from cyclorama_core.models.once import once

_WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}
_NEAREST = (9728, 9984, 9986)
_MIPMAPS: dict[int, Literal["none", "nearest"]] = {
    9728: "none",
    9729: "none",
    9984: "nearest",
    9985: "nearest",
}
_ALPHA: dict[str, Literal["opaque", "mask", "blend"]] = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}


def _fraction(factor: float) -> float:
    return min(1.0, max(0.0, factor))


class Materials:
    def __init__(self, container: Container, builder: ModelBuilder) -> None:
        self._container, self._document, self._builder = container, container.document, builder

    @once
    def number(self, index: int | None, lit: bool) -> int:
        """The model's number for a material of the document, or for the default one."""
        given = schema.Material() if index is None else pick(self._document.materials, index, "material")
        surface, extensions = given.pbr_metallic_roughness, given.extensions
        if (old := extensions.KHR_materials_pbrSpecularGlossiness) and surface == schema.MetallicRoughness():
            self._builder.notes.append("its specular-glossiness materials are drawn as non-metals")
            roughness = 0.6 if old.specular_glossiness_texture else 1 - old.glossiness_factor
            surface = schema.MetallicRoughness(old.diffuse_factor, old.diffuse_texture, 0.0, roughness)
        strength = extensions.KHR_materials_emissive_strength.emissive_strength
        red, green, blue = (max(0.0, strength * channel) for channel in given.emissive_factor)
        base = surface.base_color_factor
        is_unlit = extensions.KHR_materials_unlit or (index is not None and is_toon(self._document, index))
        material = Material(
            "shiny" if lit and not is_unlit else "unlit",
            (_fraction(base[0]), _fraction(base[1]), _fraction(base[2]), _fraction(base[3])),
            _fraction(surface.metallic_factor),
            _fraction(surface.roughness_factor),
            (0.0, 0.0, 0.0) if is_unlit else (red, green, blue),
            _ALPHA[given.alpha_mode],
            given.alpha_cutoff,
            given.double_sided,
        )
        uses: dict[MapName, schema.TextureUse | None] = {"color": surface.base_color_texture}
        if material.shading == "shiny":
            uses |= {"metal_rough": surface.metallic_roughness_texture, "normal": given.normal_texture}
            uses |= {"occlusion": given.occlusion_texture, "glow": given.emissive_texture}
        for role, use in uses.items():
            if use:
                self._add_map(material, role, use)
        return self._builder.add_material(material)

    def _add_map(self, material: Material, role: MapName, use: schema.TextureUse) -> None:
        texture = pick(self._document.textures, use.index, "texture")
        source = texture.extensions.EXT_texture_webp.source if texture.source is None else texture.source
        if source is None:
            self._builder.faults.append(f"the texture number {use.index} has no image of a supported kind")
        if source is None or (image := self._image(source)) is None:
            self._builder.show_missing(material, role)
            return
        given = schema.Sampler()
        if texture.sampler is not None:
            given = pick(self._document.samplers, texture.sampler, "sampler")
        sampler = Sampler(
            (_WRAPS.get(given.wrap_s, "repeat"), _WRAPS.get(given.wrap_t, "repeat")),
            given.mag_filter not in _NEAREST,
            given.min_filter not in _NEAREST,
            _MIPMAPS.get(given.min_filter, "linear"),
        )
        moved = use.extensions.KHR_texture_transform
        (across, down), cosine, sine = moved.scale, math.cos(moved.rotation), math.sin(moved.rotation)
        rows = (
            (cosine * across, sine * down, moved.offset[0]),
            (-sine * across, cosine * down, moved.offset[1]),
        )
        uv_set = use.tex_coord if moved.tex_coord is None else moved.tex_coord
        if uv_set > 1:
            self._builder.notes.append(f"a texture that uses TEXCOORD_{uv_set} is left out")
            return
        strength = use.scale if role == "normal" else use.strength
        material.maps[role] = Map(image, 1 if uv_set else 0, rows, sampler, strength)

    @once
    def _image(self, index: int) -> int | None:
        image = pick(self._document.images, index, "image")
        name = image.name or f"number {index}"
        if image.buffer_view is not None:
            return self._builder.add_image(name, self._container.embedded(image.buffer_view))
        uri = image.uri or ""
        if uri and not uri.startswith("data:"):
            name = unquote(uri)
        return self._builder.add_image(name, self._container.file(uri))
