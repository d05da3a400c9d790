"""Divides a log into the steps of its jobs, by the marks that a CI service left in it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from explorer.model.jobs import Mark, Says

_VERDICTS = (Says.FAILED, Says.STOPPED)
_JOB_ENDS = (Says.JOB_PASSED, Says.JOB_FAILED, Says.JOB_ENDED)


@dataclass
class Stretch:
    """A step, or text in which no step is known to have begun. A log with no marks is one stretch."""

    start: int
    stop: int = 0
    """Where the next begins."""
    began: Mark | None = None
    cleaning: int | None = None
    """Where its own output ends, if the service cleaned up before its verdict."""
    verdict: Mark | None = None
    """The line that says that it failed."""
    passed: bool = False
    job_passed: bool = False
    gave_up: list[Mark] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.stop if self.cleaning is None else self.cleaning

    @property
    def command(self) -> str:
        return next((mark.command for mark in (self.verdict, self.began) if mark and mark.command), "")


def stretches(marks: Iterable[Mark], size: int) -> list[Stretch]:
    done: list[Stretch] = []
    job, failed = [Stretch(0)], False
    for mark in marks:
        now = job[-1]
        if mark.says is Says.GAVE_UP:
            now.gave_up.append(mark)
        elif mark.says is Says.CLEANING:
            now.cleaning = mark.start if now.cleaning is None else now.cleaning
        elif mark.says not in (Says.STAMPED, Says.ECHOED):
            _end_step(job, mark, failed=failed)
            failed = failed or job[-1].verdict is not None
            if mark.says in _JOB_ENDS:
                if mark.says is Says.JOB_PASSED or not failed:
                    job = [Stretch(job[0].start, mark.end, passed=True, job_passed=True)]
                done += job
                job, failed = [], False
            job.append(Stretch(mark.end, began=mark if mark.says is Says.BEGAN else None))
    job[-1].stop = size
    return done + job


def _end_step(job: list[Stretch], mark: Mark, *, failed: bool) -> None:
    now = job[-1]
    earlier = job[-2].verdict if len(job) > 1 else None
    if mark.says in _VERDICTS and earlier and not now.began and not mark.command:
        # A service may say more than once that one step failed. Its reason is worth most, and then an exit status.
        job.pop()
        now = job[-1]
        now.verdict = max(earlier, mark, key=lambda each: (each.says is Says.STOPPED, each.status is not None))
    elif mark.says in _VERDICTS or (mark.says is Says.JOB_FAILED and not failed):
        now.verdict = mark
    else:
        now.passed = now.began is not None or mark.says is Says.PASSED
    now.stop = mark.end
