"""All that the rest of the program knows of a test runner. Other code asks this record, and never tests its name."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from explorer.model.evidence import Symptom
from explorer.scan.scopes import Level, Markers

Words = list[str]
"""A command, not yet quoted for a shell."""


class Subject(NamedTuple):
    """A failure that is to be run again."""

    test: str | None
    status: str
    target: str | None = None
    entry: str | None = None
    """The harness's entry in whose output it lies, or what its runner's `context_before` gives."""
    text: str = ""


def _nothing(*_: object) -> None:
    return None


def _is_retry(same_status: bool, same_symptom: bool, repeats: bool) -> bool:
    return same_status or repeats


class Runner(NamedTuple):
    name: str
    level: Level = Level.CASES

    # Finding its output
    markers: Markers = ()
    """Looked for everywhere. Handlers that share a marker are tried in the order of the runners."""
    announce: Markers = ()
    """Looked for only where no runner of cases is open, so they cost other logs little. They open its scope."""
    until_seen: Callable[[], Markers] = tuple
    """Gives the markers that are looked for only until a log is known to have a runner."""
    cut_at: tuple[bytes, ...] = ()
    """Markers that begin a run, at which a large log is divided between workers."""
    entry_signs: tuple[bytes, ...] = ()
    """Near these, the `cut_at` of a runner further in begins no run: it lies inside one of this runner's entries."""
    signs: tuple[bytes, ...] = ()
    """Patterns for what only it prints. They tell a log that is quoted, or wrapped in JSON, from data."""

    # Showing its output
    whole_lines: tuple[bytes, ...] = ()
    line_starts: tuple[bytes, ...] = ()
    """Patterns by which the Log pane restores the line breaks of a flattened log."""
    unwrap: Callable[[str], str] = str
    """Takes off the text that it, or a harness around it, wraps a test's output in."""
    explain: Callable[[str, str], tuple[Symptom, str] | None] = _nothing
    """Gives a symptom and a whole message from a failure's text and status, where that text holds no evidence."""
    has_subtests: bool = False

    # Its tests and their retries
    test_key: Callable[[str], str | None] = _nothing
    """Turns a name in its own form into the one that JUnit XML gives the test. Any other name gives None."""
    is_retry: Callable[[bool, bool, bool], bool] = _is_retry
    """Says whether a test's next failure in one attempt is another try, and not one in its teardown.

    It is told whether the two have the same status, whether they have the same symptom (or the first has no report),
    and whether the run repeats tests.
    """
    errs_after_pass: bool = False
    """A test may pass and then have an `error` in its teardown, so that pass is no retry."""
    iterates: bool = False
    """When it repeats a test, that is whatever the result was. A later pass is no retry."""
    retries_entries: bool = False
    """It retries whole entries, so a failed case inside one is made good when that entry passes."""

    # What kind of file it is
    whole_file: bool = False
    """Its one run is a file, whose end is known from the start though its rows come in several batches."""
    rows_only: bool = False
    """Its failures are rows of a list. They have no text, and two of one name are not tries of one test."""
    stand_in: bool = False
    """It only holds the evidence in a log with no runner, and is dropped when a runner is seen."""

    # Running a failure again
    rerun: Callable[[Subject], Words | None] = _nothing
    rerun_without: Callable[[Sequence[str], str], Words | None] = _nothing
    """Runs the part of the suite that holds some tests, but for one that crashes."""
    rerun_inner: Callable[[Subject, "Runner"], Words | None] = _nothing
    """For a failure that lies inside its own run, and is of the runner given."""
    entry_before: Callable[[bytes, str], bytes | None] | None = None
    """Names the entry whose output follows some text in a stream, where `rerun_inner` needs that."""
    context_before: Callable[[bytes, str], bytes | None] | None = None
    """Likewise for its own `rerun`: it names the file or the program whose tests follow."""
    test_filter: Callable[[Subject], str | None] = _nothing
    """Gives the filter that selects one test, as Bazel's --test_filter hands it on."""
    filter_variable: str = ""
    """The environment variable from which it reads such a filter."""
