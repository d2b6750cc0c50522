"""The parts of a glTF document that are used, with the specification's names and defaults."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from cyclorama_core.models.gltf.fields import Four, Index, Part, Real, Three, no_items
from cyclorama_core.models.gltf.material_schema import Image, Material, Sampler, Texture

ComponentType = Literal[5120, 5121, 5122, 5123, 5125, 5126]

SUPPORTED = {
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "VRM",
    "VRMC_materials_mtoon",
    "VRMC_vrm",
}


class Buffer(Part, frozen=True):
    byte_length: Index
    uri: str | None = None


class BufferView(Part, frozen=True):
    buffer: Index
    byte_length: Index
    byte_offset: Index = 0
    byte_stride: Annotated[int, Meta(ge=0, le=4096)] = 0


class SparsePart(Part, frozen=True):
    buffer_view: Index
    byte_offset: Index = 0
    component_type: Literal[5121, 5123, 5125] = 5125


class Sparse(Part, frozen=True):
    count: Index
    indices: SparsePart
    values: SparsePart


class Accessor(Part, frozen=True):
    component_type: ComponentType
    count: Index
    type: Literal["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]
    buffer_view: Index | None = None
    byte_offset: Index = 0
    normalized: bool = False
    sparse: Sparse | None = None


class Primitive(Part, frozen=True):
    attributes: dict[str, Index]
    indices: Index | None = None
    material: Index | None = None
    mode: Literal[0, 1, 2, 3, 4, 5, 6] = 4
    targets: list[dict[str, Index]] = no_items()
    extras: Any = None


class Mesh(Part, frozen=True):
    primitives: list[Primitive]
    weights: list[Real] = no_items()
    extras: Any = None


class Spot(Part, frozen=True):
    inner_cone_angle: Real = 0.0
    outer_cone_angle: Real = 0.7853981633974483


class Light(Part, frozen=True):
    type: Literal["point", "spot", "directional"]
    color: Three = (1.0, 1.0, 1.0)
    intensity: Real = 1.0
    range: Real = 0.0
    spot: Spot = Spot()


class LightUse(Part, frozen=True):
    light: Index


class Instancing(Part, frozen=True):
    attributes: dict[str, Index]


class NodeExtensions(Struct, frozen=True):
    KHR_lights_punctual: LightUse | None = None
    EXT_mesh_gpu_instancing: Instancing | None = None


class Node(Part, frozen=True):
    name: str = ""
    children: list[Index] = no_items()
    matrix: Annotated[list[Real], Meta(min_length=16, max_length=16)] | None = None
    translation: Three = (0.0, 0.0, 0.0)
    rotation: Four = (0.0, 0.0, 0.0, 1.0)
    scale: Three = (1.0, 1.0, 1.0)
    mesh: Index | None = None
    skin: Index | None = None
    weights: list[Real] = no_items()
    extensions: NodeExtensions = NodeExtensions()


class Skin(Part, frozen=True):
    joints: Annotated[list[Index], Meta(min_length=1, max_length=4096)]
    inverse_bind_matrices: Index | None = None


class Target(Part, frozen=True):
    path: str
    node: Index | None = None


class Channel(Part, frozen=True):
    sampler: Index
    target: Target


class Curve(Part, frozen=True):
    input: Index
    output: Index
    interpolation: Literal["STEP", "LINEAR", "CUBICSPLINE"] = "LINEAR"


class Animation(Part, frozen=True):
    channels: list[Channel]
    samplers: list[Curve]
    name: str = ""


class Scene(Part, frozen=True):
    nodes: list[Index] = no_items()


class Lights(Part, frozen=True):
    lights: list[Light] = no_items()


class HumanBone(Part, frozen=True):
    node: int = -1
    bone: str = ""


class Humanoid(Part, frozen=True):
    human_bones: dict[str, HumanBone] = field(default_factory=dict)


class MorphBind(Part, frozen=True):
    """VRM 1.0 names a node, and 0.x a mesh."""

    node: int = -1
    mesh: int = -1
    index: int = -1
    weight: Real = 0.0


class Expression(Part, frozen=True):
    morph_target_binds: list[MorphBind] = no_items()


class Expressions(Part, frozen=True):
    preset: dict[str, Expression] = field(default_factory=dict)


class Vrm(Part, frozen=True):
    humanoid: Humanoid = field(default_factory=Humanoid)
    expressions: Expressions = field(default_factory=Expressions)


class OldExpression(Part, frozen=True):
    preset_name: str = "unknown"
    binds: list[MorphBind] = no_items()


class OldExpressions(Part, frozen=True):
    blend_shape_groups: list[OldExpression] = no_items()


class OldHumanoid(Part, frozen=True):
    human_bones: list[HumanBone] = no_items()


class OldMaterial(Part, frozen=True):
    shader: str = ""


class OldVrm(Part, frozen=True):
    humanoid: OldHumanoid = field(default_factory=OldHumanoid)
    material_properties: list[OldMaterial] = no_items()
    blend_shape_master: OldExpressions = field(default_factory=OldExpressions)


class Extensions(Struct, frozen=True):
    KHR_lights_punctual: Lights = field(default_factory=Lights)
    VRMC_vrm: Vrm = field(default_factory=Vrm)
    VRM: OldVrm = field(default_factory=OldVrm)


class Asset(Part, frozen=True):
    version: str | float = "1.0"


class Preamble(Part, frozen=True):
    """Read first, since it says whether the rest can be understood."""

    asset: Asset
    extensions_used: list[str] = no_items()
    extensions_required: list[str] = no_items()


class Document(Part, frozen=True):
    scene: Index = 0
    scenes: list[Scene] = no_items()
    nodes: list[Node] = no_items()
    meshes: list[Mesh] = no_items()
    skins: list[Skin] = no_items()
    animations: list[Animation] = no_items()
    materials: list[Material] = no_items()
    textures: list[Texture] = no_items()
    samplers: list[Sampler] = no_items()
    images: list[Image] = no_items()
    accessors: list[Accessor] = no_items()
    buffer_views: list[BufferView] = no_items()
    buffers: list[Buffer] = no_items()
    extensions: Extensions = field(default_factory=Extensions)
