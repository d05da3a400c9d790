"""Runs pieces in child processes."""

import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING

from explorer.errors import ExploreError

if TYPE_CHECKING:
    from explorer.index.task import Outcome, Task

MOST_WORKERS = 16
"""By default. More gain nothing, since one process gathers their results."""
# The current folder may hold anything, so it is kept off the worker's import path.
_START = "import sys; sys.path[:] = sys.argv[1:]; from explorer.index.worker import main; main()"


def default_jobs() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, MOST_WORKERS)


class Pool:
    """Each thread keeps one worker busy. A worker that dies is replaced once, and its pieces are read again."""

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self._queue: SimpleQueue[tuple[list[Task], Future[list[Outcome]]] | None] = SimpleQueue()
        self._children: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._closed = False
        for _ in range(jobs):
            threading.Thread(target=self._serve, daemon=True).start()

    def submit(self, tasks: "list[Task]") -> "Future[list[Outcome]]":
        future: Future[list[Outcome]] = Future()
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

    def _start(self) -> "subprocess.Popen[bytes]":
        paths = [*(path for path in sys.path if path), str(Path(__file__).parents[2])]
        with self._lock:
            if self._closed:
                raise OSError("stopped")
            child = subprocess.Popen(
                [sys.executable, "-S", "-c", _START, *paths],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            self._children.add(child)
        return child

    def _stop(self, child: "subprocess.Popen[bytes] | None") -> None:
        if child:
            child.kill()
            with suppress(OSError), child, self._lock:
                self._children.discard(child)

    def _serve(self) -> None:
        child = None
        with suppress(OSError):
            child = self._start()
        while job := self._queue.get():
            tasks, future = job
            if not future.set_running_or_notify_cancel():
                continue
            for last_try in (False, True):
                try:
                    child = child or self._start()
                    assert child.stdin and child.stdout
                    pickle.dump(tasks, child.stdin)
                    child.stdin.flush()
                    future.set_result(pickle.load(child.stdout))
                    break
                except (OSError, EOFError, pickle.UnpicklingError):
                    self._stop(child)
                    child = None
                    if last_try:
                        advice = "the machine may be out of memory or processes; try --jobs 1"
                        future.set_exception(ExploreError(f"a worker died twice on {tasks[0].location.path}: {advice}"))
        self._stop(child)
