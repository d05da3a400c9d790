"""The output of GoogleTest, absltest and pytest for a list of results."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

_TAGS = {"passed": "[       OK ]", "skipped": "[  SKIPPED ]", "failed": "[  FAILED  ]", "error": "[  FAILED  ]"}
_DEAD = ("crashed", "timeout")

Frame = tuple[str, int, str, str]
"""File, line, function and source."""


class Result(NamedTuple):
    name: str
    status: str = "passed"
    report: str = ""
    """What the runner prints about a failure."""
    ms: int = 0


class Run(NamedTuple):
    """One process: what it printed, and the results that the text shows."""

    text: str
    results: Sequence[Result]

    @property
    def failures(self) -> int:
        """A process that shows no test died outside one, which is a failure too."""
        return sum(result.status not in ("passed", "skipped") for result in self.results) if self.results else 1


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def gtest(results: Sequence[Result], shard: tuple[int, int] | None = None) -> Run:
    """A result that crashed or timed out must come last, since it ends the output."""
    suites = [(suite, list(tests)) for suite, tests in groupby(results, lambda result: result.name.partition(".")[0])]
    count = f"{plural(len(results), 'test')} from {plural(len(suites), 'test suite')}"
    lines = [f"Note: This is test shard {shard[0]} of {shard[1]}."] if shard else []
    lines += [f"[==========] Running {count}.", "[----------] Global test environment set-up."]
    for suite, tests in suites:
        title = f"[----------] {plural(len(tests), 'test')} from {suite}"
        lines.append(title)
        for test in tests:
            lines += [f"[ RUN      ] {test.name}", *filter(None, [test.report])]
            if test.status in _DEAD:
                return Run("\n".join(lines) + "\n", results)
            lines.append(f"{_TAGS[test.status]} {test.name} ({test.ms} ms)")
        lines += [f"{title} ({sum(test.ms for test in tests)} ms total)", ""]
    lines += [
        "[----------] Global test environment tear-down",
        f"[==========] {count} ran. ({sum(result.ms for result in results)} ms total)",
        f"[  PASSED  ] {plural(sum(result.status == 'passed' for result in results), 'test')}.",
    ]
    for status in ("skipped", "failed"):
        if names := [result.name for result in results if result.status == status]:
            lines.append(f"{_TAGS[status]} {plural(len(names), 'test')}, listed below:")
            lines += [f"{_TAGS[status]} {name}" for name in names]
            if status == "failed":
                lines += ["", f"{len(names):2} FAILED {'TEST' if len(names) == 1 else 'TESTS'}"]
    return Run("\n".join(lines) + "\n", results)


def absltest(results: Sequence[Result]) -> Run:
    lines = ["Running tests under Python 3.10.13: /usr/bin/python3"]
    for test in results:
        lines.append(f"[ RUN      ] {test.name}")
        if test.status in _DEAD:
            return Run("\n".join([*lines, test.report, ""]), results)
        lines.append(f"{_TAGS[test.status]} {test.name}")
    for status, word in (("error", "ERROR"), ("failed", "FAIL")):
        for test in results:
            if test.status == status:
                owner, method = test.name.split(".", 1)
                lines += ["=" * 70, f"{word}: {method} (__main__.{owner})", test.name, "-" * 70, test.report, ""]
    counts = Counter(result.status for result in results)
    words = {"failed": "failures", "error": "errors", "skipped": "skipped"}
    detail = ", ".join(f"{word}={counts[status]}" for status, word in words.items() if counts[status])
    verdict = "FAILED" if counts["failed"] or counts["error"] else "OK"
    ran = f"Ran {plural(len(results), 'test')} in {sum(result.ms for result in results) / 1000:.3f}s"
    lines += ["-" * 70, ran, "", f"{verdict} ({detail})" if detail else verdict]
    return Run("\n".join(lines) + "\n", results)


def pytest_verbose(results: Sequence[Result], durations: int = 0) -> Run:
    """The output of `pytest -v`. A report's first `E` line goes into the short summary."""
    lines = [
        " test session starts ".center(80, "="),
        "platform linux -- Python 3.11.9, pytest-8.3.2, pluggy-1.5.0 -- /usr/bin/python3",
        "rootdir: /build/lumen",
        f"collecting ... collected {plural(len(results), 'item')}",
        "",
    ]
    for done, test in enumerate(results, 1):
        verdict = f"SKIPPED ({test.report})" if test.status == "skipped" else test.status.upper()
        lines.append(f"{test.name} {verdict}".ljust(73) + f" [{done * 100 // len(results):3}%]")
    lines.append("")
    if failed := [result for result in results if result.status == "failed"]:
        lines.append(" FAILURES ".center(80, "="))
        for test in failed:
            lines += [f" {'.'.join(test.name.split('::')[1:])} ".center(80, "_"), "", test.report]
    if durations:
        lines.append(f" slowest {durations} durations ".center(80, "="))
        slowest = sorted(results, key=lambda result: -result.ms)[:durations]
        lines += [f"{test.ms / 1000:.2f}s call     {test.name}" for test in slowest]
    if failed:
        lines.append(" short test summary info ".center(80, "="))
        for test in failed:
            message = next(line[1:].strip() for line in test.report.split("\n") if line.startswith("E "))
            lines.append(f"FAILED {test.name} - {message}")
    counts = Counter(result.status for result in results)
    totals = ", ".join(f"{counts[status]} {status}" for status in ("failed", "passed", "skipped") if counts[status])
    lines.append(f" {totals} in {sum(result.ms for result in results) / 1000:.2f}s ".center(80, "="))
    return Run("\n".join(lines) + "\n", results)


def python_traceback(frames: Sequence[Frame], error: str) -> str:
    """Frames are outermost first."""
    lines = [f'  File "{file}", line {line}, in {function}\n    {code}' for file, line, function, code in frames]
    return "\n".join(["Traceback (most recent call last):", *lines, error])


def ci_stamped(text: str) -> str:
    """Put GitHub Actions' timestamp before each line."""
    return "".join(
        f"2026-03-04T05:{6 + n // 600 % 50:02}:{n // 10 % 60:02}.{n % 10}{n * 7919 % 10**6:06}Z {line}\n"
        for n, line in enumerate(text.splitlines())
    )


def flattened(text: str) -> str:
    """Turn each run of white space into one space, as a paste through a web page does."""
    return " ".join(text.split())
