"""What a line that looks like an error holds, for a search that steps from one to the next.

A search sees timestamps and other prefixes, so this is not tied to a line's start as the ranking of a step is.
"""

_WORDS = (
    r"(?:[Ee]rror|[Ff]atal|[Ff]ailure|panic)(?:\[\w{1,9}\]| [A-Z]{1,7}\d{1,5})? {0,3}:(?!:)",
    r"(?:ERROR|FATAL|FAIL|FAILED|FAILURE)\b(?![/.\\-]\w|(?: SUMMARY)?: +0\b)",
    r"\[error\]|\d+:\d+ +error |CMake Error|not ok \d|npm ERR!|\*\*\* \[|[✗✘✖❌]",
    r"Traceback \(most recent|panicked at|Segmentation fault|core dumped|undefined reference to|command not found",
    r"No space left on device|error while loading|exited with [1-9]",
)
PATTERN = rf"(?:(?<![\w/.=-])(?:{'|'.join(_WORDS)})|(?<=\w)(?:Error|Exception):(?!:))[^\n]{{0,200}}"
"""It runs on to the end of a line of ordinary length, so that each is one hit."""
