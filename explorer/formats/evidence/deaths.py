"""The line with which a shell says what killed a program. It is all there is when no handler printed a stack."""

from explorer.formats.evidence.traces.faulthandler import SIGNALS
from explorer.formats.evidence.wording import Evidence, before, symptom
from explorer.formats.patterns import lazy

_REACH = 600
_SIGNALS = {words: name for words, name in SIGNALS.items() if name.startswith("SIG")} | {"Killed": "SIGKILL"}
_NAME = f"({'|'.join(_SIGNALS)})"
_SAID = lazy(rf": line \d{{1,9}}: \d{{1,9}} {_NAME}(?!\S)|{_NAME} \(core dumped\)|(Segmentation fault)\Z")


def shell_evidence(text: str) -> Evidence | None:
    """Read the end of the text of a test that crashed."""
    found = _SAID().search(before(text, len(text), _REACH))
    if not found:
        return None
    words = found[found.lastindex or 0]
    message = f"{_SIGNALS[words]}: the shell said `{words}`, and no stack was printed."
    reason = "They died of the same signal, and no stack was printed."
    return Evidence(symptom("crash", f"{_SIGNALS[words]} without a stack", reason, message, 0), lambda: message)
