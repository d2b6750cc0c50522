"""Wavefront OBJ: polygons, normals, smoothing, vertex colours and the materials' diffuse colours.

trimesh would do this, but it counts negative indices from the end of the file instead of from the face,
and so misreads such files without a word.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import numpy as np

from cyclorama_core.assets.mesh import MAX_ASSET_BYTES, Mesh, face_normals, smooth_normals
from cyclorama_core.assets.polygons import triangulate
from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import Vec3

_WHITE = (1.0, 1.0, 1.0)
_NO_NORMAL = -1


def load_obj(path: Path) -> Mesh:
    def read(file: Path) -> bytes:
        if file.stat().st_size > MAX_ASSET_BYTES:
            raise Refusal(f"{file.name} is over the limit of 128 MB", "too_large")
        return file.read_bytes()

    def read_library(name: str) -> bytes:
        # Only the model's own folder is searched, whatever path its exporter wrote.
        wanted = PureWindowsPath(name).name.lower()
        return b"\n".join(read(file) for file in path.parent.iterdir() if file.name.lower() == wanted)

    try:
        if path.suffix.lower() != ".obj":
            raise Refusal("only Wavefront .obj models can be read")
        return parse_obj(read(path), read_library)
    except OSError as error:
        raise Refusal(f"{path}: {error.strerror}") from None
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}", refusal.reason) from None


def parse_obj(content: bytes, read_library: Callable[[str], bytes] = lambda _: b"") -> Mesh:
    model = _Model()
    for number, keyword, words in _statements(content):
        try:
            if keyword == "mtllib":
                for name in {" ".join(words), *words}:  # one name with spaces, or several names
                    model.materials.update(_diffuse_colors(read_library(name)))
            else:
                model.take(keyword, words)
        except ValueError as error:
            raise Refusal(f"line {number}: {error}") from None
    if not model.corners:
        raise Refusal("there are no faces ('f' lines) in it")
    return model.to_mesh()


def _statements(content: bytes) -> Iterator[tuple[int, str, list[str]]]:
    carried = ""
    for number, line in enumerate(re.split("\r\n|\r|\n", content.decode("utf-8-sig", "replace")), 1):
        if line.endswith("\\") and "#" not in line:
            carried += line[:-1] + " "
        else:
            words, carried = (carried + line).partition("#")[0].split(), ""
            if words:
                yield number, words[0].lower(), words[1:]


def _three(words: list[str]) -> Vec3:
    try:
        x, y, z = map(float, words[:3])
    except ValueError:
        raise ValueError(f"expected three numbers such as 1.5, not {' '.join(words)[:60]!r}") from None
    return x, y, z


def _diffuse_colors(library: bytes) -> dict[str, Vec3]:
    colors, name = {}, ""
    for _, keyword, words in _statements(library):
        if keyword == "newmtl":
            name = " ".join(words)
        elif keyword == "kd" and words and words[0] not in ("spectral", "xyz"):
            colors[name] = _three(words if len(words) > 1 else words * 3)
    return colors


def _index(word: str, count: int, noun: str) -> int:
    try:
        number = int(word)
    except ValueError:
        raise ValueError(f"expected the number of a {noun}, not {word[:60]!r}") from None
    if not 0 < abs(number) <= count:
        raise ValueError(f"there is no {noun} {number}; {count} come before this line")
    return number - 1 if number > 0 else count + number


@dataclass
class _Model:
    positions: list[Vec3] = field(default_factory=list)
    tints: list[Vec3] = field(default_factory=list)
    normals: list[Vec3] = field(default_factory=list)
    materials: dict[str, Vec3] = field(default_factory=dict)
    used: dict[str, int] = field(default_factory=lambda: {"": 0})
    corners: list[int] = field(default_factory=list)
    """Four numbers for each corner of each triangle: position, normal, material, smooth."""
    material: int = 0
    smooth: bool = False

    def take(self, keyword: str, words: list[str]) -> None:
        if keyword == "v":
            self.positions.append(_three(words))
            self.tints.append(_three(words[3:]) if len(words) >= 6 else _WHITE)
        elif keyword == "f":
            self._face(words)
        elif keyword == "vn":
            self.normals.append(_three(words))
        elif keyword == "usemtl":
            self.material = self.used.setdefault(" ".join(words), len(self.used))
        elif keyword == "s":
            self.smooth = "".join(words).lower() not in ("off", "0", "")

    def _face(self, words: list[str]) -> None:
        if len(words) < 3:
            raise ValueError("a face needs three corners or more")
        polygon = []
        for word in words:
            position, _, rest = word.partition("/")
            normal = rest.partition("/")[2]
            polygon.append(
                (
                    _index(position, len(self.positions), "vertex"),
                    _index(normal, len(self.normals), "normal") if normal else _NO_NORMAL,
                    self.material,
                    self.smooth,
                )
            )
        order = triangulate([self.positions[corner[0]] for corner in polygon])
        for index in order:
            self.corners += polygon[index]

    def to_mesh(self) -> Mesh:
        position, normal, material, smooth = np.array(self.corners).reshape(-1, 4).T
        points, triangles = np.array(self.positions), position.reshape(-1, 3)
        if not np.isfinite(points).all():
            raise Refusal("a vertex holds a number that is not finite")
        normals = face_normals(points, triangles).repeat(3, axis=0)
        rounded, given = smooth == 1, normal != _NO_NORMAL
        normals[rounded] = smooth_normals(points, triangles[rounded[::3]])[position[rounded]]
        normals[given] = np.array(self.normals).reshape(-1, 3)[normal[given]]
        palette = np.array([self.materials.get(name, _WHITE) for name in self.used])
        tints = np.array(self.tints)
        colors = palette[material] * (tints / 255 if tints.max() > 1 else tints)[position]
        # Corners that agree in everything share a vertex. A faceted corner has a normal of its own.
        own = np.where(given | rounded, normal, -2 - np.arange(len(position)))
        order = np.lexsort((material, own, position))
        differs = np.diff(np.stack([position, own, material])[:, order], prepend=-1).any(axis=0)
        first, shared = order[differs], np.empty_like(order)
        shared[order] = np.cumsum(differs) - 1
        return Mesh(points[position[first]], shared, normals=normals[first], colors=colors[first])
