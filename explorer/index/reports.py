"""Reads the files that are not scanned for markers: JUnit XML, result lists, and what lies beside a test.log."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial

from explorer.errors import ExploreError
from explorer.index.describe import Describer
from explorer.index.task import Outcome, Task
from explorer.model.runs import FAILING, TABLE_KINDS
from explorer.resolve.events import Batch
from explorer.runners import dotnet, junit
from explorer.scan import fallbacks
from explorer.scan.events import Draft, ExitStatus, Note, Records, Run, milliseconds
from explorer.source.bazel_status import last_verdict
from explorer.source.dialect import Dialect
from explorer.source.reader import Location, Snapshot, Source, open_source
from explorer.tables.datafile import DataFile
from explorer.tables.sniff import first_banner
from explorer.text import HEAD

ROWS_IN_BATCH, CHUNK = 10_000, 2 << 20


def exit_status(echo: Location) -> Iterator[ExitStatus | Note]:
    try:
        with closing(open_source(echo)) as source:
            head = source.read(0, HEAD)
    except ExploreError as error:
        yield Note("unread", f"the file that says how it ended is unreadable: {error}", -1)
        return
    if junit.is_junit(head):
        yield ExitStatus(junit.says_failed(head[: head.find(b"<testcase")]))
    elif verdict := last_verdict(head):
        yield ExitStatus(verdict in ("failed", "timeout"), verdict)


def report_batches(source: Source, task: Task, kind: str, dialect: Dialect) -> Iterator[Batch]:
    read = _results if kind == "results" else _unread_output if kind in TABLE_KINDS else partial(_xml, kind)
    for records in read(DataFile(source.read, task.size, dialect.encoding, task.location.hole)):
        yield Describer(source, dialect).batch(records)


def read_large_report(task: Task, identified: Outcome) -> Iterator[tuple[Batch, int]]:
    """Yield each batch with about how far reading has come."""
    assert identified.kind
    try:
        with closing(Snapshot(open_source(task.location), task.size)) as source:
            for batch in report_batches(source, task, identified.kind, identified.dialect):
                yield batch, source.reached
    except ExploreError as error:
        yield Batch([Note("unread", f"only its start was read: {error}", -1)]), task.size


def _xml(kind: str, file: DataFile) -> Iterator[Records]:
    chunks = (file.read(at, CHUNK) for at in range(0, file.size, CHUNK))
    return junit.read(chunks, file.size) if kind == "junit" else dotnet.read(kind, chunks, file.size)


def _unread_output(file: DataFile) -> Iterator[Records]:
    """Warn of test output in a data file, past the start by which its kind was told."""
    if (at := first_banner(file)) is not None:
        records = Records()
        records.events.append(Note("unread", "it opens as data, so the test output inside it was not read", at))
        yield records


def _results(file: DataFile) -> Iterator[Records]:
    from explorer.tables.results import read_results

    records, run = Records(), Run("results", 0, end=file.size, ending="finished")
    notes: list[str] = []
    losses: list[str] = []
    try:
        for number, row in enumerate(read_results(file, notes.append, losses.append), 1):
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
