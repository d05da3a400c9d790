"""What a failure's text shows, apart from numeric mismatches."""

from dataclasses import dataclass
from typing import NamedTuple

KEPT_WHOLE = ("machine", "step")
"""The kinds of symptom whose message is not shortened, since it cannot be read again from the failure's own text."""


class Symptom(NamedTuple):
    """The little that indexing keeps of a failure's text. White space in the log never changes it."""

    kind: str
    """`mismatch`, `exception`, `crash`, `timeout`, `filecheck`, `assertion`, `build`, `machine`,
    `step` or `unknown`."""
    signature: str
    """Equal for failures of one group, and the same from night to night."""
    title: str
    """The group's name. It follows from the signature."""
    reason: str
    """Why failures with this signature are joined. It follows from the signature."""
    message: str
    """This failure's own message, on one short line unless its kind is `KEPT_WHOLE`."""
    digest: int
    """A 32-bit hash of the compared values, blind to timestamps, addresses and temporary names."""
    location: tuple[str, int] | None = None
    """The file and line of a build error."""


class Frame(NamedTuple):
    file: str | None
    line: int | None
    function: str | None
    code: str | None = None
    """The source line, where the log prints it."""
    module: str | None = None
    """The binary or library of a native frame."""


class Stack(NamedTuple):
    """Another stack shown with a crash: a different thread, or an allocation."""

    title: str
    frames: tuple[Frame, ...]


class Trace(NamedTuple):
    kind: str
    """`python` or `native`."""
    error: str | None
    message: str | None
    frames: tuple[Frame, ...]
    """Innermost first."""
    link: str | None = None
    """How it follows the trace before it: `cause`, `context`, `member` (of an exception group), `crash` (the
    other stack of one crash) or `origin` (the C++ stack of an exception)."""
    others: tuple[Stack, ...] = ()
    offset: int = 0
    """Where it begins in the failure's text, once huge arrays are abridged."""
    logged: bool = False
    """Whether it is known to be a bystander: in pytest's captured output, or raised by a destructor."""


@dataclass(frozen=True, slots=True)
class Comparison:
    """Two values that are not arrays: EXPECT_EQ, assertEqual, or a FileCheck pattern and its closest input line."""

    producer: str
    lhs_label: str
    rhs_label: str
    lhs: str
    rhs: str
