"""A folding tree over lazy sequences. Its cost follows the number of open rows, never the number of rows."""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

from explorer.ui.navigator.nodes import Node, key_of

Path = tuple[int, ...]
MAX_LAZY_SEARCH = 3000
"""How far from its last place, and from the top, a row is looked for in a sequence that decodes as it is read."""
ALWAYS_TRIED, SEARCH_SECONDS = 200, 0.03
"""Past so many rows, that search also ends before it would hold up a key."""


class Branch:
    """The children of one row, drawn from several sequences in turn."""

    def __init__(self, *parts: Sequence[Node]) -> None:
        self._parts = [(part, len(part)) for part in parts]
        self._last_read: Node | None = None
        for part in parts:
            with suppress(LookupError):
                self._last_read = self._last_read or part[0]
        if self._last_read is None:
            self._parts = []
        self.size = sum(size for _, size in self._parts)
        self._lazy = any(size and not isinstance(part, list) for part, size in self._parts)
        self.opened: dict[int, tuple[Hashable, Branch]] = {}

    def node(self, index: int) -> Node:
        """A row that was taken back while a log is read looks like another, until the branch is made anew."""
        for part, size in self._parts:
            if index < size:
                with suppress(LookupError):
                    self._last_read = part[index]
                assert self._last_read
                return self._last_read
            index -= size
        raise IndexError(index)

    def height(self) -> int:
        return self.size + sum(child.height() for _, child in self.opened.values())

    def find(self, key: Hashable, near: int = 0) -> int | None:
        deadline = time.thread_time() + SEARCH_SECONDS
        for tried, index in enumerate(self._candidates(near)):
            if key_of(self.node(index)) == key:
                return index
            if self._lazy and tried > ALWAYS_TRIED and time.thread_time() > deadline:
                break
        return None

    def _candidates(self, near: int) -> Iterator[int]:
        reach = MAX_LAZY_SEARCH if self._lazy else self.size
        near = min(near, self.size)
        # New records mostly push a row down, so look below first.
        return chain(
            range(near, min(near + reach, self.size)),
            range(near - 1, max(near - reach, 0) - 1, -1),
            range(min(reach, max(near - reach, 0))),
        )


class Outline:
    def __init__(self, root: Branch, children: Callable[[Node], Branch]) -> None:
        self.root, self._children = root, children

    def path_at(self, row: int) -> Path:
        branch = self.root
        path: list[int] = []
        while True:
            inner = None
            for index, (_, child) in sorted(branch.opened.items()):
                if row <= index:
                    break
                if row <= index + child.height():
                    inner = index, child
                    break
                row -= child.height()
            if inner is None:
                return (*path, row)
            path.append(inner[0])
            branch, row = inner[1], row - inner[0] - 1

    def row_of(self, path: Path) -> int:
        row = len(path) - 1
        for branch, index in zip(self._branches(path), path, strict=True):
            row += index + sum(child.height() for at, (_, child) in branch.opened.items() if at < index)
        return row

    def nodes(self, path: Path) -> list[Node]:
        """Return a visible row's ancestors, then the row itself."""
        return [branch.node(index) for branch, index in zip(self._branches(path), path, strict=True)]

    def siblings(self, path: Path, count: int) -> list[Node]:
        """Return a row and up to `count` - 1 of those after it at its level."""
        branch = self._branches(path)[-1]
        return [branch.node(index) for index in range(path[-1], min(path[-1] + count, branch.size))]

    def _branches(self, path: Path) -> list[Branch]:
        branches = [self.root]
        for index in path[:-1]:
            branches.append(branches[-1].opened[index][1])
        return branches

    def is_open(self, path: Path) -> bool:
        return path[-1] in self._branches(path)[-1].opened

    def open(self, path: Path) -> Branch:
        """Unfold a visible row, and return its children."""
        branch, index = self._branches(path)[-1], path[-1]
        if index not in branch.opened:
            node = branch.node(index)
            branch.opened[index] = key_of(node), self._children(node)
        return branch.opened[index][1]

    def close(self, path: Path) -> None:
        self._branches(path)[-1].opened.pop(path[-1], None)

    def replace(self, root: Branch) -> None:
        """Take new records, and unfold the same rows wherever they now are."""
        self._carry(self.root, root)
        self.root = root

    def _carry(self, old: Branch, new: Branch) -> None:
        for index, (key, child) in old.opened.items():
            if (found := new.find(key, index)) is not None:
                new.opened[found] = key, self._children(new.node(found))
                self._carry(child, new.opened[found][1])

    def follow(self, keys: Sequence[Hashable], near: Path) -> Path:
        """Unfold the way to the row with these keys. Where it is gone, stop at the row that took its place."""
        branch = self.root
        path: Path = ()
        for key, index in zip(keys, near, strict=True):
            if path:
                branch = self.open(path)
            if not branch.size:
                break
            found = branch.find(key, index)
            if found is None:
                return (*path, min(index, branch.size - 1))
            path = (*path, found)
        return path
