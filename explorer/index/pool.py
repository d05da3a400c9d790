"""Runs pieces in child processes."""

import os
import pickle
import threading
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

import zstandard

from explorer.errors import BugError, ExploreError
from explorer.index import children
from explorer.index.children import Child

if TYPE_CHECKING:
    from explorer.index.task import Outcome, Task

MOST_WORKERS = 16
"""By default. More gain nothing, since one process gathers their results."""


def default_jobs() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, MOST_WORKERS)


class _Answer(Future[Any]):
    """It stays packed until its turn, since many may wait, and unpacked events take far more room."""

    def result(self, timeout: float | None = None) -> "list[Outcome]":
        if isinstance(answer := self._unpacked, BugError):
            raise answer
        return answer

    @cached_property
    def _unpacked(self) -> "list[Outcome] | BugError":
        answer: list[Outcome] | BugError = pickle.loads(zstandard.decompress(super().result()))
        return answer


class Pool:
    """Each thread keeps one worker busy. A worker that dies is replaced once, and its pieces are read again."""

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self._queue: SimpleQueue[tuple[list[Task], _Answer] | None] = SimpleQueue()
        self._children: set[Child] = set()
        self._lock = threading.Lock()
        self._closed = False
        forked: list[Child | None] = []
        with suppress(OSError):
            while len(forked) < jobs and children.can_fork():
                forked.append(self._start(fork=True))
        for child in forked + [None] * (jobs - len(forked)):
            threading.Thread(target=self._serve, args=(child,), daemon=True).start()

    def submit(self, tasks: "list[Task]") -> "Future[list[Outcome]]":
        future = _Answer()
        with self._lock:
            if self._closed:
                future.cancel()
            self._queue.put((tasks, future))
        return future

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._children:
                child.kill()
            for _ in range(self.jobs):
                self._queue.put(None)

    def _start(self, *, fork: bool = False) -> Child:
        with self._lock:
            if self._closed:
                raise OSError("stopped")
            self._children.add(child := children.start(fork=fork))
        return child

    def _stop(self, child: Child | None) -> None:
        if child:
            with self._lock:
                self._children.discard(child)
            child.kill()
            child.reap()

    def _serve(self, child: Child | None) -> None:
        with suppress(OSError):
            child = child or self._start()
        while job := self._queue.get():
            tasks, future = job
            if not future.set_running_or_notify_cancel():
                continue
            for last_try in (False, True):
                try:
                    child = child or self._start()
                    pickle.dump(tasks, child.requests)
                    child.requests.flush()
                    future.set_result(pickle.load(child.answers))
                    break
                except (OSError, EOFError, pickle.UnpicklingError):
                    self._stop(child)
                    child = None
                    if last_try:
                        advice = "the machine may be out of memory or processes; try --jobs 1"
                        future.set_exception(ExploreError(f"a worker died twice on {tasks[0].location.path}: {advice}"))
        self._stop(child)
