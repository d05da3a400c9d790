"""Bazel's test.cache_status, the only file of a bazel-testlogs tree that holds the verdict."""

import re

# A TestResultData message begins with `cachable`, `test_passed` and `status`.
_HEAD = re.compile(rb"(?:\x08[\0\1])?\x10[\0\1]\x18([\0-\x08])")
_STATUSES = {1: "passed", 2: "passed", 3: "timeout", 4: "failed", 6: "failed"}
"""Of the last attempt, so FLAKY (2) is a pass. The others say that the test did not end."""


def last_verdict(head: bytes) -> str | None:
    """Return how a shard's last attempt ended, if these are the first bytes of such a file."""
    match = _HEAD.match(head)
    return match and _STATUSES.get(match[1][0], "no_status")
