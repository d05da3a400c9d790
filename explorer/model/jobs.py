"""What a log says of the job that printed it: where its steps begin, and how they end."""

from enum import Enum
from typing import NamedTuple


class Says(str, Enum):
    BEGAN = "began"
    """A step began, so the one before it is over."""
    PASSED = "passed"
    CLEANING = "cleaning"
    """The step's output is over, and its verdict comes after the service has cleaned up."""
    FAILED = "failed"
    STOPPED = "stopped"
    """The service stopped the step, which no failure inside it explains."""
    GAVE_UP = "gave up"
    """A build driver or a shell says that its command failed. A script around it may go on."""
    JOB_PASSED = "job passed"
    JOB_FAILED = "job failed"
    JOB_ENDED = "job ended"
    """It passed unless a step failed."""
    ECHOED = "echoed"
    """The last command that a shell echoed under `set -x`. Its exit status is most likely that of the script."""
    STAMPED = "stamped"
    """The first line has a CI service's timestamp, so the log is at least a part of a job."""


class Mark(NamedTuple):
    """One such line."""

    says: Says
    start: int
    end: int
    line: str = ""
    command: str = ""
    status: int | None = None


class Step(NamedTuple):
    """Text in which a cause is to be looked for."""

    start: int
    end: int
    sure: bool
    """It failed, and nothing explains that. Otherwise only a line that calls itself an error is a cause."""
    command: str = ""
    verdict: Mark | None = None
