"""The short cuts for large arrays give the answers of the plain paths."""

import random
from importlib import import_module

import pytest

from explorer.analysis.elements import Elements
from explorer.analysis.heatmap import heat_map
from explorer.analysis.histogram import histograms
from explorer.analysis.tolerance import advice, try_tolerance
from explorer.export.markdown import failure_report
from explorer.export.records import failure_record
from explorer.export.spreadsheet import spreadsheet
from explorer.model.arrays import parse_values
from explorer.workspace import details
from explorer.workspace.workspace import Workspace
from tests.analysis.mismatch_records import full


def answers(mismatch):
    found = Elements(mismatch)
    early = list(found.wrong), advice(found), heat_map(found, 9, 9), histograms(found)
    return early, try_tolerance(found, 0, 0.01), list(Elements(mismatch).ranking("dif", descending=True))


def test_measuring_in_slices_changes_no_answer(monkeypatch):
    rng = random.Random(1)
    rhs = [round(rng.uniform(1, 9), 3) for _ in range(900)]
    lhs = [round(value + rng.choice([0, 0, 0.05, 0.05, rng.random()]), 3) for value in rhs]
    lhs[5] = "nan"
    mismatch = full((30, 30), lhs, rhs)
    plain = answers(mismatch)
    monkeypatch.setattr(import_module("explorer.analysis.elements"), "SLICE", 200)
    assert repr(answers(mismatch)) == repr(plain)


@pytest.mark.parametrize("odd", ["1.", "-0.5", "7", "1e-07", "1.e+03", "1e999", "inf", "007", "+1", "1" * 30])
def test_values_parse_in_bulk_as_they_do_one_by_one(odd):
    for texts in (["2.5", odd], ["2.5", odd, None]):
        values, known = parse_values(texts)
        assert values[known].tolist() == [2.5, float(odd)]


def test_findings_of_a_large_mismatch_wait_and_the_rest_is_read_as_before(tmp_path, monkeypatch):
    def array(scale):
        return f"array([{', '.join(f'{scale * at}.5' for at in range(1, 10_001))}])"

    (log := tmp_path / "a.log").write_text(
        'Traceback (most recent call last):\n  File "m.py", line 3, in f\n    assert_allclose(a, b)\n'
        "AssertionError: \nNot equal to tolerance rtol=1e-06, atol=0\n\nMismatched elements: 10000 / 10000 (100%)\n"
        f" x: {array(-1)}\n y: {array(1)}\n"
    )

    def read():
        with Workspace([str(log)]) as workspace:
            workspace.load()
            return workspace.detail(workspace.failures()[0])

    with monkeypatch.context() as patch:
        patch.setattr(details, "abridged", lambda text: text)
        plain, calls, find = read(), [], details.findings
        assert plain.findings[0]
    monkeypatch.setattr(details, "findings", lambda mismatch: calls.append(1) or find(mismatch))
    large = read()
    assert (large.message, large.traces, large.comparisons, calls) == (plain.message, plain.traces, [], [])
    assert list(large.findings) == large.findings[:] == list(plain.findings)
    assert (large.findings[0][0].kind, calls) == ("scaled", [1])


@pytest.mark.parametrize("name", ["got", "got{n}"])
def test_a_report_reads_only_the_first_mismatches_and_says_so(tmp_path, monkeypatch, name):
    check = (
        f"a.cc:1: Failure\nThe difference between {name} and want is {{n}}.5, which exceeds 0.1, where\n"
        f"{name} evaluates to {{n}}.5,\nwant evaluates to 0, and\n0.1 evaluates to 0.1.\n"
    )
    body = "".join(check.format(n=n) for n in range(100))
    (log := tmp_path / "a.log").write_text(f"[ RUN      ] A.b\n{body}[  FAILED  ] A.b (1 ms)\n")
    monkeypatch.setattr(details, "MAX_MISMATCHES", 10)
    with Workspace([str(log)]) as workspace:
        workspace.load()
        (failure,) = workspace.failures()
        report = failure_report(workspace, failure)
        assert f"about {90 if name == 'got' else 97} more mismatches" in report
        assert name != "got" or "only at" not in report
        assert len(failure_record(workspace, failure)["mismatches"]) == 100
        assert "".join(spreadsheet(workspace, [failure], False)).count("\n") == 101
