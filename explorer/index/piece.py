"""Reads one piece of one file. This is all that a worker does."""

import pickle
from contextlib import closing
from functools import reduce

from explorer.errors import ExploreError
from explorer.index.describe import Describer
from explorer.index.fingerprint import fingerprint
from explorer.index.job_lines import JobLines
from explorer.index.reports import exit_status, report_batches
from explorer.index.task import Outcome, Task
from explorer.index.tuning import CHUNK
from explorer.model.runs import Span
from explorer.resolve.events import Batch
from explorer.runners import dotnet, junit
from explorer.runners.bazel.attempts import open_test_log
from explorer.runners.registry import all_runners, runner_named, signs
from explorer.scan import speculation
from explorer.scan.events import Passes
from explorer.scan.late_failures import show_waiting
from explorer.scan.scanner import Scanner
from explorer.scan.scopes import State
from explorer.source.appended import packed_end
from explorer.source.clean import AFTER, BEFORE, window
from explorer.source.dialect import Dialect, sniff
from explorer.source.reader import Snapshot, Source, open_source
from explorer.tables.datafile import DataFile
from explorer.tables.sniff import table_kind
from explorer.text import HEAD, encoding_of

LARGE_REPORT = 2 << 20


def identify(source: Source, size: int, hole: int) -> tuple[Dialect, str | None]:
    """Return a file's dialect, and its kind if it is data or a report rather than a log."""
    file = DataFile(source.read, size, encoding_of(source.read, size, hole), hole)
    head = source.read(file.start, HEAD)
    if report := "junit" if junit.is_junit(head) else dotnet.report_kind(head):
        return Dialect(file.encoding), report
    dialect = sniff(head, signs(), file.encoding)
    return dialect, None if dialect.json else table_kind(file)


def read_piece(task: Task) -> Outcome:
    try:
        with closing(open_source(task.location)) as source:
            outcome = _read(Snapshot(source, task.size), task)
            if source.size < task.size:
                raise ExploreError("it shrank while it was being read")
            return outcome._replace(fingerprint=fingerprint(source, task.size))
    except ExploreError as error:
        return Outcome([], error=str(error))


def _read(source: Snapshot, task: Task) -> Outcome:
    dialect, kind = (task.dialect, None) if task.dialect else identify(source, task.size, task.location.hole)
    if kind is None:
        outcome = _scan(source, dialect, task)
    elif task.start or task.size > LARGE_REPORT:  # its first piece stands for the whole of such a file
        outcome = Outcome([], kind=kind, dialect=dialect, left_to_parent=not task.start)
    else:
        outcome = Outcome(list(report_batches(source, task, kind, dialect)), kind=kind, dialect=dialect)
    if task.echoes and task.then in ("finish", "running"):
        outcome.batches.append(Batch(event for echo in task.echoes for event in exit_status(echo)))
    return outcome


def _accounted(scanner: Scanner, start: int) -> list[Span]:
    """Return the text past `start` that runners have accounted for."""
    still_open = (scope.run for scope in scanner.scan.state.scopes())
    runs = [
        (run.start, end)
        for run in (*scanner.records.tests, *still_open)
        if (end := run.end if run.end > run.last and run.ending in ("finished", "timeout") else run.last) > start
        and not runner_named(run.runner).stand_in
    ]
    return runs + [span for event in scanner.records.events if type(event) is Passes for span in event.spans]


def _scan(source: Snapshot, dialect: Dialect, task: Task) -> Outcome:
    states = (pickle.loads(state) for state in (task.state, *task.forks) if state)
    state: State = reduce(speculation.join, states) if task.state else State(resume=task.start)
    presumed, forked = None, []
    if task.guess:
        lead_in = window(source, dialect, max(0, task.start - speculation.LEAD_IN), task.start)
        Scanner(state, all_runners(), bulk=task.bulk).feed(lead_in)
        forked, presumed = speculation.fork(state), speculation.shape(state)
        if not presumed:
            return Outcome([])
    scanner = Scanner(state, all_runners(), bulk=task.bulk)
    if task.label and not task.start and not task.state:
        open_test_log(scanner.scan, task.label, 0)
    stop = task.stop + (task.then == "split")
    source.hold(max(0, task.start - BEFORE), min(stop, task.start + CHUNK) + AFTER)
    job = None if task.label else JobLines(source, dialect)  # a test.log holds one attempt, and nothing around it
    for start in range(task.start, max(stop, task.start + 1), task.chunk):
        scanner.feed(text := window(source, dialect, start, min(start + task.chunk, stop)))
        if not speculation.survived(state, forked):
            return Outcome([])
        if job:
            job.feed(text, start, min(start + task.chunk, task.stop), _accounted(scanner, start))
    unfinished = any(not scope.ended for scope in state.scopes())
    carried = shape = None
    if task.then == "show":
        show_waiting(scanner.scan)
    if task.then in ("finish", "running"):
        scanner.finish(task.size, running=task.then == "running")
    elif task.then != "split" or not scanner.split(task.stop):
        carried, shape = pickle.dumps(state), speculation.shape(state)
    if task.then == "finish" and dialect.unit == 1 and (packed := packed_end(source, task.size)) is not None:
        scanner.scan.note("unread", "packed data follows its text and was not read; unpack that apart", packed)
    batch = Describer(source, dialect).batch(scanner.records)
    if job:
        if task.then == "finish":
            job.finish(task.size)
        for event in job.events:
            batch.append(event)
    return Outcome([batch], carried, None, dialect, unfinished, shape=shape, presumed=presumed)
