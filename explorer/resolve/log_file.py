"""Enters the events of one file, in order, as attempts and failures. Bazel's own lines go to `Console`."""

from collections.abc import Callable

from typing_extensions import assert_never

from explorer.model.jobs import Mark
from explorer.resolve.console import Console
from explorer.resolve.events import AttemptSeen, Batch, BuildFailed, Event, FailureFound, JobCause, TargetsPassed
from explorer.resolve.failed_job import FailedJob, ReadStep, job_row
from explorer.resolve.file_state import FileState
from explorer.resolve.ids import varied
from explorer.resolve.late_times import enter_times
from explorer.resolve.retries import Folded, fold_run
from explorer.resolve.tables import Tables, own_status
from explorer.resolve.targets import STACKLESS_GROUPS
from explorer.resolve.trees import TreeLog, Trees
from explorer.resolve.unreported import lend_strands, lend_to_reruns
from explorer.resolve.unwritten import Unwritten
from explorer.runners.registry import runner_named
from explorer.scan.events import (
    FORKED_ROWS,
    BuildEnd,
    BuildStopped,
    EarlierTimes,
    ExitStatus,
    Hint,
    Keep,
    LoneFooter,
    Note,
    ShownEarly,
    StreamingBegan,
    Verdict,
    Withdrawn,
)
from explorer.store import rows
from explorer.store.database import Store
from explorer.store.passes import packed_block
from explorer.store.rows import AttemptRow, BodyRow, FailureRow

EVENTS_IN_STEP = 300
"""They take a few milliseconds, which is how long a key may have to wait for the tables."""


class FileResolver:
    def __init__(self, store: Store, state: FileState, log: TreeLog, trees: Trees, pause: Callable[[], None]) -> None:
        self.state, self._store, self._log, self._trees = state, store, log, trees
        self._tables = Tables(store, state.last_id, pause)
        self._unwritten = Unwritten(store)
        self._console = Console(state, self._tables, self._unwritten, self._runner_seen, live=log.live)
        self._body, self._has_taken = 0, False
        self._in_batch: list[tuple[int, int]] = []
        """The batch's attempts, each with how many of its passes came before the batch."""
        self._by_place: dict[tuple[int, str, str], tuple[int, int]] = {}
        """The same, by their start, stream and runner."""

    def take(self, batch: Batch) -> None:
        state, began_after = self.state, self.state.last_id
        self._in_batch, self._by_place = [], {}
        if batch.body:
            self._body = self._tables.new_id()
            self._store.save(BodyRow(self._body, batch.body))
        next_pause, began = EVENTS_IN_STEP, False
        for number, event in enumerate(batch.drain()):
            # An attempt looks passed until its first failure, so it is not shown before that.
            if number >= next_pause and not began:
                next_pause = number + EVENTS_IN_STEP
                self._unwritten.write(held_too=False)
                self._tables.pause()
            self._enter(event)
            began = type(event) in (AttemptSeen, Withdrawn)
        # A build that has only begun may well end in the next batch. Judging it now would mean doing so twice.
        if state.console and (state.console.id <= began_after or not self._has_taken):
            self._console.catch_up()
        self._unwritten.write(held_too=False)
        if ended := state.unfolded - set(state.open.values()):
            self._fold(ended)
        state.last_id, self._has_taken = self._tables.last_id, True

    def settle_past(self) -> None:
        """Before a checkpoint, do for what has ended the work that each append would otherwise do again."""
        state = self.state
        self._console.catch_up()
        if self._log.live:
            self._fold(state.unfolded)
            for attempt in state.folded:
                lend_to_reruns(self._store, (attempt, attempt))
            if state.console:
                state.bare_failures = state.console.adopt_ended(self._tables, state.bare_failures, state.open.values())
        state.last_id = self._tables.last_id
        since, state.first_open = state.first_open, min([state.last_id + 1, *state.open.values(), *state.loose])
        if state.has_job_lines:
            self._job().drop_lines_of_runs(since, state.first_open - 1)
        # A tree's targets may be judged again at any time, and so may runs that are yet to get a target.
        if not (state.in_tree or state.streamed or (state.console and state.console.cut)):
            unjudged = min(state.first_open, state.console.id) if state.console else state.first_open
            lend_strands(self._store, (rows.ids_of_file(since)[0], unjudged - 1))

    def _job(self) -> FailedJob:
        return FailedJob(self._saved(), self._log.size, self.state.loose, self.state.note)

    def end(self, error: str | None, read_step: ReadStep, *, live: bool) -> None:
        """A file that is `live` may still grow, so it is not cut."""
        self._console.end_build(None, live=live)
        self._fold(self.state.unfolded)
        if self.state.has_job_lines:
            self._job().settle(read_step, self.state.first_open, live=live)
        if not any(self._tables.attempt(attempt).failures for attempt in self.state.loose):
            self._drop_loose()
        if error:
            self.state.note(Note("unread", f"only its start was read: {error}", -1))
        self.state.last_id = self._tables.last_id

    def _enter(self, event: Event) -> None:
        state = self.state
        match event:
            case FailureFound():
                self._failure(event)
            case AttemptSeen():
                self._attempt_seen(event)
            case EarlierTimes():
                enter_times(self._saved(), *self._by_place[event.attempt], event)
            case Hint():
                self._console.hint(event)
            case Verdict():
                self._console.verdict(event)
            case TargetsPassed():
                self._console.passed(event, self._body)
            case BuildFailed():
                build = self._console.unsummarised_build()
                build.errors[self._save_failure(event.error, 0, rows.BUILD_ERROR, 0)] = event.place
            case JobCause() | Mark():
                state.has_job_lines = True
                self._store.save(job_row(self._tables, event))
            case BuildEnd():
                state.bazel_spoke = True
                self._console.end_build(event.totals)
                state.streamed &= not event.totals
            case BuildStopped():
                state.stopped = True
            case StreamingBegan():
                state.streamed = state.bazel_spoke = True
                self._runner_seen("bazel")
            case LoneFooter():
                if not state.bazel_spoke:
                    self._console.begins_in_attempt(event)
            case ExitStatus():
                self._exit_status(event)
            case ShownEarly():
                last = self._tables.last_id
                state.shown_early.setdefault(event.key, []).append((last - event.failures + 1, last))
            case Withdrawn():
                self._withdraw(state.shown_early.pop(event.key))
            case Note():
                state.note(event)
            case _:
                assert_never(event)

    def _saved(self) -> Tables:
        """Return the tables, with all that is at hand written to them."""
        self._unwritten.write(held_too=True)
        return self._tables

    def _fold(self, attempts: set[int]) -> None:
        state, tables = self.state, self._saved()
        for attempt in map(tables.attempt, sorted(attempts)):
            if attempt.target is None:
                fold_run(tables, attempt, state.folded.pop(attempt.id, None))
                if attempt.ending == "running":
                    state.folded[attempt.id] = Folded(tables.last_id, len(attempt.blocks), attempt.repeats)
        state.unfolded = state.unfolded - attempts

    # Attempts and failures

    def _attempt_seen(self, seen: AttemptSeen) -> None:
        place = (seen.start, seen.stream, seen.runner)
        known = self.state.open.pop(place, None)
        attempt = self._unwritten.attempt(known) if known else self._begin(seen)
        self._in_batch.append((attempt.id, attempt.passes))
        self._by_place[place] = self._in_batch[-1]
        if seen.ending == "running" or runner_named(seen.runner).whole_file:
            self.state.open[place] = attempt.id
        attempt.stop = seen.end if seen.end > seen.start else self._log.size
        attempt.ending, attempt.accounted, attempt.repeats = seen.ending, seen.accounted, seen.repeats
        if seen.totals is not None:
            attempt.totals = rows.as_json(seen.totals)
        if seen.unlisted is not None:
            attempt.unlisted = rows.as_json(seen.unlisted)
        for status, count in seen.counts.items():
            attempt.count_tests(status, count)
        if seen.passes:
            attempt.passes += seen.passes[0]
            attempt.blocks += packed_block(self._body, *seen.passes)
        self._touch(attempt)

    def _touch(self, attempt: AttemptRow) -> None:
        attempt.status = own_status(attempt)
        if attempt.target is None:
            if attempt.failures > (not attempt.repeats):
                self.state.unfolded.add(attempt.id)
        elif attempt.origin == rows.ON_DISK:
            self._trees.touch(attempt.build, attempt.target)
        elif self.state.console and attempt.build == self.state.console.id:
            self.state.console.touched[attempt.target] = True

    def _begin(self, seen: AttemptSeen) -> AttemptRow:
        state, tables, loose = self.state, self._tables, runner_named(seen.runner).stand_in
        attempt = AttemptRow(0, 0, seen.runner, seen.start, 0, seen.target or None, seen.shard, seen.shards, seen.run)
        console = None
        if loose:
            state.kind = state.kind or seen.runner
        else:
            self._runner_seen(seen.runner)
        if loose and state.loose:  # the streams of one log are one build
            attempt.build = self._unwritten.attempt(state.loose[0]).build
        elif attempt.target and seen.on_disk:
            self._trees.place(attempt, self._log, is_first=not state.attempts)
            state.in_tree = True
        elif attempt.target or state.streamed:
            console = self._console.unsummarised_build()
            attempt.build = console.id
        else:
            attempt.build = tables.new_build()
        attempt.id = tables.new_id()
        if not state.attempts:
            state.first_attempt = attempt.id
        if console and attempt.target:
            console.first_attempt = console.first_attempt or (attempt.id, attempt.start)
        elif console:
            attempt.runner = "bazel"
            if not console.streamed:
                console.streamed = True
                self._store.execute("UPDATE builds SET streamed = 1 WHERE id = ?", console.id)
        if loose:
            state.loose.append(attempt.id)
        state.attempts, state.last_start = state.attempts + 1, seen.start
        self._unwritten.add(attempt, hold=bool(console and attempt.target and not seen.repeats))
        return attempt

    def _failure(self, found: FailureFound) -> None:
        assert found.attempt is not None
        attempt_id, passes_before = self._in_batch[found.attempt]
        attempt = self._unwritten.attempt(attempt_id)
        role = rows.STACKLESS if found.group.id in STACKLESS_GROUPS else rows.CERTAIN
        if found.keep is Keep.SUSPECT and attempt.target:
            strong = found.shown and (attempt.ending != "finished" or found.status == "crashed")
            role = rows.SUSPECT if strong else rows.WEAK_SUSPECT
        if self._log.place:  # two attempts may begin with the very same bytes
            found = found._replace(key=varied(found.key, f"{attempt.shard} {attempt.run} {attempt.number}"))
        self._save_failure(found, attempt_id, role, passes_before)
        if role != rows.WEAK_SUSPECT:
            attempt.count_failures(found.status, found.test is not None)
            self.state.bare_failures += attempt.target is None and found.keep is not Keep.LOOSE
        self._touch(attempt)

    def _save_failure(self, found: FailureFound, attempt: int, role: int, passes_before: int) -> int:
        ordinal = found.ordinal + passes_before - FORKED_ROWS if found.ordinal >= FORKED_ROWS else found.ordinal
        source_file, source_line = found.location or (None, None)
        row = FailureRow(
            self._tables.new_id(),
            attempt,
            role,
            role not in (rows.WEAK_SUSPECT, rows.BUILD_ERROR),
            found.key,
            found.test,
            found.status,
            found.runner,
            found.stream,
            found.message,
            found.seconds,
            found.spans,
            found.digest,
            self._tables.save_group(found.group),
            source_file,
            source_line,
            ordinal,
            found.repeats,
            self._tables.save_group(found.strand) if found.strand else None,
            found.arguments,
        )
        self._unwritten.add_failure(row)
        return row.id

    def _withdraw(self, shown: list[tuple[int, int]]) -> None:
        store = self._saved().store
        attempt = self._unwritten.attempt(store.value("SELECT attempt FROM failures WHERE id = ?", shown[0][0]))
        for ids in (some for first, last in shown for some in store.slices("failures", first, last)):
            store.delete("failures", "id BETWEEN ? AND ?", *ids)
            self._tables.pause()
        self.state.folded.pop(attempt.id, None)
        before = attempt.failures
        self._tables.recount(attempt)
        self.state.bare_failures -= min(self.state.bare_failures, before - attempt.failures)
        self._touch(attempt)

    def _exit_status(self, status: ExitStatus) -> None:
        """The files beside a log speak of its first attempt. Bazel's own verdict outranks the XML."""
        if self.state.attempts and self._log.place:
            attempt = self._unwritten.attempt(self.state.first_attempt)
            if attempt.origin == rows.ON_DISK and (status.verdict or not attempt.recorded):
                attempt.exit_failed, attempt.recorded = status.failed or self._log.place.retried, status.verdict
                self._touch(attempt)

    def _runner_seen(self, runner: str) -> None:
        """The first runner names the file's kind, and shows that the traces before it were not all there is."""
        state = self.state
        if state.kind is None or runner_named(state.kind).stand_in:
            state.kind = runner
        for attempt in state.loose:
            for (spans,) in self._store.query("SELECT spans FROM failures WHERE attempt = ?", attempt):
                state.note(Note("outside", "", rows.unpack_spans(spans)[0][0]))
        if state.loose:
            self._drop_loose()

    def _drop_loose(self) -> None:
        state = self.state
        for attempt in state.loose:
            self._saved().store.delete("builds", "id = (SELECT build FROM attempts WHERE id = ?)", attempt)
            self._tables.drop(attempt)
            state.attempts -= 1
            state.unfolded.discard(attempt)
        state.open = {place: attempt for place, attempt in state.open.items() if attempt not in state.loose}
        state.loose = []
