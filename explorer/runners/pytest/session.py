"""One pytest session: the test that is running, its verdict, and where the session stands."""

from typing import NamedTuple

from explorer.runners.pytest.ids import key_of
from explorer.runners.pytest.joining import SECTIONS, STATUSES, Joining
from explorer.scan.events import milliseconds
from explorer.scan.scopes import Scan

SUMMARY, RERUN_SUMMARY = "short test summary info", "rerun test summary info"


class Said(NamedTuple):
    """The word most likely so far to be the running test's verdict."""

    rank: int
    """2 before a percentage or the next test, 1 at either end of a line, else 0. The later of two equals wins."""
    word: bytes
    seconds: bytes | None
    whole: bool
    """No output follows it on its line."""


class Session(Joining):
    NAME = "pytest"

    def __init__(self, start: int, floor: int, *, headed: bool) -> None:
        super().__init__(start, floor)
        self.headed = headed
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
        self.depth = 0
        """Sessions open inside captured output."""
        self.test: tuple[bytes, int] | None = None
        self.said: Said | None = None
        self.distributed = False
        """xdist runs it, so many tests may be running at once."""
        self.timed_out = False
        self.verbose = False

    def verdict(self, scan: Scan, name: bytes, word: bytes, seconds: bytes | None, start: int, end: int) -> None:
        self.verbose, self.run.last = True, end
        status, taken = STATUSES.get(word), float(seconds) if seconds else None
        if word.startswith(b"SUB"):
            if status and key_of(name) not in self.with_subtests:
                self.with_subtests.add(key_of(name))
                self.wait(scan.draft(self, name, status, start, end))
        elif status == "passed" and (
            name in self.doubtful or (self.with_subtests and key_of(name) in self.with_subtests)
        ):
            self.doubtful[name] = milliseconds(taken)
        elif word == b"FAILED" and key_of(name) in self.with_subtests:
            return
        elif status in ("failed", "error"):
            draft = scan.draft(self, name, status, start, end)
            draft.seconds = taken
            self.wait(draft, "RERUNS" if word == b"RERUN" else "")
            self.run.repeats |= word == b"RERUN"
        elif status:
            scan.add(self, name, status, milliseconds(taken))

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
        for printed in (self.reports, self.summary):
            if printed and not (last := printed.last).end:
                last.end = max(end, last.start)

    @property
    def quiet(self) -> bool:
        """Say whether all that it printed fits -q or -qq."""
        return not (self.headed or self.verbose or self.mid_report)

    def _summary_is_whole(self, scan: Scan, why: str) -> bool:
        if self.section != SUMMARY:
            return False
        titles = {report.title for report in self.reports if report.section in SECTIONS.values() and not report.early}
        mid_line = why == "cut" and not scan.text.endswith(b"\n") and not scan.is_flat(len(scan.text))
        return len(self.summary) >= max(1, len(titles)) and not mid_line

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
        self.emit(scan, why)
        why = "timeout" if self.timed_out else why
        for name, start in running.items():
            scan.interrupted(self, name, start, end if len(running) == 1 else start + len(name), why)


def current(scan: Scan, at: int) -> Session | None:
    """Return the live session, opening one for -q or a log that was cut."""
    return scan.live(Session) or (None if scan.quoted() else scan.open(Session(scan.raw(at), scan.floor, headed=False)))
