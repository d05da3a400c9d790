"""A Bazel build on a console, and what can be settled only at its end."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from explorer.resolve.cut_head import NEAR_START, CutHead, mend_head
from explorer.resolve.streamed import adopt_streamed
from explorer.resolve.tables import Tables
from explorer.resolve.targets import Judge
from explorer.resolve.unwritten import Held
from explorer.store.database import ANY_OF
from explorer.store.rows import STAND_IN, FailureRow, TargetRow
from explorer.text import counted

NO_BEGINNING = "a Bazel build has no beginning: the log was cut, so attempts may be missing or misnumbered"


@dataclass
class ConsoleBuild:
    id: int
    first_attempt: tuple[int, int] | None = None
    """The id and the offset of the first that has a banner."""
    summarised: bool = False
    streamed: bool = False
    """It is known to print its tests' output with no banners."""
    adopted: bool = False
    """Runs with no banner were given to its targets."""
    cut: CutHead | None = None
    errors: dict[int, str] = field(default_factory=dict)
    """By the failure that holds each of Bazel's errors, the label or folder that it names."""
    touched: dict[str, bool] = field(default_factory=dict)
    """The targets of which more has been said since they were last judged, each with whether its attempts changed."""

    def _judge(self, tables: Tables, held: dict[str, Held], totals: dict[str, int] | None, bare_failures: int) -> Judge:
        errors = tables.store.among(FailureRow, f"id {ANY_OF}", choices=list(self.errors))
        return Judge(
            tables, self.id, held, totals, [(self.errors[error.id], error) for error in errors], bare_failures > 0
        )

    def catch_up(self, tables: Tables, held: dict[str, Held], bare_failures: int) -> None:
        """Judge the touched targets by what is known so far."""
        if self.touched:
            self._judge(tables, held, None, bare_failures).judge(list(self.touched), self.touched)
            self.touched = {}

    def adopt_ended(self, tables: Tables, bare_failures: int, still_open: Iterable[int]) -> int:
        """At a checkpoint, give a streamed build's runs to the targets named so far. Return the failures left."""
        last_hint = tables.store.value("SELECT max(id) FROM hints WHERE id BETWEEN ? AND ?", self.id, tables.last_id)
        if self.streamed and last_hint and all(attempt > last_hint for attempt in still_open):
            bare_failures = self._adopt(tables, bare_failures)
            self.catch_up(tables, {}, bare_failures)
        return bare_failures

    def _adopt(self, tables: Tables, bare_failures: int) -> int:
        if bare_failures and self.first_attempt is None:
            adopted, bare_failures = adopt_streamed(tables, self.id, bare_failures, known=self.streamed)
            self.adopted |= bool(adopted)
            self.touched.update(dict.fromkeys(adopted, True))
        return bare_failures

    def end(
        self,
        tables: Tables,
        held: dict[str, Held],
        totals: dict[str, int] | None,
        bare_failures: int,
        *,
        stopped: bool,
        running: bool,
    ) -> list[str]:
        """Settle every target, and return warnings. `bare_failures` were printed with no banner."""
        bare_failures = self._adopt(tables, bare_failures)
        first, start = self.first_attempt or (None, NEAR_START)
        if shortened := bool(self.cut) or start < NEAR_START:
            while held:
                held.popitem()[1].write(tables.store)
            shortened = mend_head(tables, self.id, first, self.cut)
            mended = (tables.attempt(each).target for each in (first, self.cut and self.cut.orphan) if each)
            self.touched.update((target, True) for target in mended if target and (shortened or self.cut))
        judge = self._judge(tables, held, totals, bare_failures)
        judge.judge(self._unsettled(tables) if running else judge.every_target(), self.touched)
        for place, error in judge.errors:
            if error.id not in judge.used_errors:
                judge.stand_in(error, place if "//" in place else None, None, None)
        warnings = [NO_BEGINNING] if shortened and not self.cut else []
        return warnings + (self._check(tables, totals, stopped=stopped) if totals else [])

    def _unsettled(self, tables: Tables) -> list[str]:
        """Return the targets that a followed build has to judge again, so that each change costs only what is new."""
        # Those not built claim Bazel's errors, and a failed one has no output only if no streamed run is its own.
        statuses = ("build_failed",) * bool(self.errors) + ("failed", "timeout") * self.adopted
        own_run = f"SELECT 1 FROM attempts WHERE build = ?2 AND target = name AND failures AND origin != {STAND_IN}"
        query = f"""SELECT name FROM targets WHERE status = ?1 AND name NOTNULL AND +build = ?2
        AND (status = 'build_failed' OR NOT EXISTS ({own_run})) ORDER BY id"""
        waiting = [name for status in statuses for (name,) in tables.store.query(query, status, self.id)]
        return list(dict.fromkeys([*self.touched, *waiting]))

    def _check(self, tables: Tables, totals: dict[str, int], *, stopped: bool) -> list[str]:
        """Enter the targets that the totals count and the summary does not name, and compare the two."""
        query = "SELECT status, name ISNULL, sum(weight) FROM targets WHERE build = ? GROUP BY 1, 2"
        found = Counter({(status, packed): n for status, packed, n in tables.store.query(query, self.id)})
        read, listed = (
            Counter({status: n for (status, packed), n in found.items() if not packed}),
            found["passed", True],
        )
        counts = {"failed": read["failed"] + read["timeout"], "build_failed": read["build_failed"]}
        unnamed = {"build_failed": totals["build_failed"] - read["build_failed"]}  # Bazel names five at most
        if listed:
            counts["passed"] = listed + read["flaky"]
        else:  # --test_summary=terse lists no passes
            unnamed["passed"] = totals["passed"] - read["flaky"] - read["passed"]
        for status, count in unnamed.items():
            if count > 0:
                tables.store.save(TargetRow(tables.new_id(), self.id, None, status, count))
        words = {"failed": "failed", "build_failed": "not built", "passed": "passed"}
        warnings = [
            f"Bazel counts {counted(totals[status], 'target')} {words[status]}, but the log names {count:,}"
            for status, count in counts.items()
            if count != totals[status]
        ]
        if (read["no_status"] or stopped) and not (totals["failed"] or totals["build_failed"] or self.errors):
            left = f", with no result for {counted(totals['skipped'], 'target')}" * bool(totals["skipped"])
            warnings.append(f"Bazel stopped early{left}")
        return warnings
