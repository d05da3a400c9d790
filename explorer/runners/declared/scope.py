"""One run of a declared runner: its tests, the text that belongs to each, and its totals."""

from explorer.model.evidence import Symptom
from explorer.model.runs import FAILING
from explorer.runners.declared.grammar import Grammar
from explorer.scan import fallbacks
from explorer.scan.events import Draft, milliseconds
from explorer.scan.late_failures import fail_waiting
from explorer.scan.scopes import TAIL, Level, Markers, Scan, Scope
from explorer.scan.waiting import ByName

_NOT_PASSED = ("failed", "error", "skipped", "xfailed", "xpassed")
_DEATHS = {"timeout": fallbacks.TIMED_OUT, "crashed": fallbacks.CRASHED}


def _failed_test(draft: Draft) -> str | None:
    return draft.test if draft.status in ("failed", "error") else None


def _is_borne_out(draft: Draft) -> bool:
    return draft.reported or draft.test is None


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
        self._owner: Draft | None = None
        self.owned_from = 0
        """Whose text is being printed, and where that began."""
        self.sharers: list[int] = []
        """Once that test waits, its number, and then those of the failures whose report lines came straight after."""
        self.failed = ByName()
        """The failures that a report may still be joined to."""
        self.unjudged = ByName()
        """The failures that only a report has named. Where output is buffered, their result may still follow."""
        self.titles: tuple[bytes, ...] = ()
        """Those above the last test of an indented tree, outermost first."""
        self.totals: dict[str, int] = {}

    @property
    def owner(self) -> Draft | None:
        return self.tallies.waiting[self.sharers[0]] if self.sharers else self._owner

    def can_fork(self) -> bool:
        return self._owner is None

    def is_reporting(self) -> bool:
        return bool(self.owner and self.owner.reported)

    def fallback_of(self, draft: Draft, why: str) -> Symptom:
        return _DEATHS.get(draft.status, draft.fallback)

    def test(self, scan: Scan, name: bytes | None, status: str) -> Draft:
        draft = scan.draft(self, name, status, 0, 0)
        draft.spans.clear()
        return draft

    def give_text(self, scan: Scan, owner: Draft | None, at: int) -> None:
        """End the text at hand, and let what follows belong to a test or to none."""
        if self.grammar.nests:
            scan.close_inside(self, at, "died")
        waiting = self.tallies.waiting
        for draft in map(waiting.__getitem__, self.sharers) if self.sharers else filter(None, [self._owner]):
            draft.spans.append((self.owned_from, max(at, self.owned_from)))
        self._owner, self.owned_from, self.sharers = owner, at if owner else 0, []
        self.quoting = self.grammar.quotes and owner is not None and owner.status in FAILING
        if not self.grammar.holds_failures and waiting:
            goes_on = any(draft is owner for draft in waiting)
            fail_waiting(scan, self, "finished", lambda draft: draft is not owner)
            if owner and goes_on:
                self.wait(owner)

    def wait(self, draft: Draft) -> int:
        number = self.tallies.waiting.add(draft)
        if draft is self._owner:
            self.sharers = [number]
        return number

    def give_report(self, scan: Scan, number: int, at: int) -> None:
        """Let what follows belong to a failure that is waiting."""
        self.give_text(scan, self.tallies.waiting[number], at)
        self.sharers = [number]

    def judge(self, scan: Scan, name: bytes, draft: Draft) -> None:
        """Count a test that has its verdict."""
        if draft.status not in FAILING:
            scan.add(self, name, draft.status, milliseconds(draft.seconds))
            return
        draft.ordinal = self.run.rows
        number, test = self.wait(draft), draft.test or ""
        if "report" in self.grammar.kinds:
            self.failed.add(test, number)
            program = test.partition(" ")[0].rpartition(".")[0]  # a harness names its report without its extension
            if self.grammar.nests and "." in test and self.failed.first(program) is None:
                self.failed.add(program, number)

    def settle(self, scan: Scan) -> Draft | None:
        """Count the test that started last, if a line with no name has judged it, and return it."""
        if not (draft := self.running.get(self.latest)) or not draft.status:
            return None
        self.judge(scan, self.latest, self.running.pop(self.latest))
        return draft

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
        waiting, totalled = self.tallies.waiting, self.totals and why != "running"
        self.run.died_in_test |= bool(waiting) and waiting.last.status == "crashed" and not self.totals
        if totalled and waiting:
            self._excuse(scan)
        fail_waiting(scan, self, why)
        self.running, self.failed, self.unjudged = {}, ByName(), ByName()
        if totalled:
            self._check_totals(scan, end)

    def _excuse(self, scan: Scan) -> None:
        """Where the totals leave no room for tests that seemed to fail, say what became of them."""
        totals, waiting = self.totals, self.tallies.waiting
        failed = totals.get("failed", 0) + totals.get("error", 0)
        if self.grammar.reports_decide and (not totals.get("failed") or any(map(_is_borne_out, waiting))):
            waiting = waiting.only(_is_borne_out)
        if self.grammar.names_passes:  # then a report alone may be the output of a test that passed
            if self.unjudged and "failed" in totals and sum(map(self._was_judged, waiting)) >= failed:
                waiting = waiting.only(self._was_judged)
        elif not failed:
            status = "passed" if totals.get("retried") else "xfailed"
            room = totals.get("xfailed", 0) - self.tallies.counts.get("xfailed", 0)
            if status == "passed" or room >= sum(1 for draft in waiting if _failed_test(draft)):
                for name in filter(None, map(_failed_test, waiting)):
                    scan.add(self, name.encode(), status)
                waiting = waiting.only(lambda draft: status == "passed" or not _failed_test(draft))
        self.tallies.waiting = waiting

    def _was_judged(self, draft: Draft) -> bool:
        return not (name := _failed_test(draft)) or self.unjudged.first(name) is None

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
