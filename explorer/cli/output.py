"""Prints results to standard output, and progress and warnings to standard error."""

import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from explorer.model.runs import Attempt
from explorer.text import byte_size, one_line, printable

PROGRESS_SECONDS = 0.5
_ASCII = str.maketrans({"·": "-", "×": "x", "…": "...", "≠": "!=", "≥": ">=", "≤": "<=", "±": "+-", "→": "->"})


def line(text: str = "") -> None:
    text = printable(text)
    print(text if "utf" in (sys.stdout.encoding or "utf").lower() else text.translate(_ASCII))


def warn(text: str) -> None:
    print(f"explore: warning: {one_line(text)}", file=sys.stderr)


def json_lines(records: Iterable[dict[str, Any]]) -> None:
    """JSON is UTF-8 whatever the locale."""
    from explorer.export.records import json_line

    write_utf8(json_line(record).rstrip("\n") + "\n" for record in records)


def write_utf8(chunks: Iterable[str]) -> None:
    sys.stdout.flush()
    for chunk in chunks:
        sys.stdout.buffer.write(chunk.encode(errors="replace"))


def place(attempt: Attempt) -> str:
    """Return "//pkg:name · shard 3/5 · attempt 1", or the file where there is no target."""
    parts = [attempt.target or attempt.file.path]
    parts += [f"shard {attempt.shard}/{attempt.shards}"] if attempt.shard else []
    parts += [f"run {attempt.run}"] if attempt.run else []
    parts += [f"attempt {attempt.number}"] if attempt.number else []
    return " · ".join(parts)


@contextmanager
def drawing_on_stdout() -> Iterator[None]:
    """The app draws on standard error, which may have been sent to a file."""
    errors = os.dup(2)
    os.dup2(1, 2)
    try:
        yield
    finally:
        os.dup2(errors, 2)


class _Working(Protocol):
    @property
    def progress(self) -> tuple[str, int, int | None, bool]: ...


@contextmanager
def showing_progress(loader: _Working) -> Iterator[None]:
    """Keep one line of a terminal up to date while logs are read. Quick work shows nothing."""
    if not sys.stderr.isatty():
        yield
        return
    done = threading.Event()

    def draw() -> None:
        width = 0
        while not done.wait(PROGRESS_SECONDS):
            phase, read, total, _ = loader.progress
            text = (
                f"{phase} {byte_size(read)} of {byte_size(total)}"
                if total
                else f"{phase} {byte_size(read) if read else ''}"
            )
            print(f"\r{text:{width}}", end="", file=sys.stderr, flush=True)
            width = len(text)
        print(f"\r{'':{width}}\r" if width else "", end="", file=sys.stderr, flush=True)

    thread = threading.Thread(target=draw, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
