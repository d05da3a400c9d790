"""What a harness or a library says of a failure that has no trace, mismatch or assertion. It is the last resort."""

from explorer.evidence.markers import any_of
from explorer.evidence.wording import Evidence, after, before, digest, symptom
from explorer.patterns import lazy

_REACH = 2000
"""How much of each end of a failure's text is read."""
_REGEX = r"\. Regex=\[[^\]]{0,200}\]"
# Each form has a literal, without which its pattern is not tried.
_FORMS = (
    ("leaked", lazy(r"ERROR: \d{1,9} leaked mock objects? found at program exit"), "Leaked mock object"),
    ("Regex=", lazy(r"\*Failed (Required regular expression not found)" + _REGEX), "CTest: {}"),
    ("Regex=", lazy(r"\*Failed (Error regular expression found) in output" + _REGEX), "CTest: {}"),
    ("found", lazy(r"(?<!\S)'?([^\s:]{1,200}?)'?: command not found"), "Command not found: {}"),
    ("found", lazy(r"sh: \d{1,9}: ([^\s:]{1,200}): not found"), "Command not found: {}"),
    ("found", lazy(r"error: no check strings found with prefix(?:es)? \S{1,200}"), "FileCheck: no check strings"),
    ("RUN:", lazy(r"Test has no '?RUN:'? line"), "No RUN: line"),
    ("run line", lazy(r"Test has no '?run line"), "No RUN: line"),
    ("Code:", lazy(r"FAILED \*{20} Exit Code: (-?\d{1,10})"), "Exit code {}, no known message"),
)
_has_signs = any_of(*dict.fromkeys(literal for literal, _, _ in _FORMS))


def stated_evidence(text: str) -> Evidence | None:
    if not _has_signs(text):
        return None
    ends = after(text, 0, _REACH) + " … " + before(text, len(text), _REACH)
    for literal, pattern, title in _FORMS:
        if literal in ends and (found := pattern().search(ends)):
            message = found[0].removeprefix("FAILED").lstrip(" *")
            reason = "Their runner or shell gave this reason, and their text holds no trace, mismatch or assertion."
            sketch = symptom("unknown", title.format(*found.groups()), reason, message, digest(message))
            return Evidence(sketch, message.strip)
    return None
