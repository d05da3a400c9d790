"""Divides files into pieces, and returns their outcomes in order whatever order the workers finish in.

A large log is cut at markers that begin a run, and each piece is read as if nothing came before it. Inside a long run,
a piece is read from a guess at the state. The piece before reports whether either was true. Where it was not, the piece
is read again from the state handed over, so the records never depend on the cuts.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice

from explorer.errors import ExploreError
from explorer.index.piece import identify, read_piece
from explorer.index.pool import Pool
from explorer.index.task import Outcome, Task
from explorer.index.tuning import Tuning
from explorer.runners.registry import all_runners
from explorer.source.reader import Snapshot, open_source

FILES_IN_BUNDLE = 200
LONGEST_REST = 32
LARGE_STATE, _TEXT_FOR_STATE = 100 << 10, 60
_PROBE = 256 << 10
"""How far a cut may be moved to the start of a run."""


@dataclass(slots=True)
class _Job:
    tasks: list[Task]
    numbers: list[int]
    afresh: bool
    """It begins a file, or at a marker that begins a run."""
    future: Future[list[Outcome]] | None = None

    def withdraw(self) -> None:
        if self.future:
            self.future.cancel()
        self.future = None

    def lengthen(self, following: "_Job") -> None:
        """Take in the next piece of the same file."""
        self.withdraw()
        following.withdraw()
        self.tasks = [self.tasks[0]._replace(stop=following.tasks[0].stop, then=following.tasks[0].then)]


def _run_start(text: bytes) -> int | None:
    """Return where a run seems to begin, by the outermost runner that a text shows."""
    for runner in sorted(all_runners(), key=lambda runner: runner.level):
        if any(sign in text for sign in runner.entry_signs):
            return None
        for marker in runner.cut_at:
            if (at := text.find(marker)) >= 0:
                return at
    return None


def _pieces(whole: Task, tuning: Tuning) -> Iterator[tuple[Task, bool]]:
    """Yield the pieces of one file, each with whether it begins at an opening marker."""
    piece, start, afresh, step = whole, whole.start, True, tuning.first_piece
    # After an error, the last piece meets the same one, and reports it.
    with suppress(ExploreError), closing(open_source(whole.location)) as source:
        dialect, kind = identify(Snapshot(source, whole.size), whole.size, whole.location.hole)
        piece = whole = whole._replace(dialect=None if kind else dialect)
        while whole.stop - start > step:
            found = _run_start(source.read(start + step, min(tuning.first_piece, _PROBE, whole.stop - start - step)))
            stop, then = start + step + (found or 0), "pause" if found is None else "split"
            yield piece._replace(stop=stop, then=then), afresh
            piece, start, afresh = whole._replace(start=stop, state=None), stop, found is not None
            # Pieces shrink towards the end, so that the workers finish together.
            step = min(tuning.piece, max(tuning.first_piece, (whole.stop - start) // 4))
    yield piece, afresh


def _jobs(files: Iterable[Task], tuning: Tuning) -> Iterator[_Job]:
    bundle, weight = _Job([], [], True), 0
    for number, whole in enumerate(files):
        size = whole.stop - whole.start
        if size <= tuning.first_piece:
            bundle.tasks.append(whole)
            bundle.numbers.append(number)
            weight += size
        if bundle.tasks and (weight + size > tuning.first_piece or len(bundle.tasks) == FILES_IN_BUNDLE):
            yield bundle
            bundle, weight = _Job([], [], True), 0
        if size > tuning.first_piece:
            for task, afresh in _pieces(whole, tuning):
                yield _Job([task], [number], afresh)
    if bundle.tasks:
        yield bundle


class _Reading:
    """What the pieces of the current file have shown so far."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.state: bytes | None = None
        self.forks: tuple[bytes, ...] = ()
        self.shape: str | None = None
        self.misses = self.rest = 0
        """A wrong guess keeps a worker from useful work, so each one in a row doubles the pieces read without."""

    def early(self, job: _Job, whole: Task) -> list[Task] | None:
        """Return a job's tasks as they can be started before their turn, if they can."""
        task = job.tasks[0]
        if task.start == whole.start or (job.afresh and (job.numbers[0] != self.number or not self.rest)):
            return job.tasks
        inner = task.then == "pause" and task.stop < whole.stop and not job.afresh
        if inner and job.numbers[0] == self.number and self.shape and not self.rest:
            return [task._replace(state=(self.state, *self.forks)[-1], guess=True)]
        return None

    def outweighs(self, task: Task) -> bool:
        """Say whether handing on the state would be much of a piece's cost, as when many failures await reports."""
        size = 0 if self.shape else len(self.state or b"")
        return size > LARGE_STATE and size * _TEXT_FOR_STATE > task.stop - task.start

    def judge(self, *, right: bool) -> None:
        self.misses = 0 if right else self.misses + 1
        self.rest = 0 if right else min(2 ** (self.misses - 1), LONGEST_REST)

    def take(self, outcome: Outcome) -> None:
        self.shape, self.rest = outcome.shape, max(0, self.rest - 1)
        if outcome.presumed and outcome.state:
            self.forks += (outcome.state,)
        else:
            self.state, self.forks = outcome.state, ()


def outcomes(
    files: list[Task], tuning: Tuning, pool: Pool | None, cancelled: Callable[[], bool]
) -> Iterator[tuple[int, Task, Outcome]]:
    """Yield each piece's file number, task and outcome, in order."""
    jobs, ahead, reading = _jobs(files, tuning), deque[_Job](), _Reading(-1)
    with suppress(CancelledError):
        while not cancelled():
            ahead += islice(jobs, (2 * pool.jobs + 1 if pool else 1) - len(ahead))
            if not ahead:
                return
            job = ahead.popleft()
            continues = job.numbers[0] == reading.number and reading.state is not None
            reading = reading if job.numbers[0] == reading.number else _Reading(job.numbers[-1])
            while continues and reading.outweighs(job.tasks[0]) and job.tasks[0].stop < files[reading.number].stop:
                job.lengthen(ahead.popleft() if ahead else next(jobs))
            tasks = [job.tasks[0]._replace(state=reading.state, forks=reading.forks)] if continues else job.tasks
            done = _awaited(job, tasks, ahead, reading, pool, files) if pool else [read_piece(task) for task in tasks]
            reading.take(done[-1])
            yield from zip(job.numbers, tasks, done, strict=True)


def _awaited(
    job: _Job, tasks: list[Task], ahead: deque[_Job], reading: _Reading, pool: Pool, files: list[Task]
) -> list[Outcome]:
    """Return a job's outcomes, keeping the other workers busy meanwhile."""
    guessed, right = None, False
    if job.future and tasks is not job.tasks:
        guessed = None if job.afresh or not reading.shape else job.future.result()
        right = bool(guessed and guessed[0].presumed == reading.shape)
        reading.judge(right=right)
        if not right:
            job.withdraw()
            for later in (later for later in ahead if not later.afresh):
                later.withdraw()
    future = job.future or pool.submit(tasks)
    for later in ahead:
        if not later.future and (early := reading.early(later, files[later.numbers[0]])):
            later.future = pool.submit(early)
    return guessed if guessed and right else future.result()
