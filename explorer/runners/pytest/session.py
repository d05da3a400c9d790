"""One pytest session: its verdicts, and the joining of its late reports to them."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from explorer.model.evidence import Symptom
from explorer.model.runs import Span
from explorer.runners.pytest.ids import as_listed, id_from, stem_of, subject_of, title_of, without_subtest
from explorer.scan import fallbacks
from explorer.scan.durations import Durations
from explorer.scan.events import Draft, milliseconds
from explorer.scan.scopes import TAIL, Scan, Scope
from explorer.scan.tallies import Tallies

STATUSES = {
    b"PASSED": "passed",
    b"FAILED": "failed",
    b"ERROR": "error",
    b"SKIPPED": "skipped",
    b"XFAIL": "xfailed",
    b"XPASS": "xpassed",
    b"RERUN": "failed",
    b"SUBFAILED": "failed",
    b"SUBFAIL": "failed",
}
SUMMARY, RERUN_SUMMARY = "short test summary info", "rerun test summary info"
_SECTIONS = {"failed": "FAILURES", "error": "ERRORS"}
_INTERLEAVED_ROWS = 2000
"""How many tests of other streams may lie among those of a session that lists its durations."""


class Report(NamedTuple):
    section: str
    title: str
    path: str | None
    """The file of its test, where its frames show that."""
    crashed: str | None
    """The test that an xdist worker died in."""
    start: int
    early: bool
    """It came among the tests: pytest-instafail printed it, or it is only a test's own banner."""
    end: int = 0


class Said(NamedTuple):
    """The word most likely so far to be the running test's verdict."""

    rank: int
    """2 before a percentage or the next test, 1 at either end of a line, else 0. The later of two equals wins."""
    word: bytes
    seconds: bytes | None
    whole: bool
    """No output follows it on its line."""


def _key(name: str | bytes) -> str:
    """Return a node id from its path's last space on, since a progress line does not always show where it begins."""
    path, colons, rest = (name if isinstance(name, str) else name.decode(errors="replace")).partition("::")
    return " ".join((path.rpartition(" ")[2] + colons + rest).split())


class _Tallies(Tallies):
    def __init__(self) -> None:
        super().__init__()
        self.sections: dict[Draft, str] = {}
        """For each waiting failure, the section that will hold its report."""

    def merge(self, earlier: "_Tallies") -> None:
        super().merge(earlier)
        self.sections |= earlier.sections


class Session(Scope):
    NAME = "pytest"
    TALLIES = _Tallies
    tallies: _Tallies

    def __init__(self, start: int, floor: int, *, headed: bool) -> None:
        super().__init__(start)
        self.floor, self.headed = floor, headed
        self.unread_letters = start if headed else floor
        """From where its progress letters have not been looked at. They are only when it dies."""
        self.root = b""
        self.unprefixed = False
        """Its header begins a line, so the words before a node id on other lines are part of its path."""
        self.stopped = self.uncovered = False
        self.reruns_listed = False
        self.recovered: set[bytes] = set()
        """Tests that were only dots, and that the list of reruns says passed in the end."""
        self.section = ""
        """The title of the section being printed; empty while tests run."""
        self.mid_report = False
        """The log begins in the middle of the reports."""
        self.depth = 0
        """Sessions open inside captured output."""
        self.test: tuple[bytes, int] | None = None
        self.said: Said | None = None
        self.distributed = False
        """xdist runs it, so many tests may be running at once."""
        self.timed_out = False
        self.dumps: list[list[int]] = []
        """The spans of the stacks that dying xdist workers printed."""
        self.with_subtests: dict[str, Draft] = {}
        self.doubtful: dict[bytes, bytes | None] = {}
        """Tests with subtests, and their time once they pass: pytest says PASSED even where a subtest failed."""
        self.folded = 0
        """Failed subtests, which pytest counts and we fold into their test."""
        self.reports: list[Report] = []
        self.lines: list[Span] = []
        """The one-line reports of --tb=line."""
        self.placeless: set[str] = set()
        """Strict xfails that passed. --tb=line gives no place for them, so they have none of `lines`."""
        self.summary: list[tuple[str, str, list[int]]] = []
        self.name_ends: dict[int, str] = {}
        """By where a summary line begins, what follows the first space of its name. A report's title is surer."""
        self.verbose = False
        self.durations = Durations()
        """What --durations lists for the calls of tests. Set-up is left out: a shared fixture's falls on one test."""

    def verdict(self, scan: Scan, name: bytes, word: bytes, seconds: bytes | None, start: int, end: int) -> None:
        self.verbose, self.run.last = True, end
        status, taken = STATUSES.get(word), float(seconds) if seconds else None
        if word.startswith(b"SUB"):
            if status and _key(name) not in self.with_subtests:
                self.with_subtests[_key(name)] = self.wait(scan.draft(self, name, status, start, end))
        elif status == "passed" and (
            name in self.doubtful or (self.with_subtests and _key(name) in self.with_subtests)
        ):
            self.doubtful[name] = milliseconds(taken)
        elif word == b"FAILED" and _key(name) in self.with_subtests:
            return
        elif status in ("failed", "error"):
            self.wait(scan.draft(self, name, status, start, end), "RERUNS" if word == b"RERUN" else "").seconds = taken
            self.run.repeats |= word == b"RERUN"
        elif status:
            scan.add(self, name, status, milliseconds(taken))

    def wait(self, draft: Draft, section: str = "") -> Draft:
        self.tallies.waiting.append(draft)
        self.tallies.sections[draft] = section or _SECTIONS[draft.status]
        return draft

    @property
    def waiting(self) -> list[tuple[Draft, str]]:
        return [(draft, self.tallies.sections[draft]) for draft in self.tallies.waiting]

    def settle(self, scan: Scan, end: int) -> bool:
        """Give the running test its verdict, if one was printed."""
        if self.test and self.said:
            self.verdict(scan, self.test[0], self.said.word, self.said.seconds, self.test[1], end)
            self.test = None
        self.said = None
        return not self.test

    def end_dumps(self, end: int) -> None:
        """Under -q no line says that a worker is down, so its stack runs to the next one or to the reports."""
        for dump, following in zip(self.dumps, [*self.dumps[1:], [end]], strict=False):
            if len(dump) == 1:
                dump.append(following[0])

    def move_on(self, scan: Scan, end: int) -> None:
        if not self.settle(scan, end) and self.test:
            scan.note("unread", f"no verdict was found for {self.test[0].decode(errors='replace')}", self.test[1])
        self.test = None
        if self.reports and not self.reports[-1].end:
            self.reports[-1] = self.reports[-1]._replace(end=max(end, self.reports[-1].start))
        if self.summary and len(span := self.summary[-1][2]) == 1:
            span.append(max(end, span[0]))

    @property
    def quiet(self) -> bool:
        """Say whether all that it printed fits -q or -qq."""
        return not (self.headed or self.verbose or self.mid_report)

    def _summary_is_whole(self, scan: Scan, why: str) -> bool:
        titles = {report.title for report in self.reports if report.section in _SECTIONS.values() and not report.early}
        mid_line = why == "cut" and not scan.text.endswith(b"\n") and not scan.is_flat(len(scan.text))
        return self.section == SUMMARY and len(self.summary) >= max(1, len(titles)) and not mid_line

    def close(self, scan: Scan, end: int, why: str) -> None:
        if self.ended:
            return
        if why != "running" and self.quiet and self._summary_is_whole(scan, why):
            self.ended, self.run.last = True, end  # -qq prints no totals
        if self.said and not self.said.whole:
            self.said = None
        running = {} if self.settle(scan, end) or not self.test else dict([self.test])
        running.update(() if self.section else self.tallies.running.values())
        self.test = None
        self.move_on(scan, end)
        self.emit(scan, fallbacks.REPORT_AWAITED if why == "running" else fallbacks.REPORT_LOST)
        why = "timeout" if self.timed_out else why
        for name, start in running.items():
            scan.interrupted(self, name, start, end if len(running) == 1 else start + len(name), why)

    def emit(self, scan: Scan, unreported: Symptom, total: int | None = None) -> None:
        """Join verdicts, short summary lines and reports, which all name the same failures."""
        lines = self._join_summary(scan)
        self._join_reports(scan)
        # On CI the summary holds whole messages, which may quote the summary of another session.
        placed = [draft for draft in self.tallies.waiting if draft.spans]
        if len(placed) + self.folded == total:
            self.tallies.waiting = placed
        bare = [draft for draft, section in self.waiting if not draft.reported and section == "FAILURES"]
        located = [draft for draft in bare if draft.test not in self.placeless]
        if self.lines and len(located) in (0, len(self.lines)):
            self._join_lines(scan, located)
        elif bare and self.mid_report:
            self._join_cut_report(scan, bare[-1])
        for name, time in self.doubtful.items():
            if time is not None and _key(name) in self.with_subtests:
                self.tallies.count("passed")  # as pytest counts it
            elif time is not None:
                scan.add(self, name, "passed", time)
        if self.durations:
            self._give_times(scan)
        for draft, section in self.waiting:
            if not draft.reported:
                if draft in lines:
                    draft.spans.append(lines[draft])
                    if draft.test and len(draft.spans) == 1:
                        draft.test += self.name_ends.pop(lines[draft][0], "")
                if section == "RERUNS":
                    draft.fallback = fallbacks.RERUN
                elif draft not in lines:
                    draft.fallback = unreported
            scan.fail(self, draft)
        self.tallies.waiting, self.reports, self.summary, self.lines, self.doubtful = [], [], [], [], {}

    def _give_times(self, scan: Scan) -> None:
        """The list does not say which try of a rerun test took how long, so those get no time."""
        durations, self.durations = self.durations, Durations()
        for draft, section in self.waiting:
            if section == "RERUNS":
                durations.take(draft.test or "")
        for draft, section in self.waiting:
            if section == "FAILURES" and (seconds := durations.take(draft.test or "")) is not None:
                draft.seconds = seconds if draft.seconds is None else draft.seconds
        if rows := sum(self.tallies.counts.values()):
            scan.records.add_times(self.run, durations, rows + _INTERLEAVED_ROWS * bool(self.stream))

    def _waiting_by(self, name_of: Callable[[str], str]) -> dict[tuple[str, str], list[Draft]]:
        """Return the waiting failures by name and section. Each list has the earliest last."""
        found: dict[tuple[str, str], list[Draft]] = {}
        for draft in reversed(self.tallies.waiting):
            found.setdefault((name_of(draft.test or ""), self.tallies.sections[draft]), []).append(draft)
        return found

    def _join_summary(self, scan: Scan) -> dict[Draft, Span]:
        known = self._waiting_by(lambda test: _key(as_listed(test))) if self.summary else {}
        lines: dict[Draft, Span] = {}
        for word, name, (start, end) in self.summary:
            status = STATUSES[word.encode()]
            key = (_key(name), "RERUNS" if word == "RERUN" else _SECTIONS[status])
            if known.get(key):
                draft = known[key].pop()
                if len(name) > len(draft.test or "") and " " in name.partition("::")[0]:
                    draft.test = name
            elif key[0] in self.with_subtests and status == "failed":
                self.folded += 1
                continue
            else:
                draft = self.unlisted(scan, name, status, key[1])
                self.run.repeats |= word == "RERUN"
            lines[draft] = (start, end)
            if word.startswith("SUB"):
                self.with_subtests[key[0]] = draft
        return lines

    def unlisted(self, scan: Scan, name: str | None, status: str, section: str) -> Draft:
        """Add a failure that had no progress line."""
        draft = scan.draft(self, None if name is None else name.encode(), status, 0, 0)
        draft.spans.clear()
        return self.wait(draft, section)

    def _join_reports(self, scan: Scan) -> None:
        """Reports come in the order of their tests, so those with one title are joined in turn."""
        free = self._waiting_by(title_of)
        folding: dict[tuple[str, str], Draft] = {}
        dumps, folded = deque(dump for dump in self.dumps if len(dump) == 2), 0
        printed = {report.section for report in self.reports if not report.early}
        for report in self.reports:
            whole = title_of(report.crashed) if report.crashed else subject_of(report.title)
            if report.early and (report.section in printed or not free.get((whole, report.section))):
                continue
            subject = whole if (whole, report.section) in free else without_subtest(whole)
            key = (subject, report.section)
            if key in folding:
                draft, folded = folding.pop(key), folded + 1
            elif free.get(key):
                draft = free[key].pop()
            elif cut_short := free.get(((stem := stem_of(subject)), report.section)):
                draft = cut_short.pop()
                draft.test = f"{draft.test}{subject[len(stem) :]}"
            else:
                draft = self._named_by(scan, report, subject)
            if subject != whole:
                self.with_subtests[_key(draft.test or "")] = folding[key] = draft
            if report.crashed:
                draft.status, draft.fallback = "crashed", fallbacks.CRASHED
                if dumps:
                    dump = dumps.popleft()
                    draft.spans.insert(0, (dump[0], dump[1]))
            draft.spans.append((report.start, report.end))
            draft.reported = True
        self.folded = max(self.folded, folded)

    def _named_by(self, scan: Scan, report: Report, subject: str) -> Draft:
        """With dots and no short summary, a report's title and first frame are all that name its test."""
        from_frame = report.path and not report.title.startswith("ERROR collecting")
        name = report.crashed or (id_from(report.path or "", subject) if from_frame else subject)
        self.run.repeats |= report.section == "RERUNS"
        return self.unlisted(scan, name, "error" if report.section == "ERRORS" else "failed", report.section)

    def _join_lines(self, scan: Scan, bare: list[Draft]) -> None:
        drafts = bare or [self.unlisted(scan, None, "failed", "FAILURES") for _ in self.lines]
        for draft, span in zip(drafts, self.lines, strict=True):
            draft.spans.append(span)
            draft.reported = True

    def _join_cut_report(self, scan: Scan, draft: Draft) -> None:
        """A log that begins inside a report begins with the end of the last failure that has none."""
        start = max(self.floor, self.start - TAIL)
        if self.start > start:
            draft.spans.insert(0, (start, self.start))


def current(scan: Scan, at: int) -> Session | None:
    """Return the live session, opening one for -q or a log that was cut."""
    return scan.live(Session) or (None if scan.quoted() else scan.open(Session(scan.raw(at), scan.floor, headed=False)))
