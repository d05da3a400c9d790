"""Each producer's text, as printed, behind margins and flattened."""

import math
from dataclasses import replace

import numpy as np
import pytest

from explorer.evidence.mismatches import MARKERS, assemble, read_mismatches, sketch_mismatch
from explorer.evidence.mismatches.printed import split_values
from explorer.model.mismatch import PASSED, UNDECIDED, WRONG
from tests.evidence import printers
from tests.evidence.printers import WRAPPERS, failure_of
from tests.support import reference


def wrong(mismatch):
    cells = mismatch.cells
    rows = zip(cells.index, cells.lhs, cells.rhs, cells.state, strict=True)
    return [row[:3] for row in rows if row[3] == WRONG]


def sketch(text):
    hits = sorted((at, marker) for marker in MARKERS for at in range(len(text)) if text.startswith(marker, at))
    return next(filter(None, (sketch_mismatch(text, at, marker) for at, marker in hits)), None)


def read(text):
    """Return the mismatches, which no wrapper and nothing after the report may change."""
    found, symptom = read_mismatches(text), sketch(text)
    assert bool(found) == bool(symptom)
    for name, wrap in WRAPPERS.items():
        wrapped = wrap(text) + "\n\nI0125 03:20:36.801905 281 main.py:230] done [1, 2]) at 0x7f00\n"
        assert [replace(m, offset=0) for m in read_mismatches(wrapped)] == [replace(m, offset=0) for m in found], name
        assert sketch(wrapped) == symptom, name
    return found


def one(text):
    (mismatch,) = read(text)
    return mismatch


def from_numpy(assertion, *args, **kwargs):
    return one(failure_of(getattr(np.testing, assertion), *args, **kwargs))


OLD_NUMPY = "AssertionError: \nNot equal to tolerance rtol=1e-07, atol=0\n\n{}\n x: {}\n y: {}\n"
TF_LISTS = """not close where =  (array([1], dtype=int64), array([0], dtype=int64))
not close lhs =  [ 3.5]
not close rhs =  [ 3.25]
not close dif =  [ 0.25]
not close tol =  [ 0.000425]
dtype = float32, shape = (2, 2)
"""
TF_NUMPY = OLD_NUMPY.format("(mismatch 25.0%)", "array([[1., 2.],\n [3.5, 4.]])", "array([[1., 2.],\n [3.25, 4.]])")
NEAR = "Mismatch count 1 (50.0000%) in shape {} (2 elements), abs bound 0.1, rel bound 0.01\n"
NEAR += "Top relative error mismatches:\n  actual {}, expected {}, index {{1}}, rel error 0.5, abs error 1\n"
TORCH = """AssertionError: Tensor-likes are not close!

Mismatched elements: 3 / 10 (30.0%)
Greatest absolute difference: 0.5 at index (1, 2) (up to 1e-05 allowed)
Greatest relative difference: inf at index (0, 1) (up to 1.3e-06 allowed)
"""


def test_few_markers():
    """Each costs every opened failure a scan."""
    assert len(MARKERS) <= 18


class TestNumpy:
    @pytest.mark.parametrize("figures", ["(mismatch 25.0%)", "Mismatch: 25%\nMax absolute difference: 1."])
    def test_old_percentages_give_the_count(self, figures):
        mismatch = one(OLD_NUMPY.format(figures, "array([ 1.,  2.,  3.,  4.])", "array([ 1.,  2.,  4.,  4.])"))
        assert (mismatch.mismatched, mismatch.total, mismatch.complete, mismatch.max_abs) == (1, 4, True, 1)
        assert wrong(mismatch) == [((2,), "3.", "4.")]

    def test_a_value_after_an_ellipsis_has_no_index_without_the_size(self):
        lhs, rhs = "array([1., 2., 3., ..., 7., 8., 0.])", "array([1., 0., 3., ..., 7., 8., 9.])"
        assert wrong(one(OLD_NUMPY.format("(mismatch 0.1%)", lhs, rhs))) == [((1,), "2.", "0."), (None, "0.", "9.")]
        counted = one(OLD_NUMPY.format("Mismatched elements: 2 / 2000 (0.1%)", lhs, rhs))
        assert [cell[0] for cell in wrong(counted)] == [(1,), (1999,)]

    @pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.4.0", reason="numpy lists elements from 2.4 on")
    def test_a_listed_element_is_not_repeated_without_its_index(self):
        rhs = np.ones((50, 50))
        lhs = rhs.copy()
        lhs[0, -1], lhs[30, :9] = 5, 7
        mismatch = from_numpy("assert_allclose", lhs, rhs)
        assert [cell[0] for cell in wrong(mismatch)] == [(0, 49), (30, 0), (30, 1), (30, 2), (30, 3)]
        assert not mismatch.complete

    def test_rounding_in_print_makes_nothing_wrong(self):
        lhs, rhs = "array([1.000001, 1.      , 5.      ])", "array([1., 1., 6.])"
        mismatch = one(OLD_NUMPY.format("Mismatched elements: 2 / 3 (66.7%)", lhs, rhs))
        assert (list(mismatch.cells.state), mismatch.complete) == ([UNDECIDED, UNDECIDED, WRONG], False)

    def test_never_more_wrong_cells_than_the_count(self):
        mismatch = one(OLD_NUMPY.format("Mismatched elements: 1 / 2 (50%)", "array([1., 2.])", "array([3., 4.])"))
        assert (wrong(mismatch), mismatch.complete) == ([], False)

    def test_strings_and_bools(self):
        strings = from_numpy("assert_array_equal", ["a, b]", "E | c)"], ["a, b]", "d"])
        assert wrong(strings) == [((1,), "'E | c)'", "'d'")]
        bools = from_numpy("assert_array_equal", [True, False] * 8, [True] * 16)
        assert (bools.dtype, len(wrong(bools)), bools.complete) == ("bool", 8, True)

    def test_large_integers_stay_exact(self):
        lhs = np.full(8, 2**63 + 1, dtype=np.uint64)
        mismatch = from_numpy("assert_array_equal", lhs, lhs - np.uint64(1))
        assert (len(wrong(mismatch)), mismatch.max_abs) == (8, 1)

    def test_scalars(self):
        assert wrong(from_numpy("assert_equal", 3, 4)) == [((), "3", "4")]
        assert wrong(from_numpy("assert_equal", {"k": "a b"}, {"k": "c"})) == [((), "'a b'", "'c'")]
        assert wrong(from_numpy("assert_approx_equal", 1.5, 1.75)) == [((), "1.5", "1.75")]
        almost = from_numpy("assert_almost_equal", np.float32(1.5), np.float32(2), decimal=2)
        assert (almost.rule, almost.atol, almost.max_abs) == ("below", 0.015, 0.5)

    def test_a_scalar_is_compared_with_every_element(self):
        mismatch = from_numpy("assert_allclose", np.arange(8.0), 0, atol=0.5)
        assert (mismatch.shape, len(wrong(mismatch)), mismatch.complete) == ((8,), 7, True)

    def test_ordering(self):
        mismatch = from_numpy("assert_array_less", np.arange(9), np.full(9, 2))
        assert (mismatch.rule, [cell[1] for cell in wrong(mismatch)]) == ("less", list("2345678"))

    def test_infinities_printed_alone_have_no_place(self):
        text = "Arrays are not equal\n\ninf values mismatch:\n ACTUAL: array([inf])\n DESIRED: array([-inf])\n"
        assert (wrong(one(text)), one(text).shape) == ([(None, "inf", "-inf")], None)

    def test_shapes_are_a_mismatch_and_dtypes_are_not(self):
        mismatch = from_numpy("assert_allclose", np.ones(2), np.ones(3))
        assert (mismatch.mismatched, len(mismatch.cells)) == (None, 0)
        assert "(2,)" in mismatch.notes[0]
        assert read(failure_of(np.testing.assert_array_equal, np.ones(2), np.ones(2, int), strict=True)) == []

    def test_without_arrays(self):
        assert from_numpy("assert_allclose", [1, 2], [1, 3], verbose=False).mismatched == 1
        assert "ULP" in from_numpy("assert_array_max_ulp", np.ones(2), np.full(2, 1.5)).notes[0]

    def test_masked_arrays(self):
        lhs, rhs = (np.ma.array(values, mask=[0, 1, 0]) for values in ([1.0, 2, 3], [1.0, 5, 4]))
        mismatch = from_numpy("assert_allclose", lhs, rhs)
        assert [cell[0] for cell in wrong(mismatch)] == [(2,)]

    def test_the_callers_message_is_not_in_the_digest(self):
        texts = [
            failure_of(np.testing.assert_allclose, [1, value], [1, 3], err_msg=f"x: in {folder}")
            for folder, value in (("tmp1", 2), ("tmp2", 2), ("tmp1", 4))
        ]
        assert wrong(one(texts[0]))[0][0] == (1,)
        first, same, other = map(sketch, texts)
        assert first == same
        assert (first.signature, first.digest != other.digest) == (other.signature, True)

    def test_quoted_headers_and_echoes_add_nothing(self):
        text = failure_of(np.testing.assert_array_equal, [1], [2])
        quoted = f"header='Arrays are not equal',\n# Arrays are not equal here\nmsg = {text!r}\n"
        docstring = f"Traceback (most recent call last):\n    ...\n{text}"
        chained = f"{text}\nThe above exception was the direct cause of the following exception:\n\n{text}"
        assert [len(read_mismatches(log)) for log in (quoted, quoted + text, docstring, chained)] == [0, 1, 0, 1]
        assert len(read_mismatches(text + text)) == 2

    def test_any_prefix_invents_no_value(self):
        rhs = np.arange(100.25, 112).reshape(3, 4)
        for text in (printers.tensorflow(rhs * 2, rhs, 0.1, 0), printers.xla(rhs * 2, rhs, 0.1, 0)):
            for end in range(len(text)):
                for mismatch in read_mismatches(text[:end]):
                    for index, left, right in wrong(mismatch):
                        assert (float(left), float(right)) == (rhs[index] * 2, rhs[index])


class TestTensorFlow:
    @pytest.mark.parametrize("text", [TF_LISTS + TF_NUMPY, f"{TF_NUMPY}\nFAILED (failures=1)\n{TF_LISTS}"])
    def test_detached_lists_join_numpys_text(self, text):
        mismatch = one(text)
        assert (mismatch.producer, mismatch.dtype) == ("tensorflow", "float32")
        assert wrong(mismatch) == [((1, 0), "3.5", "3.25")]
        assert sketch(text).title == "assertAllClose mismatch"

    def test_lists_of_another_comparison_stay_apart(self):
        assert len(read(TF_NUMPY + TF_LISTS.replace("[ 3.5]", "[ 9.5]"))) == 2

    def test_elided_lists_stay_aligned(self):
        rhs = np.arange(1.0, 1801).reshape(30, 60)
        mismatch = one(printers.tensorflow(-rhs, rhs, 1e-6, 1e-6))
        assert (mismatch.complete, mismatch.shape, mismatch.last_wrong) == (False, (30, 60), (29, 59))
        assert all(float(right) == rhs[index] for index, _, right in wrong(mismatch))

    @pytest.mark.parametrize(("lhs", "rhs"), [("[1 2]", "[3 4]"), ("array([1, 2], dtype=int32)", "array([3, 4])")])
    def test_assert_all_equal(self, lhs, rhs):
        lists = f"\nnot equal where = (array([0, 2]),)\nnot equal lhs = {lhs}\nnot equal rhs = {rhs}"
        mismatch = from_numpy("assert_array_equal", [1, 0, 2], [3, 0, 4], err_msg=lists)
        assert (mismatch.lhs_label, wrong(mismatch)) == ("lhs", [((0,), "1", "3"), ((2,), "2", "4")])

    def test_scalars_have_no_where(self):
        lists = "\nnot close lhs = 1.0\nnot close rhs = 2.0\nnot close dif = 1.0\nnot close tol = 3e-06\n"
        mismatch = from_numpy("assert_allclose", 1.0, 2.0, err_msg=lists + "dtype = float32, shape = ()")
        assert (mismatch.shape, mismatch.cells.tol, mismatch.complete) == ((), ["3e-06"], True)

    def test_shapes(self):
        assert "(3, 2)" in one("(2, 3) != (3, 2) : Shape mismatch: expected (2, 3), got (3, 2).").notes[0]

    def test_cc(self):
        failure = "  Actual: false ({0} not close to {1})\nExpected: true\ni = {2} Tx[i] = {0} Ty[i] = {1}\n"
        text = failure.format(1, 2, 0) + failure.format("(1,-2)", "(1,2)", 7)
        first, second = read(text + "Mismatches detected (atol = 0.001 rtol = 0.01).")
        assert (first.rule, first.atol, first.rtol) == ("sum_lhs", 0.001, 0.01)
        assert wrong(second) == [((7,), "1-2j", "1+2j")]
        assert wrong(one("  Actual: false (1 not equal to 2)\nExpected: true\ni = 3\n")) == [((3,), "1", "2")]


class TestXla:
    def test_either_bound_is_enough(self):
        mismatch = one(printers.xla(np.array([10.09, 0.09, 10.15]), np.array([10.0, 0, 10]), 0.01, 0.1))
        assert list(mismatch.cells.state) == [PASSED, PASSED, WRONG]

    def test_histograms_are_made_disjoint(self):
        text = NEAR.format("f32[2]", 3, 2) + "Elements exceeding abs error bound 0.1: 4 (4.1667%)\n"
        text += "Relative error breakdown of elements exceeding abs error bound:\n  <  0.0001 :   1 (0.0000%)\n"
        text += "  >= 0.0001 :   4 (100.0000%)\n  >= 0.01   :   3 (75.0000%)\n  >= 1      :   1 (0.0000%)\n"
        bars = [(bar.label, bar.count) for bar in one(text).histograms[0].bars]
        assert bars == [("< 0.0001", 1), ("0.0001 <= x < 0.01", 1), ("0.01 <= x < 1", 2), (">= 1", 1)]

    def test_tuples(self):
        text = "Mismatches in shape (f32[2], s32[], (c64[2])) (5 elements):\n"
        text += "Array at shape index {0}, \n" + NEAR.format("f32[2]", 3, 2)
        text += "Array at shape index {2,0}, \n" + NEAR.format("c64[2]", "1 + -1", "1 + 2")
        literal = "(\nf32[2] {{1, {}}},\ns32[] 4,\n(\nc64[2] {{(0, 5), (1, {})}}\n)\n)"
        first, second = read(
            f"{text}\n\nExpected literal:\n{literal.format(2, 2)}\n\nActual literal:\n{literal.format(3, -1)}"
        )
        assert (first.cells.lhs, second.cells.lhs) == (["1", "3"], ["0+5j", "1-1j"])
        assert wrong(second) == [((1,), "1-1j", "1+2j")]

    @pytest.mark.parametrize(("logged", "cells"), [("{1, 3}", 2), ("{1, 7}", 1)])
    def test_logged_literals_fill_in_if_they_agree(self, logged, cells):
        text = f"I util.cc:55] expected: f32[2] f32[2] {{1, 2}}\nI util.cc:57] actual:   f32[2] f32[2] {logged}\n"
        assert len(one(text + NEAR.format("f32[2]", 3, 2)).cells) == cells

    def test_equal_goes_by_bits(self):
        text = "floating values are not bitwise-equal; and equality testing was requested: "
        text += "0=0=0x0p+0 vs 80000000=-0=-0x0p+0 at array index {0}\n\n"
        mismatch = one(text + "Expected literal:\nf32[3] {0, nan, 1}\n\nActual literal:\nf32[3] {-0, nan, 2}")
        assert wrong(mismatch) == [((0,), "-0", "0"), ((2,), "2", "1")]

    def test_shapes(self):
        assert "actual has f32[2,4]" in one("mismatch in dimension #1 expected: f32[2,3] actual: f32[2,4]").notes[0]
        assert "expected has f32[2]" in one("want rank of f32[2] got rank of f32[2,4]").notes[0]
        assert read("element type mismatch, want: f32[2] got s32[2]") == []


class TestTorch:
    def test_tensors_give_places_and_no_values(self):
        mismatch = one(TORCH)
        assert (mismatch.rtol, mismatch.atol, mismatch.max_rel, mismatch.complete) == (1.3e-6, 1e-5, math.inf, False)
        assert wrong(mismatch) == [((0, 1), None, None), ((1, 2), None, None)]

    def test_scalars_print_expected_first(self):
        text = "Scalars are not equal!\n\nExpected 2 but got 1.\nAbsolute difference: 1\nRelative difference: 0.5\n"
        assert (wrong(one(text)), one(text).rule) == ([((), "1", "2")], "exact")

    def test_shapes_and_items(self):
        assert len(read("The values for attribute 'shape' do not match: torch.Size([2]) != torch.Size([]).")) == 1
        assert "['k'][0]" in one(TORCH + "\nThe failure occurred for item ['k'][0]\n").notes[-1]


class TestApprox:
    def test_the_assert_line_is_read_only_when_alone(self):
        line = "assert 1.5 == 2.0 ± 2.0e-06\n"
        for text in (line, line + "  \n  " + printers.approx(1.5, 2.0), "assert 2.0 ± 2.0e-06 == 1.5\n"):
            assert (wrong(one(text)), one(text).cells.tol) == ([((), "1.5", "2.0")], ["2.0e-06"])

    def test_lists_arrays_and_mappings(self):
        assert wrong(one(printers.approx([1, 2j, 3], [1, 3j, math.inf]))) == [((1,), "2j", "3j"), ((2,), "3", "inf")]
        assert wrong(one(printers.approx(np.eye(2), np.ones((2, 2)))))[1] == ((1, 0), "0.0", "1.0")
        mapping = one(printers.approx({"Energy in": 1.0, "b": 2.0}, {"Energy in": 2.0, "b": 3.0}))
        assert wrong(mapping) == [(None, "1.0", "2.0"), (None, "2.0", "3.0")]
        assert "Energy in, b" in mapping.notes[0]

    def test_a_cut_table_invents_no_digits(self):
        text = printers.approx([1.0, 2.0, 3.0], [2.0, 3.125, 4.0])
        mismatch = one(text[: text.index("3.125") + 4] + "...\n\n...Full output truncated (2 lines hidden)\n")
        assert (wrong(mismatch), mismatch.complete) == ([((0,), "1.0", "2.0")], False)

    def test_sizes(self):
        assert "obtained has length 1" in one(printers.approx([1], [1, 2])).notes[0]


class TestGoogleTest:
    NEAR = "The difference between {0} and {1} is 0.5, which exceeds tol, where\n{0} evaluates to 1,\n"
    NEAR += "{1} evaluates to 1.5, and\ntol evaluates to 0.25.\n"

    def test_near(self):
        mismatch = one(self.NEAR.format("Exp(a, b)", "c"))
        assert (mismatch.lhs_label, mismatch.atol, wrong(mismatch)) == ("Exp(a, b)", 0.25, [((), "1", "1.5")])

    def test_near_with_a_bound_below_the_spacing(self):
        text = "The difference between a and b is 2, where\na evaluates to 1e+16,\nb evaluates to 10000000000000002.\n"
        assert one(text + "The abs_error parameter 0.1 evaluates to 0.1 which is smaller than").atol == 0.1

    def test_pointwise(self):
        text = "Expected: contains 40 values, where each value and its corresponding value in { 1, 2, ... } are an "
        text += "almost-equal pair\n  Actual: { 1, 2, ... }, "
        mismatch = one(text + "where the value pair (5, 6) at index #35 don't match, which is 1 from 5\n")
        assert (mismatch.shape, wrong(mismatch), mismatch.complete) == ((40,), [((35,), "5", "6")], False)
        assert "actual has length 39" in one(text + "which contains 39 values\n").notes[0]

    def test_onnx_runtime_puts_expected_on_the_right(self):
        near = self.NEAR.format("cur_expected[i]", "cur_actual[i]") + "i:5\n"
        equal = "Expected equality of these values:\n  cur_expected[i]\n    Which is: 3\n  cur_actual[i]\n"
        found = read(f"{near}{equal}    Which is: 4\ni:6\nExpected: true\nExpected NaN. i:7\n")
        assert list(map(wrong, found)) == [[((5,), "1.5", "1")], [((6,), "4", "3")], [((7,), None, "nan")]]

    def test_tflite_lines_of_one_output_are_one_mismatch(self):
        found = read("".join(f"  index {at}: got 1.5, but expected -2\n" for at in (3, 9, 0)))
        assert [[cell[0] for cell in wrong(mismatch)] for mismatch in found] == [[(3,), (9,)], [(0,)]]


HEADER = "Arrays are not equal\nMismatched elements: 1 / 1000000000000 (1e-10%)\n ACTUAL: "
NEAR_MISSES = {
    "deep": HEADER + "array(" + "[" * 200_000,
    "unclosed": HEADER + "array([" + "1, " * 70_000,
    "dots": HEADER + "array([" + "..., " * 20_000,
    "huge": HEADER + "array([1, ..., 2], shape=(1000000000000,))\n DESIRED: array([1, ..., 3])",
    "headers": (HEADER + "array([") * 1000,
    "lists": "not close lhs = [" * 10_000,
    "braces": NEAR.format("f32[1000000,1000000]", 3, 2) + "Expected literal:\nf32[2] " + "{" * 200_000,
    "leaves": ("Array at shape index {0}, " + NEAR.format("f32[2]", 3, 2)) * 500,
    **{marker: f"{marker} " * 5000 for marker in MARKERS},
}


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_near_misses_stay_small(name):
    text = NEAR_MISSES[name]
    assert sum(len(mismatch.cells) for mismatch in read_mismatches(text)) <= text.count(",")


def test_a_long_pair_is_read_whole_with_lazy_places():
    rhs = np.arange(60_000).reshape(300, 200)
    lhs = np.where(rhs % 20_000 == 7, -1, rhs)
    (mismatch,) = read_mismatches(printers.numpy_whole(lhs, rhs, 0, 0))
    assert (mismatch.cells.index.positions, mismatch.complete) == (range(60_000), True)
    assert [cell[0] for cell in wrong(mismatch)] == [(0, 7), (100, 7), (200, 7)]


@pytest.mark.parametrize("share", [0.001, 0.5, 1])
def test_the_count_spares_work_and_changes_no_answer(share, monkeypatch):
    rng = np.random.default_rng(0)
    rhs = rng.uniform(1, 2, (120, 100))
    text = printers.numpy_whole(rhs + (rng.random(rhs.shape) < share), rhs, 1e-7, 0)
    quick = read_mismatches(text)
    monkeypatch.setattr(assemble, "LONG_TABLE", rhs.size)
    assert quick[0].complete
    assert read_mismatches(text) == quick


def test_long_tensorflow_lists_keep_their_places():
    rhs = np.arange(1, 45_001).reshape(300, 150)
    with np.printoptions(threshold=10**6):
        (mismatch,) = read_mismatches(printers.tensorflow(np.where(rhs % 2, -rhs, rhs), rhs, 0, 0))
    assert (mismatch.complete, wrong(mismatch)[-1]) == (True, ((299, 148), "-44999", "44999"))


def test_reference_log():
    found = read_mismatches(reference("002").read_text())
    assert sum(len(wrong(m)) == m.mismatched for m in found if m.complete) == 198
    assert [len(wrong(m)) for m in found if not m.complete] == [5] * 69


def test_a_dtype_may_be_printed_as_a_call():
    (mismatch,) = read(
        "AssertionError: \nArrays are not equal\n\nnot equal where = (array([1]),)\n"
        "not equal lhs = array([2], dtype=dtype(bfloat16))\nnot equal rhs = array([3], dtype=dtype(bfloat16))\n"
        "Mismatched elements: 1 / 2 (50%)\nMax absolute difference: 1\nMax relative difference: 0.33\n"
        " x: array([1, 2], dtype=dtype(bfloat16))\n y: array([1, 3], dtype=dtype(bfloat16))\n"
    )
    assert (mismatch.producer, mismatch.dtype, wrong(mismatch)) == ("tensorflow", "bfloat16", [((1,), "2", "3")])


def test_a_negative_complex_value_after_an_ellipsis_is_a_value():
    text = "1.+2.j ... -3. +4.j -5.-6.j"
    assert split_values(text, 0, len(text)) == ["1.+2.j", "...", "-3.+4.j", "-5.-6.j"]
