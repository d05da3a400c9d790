"""Drives a full-screen program through a pseudo-terminal, and reads its screen as a user would."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pyte

from bench.rig import BenchError, Rig, reap

COLUMNS, LINES = 120, 35
QUIT_SECONDS = 3


class Terminal:
    """A context manager. `megabytes` is known once it has ended."""

    def __init__(self, rig: Rig, *command: str | Path) -> None:
        self._cap = rig.cap
        self._screen = pyte.Screen(COLUMNS, LINES)
        self._stream = pyte.ByteStream(self._screen)
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
        self.received = 0
        self.megabytes = 0.0
        self.started = self._last_read = time.perf_counter()
        self._child = subprocess.Popen(
            command,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=rig.env,
            cwd=rig.folder,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(self._child.pid, signal.SIGTERM)
        with suppress(BenchError):
            self.rest(QUIT_SECONDS)  # It may need its last output read before it can exit.
        self.megabytes = reap(self._child, QUIT_SECONDS)
        os.close(self._master)

    def line(self, number: int) -> str:
        row = self._screen.buffer[number]
        return "".join(row[column].data for column in range(COLUMNS))

    @property
    def text(self) -> str:
        return "\n".join(map(self.line, range(LINES)))

    def looks(self, number: int) -> list[pyte.screens.Char]:
        """Return a line with its colours."""
        return [self._screen.buffer[number][column] for column in range(COLUMNS)]

    def press(self, keys: str) -> float:
        """Send keys, and return when that was."""
        now = time.perf_counter()
        os.write(self._master, keys.encode())
        return now

    def _read(self, seconds: float) -> None:
        if not select.select([self._master], [], [], max(seconds, 0))[0]:
            return
        try:
            data = os.read(self._master, 1 << 16)
        except OSError:
            data = b""
        if not data:
            raise BenchError(f"the program ended, showing: {' '.join(self.text.split())[-200:]}")
        self._last_read = time.perf_counter()
        self.received += len(data)
        self._stream.feed(data)

    def rest(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self._read(left)

    def settle(self, quiet: float = 0.5) -> None:
        """Wait until nothing has been drawn for a while."""
        self.rest(quiet)
        self.until(lambda: time.perf_counter() - self._last_read >= quiet, "a still screen")

    def until(self, holds: Callable[[], object], what: str) -> float:
        """Return when the bytes arrived that made something true of the screen."""
        end = time.perf_counter() + self._cap
        while not holds():
            if time.perf_counter() > end:
                raise BenchError(f"{what} did not appear within {self._cap:g} s")
            self._read(0.05)
        return self._last_read

    def shows(self, pattern: str, what: str = "") -> float:
        return self.until(lambda: re.search(pattern, self.text), what or f"`{pattern}`")
