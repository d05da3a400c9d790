"""GoogleTest."""

import re

from explorer.runners.ctest_tags import untag_gtest
from explorer.runners.gtest import tags, totals
from explorer.scan.runner import Runner, Subject


def _filter(subject: Subject) -> str:
    """GoogleTest has no escapes: `:` separates patterns and `-` negates them, so a wildcard stands in."""
    return re.sub(r"[-:*]", "?", subject.test or "")


RUNNER = Runner(
    "gtest",
    markers=(*tags.MARKERS, *totals.MARKERS),
    cut_at=(tags.HEADER,),
    signs=(rb"\[ RUN +\]", rb"\[=+\] Running"),
    whole_lines=(
        rb"\[ (?:RUN|OK|FAILED|SKIPPED) \] [\w/]{1,200}\.[^ ,]{1,400}(?: \(\d+ ms\))?",
        rb"[^ :]{1,300}:\d{1,6}: Failure",
    ),
    line_starts=(
        rb"\[(?: (?:RUN|OK|FAILED|PASSED|SKIPPED|DISABLED) |[=-]{10})\]",
        rb"Value of:|Actual:|Expected:|Expected equality|Which is:|The difference between|Google Test trace:",
    ),
    unwrap=untag_gtest,
    iterates=True,
    test_filter=_filter,
    filter_variable="GTEST_FILTER",
)
