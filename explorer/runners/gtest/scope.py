"""One run of a GoogleTest or absltest program: its running test, and what is reported when it ends."""

from explorer.patterns import TOKEN, lazy
from explorer.scan.late_failures import fail_waiting
from explorer.scan.scopes import Scan, Scope
from explorer.scan.tallies import Tallies

NAME = rb"(" + TOKEN + rb"{1,2000})"
LONGEST_PARAMETER = 8000
# What may follow a name when line breaks are gone: the next tag, a rule, a log line or a crash.
AFTER_NAME = lazy(
    rb"\n| (?:\[ {1,7}[A-Z]{2,8} {1,6}\]|\[?[-=*]{3}|\d{4}-\d\d-\d\d |[IWEF]\d{4} "
    rb"|(?:INFO|WARNING|ERROR|DEBUG):|Fatal Python|\d{1,5}:(?!\S))"
)
_ARGUMENTS = lazy(rb" \(.{0,400}?\)(?=\s|$)")


class _Tallies(Tallies):
    def __init__(self) -> None:
        super().__init__()
        self.failed: set[bytes] = set()
        """The failures of a run whose header is missing."""
        self.disabled = 0

    def merge(self, earlier: "_Tallies") -> None:
        super().merge(earlier)
        self.failed |= earlier.failed
        self.disabled += earlier.disabled


class GTest(Scope):
    NAME = "gtest"
    TALLIES = _Tallies
    tallies: _Tallies

    def __init__(self, start: int, headed: bool = False) -> None:
        super().__init__(start)
        self.headed = headed
        self.test: tuple[bytes, bytes, int] | None = None
        """The running test: the first word of its name, the text after that word, and where it began."""
        self.report: int | None = None
        """Where the first failure since the last tag began. Brief mode and a suite's set-up print it with no RUN."""
        self.tagged, self.just_failed = False, b""
        self.sentences = False
        """Its RUN lines carry their own verdicts."""
        self.judged = headed
        """It is known to give verdicts a tag of their own."""
        self.ran = 0
        self.totals: dict[bytes, int] = {}

    def close(self, scan: Scan, end: int, why: str) -> None:
        fail_waiting(scan, self, why)
        if self.test:
            scan.interrupted(self, self.running_name(), self.test[2], end, why)
        elif self.report is not None and why != "running":
            self.end_stray(scan, end)
        if self.ended and b"PASSED" in self.totals:
            passed, skipped = self.totals[b"PASSED"], self.totals.get(b"SKIPPED", 0)
            failed = self.ran - passed - skipped
            totals = {"passed": passed, "failed": failed, "skipped": skipped + self.tallies.disabled}
            scan.check_totals(self, totals, self.run.last)

    def running_name(self) -> bytes:
        """Name a test that has no verdict to compare its RUN line with."""
        assert self.test
        word, tail, _ = self.test
        if self.headed:
            return word
        end = AFTER_NAME().search(tail)
        if end and end[0] == b"\n":
            return word + tail[: end.start()].rstrip()
        arguments = _ARGUMENTS().match(tail)
        return word + arguments[0] if arguments else word

    def end_stray(self, scan: Scan, end: int) -> None:
        if self.report is not None:
            scan.fail(self, scan.draft(self, None, "error", self.report, end))
            self.report = None

    def hold(self, scan: Scan, name: bytes, start: int, end: int) -> None:
        draft = scan.draft(self, name, "failed", start, end)
        draft.runner = "absltest"
        self.tallies.waiting.add(draft)


def current(scan: Scan, at: int) -> GTest | None:
    """Return the live scope, opening one for a run that printed no header."""
    return scan.live(GTest) or (None if scan.quoted() else scan.open(GTest(scan.raw(at))))
