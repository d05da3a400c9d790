"""Reads all that a failure's text shows, when the failure is opened."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from explorer.analysis.findings import findings
from explorer.analysis.frames import demangled, own_frame
from explorer.analysis.loops import join_loops
from explorer.analysis.once import Once
from explorer.errors import ExploreError
from explorer.evidence.comparisons import read_comparisons
from explorer.evidence.messages import abridged
from explorer.evidence.mismatches import read_first, read_mismatches
from explorer.evidence.subtests import read_subtests
from explorer.evidence.symptom import read_message
from explorer.evidence.traces import read_traces
from explorer.index.describe import failure_text
from explorer.model.evidence import KEPT_WHOLE, Frame, Trace
from explorer.model.lazy import Lazy
from explorer.model.mismatch import Finding, Mismatch
from explorer.model.runs import Failure
from explorer.pacing import give_way
from explorer.runners.registry import runner_named
from explorer.runners.rerun import rerun
from explorer.scan.runner import Runner, Subject
from explorer.source.clean import EXCERPT_LIMIT, window
from explorer.text import byte_size
from explorer.workspace.attachments import Attachments, with_arrays
from explorer.workspace.views import Detail, Opened

T = TypeVar("T")
ENTRY_REACH = 1 << 20
"""How far back from a failure the name of its entry is looked for."""
MAX_MISMATCHES = 10_000
"""Of one failure, for screens and reports."""
MESSAGE_REACH = 1 << 18
"""Among so many mismatches, the message is looked for only this near to the ends of the text."""


def read_detail(
    failure: Failure, opened: Callable[[], Opened], retries: str, attachments: Callable[[], Attachments]
) -> Detail:
    """A reader that fails costs the failure a note, and the rest is still shown."""
    notes: list[str] = []

    def tried(what: str, read: Callable[[], T], otherwise: T) -> T:
        give_way()
        try:
            return read()
        except ExploreError as error:
            notes.append(str(error))
        except Exception as error:
            notes.append(f"Its {what} could not be read ({error!r:.80}). The text is in Log.")
        return otherwise

    def read_text() -> str:
        source, _, dialect = opened()
        return failure_text(source, dialect, failure.runner, failure.spans, failure.stream, EXCERPT_LIMIT)

    runner, outermost = runner_named(failure.runner), runner_named(failure.attempt.runner)
    text = "" if runner.rows_only else tried("text", read_text, "")
    if any(end - start > EXCERPT_LIMIT for start, end in failure.spans):
        notes.append(
            f"Only the first and last {byte_size(EXCERPT_LIMIT // 2)} of its output were read. All of it is in Log."
        )
    mismatches, unread = tried("mismatches", lambda: read_first(text, MAX_MISMATCHES), (list[Mismatch](), 0))
    if unread:
        notes.append(f"Screens and reports leave out about {unread:,} later mismatches. JSON and CSV have them all.")
    mismatches = tried("arrays", lambda: with_arrays(mismatches, text, failure, attachments, notes), mismatches)
    text = abridged(text)  # Each of the other readers would otherwise do this for itself.
    ends = f"{text[:MESSAGE_REACH]}\n{text[-MESSAGE_REACH:]}" if unread else text
    traces: list[Trace] = tried("traces", lambda: demangled(read_traces(text)), [])
    namer = outermost.entry_before if runner.filter_variable else runner.context_before
    entry = tried("entry", lambda: _entry(failure, namer, opened()), None) if namer else None
    shown = tried("mismatches", lambda: join_loops(mismatches, ended=not unread), mismatches)
    # The lines of a guess were chosen from a whole step, so the index keeps its message.
    message = (
        None if failure.group.kind in KEPT_WHOLE else tried("message", lambda: read_message(ends, failure.status), None)
    )
    found = [Once(partial(tried, "findings", partial(findings, mismatch), list[Finding]())) for mismatch in shown]
    return Detail(
        failure=failure,
        message=message or tried("message", lambda: _stated(failure, runner, ends), None) or failure.message,
        mismatches=shown,
        every_mismatch=lambda: read_mismatches(read_text()) if unread else mismatches,
        unread=unread,
        findings=Lazy(len(shown), lambda at: found[at]()),
        traces=traces,
        comparisons=tried("compared values", lambda: read_comparisons(text), []),
        frame=Frame(*failure.location, None) if failure.location else own_frame(traces),
        rerun=rerun(Subject(failure.test, failure.status, failure.attempt.target, entry, text), runner, outermost),
        retries=retries,
        notes=notes,
        subtests=tried("subtests", lambda: read_subtests(text), []) if runner.has_subtests else [],
    )


def _stated(failure: Failure, runner: Runner, text: str) -> str | None:
    """Return the whole of the message that its runner gave it when it was indexed."""
    said = runner.explain(text, failure.status)
    return said[1] if said and said[0].message == failure.message else None


def _entry(failure: Failure, namer: Callable[[bytes, str], bytes | None], opened: Opened) -> str | None:
    """Return the name of the harness's entry in whose output a failure lies."""
    end = failure.spans[0][0]
    lead = window(opened.source, opened.dialect, max(failure.attempt.span[0], end - ENTRY_REACH), end)
    # The line before a run may be a shell's echo of its command.
    begin = lead.text.rfind(b"\n", 0, max(0, lead.begin - 1)) + 1 if 10 in lead.text[: lead.begin] else lead.begin
    name = namer(lead.text[begin : lead.end], failure.stream.rpartition(" ")[2])
    return None if name is None else name.decode(errors="replace")


def whole_text(failure: Failure, opened: Opened, step: int = 4 << 20) -> Iterator[str]:
    """Yield a failure's clean text in pieces, however long it is."""
    for start, end in failure.spans:
        text = ""
        while start < end:
            stop = min(start + step, end)
            if stop < end:  # cut between lines or words, never inside a character
                tail = opened.source.read(stop - 4096, 4096)
                cut = tail.rfind(b"\n") + 1 or tail.rfind(b" ") + 1
                stop += cut - len(tail) if cut and opened.dialect.encoding == "utf-8" else 0
            yield (
                text := failure_text(
                    opened.source, opened.dialect, failure.runner, [(start, stop)], failure.stream, step
                )
            )
            start = stop
        if not text.endswith("\n"):
            yield "\n"
