"""Child processes that answer requests. Each reads them from its standard input, and ends when its parent does."""

import os
import pickle
import select
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from explorer.errors import BugError, ExploreError
from explorer.pacing import Stopped

Request = TypeVar("Request")
Answer = TypeVar("Answer")
CANCEL_CHECK_SECONDS, PARENT_CHECK_SECONDS = 0.05, 0.5
# The current folder may hold anything, so it is kept off the child's import path.
_START = "import sys; sys.path[:] = sys.argv[1:]; from {} import {} as answer; from {} import serve; serve(answer, {})"


def can_fork() -> bool:
    """A fork skips a fifth of a second of start-up, but is safe only while no other thread may hold a lock."""
    return sys.platform == "linux" and threading.active_count() == 1


class Child(Generic[Request, Answer]):
    """Runs a module's function in a process of its own. OSError says that it did not start, or has died."""

    def __init__(self, answer: Callable[[Request], Answer], *, fork: bool = False) -> None:
        (their_input, requests), (answers, their_output) = os.pipe(), os.pipe()
        self._requests, self._answers = os.fdopen(requests, "wb"), os.fdopen(answers, "rb")
        with os.fdopen(their_input), os.fdopen(their_output, "w"):
            self._pid = (_fork if fork else _spawn)(answer, their_input, their_output)

    def ask(self, request: Request, cancelled: Callable[[], bool] | None = None) -> Answer:
        pickle.dump(request, self._requests)
        self._requests.flush()
        while cancelled and not select.select([self._answers], [], [], CANCEL_CHECK_SECONDS)[0]:
            if cancelled():
                raise Stopped
        try:
            answer: Answer | Exception = pickle.load(self._answers)
        except (EOFError, pickle.UnpicklingError):
            raise ChildProcessError from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def kill(self) -> None:
        """It stays a zombie until `close`, so its number cannot have gone to another process."""
        with suppress(OSError):
            os.kill(self._pid, signal.SIGKILL)

    def close(self) -> None:
        for step in (self.kill, self._requests.close, self._answers.close, lambda: os.waitpid(self._pid, 0)):
            with suppress(OSError):
                step()


def _spawn(answer: Callable[[Any], object], their_input: int, their_output: int) -> int:
    start = _START.format(answer.__module__, answer.__name__, __name__, os.getpid())
    paths = [*(path for path in sys.path if path), str(Path(__file__).parents[2])]
    streams = [
        (os.POSIX_SPAWN_DUP2, their_input, 0),
        (os.POSIX_SPAWN_DUP2, their_output, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    return os.posix_spawn(sys.executable, [sys.executable, "-S", "-c", start, *paths], os.environ, file_actions=streams)


def _fork(answer: Callable[[Any], object], their_input: int, their_output: int) -> int:
    parent = os.getpid()
    if pid := os.fork():
        return pid
    try:
        os.dup2(their_input, 0)
        os.dup2(their_output, 1)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        # Holding the parent's end of any child's pipe would keep that child alive after the parent.
        os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
        serve(answer, parent)
    finally:
        os._exit(0)


def serve(answer: Callable[[Any], object], parent: int) -> None:
    # A regex that has run away keeps other threads from running, but lets signal handlers in.
    signal.signal(signal.SIGALRM, lambda *_: os.getppid() == parent or os._exit(1))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C does
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    with os.fdopen(0, "rb") as requests, os.fdopen(1, "wb") as answers:
        while requests.peek(1):
            signal.setitimer(signal.ITIMER_REAL, PARENT_CHECK_SECONDS, PARENT_CHECK_SECONDS)
            try:
                result = answer(pickle.load(requests))
            except (ExploreError, BugError) as error:
                result = error
            signal.setitimer(signal.ITIMER_REAL, 0)
            pickle.dump(result, answers)
            answers.flush()
