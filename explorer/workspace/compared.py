"""What a workspace says of its logs beside those of a baseline."""

from collections import Counter
from collections.abc import Iterator, Sequence

from explorer.model.lazy import Lazy
from explorer.model.runs import Failure, Group
from explorer.workspace import changes
from explorer.workspace.loading import Loader
from explorer.workspace.views import Difference


class Compared(Loader):
    baseline: "Compared | None" = None
    _changes: dict[changes.Key, changes.Change] | None = None

    def connect(self) -> None:
        super().connect()
        if self.baseline:
            self.baseline.connect()

    def close(self) -> None:
        super().close()
        if self.baseline:
            self.baseline.close()

    def _compare(self) -> None:
        if self.baseline and not self._stopped.is_set():
            self._changes = changes.differences(self.baseline._store, self._store)
            self.indexer.version += 1

    @property
    def is_compared(self) -> bool:
        """Until the baseline is read and compared, nothing counts as new or fixed."""
        return self._changes is not None

    def change(self, failure: Failure) -> str | None:
        found = self._changes and self._changes.get(changes.key_of(failure))
        return found.change if found else None

    def change_counts(self) -> dict[str, int]:
        counts = self._memo("changes", lambda: Counter(each.change for each in (self._changes or {}).values()))
        return {change: counts[change] for change in changes.ORDER}

    def differences(self) -> Iterator[Difference]:
        """Yield what is new, changed, fixed, gone or the same, in that order."""
        if self.baseline and self._changes:
            found = self._changes.values()
            old = iter(self.baseline._records.failures_at([each.old for each in found if each.old]))
            new = iter(self._records.failures_at([each.new for each in found if each.new]))
            for each in found:
                yield Difference(
                    each.change, each.note, next(old) if each.old else None, next(new) if each.new else None
                )

    def no_longer_failing(self) -> Sequence[Difference]:
        """Return what is fixed, and then what is gone."""
        if not (self.baseline and (found := self._changes)):
            return ()
        left = self._memo("left", lambda: [each for each in found.values() if each.new is None])
        old = self.baseline._records.failures_at([each.old or 0 for each in left])
        return Lazy(len(left), lambda at: Difference(left[at].change, left[at].note, old[at], None))

    def _old_groups(self) -> set[int]:
        old, query = self.baseline, "SELECT DISTINCT group_id AS id FROM failures_counts WHERE n"
        return old._memo("group ids", lambda: set(old._store.numbers(query))) if old else set()

    def _new_by_group(self) -> Counter[int]:
        return self._memo("new", lambda: Counter(c.group for c in (self._changes or {}).values() if c.change == "new"))

    def is_new(self, group: Group) -> bool:
        return self._changes is not None and int(group.id, 16) not in self._old_groups()

    def new_failures(self, group: Group) -> int:
        """Count a group's tests that did not fail in the baseline."""
        return self._new_by_group()[int(group.id, 16)]
