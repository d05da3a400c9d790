"""What every kind of input has in common: it yields entries, reports progress and can be cancelled."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from explorer.model.marks import KNOWN_FILE, RUNS_MARK
from explorer.pacing import Stopped
from explorer.source.bazel_outputs import WRITTEN_BY_A_TEST, written_by_tests
from explorer.source.reader import Location

Progress = Callable[[str, int, int | None], None]  # the phase, bytes done, and bytes in all when known

LOSSES = ("unreadable", "a broken link")
"""How the reason begins when a skipped file may have held results."""

KNOWN_LIST = "a list of known failures"
MANY_RUNS = "a folder of runs; open it with `explore history`"

_DIGITS = re.compile(r"([0-9]+)")


class Entry(NamedTuple):
    """One file of an input."""

    path: str  # for display: `logs/x.log`, `host:dir/x.log`, `a.zip/dir/x.log` or `-`
    location: Location | None  # None when skipped
    size: int  # after decompression
    stamp: str  # changes whenever the content may have
    skipped: str | None = None  # the reason
    warning: str | None = None
    growing: bool = False  # a pipe that is still open
    kept: Location | None = None  # of a skipped file that a failure may name, such as a dumped array


def skipped(path: str, reason: str, size: int = 0) -> Entry:
    """Return the entry of a file that is not read."""
    return Entry(path, None, size, reason, reason, warning=reason if reason.startswith(LOSSES) else None)


def _set_aside(entry: Entry) -> Entry:
    return skipped(entry.path, WRITTEN_BY_A_TEST, entry.size)._replace(kept=entry.location or entry.kept)


def _without_other_runs(found: list[Entry]) -> list[Entry]:
    """Set aside the list of known failures, and each marked folder of runs that lies beside something else."""
    for path in [entry.path for entry in found if entry.path.endswith((f"/{KNOWN_FILE}", f"/{RUNS_MARK}"))]:
        folder, _, name = path.rpartition("/")
        outside = [entry for entry in found if not entry.path.startswith(f"{folder}/")]
        if name == KNOWN_FILE and len(found) > 1:
            found = [skipped(path, KNOWN_LIST, entry.size) if entry.path == path else entry for entry in found]
        elif name == RUNS_MARK and 0 < len(outside) < len(found):
            found = [*outside, skipped(folder, MANY_RUNS)]
    return found


def natural_order(paths: list[str]) -> list[str]:
    """Sort shard_2 before shard_10, and keep a folder's files together."""
    # All keys are made in one pass, which takes half the time. A name in an archive may hold any character.
    parts = _DIGITS.split("\0".join([path.replace("\0", "/") for path in paths]))
    parts[1::2] = [digits.zfill(20) for digits in parts[1::2]]
    keys = [key.replace("/", "\0") for key in "".join(parts).split("\0")]
    return [path for _, path in sorted(zip(keys, paths, strict=False))]


class Watch(NamedTuple):
    """The caller's side of slow work."""

    progress: Progress
    cancelled: Callable[[], bool]

    def check(self) -> None:
        if self.cancelled():
            raise Stopped

    def report(self, phase: str, done: int, total: int | None) -> None:
        self.check()
        self.progress(phase, done, total)


class Input(ABC):
    """One PATH argument."""

    key: str  # its identity in the cache

    def __init__(self, key: str) -> None:
        self.key = key
        self._order: dict[str, int] = {}

    def connect(self) -> None:  # noqa: B027
        """Do whatever may prompt the user. Call it before the app takes the terminal."""

    def entries(self, progress: Progress, cancelled: Callable[[], bool]) -> list[Entry]:
        """Return the files in natural order, or none when cancelled. A call that finds nothing new is cheap."""
        try:
            found = self._find(Watch(progress, cancelled))
        except Stopped:
            return []
        found = _without_other_runs(found)
        paths = [entry.path for entry in found]
        if any(path not in self._order for path in paths):
            self._order = {path: rank for rank, path in enumerate(natural_order(paths))}
        if outputs := written_by_tests(paths):
            found = [_set_aside(entry) if entry.path in outputs else entry for entry in found]
        return sorted(found, key=lambda entry: self._order[entry.path])

    def close(self) -> None:  # noqa: B027
        """Release what the input holds. Any thread may call it, more than once."""

    @abstractmethod
    def _find(self, watch: Watch) -> list[Entry]:
        """Do the slow work: walk, fetch, unpack."""
