"""What passes between the indexer and its workers. It imports no parser, so the indexer need not load them."""

from typing import NamedTuple

from explorer.index.tuning import CHUNK
from explorer.resolve.events import Batch
from explorer.source.dialect import Dialect
from explorer.source.reader import Location


class Task(NamedTuple):
    location: Location
    size: int
    start: int
    stop: int
    then: str
    """`finish` the log; finish it as still `running`; `split` at the opening marker at `stop`; `pause`; or `show`
    the failures that await their reports, and pause."""
    state: bytes | None = None
    """Where the piece before left off. None starts afresh."""
    label: str | None = None
    """The target, for a file in a bazel-testlogs tree."""
    echoes: tuple[Location, ...] = ()
    """The files beside a test.log that say how it ended."""
    chunk: int = CHUNK
    bulk: bool = True
    forks: tuple[bytes, ...] = ()
    """The states of the accepted guesses since `state`."""
    guess: bool = False
    """`state` is that of some earlier place, and is only presumed to hold here."""
    dialect: Dialect | None = None
    """Set where the file is already known to be a log."""


class Outcome(NamedTuple):
    batches: list[Batch]
    state: bytes | None = None
    """None when the next piece may start afresh."""
    kind: str | None = None
    """Set for a file that is not scanned for markers."""
    dialect: Dialect = Dialect()
    unfinished: bool = False
    """A run was still open at the end of the file."""
    left_to_parent: bool = False
    """It is a report so large that its batches are better handed over one by one."""
    error: str | None = None
    fingerprint: int | None = None
    shape: str | None = None
    """Of `state`, when a guess may be made from it."""
    presumed: str | None = None
    """For a guess that may stand, the shape in which the piece before must have ended."""
