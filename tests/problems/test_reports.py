"""Problems in `summary`, `failures` and `export`."""

import json
import random
import shlex
import subprocess
import sys

import pytest

from explorer.cli.main import run
from explorer.workspace.problem_details import siblings
from tests.problems.planting import Bug, gtest_log, plant, pytest_log
from tests.reading import loaded
from tests.support import CASES, SAMPLES, reference

TAIL = Bug("gelu", [{"n": n} for n in range(4, 20)], [n % 4 > 0 for n in range(4, 20)], {"n"})
CRASHING = """import os, signal, pytest
@pytest.mark.parametrize("n", [1, 2])
def test_early(n): assert n == 0
@pytest.mark.parametrize("n", [5, 55])
def test_pool(n): n == 5 and os.kill(os.getpid(), signal.SIGSEGV)
"""


@pytest.fixture
def explore(capsys):
    def explore(*words, status=0):
        assert run([str(word) for word in words]) == status
        return capsys.readouterr().out

    return explore


@pytest.fixture
def log(tmp_path):
    (tmp_path / "run.log").write_text(pytest_log([TAIL]))
    return tmp_path / "run.log"


def test_the_json_of_a_problem_and_of_its_failures(explore, log):
    summary = json.loads(explore("summary", log, "--json"))
    (problem,), (group,) = summary["problems"], summary["groups"]
    assert summary["headline"] == "gelu fails when n % 4 ≠ 0."
    assert (problem["count"], problem["distinct"], problem["groups"]) == (12, 12, [group["id"]])
    counts = {"matching": 12, "failing": 12, "elsewhere": 4, "failing_elsewhere": 0}
    assert problem["rule"] == {"text": "n % 4 ≠ 0", "parameters": ["n"], **counts}
    first = json.loads(explore("failures", log, "--json").splitlines()[0])
    assert (first["problem"], first["parameters"]) == (problem["id"], {"n": 5})


def test_the_summary_counts_what_is_new_and_what_was_fixed(explore, tmp_path):
    other = TAIL._replace(operator="rope", failing=[True] * 3 + [False] * 13)
    for name, bugs in (
        ("old", [TAIL._replace(failing=[False] * 16), other]),
        ("new", [TAIL, other._replace(failing=[False] * 16)]),
    ):
        (tmp_path / name).write_text(pytest_log(bugs))
    text = explore("summary", tmp_path / "new", "--baseline", tmp_path / "old")
    assert "12 failures in 1 problem.\nbaseline 12 new, 3 fixed\ntests    20 passed\n" in text
    assert "NEW gelu: fails when n % 4 ≠ 0" in text


def test_a_problem_is_exported_with_its_rule_its_siblings_and_one_example(explore, log):
    with loaded(log) as workspace:
        (problem,) = workspace.problems.all
        assert [each[1:] for each in siblings(workspace, problem)[:1]] == [({"n": 5}, 6, 16, 0.5, 0.25)]
    report = explore("export", log, "--problem", problem.id[:4])
    assert "12 of 12 such cases fail, and none of the other 4." in report
    assert "| 19 | 6 of 16 | 0.5 | 0.25 |" in report
    assert report.count("**Rerun:**") == 1
    assert explore("export", log, "--problem", problem.id, "--format", "html").count("<details") == 1
    assert len(explore("export", log, "--problem", problem.id, "--format", "json").splitlines()) == 12
    explore("export", log, "--problem", "zz", status=2)


def test_the_markdown_of_any_run_is_short_and_its_log_text_stays_text(explore, tmp_path):
    names = [f"S{n}.T{'é' * 150}`|<img>[a](b)" for n in range(300)]
    text = 'a.cc:1: Failure\nC++ exception with description "<b> @all | `x` [a](b) {}" thrown in the test body.'
    words = ["".join(random.Random(name).choices("abcdefgh", k=9)) for name in names]
    tests = (
        f"[ RUN      ] {n}\n{text.format(w)}\n[  FAILED  ] {n} (1 ms)\n" for n, w in zip(names, words, strict=True)
    )
    (tmp_path / "run.log").write_text("".join(tests))
    report = explore("summary", tmp_path / "run.log", "--md")
    rows = [row for row in report.splitlines() if row.startswith("| 1 |")]
    assert 6000 < len(report.encode()) < 8000
    assert f"And {300 - len(rows)} more problems." in report
    assert all(row.replace("\\|", "").count("|") == 6 and "\\<b\\> \\@all" in row for row in rows)


def test_a_run_without_failures_says_so(explore, tmp_path):
    (tmp_path / "run.log").write_text(gtest_log([TAIL._replace(failing=[False] * 16)]))
    assert "## No failures\n\n- 16 tests passed." in explore("summary", tmp_path / "run.log", "--md")


def test_lost_reports_belong_to_their_crash_and_its_command_gets_them(explore, tmp_path):
    def output(*words):
        command = [sys.executable, "-m", *words, "-v", "-p", "no:asyncio"]
        return subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)

    (tmp_path / "test_a.py").write_text(CRASHING)
    (log := tmp_path / "run.log").write_bytes(output("pytest").stdout)
    *lost, crash = map(json.loads, explore("failures", log, "--json").splitlines())
    assert [(each["problem"], each["lost_in"]) for each in lost] == [(crash["problem"], crash["id"])] * 2
    assert crash["id"] in explore("export", log, "--id", lost[0]["id"])
    command = explore("summary", log).partition("Without the crashing test: ")[2].splitlines()[0]
    assert b"2 failed, 1 passed, 1 deselected" in output(*shlex.split(command)).stdout


def test_a_ctest_entry_belongs_with_its_failed_cases():
    with loaded(CASES / "recorded/ctest/log") as workspace:
        entries = [each for each in workspace.failures() if each.group.title == "Entries with failed cases"]
        assert entries
        assert all(len(workspace.problems.of(entry).groups) > 1 for entry in entries)


def test_a_result_list_gets_the_same_rule(explore, tmp_path):
    bug = plant("", "unequal", random.Random(0))
    names = ["Conv.Op/" + "_".join(f"{key}_{value}" for key, value in case.items()) for case in bug.cases]
    rows = (f"{name},{'Fail' if fails else 'Pass'}\n" for name, fails in zip(names, bug.failing, strict=True))
    (tmp_path / "results.txt").write_text("".join(rows))
    assert "conv: fails when rows ≠ cols" in explore("summary", tmp_path / "results.txt")


def test_the_headline_of_a_real_build_leads_to_its_targets_and_its_library():
    with loaded(reference("002")) as workspace:
        assert workspace.problems.headline.startswith(
            "98 of 113 failures are in convolution targets. 2 problems name ACL"
        )


def test_with_no_passes_the_headline_gives_what_all_problems_share(explore, tmp_path):
    rows = (f"{suite}.Op/size_{size}_is_signed_0,Fail\n" for suite in ("Add", "Pool") for size in range(5))
    (tmp_path / "results.txt").write_text("".join(rows))
    summary = json.loads(explore("summary", tmp_path / "results.txt", "--json"))
    assert summary["headline"].startswith("All 10 failures have is_signed = 0, but the log names no passing case")
    assert [problem["rule"] for problem in summary["problems"]] == [None, None]


def test_a_hang_is_not_joined_to_a_listed_failure_and_a_lone_error_keeps_its_words():
    with loaded(SAMPLES) as workspace:
        titles = [problem.title for problem in workspace.problems.all]
    assert "pool: Timed out" in titles
    assert any("has no member named '" in title for title in titles)


def test_a_cut_log_with_no_failure_does_not_read_as_green(explore):
    assert "## The log is incomplete" in explore("summary", SAMPLES / "nights/2026-02-26.log", "--md")
