"""Many runs as one grid of tests by runs. It opens one run's index at a time, and stores nothing of its own."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from explorer.analysis.steps import error_step, may_be_worse
from explorer.errors import ExploreError
from explorer.index.files import is_pipe
from explorer.model.runs import Failure
from explorer.pacing import give_way
from explorer.resolve.retries import UNREPORTED
from explorer.source.inputs import is_remote
from explorer.source.run_paths import Logins, run_names, run_paths
from explorer.store.database import StoreError
from explorer.workspace.history_grid import Grid
from explorer.workspace.known_file import KnownFile
from explorer.workspace.records import Records
from explorer.workspace.run_results import Failed, failures_in, read_column
from explorer.workspace.stories import Cause, Run, Story, Told, folded
from explorer.workspace.views import Detail, Hit, Progress
from explorer.workspace.workspace import Workspace

MOST_MEASURED = 1000
"""How many failures have their errors read from the logs, to tell whether they got worse."""
TELLING_REST = 4
"""While runs are read, this many times as long goes to reading as to telling what has been read so far."""


class History:
    """`load` it on one thread, and read `told` on any."""

    def __init__(
        self,
        paths: Sequence[str],
        known: KnownFile,
        *,
        matrix: bool = False,
        jobs: int | None = None,
        stdin_fd: int = 0,
    ) -> None:
        self.paths, self.known_file, self.matrix = list(paths), known, matrix
        self._jobs, self._stdin_fd = jobs, stdin_fd
        self._logins, self._stopped = Logins(), threading.Event()
        self._runs: list[Run] = []
        self._grid = Grid(0)
        self._reading: Workspace | None = None
        self._pipes: dict[int, Workspace] = {}
        """A pipe can be read only once, so its workspace stays open."""
        self._open: set[Workspace] = set()
        self._warnings: list[str] = []
        self._values: dict[int, set[int]] = {}
        """By row, up to two of the `Failed.values` that it has had."""
        self._excused: Callable[[Story], Story] | None = None
        self.told = Told((), matrix)

    def __enter__(self) -> "History":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def connect(self) -> None:
        """Find the runs, and do whatever may prompt the user."""
        paths = run_paths(self.paths, self._logins)
        self._runs = [Run(name, path) for name, path in zip(run_names(paths), paths, strict=True)]
        for path in filter(is_remote, paths):
            with suppress(ExploreError):  # Its run is marked when its turn comes.
                self._logins.session(path)
        self._grid = Grid(len(paths))
        self.told = Told(tuple(self._runs), self.matrix)

    def close(self) -> None:
        """Stop loading. Any thread may call it, more than once."""
        self._stopped.set()
        for workspace in self._open.copy():
            workspace.close()
        self._logins.close()

    @property
    def progress(self) -> Progress:
        """That of the run which is being read."""
        done = sum(run.state != "waiting" for run in self._runs)
        _, read, total, _ = reading.progress if (reading := self._reading) else Progress("", 0, None, False)
        phase = f"run {done + 1} of {len(self._runs)}" if done < len(self._runs) else "comparing"
        return Progress(phase, read if total else 0, total, self.told.finished)

    # Reading

    def load(self, *, as_it_comes: bool = False) -> None:
        """Read the last run first, since what fails now matters most."""
        next_telling = 0.0
        for at in reversed(range(len(self._runs))):
            try:
                with self._opened(at) as workspace:
                    self._read(at, workspace)
            except ExploreError as error:
                if isinstance(error, StoreError) and not self._stopped.is_set():
                    raise
                self._runs[at] = self._runs[at]._replace(state="unreadable", warnings=(str(error),))
            if self._stopped.is_set():
                return
            if as_it_comes and (began := time.monotonic()) >= next_telling:
                self._tell(self._grid.failure_stories(self._runs, matrix=self.matrix), finished=False)
                next_telling = time.monotonic() + TELLING_REST * (time.monotonic() - began)
        if all(run.state == "unreadable" for run in self._runs):
            first, count = self._runs[0].warnings[0], len(self._runs)
            raise ExploreError(first if count == 1 else f"none of the {count:,} runs can be read ({first})")
        stories = self._grid.failure_stories(self._runs, matrix=self.matrix)
        if not self.matrix:
            stories += self._grid.slower_stories()
            if as_it_comes:
                self._tell(stories, finished=False)
            stories = self._with_worse(stories)
        self._tell(stories, finished=True)

    def open_run(self, at: int) -> Workspace:
        """Return a run's workspace, not yet loaded. Give it to `close_run` afterwards."""
        if at in self._pipes:
            return self._pipes[at]
        if is_remote(path := self._runs[at].path):
            self._logins.session(path)
        workspace = Workspace([path], jobs=self._jobs, stdin_fd=self._stdin_fd)
        self._open.add(workspace)
        if is_pipe(path) or path == "/dev/stdin":
            self._pipes[at] = workspace
        return workspace

    def close_run(self, workspace: Workspace) -> None:
        if workspace not in self._pipes.values():
            self._open.discard(workspace)
            workspace.close()

    @contextmanager
    def _opened(self, at: int) -> Iterator[Workspace]:
        workspace = self._reading = self.open_run(at)
        try:
            if self._stopped.is_set():
                raise ExploreError("the history was closed")
            workspace.load()
            yield workspace
        finally:
            self._reading = None
            self.close_run(workspace)

    def _read(self, at: int, workspace: Workspace) -> None:
        store, overview = workspace.indexer.store, workspace.overview()
        failures = list(failures_in(store, self._grid.rows))
        self._grid.columns[at] = read_column(store, self._grid.rows, failures)
        found = overview.tests or overview.all_targets or overview.unlisted or overview.failures
        state = "cut" if overview.incomplete else "read" if found else "empty"
        is_latest = found and all(run.state in ("empty", "unreadable") for run in self._runs[at + 1 :])
        for failed in failures:
            if failed.values is not None and len(values := self._values.setdefault(failed.row, set())) < 2:
                values.add(failed.values)
        fresh = [each for each in failures if self.matrix or each.row not in self._grid.causes]
        if self.known_file.entries and (fresh or is_latest or self.matrix):
            workspace.use_known(self.known_file)
            self._note_stale(workspace.known.warnings, first=bool(is_latest))
        self._note_causes(at, workspace, fresh)
        size = sum(file.size for file in workspace.files() if not file.skipped)
        self._runs[at] = self._runs[at]._replace(state=state, warnings=tuple(overview.warnings), size=size)

    def _note_stale(self, warnings: Sequence[str], *, first: bool) -> None:
        """An entry is stale if it is so in the latest run or, in a matrix, in every configuration."""
        if first:
            self._warnings = list(warnings)
        elif self.matrix:
            also = set(warnings)
            self._warnings = [warning for warning in self._warnings if warning in also]

    def _note_causes(self, at: int, workspace: Workspace, failures: Sequence[Failed]) -> None:
        """A test is excused only if each of its failures is, in its last failing run or in every configuration."""
        causes, by_id = self._grid.causes, {each.id: each for each in failures}
        problems, titles = workspace.problems, dict[str, tuple[str, str]]()
        for failure in Records(workspace.indexer).failures_at(list(by_id)):
            failed, reason = by_id[failure.row], workspace.known.reason(failure)
            old = causes.get(failed.row)
            is_better = old and old.run == at and not old.message and not _is_unreported(failure)
            if old is None or (old.known and not reason) or (is_better and bool(old.known) == bool(reason)):
                if (problem := problems.id_of(failure)) not in titles:
                    found = problems.of(failure)
                    titles[problem] = (found.subject, found.title) if found else ("", failure.group.title)
                message = "" if _is_unreported(failure) else failure.message
                causes[failed.row] = Cause(
                    at, failure.id, problem, *titles[problem], failure.group.title, message, reason
                )
                self._grid.suites[failed.row] = failed.suite

    def _tell(self, stories: Sequence[Story], *, finished: bool) -> None:
        stories = list(map(self._excused, stories)) if self._excused else stories
        counts = Counter("known" if story.known else story.verdict or "" for story in stories)
        runs, tests = tuple(self._runs), self._grid.count_tests()
        folds = folded(stories, runs, matrix=self.matrix)
        self.told = Told(runs, self.matrix, folds, tests, finished, tuple(self._warnings), counts)

    def use_known(self, known: KnownFile) -> None:
        """Take the list again, after entries were added to it."""

        def excused(story: Story) -> Story:
            if (cause := story.cause) is None or cause.known:
                return story
            entries = known.entries_for(story.test, story.target)
            fitting = (each.reason for each in entries if any(map(each.fits_message, (cause.symptom, cause.message))))
            return replace(story, cause=cause._replace(known=next(fitting, None)))

        self.known_file, self._excused = known, excused
        if self.told.finished:
            self._tell([story for fold in self.told.folds for story in fold.stories], finished=True)

    # Errors are not in the index, so they are read from the logs, and only where they may have grown.

    def _with_worse(self, stories: list[Story]) -> list[Story]:
        varying = [each for each in stories if each.verdict == "always" and len(self._values.get(each.row, ())) > 1]
        if len(varying) > MOST_MEASURED:
            self._warnings.append(
                f"the values of {len(varying):,} failures change between runs;"
                f" only the first {MOST_MEASURED:,} were checked for a growing error"
            )
            del varying[MOST_MEASURED:]
        errors: dict[tuple[int, int], float | None] = {}
        self._measure({(at, each.row) for each in varying for at in (each.failed[0], each.failed[-1])}, errors)
        grown = [
            s for s in varying if may_be_worse(errors.get((s.failed[0], s.row)), errors.get((s.failed[-1], s.row)))
        ]
        self._measure({(at, each.row) for each in grown for at in each.failed} - errors.keys(), errors)
        worse = {}
        for story in grown:
            series = tuple(errors.get((at, story.row)) for at in range(len(self._runs)))
            if step := error_step(series):
                worse[story.row] = replace(story, verdict="worse", since=step.since, step=step, series=series)
        return [worse.get(story.row, story) for story in stories]

    def _measure(self, cells: Collection[tuple[int, int]], errors: dict[tuple[int, int], float | None]) -> None:
        """Add the largest error in each of some cells, which are given as a run and a row."""
        from explorer.analysis.worsening import largest_error

        by_values: dict[tuple[int, int], float | None] = {}
        for at in sorted({at for at, _ in cells}):
            try:
                with self._opened(at) as workspace:
                    for failed in failures_in(workspace.indexer.store, self._grid.rows):
                        if failed.values is None or (at, failed.row) not in cells:
                            continue
                        if (key := (failed.row, failed.values)) not in by_values:
                            give_way()
                            failure = Records(workspace.indexer).failures_at([failed.id])[0]
                            by_values[key] = largest_error(workspace.detail(failure).mismatches)
                        both = (errors.get((at, failed.row)), by_values[key])
                        errors[at, failed.row] = max(filter(None, both), default=None)
            except ExploreError as error:
                self._warnings.append(f"{self._runs[at].name}: its errors were not measured: {error}")

    # Answers

    def quiet_stories(self) -> Iterator[Story]:
        """Yield each test that has no verdict."""
        return self._grid.quiet_stories({story.row for fold in self.told.folds for story in fold.stories})

    def seconds(self, story: Story) -> list[float | None]:
        return self._grid.seconds_of(story.row)

    def failure_in(self, workspace: Workspace, story: Story) -> Failure | None:
        """Return a test's failure in the loaded workspace of one run. A try that has a report comes first."""
        ids = [each.id for each in failures_in(workspace.indexer.store, self._grid.rows) if each.row == story.row]
        return min(Records(workspace.indexer).failures_at(ids), key=_is_unreported, default=None)

    def pass_in(self, workspace: Workspace, story: Story) -> Hit | None:
        """Return where a test or target that did not fail is listed in the loaded workspace of one run."""
        if story.test is None:
            targets = enumerate(workspace.targets())
            hits = (
                Hit(t.name, "target", (), t.status, None, t.name, at) for at, t in targets if t.name == story.target
            )
            return next(hits, None)
        for at, test in enumerate(workspace.tests()):
            if test.attempt.target == story.target and self._grid.rows.of_tests(story.target, [test.name]) == [
                story.row
            ]:
                return Hit(test.name, "test", (), test.status, None, story.target, at)
        return None

    def detail(self, story: Story, at: int) -> Detail:
        """Read a test's failure in one run."""
        workspace = self.open_run(at)
        try:
            workspace.load()
            if (failure := self.failure_in(workspace, story)) is None:
                raise ExploreError(f"{self._runs[at].name} has changed since it was read; open the history again")
            return workspace.detail(failure)
        finally:
            self.close_run(workspace)


def _is_unreported(failure: Failure) -> bool:
    return int(failure.group.id, 16) in UNREPORTED
