"""Problems: failures that one person would fix with one change, as far as the log shows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

Value = str | int | float
PROBLEM_DIGITS = 10


class Rule(NamedTuple):
    """A condition that separates a problem's failures from the passes of the same tests.

    Its counts are of distinct test names, and leave out those that lack its parameters.
    """

    text: str
    parameters: tuple[str, ...]
    matching: int
    failing: int
    elsewhere: int
    failing_elsewhere: int

    @property
    def exact(self) -> bool:
        return self.failing == self.matching and not self.failing_elsewhere

    @property
    def phrase(self) -> str:
        """Such as "fails when n > 8". It says no more than the counts bear out."""
        word = "fails" if self.exact else "fails mostly" if self.failing_elsewhere else "fails only"
        return f"{word} when {self.text}"

    @property
    def evidence(self) -> str:
        others = f"{self.failing_elsewhere:,}" if self.failing_elsewhere else "none"
        return f"{self.failing:,} of {self.matching:,} such cases, and {others} of the other {self.elsewhere:,}"


class Case(NamedTuple):
    """One test name, with the values that it ran with."""

    test: str
    function: str
    """The name without its parameters. Only within one of these do positions such as `param_1` mean the same."""
    parameters: Mapping[str, Value]
    failed: bool
    row: int = 0
    """For one that failed, its `Failure.row`."""


class Strand(NamedTuple):
    """The failures of one test function that failed in one way, or those with one specific error.

    It follows from each failure alone, so the index counts strands as it reads. A problem is made of whole strands.
    """

    id: int
    """It is negative for failures that have no report of their own, and take the strand of the one that has."""
    home: int
    """Its problem, unless the run as a whole shows otherwise."""
    group_id: int
    subject: str = ""
    """The operator or test that it is about. A specific error has none."""
    holder: str = ""
    """The class or suite of its function, where that is not the subject."""
    function: str = ""
    manner: str = ""
    """`shape`, `nonfinite`, or with no stack `crash` or `timeout`, where it is not simply that values differ."""
    decade: int | None = None
    """The power of ten of the greatest error."""
    spread: int | None = None
    """How many elements are wrong: 0 for a few, 1 for some, 2 for nearly all."""


@dataclass(frozen=True, slots=True)
class Problem:
    id: str
    subject: str = field(compare=False)
    """The operator or test that fails, or "" where there is no single one."""
    detail: str = field(compare=False)
    """What is wrong with it: its rule, the pattern in its numbers, or its error."""
    kind: str = field(compare=False)
    """The `Group.kind` of its main group."""
    status: str = field(compare=False)
    count: int = field(compare=False)
    """Executions, retries included."""
    distinct: int = field(compare=False)
    groups: tuple[str, ...] = field(compare=False)
    """Their ids, the main one first."""
    rule: Rule | None = field(default=None, compare=False)
    facts: tuple[str, ...] = field(default=(), compare=False)
    """Short sentences on what else the log shows, apart from the rule. The most telling is first."""
    lost: int = field(default=0, compare=False)
    """How many of its failures are here only because this crash lost their reports."""

    @property
    def title(self) -> str:
        return f"{self.subject}: {self.detail}" if self.subject else self.detail
