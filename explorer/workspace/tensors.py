"""Files of arrays in the place of logs: one set alone, or two paired by name."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from explorer.errors import ExploreError
from explorer.index.indexer import Progress
from explorer.model.mismatch import Mismatch
from explorer.pacing import Stopped
from explorer.tensors.compare import Statistics, compare, default_check, describe
from explorer.tensors.files import Listing, list_tensors
from explorer.tensors.paths import ENDINGS, ending, files_under
from explorer.tensors.tensor import Tensor, dtype_named

CHANGES = ("changed", "new", "gone", "same")


class Entry(NamedTuple):
    name: str
    new: Tensor | None
    old: Tensor | None

    @property
    def either(self) -> Tensor:
        tensor = self.new or self.old
        assert tensor is not None
        return tensor


class Outcome(NamedTuple):
    """What a list shows of one entry. It is small, so that every entry's can be kept."""

    change: str | None
    """One of `CHANGES`, or None where there is no baseline."""
    wrong: int | None = None
    """Of an array alone, its NaNs and infinities. None when the shapes differ."""
    largest: float | None = None
    relative: float | None = None
    statistics: Statistics | None = None
    """Of an array alone."""

    @property
    def is_bad(self) -> bool:
        return self.change != "same" if self.change else bool(self.wrong)


class Result(NamedTuple):
    entry: Entry
    outcome: Outcome
    mismatch: Mismatch


class Tensors:
    """Opening reads only headers. Elements are read by `result`, which any thread may call."""

    def __init__(
        self,
        new: str,
        old: str | None = None,
        *,
        rtol: float | None = None,
        atol: float | None = None,
        raw_type: str | None = None,
    ) -> None:
        self.new, self.old, self._bounds = new, old, (rtol, atol)
        listings = [list_tensors(path, raw_type) for path in (new, old) if path is not None]
        for path, listing in zip((new, old), listings, strict=False):
            if not listing.tensors:
                raise ExploreError(listing.skipped[0] if listing.skipped else f"{path} holds no arrays")
            name, count = Counter(tensor.name for tensor in listing.tensors).most_common(1)[0]
            if count > 1:
                raise ExploreError(f"{path} holds {count} arrays named {name}")
        self.skipped = [reason for listing in listings for reason in listing.skipped]
        self._take(_paired(*listings) if old else [Entry(one.name, one, None) for one in listings[0].tensors])

    def _take(self, entries: list[Entry]) -> None:
        self.entries = entries
        self.outcomes: list[Outcome | None] = [None] * len(entries)
        """Each is filled in once its entry has been read."""
        self._sizes = [sum(_bytes(side) for side in entry[1:] if side) for entry in entries]
        self.progress = Progress("Comparing" if self.old else "Reading", 0, sum(self._sizes), False)

    def keep_matching(self, query: str) -> None:
        """Drop the entries whose names lack one of some words, in any letter case."""
        words = query.lower().split()
        self._take([entry for entry in self.entries if all(word in entry.name.lower() for word in words)])
        if not self.entries:
            raise ExploreError(f"no tensor matches {query!r}")

    def input_paths(self, *, skipped: bool) -> Iterator[str]:
        for path in filter(None, (self.new, self.old)):
            yield from (
                (file for file in files_under(path) if ending(file) in ENDINGS) if os.path.isdir(path) else [path]
            )

    def result(self, at: int, progress: Callable[[float], None] = lambda share: None) -> Result:
        entry = self.entries[at]
        if entry.new and entry.old:
            rule, rtol, atol, _ = default_check(entry.new, entry.old, *self._bounds)
            about = Mismatch("explore", rule, "new", "old", rtol=rtol, atol=atol)
            mismatch, largest, relative = compare(entry.new, entry.old, about, progress)
            outcome = Outcome("same" if mismatch.mismatched == 0 else "changed", mismatch.mismatched, largest, relative)
        else:
            mismatch, statistics = describe(entry.either, progress)
            change = None if self.old is None else "new" if entry.new else "gone"
            outcome = Outcome(change, mismatch.mismatched, statistics=statistics)
        self.outcomes[at] = outcome
        return Result(entry, outcome, mismatch)

    def results(self, cancelled: Callable[[], bool] = lambda: False) -> Iterator[Result]:
        """Read every entry in order, and keep `progress` up to date. Raises `Stopped` once cancelled."""
        done = 0

        def advance(share: float) -> None:
            if cancelled():
                raise Stopped
            self.progress = self.progress._replace(done=done + int(share * size))

        for at, size in enumerate(self._sizes):
            yield self.result(at, advance)
            done += size
        self.progress = self.progress._replace(done=done, finished=True)

    @property
    def first_bad(self) -> int | None:
        """The first entry that diverges; failing that, the first that one side lacks or that holds a NaN."""
        bad = [at for at, outcome in enumerate(self.outcomes) if outcome and outcome.is_bad]
        changed = (at for at in bad if self.entries[at].new and self.entries[at].old)
        return next(changed, bad[0] if bad else None)


def _bytes(tensor: Tensor) -> int:
    return tensor.size * dtype_named(tensor.dtype).itemsize


def _paired(new: Listing, old: Listing) -> list[Entry]:
    if len(new.tensors) == len(old.tensors) == 1 and (new.is_one_array or old.is_one_array):
        return [Entry(new.tensors[0].name, new.tensors[0], old.tensors[0])]
    news, olds = ({tensor.name: tensor for tensor in side.tensors} for side in (new, old))
    names = {**olds, **news} if old.is_ordered and not new.is_ordered else {**news, **olds}
    return [Entry(name, news.get(name), olds.get(name)) for name in names]
