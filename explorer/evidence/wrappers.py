"""Errors that only carry another. The reason inside names the group, since every fault has the same wrapper."""

from collections.abc import Iterable

from explorer.evidence.wording import TVM_FRAMES, after
from explorer.patterns import lazy

_LONGEST = 64 << 10

_NAMES_THE_INPUT = lazy(r"Caused by \w+ input(?: at index|:)")  # PyTorch's OpInfo tests
_KERNEL = lazy(r"at \d+:\d+: ?(?:def |.{0,4000}? \^)")  # Triton quotes the kernel up to a caret
_CARET = lazy(r".* \^(?: |$)")
_REPR = lazy(r"""\w+\((['"])(.*)\1,?\)""")
_TVM_REASON = lazy(
    r".*(?:File \"[^\"]{1,1000}\", line \d+|\[\d\d:\d\d:\d\d\] \S+:\d+:) (?:\w*Error: ?)?"
    r"(?:-+ An error occurred during the execution of TVM\..{0,200}? -{20,} ?)?|.* \w*Error: "
)
_CHECKED_VALUES = lazy(r" \([^()]{1,100} vs\. [^()]{1,100}\) ?")
_RAISED = lazy(
    r"(?:\[[^\]]{0,80}\] )?(?:\w+ ){1,4}thread terminated with exception: (?:\[Rank \d+\] )?"  # the NCCL watchdog
    r"|backend='[\w.]{1,80}' raised: "  # torch.compile
)


def inner_reason(flat: str) -> str | None:
    """Return the reason that a wrapper's squeezed message holds."""
    flat = flat[:_LONGEST]
    if raised := _RAISED().match(flat):
        return flat[raised.end() :] or None
    if _KERNEL().match(flat) and (caret := _CARET().match(flat)):
        reason = flat[caret.end() :]
        return (quoted[2] if (quoted := _REPR().match(reason)) else reason) or None
    if TVM_FRAMES().match(flat) and (frames := _TVM_REASON().match(flat)):
        return _CHECKED_VALUES().sub("", flat[frames.end() :], 1) or None
    return None


def last_cause(messages: Iterable[str]) -> int:
    """Return the index of the last exception of a chain that says more than which input or which call failed."""
    found = 0
    for number, message in enumerate(messages):
        flat = after(message, 0, 4100)
        if not (_NAMES_THE_INPUT().match(flat) or (_KERNEL().match(flat) and flat.endswith(" ^"))):
            found = number
    return found
