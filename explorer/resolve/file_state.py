"""What resolving knows of a file between two of its batches."""

from dataclasses import dataclass, field

from explorer.resolve.builds import ConsoleBuild
from explorer.resolve.retries import Folded
from explorer.scan.events import Note
from explorer.text import counted

WARNINGS_FOR_A_FILE = 20


@dataclass
class FileState:
    """All that resolving carries from one batch of a file to the next. A checkpoint holds a copy."""

    last_id: int
    first_open: int
    """Every attempt before this id had ended at the last checkpoint."""
    kind: str | None = None
    """Its first runner."""
    console: ConsoleBuild | None = None
    in_tree: bool = False
    bazel_spoke: bool = False
    streamed: bool = False
    stopped: bool = False
    bare_failures: int = 0
    """Failures printed with no banner, as --test_output=streamed does."""
    attempts: int = 0
    first_attempt: int = 0
    last_start: int = 0
    open: dict[tuple[int, str, str], int] = field(default_factory=dict)
    """The attempts that a later batch may go on with, by their start, stream and runner."""
    unfolded: set[int] = field(default_factory=set)
    """The attempts with no target that have failures to fold."""
    folded: dict[int, Folded] = field(default_factory=dict)
    """Those that were open at the last checkpoint, and were folded there."""
    shown_early: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    """The first and last ids of the failures that may yet be withdrawn, by their key."""
    loose: list[int] = field(default_factory=list)
    """The attempts that hold the evidence of a log in which no runner has been seen."""
    has_job_lines: bool = False
    outside: int = 0
    first_outside: int | None = None
    warnings: list[str] = field(default_factory=list)
    left_out: int = 0
    incomplete: bool = False

    def note(self, note: Note) -> None:
        if note.kind == "outside":
            self.outside += 1
            self.first_outside = min(note.offset, note.offset if self.first_outside is None else self.first_outside)
            return
        self.incomplete |= note.kind != "remark"
        if len(self.warnings) < WARNINGS_FOR_A_FILE:
            self.warnings.append(note.text if note.offset < 0 else f"{note.text} (byte {note.offset:,})")
        else:
            self.left_out += 1

    def all_warnings(self) -> list[str]:
        outside = f"{counted(self.outside, 'trace')} outside any test run not counted"
        outside += f" (the first at byte {self.first_outside or 0:,})"
        more = f"and {counted(self.left_out, 'more warning')}"
        return self.warnings + [outside] * bool(self.outside) + [more] * bool(self.left_out)
