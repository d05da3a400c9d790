"""Lets the screen go first.

Threads share one interpreter, so a key takes several times as long while another thread computes. Long loops call
`give_way` between batches, and rest there while the screen has work. Without a screen it costs nothing.
"""

import threading
import time
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TypeVar

T = TypeVar("T")
MAX_REST_SECONDS = 0.15
"""A screen that stays busy for longer may be waiting for the very thread that rests."""
BATCH = 8192

_idle = threading.Event()
_idle.set()
_screen_thread = 0
_rest_until = 0.0


def screen_busy() -> None:
    global _screen_thread, _rest_until
    _screen_thread, _rest_until = threading.get_ident(), time.monotonic() + MAX_REST_SECONDS
    _idle.clear()


def screen_idle() -> None:
    _idle.set()


def give_way() -> None:
    if not _idle.is_set() and threading.get_ident() != _screen_thread:
        _idle.wait(_rest_until - time.monotonic())


def paced(items: Sequence[T]) -> Iterator[T]:
    """Iterate over many items, giving way between batches."""

    def batch(start: int) -> Sequence[T]:
        give_way()
        return items[start : start + BATCH]

    return chain.from_iterable(map(batch, range(0, len(items), BATCH)))
