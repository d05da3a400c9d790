"""Runs slow calls off the UI thread."""

import asyncio
import selectors
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, TypeVar

from explorer import pacing
from explorer.errors import ExploreError
from explorer.text import one_line

T = TypeVar("T")
Cancelled = Callable[[], bool]


async def in_thread(call: Callable[[Cancelled], T]) -> T:
    """Await a blocking call. When the awaiting worker is cancelled the call is told so, and its answer is dropped."""
    stop = threading.Event()

    def cancelled() -> bool:
        pacing.give_way()  # Long calls ask between their batches.
        return stop.is_set()

    try:
        return await asyncio.get_running_loop().run_in_executor(None, call, cancelled)
    finally:
        stop.set()


async def in_steps(
    produce: Callable[[Cancelled], Iterator[T]], take: Callable[[T], None], patience: float | None
) -> None:
    """Run a generator on a thread, and take its last answer. Each time `patience` runs out, take the latest so far."""
    latest: deque[T] = deque(maxlen=1)
    running = asyncio.create_task(in_thread(lambda cancelled: latest.extend(produce(cancelled))))
    try:
        while not running.done():
            await asyncio.wait([running], timeout=patience)
            if latest:
                take(latest.pop())
        running.result()
    finally:
        running.cancel()


def explain(error: BaseException) -> str:
    """Return one printable line for any error."""
    return one_line(str(error) if isinstance(error, ExploreError) else f"{type(error).__name__}: {error}")


class PacedSelector(selectors.DefaultSelector):
    """Tells other threads when the event loop has work, so that they give way to it."""

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout == 0:
            # More is ready to run. Keys and threads reach the loop without its selector, and polling gives up the GIL.
            return []
        pacing.screen_idle()
        try:
            return super().select(timeout)
        finally:
            pacing.screen_busy()


class DaemonThreads(ThreadPoolExecutor):
    """An executor whose calls never delay quitting. asyncio accepts only a subclass of its usual one."""

    def __init__(self) -> None:
        super().__init__()
        self._calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._free = threading.Semaphore(0)

    def _serve(self) -> None:
        while True:
            self._calls.get()()
            self._free.release()

    def submit(self, call: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()

        def run() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(call(*args, **kwargs))
                except BaseException as error:
                    future.set_exception(error)

        self._calls.put(run)
        # Starting a thread waits until it has had a core, which takes milliseconds while the workers have them all.
        if not self._free.acquire(blocking=False):
            threading.Thread(target=self._serve, daemon=True).start()
        return future
