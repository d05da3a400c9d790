"""What CTest and lit share: entries that are tests themselves, and that may hold another runner's output."""

from collections.abc import Sequence
from dataclasses import dataclass

from explorer.model.evidence import Symptom
from explorer.model.runs import FAILING, Span
from explorer.scan import fallbacks
from explorer.scan.events import Inner, milliseconds
from explorer.scan.scopes import Level, Scan, Scope, ScopeT


@dataclass(slots=True)
class Entry:
    name: bytes
    status: str
    seconds: float | None
    line: Span
    """Its result line."""
    start: int
    stream: str
    fallback: Symptom = fallbacks.NO_MESSAGE


class Harness(Scope):
    LEVEL = Level.ENTRY

    def __init__(self, start: int) -> None:
        super().__init__(start)
        self.entry: Entry | None = None
        """The entry whose output is being printed."""
        self.headed = False

    def listed(self, scan: Scan, name: bytes, status: str, start: int, end: int) -> None:
        """Report a failure that only the closing list names."""
        draft = scan.draft(self, name, status, scan.raw(start), scan.raw(end), fallbacks.ONLY_LISTED)
        draft.final = True
        scan.fail(self, draft)

    def add_entries(self, scan: Scan, names: Sequence[bytes], codes: bytes, times: Sequence[bytes], end: int) -> None:
        """Report in bulk the entries that follow the current one. None of them failed or printed anything."""
        self.finish(scan, self.run.last)
        scan.add_all(self, names, times, codes)
        self.run.last = scan.raw(end)

    def finish(self, scan: Scan, end: int, why: str = "died") -> None:
        """End the current entry, and whatever ran inside it."""
        entry, self.entry, run = self.entry, None, self.run
        if entry is None:
            return
        known = len(scan.records.events)
        scan.close_inside(self, end, "timeout" if entry.status == "timeout" else why, entry.stream)
        if entry.fallback.kind == "crash":
            scan.explain_deaths(known, entry.fallback)
        seen = run.inner or {}
        inner = seen.pop(entry.stream, None) or seen.pop(self.stream, Inner())
        failing, run.last, run.died_in_test = entry.status in FAILING, max(end, entry.line[1]), False
        if inner.tests == 1 and inner.name == entry.name and failing == bool(inner.failures):
            self.tallies.count("failed" if failing else entry.status)
        elif not failing:
            scan.add(self, entry.name, entry.status, milliseconds(entry.seconds))
        else:
            draft = scan.draft(self, entry.name, entry.status, entry.start, max(end, entry.line[1]), entry.fallback)
            draft.seconds, draft.stream = entry.seconds, entry.stream
            if inner.failures:
                draft.spans, draft.stream = [entry.line], self.stream
                draft.fallback, draft.final = fallbacks.INNER_FAILED, True
            scan.fail(self, draft)

    def close(self, scan: Scan, end: int, why: str) -> None:
        self.finish(scan, end, why)
        scan.close_inside(self, end, why)
        self.run.inner = None


def current(scan: Scan, kind: type[ScopeT], at: int, *, fresh: bool = False) -> ScopeT | None:
    """Return the live run of a harness, opening one if need be. Its own lines are never taken for quotes."""
    scope = scan.find(kind)
    if scope and not scope.ended and not fresh:
        return scope
    if scan.quoted() and not scope:
        return None
    for runner in [runner for runner in scan.scopes if runner.LEVEL > Level.ENTRY and runner.owns_run]:
        scan.close(runner, scan.raw(at), "died")
    scope = scan.open(kind(scan.raw(at)))
    scope.run.inner = {}
    return scope
