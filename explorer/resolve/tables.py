"""The changes to the tables that several steps of resolving make."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import orjson

from explorer.model.problems import Strand
from explorer.model.runs import FAILING
from explorer.store.database import Store
from explorer.store.rows import AttemptRow, BuildRow, GroupRow, as_json

_GROUPS_RECALLED = 10_000
_STATUS_OF_ENDING = {"finished": "passed", "timeout": "timeout", "unfinished": "no_status", "running": "running"}


def own_status(attempt: AttemptRow) -> str:
    """Return an attempt's status as its own text gives it."""
    return "failed" if attempt.failures and attempt.ending != "timeout" else _STATUS_OF_ENDING[attempt.ending]


def recount(attempt: AttemptRow, failures: Iterable[tuple[str, bool, int]]) -> None:
    """Give an attempt other failures: of each status, whether they name a test, and how many they are."""
    attempt.counts = as_json({status: n for status, n in orjson.loads(attempt.counts).items() if status not in FAILING})
    attempt.failures, attempt.timeouts, attempt.tests = 0, 0, attempt.passes
    for status, named, count in failures:
        attempt.count_failures(status, named, count)
    attempt.status = own_status(attempt)


@dataclass
class Tables:
    """A store, as written on behalf of one file or of the trees."""

    store: Store
    last_id: int
    pause: Callable[[], None]
    """Lets the screen read the tables. Long loops call it where the counts are right."""
    _saved_groups: set[int] = field(default_factory=set, init=False)

    def new_id(self) -> int:
        self.last_id += 1
        return self.last_id

    def new_build(self, build: int | None = None, *, console: bool = False) -> int:
        number = (self.store.value("SELECT max(number) FROM builds") or 0) + 1
        self.store.save(row := BuildRow(build or self.new_id(), number, console))
        return row.id

    def save_group(self, group: GroupRow | Strand) -> int:
        """Return its id. Many failures have the same, so one that was just saved is not saved again."""
        if group.id not in self._saved_groups:
            if len(self._saved_groups) > _GROUPS_RECALLED:
                self._saved_groups.clear()
            self._saved_groups.add(group.id)
            self.store.save(group)
        return group.id

    def attempt(self, attempt: int) -> AttemptRow:
        return self.store.rows(AttemptRow, "id = ?", attempt)[0]

    def attempts_of(self, build: int, target: str | None) -> list[AttemptRow]:
        return self.store.rows(AttemptRow, "build = ? AND target IS ? ORDER BY id", build, target)

    def recount(self, attempt: AttemptRow) -> None:
        """Count an attempt's failures anew, and save it."""
        query = "SELECT status, test NOTNULL, count(*) FROM failures WHERE attempt = ? AND counted GROUP BY 1, 2"
        recount(attempt, self.store.query(query, attempt.id))
        self.store.save(attempt)

    def drop(self, attempt: int) -> None:
        """Take back an attempt that later text showed to be an echo, or no run at all."""
        self.store.delete("failures", "attempt = ?", attempt)
        self.store.delete("attempts", "id = ?", attempt)
