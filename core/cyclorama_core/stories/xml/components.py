"""Reads a story's files, and puts what each component holds in the place of its <include>."""

from pathlib import Path

from cyclorama_core.stories.xml.markup import read_markup
from cyclorama_core.stories.xml.nodes import Node
from cyclorama_core.stories.xml.problems import Place
from cyclorama_core.stories.xml.recognising import AGENTS, PARTS, WRAPPERS
from cyclorama_core.stories.xml.survey import Survey
from cyclorama_core.xml import DEEPEST
from cyclorama_proto.errors import Refusal

_HOLDERS = (*WRAPPERS, *AGENTS, "scene", "action", "case", "init", "stateset")
_MOST_INCLUDES = 2000


class Components:
    def __init__(self, story: Survey) -> None:
        self._story, self._count = story, 0
        self._shared: set[Path] = set()

    def read(self, path: Path) -> Node:
        """Gives a wrapper, whatever the file's outer element."""
        whole = self._parse(path, "")
        self._expand(whole, [path], 0)
        return whole

    def _parse(self, path: Path, agent: str) -> Node:
        folder = self._story.folder
        root = read_markup(folder.read(path), Place(folder.name_of(path), 1, agent), self._story.problems)
        is_wrapper = root.name in WRAPPERS or (root.name not in PARTS and root.named("agent"))
        return root if is_wrapper else Node("story", {}, root.place, [root])

    def _expand(self, holder: Node, chain: list[Path], depth: int) -> None:
        if depth > DEEPEST:
            raise Refusal(f"with its components, it is nested more deeply than the limit of {DEEPEST}")
        children = []
        for child in holder.children:
            with self._story.problems.at(child.place):
                if child.name == "include":
                    children += self._included(child, chain, depth)
                    continue
                if child.name in _HOLDERS:
                    self._expand(child, chain, depth + 1)
                children.append(child)
        holder.children = children

    def _included(self, node: Node, chain: list[Path], depth: int) -> list[Node]:
        node.expect("file", children=False)
        folder = self._story.folder
        path = folder.component(node.need("file"), chain[-1])
        if path in chain:
            circle = " -> ".join(map(folder.name_of, [*chain[chain.index(path) :], path]))
            raise Refusal(f"components include each other in a circle: {circle}; remove one <include>")
        self._count += 1
        if self._count > _MOST_INCLUDES:
            raise Refusal(f"a story has at most {_MOST_INCLUDES} includes", "too_large")
        if not node.place.agent:  # two components may well need the same prototypes
            if path in self._shared:
                return []
            self._shared.add(path)
        whole = self._parse(path, node.place.agent)
        self._expand(whole, [*chain, path], depth + 1)
        return whole.children
