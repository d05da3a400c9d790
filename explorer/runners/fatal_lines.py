"""Finds the fatal log line that says why a process then printed its stack."""

from explorer.patterns import lazy
from explorer.scan.scopes import Scan

_FATAL = lazy(rb"\bF\d{4,8} \d\d:|(?<!\S)\S{1,20}: F \S|\[F \S|\[[^\s\[]{1,500} : \d{1,9}\] RAW: ")


def crash_start(scan: Scan, stack: int, floor: int) -> int:
    """Return the raw offset of the last such line between `floor` and a stack, or else of the stack."""
    lead = scan.before(stack, floor)
    lines = list(_FATAL().finditer(lead))
    return scan.raw(scan.clean(stack) - len(lead) + lines[-1].start()) if lines else stack
