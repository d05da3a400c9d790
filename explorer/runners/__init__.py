"""Test runners: which tests ran, and which text belongs to each failure."""

from explorer.runners import (
    bazel,
    bazel_cut,
    bazel_streamed,
    bazel_summary,
    ctest,
    ctest_tags,
    gtest,
    junit,
    lit,
    no_runner,
    pytest,
    unittest,
)
from explorer.scan.scopes import Markers

ALWAYS: Markers = (
    *bazel.MARKERS,
    *bazel_summary.MARKERS,
    *bazel_streamed.MARKERS,
    *gtest.MARKERS,
    *unittest.MARKERS,
    *pytest.MARKERS,
    *ctest.MARKERS,
    *lit.MARKERS,
    *no_runner.MARKERS,
    *bazel_cut.MARKERS,
)
"""The registry. Handlers that share a marker are tried in this order.

Past 64 markers the search slows threefold, and one that begins with four new bytes may add 2% to the time of indexing.
"""

UNWRAP = {"lit": lit.unwrap, "junit": junit.unwrap, **ctest_tags.UNWRAP}
"""By runner, how to take off the text that it, or a harness around it, wraps a test's output in."""
