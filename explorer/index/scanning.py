"""Has the unread bytes of some files scanned, and hands over what they held in order."""

import threading
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from explorer.index.children import can_fork
from explorer.index.files import IndexedFile
from explorer.index.piece import read_piece
from explorer.index.pool import Pool, default_jobs
from explorer.index.reports import read_large_report
from explorer.index.schedule import outcomes
from explorer.index.task import Outcome, Task
from explorer.index.tuning import Tuning
from explorer.source.clean import AFTER

COST_OF_A_FILE = 24 << 10
"""Opening a file takes about as long as scanning this many bytes."""
WARM_UP = 128 << 10
"""So much is read once for nothing before the workers are forked, so that they inherit its compiled patterns."""
LIVE_STEP = 32 << 10
"""A followed log is read again from its checkpoint, which moves once this much has been appended."""


class Piece(NamedTuple):
    file: IndexedFile
    outcome: Outcome
    size: int
    is_last: bool = False
    checkpoint: int | None = None
    """The offset at which it ends, if the file can be read on from there."""


def _task(file: IndexedFile, tuning: Tuning) -> Task:
    assert file.entry.location
    size, checkpoint = file.entry.size, file.checkpoint
    start, state = (checkpoint.offset, checkpoint.scanning) if checkpoint else (0, None)
    label = file.place and file.place.label
    label = label and label.encode(errors="replace").decode()
    # A marker near the end may read differently once more has been written, so the checkpoint lies before that part.
    far = size - AFTER - start >= (min(LIVE_STEP, tuning.piece) if file.live else tuning.piece)
    stop, then = (size - AFTER, "show" if file.live else "pause") if far else (size, _ending(file))
    echoes = tuple(echo.location for echo in file.echoes if echo.location)
    return Task(file.entry.location, size, start, stop, then, state, label, echoes, tuning.chunk, tuning.bulk)


def _ending(file: IndexedFile) -> str:
    return "running" if file.live else "finish"


class Scanning:
    def __init__(self, files: Sequence[IndexedFile], tuning: Tuning, stopped: threading.Event) -> None:
        self.files, self._tuning, self._stopped = files, tuning, stopped
        self._tasks = [_task(file, tuning) for file in files]
        self._pool: Pool | None = None
        self.size = sum(task.size - task.start for task in self._tasks)
        self.work = self.size + COST_OF_A_FILE * len(files)

    def pieces(self) -> Iterator[Piece]:
        tuning = self._tuning
        if self.work > tuning.in_process:
            if can_fork():
                first = self._tasks[0]
                read_piece(first._replace(stop=min(first.stop, first.start + WARM_UP), then="pause"))
            self._pool = Pool(min(tuning.jobs or default_jobs(), 1 + self.work // tuning.piece))
        try:
            done = None
            for number, task, outcome in outcomes(self._tasks, tuning, self._pool, self._stopped.is_set):
                if number != done:
                    for piece in self._pieces(self.files[number], self._tasks[number], task, outcome):
                        done = number if piece.is_last else None
                        yield piece
        finally:
            self.close()

    def _pieces(self, file: IndexedFile, whole: Task, task: Task, outcome: Outcome) -> Iterator[Piece]:
        if outcome.error or outcome.kind:  # no later piece adds to it
            reached = task.start
            for batch, offset in read_large_report(task, outcome) if outcome.left_to_parent else ():
                yield Piece(file, outcome._replace(batches=[batch]), max(0, offset - reached))
                reached = max(reached, offset)
            yield Piece(file, outcome, task.size - reached, is_last=True)
        elif task.stop < whole.stop or whole.stop == whole.size:
            yield Piece(file, outcome, task.stop - task.start, is_last=task.stop == whole.stop)
        else:
            yield Piece(file, outcome, task.stop - task.start, checkpoint=task.stop)
            tail = whole._replace(start=task.stop, stop=task.size, then=_ending(file), state=outcome.state)
            yield Piece(file, read_piece(tail), task.size - task.stop, is_last=True)

    def close(self) -> None:
        """Make `pieces` end soon. Any thread may call it."""
        if pool := self._pool:
            pool.close()
