"""The one ordered pass that turns batches into records: it joins pieces, numbers builds and drops echoes."""

from collections import deque
from collections.abc import Iterator

from explorer.index.builds import Build
from explorer.index.indexer import IndexedFile, Reading
from explorer.index.ledger import IndexedAttempt, Ledger
from explorer.index.reading import FileReading
from explorer.index.twins import ReadEnd, merge_twins
from explorer.model.runs import LogFile

RECENT_BUILDS = 500
"""How many of the last console builds are compared with a bazel-testlogs tree."""
_LOSSES = ("unreadable", "a broken link")


class Catalog(Ledger):
    def __init__(self) -> None:
        super().__init__()
        self.files: dict[LogFile, IndexedFile] = {}
        self.incomplete = False
        """Some log was cut or unreadable, or its totals disagree."""
        self.consoles: deque[Build] = deque(maxlen=RECENT_BUILDS)
        self.trees: dict[str, Build] = {}
        self.tree_attempts: dict[tuple[object, ...], tuple[Build, IndexedAttempt]] = {}
        self.durations: dict[float | None, float | None] = {}
        """One object for each duration, since they repeat."""
        self._reading: FileReading | None = None
        self._listed: dict[IndexedFile, LogFile] = {}

    def list_files(self, files: list[IndexedFile]) -> None:
        for indexed in files:
            entry = indexed.entry
            file = self._listed[indexed] = LogFile(entry.path, entry.size, skipped=entry.skipped)
            if entry.warning:
                file.warnings.append(entry.warning)
            if entry.warning or (entry.skipped and entry.skipped.startswith(_LOSSES)):
                self.incomplete = True
            self.files[file] = indexed

    def read(self, readings: list[Reading]) -> Iterator[None]:
        """Take the next parts and ends of files, pausing after each step but the last."""
        for indexed, part in readings:
            reading = self._reading = self._reading or FileReading(self, self._listed[indexed], indexed)
            if part is None:
                reading.end()
                self._reading = None
            else:
                yield from reading.take(part)

    def finish(self, read_end: ReadEnd) -> None:
        for tree in self.trees.values():
            tree.settle(None)
            if mixed := tree.mixed_targets():
                which = mixed[0] + f" and {len(mixed) - 1:,} more" * (len(mixed) > 1)
                tree.file.warnings.append(f"the tree holds shards or runs of {which} from more than one build")
        merge_twins(self, [*self.consoles, *self.trees.values()], read_end)
        self.consoles.clear()
        self.trees, self.tree_attempts, self._listed = {}, {}, {}
