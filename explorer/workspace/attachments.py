"""Finds the whole arrays of a failure among the files that were opened with its log."""

import operator
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import takewhile

from explorer.model.mismatch import Mismatch
from explorer.model.runs import Failure
from explorer.source.entry import Entry
from explorer.source.reader import Source, open_source
from explorer.tensors.recordings import named_recordings, with_recordings
from explorer.tensors.xla_dumps import with_dumps

_ENDINGS = (".txt", ".safetensors")


class Attachments:
    """The files that may hold arrays, by name. A path in a log only picks among them, and is never opened itself."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._named: defaultdict[str, list[Entry]] = defaultdict(list)
        self._recorded: defaultdict[str, list[str]] = defaultdict(list)
        """The plugin's files, by the checksum of their test's name."""
        for entry in entries:
            if entry.path.endswith(_ENDINGS) and (entry.location or entry.kept):
                self._named[name := entry.path.rpartition("/")[2]].append(entry)
                if name.endswith(".safetensors") and name.count(".") == 3:
                    self._recorded[name.split(".")[1]].append(name)

    def open(self, path: str, log: str) -> Source | None:
        """Of several files with one name, take the one whose folders match the path's, and then the nearest."""

        def likeness(entry: Entry) -> tuple[int, int]:
            folders = entry.path.replace("/outputs.zip/", "/").split("/")
            return _shared(folders[::-1], path.split("/")[::-1]), _shared(folders, log.split("/"))

        entry = max(self._named.get(path.rpartition("/")[2], ()), key=likeness, default=None)
        location = entry and (entry.location or entry.kept)
        return open_source(location) if location else None

    def only_recording(self, test: str) -> str | None:
        names = self._recorded.get(f"{zlib.crc32(test.encode(errors='replace')):08x}", [])
        return names[0] if len(names) == 1 else None


def _shared(one: list[str], other: list[str]) -> int:
    """Return how many parts two paths begin alike with."""
    return sum(takewhile(bool, map(operator.eq, one, other)))


def with_arrays(
    mismatches: list[Mismatch], text: str, failure: Failure, attachments: Callable[[], Attachments], notes: list[str]
) -> list[Mismatch]:
    """Return the mismatches with the arrays that were dumped or recorded. `notes` gains what no mismatch can say."""

    def find(path: str) -> Source | None:
        return attachments().open(path, failure.attempt.file.path)

    named = named_recordings(text)
    if not named and failure.test and (name := attachments().only_recording(failure.test)):
        named = [(len(text), name, None)]  # --tb=line and --tb=no leave the plugin's line out
    filled, unplaced = with_recordings(with_dumps(mismatches, text, find), named, find)
    notes += unplaced
    return filled
