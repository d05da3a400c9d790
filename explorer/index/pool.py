"""Runs pieces in child processes."""

import os
import threading
import traceback
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress

from explorer.errors import BugError, ExploreError
from explorer.index import children
from explorer.index.piece import read_piece
from explorer.index.task import Outcome, Task

MOST_WORKERS = 16
"""By default. More gain nothing, since one process gathers their results."""
Worker = children.Child[list[Task], list[Outcome]]


def default_jobs() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, MOST_WORKERS)


def read_pieces(tasks: list[Task]) -> list[Outcome]:
    try:
        return [read_piece(task) for task in tasks]
    except Exception:
        raise BugError(f"a worker failed on {tasks[0].location.path}:\n{traceback.format_exc()}") from None


class Pool:
    """Each thread keeps one worker busy. A worker that dies is replaced once, and its pieces are read again."""

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self._threads, self._lock, self._closed = ThreadPoolExecutor(jobs), threading.Lock(), False
        self._started: list[Worker] = []
        self._idle: list[Worker] = []
        with suppress(OSError):
            while len(self._idle) < jobs:
                self._idle.append(self._start(fork=children.can_fork()))

    def submit(self, tasks: list[Task]) -> Future[list[Outcome]]:
        with self._lock:
            if self._closed:
                raise CancelledError
            return self._threads.submit(self._read, tasks)

    def close(self) -> None:
        with self._lock:
            self._closed, workers, self._started = True, self._started, []
        for worker in workers:
            worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()

    def _start(self, *, fork: bool = False) -> Worker:
        self._started.append(worker := children.Child(read_pieces, fork=fork))
        return worker

    def _read(self, tasks: list[Task]) -> list[Outcome]:
        for first_try in (True, False):
            with suppress(OSError):
                with self._lock:
                    if self._closed:
                        raise CancelledError
                    worker = self._idle.pop() if first_try and self._idle else self._start()
                answer = worker.ask(tasks)
                self._idle.append(worker)
                return answer
        advice = "the machine may be out of memory or processes; try --jobs 1"
        raise ExploreError(f"a worker died twice on {tasks[0].location.path}: {advice}")
