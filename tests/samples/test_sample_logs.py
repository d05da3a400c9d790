"""The generator counts what it writes, so the samples check the whole reading path against known answers."""

from collections import Counter

import pytest

from explorer.workspace.workspace import Workspace
from scripts.make_samples import SEED, samples
from scripts.samples.project import nightly
from tests.support import SAMPLES


def assert_counts(path, known):
    with Workspace([str(path)]) as workspace:
        workspace.load()
        overview = workspace.overview()
    assert +Counter(overview.targets) == known.targets
    assert +Counter(overview.tests) == known.tests
    assert (overview.failures, overview.warnings) == (known.failures, [])
    if known.targets:
        assert overview.attempts == known.attempts


@pytest.mark.parametrize("name", ["nightly-bazel.log", "ci-pytest.log"])
def test_the_committed_logs_hold_what_the_generator_counted(name):
    assert_counts(SAMPLES / name, samples()[name][1])


def test_another_night_with_its_newlines_reads_right_too(tmp_path):
    text, known = nightly(SEED + 1)
    (tmp_path / "night.log").write_text(text)
    assert_counts(tmp_path / "night.log", known)


@pytest.mark.parametrize(
    ("label", "finding", "retries"),
    [
        ("FilterGradNCHW", "permuted", "identical"),
        ("BoxTiled", "permuted", "identical"),
        ("InputGradAveraged", "scaled", "identical"),
        ("LaplacianBatched", "scaled", "identical"),
        ("MotionHorizontal", "shifted", "identical"),
        ("kernel_3_stride_2_padding_SAME", "localized", "identical"),
        ("LanczosZeroWeight", "nonfinite", "identical"),
        ("ParallelSum", None, "values_differ"),
        ("LayoutCache", None, "flaky"),
        ("UsesTiles", None, "identical"),
        ("PerspectiveOutsideImage", None, "identical"),
    ],
)
def test_each_planted_fault_is_named(label, finding, retries):
    with Workspace([str(SAMPLES / "nightly-bazel.log")]) as workspace:
        workspace.load()
        detail = workspace.detail(next(failure for failure in workspace.failures() if label in failure.label))
    kinds = {found.kind for findings in detail.findings for found in findings}
    assert finding in kinds if finding else not kinds
    assert detail.retries == retries
