"""How every screen and report spells a status."""

from explorer.model.runs import FAILING

STATUS_ORDER = (*FAILING, "build_failed", "flaky", "running", "no_status", "passed", "xpassed", "xfailed", "skipped")
STATUS_GLYPHS = {
    "passed": "✓+",
    "failed": "✗x",
    "error": "!!",
    "crashed": "‼#",
    "timeout": "◷T",
    "build_failed": "⊘B",
    "flaky": "≈~",
    "skipped": "–-",
    "xfailed": "○o",
    "xpassed": "◉O",
    "running": "►>",
    "no_status": "??",
}
"""The second of each pair is for a terminal that has only ASCII."""
_WORDS = {"build_failed": "not built", "no_status": "no status", "timeout": "timed out"}


def status_word(status: str) -> str:
    return _WORDS.get(status, status.replace("_", " "))
