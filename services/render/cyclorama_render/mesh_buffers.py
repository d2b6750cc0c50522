"""All meshes in one pair of GL buffers, so that a single call can draw them all."""

from collections.abc import Container

from OpenGL import GL

from cyclorama_core.assets.mesh import VERTEX, Mesh

_SMALLEST = 1 << 16


class MeshBuffers:
    """Needs the vertex array that will draw from it to be bound."""

    def __init__(self) -> None:
        self.vertex_buffer, self._index_buffer = GL.glGenBuffers(2)
        self.places: dict[str, tuple[int, int, int]] = {}
        """By key: the number of indices, the first index and the first vertex."""
        self._meshes: dict[str, Mesh] = {}
        self._repack()

    def add(self, key: str, mesh: Mesh, in_use: Container[str]) -> None:
        """When room runs out, meshes that are no longer in use make way."""
        self._meshes[key] = mesh
        vertices, indices = self._vertices + len(mesh.vertices), self._indices + len(mesh.indices)
        if vertices <= self._vertex_room and indices <= self._index_room:
            self._append(key, mesh)
        else:
            self._meshes = {kept: each for kept, each in self._meshes.items() if kept in in_use}
            self._repack()

    def _repack(self) -> None:
        self._vertex_room = _SMALLEST + 2 * sum(len(mesh.vertices) for mesh in self._meshes.values())
        self._index_room = _SMALLEST + 2 * sum(len(mesh.indices) for mesh in self._meshes.values())
        self._bind()
        GL.glBufferData(GL.GL_ARRAY_BUFFER, self._vertex_room * VERTEX.itemsize, None, GL.GL_STATIC_DRAW)
        GL.glBufferData(GL.GL_ELEMENT_ARRAY_BUFFER, self._index_room * 4, None, GL.GL_STATIC_DRAW)
        self.places, self._vertices, self._indices = {}, 0, 0
        for key, mesh in self._meshes.items():
            self._append(key, mesh)

    def _append(self, key: str, mesh: Mesh) -> None:
        self._bind()
        GL.glBufferSubData(GL.GL_ARRAY_BUFFER, self._vertices * VERTEX.itemsize, mesh.vertices.view("u1"))
        GL.glBufferSubData(GL.GL_ELEMENT_ARRAY_BUFFER, self._indices * 4, mesh.indices)
        self.places[key] = (len(mesh.indices), self._indices, self._vertices)
        self._vertices += len(mesh.vertices)
        self._indices += len(mesh.indices)

    def _bind(self) -> None:
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self.vertex_buffer)
        GL.glBindBuffer(GL.GL_ELEMENT_ARRAY_BUFFER, self._index_buffer)
