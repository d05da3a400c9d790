"""Finds every hit of a text or a regular expression in a log of any size.

The log is searched as a person reads it: decoded, and without colour codes. Hits are given as raw offsets.
"""

import pickle
import select
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from os import getpid

from explorer.errors import ExploreError
from explorer.workspace.matching import Found, Matcher, Query
from explorer.workspace.views import Opened

CHUNK = 1 << 20
CANCEL_CHECK_SECONDS = 0.05

_CHILD = (
    "import sys; sys.path[:] = sys.argv[2:]; from explorer.workspace.matching import serve; serve(int(sys.argv[1]))"
)


class Cancelled(Exception):
    """The search was given up."""


class ChildMatcher:
    """A `Matcher` in a process of its own, since killing it is the only way to stop a regex that has run away."""

    def __init__(self, opened: Opened, query: Query, cancelled: Callable[[], bool]) -> None:
        import subprocess

        query.pattern()
        self._cancelled = cancelled
        self._unsent = pickle.dumps((opened.location, opened.dialect, query))
        try:
            self._child = subprocess.Popen(
                [sys.executable, "-I", "-c", _CHILD, str(getpid()), *filter(None, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            raise ExploreError(f"cannot start the search: {error.strerror}") from None

    def find(self, start: int, end: int, resume: int | None) -> Found:
        """As `Matcher.find`, but raises `Cancelled` as soon as it is."""
        requests, answers = self._child.stdin, self._child.stdout
        assert requests and answers
        try:
            requests.write(self._unsent + pickle.dumps((start, end, resume)))
            requests.flush()
            self._unsent = b""
            while not select.select([answers], [], [], CANCEL_CHECK_SECONDS)[0]:
                if self._cancelled():
                    raise Cancelled
            answer: Found | ExploreError = pickle.load(answers)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise ExploreError("the search process ended early") from None
        if isinstance(answer, ExploreError):
            raise answer
        return answer

    def close(self) -> None:
        self._child.kill()
        self._child.wait()
        for pipe in (self._child.stdin, self._child.stdout):
            if pipe:
                with suppress(OSError):
                    pipe.close()


def hits(
    opened: Opened,
    query: str,
    *,
    regex: bool,
    cancelled: Callable[[], bool] | None = None,
    smart_case: bool = False,
    chunk: int = CHUNK,
) -> Iterator[int]:
    """Yield the raw offset of every hit, in order, until `cancelled`. A bad regex raises ExploreError.

    Without `cancelled` even a regex runs in this process, which is quicker for many small files, and which Ctrl+C
    stops.
    """
    wanted = Query(query, regex, smart_case)
    matcher = (
        ChildMatcher(opened, wanted, cancelled)
        if regex and cancelled
        else Matcher(opened.source, opened.dialect, wanted)
    )
    resume, unfinished = 0, False
    with closing(matcher), suppress(Cancelled):
        for start in range(0, opened.source.size, chunk):
            if cancelled and cancelled():
                return
            found = matcher.find(start, start + chunk, resume)
            if found.starts:
                goes_on = unfinished and found.starts[0] == resume
                yield from found.starts[goes_on:]
                resume, unfinished = found.ends[-1], found.unfinished
