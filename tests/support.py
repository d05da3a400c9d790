"""Paths that many tests need."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
CASES = ROOT / "tests" / "cases"
SAMPLES = ROOT / "sample_logs"


def reference(number):
    """Return a real log that is kept beside the project, or skip the test."""
    found = sorted((ROOT.parent / "shared" / "reference").glob(f"{number}*"))
    if not found:
        pytest.skip("the reference logs are not beside the project")
    return found[0]
