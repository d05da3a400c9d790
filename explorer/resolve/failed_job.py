"""Decides at a file's end which of its build errors count, and which of its failed steps still need a cause.

A test run's own output is no part of the job. Errors count unless their step or their job passed. A step that failed is
explained by any failure inside it, and only the text of the others is read.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from explorer.model.jobs import Mark, Says, Step
from explorer.model.runs import Span
from explorer.patterns import lazy
from explorer.resolve.events import JobCause
from explorer.resolve.job_steps import Stretch, stretches
from explorer.resolve.tables import Tables
from explorer.scan.events import Note
from explorer.store import rows
from explorer.store.rows import AttemptRow, FailureRow, JobErrorRow, MarkRow

ReadStep = Callable[[Step], Sequence[JobCause]]
MOST_STEPS = 50
"""How many steps of one file are read for a cause."""
NEAR_ERROR, NEAR_TRACE = 4 << 10, 16 << 10
"""A step that went on for longer after its last error or trace may have failed for another reason."""
_ROWS_IN_STEP = 500
_RECALLED = 50_000
"""Among so many errors in a row, one that is repeated at the same place counts once."""
_OF_FILE = "id BETWEEN ? AND ?"
_RUNS = f"""SELECT id, start, stop, CASE WHEN ending IN ('finished', 'timeout') THEN stop ELSE accounted END,
    target NOTNULL OR failures FROM attempts WHERE {_OF_FILE} AND origin != {rows.STAND_IN}"""
_FAILED_RUN = f"""SELECT 1 FROM attempts WHERE id >> {rows.FILE_BITS} = ? AND start >= ? AND start < ? AND failures
    AND runner != '{rows.JOB}'
    AND EXISTS (SELECT 1 FROM failures WHERE attempt = attempts.id AND counted AND NOT made_good)"""
_RELAYS = lazy(r"CalledProcessError: |\w*(?:Compile|Link|Exec)Error: command |RuntimeError: Error compiling objects")
"""These exceptions only pass on that a command failed."""


def job_row(tables: Tables, event: JobCause | Mark) -> JobErrorRow | MarkRow:
    return (
        MarkRow(tables.new_id(), event.says.value, *event[1:]) if isinstance(event, Mark) else _error_row(tables, event)
    )


def _error_row(tables: Tables, cause: JobCause) -> JobErrorRow:
    tables.store.save(cause.group)
    return JobErrorRow(tables.new_id(), *cause[:-2], cause.group.id, *(cause.location or (None, None)))


class _Spans:
    """Answers whether an offset lies in any of some spans."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        self.end = 0
        for start, end in sorted(spans):
            self.end = max(end, self.end)
            self._starts.append(start)
            self._ends.append(self.end)

    def __contains__(self, offset: int) -> bool:
        at = bisect_right(self._starts, offset)
        return at > 0 and offset < self._ends[at - 1]


def _last_in(offsets: Sequence[int], start: int, stop: int) -> int | None:
    """Return the last of some sorted offsets that lies in a range."""
    at = bisect_left(offsets, stop)
    return offsets[at - 1] if at and offsets[at - 1] >= start else None


def _is_cut(parts: list[Stretch]) -> bool:
    """A single step may have been copied out of its job. Several that come to no end are a job that was cut."""
    return parts[-1].began is not None and any(part.began for part in parts[-3:-1])


class FailedJob:
    def __init__(self, tables: Tables, size: int, loose: Sequence[int], note: Callable[[Note], None]) -> None:
        """`loose` are the attempts that hold the traces of a log with no runner."""
        self._tables, self._store, self._size, self._loose, self._note = tables, tables.store, size, loose, note
        self._ids = rows.ids_of_file(tables.last_id)
        self._attempt: AttemptRow | None = None
        # Where what may explain a failed step lies, each in order
        self._traces: list[int] = []
        self._error_ends: list[int] = []
        """The last byte of each."""
        self._relays: list[tuple[int, int]] = []
        """The traces that only pass on that a command failed, each as its offset and its failure."""

    def settle(self, read: ReadStep, since: int, *, live: bool) -> None:
        """A file that is `live` does not end where its text does. The attempts before the id `since` hold no lines."""
        found = self._store.rows(MarkRow, f"{_OF_FILE} ORDER BY start, id", *self._ids)
        runs, test_output = self._runs(since if live else self._ids[0], self._ids[1])
        marks = [Mark(Says(row.says), *row[2:]) for row in found if row.start not in runs]
        parts = stretches(marks, self._size)
        ignored = test_output, _Spans([*self._bazel_output(parts), *((p.start, p.stop) for p in parts if p.passed)])
        self._count_errors(ignored, last_words=False)
        self._sift_traces(parts)
        stamped = len(parts) == 1 and any(mark.says is Says.STAMPED for mark in marks)
        # After a run, what a test runner prints as it exits is no error of a later command.
        echo = next((mark for mark in marks if mark.says is Says.ECHOED and mark.start >= runs.end), None)
        steps = self._steps(parts, runs.end, echo, ends=not live, stamped=stamped)
        for step in islice(steps, MOST_STEPS):
            self._count_causes(step, read(step))
        for attempt in self._loose:
            self._tables.recount(self._tables.attempt(attempt))
        if next(steps, None):
            self._note(Note("remark", f"only the first {MOST_STEPS} failed steps were read for their cause", -1))
        unexplained = not (live or self._traces or self._run_failed(0, self._size + 1))
        if unexplained and not self._attempt:
            self._count_errors(ignored, last_words=True)
        if self._attempt:
            self._store.save(self._attempt)
        elif unexplained and _is_cut(parts):
            self._note(Note("cut", "a CI job has no verdict: the log was cut, or the job is still running", -1))

    def drop_lines_of_runs(self, first: int, last: int) -> None:
        """Delete what lies in the attempts between two ids, which have ended. `settle` then need not read those."""
        for table, spans in zip(("marks", "job_errors"), self._runs(first, last), strict=True):
            for ids in self._store.slices(table, *self._ids):
                lines = self._store.query(f"SELECT id, start FROM {table} WHERE {_OF_FILE}", *ids)
                self._store.execute_many(f"DELETE FROM {table} WHERE id = ?", [x[:1] for x in lines if x[1] in spans])

    def _runs(self, first: int, last: int) -> tuple[_Spans, _Spans]:
        """Return the text that runners accounted for in some attempts, and all that may be a test's output."""
        found = []
        for ids in self._store.slices("attempts", first, last):
            found += [row[1:] for row in self._store.query(_RUNS, *ids) if row[0] not in self._loose]
            self._tables.pause()
        accounted = _Spans((start, end) for start, _, end, _ in found)
        return accounted, _Spans((start, stop if holds_rest else end) for start, stop, end, holds_rest in found)

    def _run_failed(self, start: int, stop: int) -> bool:
        """Say whether a run that stayed failed begins between two offsets."""
        query = f"{_FAILED_RUN} AND id NOT IN ({', '.join(map(str, self._loose))}) LIMIT 1"
        return bool(self._store.value(query, self._ids[0] >> rows.FILE_BITS, start, stop))

    def _bazel_output(self, parts: list[Stretch]) -> list[Span]:
        """What compilers print after one of Bazel's own errors is shown with that error's target."""
        query = f"SELECT spans FROM failures WHERE attempt = 0 AND test ISNULL AND {_OF_FILE}"
        starts = sorted(rows.unpack_spans(spans)[0][0] for (spans,) in self._store.query(query, *self._ids))
        after = ((bisect_left(starts, part.start), part) for part in parts)
        return [(starts[at], part.stop) for at, part in after if at < len(starts)]

    def _count_errors(self, ignored: tuple[_Spans, _Spans], *, last_words: bool) -> None:
        first, last = self._ids
        where = f"{_OF_FILE} AND last_words = ? ORDER BY id LIMIT {_ROWS_IN_STEP}"
        seen: set[tuple[object, ...]] = set()
        while errors := self._store.rows(JobErrorRow, where, first, last, last_words):
            for error in errors:
                if any(error.start in spans for spans in ignored):
                    continue
                self._error_ends.append(rows.unpack_spans(error.spans)[0][1] - 1)
                # A header's error comes again for each file that includes it, and some tools end with a summary.
                said = (error.source_file, error.source_line, error.digest)
                if error.source_file is None or said not in seen:
                    seen.add(said)
                    self._count(error)
            if len(seen) > _RECALLED:
                seen.clear()
            first = errors[-1].id + 1
            if self._attempt and len(errors) == _ROWS_IN_STEP:
                self._store.save(self._attempt)
                self._tables.pause()
        self._error_ends.sort()

    def _count_causes(self, step: Step, causes: Sequence[JobCause]) -> None:
        for cause in causes:
            self._count(_error_row(self._tables, cause))
        while causes and self._relays and self._relays[-1][0] >= step.start:
            self._store.delete("failures", "id = ?", self._relays.pop()[1])

    def _count(self, error: JobErrorRow) -> None:
        """Enter a failure. All those of a file are in one attempt, and in the build that was last seen in it."""
        tables = self._tables
        if not self._attempt:
            build = self._store.value(f"SELECT max(id) FROM builds WHERE {_OF_FILE}", *self._ids) or tables.new_build()
            self._attempt = AttemptRow(
                tables.new_id(),
                build,
                rows.JOB,
                0,
                self._size,
                origin=rows.STAND_IN,
                ending="finished",
                status="failed",
            )
        said = (error.status, rows.JOB, "", error.message, None, error.spans, error.digest, error.group_id)
        place = (error.source_file, error.source_line, self._attempt.failures)
        self._attempt.failures += 1
        self._store.save(
            FailureRow(tables.new_id(), self._attempt.id, rows.CERTAIN, True, error.key, None, *said, *place)
        )

    def _sift_traces(self, parts: list[Stretch]) -> None:
        """Take back the traces that a job got over, and those that only repeat a build error.

        The steps after a failed one often print its logs, so their traces stay.
        """
        first_failed = next((part.start for part in parts if part.verdict), 0)
        harmless = _Spans((p.start, p.stop) for p in parts if p.job_passed or (p.passed and p.start < first_failed))
        query = "SELECT f.id, spans, message, kind FROM failures f JOIN groups g ON g.id = group_id WHERE attempt = ?"
        for attempt in self._loose:
            for failure, spans, message, kind in self._store.query(query, attempt):
                start, relays = rows.unpack_spans(spans)[0][0], _RELAYS().match(message)
                repeats = self._error_ends and (kind == "build" or (relays and self._error_ends[0] <= start))
                if repeats or start in harmless:
                    self._store.delete("failures", "id = ?", failure)
                    if not repeats:
                        self._note(Note("outside", "", start))
                elif relays:
                    self._relays.append((start, failure))
                else:
                    self._traces.append(start)
        self._relays.sort()
        self._traces.sort()

    def _steps(
        self, parts: list[Stretch], after_runs: int, echo: Mark | None, *, ends: bool, stamped: bool
    ) -> Iterator[Step]:
        """Yield the text in which to look for causes."""
        judged = any(part.verdict for part in parts)
        for part in parts:
            unfinished = ends and part is parts[-1] and not self._is_explained(part.start, part.stop)
            if part.verdict:
                yield from self._failed_step(part, part.verdict)
            elif unfinished and part.began and part.gave_up:
                yield Step(part.start, part.end, True, part.command)
            elif part.gave_up and not part.passed and (part.began or not judged):
                yield from self._failed_commands(part)
            elif unfinished and (part.began or stamped):
                yield Step(max(part.start, after_runs), part.end, False, part.command)
            elif unfinished and echo and len(parts) == 1:
                yield Step(echo.end, part.end, True, echo.command)

    def _failed_step(self, part: Stretch, verdict: Mark) -> Iterator[Step]:
        error = _last_in(self._error_ends, part.start, part.stop)
        trace = _last_in(self._traces, part.start, part.stop)
        if verdict.says is Says.STOPPED or not self._is_explained(part.start, part.stop):
            yield Step(part.start, part.end, True, part.command, verdict)
        elif self._run_failed(part.start, part.stop):
            return
        elif error is not None and (trace is None or trace < error):
            if part.end - error > NEAR_ERROR:
                yield Step(error, part.end, False, part.command, verdict)
        elif trace is not None and part.end - trace > NEAR_TRACE:
            yield Step(trace + NEAR_ERROR, part.end, error is None, part.command, verdict)

    def _failed_commands(self, part: Stretch) -> Iterator[Step]:
        """A driver repeats a failure at each level, so once one is explained only a clear error is another."""
        start, explained = part.start, self._is_explained(part.start, part.stop)
        for mark in part.gave_up:
            if not self._is_explained(start, mark.end):
                yield Step(start, mark.end, not explained, part.command or mark.command, mark)
                explained = True
            start = mark.end

    def _is_explained(self, start: int, stop: int) -> bool:
        printed = any(_last_in(offsets, start, stop) is not None for offsets in (self._traces, self._error_ends))
        return printed or self._run_failed(start, stop)
