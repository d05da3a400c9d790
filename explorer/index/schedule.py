"""Divides files into pieces, and returns their outcomes in order whatever order the workers finish in.

A large log is cut at markers that begin a run, and each piece is read as if nothing came before it. The piece before
reports whether that was true. Where it was not, the guess is dropped and the piece is read again from the state
handed over, so the records never depend on the cuts.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from typing import NamedTuple

from explorer.errors import ExploreError
from explorer.formats.openers import OPENERS
from explorer.index.pool import Pool
from explorer.index.task import Outcome, Task
from explorer.index.tuning import Tuning
from explorer.source.reader import open_source

FILES_IN_BUNDLE = 200


class _Job(NamedTuple):
    tasks: list[Task]
    numbers: list[int]
    afresh: bool
    """It may be started before the job ahead of it is done."""


def read_here(task: Task) -> Outcome:
    from explorer.index.piece import read_piece

    return read_piece(task)


def _pieces(whole: Task, tuning: Tuning) -> Iterator[tuple[Task, bool]]:
    """Yield the pieces of one file, each with whether it begins at an opening marker."""
    start, afresh, step = whole.start, True, tuning.first_piece
    try:
        source = open_source(whole.location)
        try:
            while not whole.echo and whole.stop - start > step:
                ahead = source.read(start + step, min(tuning.first_piece, whole.stop - start - step))
                found = next((at for opener in OPENERS if (at := ahead.find(opener)) >= 0), None)
                stop, state = start + step + (found or 0), whole.state if start == whole.start else None
                yield (
                    whole._replace(start=start, stop=stop, then="pause" if found is None else "split", state=state),
                    afresh,
                )
                start, afresh, step = stop, found is not None, tuning.piece
        finally:
            source.close()
    except ExploreError:
        pass  # the last piece meets the same error, and reports it
    yield whole._replace(start=start, state=whole.state if start == whole.start else None), afresh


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


def outcomes(
    files: list[Task], tuning: Tuning, pool: Pool | None, cancelled: Callable[[], bool]
) -> Iterator[tuple[int, Task, Outcome]]:
    """Yield each piece's file number, task and outcome, in order."""
    jobs = _jobs(files, tuning)
    ahead: deque[tuple[_Job, Future[list[Outcome]] | None]] = deque()
    previous, state, guessing = -1, None, True
    while not cancelled():
        while len(ahead) < (2 * pool.jobs + 1 if pool else 1) and (job := next(jobs, None)):
            early = pool and job.afresh and (guessing or job.tasks[0].start == files[job.numbers[0]].start)
            ahead.append((job, pool.submit(job.tasks) if pool and early else None))
        if not ahead:
            return
        job, future = ahead.popleft()
        tasks = job.tasks
        if job.numbers[0] == previous:
            # A wrong guess costs a worker, so guessing pauses until a cut turns out to be right.
            guessing = state is None if job.afresh else guessing
            if state is not None:
                tasks = [tasks[0]._replace(state=state)]
                if future:
                    future.cancel()
                future = None
        try:
            done = (future or pool.submit(tasks)).result() if pool else [read_here(task) for task in tasks]
        except CancelledError:
            return
        previous, state = job.numbers[-1], done[-1].state
        yield from zip(job.numbers, tasks, done, strict=True)
