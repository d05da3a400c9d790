"""Each format on the sample Bazel log, through a real workspace."""

import csv
import io
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from explorer.export import page
from explorer.export.files import default_name, save
from explorer.export.render import FORMATS, render
from explorer.workspace.workspace import Workspace
from tests.reading import loaded
from tests.support import SAMPLES

LOG = SAMPLES / "nightly-bazel.log"


@pytest.fixture
def workspace():
    with Workspace([str(LOG)]) as opened:
        opened.load()
        yield opened


def export(workspace, format, label=None):
    failures = [failure for failure in workspace.failures() if label is None or label in failure.label]
    return "".join(render(workspace, failures, format, whole_run=label is None))


def test_markdown_folds_the_attempts_into_one_report(workspace):
    report = export(workspace, "md", "InputGradAveraged")
    assert re.findall(r"(?m)^#+ .*", report) == ["## `DepthwiseConvTest.testInputGradAveraged` ×3"]
    for part in (
        "`//lumen/ops:depthwise_conv_test`",
        "shard 1/3",
        "depthwise_conv_test.py:240",
        "Identical in all 3 attempts",
        "24 of 24 wrong",
        "The worst 10 of 24",
        "5 library frames",
        "bazel test //lumen/ops:depthwise_conv_test --test_filter=DepthwiseConvTest.testInputGradAveraged",
        "2 other attempts",
    ):
        assert part in report
    assert workspace.failure(re.search(r"--id (\w+)", report)[1]).test.endswith("InputGradAveraged")


def test_markdown_of_a_run_begins_with_an_overview(workspace):
    overview, *reports = export(workspace, "md").split("\n## ")
    distinct = workspace.overview().distinct
    assert f"# {distinct} failures, 53 with retries" in overview
    assert "1 not built" in overview
    assert len(reports) == distinct


def test_json_has_a_line_for_each_execution(workspace):
    records = [json.loads(line) for line in export(workspace, "json", "LanczosZeroWeight").splitlines()]
    assert [record["attempt"] for record in records] == [1, 2, 3]
    found = records[0]["mismatches"][0]
    assert [(one["index"], one["lhs"]) for one in found["elements"]] == [
        ([0, 4], "nan"),
        ([2, 1], "nan"),
        ([3, 5], "nan"),
    ]
    assert (found["shape"], found["complete"], found["nonfinite"]) == ([5, 7], True, 3)
    assert records[0]["traces"][0]["frames"][-1]["line"] == 97


def test_text_is_the_whole_excerpt(workspace):
    failure = next(failure for failure in workspace.failures() if "Gaussian" in failure.label)
    assert "".join(workspace.excerpt(failure)) in "".join(render(workspace, [failure], "text"))


def test_csv_lists_every_wrong_element_worst_first(workspace):
    rows = list(csv.DictReader(io.StringIO(export(workspace, "csv", "LaplacianBatched"))))
    assert len(rows) == 3 * 36
    assert all(float(row["lhs"]) == -float(row["rhs"]) < 0 for row in rows)
    ratios = [float(row["times_tol"]) for row in rows[:36]]
    assert ratios == sorted(ratios, reverse=True)


def test_junit_of_a_run_counts_what_the_run_counts(workspace):
    root, tests = ElementTree.fromstring(export(workspace, "junit")), workspace.overview().tests
    outside_tests = sum(failure.test is None for failure in workspace.failures())
    assert len(root.findall("*/testcase")) == sum(tests.values()) + outside_tests
    assert len(root.findall("*/*/failure")) == tests["failed"]
    assert len(root.findall("*/*/error")) == 53 - tests["failed"]
    for element in (root, *root):
        counted = [len(element.findall(f".//{tag}")) for tag in ("testcase", "failure", "error")]
        assert [int(element.get(key)) for key in ("tests", "failures", "errors")] == counted


def test_html_draws_both_arrays_and_a_cell_for_each_element(workspace):
    text = export(workspace, "html", "GaussianSeparable")
    assert re.findall(r"<caption>(\w+)", text) == ["actual", "expected"]
    assert text.partition('role="img"')[2].partition("legend")[0].count("<i ") == 16 * 40


def test_html_lists_in_brief_what_it_has_no_room_for(workspace, monkeypatch):
    monkeypatch.setattr(page, "MAX_DETAILED", 4)
    text = export(workspace, "html")
    assert (text.count("<details"), text.count("<li><code>")) == (4, workspace.overview().distinct - 4)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_real_browser_reads_the_page_as_it_was_meant(workspace, tmp_path):
    (tmp_path / "run.html").write_text(export(workspace, "html"), encoding="utf-8")
    options = ["--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={tmp_path}/profile"]
    command = ["chromium", *options, "--dump-dom", (tmp_path / "run.html").as_uri()]
    document = subprocess.run(command, capture_output=True, timeout=120).stdout.decode()
    assert document.count("<details") == workspace.overview().distinct
    assert "in &lt;module&gt;" in document


@pytest.mark.parametrize("format", FORMATS)
def test_no_failures_is_still_a_file_of_that_format(workspace, format):
    text = "".join(render(workspace, [], format, whole_run=True))
    assert (text == "") == (format == "json")


def test_exports_among_the_logs_are_skipped(workspace, tmp_path):
    shutil.copy(LOG, tmp_path)
    for format in FORMATS:
        failures = workspace.failures()
        save(workspace, render(workspace, failures, format), tmp_path / default_name(failures, format), overwrite=False)
    with Workspace([str(tmp_path)]) as again:
        again.load()
        assert sum(bool(file.skipped) for file in again.files()) == len(FORMATS)
        assert again.overview().tests == workspace.overview().tests


def test_junit_read_back_keeps_the_names_of_its_tests(tmp_path):
    (log := tmp_path / "run.log").write_text("[ RUN      ] Pool.Sums\n[  FAILED  ] Pool.Sums (1 ms)\n")
    with loaded(log) as workspace:
        (report := tmp_path / "again.xml").write_text(export(workspace, "junit"))
    with loaded(report) as again:
        assert [test.name for test in again.tests()] == ["Pool.Sums"]
