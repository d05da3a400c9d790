"""The XML reports of NUnit, xUnit and Visual Studio (TRX). Their elements are read as those of JUnit XML."""

from collections.abc import Iterable, Iterator

from explorer.patterns import lazy
from explorer.runners import junit
from explorer.runners.junit import Reader, count_in, seconds_of
from explorer.scan.events import Note, Records
from explorer.scan.runner import Subject, Words

_KINDS = {
    b"test-results": "nunit",
    b"test-run": "nunit",
    b"assemblies": "xunit",
    b"assembly": "xunit",
    b"TestRun": "trx",
}
_ROOT = lazy(junit.PROLOG + rb"<(test-results|test-run|assemblies|assembly(?=[^<>]{0,2000}\stotal=)|TestRun)[\s>/]")
_CASES = ("test-case", "test", "UnitTestResult", "WebTestResult", "TestResult")
_TOTALLED = ("test-results", "test-run", "assembly")
_PASSED = ("", "pass", "passed", "success", "warning", "passedbutrunaborted", "completed")
_SKIPPED = ("skip", "skipped", "ignored", "explicit", "inconclusive", "notrun", "notexecuted", "pending")
_FAILED = ("fail", "failed", "failure")
"""Any other word is an error, so that a result that is not known never reads as green."""
_METHOD = lazy(r"[\w+`]+(?:\.[\w+`]+)+(?=\(|<|$)")


def report_kind(head: bytes) -> str | None:
    root = b"<" in head[:500] and _ROOT().match(head[:10_000].replace(b"\0", b""))
    return _KINDS[root[1]] if root else None


def _status(said: dict[str, str]) -> str:
    word = (said.get("result") or said.get("outcome", "")).lower()
    if word in _SKIPPED or (word in _PASSED and said.get("executed", "").lower() == "false"):
        return "skipped"
    if word in _PASSED:
        return "failed" if not word and said.get("success", "").lower() == "false" else "passed"
    return "failed" if word in _FAILED and said.get("label", "").lower() not in ("error", "invalid") else "error"


def _duration(said: str) -> float | None:
    """TRX gives hours, minutes and seconds."""
    *longer, rest = said.split(":")
    seconds = seconds_of(rest)
    if seconds is None or len(longer) > 2 or not all(part.isdecimal() and len(part) < 9 for part in longer):
        return None
    return seconds + sum(int(part) * unit for part, unit in zip(reversed(longer), (60, 3600), strict=False))


class _Reader(Reader):
    depth = 0
    """Results open inside one another. The rows of a data-driven test fold into it."""
    tears_down = False
    """The suite at hand failed after its tests, so none of them carries that."""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        at, case = self.parser.CurrentByteIndex, self.case
        if tag in _CASES:
            self.depth += 1
            if self.depth == 1:
                name = attributes.get("fullname") or attributes.get("testName") or attributes.get("name", "")
                self.case = self.draft(" ".join(name.split()), _status(attributes), at)
                self.case.seconds = _duration(attributes.get("duration") or attributes.get("time", ""))
        elif case and tag in ("failure", "ErrorInfo") and case.status != "skipped":
            case.status = "failed" if case.status == "passed" and tag == "failure" else case.status
            self.listen(case, {})
        elif not case and (tag == "error" or (tag == "failure" and self.tears_down)):
            super().start("error", {})
        elif tag == "test-suite":
            self.tears_down = attributes.get("site") == "TearDown"
        elif tag in _TOTALLED:
            failures = sum(count_in(attributes, name) for name in ("failures", "failed", "errors"))
            super().start("testsuite", {"tests": attributes.get("total", ""), "failures": str(failures)})
        elif tag == "ResultSummary" and _status(attributes) in ("failed", "error") and not self.run.failures:
            said = f"the run's outcome is {attributes.get('outcome')}, but it holds no failed test"
            self.records.events.append(Note("totals", said, at))

    def end(self, tag: str) -> None:
        self.depth -= tag in _CASES
        super().end("testcase" if tag in _CASES and not self.depth else "testsuite" if tag in _TOTALLED else tag)


def read(kind: str, chunks: Iterable[bytes], size: int) -> Iterator[Records]:
    return junit.read(chunks, size, kind, _Reader)


def _rerun(subject: Subject) -> Words | None:
    """A test that has a display name in place of its method's cannot be selected."""
    method = _METHOD().match(subject.test or "")
    return ["dotnet", "test", f"--filter=FullyQualifiedName~{method[0]}"] if method else None


RUNNER = junit.RUNNER._replace(rerun=_rerun)
