"""Finds every hit of a text or a regular expression in a log of any size.

The log is searched as a person reads it: decoded, and without colour codes. Hits are given as raw offsets.
"""

from collections.abc import Iterator, Sequence

from explorer.index.files import IndexedFile
from explorer.source.clean import readable
from explorer.source.reader import open_source
from explorer.text import decode
from explorer.workspace.matching import Matcher, Query
from explorer.workspace.views import Opened

CHUNK = 1 << 20
SHOWN_BEFORE, SHOWN_AFTER = 40, 120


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
