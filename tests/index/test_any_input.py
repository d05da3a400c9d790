"""Seeded properties: no bytes crash the readers, and dividing the work never changes an answer."""

import random

import pytest

from explorer.runners import ctest, lit
from explorer.runners.pytest.session import Session
from explorer.runners.registry import all_runners
from scripts.fuzz import check, corpus, damaged
from tests.reading import loaded
from tests.support import ROOT

ALWAYS = [pair for runner in all_runners() for pair in (*runner.markers, *runner.announce)]
FOUND = ROOT / "tests" / "index" / "fuzzed"


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_damaged_logs(first, tmp_path):
    for seed in range(first, first + 30):
        check(damaged(seed), tmp_path)


@pytest.mark.parametrize("seed", [282, 675, 1211, 2471, 2709, 4600, 15411, 16152, 506034, 518961, 621176])
def test_what_longer_fuzzing_found(seed, tmp_path):
    """Each of these once read differently in pieces, or broke a reader."""
    check((FOUND / f"{seed}.txt").read_bytes(), tmp_path)


def test_any_prefix_of_a_real_log(tmp_path):
    chance = random.Random(0)
    for data in corpus():
        check(data[: chance.randint(0, len(data))], tmp_path)


def test_any_bytes_at_all(tmp_path):
    chance = random.Random(0)
    markers = [marker for marker, _ in ALWAYS]
    for _ in range(25):
        check(chance.randbytes(chance.randint(0, 3000)), tmp_path)
        check(b"".join(chance.choice([*markers, b"\n", b"a.b", b"1", b" "]) for _ in range(400)), tmp_path)


@pytest.mark.parametrize(
    ("opening", "markers"),
    [
        (b"", [pair for pair in ALWAYS if pair[0].strip() != b"ok 1"]),  # that is a whole result of TAP
        (b"=== test session starts ===\n=== FAILURES ===\n", Session.INSIDE),
        (b"Test project /b\n    Start 1: a\n", ctest.CTest.INSIDE),
        (b"-- Testing: 1 tests --\n", lit.Lit.INSIDE),
    ],
    ids=["always", "pytest", "ctest", "lit"],
)
def test_a_run_of_one_marker_gives_no_result_and_no_defect(opening, markers, tmp_path):
    for number, (marker, _) in enumerate(markers):
        (tmp_path / f"{number}.log").write_bytes(opening + marker * 300)
    with loaded(tmp_path) as workspace:
        assert [test for test in workspace.tests() if test.attempt.runner != "results" and not test.failure] == []
        assert not [warning for warning in workspace.overview().warnings if "could not be read" in warning]
