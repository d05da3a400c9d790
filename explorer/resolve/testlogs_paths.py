"""What a path in a bazel-testlogs tree says about its file."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_FILE = re.compile(
    r"/(?:(?=shard_|run_)(?:shard_(\d{1,9})_of_(\d{1,9}))?_?(?:run_(\d{1,9})_of_\d{1,9})?/)?"
    r"(?:test|test_attempts/attempt_(\d{1,9}))\.(log|xml|cache_status)(?:\.(?:gz|zst|xz|bz2))?\Z"
)
_TREE = re.compile(r"testlogs(?:\.[\w.]{1,10})?/")


class Place(NamedTuple):
    folder: str
    """The target's folder."""
    shard: int | None
    shards: int | None
    run: int | None
    attempt: int
    retried: bool
    """Another attempt followed, so this one failed."""
    echo: bool
    """It is the XML report, or Bazel's verdict, beside a log."""

    @property
    def label(self) -> str | None:
        """The label that the path suggests. The log's own head, where it has one, is surer."""
        parts = _TREE.split(self.folder) if "testlogs" in self.folder else ()
        if len(parts) < 2:
            return None
        package, _, name = parts[-1].rpartition("/")
        return f"//{package}:{name}"

    def root(self, label: str) -> str:
        """Return the top of the tree: the folder without the label's part of it."""
        tail = "/" + label.partition("//")[2].replace(":", "/").lstrip("/")
        if not self.folder.endswith(tail):
            return self.folder
        root = self.folder.removesuffix(tail)
        if "/external/" not in root:
            return root
        above = root.rpartition("/")[0]
        return above.removesuffix("/external") if above.endswith("/external") else root


def places(paths: Iterable[str]) -> dict[str, Place]:
    """Return the places of those paths that have one. test.log is the last attempt, though Bazel lists it first."""
    found = []
    earlier: dict[tuple[str, str | None, str | None], int] = {}
    logs = set()
    for path in paths:
        if match := _FILE.search(rooted := "/" + path, len(path) - 120):
            shard, shards, run, attempt, suffix = match.groups()
            slot = (rooted[: match.start()], shard, run)
            found.append((path, slot, shards, attempt, suffix != "log"))
            if suffix == "log":
                logs.add((slot, attempt))
                if attempt:
                    earlier[slot] = max(earlier.get(slot, 0), int(attempt))
    result = {}
    for path, slot, shards, attempt, echo in found:
        if not echo or (slot, attempt) in logs:
            folder, shard, run = slot
            number = int(attempt) if attempt else earlier.get(slot, 0) + 1
            slice_, of = (int(shard), int(shards)) if shard and shards else (None, None)
            result[path] = Place(folder, slice_, of, int(run) if run else None, number, attempt is not None, echo)
    return result
