"""Finds every hit of a text or a regular expression in a log of any size.

The log is searched as a person reads it: decoded, and without colour codes. Hits are given as raw offsets.
"""

import pickle
import select
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from os import getpid

from explorer.errors import ExploreError
from explorer.index.files import IndexedFile
from explorer.source.clean import readable
from explorer.source.reader import open_source
from explorer.text import decode
from explorer.workspace.matching import Found, Matcher, Query
from explorer.workspace.views import Opened

CHUNK = 1 << 20
CANCEL_CHECK_SECONDS = 0.05
SHOWN_BEFORE, SHOWN_AFTER = 40, 120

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


def open_unindexed(file: IndexedFile) -> Opened:
    from explorer.index.piece import identify

    location = file.entry.location
    assert location
    source = open_source(location)
    return Opened(source, location, identify(source, file.entry.size, location.hole)[0])


def hits(opened: Opened, query: Query, chunk: int = CHUNK) -> Iterator[Sequence[int]]:
    """Yield the raw offsets of the hits in order, a chunk's at a time. A bad regex raises ExploreError.

    Even a regex runs in this process, which is quicker for many small files, and which Ctrl+C stops.
    """
    matcher = Matcher(opened.source, opened.dialect, query)
    resume, unfinished = 0, False
    for start in range(0, opened.source.size, chunk):
        found = matcher.find(start, start + chunk, resume)
        if found.starts:
            goes_on = unfinished and found.starts[0] == resume
            yield found.starts[goes_on:]
            resume, unfinished = found.ends[-1], found.unfinished


def text_around(opened: Opened, offset: int) -> str:
    """Return the part of a hit's line that lies near it."""
    near = readable(opened.source, opened.dialect, max(0, offset - SHOWN_BEFORE), offset + SHOWN_AFTER)
    at = near.to_clean(offset)
    return decode(near.text[:at].rpartition(b"\n")[2] + near.text[at:].partition(b"\n")[0])
