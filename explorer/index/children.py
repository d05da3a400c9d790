"""Starts worker processes. Each reads requests from its standard input, so it ends when its parent does."""

import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

# The current folder may hold anything, so it is kept off the worker's import path.
_START = "import sys; sys.path[:] = sys.argv[1:]; from explorer.index.worker import main; main()"


class Child(NamedTuple):
    pid: int
    requests: IO[bytes]
    answers: IO[bytes]

    def kill(self) -> None:
        """It stays a zombie until `reap`, so its number cannot have gone to another process."""
        with suppress(OSError):
            os.kill(self.pid, signal.SIGKILL)

    def reap(self) -> None:
        for close in (self.requests.close, self.answers.close, lambda: os.waitpid(self.pid, 0)):
            with suppress(OSError):
                close()


def can_fork() -> bool:
    """A fork skips a fifth of a second of start-up, but is safe only while no other thread may hold a lock."""
    return sys.platform == "linux" and threading.active_count() == 1


def start(*, fork: bool) -> Child:
    (their_input, requests), (answers, their_output) = os.pipe(), os.pipe()
    try:
        pid = (_fork if fork else _spawn)(their_input, their_output)
    except OSError:
        os.close(requests)
        os.close(answers)
        raise
    finally:
        os.close(their_input)
        os.close(their_output)
    return Child(pid, os.fdopen(requests, "wb"), os.fdopen(answers, "rb"))


def _spawn(their_input: int, their_output: int) -> int:
    paths = [*(path for path in sys.path if path), str(Path(__file__).parents[2])]
    streams = [
        (os.POSIX_SPAWN_DUP2, their_input, 0),
        (os.POSIX_SPAWN_DUP2, their_output, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    return os.posix_spawn(
        sys.executable, [sys.executable, "-S", "-c", _START, *paths], os.environ, file_actions=streams
    )


def _fork(their_input: int, their_output: int) -> int:
    from explorer.index.worker import main

    if pid := os.fork():
        return pid
    try:
        os.dup2(their_input, 0)
        os.dup2(their_output, 1)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        # Holding the parent's end of any worker's pipe would keep that worker alive after the parent.
        os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
        main()
    finally:
        os._exit(0)
