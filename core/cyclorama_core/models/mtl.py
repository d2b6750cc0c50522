"""Wavefront MTL. Its colours are taken as sRGB."""

import math
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import PureWindowsPath

import numpy as np
from PIL import Image

from cyclorama_core.assets.colors import to_linear
from cyclorama_core.assets.images import JPEG, open_image, to_png
from cyclorama_core.models.builder import ModelBuilder
from cyclorama_core.models.folder import Folder
from cyclorama_core.models.materials import Map, MapName, Material, Sampler
from cyclorama_core.models.once import once
from cyclorama_core.models.statements import Statements
from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import LARGEST, Vec3

_NUMBER = r"\s+[-+.\d][-+.\deE]*(?=\s)"
_OPTION = re.compile(rf"(?<!\S)-(?:(o|s|t|mm|bm|boost|texres)((?:{_NUMBER})+)|(\w+)\s+(\w+))\s+")
_MAPS: dict[str, MapName] = {"map_kd": "color", "map_ke": "glow"}
_MAPS |= dict.fromkeys(("bump", "map_bump", "norm"), "normal")
_FINISHES = ("map_pr", "map_pm")
_DRAWN = (*_MAPS, *_FINISHES, "map_d")
_TEXTURES = ("map_", "bump", "norm", "disp", "decal", "refl")
"""How the keywords of textures begin."""
_NUMBERS = ("kd", "ks", "ke", "ns", "d", "tr", "pr", "pm")
_MOST_IN_A_LINE = 100
_BLACK, _WHITE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)


@dataclass
class _Description:
    """One material as it is written."""

    library: str = ""
    numbers: dict[str, Vec3] = field(default_factory=dict)
    textures: dict[str, str] = field(default_factory=dict)

    def fraction(self, key: str, default: float) -> float:
        return min(1.0, max(0.0, self.numbers.get(key, (default,))[0]))

    def color(self, key: str, default: Vec3) -> Vec3:
        given = self.numbers.get(key, default)
        # Some exporters write black where a texture gives the colour.
        red, green, blue = to_linear(_WHITE if given == _BLACK and f"map_{key}" in self.textures else given)
        return float(red), float(green), float(blue)

    def without_maps(self) -> Material:
        # Exporters disagree on which way round Tr runs, but none means a material to be invisible.
        opacity = self.fraction("d", 1 - self.fraction("tr", 0) or 1)
        has_highlight = max(self.numbers.get("ks", _BLACK)) > 0
        exponent = max(0.0, self.numbers.get("ns", _BLACK)[0]) if has_highlight else 0
        return Material(
            color=(*self.color("kd", _WHITE), opacity),
            metallic=self.fraction("pm", 0),
            roughness=self.fraction("pr", (2 / (exponent + 2)) ** 0.25),
            glow=self.color("ke", _BLACK),
            alpha="blend" if opacity < 1 else "opaque",
        )


class Libraries:
    """The MTL files of one model. Only the materials that it uses are made, with their textures."""

    def __init__(self, folder: Folder, builder: ModelBuilder) -> None:
        self._folder, self._builder = folder, builder
        self._described: dict[str, _Description] = {}
        self._parsed: set[bytes] = set()
        self._is_normal_map, self._has_holes = cache(_is_normal_map), cache(_file_has_holes)

    @once
    def read(self, written: str) -> None:
        """One name with spaces, or several names."""
        for names in ([written.strip('"')], written.split()[:_MOST_IN_A_LINE]):
            if found := {name: content for name in names if (content := self._folder.read(name)) is not None}:
                break
        else:
            self._builder.notes.append(
                f"its materials are white, because {written[:200]} is not in its folder"
            )
        for name, content in found.items():
            if content not in self._parsed:
                self._parsed.add(content)
                try:
                    self._described |= _parse(name, Statements(content))
                except Refusal as refusal:
                    raise Refusal(f"{name}, {refusal}", refusal.reason) from None

    @once
    def number(self, name: str, lit: bool) -> int:
        if name and self._parsed and name not in self._described:
            self._builder.notes.append(f"the material {name[:200]} is white, because nothing describes it")
        described = self._described.get(name, _Description())
        material = described.without_maps()
        for keyword, role in _MAPS.items():
            if keyword in described.textures:
                self._add_map(described, keyword, role, material)
        if "map_d" in described.textures and "map_kd" not in described.textures:
            self._add_mask(described, material)
        self._add_finishes(described, material)
        self._note_the_rest(described)
        if not lit:
            material.shading = "unlit"
        elif material.roughness < 1 or material.metallic or material.maps.keys() & {"normal", "metal_rough"}:
            material.shading = "shiny"
        return self._builder.add_material(material)

    def _texture(self, described: _Description, keyword: str) -> tuple[dict[str, str], str, bytes | None]:
        """Its options, its name and its file, which is looked for beside the library first."""
        options, name = _split_options(described.textures[keyword])
        beside = str(PureWindowsPath(described.library).parent / name)
        return options, name, self._folder.read(beside) or self._folder.read(name)

    def _add_map(self, described: _Description, keyword: str, role: MapName, material: Material) -> None:
        options, name, content = self._texture(described, keyword)
        image = self._builder.add_image(name, content)
        if image is None or content is None:
            self._builder.show_missing(material, role)
            return
        if role == "normal" and not self._is_normal_map(content):
            self._builder.notes.append(f"{name[:200]} is a height map, and only normal maps are drawn")
            return
        if role == "color" and (cut := self._cut_out(described, content, image)) is not None:
            image, material.alpha = cut, "mask" if material.alpha == "opaque" else "blend"
        material.maps[role] = _placed(image, options)

    def _add_mask(self, described: _Description, material: Material) -> None:
        """Holes in a plain colour."""
        options, name, mask = self._texture(described, "map_d")
        if self._builder.check_image(name, mask) and mask and (image := self._masked(None, mask)) is not None:
            material.maps["color"] = _placed(image, options)
            material.alpha = "mask" if material.alpha == "opaque" else "blend"

    def _add_finishes(self, described: _Description, material: Material) -> None:
        """Maps of roughness and of metal take the place of the numbers, and share one image."""
        files, placing = dict[str, bytes | None](), dict[str, str]()
        for keyword in filter(described.textures.__contains__, _FINISHES):
            options, name, content = self._texture(described, keyword)
            if self._builder.check_image(name, content):
                files[keyword], placing = content, placing or options
        rough, metal = map(files.get, _FINISHES)
        if files and (image := self._finish(rough, metal)) is not None:
            material.maps["metal_rough"] = _placed(image, placing)
            material.roughness = 1.0 if rough else material.roughness
            material.metallic = 1.0 if metal else material.metallic

    @once
    def _finish(self, rough_file: bytes | None, metal_file: bytes | None) -> int | None:
        """As in glTF, roughness is green and metal is blue."""
        greys = [self._opened(file).convert("L") if file else None for file in (rough_file, metal_file)]
        white = Image.new("L", max(grey.size for grey in greys if grey), 255)
        bands = [grey.resize(white.size) if grey else white for grey in greys]
        return self._builder.add_image("", to_png(Image.merge("RGB", [white, *bands])))

    def _opened(self, content: bytes) -> Image.Image:
        self._builder.count_pixels(content)  # one large image may be opened for many materials
        return open_image(content)

    def _note_the_rest(self, described: _Description) -> None:
        """Exporters repeat the colour map as the ambient one, and then nothing is lost."""
        for keyword, written in described.textures.items():
            if keyword not in _DRAWN and (keyword, written) != ("map_ka", described.textures.get("map_kd")):
                self._builder.notes.append(f"its {keyword[:200]} textures are left out")

    def _cut_out(self, described: _Description, picture: bytes, image: int) -> int | None:
        """The colour map with `map_d` as its alpha, or None if nothing in it is transparent."""
        if "map_d" in described.textures:
            _, name, mask = self._texture(described, "map_d")
            if mask != picture and self._builder.check_image(name, mask) and mask:
                return self._masked(picture, mask)
        return image if self._has_holes(picture) else None

    @once
    def _masked(self, picture_file: bytes | None, mask_file: bytes) -> int | None:
        mask = self._opened(mask_file)
        picture = open_image(picture_file) if picture_file else Image.new("RGBA", mask.size, "white")
        mask = mask.resize(picture.size)
        picture.putalpha(mask.getchannel("A") if _has_holes(mask) else mask.convert("L"))
        return self._builder.add_image("", to_png(picture))


def _placed(image: int, options: dict[str, str]) -> Map:
    (across, up), (right, above) = _pair(options, "s", 1), _pair(options, "o", 0)
    transform = ((across, 0.0, right), (0.0, up, 1 - up - above))  # v runs upwards in the file
    wrap = Sampler(("clamp", "clamp")) if options.get("clamp") == "on" else Sampler()
    return Map(image, 0, transform, wrap, _pair(options, "bm", 1)[0])


def _has_holes(image: Image.Image) -> bool:
    return bool(np.asarray(image.getchannel("A")).min() < 128)


def _file_has_holes(content: bytes) -> bool:
    return not content.startswith(JPEG) and _has_holes(open_image(content))


def _is_normal_map(content: bytes) -> bool:
    """Blender writes normal maps under the keyword for height maps, which are grey."""
    average = open_image(content).resize((1, 1), Image.Resampling.BOX)
    red, green, blue, _ = np.asarray(average).ravel().tolist()
    return bool(blue > max(red, green) + 30)


def _split_options(text: str) -> tuple[dict[str, str], str]:
    """They belong before the file's name, but some exporters write them after it."""
    options, start, end = {}, 0, len(text) + 1
    found = list(_OPTION.finditer(text + " "))
    for option in found:
        start = option.end() if option.start() == start else start
    for option in reversed(found):
        end = option.start() if option.end() == end else end
    for option in found:
        if not start <= option.start() < end:
            options[option[1] or option[3]] = option[2] or option[4]
    return options, text[start:end].strip().strip('"')


def _number(word: str) -> float:
    try:
        number = float(word)
    except ValueError:
        number = math.nan
    if not abs(number) <= LARGEST:
        raise Refusal(f"expected a number such as 1.5, not {word[:60]!r}")
    return number


def _three_numbers(text: str) -> Vec3 | None:
    """One may stand for all three. None for other forms, such as `spectral` or `-halo`."""
    words = text.partition("#")[0].split()
    if not words or words[0].lstrip("-").isalpha():
        return None
    red, green, blue = map(_number, words[:3] if len(words) > 2 else words[:1] * 3)
    return red, green, blue


def _pair(options: dict[str, str], key: str, default: float) -> tuple[float, float]:
    first, second, *_ = *map(_number, options.get(key, "").split()), default, default
    return first, second


def _parse(library: str, statements: Statements) -> dict[str, _Description]:
    materials, current = {}, _Description()
    for place, keyword, rest in statements.others():
        try:
            if keyword == "newmtl":
                current = materials[rest] = _Description(library)
            elif rest and keyword.startswith(_TEXTURES):
                current.textures[keyword] = rest
            elif keyword in _NUMBERS and (numbers := _three_numbers(rest)):
                current.numbers[keyword] = numbers
        except Refusal as refusal:
            raise statements.refusal(place, str(refusal)) from None
    return materials
