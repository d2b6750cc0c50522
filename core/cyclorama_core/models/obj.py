"""Wavefront OBJ: polygons, lines and points, with normals, smoothing, vertex colours, groups and materials.

trimesh would do this, but it counts negative indices from the end of the file instead of from the face,
and so misreads such files without a word.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from cyclorama_core.assets.packing import check_size
from cyclorama_core.models.builder import ModelBuilder
from cyclorama_core.models.folder import Folder
from cyclorama_core.models.grouping import group_rows
from cyclorama_core.models.limits import check_count
from cyclorama_core.models.mesh import (
    LINES,
    POINTS,
    TRIANGLES,
    Corners,
    Geometry,
    face_normals,
    from_top,
    is_bounded,
    make_vertices,
    smooth_normals,
)
from cyclorama_core.models.mtl import Libraries
from cyclorama_core.models.obj_ending import check_ending
from cyclorama_core.models.polygons import triangulate_all
from cyclorama_core.models.precision import near_origin
from cyclorama_core.models.segments import Segments
from cyclorama_core.models.statements import Rows, Statements
from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import LARGEST

_ABSENT = -1
_KINDS: dict[str, Corners] = {"f": TRIANGLES, "l": LINES, "p": POINTS}


class _Piece(NamedTuple):
    """The elements of one kind that share these become a part."""

    object: str = ""
    group: str = ""
    material: str = ""


def read_obj(content: bytes, folder: Folder, builder: ModelBuilder) -> None:
    statements, libraries = Statements(content), Libraries(folder, builder)
    check_ending(statements, builder.notes)
    settings, elements = _Settings(statements, libraries), _elements(statements, builder.notes)
    vertices = _Vertices(statements, builder.notes, is_cloud=not elements)
    if not elements:
        elements = {POINTS: vertices.as_points()}
        builder.notes.append("it has no faces, so its vertices are shown as points")
    settings.check_counts(elements.values())
    segments = Segments(
        folder, builder, {each.group or each.object for each in settings.pieces}, vertices.points
    )
    for kind, rows in elements.items():
        for piece, geometry in _geometries(kind, rows, settings, vertices):
            material = libraries.number(piece.material, kind == TRIANGLES)
            node = segments.node(piece.object, piece.group)
            builder.add_part(node, builder.add_geometry(geometry), material)


def _elements(statements: Statements, notes: list[str]) -> dict[Corners, Rows]:
    """Without the faces and lines that have too few corners to be any."""
    elements = {}
    for keyword, kind in _KINDS.items():
        rows = statements.corners(keyword)
        if not (is_whole := rows.lengths >= kind).all():
            problem = (
                f"'{keyword}' statements with too few corners are left out, {(~is_whole).sum():,} in all"
            )
            notes.append(str(statements.refusal(rows.places[is_whole.argmin()], problem)))
            kept = rows.values.compress(is_whole.repeat(rows.lengths), axis=1)
            rows = Rows(rows.places[is_whole], rows.lengths[is_whole], kept)
        if len(rows.places):
            elements[kind] = rows
    return elements


class _Settings:
    """What the statements between the elements say of those that follow."""

    def __init__(self, statements: Statements, libraries: Libraries) -> None:
        piece, smooth = _Piece(), False
        numbers, changes = {piece: 0}, [(-1, 0, smooth)]
        for place, keyword, rest in statements.others():
            if keyword == "mtllib":
                libraries.read(rest)
            elif keyword == "usemtl":
                piece = _Piece(piece.object, piece.group, rest)
            elif keyword == "o":
                piece = _Piece(rest, "", piece.material)
            elif keyword == "g":
                piece = _Piece(piece.object, rest, piece.material)
            elif keyword == "s":
                smooth = rest.lower() not in ("off", "0", "")
            changes.append((place, numbers.setdefault(piece, len(numbers)), smooth))
        self.pieces = list(numbers)
        self._places, self._numbers, self._smooth = np.array(changes).T

    def at(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each statement's piece, and whether it is smoothed."""
        latest = np.searchsorted(self._places, places) - 1
        return self._numbers[latest], self._smooth[latest].astype(bool)

    def check_counts(self, elements: Iterable[Rows]) -> None:
        """Before any part is made."""
        used = [self.pieces[number] for rows in elements for number in np.unique(self.at(rows.places)[0])]
        check_count(len(used), "parts")
        objects, groups = {each.object for each in used}, {each[:2] for each in used if each.group}
        check_count(len(objects) + len(groups), "objects and groups")


class _Vertices:
    """The tables that elements refer to. Those that are optional end with a row for `_ABSENT`."""

    def __init__(self, statements: Statements, notes: list[str], is_cloud: bool) -> None:
        self._statements = statements
        points, uvs, normals = (statements.numbers(keyword) for keyword in ("v", "vt", "vn"))
        self._places = {"vertex": points.places, "texture coordinate": uvs.places, "normal": normals.places}
        self._require(points, points.lengths >= 3, "expected three numbers such as 1.5, not")
        self._require(normals, normals.lengths >= 3, "expected three numbers such as 1.5, not")
        self.points = _columns(points, range(3), 0)
        self._measured: slice | np.ndarray = slice(None)
        if is_cloud:  # depth cameras mark what they could not measure
            self._measured = np.isfinite(self.points).all(axis=1)
            self.points[~self._measured] = 0
        if not is_bounded(self.points):
            is_sound = (np.abs(self.points) <= LARGEST).all(axis=1)
            self._require(points, is_sound, f"a number is not finite, or is beyond ±{LARGEST:g}, in")
        self.points[self._measured] = near_origin(self.points[self._measured], notes)
        self.tints = None
        if points.lengths.max(initial=0) >= 6:
            tints = np.nan_to_num(_columns(points, range(3, 6), 1))
            is_tinted = points.lengths[:, None] >= 6  # a fourth number alone is a weight
            self.tints = np.where(is_tinted, tints / 255 if (tints * is_tinted).max() > 1 else tints, 1)
        # Exporters write NaN for the normals and texture coordinates of faces that have no area.
        self.uvs = from_top(np.vstack([np.nan_to_num(_columns(uvs, range(2), 0)), (0, 0)]))
        self.normals = np.vstack([np.nan_to_num(_columns(normals, range(3), 0)), (0, 0, 0)])

    def _require(self, rows: Rows, is_sound: np.ndarray, problem: str) -> None:
        if not is_sound.all():
            place = rows.places[is_sound.argmin()]
            raise self._statements.refusal(place, f"{problem} {self._statements.arguments(place)}")

    def as_points(self) -> Rows:
        """A `p` statement for each vertex."""
        if not len(numbers := np.arange(len(self.points))[self._measured]):
            raise Refusal("there are no faces ('f' lines) or vertices ('v' lines) in it")
        if len(self._places["texture coordinate"]):
            raise Refusal("it is cut off: it has texture coordinates, but no faces ('f' lines)")
        return Rows(self._places["vertex"][numbers], np.ones_like(numbers), np.outer((1, 0, 0), numbers + 1))

    def resolve(self, rows: Rows) -> np.ndarray:
        """The vertex, texture coordinate and normal of each corner, counted from 0."""
        corners = np.full(rows.values.shape, _ABSENT, np.int32)
        for (noun, places), written, found in zip(self._places.items(), rows.values, corners, strict=True):
            if noun != "vertex" and not (len(places) and written.any()):
                continue
            numbers = written - 1
            if written.min() < 0:
                earlier = np.searchsorted(places, rows.places).repeat(rows.lengths)
                numbers = np.where(written < 0, earlier + written, numbers)
            is_wrong = (numbers < 0) | (numbers >= len(places))
            if noun != "vertex":
                is_wrong &= written != 0
            if is_wrong.any():
                place = rows.places.repeat(rows.lengths)[is_wrong.argmax()]
                raise self._statements.refusal(place, f"there is no {noun} {written[is_wrong.argmax()]}")
            found[:] = numbers
        return corners

    def normals_for(self, corners: np.ndarray, smooth: np.ndarray) -> np.ndarray:
        """Gives those corners of triangles that have no normal a row of the table that it returns."""
        position, _, normal = corners
        lacking, tables = normal == _ABSENT, [self.normals]
        if (rounded := lacking & smooth).any():  # across groups and materials
            normal[rounded] = len(self.normals) + position[rounded]
            tables.append(smooth_normals(self.points, position[smooth].reshape(-1, 3)))
        if (faceted := lacking & ~smooth).any():
            normal[faceted] = sum(map(len, tables)) + np.flatnonzero(faceted) // 3
            tables.append(face_normals(self.points, position.reshape(-1, 3)))
        return np.vstack(tables)

    def geometry(self, kind: Corners, corners: np.ndarray, normals: np.ndarray) -> Geometry:
        """Corners that agree in everything share a vertex."""
        indices = np.arange(corners.shape[1])
        if not _is_faceted(corners[2]):
            members, indices = group_rows(list(corners))
            corners = corners.take(members, axis=1)
        position, uv, normal = corners
        vertices = make_vertices(
            self.points.take(position, axis=0),
            normals.take(normal, axis=0),
            (1, 1, 1) if self.tints is None else self.tints.take(position, axis=0),
            None if uv.max() == _ABSENT else self.uvs.take(uv, axis=0),
        )
        return Geometry(kind, vertices, indices)


def _columns(rows: Rows, columns: range, default: float) -> np.ndarray:
    """Some values of each row, or the default where it is too short."""
    firsts = np.cumsum(rows.lengths) - rows.lengths
    table = np.full((len(firsts), len(columns)), default, np.float64)
    for number, column in enumerate(columns):
        is_given = rows.lengths > column
        table[is_given, number] = rows.values.take(firsts[is_given] + column)
    return table


def _is_faceted(normals: np.ndarray) -> bool:
    """Whether each triangle has one normal of its own, so that none can share a vertex."""
    first = normals[::3]
    return bool((first[1:] > first[:-1]).all()) and np.array_equal(first.repeat(3), normals)


def _separate(kind: Corners, lengths: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Which corners make separate triangles, segments or points."""
    if kind == TRIANGLES:
        return triangulate_all(points, lengths)
    every = np.arange(len(points))
    return every if kind == POINTS else (np.delete(every, np.cumsum(lengths) - 1)[:, None] + (0, 1)).ravel()


def _geometries(
    kind: Corners, rows: Rows, settings: _Settings, vertices: _Vertices
) -> Iterator[tuple[_Piece, Geometry]]:
    corners, (pieces, smooth) = vertices.resolve(rows), settings.at(rows.places)
    check_size(4 * corners.shape[1])
    chosen = _separate(kind, rows.lengths, vertices.points.take(corners[0], axis=0))
    pieces = pieces.repeat(rows.lengths)
    chosen = chosen.take(pieces.take(chosen).argsort(kind="stable"))
    corners, normals = corners.take(chosen, axis=1), vertices.normals
    if kind == TRIANGLES:
        normals = vertices.normals_for(corners, smooth.repeat(rows.lengths).take(chosen))
    sizes = np.bincount(pieces.take(chosen))
    ends = np.cumsum(sizes)
    for number in np.flatnonzero(sizes).tolist():
        own = corners[:, ends[number] - sizes[number] : ends[number]]
        yield settings.pieces[number], vertices.geometry(kind, own, normals)
