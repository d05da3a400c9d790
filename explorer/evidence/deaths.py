"""What a shell or torchrun says killed a program. It is all there is when no handler printed a stack."""

from explorer.evidence.traces.faulthandler import SIGNALS
from explorer.evidence.wording import Evidence, after, before, symptom
from explorer.patterns import lazy

_REACH = 600
_SIGNALS = {words: name for words, name in SIGNALS.items() if name.startswith("SIG")} | {"Killed": "SIGKILL"}
_NAME = f"({'|'.join(_SIGNALS)})"
_ROOT_CAUSE = "Root Cause (first observed failure):"
_RANK = lazy(
    r" rank : (\d{1,9}) \(local_rank: \d{1,9}\) exitcode : -\d{1,3} \(pid: \d{1,9}\).{0,200}?(SIG[A-Z]{2,6})\)"
)
_SAID = lazy(rf": line \d{{1,9}}: \d{{1,9}} {_NAME}(?!\S)|{_NAME} \(core dumped\)|(Segmentation fault)\Z")


def shell_evidence(text: str) -> Evidence | None:
    """Read the end of the text of a test that crashed."""
    found = _SAID().search(before(text, len(text), _REACH))
    if not found:
        return None
    words = found[found.lastindex or 0]
    return _stackless(_SIGNALS[words], f"the shell said `{words}`")


def launcher_evidence(text: str) -> Evidence | None:
    """Read the root cause that ends torchrun's own traceback, if it is a signal."""
    at = text.rfind(_ROOT_CAUSE)
    found = _RANK().search(after(text, at, _REACH)) if at >= 0 else None
    return _stackless(found[2], f"torchrun said that it ended rank {found[1]}") if found else None


def bazel_evidence(words: str) -> Evidence | None:
    """Read what Bazel's `FAIL:` line gives in brackets, if that is a signal."""
    return _stackless(_SIGNALS[words], f"Bazel said `{words}`") if words in _SIGNALS else None


def _stackless(signal: str, said: str) -> Evidence:
    message = f"{signal}: {said}, and no stack was printed."
    reason = "They died of the same signal, and no stack was printed."
    return Evidence(symptom("crash", f"{signal} without a stack", reason, message, 0), lambda: message)
