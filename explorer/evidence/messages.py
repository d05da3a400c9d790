"""Shortens a failure's whole message for the Summary pane and for reports."""

import re
from itertools import islice

from explorer.patterns import lazy

MOST_WORDS = 400
LONGEST_WORD = 300
LONGEST_MESSAGE = 6000
BLOCK = 8192
"""A run of numbers is abridged from three such blocks on."""
_NUMERIC = b"0123456789.,+-[]{}() \t\nEe|naifj/*=TrueFals"

# The Mismatch pane and a report's table show these in a better form.
_DUMP = lazy(
    r"not (?:close|equal) (?:where|lhs) =.*?(?=dtype = \w+, shape|Mismatched elements|Mismatch:|\(mismatch |\Z)"
    r"|(?<!\S)(?:x|ACTUAL): +(?:array|Array|masked_array)\(.*|(?:Expected literal:|Absolute magnitude breakdown).*",
    re.DOTALL,
)
_WORD = lazy(rf"\S{{1,{LONGEST_WORD}}}")
_BLANK_LINES = lazy(r"\n(?:[ \t]*\n)+")


def abridged(text: str) -> str:
    """Cut the middle out of every huge printed array, so that no pattern has to walk through it."""
    if len(text) < 3 * BLOCK:
        return text
    kept: list[str] = []
    run, held = 0, ""
    for start in range(0, len(text), BLOCK):
        block = text[start : start + BLOCK]
        numeric = block.isascii() and not block.encode().translate(None, _NUMERIC)
        run = run + 1 if numeric and "--" not in block and "==" not in block else 0
        if run > 1:
            held = block if run == 2 else f" (numbers left out) {block}"
        else:
            kept += (held, block)
            held = ""
    return "".join(kept) + held


def without_arrays(message: str) -> str:
    return _DUMP().sub("", message)


def shortened(message: str) -> str:
    """Cut after a number of words, which flattening does not change, and say so."""
    message, size = message.strip(), 0
    for count, word in enumerate(islice(_WORD().finditer(message), MOST_WORDS + 1)):
        size += len(word[0]) + 1
        if count == MOST_WORDS or size > LONGEST_MESSAGE:
            message = message[: word.start()].rstrip() + " … (the log has more)"
            break
    return _BLANK_LINES().sub("\n\n", message)
