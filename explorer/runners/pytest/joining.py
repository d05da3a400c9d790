"""Joins the verdicts of a pytest session to what it prints after its last test: reports, a summary and times."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from explorer.model.evidence import Symptom
from explorer.model.runs import Span
from explorer.runners.pytest.ids import as_listed, id_from, key_of, stem_of, subject_of, title_of, without_subtest
from explorer.scan import fallbacks
from explorer.scan.durations import Durations
from explorer.scan.events import Draft
from explorer.scan.late_failures import fail_waiting
from explorer.scan.pages import Pages
from explorer.scan.scopes import TAIL, Scan, Scope
from explorer.scan.waiting import ByName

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
SECTIONS = {"failed": "FAILURES", "error": "ERRORS"}
_INTERLEAVED_ROWS = 2000
"""How many tests of other streams may lie among those of a session that lists its durations."""


@dataclass(slots=True)
class Report:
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


@dataclass(slots=True)
class Listed:
    """A line of the short summary."""

    word: str
    name: str
    start: int
    name_end: str = ""
    """What follows the first space of its name. A report's title is surer."""
    end: int = 0


class Joining(Scope):
    """The part of a session that holds its failures, and all that is said of them later."""

    def __init__(self, start: int, floor: int) -> None:
        super().__init__(start)
        self.floor = floor
        self.mid_report = False
        """The log begins in the middle of the reports."""
        self.dumps: list[list[int]] = []
        """The spans of the stacks that dying xdist workers printed."""
        self.with_subtests: set[str] = set()
        self.doubtful: dict[bytes, bytes | None] = {}
        """Tests with subtests, and their time once they pass: pytest says PASSED even where a subtest failed."""
        self.folded = 0
        """Failed subtests, which pytest counts and we fold into their test."""
        self.reports: Pages[Report] = Pages()
        self.lines: Pages[Span] = Pages()
        """The one-line reports of --tb=line."""
        self.placeless: set[str] = set()
        """Strict xfails that passed. --tb=line gives no place for them, so they have none of `lines`."""
        self.summary: Pages[Listed] = Pages()
        self.durations = Durations()
        """What --durations lists for the calls of tests. Set-up is left out: a shared fixture's falls on one test."""

    def wait(self, draft: Draft, section: str = "") -> int:
        draft.section = section or SECTIONS[draft.status]
        return self.tallies.waiting.add(draft)

    def can_fork(self) -> bool:
        return not self.with_subtests

    def fallback_of(self, draft: Draft, why: str) -> Symptom:
        if draft.section == "RERUNS" and not draft.reported:
            return fallbacks.RERUN
        return super().fallback_of(draft, "finished" if draft.listed else why)

    def emit(self, scan: Scan, why: str, total: int | None = None) -> None:
        """Join verdicts, short summary lines and reports, which all name the same failures."""
        waiting = self.tallies.waiting
        if self.summary:
            self._join_summary(scan)
        if self.reports:
            self._join_reports(scan)
        # On CI the summary holds whole messages, which may quote the summary of another session.
        surplus = total is not None and len(waiting) + self.folded > total
        if surplus and sum(bool(draft.spans) for draft in waiting) + self.folded == total:
            waiting = self.tallies.waiting = waiting.only(lambda draft: draft.spans)
        if not (self.lines and self._join_lines(scan)) and self.mid_report:
            self._join_cut_report()
        for name, time in self.doubtful.items():
            if time is not None and key_of(name) in self.with_subtests:
                self.tallies.count("passed")  # as pytest counts it
            elif time is not None:
                scan.add(self, name, "passed", time)
        if self.durations:
            self._give_times(scan)
        for draft in waiting if self.summary else ():
            if draft.listed and not draft.reported:
                line, name_end = draft.listed
                if draft.test and not draft.spans:
                    draft.test += name_end
                draft.spans.append(line)
        fail_waiting(scan, self, why)
        self.reports, self.summary, self.lines, self.doubtful = Pages(), Pages(), Pages(), {}

    def _give_times(self, scan: Scan) -> None:
        """The list does not say which try of a rerun test took how long, so those get no time."""
        durations, self.durations = self.durations, Durations()
        for draft in self.tallies.waiting:
            if draft.section == "RERUNS":
                durations.take(draft.test or "")
        for draft in self.tallies.waiting:
            if draft.section == "FAILURES" and (seconds := durations.take(draft.test or "")) is not None:
                draft.seconds = seconds if draft.seconds is None else draft.seconds
        if rows := sum(self.tallies.counts.values()):
            scan.records.add_times(self.run, durations, rows + _INTERLEAVED_ROWS * bool(self.stream))

    def _waiting_by(self, name_of: Callable[[str], str]) -> ByName:
        return self.tallies.waiting.by(lambda draft: f"{draft.section} {name_of(draft.test or '')}")

    def _join_summary(self, scan: Scan) -> None:
        waiting, known = self.tallies.waiting, self._waiting_by(lambda test: key_of(as_listed(test)))
        for line in self.summary:
            name, key, status = line.name, key_of(line.name), STATUSES[line.word.encode()]
            section = "RERUNS" if line.word == "RERUN" else SECTIONS[status]
            number = waiting.in_turn(known, f"{section} {key}", lambda draft: draft.listed)
            if number is not None and not (draft := waiting[number]).listed:
                if len(name) > len(draft.test or "") and " " in name.partition("::")[0]:
                    draft.test = name
            elif key in self.with_subtests and status == "failed":
                self.folded += 1
                continue
            else:
                draft = waiting[self.unlisted(scan, name, status, section)]
                self.run.repeats |= line.word == "RERUN"
            draft.listed = (line.start, line.end), line.name_end
            if line.word.startswith("SUB"):
                self.with_subtests.add(key)

    def unlisted(self, scan: Scan, name: str | None, status: str, section: str) -> int:
        """Add a failure that had no progress line."""
        draft = scan.draft(self, None if name is None else name.encode(), status, 0, 0)
        draft.spans.clear()
        return self.wait(draft, section)

    def _join_reports(self, scan: Scan) -> None:
        """Reports come in the order of their tests, so those with one title are joined in turn."""
        waiting, titles = self.tallies.waiting, self._waiting_by(title_of)
        folding: dict[tuple[str, str], int] = {}
        dumps, folded = deque(dump for dump in self.dumps if len(dump) == 2), 0
        printed = {report.section for report in self.reports if not report.early}

        def unreported(section: str, title: str) -> int | None:
            number = waiting.in_turn(titles, f"{section} {title}")
            return None if number is None or waiting[number].reported else number

        for report in self.reports:
            section, whole = report.section, title_of(report.crashed) if report.crashed else subject_of(report.title)
            if report.early and (section in printed or unreported(section, whole) is None):
                continue
            subject = without_subtest(whole) if titles.first(f"{section} {whole}") is None else whole
            if (number := folding.pop((subject, section), None)) is not None:
                folded += 1
            elif (number := unreported(section, subject)) is None:
                if (number := unreported(section, stem := stem_of(subject))) is None:
                    number = self._named_by(scan, report, subject)
                else:  # its progress line was read only up to a space
                    waiting[number].test = f"{waiting[number].test}{subject[len(stem) :]}"
            draft = waiting[number]
            if subject != whole:
                self.with_subtests.add(key_of(draft.test or ""))
                folding[subject, section] = number
            if report.crashed:
                draft.status, draft.fallback = "crashed", fallbacks.CRASHED
                if dumps:
                    dump = dumps.popleft()
                    draft.spans.insert(0, (dump[0], dump[1]))
            draft.spans.append((report.start, report.end))
            draft.reported = True
        self.folded = max(self.folded, folded)

    def _named_by(self, scan: Scan, report: Report, subject: str) -> int:
        """With dots and no short summary, a report's title and first frame are all that name its test."""
        from_frame = report.path and not report.title.startswith("ERROR collecting")
        name = report.crashed or (id_from(report.path or "", subject) if from_frame else subject)
        self.run.repeats |= report.section == "RERUNS"
        return self.unlisted(scan, name, "error" if report.section == "ERRORS" else "failed", report.section)

    def _join_lines(self, scan: Scan) -> bool:
        """They name no test, so they are joined only if they are as many as the failures, or no failure is known."""
        waiting = self.tallies.waiting

        def needs_line(draft: Draft) -> bool:
            return _is_bare(draft) and draft.test not in self.placeless

        if (located := sum(map(needs_line, waiting))) not in (0, len(self.lines)):
            return False
        for _ in range(len(self.lines) - located):
            self.unlisted(scan, None, "failed", "FAILURES")
        for draft, span in zip(filter(needs_line, waiting), self.lines, strict=True):
            draft.spans.append(span)
            draft.reported = True
        return True

    def _join_cut_report(self) -> None:
        """A log that begins inside a report begins with the end of the last failure that has none."""
        waiting, start = self.tallies.waiting, max(self.floor, self.start - TAIL)
        last = max((number for number, draft in waiting.numbered() if _is_bare(draft)), default=None)
        if last is not None and self.start > start:
            waiting[last].spans.insert(0, (start, self.start))


def _is_bare(draft: Draft) -> bool:
    return draft.section == "FAILURES" and not draft.reported
