"""The markers that begin a run, at which a large log is divided between workers."""

BAZEL = b" Test output for "
PYTEST = b" test session starts "
GTEST = b"[==========] Running "
ABSLTEST = b"Running tests under Python "

OPENERS = (BAZEL, PYTEST, GTEST, ABSLTEST)
"""Outermost first."""

TEST_STARTS = (b"[ RUN ", b".py::")
"""Where a run too long for one piece is divided."""
