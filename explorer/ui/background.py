"""Runs slow calls off the UI thread."""

import asyncio
import selectors
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import TypeVar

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
