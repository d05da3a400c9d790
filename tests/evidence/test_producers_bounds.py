"""Each producer's own way of judging, where it is not the plain one."""

import re
from pathlib import Path

import pytest

from explorer.analysis.elements import elements
from explorer.analysis.tolerance import parse_tolerance, try_tolerance
from explorer.evidence.mismatches import read_mismatches
from explorer.export.records import mismatch_record
from tests.evidence.printers import WRAPPERS


def log(name):
    return (Path(__file__).parent / "advice" / f"{name}.log").read_text()


def record(text):
    (mismatch,) = read_mismatches(text)
    return mismatch_record(mismatch)


def wrong(found):
    return sorted((*one["index"], one["lhs"], one["rhs"]) for one in found["elements"])


@pytest.mark.parametrize("name", ["unsigned_wraps", "int8_wraps"])
def test_a_maximum_that_may_have_wrapped_around_is_no_bound(name):
    assert record(log(name))["passing_atol"]["enough"] is None
    assert try_tolerance(elements(read_mismatches(log(name))[0]), 0, 7).most > 0


def test_a_wrapped_maximum_is_replaced_when_every_wrong_element_is_printed():
    found = record(
        "Arrays are not equal\nMismatched elements: 1 / 2 (50%)\nMax absolute difference: 6\n"
        "Max relative difference: 0.02\n x: array([2, 7], dtype=uint8)\n y: array([252,   7], dtype=uint8)"
    )
    assert (found["max_abs"], found["max_rel"], found["passing_atol"]["enough"]) == (250, None, 250)


def test_tensorflow_judges_the_parts_of_a_complex_number_alone():
    found = record(log("complex_tensorflow"))
    assert found["elements"][0]["tol"] == pytest.approx(0.011)
    assert found["passing_atol"]["least"] == pytest.approx(0.49, rel=1e-3)


def test_xla_rows_hold_one_part_and_its_literals_the_values():
    found = record(log("complex_xla"))
    assert wrong(found) == [(n, f"{1000 - 100 * n}+{n + 1.5}j", f"{1000 - 100 * n}+{n + 1}j") for n in range(6)]
    assert found["complete"] and found["passing_rtol"]["enough"] == pytest.approx(0.5)


def test_one_part_of_a_complex_element_is_not_shown_as_the_whole():
    found = record(log("complex_xla").partition("Expected literal")[0].replace("count 6", "count 5"))
    assert wrong(found)[0] == (0, 1.5, 1) and "the part that failed" in found["notes"][0]
    assert found["passing_atol"]["enough"] is None


@pytest.mark.parametrize("without", ["JVP tangent", r"(?m)^.*_assert_numpy_.*$"])
def test_advice_for_a_jax_gradient_check_is_in_the_tests_own_units(without):
    text = re.sub(without, "", log("jax_scaled_tolerance"))
    found, (mismatch,) = record(text), read_mismatches(text)
    enough = found["passing_atol"]["enough"]
    assert found["passing_atol"]["least"] == pytest.approx(0.0538, abs=1e-4) == enough
    for atol, failing in ((enough, 0), (0.05, 1)):
        assert try_tolerance(elements(mismatch), *parse_tolerance(f"atol={atol}", mismatch)).most == failing


def test_onnx_runtimes_bound_gives_no_advice_on_atol():
    found = record(log("onnxruntime_bound"))
    assert found["passing_atol"] == {"least": None, "enough": None}
    assert found["elements"][0]["tol"] == pytest.approx(0.20001) and "relative" in found["notes"][1]


@pytest.mark.parametrize("wrapper", ["plain", "flat"])
def test_an_array_against_one_number_is_a_mismatch(wrapper):
    found = record(WRAPPERS[wrapper](log("approx_of_scalar")))
    assert (wrong(found), found["mismatched"], found["complete"]) == ([(1, 1.5, 1.0)], 1, True)


@pytest.mark.parametrize(
    ("explanation", "expected", "complete"),
    [
        ("[[1. 1.]\\n [1. 3.]]\nE  Expected: 1.0 ± 1.0e-06", [(1, 1, 3, 1)], True),
        ("[1. +0.j  3.-11.5j]\nE  Expected: 1.0 ± 1.0e-06", [(1, "3-11.5j", 1)], True),
        ("[1. 2. 1. ... 1. 1. 1.]\nE  Expected: 1.0 ± 1.0e-06", [(1, 2, 1)], False),
        ("[1. 2. 1.\\n 1. 1.2...\nE  \nE  ...Full output truncated", [(1, 2, 1)], False),
    ],
)
def test_the_forms_of_that_array(explanation, expected, complete):
    found = record(f"E  assert array([1...1.]) == 1.0 ± 1.0e-06\nE  comparison failed\nE  Obtained: {explanation}")
    assert (wrong(found), found["complete"]) == (expected, complete)


def test_a_list_against_one_number_is_no_mismatch():
    assert not read_mismatches("assert [1.0] == 1.0 ± 1.0e-06\ncomparison failed\nObtained: [1.0]\nExpected: 1.0")


def test_enough_is_not_rounded_down():
    assert pytest.approx(6.2, rel=record(log("enough_passes"))["passing_rtol"]["enough"]) == 7.95


def test_nothing_is_enough_beside_a_nan():
    found = record(
        "Not equal to tolerance rtol=0, atol=0.1\nnan location mismatch:\n x: array([nan, 2.])\n y: array([1., 1.])"
    )
    assert found["passing_atol"] == {"least": pytest.approx(1, rel=1e-5), "enough": None}
