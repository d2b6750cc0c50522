"""The parts of a glTF document that describe surfaces, with the specification's names and defaults."""

from typing import Literal

from msgspec import Struct

from cyclorama_core.models.gltf.fields import Four, Index, Part, Real, Three


class Image(Part, frozen=True):
    name: str = ""
    uri: str | None = None
    buffer_view: Index | None = None


class Sampler(Part, frozen=True):
    mag_filter: int = 9729
    min_filter: int = 9987
    wrap_s: int = 10497
    wrap_t: int = 10497


class Source(Part, frozen=True):
    source: Index | None = None


class TextureExtensions(Struct, frozen=True):
    EXT_texture_webp: Source = Source()


class Texture(Source, frozen=True):
    sampler: Index | None = None
    extensions: TextureExtensions = TextureExtensions()


class TextureTransform(Part, frozen=True):
    offset: tuple[Real, Real] = (0.0, 0.0)
    rotation: Real = 0.0
    scale: tuple[Real, Real] = (1.0, 1.0)
    tex_coord: Index | None = None


class UseExtensions(Struct, frozen=True):
    KHR_texture_transform: TextureTransform = TextureTransform()


class TextureUse(Part, frozen=True):
    index: Index
    tex_coord: Index = 0
    scale: Real = 1.0
    strength: Real = 1.0
    extensions: UseExtensions = UseExtensions()


class MetallicRoughness(Part, frozen=True):
    base_color_factor: Four = (1.0, 1.0, 1.0, 1.0)
    base_color_texture: TextureUse | None = None
    metallic_factor: Real = 1.0
    roughness_factor: Real = 1.0
    metallic_roughness_texture: TextureUse | None = None


class SpecularGlossiness(Part, frozen=True):
    diffuse_factor: Four = (1.0, 1.0, 1.0, 1.0)
    diffuse_texture: TextureUse | None = None
    glossiness_factor: Real = 1.0
    specular_glossiness_texture: TextureUse | None = None


class EmissiveStrength(Part, frozen=True):
    emissive_strength: Real = 1.0


class MaterialExtensions(Struct, frozen=True):
    KHR_materials_unlit: Part | None = None
    VRMC_materials_mtoon: Part | None = None
    KHR_materials_emissive_strength: EmissiveStrength = EmissiveStrength()
    KHR_materials_pbrSpecularGlossiness: SpecularGlossiness | None = None


class Material(Part, frozen=True):
    pbr_metallic_roughness: MetallicRoughness = MetallicRoughness()
    normal_texture: TextureUse | None = None
    occlusion_texture: TextureUse | None = None
    emissive_texture: TextureUse | None = None
    emissive_factor: Three = (0.0, 0.0, 0.0)
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alpha_cutoff: Real = 0.5
    double_sided: bool = False
    extensions: MaterialExtensions = MaterialExtensions()
