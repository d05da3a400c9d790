"""Lets the screen go first.

Threads share one interpreter, so a key takes several times as long while another thread computes. Long loops call
`give_way` between batches, and rest there while the screen has work. Without a screen it costs nothing.
"""

import gc
import threading
import time
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

T = TypeVar("T")
MAX_REST_SECONDS = 0.15
"""A screen that stays busy for longer may be waiting for the very thread that rests."""
HEAD_START_SECONDS = 0.15
"""Reading goes on for this long before it waits for the first frame, so that a small log is whole in that frame."""
MAX_START_SECONDS = 2
BATCH = 2048
LONG_LIST = 200_000

_idle = threading.Event()
_idle.set()
_screen_thread = 0
_rest_from = _rest_until = 0.0


def screen_starting() -> None:
    """Say that this thread is about to draw the first frame, which takes much longer than any other."""
    global _screen_thread, _rest_from, _rest_until
    now = time.monotonic()
    _screen_thread, _rest_from, _rest_until = threading.get_ident(), now + HEAD_START_SECONDS, now + MAX_START_SECONDS
    _idle.clear()


def screen_busy() -> None:
    global _screen_thread, _rest_until
    _screen_thread, _rest_until = threading.get_ident(), time.monotonic() + MAX_REST_SECONDS
    _idle.clear()


def screen_idle() -> None:
    _idle.set()


def give_way() -> None:
    if not _idle.is_set() and threading.get_ident() != _screen_thread and (now := time.monotonic()) >= _rest_from:
        _idle.wait(_rest_until - now)


def paced(items: Sequence[T]) -> Iterator[T]:
    """Iterate over many items, giving way between batches."""

    def batch(start: int) -> Sequence[T]:
        give_way()
        return items[start : start + BATCH]

    return chain.from_iterable(map(batch, range(0, len(items), BATCH)))


def list_for(count: int) -> list[Any]:
    """Return an empty list for about so many items.

    The garbage collector walks a young list twice, and a million items stall the screen for 40 ms each time. So a long
    one is made old while it is still empty.
    """
    items: list[Any] = []
    if count >= LONG_LIST and _screen_thread:
        give_way()
        gc.collect(1)
    return items
