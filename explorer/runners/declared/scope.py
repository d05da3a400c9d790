"""One run of a declared runner: its tests, the text that belongs to each, and its totals."""

from explorer.model.runs import FAILING
from explorer.runners.declared.grammar import Grammar
from explorer.scan import fallbacks
from explorer.scan.events import Draft, milliseconds
from explorer.scan.scopes import TAIL, Level, Markers, Scan, Scope

_NOT_PASSED = ("failed", "error", "skipped", "xfailed", "xpassed")


class Declared(Scope):
    APART = True

    def __init__(self, start: int, grammar: Grammar, inside: Markers) -> None:
        super().__init__(start)
        self.grammar, self.NAME, self.INSIDE = grammar, grammar.name, inside
        self.LEVEL = Level.ENTRY if grammar.nests else Level.CASES
        self.closing = False
        """Its tests are over, and it is printing its totals or its lists."""
        self.listens = grammar.may_stop or not {"end", "closing"}.intersection(grammar.kinds)
        self.read_to = start
        """The end of its last line."""
        self.running: dict[bytes, Draft] = {}
        """Tests that have started. Their status is empty until a line with no name gives one."""
        self.latest = b""
        """The test that started last."""
        self.owner: Draft | None = None
        self.owned_from = 0
        """Whose text is being printed, and where that began."""
        self.sharers: list[Draft] = []
        """The failures whose report lines came straight after the owner's, and that have the same text."""
        self.failed: dict[bytes, list[Draft]] = {}
        """The failures that a report may still be joined to."""
        self.unjudged: set[bytes] = set()
        """The failures that only a report has named. Where output is buffered, their result may still follow."""
        self.titles: tuple[bytes, ...] = ()
        """Those above the last test of an indented tree, outermost first."""
        self.totals: dict[str, int] = {}

    def can_fork(self) -> bool:
        return self.owner is None

    def test(self, scan: Scan, name: bytes | None, status: str) -> Draft:
        draft = scan.draft(self, name, status, 0, 0)
        draft.spans.clear()
        return draft

    def give_text(self, scan: Scan, owner: Draft | None, at: int) -> None:
        """End the text at hand, and let what follows belong to a test or to none."""
        if self.grammar.nests:
            scan.close_inside(self, at, "died")
        for draft in (self.owner, *self.sharers) if self.owner else ():
            draft.spans.append((self.owned_from, max(at, self.owned_from)))
        self.owner, self.owned_from, self.sharers = owner, at if owner else 0, []
        self.quoting = self.grammar.quotes and owner is not None and owner.status in FAILING
        if self.tallies.waiting and not self.grammar.holds_failures:
            self._emit(scan, keep=owner)

    def judge(self, scan: Scan, name: bytes, draft: Draft) -> None:
        """Count a test that has its verdict."""
        if draft.status not in FAILING:
            scan.add(self, name, draft.status, milliseconds(draft.seconds))
            return
        draft.ordinal = self.run.rows
        self.tallies.waiting.append(draft)
        if "report" in self.grammar.kinds:
            self.failed.setdefault(name, []).append(draft)
            if self.grammar.nests and b"." in name:  # a harness names a program's report without its extension
                self.failed.setdefault(name.partition(b" ")[0].rpartition(b".")[0], [draft])

    def settle(self, scan: Scan) -> Draft | None:
        """Count the test that started last, if a line with no name has judged it, and return it."""
        if not (draft := self.running.get(self.latest)) or not draft.status:
            return None
        self.judge(scan, self.latest, self.running.pop(self.latest))
        return draft

    def _emit(self, scan: Scan, keep: Draft | None = None) -> None:
        for draft in self.tallies.waiting:
            if draft is not keep:
                named = {"timeout": fallbacks.TIMED_OUT, "crashed": fallbacks.CRASHED}
                draft.fallback = named.get(draft.status, draft.fallback)
                scan.fail(self, draft)
        self.tallies.waiting = [draft for draft in self.tallies.waiting if draft is keep]

    def finish(self, scan: Scan, end: int, why: str) -> None:
        """Report all that is held. `why` is as for `close`, or `finished` when a line says that the run ended well."""
        self.give_text(scan, None, end)
        for name, draft in self.running.items():
            if draft.status:
                self.judge(scan, name, draft)
            elif why == "finished":
                scan.note("unread", f"no verdict was found for {draft.test}", draft.spans[0][0])
            else:
                scan.interrupted(self, name, *draft.spans[-1], why)
        waiting = self.tallies.waiting
        if self.grammar.reports_decide and self.totals and why != "running":
            self.tallies.waiting = [draft for draft in waiting if draft.reported or draft.test is None] or (
                waiting if self.totals.get("failed") else []
            )
        if self.totals and why != "running":
            self._excuse(scan)
        self.run.died_in_test |= bool(waiting) and waiting[-1].status == "crashed" and not self.totals
        self._emit(scan)
        self.running, self.failed, self.unjudged = {}, {}, set()
        if self.totals and why != "running":
            self._check_totals(scan, end)

    def _excuse(self, scan: Scan) -> None:
        """Where the totals leave no room for tests that seemed to fail, say what became of them."""
        totals, waiting = self.totals, self.tallies.waiting
        failed = totals.get("failed", 0) + totals.get("error", 0)
        named = {draft: draft.test.encode() for draft in waiting if draft.test and draft.status in ("failed", "error")}
        if self.grammar.names_passes:  # then a report alone may be the output of a test that passed
            judged = [draft for draft in waiting if named.get(draft) not in self.unjudged]
            self.tallies.waiting = judged if "failed" in totals and len(judged) >= failed else waiting
        elif not failed and totals.get("retried"):
            for name in named.values():
                scan.add(self, name, "passed")
        elif not failed and totals.get("xfailed", 0) - self.tallies.counts.get("xfailed", 0) >= len(named):
            for name in named.values():
                scan.add(self, name, "xfailed")
            self.tallies.waiting = [draft for draft in waiting if draft not in named]

    def _check_totals(self, scan: Scan, at: int) -> None:
        totals, read = self.totals, self.tallies.counts
        total, not_failed, planned = (totals.pop(key, None) for key in ("total", "not_failed", "planned"))
        self.run.repeats |= bool(totals.pop("retried", 0))
        if planned and planned > sum(read.values()):
            scan.note("totals", f"{self.NAME} plans {planned:,} tests, but the log names {sum(read.values()):,}", at)
        if total is not None and not_failed is not None:
            totals["failed"] = total - not_failed
        elif total is not None and "passed" not in totals:
            totals["passed"] = max(0, total - sum(totals.get(status, 0) for status in _NOT_PASSED))
        if "passed" in totals:
            totals.setdefault("failed", 0)
        if self.grammar.strict and totals.get("xpassed"):
            scan.failed_anyway(self, "a test passed unexpectedly", at)
        if self.run.repeats:  # the totals count tests, and the log counts tries
            totals.pop("error", None)
            totals["failed"] = read.get("failed", 0) or totals.get("failed", 0)
        for status in () if self.grammar.names_passes else totals.keys() & {"passed", "skipped"}:
            totals[status] = max(totals[status], read.get(status, 0))
        if totals:
            scan.check_totals(self, totals, at, all_passes=self.grammar.names_passes)

    def close(self, scan: Scan, end: int, why: str) -> None:
        if self.ended:
            return
        whole = self.listens or not (self.tallies.counts or self.tallies.waiting or self.running)
        if self.owner:  # nothing shows where the last text ends
            self.run.last = min(end, self.owned_from + TAIL) if whole else end
        self.finish(scan, self.run.last if self.owner else end, why)
        self.ended = whole and why != "running" and not self.run.died_in_test
