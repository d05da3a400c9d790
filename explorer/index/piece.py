"""Reads one piece of one file. This is all that a worker does."""

import pickle
from collections.abc import Iterator
from functools import reduce

from explorer.errors import ExploreError
from explorer.index.blocks import BlockSource
from explorer.index.describe import Describer
from explorer.index.fingerprint import fingerprint
from explorer.index.task import Outcome, Task
from explorer.index.tuning import CHUNK
from explorer.model.runs import FAILING
from explorer.runners import junit
from explorer.runners.bazel.attempts import open_test_log
from explorer.runners.registry import all_runners, signs
from explorer.scan import fallbacks, speculation
from explorer.scan.events import Draft, ExitStatus, Note, Records, Run, milliseconds
from explorer.scan.scanner import Scanner
from explorer.scan.scopes import State
from explorer.source.bazel_status import last_verdict
from explorer.source.clean import window
from explorer.source.dialect import HEAD, Dialect, sniff
from explorer.source.reader import Source, open_source
from explorer.tables.sniff import ends_as_log, first_banner, table_kind

ROWS_IN_BATCH = 10_000


def _identify(source: Source, size: int, hole: int) -> tuple[Dialect, str | None]:
    """Return a file's dialect, and its kind if it is data or a report rather than a log."""
    head = source.read(hole, HEAD)
    dialect = sniff(head, signs())
    if junit.is_junit(head):
        return Dialect(dialect.encoding), "junit"
    kind = None if dialect.escaped else table_kind(head, size - hole)
    return dialect, None if kind and size > HEAD and ends_as_log(source.read(size - HEAD, HEAD)) else kind


def read_piece(task: Task) -> Outcome:
    try:
        source = open_source(task.location)
        try:
            outcome = _read(BlockSource(source, task.size), task)
            if source.size < task.size:
                raise ExploreError("it shrank while it was being read")
            return outcome._replace(fingerprint=fingerprint(source, task.size))
        finally:
            source.close()
    except ExploreError as error:
        return Outcome([], error=str(error))


def _read(source: Source, task: Task) -> Outcome:
    if task.echo:
        records, head = Records(), source.read(0, HEAD)
        if junit.is_junit(head):
            records.events.append(ExitStatus(junit.says_failed(head[: head.find(b"<testcase")])))
        elif verdict := last_verdict(head):
            records.events.append(ExitStatus(verdict in ("failed", "timeout"), verdict))
        return Outcome([Describer(source, Dialect()).batch(records)], kind="echo")
    dialect, kind = _identify(source, task.size, task.location.hole)
    if kind is None:
        return _scan(source, dialect, task)
    if task.start:  # its first piece reads such a file whole
        return Outcome([], kind=kind, dialect=dialect)
    read = {"junit": _junit, "results": _results}.get(kind)
    pieces = read(source, task.size) if read else _unread_output(source, task.size, dialect)
    return Outcome([Describer(source, dialect).batch(records) for records in pieces], kind=kind, dialect=dialect)


def _scan(source: Source, dialect: Dialect, task: Task) -> Outcome:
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
    for start in range(task.start, max(stop, task.start + 1), task.chunk):
        scanner.feed(window(source, dialect, start, min(start + task.chunk, stop)))
        if not speculation.survived(state, forked):
            return Outcome([])
    unfinished = any(not scope.ended for stack in state.stacks.values() for scope in stack)
    carried = shape = None
    if task.then in ("finish", "running"):
        scanner.finish(task.size, running=task.then == "running")
    elif task.then == "pause" or not scanner.split(task.stop):
        carried, shape = pickle.dumps(state), speculation.shape(state)
    batch = Describer(source, dialect).batch(scanner.records)
    return Outcome([batch], carried, None, dialect, unfinished, shape=shape, presumed=presumed)


def _junit(source: Source, size: int) -> Iterator[Records]:
    return junit.read((source.read(at, min(CHUNK, size - at)) for at in range(0, size, CHUNK)), size)


def _unread_output(source: Source, size: int, dialect: Dialect) -> Iterator[Records]:
    """Warn of test output in a data file, past the start by which its kind was told."""
    if (at := first_banner(source.read, HEAD, size, dialect.encoding)) is not None:
        records = Records()
        records.events.append(Note("unread", "it opens as data, so the test output inside it was not read", at))
        yield records


def _results(source: Source, size: int) -> Iterator[Records]:
    from explorer.tables.results import read_results

    records, run = Records(), Run("results", 0, end=size, ending="finished")
    notes: list[str] = []
    losses: list[str] = []
    try:
        for number, row in enumerate(read_results(source.read, size, notes.append, losses.append), 1):
            name = row.name.replace("\n", " ")
            if row.status in FAILING:
                title = f"Listed as {row.word.capitalize() if row.word.isalpha() else row.word}"
                symptom = fallbacks.symptom(
                    "unknown", title, "A result list gives them this status.", row.comment or ""
                )
                draft = Draft(
                    run, "results", name, row.status, [row.span], "", symptom, run.rows, row.seconds, final=True
                )
                records.add_failure(draft)
            else:
                records.add_tests(run, [name.encode(errors="replace")], row.status, [milliseconds(row.seconds)])
            if number % ROWS_IN_BATCH == 0:
                yield records
                records = Records()
    except ExploreError as error:
        records.events.append(Note("unread", f"{error}; the rows from there on were not read", -1))
    records.events += [Note("unread", loss, -1) for loss in losses]
    records.events += [Note("remark", note, -1) for note in notes]
    yield records
