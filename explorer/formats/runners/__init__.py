"""Test runners: which tests ran, and which text belongs to each failure."""

from explorer.formats.runners import bazel, bazel_summary, ctest, gtest, junit, lit, loose, pytest, unittest
from explorer.formats.scan import Markers

ALWAYS: Markers = (
    *bazel.MARKERS,
    *bazel_summary.MARKERS,
    *gtest.MARKERS,
    *unittest.MARKERS,
    *pytest.MARKERS,
    *ctest.MARKERS,
    *lit.MARKERS,
    *loose.MARKERS,
)
"""The registry. Handlers that share a marker are tried in this order. Past 64 markers the search slows threefold."""

UNWRAP = {"lit": lit.unwrap, "junit": junit.unwrap}
"""Runners that wrap a test's output in text of their own, and how to take it off."""
