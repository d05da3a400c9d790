"""JUnit XML for CI: one suite for each attempt, and one case for each execution of a test."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from explorer.analysis.elements import elements
from explorer.analysis.tolerance import advice
from explorer.export import wording
from explorer.export.escaping import tag_text
from explorer.model.marks import EXPORT_MARKS
from explorer.model.runs import Attempt, Failure, Test
from explorer.patterns import lazy
from explorer.text import one_line
from explorer.workspace.workspace import Workspace

MAX_FRAMES = 30
MAX_MISMATCHES = 10
_HOLDER = lazy(r"([^\[]*[^\[ ]) ?::|\w+ \(([\w.]+)\)$|([\w/.]+)\.\w")
"""The file, class or suite in `a.py::C::f[1]`, `f (m.C)` or `Suite.Case/1`."""
_ELEMENTS = {
    "failed": "failure",
    **dict.fromkeys(("error", "crashed", "timeout", "build_failed"), "error"),
    **dict.fromkeys(("skipped", "xfailed", "running"), "skipped"),
}


def _as_test(failure: Failure) -> Test:
    return Test(
        failure.test or failure.attempt.target or "outside any test",
        failure.status,
        failure.seconds,
        failure.attempt,
        failure,
    )


def _tally(tests: Iterable[Test]) -> tuple[Counter[str | None], float | None]:
    """Count tests by their element, and sum the times that are known."""
    counts: Counter[str | None] = Counter()
    seconds = None
    for test in tests:
        counts[_ELEMENTS.get(test.status)] += 1
        seconds = seconds if test.seconds is None else (seconds or 0) + test.seconds
    return counts, seconds


def _totals(counts: Counter[str | None]) -> str:
    return f'tests="{counts.total()}" failures="{counts["failure"]}" errors="{counts["error"]}"'


def _body(workspace: Workspace, failure: Failure) -> str:
    detail = workspace.detail(failure)
    parts = [detail.message]
    for mismatch, findings in zip(detail.mismatches[:MAX_MISMATCHES], detail.findings, strict=False):
        sentences = [*(finding.text for finding in findings), *advice(elements(mismatch)), *mismatch.notes]
        parts.append("\n".join([wording.headline(mismatch), *sentences]))
    parts += ["\n".join(wording.short_trace(trace, MAX_FRAMES)) for trace in detail.traces]
    verdicts = wording.verdicts(workspace, detail)
    closing = [*detail.notes, *(f"{label}: {text}" if label == "Known" else text for label, text in verdicts)]
    closing += [f"Rerun: {detail.rerun}"] if detail.rerun else []
    closing.append(f"All elements and the log: {wording.reopen_command(workspace, failure)}")
    return "\n\n".join(filter(None, [*parts, "\n".join(closing)]))


def _class_of(test: Test) -> str:
    """CI follows a test's history by this, so it never depends on where the log lay."""
    holder = _HOLDER().match(test.name)
    return test.attempt.target or (holder[holder.lastindex or 0] if holder else test.attempt.runner)


def _case(workspace: Workspace, test: Test) -> str:
    time = "" if test.seconds is None else f' time="{test.seconds:.3f}"'
    start = f'    <testcase classname="{tag_text(_class_of(test))}" name="{tag_text(test.name)}"{time}'
    element = _ELEMENTS.get(test.status)
    if element is None:
        return start + "/>\n"
    if test.failure is None:
        return f'{start}><{element} message="{test.status}"/></testcase>\n'
    attributes = f'type="{test.status}" message="{tag_text(one_line(test.failure.message))}"'
    body = tag_text(_body(workspace, test.failure))
    return f"{start}>\n      <{element} {attributes}>{body}</{element}>\n    </testcase>\n"


def junit(workspace: Workspace, failures: Sequence[Failure], whole_run: bool) -> Iterator[str]:
    """Totals come before their cases, so the tests are gone through twice and never held."""

    def by_attempt() -> Iterator[tuple[Attempt, Iterator[Test]]]:
        others = (_as_test(failure) for failure in failures if not whole_run or failure.test is None)
        return groupby(chain(workspace.tests() if whole_run else (), others), lambda test: test.attempt)

    suites = [_tally(tests) for _, tests in by_attempt()]
    whole: Counter[str | None] = sum((counts for counts, _ in suites), Counter())
    yield f'{EXPORT_MARKS["junit"]}<testsuites name="explore" {_totals(whole)}>\n'
    for (attempt, tests), (counts, seconds) in zip(by_attempt(), suites, strict=False):
        name = wording.dotted(attempt.target or attempt.file.path, wording.attempt_name(attempt))
        time = "" if seconds is None else f' time="{seconds:.3f}"'
        yield f'  <testsuite name="{tag_text(name)}" {_totals(counts)} skipped="{counts["skipped"]}"{time}>\n'
        for test in tests:
            yield _case(workspace, test)
        yield "  </testsuite>\n"
    yield "</testsuites>\n"
