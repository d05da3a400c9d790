"""What a worker tells the resolver of one piece of a log."""

from typing import Any, NamedTuple

from explorer.model.jobs import Mark
from explorer.model.problems import Strand
from explorer.scan.events import Keep, Statement
from explorer.scan.pages import Pages
from explorer.store.passes import Extent
from explorer.store.rows import GroupRow


class AttemptSeen(NamedTuple):
    """An attempt as it stands at the end of the piece. One that goes on is seen again in the next."""

    start: int
    stream: str
    runner: str
    target: str | None
    shard: int | None
    shards: int | None
    run: int | None
    on_disk: bool
    end: int
    ending: str
    accounted: int
    repeats: bool
    totals: dict[str, int] | None
    unlisted: dict[str, int] | None
    counts: dict[str, int]
    """Its tests in this piece that are not failures, by status."""
    passes: Extent | None


class FailureFound(NamedTuple):
    attempt: int | None
    """Which of the batch's attempts it belongs to."""
    keep: Keep
    shown: bool
    """Its text holds evidence."""
    key: int
    test: str | None
    status: str
    runner: str
    stream: str
    message: str
    seconds: float | None
    spans: bytes
    digest: int
    group: GroupRow
    location: tuple[str, int] | None
    ordinal: int
    repeats: bool
    strand: Strand | None = None
    arguments: str = ""


class TargetsPassed(NamedTuple):
    passes: Extent


class BuildFailed(NamedTuple):
    """One of Bazel's errors, with the label that it names, else the folder of its BUILD file."""

    place: str
    error: FailureFound


class JobCause(NamedTuple):
    """A build error, a fault of the machine or a failed step. No test runner printed it."""

    start: int
    last_words: bool
    """It only ends the log, so it counts where nothing else has failed."""
    key: int
    status: str
    message: str
    spans: bytes
    digest: int
    group: GroupRow
    location: tuple[str, int] | None


Event = AttemptSeen | FailureFound | TargetsPassed | BuildFailed | JobCause | Mark | Statement


class Batch(Pages[Event]):
    """The events of one piece. They are drained once."""

    SIZE, MOST_OPEN = 2000, 0
    body = b""
    """The packed passes that its events point into."""

    def __getstate__(self) -> dict[str, Any]:
        self.pack()
        return vars(self)

    def _plain(self, items: list[Event]) -> Any:
        """Plain tuples are pickled several times as fast as named ones."""
        return list(map(type, items)), list(map(tuple, items))

    def _items(self, plain: Any) -> list[Event]:
        return list(map(tuple.__new__, *plain))
