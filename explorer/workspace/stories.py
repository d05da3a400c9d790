"""The answers that a history gives: its runs, the story of each test, and the folds that those are shown in."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from explorer.analysis.steps import Step
from explorer.analysis.verdicts import CUT, FAILS, FLAKY, PASSES

VERDICTS = ("broken", "only", "worse", "flaky", "slower", "fixed", "always")
"""In the order in which they are shown."""
MOST_SLOWER_FOLDS = 5
"""When more test functions than this slow down in one run, they have one cause, and one fold."""


class Run(NamedTuple):
    name: str
    path: str
    state: str = "waiting"
    """Then `read`, `cut` (results may be missing), `empty` (it holds no results) or `unreadable`."""
    warnings: tuple[str, ...] = ()
    size: int = 0
    """Of the logs that were read."""


class Cause(NamedTuple):
    """A test's last failure."""

    run: int
    id: str
    problem: str
    subject: str
    title: str
    """These three are its problem's id, subject and title."""
    symptom: str
    message: str
    known: str | None
    """The reason, if the list of known failures excuses it."""


@dataclass(frozen=True, slots=True)
class Story:
    row: int
    test: str | None
    target: str | None
    cells: bytes
    """One for each run, as `analysis.verdicts` spells them."""
    verdict: str | None = None
    since: int | None = None
    failed: tuple[int, ...] = ()
    ran: tuple[int, ...] = ()
    cause: Cause | None = None
    step: Step | None = None
    series: tuple[float | None, ...] = ()
    """For `slower` its seconds, and for `worse` its errors."""

    @property
    def first(self) -> "Story":
        """A story is shown as a fold is, which its first test speaks for."""
        return self

    @property
    def label(self) -> str:
        return self.test or self.target or (self.cause.title if self.cause else "")

    @property
    def known(self) -> str | None:
        """A test that was fixed needs no excuse."""
        return self.cause.known if self.cause and self.verdict != "fixed" else None


@dataclass(frozen=True)
class Fold:
    """Tests with one story and one problem."""

    key: tuple[object, ...]
    title: str
    stories: Sequence[Story]
    cells: bytes
    """For each run, the gravest of its tests' cells."""
    failed: Sequence[int]
    ran: Sequence[int]
    """The runs in which any of its tests did."""

    @property
    def first(self) -> Story:
        return self.stories[0]

    @property
    def subject(self) -> str:
        """The operator or test function that its problem is about, if there is one."""
        return self.first.cause.subject if self.first.cause else ""


@dataclass(frozen=True)
class Told:
    """All that is known so far."""

    runs: Sequence[Run]
    matrix: bool
    folds: Sequence[Fold] = ()
    tests: int = 0
    """How many there are in all runs together, with a story or not."""
    finished: bool = False
    warnings: Sequence[str] = ()
    """Those that are about no one run."""
    counts: Counter[str] = field(default_factory=Counter)
    """Tests by verdict. Those that are excused are under `known` alone."""


def _function(story: Story) -> str:
    """Return a test's name without its parameters."""
    name = story.label.partition("[")[0]
    return name.rpartition("/")[0] if name.rpartition("/")[2].isdecimal() else name


def is_new_test(story: Story, runs: Sequence[Run]) -> bool:
    """Say whether a test that always fails is missing from whole runs before its first."""
    return story.verdict == "always" and any(run.state == "read" for run in runs[: story.ran[0]])


def _gravest(cells: Iterable[int]) -> int:
    return max(cells, key=lambda cell: (cell in FAILS and cell not in CUT, cell in CUT + FLAKY, cell in PASSES, cell))


def _title(stories: Sequence[Story]) -> str:
    first = stories[0]
    if len(stories) == 1:
        return first.label
    if first.cause:
        return first.cause.title
    return _function(first) if len({_function(story) for story in stories}) == 1 else f"{first.label} and others"


def fold_of(key: tuple[object, ...], stories: list[Story]) -> Fold:
    if stories[0].step:  # The largest step speaks for the fold.
        stories.sort(key=lambda story: story.step.before - story.step.after if story.step else 0)
    unlike = {story.cells: story for story in stories}
    cells = bytes(_gravest(set(run)) for run in zip(*unlike, strict=True))
    failed = {at for story in unlike.values() for at in story.failed}
    ran = {at for story in unlike.values() for at in story.ran}
    return Fold(key, _title(stories), stories, cells, sorted(failed), sorted(ran))


def folded(stories: Sequence[Story], runs: Sequence[Run], *, matrix: bool) -> list[Fold]:
    """Return the folds, the newly broken first and the known last."""
    slower = Counter(since for since, _ in {(s.since, _function(s)) for s in stories if s.verdict == "slower"})
    members: dict[tuple[object, ...], list[Story]] = {}
    for story in stories:
        subject = story.cause.problem if story.cause else slower[story.since] > MOST_SLOWER_FOLDS or _function(story)
        added = not matrix and is_new_test(story, runs)
        when = story.failed if story.verdict == "only" else story.ran[0] if added else story.since
        members.setdefault((story.verdict, when, subject, story.known), []).append(story)

    def place(fold: Fold) -> tuple[object, ...]:
        story = fold.first
        rank, since = float(VERDICTS.index(story.verdict or "")), story.since or 0
        if not matrix and is_new_test(story, runs):
            rank, since = 0.5, story.ran[0]
        elif story.verdict == "flaky":
            since = fold.failed[-1] * (not matrix)
        return story.known is not None, rank, -since, -len(fold.stories), story.label

    return sorted((fold_of(key, own) for key, own in members.items()), key=place)
