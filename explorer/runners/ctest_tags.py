"""The numbers that `ctest -V` puts before each line. In flattened text they are left as stray words.

They are taken out of a failure's text if one is found where its runner is known to have ended a line.
"""

import re

from explorer.patterns import lazy

TAGS = rb"(?: \d{1,5}:){0,3}"
"""What may stand between two lines of a test's output, for the patterns that span them."""
_FEWEST = 3
"""A number that is repeated less often is more likely something that the test printed."""

_TAG = r"( \d{1,5}:)(?!\S)"
_AFTER_FIRST_LINE = re.compile(r"(?:\[ RUN \] [^ ]{1,2000}|[^ ]{1,1000} Failure|Start \d{1,5}: [^ ]{1,2000})" + _TAG)
_AFTER_TITLE = lazy(r"___" + _TAG)
_BEFORE_RULE = lazy(_TAG + r" -")
_RULE = " " + "-" * 70


def _without(text: str, tag: re.Match[str] | None) -> str:
    return re.sub(tag[1] + r"(?!\S)", "", text) if tag and text.count(tag[1]) >= _FEWEST else text


def untag_gtest(text: str) -> str:
    return _without(text, _AFTER_FIRST_LINE.match(text))


def untag_unittest(text: str) -> str:
    rule = text.find(_RULE)
    return untag_gtest(text) if rule < 0 else _without(text, _BEFORE_RULE().search(text, max(0, rule - 7), rule + 2))


def untag_pytest(text: str) -> str:
    return _without(text, _AFTER_TITLE().search(text))
