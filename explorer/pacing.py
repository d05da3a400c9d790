"""Lets the screen go first, and stop what it no longer waits for.

Threads share one interpreter, so a key takes several times as long while another thread computes. Long loops call
`give_way` between batches, and rest there while the screen has work. Without a screen it costs nothing.
"""

import threading
import time

MAX_REST_SECONDS = 0.15
"""A screen that stays busy for longer may be waiting for the very thread that rests."""
HEAD_START_SECONDS = 0.15
"""Reading goes on for this long before it waits for the first frame, so that a small log is whole in that frame."""
MAX_START_SECONDS = 2

_idle = threading.Event()
_idle.set()
_screen_thread = 0
_rest_from = _rest_until = 0.0


class Stopped(Exception):
    """Unwinds slow work that nobody waits for any more."""


def never() -> bool:
    """Stands for `cancelled` where nobody cancels."""
    return False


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
