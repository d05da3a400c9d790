"""The comparisons of data frames, and the accuracy checks of inference runtimes and compilers."""

from pathlib import Path

import pytest

from explorer.evidence.mismatches import read_mismatches
from explorer.evidence.symptom import sketch
from explorer.export.records import failure_record
from explorer.model.mismatch import PASSED, UNDECIDED, WRONG
from tests.evidence.texts import flat
from tests.reading import loaded

HARNESSES = Path(__file__).parent / "harnesses"
both_forms = pytest.mark.parametrize("form", [str, flat], ids=["intact", "flat"])


def records(name, form, tmp_path):
    (tmp_path / "a.log").write_text(form((HARNESSES / f"{name}.txt").read_text()))
    with loaded(tmp_path / "a.log") as workspace:
        return [failure_record(workspace, failure) for failure in workspace.failures()]


def sides(record):
    return [(each["lhs"], each["rhs"]) for each in record["comparisons"]]


@both_forms
def test_data_frames_and_bare_closeness_checks(form, tmp_path):
    found = {record["test"].partition("::test_")[2]: record for record in records("frames", form, tmp_path)}
    counts = {name: [(m["mismatched"], m["total"]) for m in record["mismatches"]] for name, record in found.items()}
    unknown = [(None, None)]
    assert {name: count for name, count in counts.items() if count} == {
        "exact": [(1, 3)],
        "index": [(1, 2)],
        "series_long": unknown,
        "shape": unknown,
        "length": unknown,
    }
    assert sides(found["series_long"]) == []
    assert sides(found["allclose"]) == [("array([[1. , 2. ], [3. , 4.5]])", "array([[1., 2.], [3., 4.]])")]
    assert sides(found["xarray_equal"]) == [("array([1, 2, 3])", "array([1, 2, 7])")]
    assert sides(found["dataset"]) == [("t (x) float64 24B 1.0 2.0 3.0", "t (x) float64 24B 1.0 2.0 4.0")]


@pytest.mark.parametrize(
    ("share", "states"), [("25.0", [PASSED, WRONG, PASSED, PASSED]), ("50.0", [PASSED, WRONG, UNDECIDED, UNDECIDED])]
)
def test_pandas_values_within_the_tolerance_are_not_called_wrong(share, states):
    (mismatch,) = read_mismatches(
        f"Series values are different ({share} %)\n[index]: [0, 1, 2, 3]\n[left]:  [1.0, 2.0, 3.0, 4.0]\n"
        "[right]: [1.0000001, 2.5, 3.0000001, 4.001]\nAt positional index 1, first diff: 2.0 != 2.5"
    )
    assert list(mismatch.cells.state) == states


@both_forms
def test_benchdnn_gives_no_counts_for_one_of_two_tensors(form):
    line = "[   {0}][{1}][0:{0}] exp_f32:  40 exp:  40 got:  36 diff:  4 rdiff:  0.1\n"
    text = line.format(7, "DST") + line.format(5, "DST") + line.format(1, "MEAN") + "1:FAILED (errors:3 total:24)"
    found = [(list(each.cells.index), each.mismatched) for each in read_mismatches(form(text))]
    assert found == [([(0, 5), (0, 7)], None), ([(0, 1)], None)]


@both_forms
def test_each_output_that_polygraphy_fails_is_a_failure(form, tmp_path):
    boxes, logits, mask = (record["message"] for record in records("polygraphy", form, tmp_path))
    assert "'boxes' | Difference exceeds" in boxes
    assert "[abs=0.25] OR [rel=0.047619]" in boxes
    assert "'logits'" in logits
    assert "(2, 3) and (1, 3)" in mask


@both_forms
def test_iree_names_the_element_or_the_shape(form, tmp_path):
    element, shape = records("iree", form, tmp_path)
    assert element["message"] == "result[0]: element at index 4 (10) does not match the expected (10.5)"
    assert sides(element) == [("2x3xf32=[2 4 6][8 10 12]", "2x3xf32=[2 4 6][8 10.5 13]")]
    assert shape["message"].endswith("metadata is 2x3xf32; expected that the view matches 3x2xf32")


@both_forms
def test_openvino_gives_the_element_that_it_printed_before_failing(form, tmp_path):
    (record,) = records("openvino", form, tmp_path)
    assert "At 12: Expected: 0.5 Actual: 0.75" in record["message"]
    assert sides(record) == [("0.75", "0.5")]


def test_inductor_leaves_out_flaky_models_and_training_lines(tmp_path):
    (record,) = records("inductor", str, tmp_path)
    assert record["message"].splitlines() == [
        "RMSE (res-fp64): 0.01200, (ref-fp64): 0.00100 and shape=torch.Size([8, 1000])",
        "resnet50 FAIL: accuracy=fail_accuracy, expected=pass",
    ]


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("[MUL_MAT] NMSE = 0.002 > 0.0005 ", "MUL_MAT: error above the limit"),
        ("[EXP] inf mismatch: CUDA0=inf CPU=88.1 ", "EXP: NaN or infinity"),
    ],
)
def test_ggml_is_grouped_by_operator(line, title):
    assert sketch(f"{line}  OP(type=f32): FAIL", "failed").title == title
