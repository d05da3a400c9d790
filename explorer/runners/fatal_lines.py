"""Finds the line that says why a process then printed its stack."""

from explorer.patterns import lazy
from explorer.scan.scopes import Scan

_FATAL = lazy(rb"\bF\d{4,8} \d\d:|(?<!\S)\S{1,20}: F \S|\[F \S|\[[^\s\[]{1,500} : \d{1,9}\] RAW: ")
_STATED = lazy(rb"(?s).*(Assertion failed: |LLVM ERROR: |UNREACHABLE executed)(?:(?!Stack dump).){0,2000}\Z")
"""What an LLVM tool says before its stack dump."""


def crash_start(scan: Scan, stack: int, floor: int) -> int:
    """Return the raw offset of the last such line between `floor` and a stack, or else of the stack."""
    lead = scan.before(stack, floor)
    start = max((line.start() for line in _FATAL().finditer(lead)), default=-1)
    if scan.text.startswith(b"Stack dump", scan.at) and (stated := _STATED().match(lead)):
        start = stated.start(1)
        if stated[1].startswith(b"UNREACHABLE"):
            from explorer.evidence.traces.aborts import unreachable_start

            start = unreachable_start(lead.decode("latin-1"), start)
    return scan.raw(scan.clean(stack) - len(lead) + start) if start >= 0 else stack
